"""The mutation process, rho and phi, moved together with the stretch of the whole tree."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lane_math import exp, log
from mpimutsel.accelerate.lanes import LANES, bits_mask, convert, load, spread, store, total, where
from mpimutsel.accelerate.record import Floats, Ints, Record, scratch
from mpimutsel.model.branches import Branches
from mpimutsel.model.metropolis import STEP, overrelax_gammas
from mpimutsel.model.mixture import Mixture, add_unknown_components, held_tiles, lanes_before, tiles_of
from mpimutsel.parallel.collective import team_sum
from mpimutsel.parallel.exact import from_fixed, to_fixed
from mpimutsel.parallel.random import accepts, gamma, jump, log_gamma, open_stream, subkey, uniform
from mpimutsel.paths.statistics import CODON_TIME, MUTATION_COUNT, ROOT_NUCLEOTIDE, TIME
from mpimutsel.process.changes import MAX_STEPS, Changes
from mpimutsel.process.codons import NUCLEOTIDE_PAIR
from mpimutsel.process.fixation import fixation

_RHO_PASSES, _PLAIN_SHARE = 2, 0.02
SETTLING, FIRST_ROUND, LATER_ROUND = range(3)
# For each nucleotide, a bit for each of its entries of rho.
_PAIRS_WITH = ((1 << NUCLEOTIDE_PAIR) * (1 - np.eye(4, dtype=int))).sum(axis=1)


class Mutation(Record):
    changes: Changes
    branches: Branches
    rho: Floats
    phi: Floats
    rho_prior: float
    """The symmetric Dirichlet's parameter, or 0 to hold rho."""
    phi_prior: float
    tally: Ints
    """The histories' statistics, summed over all sites."""
    mu: Floats
    """The rate of each of the 16 mutations, times the stretch."""
    amino_acid_weight: Floats
    """For each amino acid, the sum over its codons of phi x phi x phi."""


@inlined
def _normaliser(rho: np.ndarray, phi: np.ndarray) -> float:
    flow = 0.0
    for old in range(4):
        for new in range(old):
            flow += rho[NUCLEOTIDE_PAIR[old, new]] * phi[old] * phi[new]
    return 6 * flow


@routine
def _weigh_amino_acids(mutation: Mutation) -> None:
    phi, weight, changes = mutation.phi, mutation.amino_acid_weight, mutation.changes
    for amino_acid in range(20):
        weight[amino_acid] = 0
    for codon in range(64):
        if changes.sense_set >> codon & 1:
            weight[changes.amino_acid[codon]] += phi[codon >> 4] * phi[codon >> 2 & 3] * phi[codon & 3]


@routine
def derive_rates(mutation: Mutation) -> None:
    """Bring `mu` and `amino_acid_weight` up to date."""
    scale = mutation.branches.stretch / _normaliser(mutation.rho, mutation.phi)
    for old in range(4):
        for new in range(4):
            rate = scale * mutation.rho[NUCLEOTIDE_PAIR[old, new]] * mutation.phi[new]
            mutation.mu[4 * old + new] = rate * (old != new)
    _weigh_amino_acids(mutation)


@kernel
def apply_stretch(mutation: Mutation) -> None:
    branches = mutation.branches
    for node in range(len(branches.length)):
        branches.length[node] *= branches.stretch
    branches.stretch = 1
    derive_rates(mutation)


@routine
def _sum_exposures(mutation: Mutation, profiles: Mixture, exposure: np.ndarray) -> None:
    """For each mutation, the time for which it was possible, weighted by its chance of fixation."""
    changes, sums = mutation.changes, scratch(np.int64, 16)
    factor, by_lane = scratch(np.float32, (MAX_STEPS, LANES)), scratch(np.float32, (16, LANES))
    for kind in range(16):
        sums[kind] = 0
    for tile in held_tiles(profiles):
        value, statistics = profiles.value[tile], profiles.statistics[tile]
        for pair in range(len(changes.pairs)):
            difference = load(value, changes.pairs[pair, 1]) - load(value, changes.pairs[pair, 0])
            forward, backward = fixation(difference * profiles.strength)
            store(factor, 2 * pair, forward)
            store(factor, 2 * pair + 1, backward)
        for kind in range(16):
            store(by_lane, kind, 0)
        listed = changes.nonsynonymous
        for row in range(len(listed)):
            flow = load(statistics, TIME + listed[row, 0]) * load(factor, listed[row, 2])
            store(by_lane, listed[row, 1], load(by_lane, listed[row, 1]) + flow)
        for kind in range(16):
            sums[kind] += to_fixed(total(load(by_lane, kind)))
    team_sum(profiles.link, sums)
    for row in range(len(changes.synonymous)):
        sums[changes.synonymous[row, 1]] += mutation.tally[CODON_TIME + changes.synonymous[row, 0]]
    for kind in range(16):
        exposure[kind] = from_fixed(sums[kind])


