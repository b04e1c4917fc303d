"""A model's Bayes factor over `mg`, by thermodynamic integration on the augmented sampler.

The likelihood sees ln psi and ln omega times a strength. At 1 that is the model, and at 0 it is `mg`. In each
stage, the chains make round trips between the two. A stage that misses the target only plans the next.
"""

import zlib

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.fit import Arrays, Fit, with_prefix, without_prefix
from mpimutsel.inference.chain import Chain
from mpimutsel.inference.chain_pool import ChainPool
from mpimutsel.inference.integration import WARM_UP, Estimate, Schedule, first_schedule
from mpimutsel.inference.method import Progress
from mpimutsel.model.base_bounds import BaseBounds, lift_bounds, log_hyperparameters
from mpimutsel.model.specification import specify
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings

_LEAST_TRIPS = 8
"""Over all chains. Their scatter is the Monte Carlo error."""


class _Traveller:
    """A chain on its way through one stage, and what its root has added up."""

    def __init__(self, chain: Chain, schedule: Schedule, trips: int, moments: np.ndarray) -> None:
        self.chain, self._schedule = chain, schedule
        self.bounds = BaseBounds(chain.base, *moments) if len(moments) else None
        self.sums = {"totals": np.zeros((trips, len(schedule.legs))), "powers": np.zeros((3, 21))}
        """`powers` sums 1, x and x^2 over the free draws x of the base's hyperparameters."""
        self._leg = -1

    def sweep(self, number: int, place: int) -> None:
        schedule, chain = self._schedule, self.chain
        trip, place = divmod(place, schedule.sweeps)
        leg = int(schedule.leg_ends.searchsorted(place, "right"))
        if leg != self._leg:
            self._leg = leg
            if leg and self.bounds:
                self.bounds.impose()
            else:
                lift_bounds(chain.base)
            chain.set_strength(schedule.strengths[leg])
        counts = place - schedule.leg_ends[leg] + schedule.legs[leg] >= schedule.settling[leg]
        slope = chain.sweep(number, with_slope=counts and leg > 0)
        if counts and leg:
            self.sums["totals"][trip, leg] += slope
        elif counts:
            self.sums["totals"][trip, leg] += bool(self.bounds and self.bounds.hold())
            self.sums["powers"] += log_hyperparameters(chain.base) ** np.arange(3)[:, None]


