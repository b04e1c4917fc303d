"""A model's Bayes factor over `mg`, by thermodynamic integration on the augmented sampler.

The likelihood sees ln psi and ln omega times a strength. At 1 that is the model, and at 0 it is `mg`. In each
stage, the chains pass from one to the other, half of them each way. A stage that misses the target only plans the next.
"""

import zlib

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.fit import Arrays, Fit, with_prefix, without_prefix
from mpimutsel.inference.chain import Chain
from mpimutsel.inference.chain_pool import ChainPool
from mpimutsel.inference.integration import WARM_UP, Estimate, Schedule, first_schedule
from mpimutsel.inference.method import Progress
from mpimutsel.inference.model_path import HYPERPARAMETERS, ModelPath
from mpimutsel.model.specification import specify
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings


def _passes_per_chain(chains: int) -> int:
    """Few long passes lag least, but scatter needs two in each direction, and as many in one as in the other."""
    return {1: 4, 2: 2}.get(chains, 1 + chains % 2)


class _Traveller:
    """A chain on its way through one stage, and what its root has added up."""

    def __init__(self, chain: Chain, schedule: Schedule, is_upward: np.ndarray, moments: np.ndarray) -> None:
        self._chain, self._schedule, self._is_upward = chain, schedule, is_upward.tolist()
        self.path, self._leg = ModelPath(chain, moments), -1
        self.sums = {"totals": np.zeros((len(is_upward), len(schedule.legs))), "powers": np.zeros((3, HYPERPARAMETERS))}
        """`powers` sums 1, x and x^2 over the untied draws x of the hyperparameters."""

    def sweep(self, number: int, place: int) -> None:
        turn, place = divmod(place, self._schedule.sweeps)
        leg, counts = self._schedule.locate(place, self._is_upward[turn])
        is_free = leg == self._schedule.nodes
        if leg != self._leg and is_free:
            self.path.untie()
        elif leg != self._leg:
            self.path.move_to(self._schedule.strengths[leg])
        self._leg = leg
        if counts and not is_free:
            self.sums["totals"][turn, leg] += self.path.sweep_for_slope(number)
            return
        self._chain.sweep(number)
        if counts:
            self.sums["totals"][turn, leg] += self.path.fit_of_ties()
            self.sums["powers"] += self.path.log_hyperparameters() ** np.arange(3)[:, None]