@routine
def _log_root_normaliser(mutation: Mutation, profiles: Mixture) -> float:
    """The sum over sites of the logarithm of pi's denominator."""
    _weigh_amino_acids(mutation)
    result = scratch(np.int64, 1)
    result[0] = 0
    for tile in range(tiles_of(profiles.count)):
        sites = convert(np.float32, load(profiles.size, tile * LANES))
        normaliser = spread(np.float32, 1e-30)
        for amino_acid in range(20):
            fitness = exp(load(profiles.value, (tile, amino_acid)) * profiles.strength)
            normaliser += fitness * mutation.amino_acid_weight[amino_acid]
        result[0] += to_fixed(total(where(bits_mask(lanes_before(profiles.count, tile)), log(normaliser) * sites, 0)))
    add_unknown_components(profiles, result)
    return from_fixed(result[0])


@inlined
def _expected_changes(mutation: Mutation, exposure: np.ndarray) -> float:
    """Without the stretch."""
    expected = 0.0
    for old in range(4):
        for new in range(4):
            expected += exposure[4 * old + new] * mutation.rho[NUCLEOTIDE_PAIR[old, new]] * mutation.phi[new]
    return expected / _normaliser(mutation.rho, mutation.phi)


@routine
def _log_density(mutation: Mutation, exposure: np.ndarray, changes: float) -> float:
    """The terms that join all of rho and phi, with the stretch integrated out if it is free."""
    branches, expected = mutation.branches, _expected_changes(mutation, exposure)
    density = -changes * math.log(_normaliser(mutation.rho, mutation.phi))
    if branches.free:
        return density - (changes + branches.free) * math.log(expected + branches.prior_rate * branches.free_total)
    return density - expected


@inlined
def _scale(point: np.ndarray, power: np.ndarray, entries: int, step: float) -> float:
    """Scale the entries whose bits are set by exp(step). Returns the change in the sum of power x ln point."""
    factor, growth, change, all_powers = math.exp(step), 0.0, 0.0, 0.0
    for entry in range(len(point)):
        point[entry] *= factor if entries >> entry & 1 else 1
        growth += point[entry]
        change += power[entry] * step * (entries >> entry & 1)
        all_powers += power[entry]
    for entry in range(len(point)):
        point[entry] *= 1 / growth
    return change - all_powers * math.log(growth)


@routine
def _move_simplex(
    mutation: Mutation,
    profiles: Mixture,
    is_phi: bool,
    rho_power: np.ndarray,
    phi_power: np.ndarray,
    exposure: np.ndarray,
    changes: float,
    stream: np.ndarray,
) -> None:
    """Scale each entry of rho or phi in turn. The powers are their exponents in the density of their log-ratios.

    A nucleotide's three entries of rho go half as far the other way, which keeps its changes as many as they were.
    """
    rho, phi, saved = mutation.rho, mutation.phi, scratch(np.float64, 10)
    power, carries_rho = phi_power if is_phi else rho_power, is_phi and mutation.rho_prior > 0
    present = _log_density(mutation, exposure, changes) - (_log_root_normaliser(mutation, profiles) if is_phi else 0)
    for turn in range(4 if is_phi else 6 * _RHO_PASSES):
        entry = turn % len(power)
        for place in range(10):
            saved[place] = rho[place] if place < 6 else phi[place - 6]
        information = power[entry] * (0.55 if carries_rho else 1 - power[entry] / power.sum())
        step = STEP * jump(uniform(stream)) / math.sqrt(information)
        log_ratio = _scale(phi if is_phi else rho, power, 1 << entry, step)
        if carries_rho:
            log_ratio += _scale(rho, rho_power, _PAIRS_WITH[entry], -step / 2)
        proposed = _log_density(mutation, exposure, changes)
        if is_phi:
            proposed -= _log_root_normaliser(mutation, profiles)
        if accepts(stream, log_ratio + proposed - present):
            present = proposed
        else:
            for place in range(6):
                rho[place] = saved[place]
            for place in range(4):
                phi[place] = saved[6 + place]


