"""Maximum likelihood by gradients.

The gene's parameters climb by L-BFGS. At each of their trial points, every site that has a free profile climbs to its
own optimum, where the gradient by the gene's parameters needs no term for the profile. One such pass over the sites is
cut into steps of about a second's work.
"""

import math
from enum import IntEnum

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.wording import counted
from mpimutsel.fit import Arrays, Fit
from mpimutsel.inference.coordinates import Coordinates
from mpimutsel.inference.landscape import Estimate, Landscape
from mpimutsel.inference.method import Progress
from mpimutsel.inference.quasi_newton import Ascent
from mpimutsel.likelihood.profile_search import make_profile_search
from mpimutsel.likelihood.scores import PENALTY, UNSETTLED, VALUE, make_scores, score_sites
from mpimutsel.likelihood.series import EXACT, SEARCH
from mpimutsel.parallel.exact import ONE
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings

_NODES_PER_STEP = 2e6
_GRADIENTS_PER_CLIMB = 10
_NEW_OPTIMA = 10
"""Fresh starts have found new optima if they gain this many times the tolerance."""


class Phase(IntEnum):
    CLIMBING = 0
    RESTARTING = 1
    SCORING = 2
    DONE = 3


class Ending(IntEnum):
    ARRIVED = 0
    STUCK = 1
    OUT_OF_PASSES = 2