class Integrator:
    """A step is one sweep of every chain."""

    def __init__(self, settings: Settings, data: Dataset, team: Team) -> None:
        self._rule, self._team, self._chain_count = settings.compare, team, settings.mcmc.chains
        # Models that share a seed must not share their errors.
        model, seed = specify(settings, data), (settings.seed or 0, zlib.crc32(settings.full_model_name.encode()))
        self._pool = ChainPool(self._chain_count, model, seed, data, team)
        self._has_ties = model.has_base
        self.steps, self.finished, self._stage, self._passes = 0, False, 0, _passes_per_chain(self._chain_count)
        self._take_outcome({})
        self._begin(WARM_UP, np.zeros(0))

    def _begin(self, schedule: Schedule, moments: np.ndarray) -> None:
        self._schedule, self._stage_start = schedule, self.steps
        self._travellers = {
            number: _Traveller(chain, schedule, self._is_upward[number], moments)
            for number, chain in self._pool.chains.items()
        }

    @property
    def _is_upward(self) -> np.ndarray:
        """(chain, pass) for the present stage. A chain turns round after each pass, also between stages."""
        return np.add.outer(np.arange(self._chain_count), np.arange(self._passes) + self._stage * self._passes) % 2 == 1

    @property
    def _stage_end(self) -> int:
        return self._stage_start + self._passes * self._schedule.sweeps

    def advance(self, steps: int) -> None:
        numbers = range(self.steps, min(self.steps + steps, self._stage_end))
        for traveller in self._travellers.values():
            for number in numbers:
                traveller.sweep(number, number - self._stage_start)
        self.steps = numbers.stop
        if self.steps == self._stage_end:
            sums = self._sums()
            self._take_outcome(self._team.share(self._outcome(sums) if self._team.is_root else {}))
            self._stage += 1
            self._plan()

    def _sums(self) -> Arrays:
        return self._pool.stack({number: (traveller.sums, {}) for number, traveller in self._travellers.items()})

    def _outcome(self, sums: Arrays) -> Arrays:
        moments = np.zeros(0)
        if self._has_ties:
            count, first, second = sums["powers"].sum(axis=0)
            moments = np.array([first / count, np.sqrt(np.maximum(second / count - (first / count) ** 2, 1e-8))])
        return {
            "legs": self._schedule.legs,
            "totals": np.stack([sums["totals"][~self._is_upward], sums["totals"][self._is_upward]]),
            "log_price_of_ties": np.array([self._travellers[0].path.log_price_of_ties()]),
            "moments": moments,
        }

    def _take_outcome(self, last: Arrays) -> None:
        """Of the latest whole stage. Like all that plans the next, it is the same on every rank."""
        self._last = last
        self._estimate: Estimate | None = None
        if last and (schedule := Schedule(last["legs"])).nodes:
            self._estimate = Estimate(schedule, last["totals"], float(last["log_price_of_ties"][0]))

    def _plan(self) -> None:
        estimate, rule = self._estimate, self._rule
        schedule = estimate.refined(rule.error) if estimate else first_schedule(self._has_ties)
        is_too_long = self.steps + self._passes * schedule.sweeps > rule.max_sweeps
        self.finished = estimate is not None and (estimate.error <= rule.error or is_too_long)
        self._begin(schedule, self._last["moments"])

    def progress(self) -> Progress:
        if not (estimate := self._estimate):
            return Progress("integrating" if self._last else "warm-up", None, "")
        needed = self._passes * estimate.schedule.sweeps * estimate.growth(self._rule.error)
        # A stage that falls short of the need is followed by one that meets it.
        end = self._stage_end + needed * (self._stage_end - self._stage_start < needed / 2)
        detail = f"so far {estimate.value:.1f} +- {estimate.error:.2g}"
        return Progress("integrating", 1.0 if self.finished else self.steps / end, detail)

    def save(self) -> tuple[Arrays, Fit]:
        state = {
            "counts": np.array([self.steps, self._stage_start, self._stage]),
            "legs": self._schedule.legs,
            **with_prefix("last", self._last),
            **with_prefix("sum", self._sums()),
            **self._pool.save(),
        }
        if not (estimate := self._estimate):
            return state, Fit(facts={"converged": False, "verdict": "There is no estimate yet."})
        return state, Fit(history=estimate.integrand(), facts=self._facts(estimate))

    def _facts(self, estimate: Estimate) -> dict[str, bool | int | float | str]:
        target, converged = self._rule.error, estimate.error <= self._rule.error
        verdict = f"The log Bayes factor over mg is {estimate.value:.2f}, with a standard error of {estimate.error:.2g}"
        verdict += "." if converged else f", which is above the target of {target:.2g}."
        if self.finished and not converged:
            verdict += " Run it again with a higher compare.max_sweeps to go on."
        parts = ("sampling_error", "direction_error", "grid_error", "ties_error")
        facts = {"log_bayes_factor": estimate.value, "standard_error": estimate.error}
        return {"converged": converged, "verdict": verdict, **facts, **{x: getattr(estimate, x) for x in parts}}

    def load(self, state: Arrays, fit: Fit) -> None:
        steps, self.steps, self._stage = state["counts"].tolist()
        self._take_outcome(without_prefix("last", state))
        if self._last and steps == self.steps:
            self._plan()
        else:
            self._begin(Schedule(state["legs"]), self._last.get("moments", np.zeros(0)))
            for number, traveller in self._travellers.items():
                traveller.sums = {name: sums[number].copy() for name, sums in without_prefix("sum", state).items()}
        self.steps = steps
        self._pool.load(state)
