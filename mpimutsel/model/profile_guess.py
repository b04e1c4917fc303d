"""A close guess at a profile's posterior, from its statistics alone: a Dirichlet with a scale on each amino acid.

Each amino acid's exp(fitness) is taken as an independent gamma variate with the posterior's mode and curvature.
As a proposal for a whole profile, it is accepted a third to three quarters of the time on real genes.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.lane_math import exp, log
from mpimutsel.accelerate.lanes import LANES, Lanes, larger, load, smaller, spread, store, where
from mpimutsel.accelerate.record import scratch
from mpimutsel.model.base import Base, normalise
from mpimutsel.model.mutation import Mutation
from mpimutsel.model.profile_table import expose, pair_term
from mpimutsel.parallel.random import log_gamma_rows
from mpimutsel.paths.statistics import LINEAR, PAIR, PROFILE_STATISTICS, TIME
from mpimutsel.process.changes import MAX_STEPS

# The rows of a guess, after those of `expose`.
_MODE = MAX_STEPS
_SHAPE = _MODE + 20
GUESS_ROWS = _SHAPE + 20

_STEPS = 5
# All amino acids step at once, so those that hold each other would overshoot. The unvisited ones fall short.
_VISITED_STEP, _UNVISITED_STEP = 0.9, 1.15


@inlined
def _add(rows: np.ndarray, row: int, amount: Lanes) -> None:
    store(rows, row, load(rows, row) + amount)


@routine
def _start(base: Base, mutation: Mutation, statistics: np.ndarray, guess: np.ndarray, time: np.ndarray) -> None:
    """From the time spent in each amino acid, which is also stored."""
    changes, evidence, whole = mutation.changes, load(statistics, PROFILE_STATISTICS) + 1e-3, spread(np.float32, 1e-20)
    for amino_acid in range(20):
        store(time, amino_acid, 0)
    for codon in range(64):
        _add(time, changes.amino_acid[codon], load(statistics, TIME + codon))
        whole += load(statistics, TIME + codon)
    for pair in range(len(changes.pairs)):
        evidence += load(statistics, PAIR + pair) * 0.2
    for amino_acid in range(20):
        seen = load(time, amino_acid) / (whole * (20 * mutation.amino_acid_weight[amino_acid] + 1e-6))
        store(guess, _MODE + amino_acid, log(seen + 0.3 * base.shape[amino_acid] / evidence))


@inlined
def _weigh_pairs(
    mutation: Mutation, statistics: np.ndarray, guess: np.ndarray, psi: np.ndarray, sums: np.ndarray
) -> None:
    """Sum over each amino acid's pairs: the slope, and the information in the observed and the expected changes."""
    pairs = mutation.changes.pairs
    for row in range(60):
        store(sums, row, 0)
    for pair in range(len(pairs)):
        first, second, count = pairs[pair, 0], pairs[pair, 1], load(statistics, PAIR + pair)
        selection = load(guess, _MODE + second) - load(guess, _MODE + first)
        # A guess can do without the exact h(S), and so without an exponential.
        is_neutral, ratio = abs(selection) < 0.03, selection / (load(psi, second) - load(psi, first))
        forward = where(is_neutral, 1, ratio * load(psi, second))
        backward = where(is_neutral, 1, ratio * load(psi, first))
        rise = where(is_neutral, 0.5, (1 - backward) / selection)
        fall = 1 - rise
        gained, lost = load(guess, 2 * pair) * forward * rise, load(guess, 2 * pair + 1) * backward * fall
        slope = count * (rise - 0.5) - gained + lost
        observed, expected = count * (0.5 - rise * fall), gained * rise + lost * fall
        _add(sums, first, -slope)
        _add(sums, second, slope)
        for amino_acid in (first, second):
            _add(sums, 20 + amino_acid, observed)
            _add(sums, 40 + amino_acid, expected)


