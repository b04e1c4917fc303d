"""One site's rate matrix in vector lanes.

A vector over the 64 codons is four vectors of lanes, one for each first nucleotide. A mutation flips bits of the
codon's number, so multiplying by the matrix takes only shuffles and multiply-adds.
"""

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.lane_math import exp
from mpimutsel.accelerate.lanes import Lanes, exchange, load, spread, store, total
from mpimutsel.accelerate.record import (
    Floats,
    Indices,
    Record,
    Singles,
    SingleTable,
    SingleTiles,
    aligned_zeros,
    scratch,
)
from mpimutsel.process.changes import Changes
from mpimutsel.process.codons import FLIPS
from mpimutsel.process.fixation import fixation

# A profile's 20 values, padded to whole vectors.
PROFILE_WIDTH = 32
_SLOTS = 128


class SiteRates(Record):
    """The parameters of a rank's sites, and the rates of the site in hand."""

    changes: Changes
    log_profile: SingleTable
    component: Indices
    """Sites with the same number have the same profile."""
    omega: Floats
    mutation: SingleTiles
    """mu of (synonymous or not, flip, codon)."""
    codon_weight: Singles
    remembered: SingleTiles
    """For some components: the nonsynonymous q of (flip, codon) without omega, and then a row for pi."""
    remembered_component: Indices
    rate: SingleTable
    """q of (flip, codon)."""
    leaving: Singles
    stationary: Singles
    """pi, not normalised."""


def site_rates(changes: Changes, sites: int) -> SiteRates:
    log_profile = aligned_zeros((sites, PROFILE_WIDTH), np.float32)
    log_profile[:, 20:] = -1e9
    return SiteRates(
        changes=changes,
        log_profile=log_profile,
        component=np.zeros(sites),
        omega=np.ones(sites),
        mutation=aligned_zeros((2, 9, 64), np.float32),
        codon_weight=aligned_zeros(64, np.float32),
        remembered=aligned_zeros((_SLOTS, 10, 64), np.float32),
        remembered_component=np.zeros(_SLOTS),
        rate=aligned_zeros((9, 64), np.float32),
        leaving=aligned_zeros(64, np.float32),
        stationary=aligned_zeros(64, np.float32),
    )


@routine
def set_mutation(rates: SiteRates, mu: np.ndarray, phi: np.ndarray) -> None:
    """Take the rates of the 16 mutations, and the nucleotide frequencies, and forget all profiles."""
    changes = rates.changes
    for slot in range(_SLOTS):
        rates.remembered_component[slot] = -1
    for codon in range(64):
        sense = changes.sense_set >> codon & 1
        rates.codon_weight[codon] = sense * phi[codon >> 4] * phi[codon >> 2 & 3] * phi[codon & 3]
        for flip in range(9):
            silent = changes.amino_acid[codon] == changes.amino_acid[codon ^ FLIPS[flip]]
            rates.mutation[0, flip, codon] = mu[changes.mutation[flip, codon]] * silent
            rates.mutation[1, flip, codon] = mu[changes.mutation[flip, codon]] * (not silent)


@inlined
def _at_neighbours(vector: np.ndarray, start: int) -> tuple[Lanes, ...]:
    """For 16 codons, the vector's values at their neighbours, in the order of FLIPS."""
    own = load(vector, start)
    third = (exchange(own, 1), exchange(own, 2), exchange(own, 3))
    second = (exchange(own, 4), exchange(own, 8), exchange(own, 12))
    return (*third, *second, load(vector, start ^ 16), load(vector, start ^ 32), load(vector, start ^ 48))


@routine
def _remember_profile(rates: SiteRates, site: int, selection: np.ndarray) -> None:
    fitness, profile = scratch(np.float32, 64), rates.log_profile[site]
    for codon in range(64):
        fitness[codon] = profile[rates.changes.amino_acid[codon]]
    for start in range(0, 64, 16):
        own, others = load(fitness, start), _at_neighbours(fitness, start)
        for flip in range(9):
            store(selection, (flip, start), load(rates.mutation, (1, flip, start)) * fixation(others[flip] - own)[0])
        store(selection, (9, start), load(rates.codon_weight, start) * exp(own))


@routine
def set_site(rates: SiteRates, site: int) -> float:
    """Returns the site's mean rate of change at equilibrium."""
    slot = rates.component[site] & (_SLOTS - 1)
    selection, omega = rates.remembered[slot], np.float32(rates.omega[site])
    if rates.remembered_component[slot] != rates.component[site]:
        rates.remembered_component[slot] = rates.component[site]
        _remember_profile(rates, site, selection)
    flow = weight = spread(np.float32, 1e-30)
    for start in range(0, 64, 16):
        leaving = spread(np.float32, 0)
        for flip in range(9):
            rate = load(rates.mutation, (0, flip, start)) + load(selection, (flip, start)) * omega
            store(rates.rate, (flip, start), rate)
            leaving += rate
        stationary = load(selection, (9, start))
        store(rates.leaving, start, leaving)
        store(rates.stationary, start, stationary)
        flow, weight = flow + stationary * leaving, weight + stationary
    return total(flow) / total(weight)


@inlined
def rates_times(rate: np.ndarray, vector: np.ndarray, start: int) -> Lanes:
    """The sum over b != a of q(a, b) vector(b), for 16 codons a."""
    at = _at_neighbours(vector, start)
    third = load(rate, (0, start)) * at[0] + load(rate, (1, start)) * at[1] + load(rate, (2, start)) * at[2]
    second = load(rate, (3, start)) * at[3] + load(rate, (4, start)) * at[4] + load(rate, (5, start)) * at[5]
    first = load(rate, (6, start)) * at[6] + load(rate, (7, start)) * at[7] + load(rate, (8, start)) * at[8]
    return first + second + third
