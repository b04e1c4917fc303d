"""The log-likelihood of profiles, as a table against which the statistics of histories are scored."""

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lane_math import exp, log
from mpimutsel.accelerate.lanes import LANES, Lanes, load, spread, store
from mpimutsel.accelerate.record import scratch
from mpimutsel.model.mixture import Mixture, tiles_of
from mpimutsel.model.mutation import Mutation
from mpimutsel.paths.site_rates import SiteRates
from mpimutsel.paths.statistics import LINEAR, PAIR, PROFILE_STATISTICS, TIME
from mpimutsel.process.changes import MAX_STEPS
from mpimutsel.process.fixation import even_log_fixation, fixation

# One for each step, and a 0 for all other changes.
_FACTORS = MAX_STEPS + 1


@routine
def expose(mutation: Mutation, statistics: np.ndarray, exposure: np.ndarray) -> None:
    """For a tile, and each step between amino acids, the expected number of its mutations."""
    listed, mu = mutation.changes.nonsynonymous, scratch(np.float32, 16)
    for kind in range(16):
        mu[kind] = mutation.mu[kind]
    for step in range(2 * len(mutation.changes.pairs)):
        store(exposure, step, 0)
    for row in range(len(listed)):
        expected = load(statistics, TIME + listed[row, 0]) * mu[listed[row, 1]]
        store(exposure, listed[row, 2], load(exposure, listed[row, 2]) + expected)


@inlined
def pair_term(count: Lanes, exposure: np.ndarray, step: int, selection: Lanes) -> Lanes:
    """A pair's part of the log-likelihood, given the selection on one of its steps."""
    forward, backward = fixation(selection)
    expected = load(exposure, step) * forward + load(exposure, step ^ 1) * backward
    return count * even_log_fixation(selection, forward, backward) - expected


@kernel
def tabulate_profiles(profiles: Mixture, mutation: Mutation) -> None:
    """Terms that are the same for all profiles are left out."""
    changes, factor, mu = mutation.changes, scratch(np.float32, (_FACTORS, LANES)), scratch(np.float32, (9, 64))
    store(factor, MAX_STEPS, 0)
    for flip in range(9):
        for codon in range(64):
            mu[flip, codon] = mutation.mu[changes.mutation[flip, codon]]
    for tile in range(tiles_of(profiles.count)):
        table, normaliser = profiles.table[tile], spread(np.float32, 0)
        for amino_acid in range(20):
            fitness = load(profiles.value, (tile, amino_acid)) * profiles.strength
            store(table, LINEAR + amino_acid, fitness)
            normaliser += exp(fitness) * mutation.amino_acid_weight[amino_acid]
        store(table, PROFILE_STATISTICS, -log(normaliser))
        for pair in range(len(changes.pairs)):
            selection = load(table, LINEAR + changes.pairs[pair, 1]) - load(table, LINEAR + changes.pairs[pair, 0])
            forward, backward = fixation(selection)
            store(factor, 2 * pair, forward)
            store(factor, 2 * pair + 1, backward)
            store(table, PAIR + pair, even_log_fixation(selection, forward, backward))
        for codon in range(64):
            leaving = spread(np.float32, 0)
            for flip in range(9):
                leaving += load(factor, changes.step[flip, codon]) * mu[flip, codon]
            store(table, TIME + codon, -leaving)


@kernel
def spread_profiles(profiles: Mixture, rates: SiteRates) -> None:
    """Give each site its component's profile."""
    for site in range(len(profiles.allocation)):
        tile, lane = profiles.allocation[site] // LANES, profiles.allocation[site] % LANES
        rates.component[site] = profiles.allocation[site]
        for amino_acid in range(20):
            rates.log_profile[site, amino_acid] = profiles.value[tile, amino_acid, lane] * np.float32(profiles.strength)
