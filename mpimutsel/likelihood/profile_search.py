"""The search for one site's best profile: climbs to the nearest optimum, from several starts.

The steps are Newton's, with the curvature of a known history. L-BFGS corrects that for what the data leave hidden.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.record import Floats, FloatTable, Ints, Record, scratch
from mpimutsel.likelihood.objective import BOUND, Objective, confine, evaluate, find_slope
from mpimutsel.likelihood.site_process import best_of
from mpimutsel.parallel.random import open_stream, subkey, uniform

_MEMORY = 8
_MOST_STEPS = 200
_MOST_RETREATS = 8
_LONGEST_FALL = 2.5
_NOISE = 1e-9
_ANOTHER_OPTIMUM = 1e-5
"""A smaller gain is taken for the same optimum, found a little more closely."""
# With less curvature than this, an amino acid is hardly ever visited, and the objective is nearly linear in its psi.
# Newton steps in fitness would then take it one unit at a time, so it leaps.
_FAINT = 0.01
# Nearly all fresh starts lead back to the known optimum, so they climb coarsely, and only until that is plain.
_SCOUTING_PRECISION = 1e-3
_SCOUTING_TOLERANCE = 1e-3
_SAME_SLOPE = 0.05


class ProfileSearch(Record):
    objective: Objective
    tolerance: float
    """A climb ends when its next step promises less than this."""
    climbs: bool
    """Whether sites leave their present profiles at all."""
    starts: int
    """Fresh ones, for each amino acid that a site shows. It is the variable sites that have several optima."""
    round: int
    """Each has other starts."""
    seen: FloatTable
    """For each site, 1 for the amino acids that it shows."""
    settled: bool
    """Whether the last climb ended before it ran out of steps."""
    is_scouting: bool
    optimum: Floats
    """The best profile known for the site."""
    optimum_curvature: Floats

    moving: Ints
    """The amino acids that take the Newton step: the first `movers` of these."""
    movers: int
    leap: Floats
    dropped: int
    """A bit for each amino acid that has leapt to the bound in this climb. None does so twice, lest it cycle."""
    lifted: int
    factor: FloatTable
    """Of the movers' curvature, by Cholesky, with reciprocals on the diagonal."""
    direction: Floats
    """For each mover."""
    past_steps: FloatTable
    past_falls: FloatTable
    """How the slope fell over each of the past steps."""
    remembered: int


def make_profile_search(objective: Objective, seen: np.ndarray) -> ProfileSearch:
    return ProfileSearch(
        objective=objective,
        tolerance=0.0,
        climbs=False,
        starts=0,
        round=0,
        seen=seen,
        settled=True,
        is_scouting=False,
        optimum=np.zeros(20),
        optimum_curvature=np.zeros(20),
        moving=np.zeros(20, int),
        movers=0,
        leap=np.zeros(20),
        dropped=0,
        lifted=0,
        factor=np.zeros((20, 20)),
        direction=np.zeros(20),
        past_steps=np.zeros((_MEMORY, 20)),
        past_falls=np.zeros((_MEMORY, 20)),
        remembered=0,
    )


@routine
def _choose_movers(search: ProfileSearch, fitness: np.ndarray) -> bool:
    """Decide which amino acids step, leap or stay, and say whether any leaps. The best stays, as the origin."""
    best, search.movers, leaps = best_of(fitness), 0, False
    for acid in range(20):
        slope, curvature, bit = search.objective.slope[acid], search.objective.curvature[acid, acid], 1 << acid
        search.leap[acid] = 0.0
        if acid == best or (fitness[acid] <= -BOUND and slope <= 0):
            continue
        size = max(curvature, abs(slope))
        if size < _FAINT and slope < -0.05 * curvature and not search.dropped & bit:
            search.leap[acid], leaps = -BOUND, True
            search.dropped |= bit
        elif size < _FAINT / 100 and slope > 0.05 * curvature and not search.lifted & bit:
            search.leap[acid], leaps = min(math.log(_FAINT / size), -fitness[acid]), True
            search.lifted |= bit
        else:
            search.moving[search.movers] = acid
            search.movers += 1
    return leaps


@routine
def _divide_by_curvature(search: ProfileSearch) -> None:
    factor, x, size = search.factor, search.direction, search.movers
    for i in range(size):
        for j in range(i + 1):
            rest = entry = search.objective.curvature[search.moving[i], search.moving[j]]
            for k in range(j):
                rest -= factor[i, k] * factor[j, k]
            factor[i, j] = rest * factor[j, j] if j < i else 1 / math.sqrt(max(rest, 1e-9 * entry, 1e-30))
        for j in range(i):
            x[i] -= factor[i, j] * x[j]
        x[i] *= factor[i, i]
    for i in range(size - 1, -1, -1):
        x[i] *= factor[i, i]
        for j in range(i):
            x[j] -= factor[i, j] * x[i]


@inlined
def _along(search: ProfileSearch, table: np.ndarray, row: int) -> float:
    whole = 0.0
    for i in range(search.movers):
        whole += table[row, search.moving[i]] * search.direction[i]
    return whole


@inlined
def _add_row(search: ProfileSearch, table: np.ndarray, row: int, weight: float) -> None:
    for i in range(search.movers):
        search.direction[i] += weight * table[row, search.moving[i]]


