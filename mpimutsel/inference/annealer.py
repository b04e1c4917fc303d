"""Simulated annealing, as in Rodrigue (2013). A step is one cycle."""

import math

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.fit import Arrays, Fit
from mpimutsel.inference.anneal_branches import make_branch_walk, move_branches
from mpimutsel.inference.anneal_moves import Heat, move_profiles
from mpimutsel.inference.gene_parameters import LONGEST
from mpimutsel.inference.landscape import Estimate, Landscape
from mpimutsel.inference.method import Progress
from mpimutsel.likelihood.pruning import make_room
from mpimutsel.likelihood.series import EXACT, SEARCH
from mpimutsel.parallel.collective import link_to
from mpimutsel.parallel.exact import ONE
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings

_WIDEST = 0.5
_LEVEL_CYCLES = 50
_LEVEL_GAIN = 0.05
"""A run has converged if its last _LEVEL_CYCLES raised the best value by less."""


class Annealer:
    def __init__(self, settings: Settings, dataset: Dataset, team: Team) -> None:
        assert settings.seed is not None, "the driver settles it"
        self.schedule, self.team = settings.anneal, team
        self.landscape = land = Landscape(settings, dataset, team)
        self.heat = Heat(tau=1.0, seed=settings.seed, cycle=0)
        walked = land.scored if "branches" in land.free else land.scored[:0]
        self.walk = make_branch_walk(land.pruner, walked, dataset.sites, link_to(team))
        self.history = np.zeros((0, 3))
        """After each cycle: tau, the objective and its penalty."""
        self.present = self.best = self._scored(land.start.point, land.start.site_profiles)
        self.steps = 0

    @property
    def finished(self) -> bool:
        return self.steps >= self.schedule.cycles

    def advance(self, steps: int) -> None:
        for _ in range(min(steps, self.schedule.cycles - self.steps)):
            self._cycle()

    def progress(self) -> Progress:
        tau = self.schedule.tau(self.steps)
        detail = f"tau {tau:g}, best log-likelihood {self.best.value - self.best.penalty:.3f}"
        phase = "cooling" if tau < self.schedule.final_tau else "final cycles"
        return Progress(phase, min(self.steps / self.schedule.cycles, 1), detail)

    def save(self) -> tuple[Arrays, Fit]:
        land, best = self.landscape, self.best
        state = {"history": self.history, **land.pack("present", self.present), **land.pack("best", best)}
        tau, value, penalty = self.history.T
        history = {"temperature": 1 / tau, "log_likelihood": value - penalty}
        if self.finished:
            best = self._scored(best.point, best.site_profiles, precision=EXACT)
        return state, land.report(best, history, *self._verdict())

    def load(self, state: Arrays, fit: Fit) -> None:
        state = self.team.share(state)
        self.history, self.steps = np.array(state["history"]), len(state["history"])
        self.present, self.best = (self.landscape.unpack(name, state) for name in ("present", "best"))

    def _cycle(self) -> None:
        land, schedule = self.landscape, self.schedule
        self.heat.cycle, self.heat.tau = self.steps, schedule.tau(self.steps)
        if "branches" in land.free:
            self._move_branches()
        random = np.random.default_rng([self.heat.seed, self.steps])
        self._move_gene(random, ["scale"], schedule.branch_updates)
        self._move_gene(random, ["rho", "phi"], schedule.mutation_updates)
        self._move_gene(random, ["omega"], schedule.mutation_updates)
        self._move_gene(random, ["profile"], schedule.profile_updates)
        if land.sites_are_free:
            self.present = self._scored(self.present.point, self.present.site_profiles, schedule.profile_updates)
        if self.present.value > self.best.value:
            self.best = self.present
        self.history = np.vstack([self.history, (self.heat.tau, self.present.value, self.present.penalty)])
        self.steps += 1

    def _scored(self, point: Arrays, profiles: np.ndarray, updates: int = 0, precision: float = SEARCH) -> Estimate:
        """The state after this many updates of each site's profile, with its value."""
        land, totals = self.landscape, np.zeros(2, np.int64)
        land.move_to(point)
        land.pruner.series.precision = precision
        profiles = np.repeat(land.components, len(profiles), axis=0) if len(land.components) else profiles.copy()
        move_profiles(land.objective, self.heat, land.scored, profiles, updates, totals)
        land.pruner.series.precision = SEARCH
        self.team.sum(totals)
        return Estimate(point, profiles, *(totals / ONE).tolist())

    def _move_branches(self) -> None:
        land, (point, profiles, *_) = self.landscape, self.present
        land.move_to(point)
        make_room(land.pruner, LONGEST, point["omega"].item(), land.depth)
        move_branches(self.walk, self.heat, profiles, self.schedule.branch_updates)
        self.team.broadcast(land.pruner.lengths)
        self.present = self._scored(point | {"branches": land.pruner.lengths[1:].copy()}, profiles)

    def _move_gene(self, random: np.random.Generator, names: list[str], updates: int) -> None:
        """Each update multiplies one of the free values in these blocks. The root's proposal and verdict count."""
        free, tau = self.landscape.free, self.heat.tau
        places = [(name, place) for name in names if name in free for place in range(len(self.present.point[name]))]
        for _ in range(updates if places else 0):
            name, place = places[random.integers(len(places))]
            block, values = free[name], self.present.point[name].copy()
            narrowest = min(1 / math.sqrt(tau * block.events), _WIDEST)
            factor = math.exp(random.normal() * narrowest * (_WIDEST / narrowest) ** random.random())
            values[place] = min(max(values[place] * factor, block.low), block.high)
            proposal, slack = self.team.share((block.normalised(values), random.exponential()))
            point = self.present.point | {name: proposal}
            if not self.landscape.is_within_reach(point):
                continue
            trial = self._scored(point, self.present.site_profiles)
            if tau * (trial.value - self.present.value) > -slack:
                self.present = trial

    def _verdict(self) -> tuple[bool, str]:
        cycles, values = f"{self.steps:,} cycles", self.history[:, 1]
        if not self.finished:
            return False, f"Not finished: the annealer has made {cycles} of {self.schedule.cycles:,}."
        advice = "Raise anneal.final_cycles and run again to go on."
        if len(values) <= _LEVEL_CYCLES:
            return False, f"Not converged: {cycles} are too few to tell. {advice}"
        gain = values.max() - values[:-_LEVEL_CYCLES].max()
        gained = f"the last {_LEVEL_CYCLES} of {cycles} raised the best value by {gain:.2g}."
        return (True, f"Converged: {gained}") if gain < _LEVEL_GAIN else (False, f"Not converged: {gained} {advice}")