@routine
def guess_profiles(base: Base, mutation: Mutation, statistics: np.ndarray, guess: np.ndarray) -> None:
    """For one tile, by Newton steps that are exact for a gamma variate."""
    time, psi = scratch(np.float32, (20, LANES)), scratch(np.float32, (20, LANES))
    sums, weight = scratch(np.float32, (60, LANES)), mutation.amino_acid_weight
    expose(mutation, statistics, guess)
    _start(base, mutation, statistics, guess, time)
    for _ in range(_STEPS):
        whole = normaliser = spread(np.float32, 0)
        for amino_acid in range(20):
            store(psi, amino_acid, exp(load(guess, _MODE + amino_acid)))
            whole += load(psi, amino_acid)
            normaliser += load(psi, amino_acid) * weight[amino_acid]
        of_prior, of_roots = base.shape.sum() / whole, load(statistics, PROFILE_STATISTICS) / normaliser
        _weigh_pairs(mutation, statistics, guess, psi, sums)
        for amino_acid in range(20):
            prior, linear = base.shape[amino_acid], load(statistics, LINEAR + amino_acid)
            drain = load(psi, amino_acid) * (of_prior + of_roots * weight[amino_acid])
            slope = load(sums, amino_acid) + linear + prior - drain
            observed = load(sums, 20 + amino_acid) + larger(linear, 0) + prior
            expected = load(sums, 40 + amino_acid) + drain + smaller(slope, 0)
            is_visited = load(time, amino_acid) > 0
            shape = where(is_visited, larger(expected, observed), prior)
            step = log(smaller(larger(1 - slope / shape, 0.1), 1e5))
            step *= where(is_visited, spread(np.float32, _VISITED_STEP), _UNVISITED_STEP)
            store(guess, _MODE + amino_acid, larger(load(guess, _MODE + amino_acid) - step, -60))
            store(guess, _SHAPE + amino_acid, shape)


@routine
def draw_from_guess(guess: np.ndarray, streams: np.ndarray, value: np.ndarray) -> None:
    log_gamma_rows(streams, guess[_SHAPE:], value, 20)
    for amino_acid in range(20):
        _add(value, amino_acid, load(guess, _MODE + amino_acid) - log(load(guess, _SHAPE + amino_acid)))
    normalise(value)


@inlined
def _gamma_remainder(a: Lanes) -> Lanes:
    """ln Gamma(a) - a ln a + a, which unlike its terms stays small. By Stirling's series at a + 3."""
    raised = a + 3
    inverse = 1 / raised
    series = inverse * (1 / 12 - inverse * inverse * (1 / 360 - inverse * inverse * (1 / 1260)))
    rest = log(raised * (raised / (a + 1)) * (raised / (a + 2)) / a) - log(raised) * 0.5
    return a * log(raised / a) + rest + series + (math.log(2 * math.pi) / 2 - 3)


@routine
def log_importance(
    base: Base,
    mutation: Mutation,
    strength: float,
    statistics: np.ndarray,
    guess: np.ndarray,
    value: np.ndarray,
    result: np.ndarray,
) -> None:
    """ln (prior x likelihood / guess) for a tile of ln psi, up to terms that are the same for all profiles."""
    pairs = mutation.changes.pairs
    ratio = normaliser = shapes = scaled = spread(np.float32, 0)
    for pair in range(len(pairs)):
        selection = (load(value, pairs[pair, 1]) - load(value, pairs[pair, 0])) * strength
        ratio += pair_term(load(statistics, PAIR + pair), guess, 2 * pair, selection)
    for amino_acid in range(20):
        fitness, shape = load(value, amino_acid), load(guess, _SHAPE + amino_acid)
        ratio += fitness * (load(statistics, LINEAR + amino_acid) * strength + base.shape[amino_acid])
        normaliser += exp(fitness * strength) * mutation.amino_acid_weight[amino_acid]
        shapes += shape
        scaled += exp(fitness - load(guess, _MODE + amino_acid)) * shape
    level = log(scaled / shapes)
    ratio -= load(statistics, PROFILE_STATISTICS) * log(normaliser) + _gamma_remainder(shapes)
    for amino_acid in range(20):
        shape, deviation = load(guess, _SHAPE + amino_acid), load(value, amino_acid) - load(guess, _MODE + amino_acid)
        ratio += _gamma_remainder(shape) - shape * (deviation - level)
    store(result, 0, ratio)