class Integrator:
    """A step is one sweep of every chain."""

    def __init__(self, settings: Settings, data: Dataset, team: Team) -> None:
        self._rule, self._team, self._chain_count = settings.compare, team, settings.mcmc.chains
        self._pool = ChainPool(self._chain_count, data, team)
        # Models that share a seed must not share their errors.
        model, seed = specify(settings, data), (settings.seed or 0, zlib.crc32(settings.full_model_name.encode()))
        self._chains = {number: Chain(model, self._pool.workshop, (*seed, number)) for number in self._pool.numbers}
        self._has_bounds = model.has_base and not (model.fixed.concentration and model.fixed.centre)
        self.steps, self.finished = 0, False
        self._last: Arrays = {}
        """The outcome of the latest whole stage. Like all that plans the next, it is the same on every rank."""
        self._begin(WARM_UP, np.zeros(0))

    def _begin(self, schedule: Schedule, moments: np.ndarray) -> None:
        self._schedule, self._moments, self._stage_start = schedule, moments, self.steps
        self._trips = self._trips_of(schedule)
        self._travellers = {n: _Traveller(chain, schedule, self._trips, moments) for n, chain in self._chains.items()}

    def _trips_of(self, schedule: Schedule) -> int:
        return -(-_LEAST_TRIPS // self._chain_count) if schedule.nodes else 1

    @property
    def _stage_end(self) -> int:
        return self._stage_start + self._trips * self._schedule.sweeps

    def advance(self, steps: int) -> None:
        numbers = range(self.steps, min(self.steps + steps, self._stage_end))
        for traveller in self._travellers.values():
            for number in numbers:
                traveller.sweep(number, number - self._stage_start)
        self.steps = numbers.stop
        if self.steps == self._stage_end:
            self._last = self._team.share(self._outcome(self._sums()) if self._team.is_root else self._sums())
            self._plan()

    def _sums(self) -> Arrays:
        return self._pool.stack({number: (traveller.sums, {}) for number, traveller in self._travellers.items()})

    def _outcome(self, sums: Arrays) -> Arrays:
        bounds, moments = self._travellers[0].bounds, np.zeros(0)
        if self._has_bounds:
            count, first, second = sums["powers"].sum(axis=0)
            moments = np.array([first / count, np.sqrt(np.maximum(second / count - (first / count) ** 2, 1e-8))])
        return {
            "legs": self._schedule.legs,
            "totals": np.concatenate(sums["totals"]),
            "log_prior_of_bounds": np.array([bounds.log_prior_probability() if bounds else 0]),
            "moments": moments,
        }

    def _estimate(self) -> Estimate | None:
        last = self._last
        if not last or not (schedule := _schedule_of(last["legs"])).nodes:
            return None
        return Estimate(schedule, last["totals"], float(last["log_prior_of_bounds"][0]))

    def _plan(self) -> None:
        estimate, rule = self._estimate(), self._rule
        schedule = estimate.refined(rule.error) if estimate else first_schedule(self._has_bounds)
        is_too_long = self.steps + self._trips_of(schedule) * schedule.sweeps > rule.max_sweeps
        self.finished = estimate is not None and (estimate.error <= rule.error or is_too_long)
        self._begin(schedule, self._last["moments"])

    def progress(self) -> Progress:
        if not (estimate := self._estimate()):
            return Progress("integrating" if self._last else "warm-up", None, "")
        needed = self._trips * estimate.schedule.sweeps * estimate.growth(self._rule.error)
        # A stage that falls short of the need is followed by one that meets it.
        end = self._stage_end + needed * (self._stage_end - self._stage_start < needed / 2)
        detail = f"so far {estimate.value:.1f} +- {estimate.error:.2g}"
        return Progress("integrating", 1.0 if self.finished else self.steps / end, detail)

    def save(self) -> tuple[Arrays, Fit]:
        chains, sums = self._pool.gather({number: chain.save() for number, chain in self._chains.items()}), self._sums()
        state = {
            "counts": np.array([self.steps, self._stage_start]),
            "legs": self._schedule.legs,
            **with_prefix("last", self._last),
            **with_prefix("sum", sums),
        }
        for number, arrays in enumerate(chains):
            state |= with_prefix(f"chain{number}", arrays)
        if not (estimate := self._estimate()):
            return state, Fit(facts={"converged": False, "verdict": "There is no estimate yet."})
        return state, Fit(history=estimate.integrand(), facts=self._facts(estimate))

    def _facts(self, estimate: Estimate) -> dict[str, bool | int | float | str]:
        target, converged = self._rule.error, estimate.error <= self._rule.error
        verdict = f"The log Bayes factor over mg is {estimate.value:.2f}, with a standard error of {estimate.error:.2g}"
        verdict += "." if converged else f", which is above the target of {target:.2g}."
        if self.finished and not converged:
            verdict += " Run it again with a higher compare.max_sweeps to go on."
        parts = ("sampling_error", "direction_error", "grid_error", "bounds_error")
        facts = {"log_bayes_factor": estimate.value, "standard_error": estimate.error}
        return {"converged": converged, "verdict": verdict, **facts, **{x: getattr(estimate, x) for x in parts}}

    def load(self, state: Arrays, fit: Fit) -> None:
        steps, self.steps = state["counts"].tolist()
        self._last = without_prefix("last", state)
        if self._last and steps == self.steps:
            self._plan()
        else:
            self._begin(_schedule_of(state["legs"]), self._last.get("moments", np.zeros(0)))
            for number, traveller in self._travellers.items():
                traveller.sums = {name: sums[number].copy() for name, sums in without_prefix("sum", state).items()}
        self.steps = steps
        for number, chain in self._chains.items():
            chain.load(without_prefix(f"chain{number}", state))


def _schedule_of(legs: np.ndarray) -> Schedule:
    return Schedule(int(legs[0]), legs[len(legs) // 2 + 1 :])