@routine
def _overrelax_rho(
    mutation: Mutation, power: np.ndarray, exposure: np.ndarray, changes: float, is_start: bool, key: int
) -> None:
    """With a free stretch, rho's entries times their exposures are nearly independent gamma variates, normalised.

    A start jumps to their means, since from far away the exact move would be refused.
    """
    rho, rate, saved = mutation.rho, scratch(np.float64, 6), scratch(np.float64, 6)
    stream = open_stream(scratch(np.uint64, 1), key, 0)
    for old in range(4):
        for new in range(old):
            both_ways = exposure[4 * old + new] * mutation.phi[new] + exposure[4 * new + old] * mutation.phi[old]
            rate[NUCLEOTIDE_PAIR[old, new]] = both_ways + 1e-6
    before = after = 0.0
    for pair in range(6):
        before += rho[pair] * rate[pair]
    log_ratio = -_log_density(mutation, exposure, changes)
    scale = math.exp(log_gamma(stream, power.sum())) / before
    shape, log_variate = scratch(np.float32, (1, LANES)), scratch(np.float32, (1, LANES))
    for lane in range(LANES):
        shape[0, lane] = power[lane] if lane < 6 else 1
        log_variate[0, lane] = math.log(rho[lane] * rate[lane] * scale) if lane < 6 else 0
    overrelax_gammas(subkey(key, 1), shape, log_variate, 1)
    for pair in range(6):
        saved[pair] = rho[pair]
        rho[pair] = (power[pair] if is_start else math.exp(np.float64(log_variate[0, pair]))) / rate[pair]
    whole = rho.sum()
    for pair in range(6):
        rho[pair] /= whole
        after += rho[pair] * rate[pair]
    log_ratio += _log_density(mutation, exposure, changes) + power.sum() * math.log(after / before)
    if not (is_start or accepts(stream, log_ratio)):
        for pair in range(6):
            rho[pair] = saved[pair]


@kernel
def move_mutation(mutation: Mutation, profiles: Mixture, stage: int, key: int) -> None:
    """An overrelaxed quantity moves once in a sweep, since a second move would undo the first.

    So rho sits out later rounds, and the stretch keeps the expected number of changes where the branches' own moves
    left it. Where lengths have no moves of their own, and far from equilibrium, plain moves serve better, and
    a few are always made.
    """
    stream, branches = open_stream(scratch(np.uint64, 1), key, 0), mutation.branches
    exposure, rho_power, phi_power = scratch(np.float64, 16), scratch(np.float64, 6), scratch(np.float64, 4)
    _sum_exposures(mutation, profiles, exposure)
    for pair in range(6):
        rho_power[pair] = mutation.rho_prior
    changes = 0.0
    for new in range(4):
        phi_power[new] = mutation.phi_prior + mutation.tally[ROOT_NUCLEOTIDE + new]
        for old in range(4):
            count = mutation.tally[MUTATION_COUNT + 4 * old + new]
            rho_power[NUCLEOTIDE_PAIR[old, new]] += count
            phi_power[new] += count
            changes += count
    spent = branches.stretch * (_expected_changes(mutation, exposure) + branches.prior_rate * branches.free_total)
    is_plain = stage == SETTLING or branches.free <= 1 or uniform(stream) < _PLAIN_SHARE
    if mutation.rho_prior > 0 and branches.free and stage != LATER_ROUND:
        _overrelax_rho(mutation, rho_power, exposure, changes, stage == SETTLING, subkey(key, 1))
    for is_phi in (False, True):
        if mutation.phi_prior > 0 if is_phi else mutation.rho_prior > 0 and is_plain:
            _move_simplex(mutation, profiles, is_phi, rho_power, phi_power, exposure, changes, stream)
    if branches.free:
        rate = _expected_changes(mutation, exposure) + branches.prior_rate * branches.free_total
        branches.stretch = (gamma(stream, changes + branches.free) if is_plain else spent) / rate
    derive_rates(mutation)
