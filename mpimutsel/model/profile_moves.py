"""Moves on profiles, one amino acid at a time in all components at once, and on the base's shapes with them.

The density is that of fitnesses F = ln psi + any constant: prod(psi ^ shape) x likelihood. Most amino acids are
never visited in most components. Their fitness then has the prior's long tail, exp(shape x F), up to a ceiling
at which the likelihood or the prior cuts it off. Knowing the ceiling gives two moves: a nearly independent draw,
and a change of shape that stretches the tails with it, without which they would pin the shape.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lane_math import exp, exp_parts, log
from mpimutsel.accelerate.lanes import (
    LANES,
    Lanes,
    bits_mask,
    larger,
    load,
    smaller,
    spread,
    square_root,
    store,
    total,
    where,
)
from mpimutsel.accelerate.record import Record, SingleTiles, aligned_zeros, scratch
from mpimutsel.model.base import Base, is_within_bounds, log_hyperprior, move_base, normalise
from mpimutsel.model.metropolis import STEP
from mpimutsel.model.mixture import Mixture, first_component, held_components, held_tiles, lanes_before, share_values
from mpimutsel.model.mutation import Mutation
from mpimutsel.model.profile_table import expose, pair_term
from mpimutsel.parallel.collective import team_sum
from mpimutsel.parallel.exact import from_fixed, to_fixed
from mpimutsel.parallel.random import accepts, jump, open_lane_streams, open_stream, subkey, uniform, uniform_pair
from mpimutsel.paths.statistics import LINEAR, PAIR, PROFILE_STATISTICS
from mpimutsel.process.changes import MAX_PAIRS, MAX_STEPS

# The rows of a tile of work.
_EXPOSURE = 0
"""As `expose` leaves it."""
_TERM = _EXPOSURE + MAX_STEPS
"""For each pair, its part of the log-likelihood."""
_PSI = _TERM + MAX_PAIRS
_SELECTED = _PSI + 20
"""psi as the likelihood sees it."""
_VISITS = _SELECTED + 20
"""The changes to or from each amino acid."""
_PROPOSED_TERM = _VISITS + 20
_PROPOSED, _OTHER_PSI, _OTHER_NORMALISER, _CEILING, _ROWS = range(_PROPOSED_TERM + 20, _PROPOSED_TERM + 25)

# Counts over all ranks: for each amino acid, the components that visit it and its visits; and all components.
_VISITING, _ALL_VISITS, _COMPONENTS, _COUNTS = 0, 20, 40, 41
_LARGE_SHAPE = 0.6


class ProfileMoves(Record):
    profiles: Mixture
    base: Base
    mutation: Mutation
    work: SingleTiles


def move_profiles(moves: ProfileMoves, with_shapes: bool, key: int) -> None:
    while not _move_profiles(moves, with_shapes, key):
        moves.work = aligned_zeros((len(moves.profiles.value), _ROWS, LANES), np.float32)


@routine
def _prepare(moves: ProfileMoves, tile: int) -> None:
    changes, strength = moves.mutation.changes, moves.profiles.strength
    work, value, statistics = moves.work[tile], moves.profiles.value[tile], moves.profiles.statistics[tile]
    expose(moves.mutation, statistics, work)
    for amino_acid in range(20):
        store(work, _VISITS + amino_acid, 0)
        _set_fitness(work, value, amino_acid, load(value, amino_acid), strength)
    for pair in range(len(changes.pairs)):
        first, second, count = changes.pairs[pair, 0], changes.pairs[pair, 1], load(statistics, PAIR + pair)
        selection = (load(value, second) - load(value, first)) * strength
        store(work, _TERM + pair, pair_term(count, work, 2 * pair, selection))
        store(work, _VISITS + first, load(work, _VISITS + first) + count)
        store(work, _VISITS + second, load(work, _VISITS + second) + count)


@inlined
def _set_fitness(work: np.ndarray, value: np.ndarray, amino_acid: int, fitness: Lanes, strength: float) -> None:
    store(value, amino_acid, fitness)
    store(work, _PSI + amino_acid, exp(fitness))
    store(work, _SELECTED + amino_acid, exp(fitness * strength))


@inlined
def _is_unvisited(moves: ProfileMoves, tile: int, amino_acid: int) -> Lanes:
    at_root = load(moves.profiles.statistics, (tile, LINEAR + amino_acid))
    return load(moves.work, (tile, _VISITS + amino_acid)) + abs(at_root) < 0.25


@inlined
def _survey_others(moves: ProfileMoves, tile: int, amino_acid: int, concentration: float) -> None:
    """Store what depends on the other 19 amino acids alone."""
    work, weight, changes = moves.work[tile], moves.mutation.amino_acid_weight, moves.mutation.changes
    other_psi = other_normaliser = pressure = spread(np.float32, 0)
    for index in range(19):
        other = index + (index >= amino_acid)
        other_psi += load(work, _PSI + other)
        other_normaliser += load(work, _SELECTED + other) * weight[other]
    for index in range(20):
        other = changes.neighbours[amino_acid, index]
        if other < 0:
            break
        pressure += load(work, _EXPOSURE + changes.step_between[other, amino_acid]) / load(work, _SELECTED + other)
    # Near the ceiling, h(S) is about 3 exp(S).
    sites = load(moves.profiles.statistics, (tile, PROFILE_STATISTICS))
    rate = smaller(pressure * 3 + (sites + 1e-6) * weight[amino_acid] / other_normaliser, 1e36)
    # The other shapes' mean stands in for this one's, which is about to move under this same ceiling.
    strength, shape = moves.profiles.strength, max(concentration - moves.base.shape[amino_acid], 0) / 19
    of_likelihood = -log(rate * (strength / (strength + shape))) * (1 / strength)
    store(work, _OTHER_PSI, other_psi)
    store(work, _OTHER_NORMALISER, other_normaliser)
    store(work, _CEILING, smaller(of_likelihood, log(other_psi * ((1 + shape) / (1 + 19 * shape)))))


@routine
def _propose(moves: ProfileMoves, tile: int, amino_acid: int, result: np.ndarray) -> None:
    """For the fitnesses in _PROPOSED, the change in the log-likelihood and in the logarithm of the sum of psi."""
    work, value, statistics = moves.work[tile], moves.profiles.value[tile], moves.profiles.statistics[tile]
    changes, strength = moves.mutation.changes, moves.profiles.strength
    proposed, weight = load(work, _PROPOSED), moves.mutation.amino_acid_weight[amino_acid]
    others = load(work, _OTHER_NORMALISER)
    growth = (others + exp(proposed * strength) * weight) / (others + load(work, _SELECTED + amino_acid) * weight)
    change = load(statistics, LINEAR + amino_acid) * (proposed - load(value, amino_acid)) * strength
    change -= load(statistics, PROFILE_STATISTICS) * log(growth)
    for index in range(20):
        other = changes.neighbours[amino_acid, index]
        if other < 0:
            break
        step = changes.step_between[other, amino_acid]
        term = pair_term(load(statistics, PAIR + (step >> 1)), work, step, (proposed - load(value, other)) * strength)
        store(work, _PROPOSED_TERM + index, term)
        change += term - load(work, _TERM + (step >> 1))
    others = load(work, _OTHER_PSI)
    store(result, 0, change)
    store(result, 1, log((others + exp(proposed)) / (others + load(work, _PSI + amino_acid))))


@inlined
def _commit(moves: ProfileMoves, tile: int, amino_acid: int, accepted: Lanes) -> None:
    work, value, changes = moves.work[tile], moves.profiles.value[tile], moves.mutation.changes
    fitness = where(accepted, load(work, _PROPOSED), load(value, amino_acid))
    _set_fitness(work, value, amino_acid, fitness, moves.profiles.strength)
    for index in range(20):
        other = changes.neighbours[amino_acid, index]
        if other < 0:
            break
        row = _TERM + (changes.step_between[other, amino_acid] >> 1)
        store(work, row, where(accepted, load(work, _PROPOSED_TERM + index), load(work, row)))


@routine
def _move_fitness(moves: ProfileMoves, tile: int, amino_acid: int, concentration: float, streams: np.ndarray) -> None:
    _survey_others(moves, tile, amino_acid, concentration)
    work, statistics = moves.work[tile], moves.profiles.statistics[tile]
    shape, strength = moves.base.shape[amino_acid], moves.profiles.strength
    present, ceiling = load(moves.profiles.value, (tile, amino_acid)), load(work, _CEILING)
    u, decision = uniform_pair(streams)

    # An independent draw from a skewed logistic: CDF (1 + exp(-y)) ^ -shape, where y = F - ceiling.
    depth = log(u) * (-1 / shape)
    power, rest = exp_parts(-depth)
    log_gap = log(larger((1 - power) - power * rest, 1e-30))
    y = present - ceiling
    log_q_present = smaller(y, 0) * shape - larger(y, 0) - log(exp(-abs(y)) + 1) * (shape + 1)
    hastings = log_q_present - (log_gap - depth * shape)

    # Or a step whose size follows from the statistics, so that it needs no tuning.
    roots = larger(load(statistics, LINEAR + amino_acid), 0)
    sites = load(statistics, PROFILE_STATISTICS)
    information = load(work, _VISITS + amino_acid) * 0.3 + roots * larger(1 - roots / larger(sites, 1), 0)
    information = information * (strength * strength) + (shape + strength) ** 2 / (1 + shape + strength)
    stepped = present + jump(u) * STEP / square_root(information)

    independent = _is_unvisited(moves, tile, amino_acid) & (spread(np.float32, shape) < 1.5)
    proposed = where(independent, ceiling - depth - log_gap, stepped)
    store(work, _PROPOSED, proposed)
    result = scratch(np.float32, (2, LANES))
    _propose(moves, tile, amino_acid, result)
    log_ratio = load(result, 0) + (proposed - present) * shape - load(result, 1) * concentration
    _commit(moves, tile, amino_acid, log_ratio + where(independent, hastings, 0) > log(decision))


@routine
def _count_visits(moves: ProfileMoves, counts: np.ndarray) -> None:
    for place in range(_COUNTS):
        counts[place] = 0
    counts[_COMPONENTS] = len(held_components(moves.profiles))
    for tile in held_tiles(moves.profiles):
        for amino_acid in range(20):
            visiting = where(_is_unvisited(moves, tile, amino_acid), spread(np.float32, 0), 1)
            counts[_VISITING + amino_acid] += int(total(visiting))
            counts[_ALL_VISITS + amino_acid] += int(total(load(moves.work, (tile, _VISITS + amino_acid))))
    team_sum(moves.profiles.link, counts)


@routine
def _move_shape(moves: ProfileMoves, amino_acid: int, counts: np.ndarray, stream: np.ndarray) -> None:
    """Scale one shape, and carry the fitnesses along.

    Mostly their distances below the ceiling stretch to match. Under large shapes there are no long tails, and the
    fitnesses instead keep their standard scores.
    """
    profiles, base, components = moves.profiles, moves.base, counts[_COMPONENTS]
    shape, concentration = base.shape[amino_acid], base.shape.sum()
    other_shapes = concentration - shape
    keeps_scores = other_shapes > 19 * _LARGE_SHAPE and uniform(stream) < 0.7
    information = counts[_VISITING + amino_acid] + 0.1 * components
    if keeps_scores:
        information = counts[_ALL_VISITS + amino_acid] * 0.3 * profiles.strength**2 + components / other_shapes + 3
    step = STEP * jump(uniform(stream)) / math.sqrt(base.centre_prior + information)
    # A shape that presses against a bound has far less room.
    step *= 0.2 if base.is_bounded and uniform(stream) < 0.3 else 1
    new_shape = shape * math.exp(step)
    new_concentration = concentration + new_shape - shape
    base.shape[amino_acid] = new_shape
    is_allowed = is_within_bounds(base, base.shape, new_concentration)
    base.shape[amino_acid] = shape
    if not is_allowed:
        return
    visited_step = math.log((new_shape + profiles.strength) / (shape + profiles.strength))
    result, log_ratio = scratch(np.float32, (2, LANES)), scratch(np.int64, 1)
    log_ratio[0] = 0
    for tile in held_tiles(profiles):
        work, present = moves.work[tile], load(profiles.value, (tile, amino_acid))
        if keeps_scores:
            middle = log(load(work, _OTHER_PSI) * (shape / other_shapes))
            log_jacobian = spread(np.float32, -step / 2)
            proposed = middle + step + (present - middle) * exp(log_jacobian)
        else:
            depth = smaller(present - load(work, _CEILING), 0)
            log_jacobian = where(_is_unvisited(moves, tile, amino_acid), spread(np.float32, -step), -visited_step)
            log_jacobian = where(depth < 0, log_jacobian, 0)
            proposed = where(depth < 0, load(work, _CEILING) + depth * exp(log_jacobian), present)
        store(work, _PROPOSED, proposed)
        _propose(moves, tile, amino_acid, result)
        log_sum = log(load(work, _OTHER_PSI) + load(work, _PSI + amino_acid))
        prior = proposed * new_shape - present * shape - load(result, 1) * new_concentration
        change = load(result, 0) + prior - log_sum * (new_shape - shape) + log_jacobian
        change = where(bits_mask(lanes_before(profiles.occupied, tile)), smaller(larger(change, -1e5), 1e5), 0)
        log_ratio[0] += to_fixed(total(change))
    team_sum(profiles.link, log_ratio)
    normaliser = (
        math.lgamma(new_concentration) - math.lgamma(concentration) - math.lgamma(new_shape) + math.lgamma(shape)
    )
    hyperprior = log_hyperprior(base, new_concentration, step) - log_hyperprior(base, concentration, 0.0)
    if accepts(stream, from_fixed(log_ratio[0]) + components * normaliser + hyperprior):
        base.shape[amino_acid] = new_shape
        for tile in held_tiles(profiles):
            _commit(moves, tile, amino_acid, bits_mask(-1))


@kernel
def _move_profiles(moves: ProfileMoves, with_shapes: bool, key: int) -> bool:
    """False if `work` is too small."""
    profiles, base, tiles = moves.profiles, moves.base, held_tiles(moves.profiles)
    if len(moves.work) < tiles.stop:
        return False
    stream, streams = open_stream(scratch(np.uint64, 1), key, 0), scratch(np.uint64, LANES)
    counts = scratch(np.int64, _COUNTS)
    each_shape = with_shapes and base.concentration_is_free and base.centre_prior > 0
    for tile in tiles:
        _prepare(moves, tile)
    if each_shape:
        _count_visits(moves, counts)
    for amino_acid in range(20):
        concentration, turn = base.shape.sum(), subkey(key, 1 + amino_acid)
        for tile in tiles:
            open_lane_streams(streams, turn, first_component(profiles) + tile * LANES)
            _move_fitness(moves, tile, amino_acid, concentration, streams)
        if each_shape:
            _move_shape(moves, amino_acid, counts, stream)
    for tile in tiles:
        normalise(profiles.value[tile])
    share_values(profiles)
    if with_shapes and (base.concentration_is_free or base.centre_prior > 0):
        move_base(base, profiles, stream)
    return True
