"""One site's codon process, uniformized: jumps come at one rate in every state, and some of them change nothing."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.record import Floats, FloatTable, IndexTable, Indices, Record, aligned_zeros
from mpimutsel.data.genetic_code import GeneticCode
from mpimutsel.likelihood.codon_vectors import STAY, constant, dot, greatest, plus_scaled, read, scaled, write
from mpimutsel.process.changes import list_changes
from mpimutsel.process.codons import NEIGHBOUR, is_nonsynonymous
from mpimutsel.process.rates import mutation_rates, stationary_frequencies

# A fitness further below the best than this, such as that of psi = 0, is read as this.
DEEPEST = 230.0
SERIES_BELOW = 0.01
"""Closed forms in S cancel below this size."""


class SiteProcess(Record):
    amino_acid: Indices
    """For each codon. A stop has 0, and no rates."""
    pairs: IndexTable
    """The pairs (l, m) of amino acids one mutation apart, with l < m."""
    change_kind: IndexTable
    """For each (flip, codon): 2 x its pair from l to m, one more from m to l, or the last kind if synonymous."""
    mutation: FloatTable
    neutral_frequency: Floats
    omega: float

    fitness: Floats
    """With the best at 0. This and all below belong to the profile that was set last."""
    psi: Floats
    """exp(fitness), not normalised."""
    factor: Floats
    """omega h(S) for each kind of change."""
    frequency: FloatTable
    """pi, in one row."""
    jump_rate: float
    jump: FloatTable
    """I + Q / jump_rate, as (flip, codon)."""


def site_process(code: GeneticCode) -> SiteProcess:
    changes = list_changes(code)
    amino_acid, pairs = changes.amino_acid, changes.pairs
    steps = changes.step_between[amino_acid, amino_acid[NEIGHBOUR]]
    return SiteProcess(
        amino_acid=amino_acid,
        pairs=pairs,
        change_kind=np.where(is_nonsynonymous(code), steps, 2 * len(pairs)),
        mutation=np.zeros(steps.shape),
        neutral_frequency=np.zeros(64),
        omega=1.0,
        fitness=np.zeros(20),
        psi=np.ones(20),
        factor=np.ones(2 * len(pairs) + 1),
        frequency=aligned_zeros((1, 64), np.float64),
        jump_rate=1.0,
        jump=aligned_zeros((STAY + 1, 64), np.float64),
    )


def set_mutation(process: SiteProcess, code: GeneticCode, rho: np.ndarray, phi: np.ndarray) -> None:
    process.mutation = mutation_rates(code, rho, phi)
    process.neutral_frequency = stationary_frequencies(code, phi, np.zeros(20))


@inlined
def best_of(fitness: np.ndarray) -> int:
    best = 0
    for acid in range(20):
        if fitness[acid] > fitness[best]:
            best = acid
    return best


@routine
def set_profile(process: SiteProcess, log_profile: np.ndarray) -> None:
    fitness, factor, jump = process.fitness, process.factor, process.jump
    psi, top = process.psi, log_profile[best_of(log_profile)]
    for acid in range(20):
        fitness[acid] = max(log_profile[acid] - top, -DEEPEST)
        psi[acid] = math.exp(fitness[acid])
    for pair in range(len(process.pairs)):
        old, new = process.pairs[pair, 0], process.pairs[pair, 1]
        s = fitness[new] - fitness[old]
        if abs(s) < SERIES_BELOW:
            even = 1 + s * s * (1 / 12 - s * s * (1 / 720))
            forward, backward = even + s / 2, even - s / 2
        else:
            ratio = s / (psi[new] - psi[old])
            forward, backward = ratio * psi[new], ratio * psi[old]
        factor[2 * pair], factor[2 * pair + 1] = process.omega * forward, process.omega * backward

    for codon in range(64):
        process.frequency[0, codon] = process.neutral_frequency[codon] * psi[process.amino_acid[codon]]
    weight = read(process.frequency, 0)
    write(process.frequency, 0, scaled(weight, 1 / dot(weight, constant(1.0))))

    leaving = constant(0.0)
    for flip in range(STAY):
        for codon in range(64):
            jump[flip, codon] = process.mutation[flip, codon] * factor[process.change_kind[flip, codon]]
        leaving = plus_scaled(leaving, read(jump, flip), 1.0)
    # The margin keeps rounding from making the chance to stay negative.
    process.jump_rate = greatest(leaving) * (1 + 1e-12)
    for flip in range(STAY):
        write(jump, flip, scaled(read(jump, flip), 1 / process.jump_rate))
    write(jump, STAY, plus_scaled(constant(1.0), leaving, -1 / process.jump_rate))
