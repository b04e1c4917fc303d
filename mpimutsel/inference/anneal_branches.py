"""The annealer's moves of branch lengths, in one walk round the tree.

At a branch, each site has one vector from the tips below and one from all the others. Their products with the powers
of the jump matrix are then all that the likelihood needs for any length, so a move costs each site a short sum.
"""

import math
from typing import Annotated

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.record import Floats, FloatTable, Ints, Record, aligned_zeros, scratch
from mpimutsel.inference.anneal_moves import BRANCH_STREAMS, Heat, move_key, random_step
from mpimutsel.inference.gene_parameters import LONGEST, SHORTEST
from mpimutsel.likelihood.codon_vectors import STAY, Vector, constant, dot, indicator, read, times, write
from mpimutsel.likelihood.forks import Forks
from mpimutsel.likelihood.pruning import Pruner, copy_profile, prune, rescaled
from mpimutsel.likelihood.series import extend, propagate, set_weights, start
from mpimutsel.likelihood.site_process import set_profile
from mpimutsel.parallel.collective import Link, team_sum
from mpimutsel.parallel.exact import from_fixed, to_fixed
from mpimutsel.parallel.random import accepts, open_stream

FloatTables = Annotated[np.ndarray, np.float64, 3]
_WIDEST = 0.7
_SPARE_TERMS = 2
_KEPT_TERMS = 64


class BranchWalk(Record):
    """Its tables have a row for each of `sites`."""

    pruner: Pruner
    sites: Ints
    gene_sites: int
    link: Link
    route: Ints
    """Each node on the way down to it, and each fork again, negated, on the way back up."""
    jump: FloatTables
    jump_rate: Floats
    frequency: FloatTable
    vectors: FloatTables
    """For each fork, its message. While the walk is below the fork, what comes to it from above, over pi."""
    above: FloatTable
    """What comes to the top of the present branch, over pi."""
    products: FloatTable
    known: Ints
    """How many of the products are."""


def make_branch_walk(pruner: Pruner, sites: np.ndarray, gene_sites: int, link: Link) -> BranchWalk:
    return BranchWalk(
        pruner=pruner,
        sites=sites,
        gene_sites=gene_sites,
        link=link,
        route=_route(pruner.forks),
        jump=aligned_zeros((len(sites), STAY + 1, 64), np.float64),
        jump_rate=np.zeros(len(sites)),
        frequency=aligned_zeros((len(sites), 64), np.float64),
        vectors=aligned_zeros((pruner.forks.tips - 1, len(sites), 64), np.float64),
        above=aligned_zeros((len(sites), 64), np.float64),
        products=np.zeros((len(sites), _KEPT_TERMS)),
        known=np.zeros(len(sites), int),
    )


def _route(forks: Forks) -> np.ndarray:
    route, pending = [], forks.children[forks.root].tolist()
    while pending:
        route.append(node := pending.pop())
        if node >= forks.tips:
            pending += [-node, *forks.children[node].tolist()]
    return np.array(route)


@inlined
def _tip(walk: BranchWalk, row: int, tip: int) -> Vector:
    return indicator(walk.pruner.codon_sets[walk.pruner.codons[walk.sites[row], tip]])


@routine
def _across(walk: BranchWalk, row: int, node: int, x: Vector) -> Vector:
    """From one end of the node's branch to the other."""
    pruner = walk.pruner
    start(pruner.series, x)
    return propagate(pruner.series, walk.jump[row], walk.jump_rate[row] * pruner.lengths[pruner.forks.branch[node]])


@routine
def _message(walk: BranchWalk, row: int, node: int) -> Vector:
    """Those of tips are made afresh, which halves the memory."""
    tips = walk.pruner.forks.tips
    return _across(walk, row, node, _tip(walk, row, node)) if node < tips else read(walk.vectors[node - tips], row)