@routine
def _find_direction(search: ProfileSearch) -> float:
    """The two loops of L-BFGS over the movers. Returns the gain that the step promises."""
    steps, falls, slope = search.past_steps, search.past_falls, search.objective.slope
    weight, share, kept = scratch(np.float64, _MEMORY), scratch(np.float64, _MEMORY), min(search.remembered, _MEMORY)
    for i in range(search.movers):
        search.direction[i] = slope[search.moving[i]]
    for age in range(kept):
        row, bend, known_bend = (search.remembered - 1 - age) % _MEMORY, 0.0, 0.0
        for i in range(search.movers):
            acid = search.moving[i]
            bend += steps[row, acid] * falls[row, acid]
            known_bend += steps[row, acid] ** 2 * search.objective.curvature[acid, acid]
        weight[age] = 1 / bend if bend > 1e-4 * known_bend else 0.0
        share[age] = weight[age] * _along(search, steps, row)
        _add_row(search, falls, row, -share[age])
    _divide_by_curvature(search)
    for age in range(kept - 1, -1, -1):
        row = (search.remembered - 1 - age) % _MEMORY
        _add_row(search, steps, row, share[age] - weight[age] * _along(search, falls, row))
    promise = 0.0
    for i in range(search.movers):
        promise += slope[search.moving[i]] * search.direction[i] / 2
    return promise


@inlined
def _place_trial(search: ProfileSearch, fitness: np.ndarray, reach: float, leaps: bool, trial: np.ndarray) -> None:
    for acid in range(20):
        trial[acid] = fitness[acid] + leaps * search.leap[acid]
    for i in range(search.movers):
        # Rates are nearer linear in psi than in fitness, so the step bends as if it were made in psi.
        step = reach * search.direction[i]
        trial[search.moving[i]] += math.log1p(step) if step > 0 else max(step - step * step / 2, -_LONGEST_FALL)
    confine(trial)


@routine
def _is_near_optimum(search: ProfileSearch, fitness: np.ndarray) -> bool:
    """By a bound on the log-likelihood between the two, in which amino acids that neither visits count for nothing."""
    shift, distance = fitness[best_of(search.optimum)], 0.0
    for acid in range(20):
        curvature = max(search.optimum_curvature[acid], search.objective.curvature[acid, acid])
        distance += 2 * curvature * math.expm1(-abs(fitness[acid] - shift - search.optimum[acid]) / 2) ** 2
    return distance < _SAME_SLOPE


@inlined
def _note_optimum(search: ProfileSearch, fitness: np.ndarray) -> None:
    for acid in range(20):
        search.optimum[acid], search.optimum_curvature[acid] = fitness[acid], search.objective.curvature[acid, acid]


@routine
def _climb(search: ProfileSearch, site: int, fitness: np.ndarray, tolerance: float) -> float:
    """Move `fitness` to the nearest optimum, and return the objective, which is left evaluated there with its slope.

    A scout that comes near the known optimum gives up, with minus infinity.
    """
    objective, trial = search.objective, scratch(np.float64, 20)
    search.dropped = search.lifted = search.remembered = 0
    confine(fitness)
    value = evaluate(objective, site, fitness)
    find_slope(objective, site)
    search.settled = True
    for _ in range(_MOST_STEPS):
        if search.is_scouting and _is_near_optimum(search, fitness):
            return -math.inf
        leaps = _choose_movers(search, fitness)
        if _find_direction(search) < tolerance and not leaps:
            return value
        reach, reached = 1.0, -math.inf
        for _ in range(_MOST_RETREATS):
            _place_trial(search, fitness, reach, leaps, trial)
            reached = evaluate(objective, site, trial)
            if reached > value - leaps * _NOISE:
                break
            reach, leaps = reach * (1.0 if leaps else 0.3), False
        else:
            evaluate(objective, site, fitness)
            if search.remembered == 0:
                return value
            search.remembered = 0
            continue
        row, origin = search.remembered % _MEMORY, best_of(fitness)
        for acid in range(20):
            search.past_steps[row, acid] = trial[acid] - trial[origin] - fitness[acid]
            search.past_falls[row, acid] = objective.slope[acid]
        find_slope(objective, site)
        for acid in range(20):
            search.past_falls[row, acid] -= objective.slope[acid]
            fitness[acid] = trial[acid]
        # Past steps were measured from the old origin.
        search.remembered = search.remembered + 1 if best_of(fitness) == origin else 0
        value = reached
    search.settled = False
    return value


@inlined
def _leads_elsewhere(search: ProfileSearch, site: int, fitness: np.ndarray) -> bool:
    series = search.objective.pruner.series
    precision, series.precision, search.is_scouting = series.precision, _SCOUTING_PRECISION, True
    value = _climb(search, site, fitness, _SCOUTING_TOLERANCE)
    series.precision, search.is_scouting = precision, False
    return value > -math.inf


@routine
def climb_from_starts(search: ProfileSearch, site: int, fitness: np.ndarray) -> float:
    """Like one climb, but to the best of the optima that the starts lead to.

    Optima differ in which unseen amino acids lie on the way between the seen ones, so starts raise those at random.
    The random numbers do not depend on the run's seed, so neither does the optimum.
    """
    best, trial = _climb(search, site, fitness, search.tolerance), scratch(np.float64, 20)
    if search.starts == 0:
        return best
    _note_optimum(search, fitness)
    stream = open_stream(scratch(np.uint64, 1), subkey(0, search.round), search.objective.pruner.first_site + site)
    shown = 0.0
    for acid in range(20):
        shown += search.seen[site, acid]
    for _ in range(search.starts * max(int(shown), 1)):
        for acid in range(20):
            trial[acid] = 5 * uniform(stream) - 4 if search.seen[site, acid] else 7 * uniform(stream) - 6
        if not _leads_elsewhere(search, site, trial):
            continue
        value = _climb(search, site, trial, search.tolerance)
        if value > best + _ANOTHER_OPTIMUM:
            best = value
            _note_optimum(search, trial)
    for acid in range(20):
        fitness[acid] = search.optimum[acid]
    return _climb(search, site, fitness, search.tolerance)