class Optimizer:
    _COUNTERS = ("steps", "phase", "ending", "chunk", "rounds", "unsettled")

    def __init__(self, settings: Settings, dataset: Dataset, team: Team) -> None:
        self.rules, self.team = settings.optimize, team
        self.landscape = land = Landscape(settings, dataset, team)
        self.coordinates = Coordinates(land.start.point, land.free)
        self.search = make_profile_search(land.objective, land.seen[land.sites])
        self.scores = make_scores(land.objective, land.start.site_profiles, len(land.components))
        self.best = land.start
        self.ascent = Ascent(self.coordinates.of(land.start.point))
        self.history = np.zeros((0, 2))
        """The best value and its penalty after each pass."""
        self.steps = self.chunk = self.rounds = self.unsettled = 0
        self.phase: int = self._first_phase()
        self.ending: int = Ending.ARRIVED
        self._begin_pass()
        score_sites(self.scores, self.search, land.scored[:0])  # Compiling belongs to the start, not to a step.

    @property
    def finished(self) -> bool:
        return self.phase == Phase.DONE

    def advance(self, steps: int) -> None:
        land = self.landscape
        for _ in range(steps):
            if self.finished:
                return
            # Interleaved, so that every rank has its share of each step.
            is_due = (land.sites.start + land.scored) % self.chunks == self.chunk
            score_sites(self.scores, self.search, land.scored[is_due])
            self.steps, self.chunk = self.steps + 1, (self.chunk + 1) % self.chunks
            if self.chunk == 0:
                self._end_pass()
                self._begin_pass()

    def progress(self) -> Progress:
        detail = f"pass {len(self.history) + 1}"
        if len(self.history):
            detail += f", log-likelihood {self.best.value - self.best.penalty:.3f}"
        if self.phase == Phase.CLIMBING and math.isfinite(self.ascent.promise):
            detail += f", next gain about {self.ascent.promise:.2g}"
        fraction = None if self.landscape.free or self.phase != Phase.RESTARTING else self.chunk / self.chunks
        return Progress(Phase(self.phase).name.lower(), 1.0 if self.finished else fraction, detail)

    def save(self) -> tuple[Arrays, Fit]:
        land, sums = self.landscape, self.scores.sums.copy()
        self.team.sum(sums)
        state = {
            "counters": np.array([getattr(self, name) for name in self._COUNTERS], np.int64),
            "tolerance": np.array(self.rules.tolerance),
            "sums": sums,
            "history": self.history,
            "site_profiles": land.gathered(self.scores.site_profiles),
            **land.pack("best", self.best),
            **self.ascent.as_arrays(),
        }
        converged = self.finished and self.ending == Ending.ARRIVED and not self.unsettled
        history = {"log_likelihood": self.history[:, 0] - self.history[:, 1]}
        return state, land.report(self.best, history, converged, self._verdict())

    def load(self, state: Arrays, fit: Fit) -> None:
        state = self.team.share(state)
        vars(self).update(zip(self._COUNTERS, state["counters"].tolist(), strict=True))
        self.history, self.ascent = np.array(state["history"]), Ascent.from_arrays(state)
        self.best = self.landscape.unpack("best", state)
        may_go_further = self.ending == Ending.OUT_OF_PASSES and len(self.history) < self.rules.max_passes
        if self.phase != Phase.CLIMBING and (self.rules.tolerance < state["tolerance"] or may_go_further):
            self.phase, self.ending, self.chunk = self._first_phase(), Ending.ARRIVED, 0
            self._climb_again(self.best.point)
        self._begin_pass()
        if self.chunk:
            self.scores.site_profiles = state["site_profiles"][self.landscape.sites]
            self.scores.sums[:] = state["sums"] * self.team.is_root

    def _first_phase(self) -> Phase:
        if self.landscape.free:
            return Phase.CLIMBING
        return Phase.RESTARTING if self.landscape.sites_are_free else Phase.SCORING

    def _begin_pass(self) -> None:
        land, scores, search = self.landscape, self.scores, self.search
        self.point = self.best.point if self.phase == Phase.DONE else self.coordinates.point(self.ascent.trial)
        land.move_to(self.point)
        land.pruner.series.precision = EXACT if self.phase == Phase.SCORING else SEARCH
        scores.sums[:] = 0
        scores.site_profiles = self.best.site_profiles.copy()
        scores.components, scores.log_weights = land.components, np.log(self.point["weights"])

        search.climbs = land.sites_are_free and self.phase in (Phase.CLIMBING, Phase.RESTARTING)
        search.starts, search.round = self.rules.starts * (self.phase == Phase.RESTARTING), self.rounds
        # While the gene's parameters are far off, sites need not be placed closely.
        slack = min(self.ascent.promise / land.data.sites, 1) if self.phase == Phase.CLIMBING else 0
        search.tolerance = 1e-3 * max(self.rules.tolerance, slack)
        climbs = search.climbs + search.starts * land.seen.sum() / land.data.sites
        gradients = max(climbs * _GRADIENTS_PER_CLIMB, len(land.components), 1)
        # A unit of length costs about as much as a node.
        size = land.data.tree.nodes + land.pruner.lengths.sum() * max(1, land.pruner.process.omega)
        work = land.data.sites * size * gradients
        self.chunks = self.team.share(min(math.ceil(work / _NODES_PER_STEP), land.data.sites))

    def _end_pass(self) -> None:
        self.team.sum(self.scores.sums)
        totals = self.scores.totals.tolist()
        found = Estimate(self.point, self.scores.site_profiles, totals[VALUE] / ONE, totals[PENALTY] / ONE)
        is_better = self._decide(found.value) if self.team.is_root else False
        is_better, self.ascent, self.phase, self.ending, self.rounds = self.team.share(
            (is_better, self.ascent, self.phase, self.ending, self.rounds)
        )
        if is_better:
            self.best = found
            self.unsettled = totals[UNSETTLED] if self.search.climbs else self.unsettled
        self.history = np.vstack([self.history, (self.best.value, self.best.penalty)])

    def _decide(self, value: float) -> bool:
        """Choose the next phase and trial point, and say whether this pass replaces the best."""
        ascent, land, is_better = self.ascent, self.landscape, True
        if self.phase == Phase.SCORING:
            self.phase = Phase.DONE
            return True
        if self.phase == Phase.CLIMBING:
            gradient = self.coordinates.gradient(ascent.trial, self.scores)
            curvature = self.coordinates.curvature(ascent.trial, self.scores)
            is_better = ascent.tell(value, gradient, curvature)
            while not (ascent.is_stuck or land.is_within_reach(self.coordinates.point(ascent.trial))):
                ascent.tell(-math.inf, ascent.gradient, curvature)
            if ascent.has_arrived(self.rules.tolerance) or ascent.is_stuck:
                self.ending = Ending.STUCK if ascent.is_stuck else Ending.ARRIVED
                ascent.trial = self.coordinates.without_traces(ascent.x, ascent.gradient, events=1e-3)
                self.phase = Phase.RESTARTING if land.sites_are_free else Phase.SCORING
        else:
            self.rounds += 1
            is_new = bool(land.free) and value > self.best.value + _NEW_OPTIMA * self.rules.tolerance
            self.phase = Phase.CLIMBING if is_new else Phase.SCORING
            if is_new:
                self._climb_again(self.point)
        if self.phase != Phase.SCORING and len(self.history) + 1 >= self.rules.max_passes:
            self.phase, self.ending = Phase.SCORING, Ending.OUT_OF_PASSES
            self.ascent.trial = self.coordinates.of(self.point if is_better else self.best.point)
        return is_better

    def _climb_again(self, point: Arrays) -> None:
        self.ascent = Ascent(self.coordinates.with_least_events(self.coordinates.of(point), events=0.01))

    def _verdict(self) -> str:
        passes = f"{len(self.history):,} passes over the sites"
        if not self.finished:
            return f"Not finished: the optimiser has made {passes}."
        if self.ending == Ending.OUT_OF_PASSES:
            return f"Not converged after {passes}. Raise optimize.max_passes and run again to go on."
        if self.ending == Ending.STUCK:
            return (
                f"Not converged: no step raises the likelihood, though its gradient promises "
                f"{self.ascent.promise:.2g}, which is above optimize.tolerance."
            )
        if self.unsettled:
            return f"Not converged: the profiles of {counted(self.unsettled, 'site')} were still moving."
        return f"Converged: after {passes}, further steps gain less than {self.rules.tolerance:g}."