@routine
def _below(walk: BranchWalk, row: int, node: int) -> Vector:
    forks = walk.pruner.forks
    if node < forks.tips:
        return _tip(walk, row, node)
    left = _message(walk, row, forks.children[node, 0])
    return rescaled(times(left, _message(walk, row, forks.children[node, 1])))[0]


@routine
def _log_likelihood(walk: BranchWalk, node: int, length: float) -> int:
    """Of the gene with this length for the node's branch, plus a constant, in fixed point."""
    series, total = walk.pruner.series, scratch(np.int64, 1)
    total[0] = 0
    for row in range(len(walk.sites)):
        set_weights(series, walk.jump_rate[row] * length)
        likelihood, terms = 0.0, series.terms
        if terms <= walk.known[row]:
            for k in range(terms):
                likelihood += series.weights[k] * walk.products[row, k]
        else:
            start(series, _below(walk, row, node))
            set_weights(series, walk.jump_rate[row] * length)
            extend(series, walk.jump[row], terms + _SPARE_TERMS)
            weighted = times(read(walk.above, row), read(walk.frequency, row))
            walk.known[row] = min(series.known, _KEPT_TERMS)
            for k in range(series.known):
                product = dot(weighted, read(series.powers, k))
                if k < terms:
                    likelihood += series.weights[k] * product
                if k < _KEPT_TERMS:
                    walk.products[row, k] = product
        total[0] += to_fixed(math.log(likelihood * series.normaliser))
    team_sum(walk.link, total)
    return total[0]


@inlined
def _move_branch(walk: BranchWalk, heat: Heat, node: int, updates: int) -> None:
    lengths, branch = walk.pruner.lengths, walk.pruner.forks.branch[node]
    stream = open_stream(scratch(np.uint64, 1), move_key(heat, BRANCH_STREAMS), branch)
    value = _log_likelihood(walk, node, lengths[branch])
    for _ in range(updates):
        length = lengths[branch] * math.exp(random_step(stream, heat, walk.gene_sites / 10, _WIDEST))
        length = min(max(length, SHORTEST), LONGEST)
        reached = _log_likelihood(walk, node, length)
        if accepts(stream, heat.tau * from_fixed(reached - value)):
            lengths[branch], value = length, reached


@inlined
def _prune_and_keep(walk: BranchWalk, row: int, profiles: np.ndarray) -> None:
    pruner, process, forks = walk.pruner, walk.pruner.process, walk.pruner.forks
    set_profile(process, copy_profile(profiles, walk.sites[row], scratch(np.float64, 20)))
    prune(pruner, walk.sites[row])
    for flip in range(STAY + 1):
        write(walk.jump[row], flip, read(process.jump, flip))
    walk.jump_rate[row] = process.jump_rate
    write(walk.frequency, row, read(process.frequency, 0))
    for fork in range(forks.tips, forks.root):
        write(walk.vectors[fork - forks.tips], row, read(pruner.messages, fork))
    write(walk.vectors[forks.root - forks.tips], row, constant(1.0))


@kernel
def move_branches(walk: BranchWalk, heat: Heat, profiles: np.ndarray, updates: int) -> None:
    """Make this many updates of each of the pruner's lengths. Its series needs room for the longest allowed."""
    forks, rows = walk.pruner.forks, len(walk.sites)
    for row in range(rows):
        _prune_and_keep(walk, row, profiles)
    for node in walk.route:
        if node < 0:
            for row in range(rows):
                write(walk.vectors[-node - forks.tips], row, _across(walk, row, -node, _below(walk, row, -node)))
            continue
        for row in range(rows):
            outside = read(walk.vectors[forks.parent[node] - forks.tips], row)
            write(walk.above, row, rescaled(times(outside, _message(walk, row, forks.sibling[node])))[0])
            walk.known[row] = 0
        if forks.branch[node]:
            _move_branch(walk, heat, node, updates)
        if node >= forks.tips:
            for row in range(rows):
                write(walk.vectors[node - forks.tips], row, _across(walk, row, node, read(walk.above, row)))
