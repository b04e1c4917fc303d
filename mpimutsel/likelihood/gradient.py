"""The gradient of a site's log-likelihood by every length and rate, from one pass back down the tree.

The derivative by the logarithm of a rate is the number of such changes that the data imply, less the number that the
rate predicts for the time spent in their codon. Vectors that come from above are kept divided by pi. The process is
reversible, so they then travel down a branch by the same product that takes messages up.
"""

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.record import Floats, FloatTable, Record, aligned_zeros, scratch
from mpimutsel.data.dataset import MISSING
from mpimutsel.likelihood.codon_vectors import (
    STAY,
    Vector,
    add_pairings,
    constant,
    dot,
    indicator,
    plus_scaled,
    product,
    read,
    scaled,
    times,
    write,
)
from mpimutsel.likelihood.pruning import Pruner, below_fork, jumps_on
from mpimutsel.likelihood.series import extend, set_weights, start


class Gradient(Record):
    by_length: Floats
    by_log_rate: FloatTable
    """(flip, codon), and in the further row by the logarithm of each codon's weight in pi."""
    implied: Floats
    """For each kind of change."""
    predicted: Floats
    outside: FloatTable
    """For each fork, the likelihood of the tips that are not below it, given its codon."""
    by_jump: FloatTable
    """The derivative by each entry of the jump matrix, over pi."""


def make_gradient(pruner: Pruner) -> Gradient:
    return Gradient(
        by_length=np.zeros(len(pruner.lengths)),
        by_log_rate=aligned_zeros((STAY + 1, 64), np.float64),
        implied=np.zeros(len(pruner.process.factor)),
        predicted=np.zeros(len(pruner.process.factor)),
        outside=aligned_zeros(pruner.messages.shape, np.float64),
        by_jump=aligned_zeros((STAY + 1, 64), np.float64),
    )


@inlined
def _add_branch(gradient: Gradient, pruner: Pruner, node: int, rows: int) -> int:
    """Add a branch's share to the adjoints, of which `rows` are in use, and return how many are now."""
    forks, process, series = pruner.forks, pruner.process, pruner.series
    above = times(read(gradient.outside, forks.parent[node]), read(pruner.messages, forks.sibling[node]))
    message, weighted = read(pruner.messages, node), times(above, read(process.frequency, 0))
    share = 1 / dot(weighted, message)
    after_jump = share * dot(weighted, product(process.jump, message))
    gradient.by_length[forks.branch[node]] = process.jump_rate * (after_jump - 1)
    set_weights(series, jumps_on(pruner, node))
    above = scaled(above, share * series.normaliser)
    for k in range(series.terms):
        before = read(series.adjoints, k) if k < rows else constant(0.0)
        write(series.adjoints, k, plus_scaled(before, above, series.weights[k]))
    return max(rows, series.terms)


@inlined
def _pull_back(gradient: Gradient, pruner: Pruner, below: Vector, rows: int) -> Vector:
    """Differentiate the powers of `below` by the jump matrix, and return the derivative by `below` itself."""
    series, jump = pruner.series, pruner.process.jump
    start(series, below)
    extend(series, jump, rows - 1)
    adjoint = read(series.adjoints, rows - 1)
    for k in range(rows - 2, -1, -1):
        adjoint = plus_scaled(read(series.adjoints, k), product(jump, adjoint), 1.0)
        write(series.adjoints, k, adjoint)
    add_pairings(gradient.by_jump, series.adjoints, series.powers, rows)
    return adjoint


@inlined
def _count_changes(gradient: Gradient, pruner: Pruner) -> None:
    process, counts = pruner.process, scratch(np.float64, (2, 64))
    frequency = read(process.frequency, 0)
    for kind in range(len(gradient.implied)):
        gradient.implied[kind] = gradient.predicted[kind] = 0.0
    for flip in range(STAY):
        flow = times(frequency, read(process.jump, flip))
        write(counts, 0, times(flow, read(gradient.by_jump, flip)))
        write(counts, 1, times(flow, read(gradient.by_jump, STAY)))
        write(gradient.by_log_rate, flip, plus_scaled(read(counts, 0), read(counts, 1), -1.0))
        for codon in range(64):
            gradient.implied[process.change_kind[flip, codon]] += counts[0, codon]
            gradient.predicted[process.change_kind[flip, codon]] += counts[1, codon]
    at_root = read(pruner.messages, pruner.forks.root)
    posterior = scaled(times(frequency, at_root), 1 / dot(frequency, at_root))
    write(gradient.by_log_rate, STAY, plus_scaled(posterior, frequency, -1.0))


@routine
def differentiate(gradient: Gradient, pruner: Pruner, site: int) -> None:
    """Call straight after `prune`."""
    forks = pruner.forks
    for flip in range(STAY + 1):
        write(gradient.by_jump, flip, constant(0.0))
    write(gradient.outside, forks.root, constant(1.0))
    for fork in range(forks.root - 1, forks.tips - 1, -1):
        rows = _add_branch(gradient, pruner, fork, 0)
        write(gradient.outside, fork, _pull_back(gradient, pruner, below_fork(pruner, fork)[0], rows))
    rows = 0
    for place in range(forks.tips):
        tip = pruner.tip_order[site, place]
        codon = pruner.codons[site, tip]
        if codon == MISSING:
            gradient.by_length[forks.branch[tip]] = 0.0
            continue
        rows = _add_branch(gradient, pruner, tip, rows)
        if place + 1 == forks.tips or pruner.codons[site, pruner.tip_order[site, place + 1]] != codon:
            _pull_back(gradient, pruner, indicator(pruner.codon_sets[codon]), rows)
            rows = 0
    gradient.by_length[0] = 0.0
    _count_changes(gradient, pruner)
