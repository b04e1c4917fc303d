"""MCMC for every Bayesian model: several chains, shared out among teams of ranks, run until they converge."""

from typing import Any

import numpy as np

from mpimutsel.convergence import Diagnosis, by_monitored_name, profile_distance
from mpimutsel.data.dataset import Dataset
from mpimutsel.fit import Arrays, Fit, with_prefix, without_prefix
from mpimutsel.inference.chain_pool import ChainPool, Pieces
from mpimutsel.inference.method import Progress
from mpimutsel.inference.recorder import Recorder
from mpimutsel.inference.sampler_memory import samples_per_chain
from mpimutsel.inference.stopping import Outlook, judge_sampling, judge_warmup
from mpimutsel.model.specification import specify
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings


class Sampler:
    """A step is one sweep of every chain. After warm-up, every sweep is a draw."""

    def __init__(self, settings: Settings, data: Dataset, team: Team) -> None:
        self._settings, self._team, self._has_data = settings.mcmc, team, data.site_has_data
        model, seed = specify(settings, data), (settings.seed or 0,)
        self._pool = ChainPool(settings.mcmc.chains, model, seed, data, team, settings.mcmc.warmup)
        capacity = samples_per_chain(settings.mcmc.chains, data)
        self._recorders = {number: Recorder(chain, capacity) for number, chain in self._pool.chains.items()}
        self.steps, self.finished = 0, False
        self._warmup: int | None = None
        """Its length in sweeps, once it is over."""
        self._pieces: list[Arrays] = []
        """The trace of the present phase, on the root."""
        self._outlook = Outlook(0)
        # Sweep 0 belongs to the start. It loads the kernels, and gives a run that stops at once something to show.
        self._sweep(range(1))
        self._look()

    @property
    def chain_team(self) -> Team:
        return self._pool.chain_team

    @property
    def _phase_sweeps(self) -> int:
        return self.steps - (self._warmup or 0)

    def advance(self, steps: int) -> None:
        if self._phase_sweeps == 0:
            self._pieces = []
            for recorder in self._recorders.values():
                recorder.clear()
        steps = min(steps, (self._outlook.next_look or 0) - self._phase_sweeps)
        self._sweep(range(self.steps + 1, self.steps + steps + 1))
        self.steps += steps
        if self._phase_sweeps == self._outlook.next_look:
            self._look()

    def _sweep(self, numbers: range) -> None:
        traces: Pieces = {}
        for chain, recorder in self._recorders.items():
            lines: list[dict[str, Any]] = []
            for number in numbers:
                recorder.chain.sweep(number)
                if self._warmup is None:
                    recorder.clear()
                lines.append(recorder.record())
            traces[chain] = {name: np.array([line[name] for line in lines], float) for name in lines[0]}, {}
        self._pieces.append(self._pool.stack(traces))

    def _trace(self) -> Arrays:
        if len(self._pieces) > 1:
            self._pieces = [{name: np.hstack([piece[name] for piece in self._pieces]) for name in self._pieces[0]}]
        return self._pieces[0]

    def _look(self) -> None:
        """Decide whether the phase is over and, if not, when to look again."""
        if self._warmup is None:
            self._decide(judge_warmup)
            if self._outlook.next_look is not None:
                return
            self._warmup = self.steps
        sums = self._pool.stack({n: ({}, {"sum": r.sums["site_profile"]}) for n, r in self._recorders.items()})
        self._decide(judge_sampling, lambda: profile_distance(sums["sum"][:, self._has_data] / self._phase_sweeps))
        self.finished = self._outlook.next_look is None

    def _decide(self, judge: Any, *more: Any) -> None:
        if self._team.is_root:
            self._outlook = judge(by_monitored_name(self._trace()), self._phase_sweeps, self._settings, *more)
        self._outlook = self._team.share(self._outlook)

    def progress(self) -> Progress:
        outlook = self._outlook
        if self._warmup is None:
            return Progress("warm-up", None, outlook.detail)
        fraction = self.steps / (self._warmup + outlook.expected) if outlook.expected else None
        return Progress("sampling", 1.0 if self.finished else fraction, outlook.detail)

    def save(self) -> tuple[Arrays, Fit]:
        recorders = self._recorders.items()
        chains = self._pool.save()
        sums = self._pool.stack({number: _by_owner(recorder.sums) for number, recorder in recorders})
        samples = self._pool.stack({number: _by_owner(recorder.samples()) for number, recorder in recorders}, axis=1)
        if not self._team.is_root:
            return {}, Fit()

        draws, trace = self._recorders[0].draws, self._trace()
        mean = {name: array / draws for name, array in sums.items()}
        fit = Fit(trace={name: array[:, -draws:] for name, array in trace.items()}, mean=mean, sample=samples)
        self._judge(fit)
        warmup = -1 if self._warmup is None else self._warmup
        state = {
            "counts": np.array([self.steps, warmup, draws, self._outlook.next_look or 0, self._outlook.expected]),
            "rule": self._rule(),
            **with_prefix("sum", sums),
            **with_prefix("warmup", trace if self._warmup is None else {}),
        }
        return state | chains, fit

    def _rule(self) -> np.ndarray:
        settings = self._settings
        return np.array([settings.min_ess, settings.max_rhat, settings.draws or 0, settings.max_draws])

    def _judge(self, fit: Fit) -> None:
        """Fill in its diagnostics and facts."""
        settings = self._settings
        if self._warmup is None or self._phase_sweeps == 0:
            fit.facts = {"converged": False, "verdict": "The run has not converged: it is still warming up."}
            return
        distance = profile_distance(fit.mean["site_profile"][:, self._has_data])
        diagnosis = Diagnosis.of(by_monitored_name(fit.trace), distance)
        converged = not diagnosis.faults(settings.min_ess, settings.max_rhat)
        verdict = diagnosis.verdict(settings.min_ess, settings.max_rhat)
        if self.finished and not converged:
            verdict += f" Run it again with a higher mcmc.{'draws' if settings.draws else 'max_draws'} to go on."
        fit.diagnostic = diagnosis.to_arrays()
        fit.facts = {"converged": converged, "verdict": verdict, "warmup": self._warmup, "profile_distance": distance}

    def load(self, state: Arrays, fit: Fit) -> None:
        self.steps, warmup, draws, next_look, expected = state["counts"].tolist()
        self._warmup = None if warmup < 0 else warmup
        self._pieces = [without_prefix("warmup", state) or fit.trace]
        sums = without_prefix("sum", state)
        self._pool.load(state)
        for number, recorder in self._recorders.items():
            recorder.load(draws, *({name: x[number] for name, x in group.items()} for group in (sums, fit.sample)))
        self._outlook, self.finished = Outlook(next_look or None, expected), next_look == 0
        if self._warmup is not None and not np.array_equal(state["rule"], self._rule()):
            self._look()


def _by_owner(arrays: Arrays) -> tuple[Arrays, Arrays]:
    own = {name: array for name, array in arrays.items() if name.startswith("site")}
    return {name: array for name, array in arrays.items() if name not in own}, own
