"""Branch lengths: exponential, with a rate that has a prior of its own."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.lane_math import exp, log
from mpimutsel.accelerate.lanes import LANES, convert, larger, load, store
from mpimutsel.accelerate.record import Floats, Indices, IntTable, Record, scratch
from mpimutsel.model.metropolis import overrelax_gammas, random_walk
from mpimutsel.parallel.collective import Link, team_sum
from mpimutsel.parallel.exact import ONE
from mpimutsel.parallel.random import MOST_GAMMA_ROWS, open_stream, subkey
from mpimutsel.paths.update import CHANGES, STEP_BELOW, STEP_ON_BRANCH

# The rows of `statistics`. Exposure is the rate of change summed over sites, in fixed point.
_CHANGES, _EXPOSURE, BRANCH_STATISTICS = range(3)


class Branches(Record):
    parent: Indices
    padded_length: Floats
    """To whole tiles, like `statistics`."""
    length: Floats
    """The part of that for the tree's nodes."""
    statistics: IntTable
    free: int
    """How many lengths have the prior: all, one (their mean, if only a scale is fitted), or none."""
    prior_rate: float
    hyperprior_is_on_mean: bool
    hyperprior_mean: float
    stretch: float
    """A factor on all lengths that is yet to be applied. Statistics of histories stay valid while it moves."""
    free_total: float
    """The sum of the lengths that have the prior, without the stretch."""


@inlined
def _log_rate_density(log_rate: float, given: tuple[Branches]) -> float:
    (branches,) = given
    log_hyperparameter = -log_rate if branches.hyperprior_is_on_mean else log_rate
    hyperprior = log_hyperparameter - math.exp(log_hyperparameter) / branches.hyperprior_mean
    return branches.free * log_rate - math.exp(log_rate) * branches.free_total + hyperprior


_walk_log_rate = random_walk(_log_rate_density)


@kernel
def sum_branch_statistics(link: Link, branches: Branches, tally: np.ndarray) -> None:
    """From each rank's `branch_tally`, which is used up."""
    statistics = branches.statistics
    for node in range(1, len(branches.length)):
        inherited = tally[branches.parent[node], STEP_BELOW]
        tally[node, STEP_BELOW] += inherited
        statistics[_CHANGES, node] = tally[node, CHANGES]
        statistics[_EXPOSURE, node] = inherited + tally[node, STEP_ON_BRANCH]
    team_sum(link, statistics)


@inlined
def _move_lengths(branches: Branches, first: int, key: int) -> None:
    """Under their gamma conditionals: those of as many nodes from this one on as one draw of gammas serves."""
    shape, rate = scratch(np.float32, (MOST_GAMMA_ROWS, LANES)), scratch(np.float32, (MOST_GAMMA_ROWS, LANES))
    log_variate, length = scratch(np.float32, (MOST_GAMMA_ROWS, LANES)), branches.padded_length
    rows = min((len(length) - first) // LANES, MOST_GAMMA_ROWS)
    for row in range(rows):
        node = first + row * LANES
        exposure = convert(np.float32, load(branches.statistics, (_EXPOSURE, node))) * (1 / ONE)
        store(shape, row, convert(np.float32, load(branches.statistics, (_CHANGES, node))) + 1)
        store(rate, row, exposure + branches.prior_rate)
        store(log_variate, row, log(larger(convert(np.float32, load(length, node)) * load(rate, row), 1e-30)))
    overrelax_gammas(key, shape, log_variate, rows)
    for row in range(rows):
        store(length, first + row * LANES, convert(np.float64, exp(load(log_variate, row)) / load(rate, row)))


@kernel
def move_branches(branches: Branches, key: int) -> None:
    """Move each length, if they are free, and then their prior's rate."""
    length, count = branches.length, len(branches.length) - 1
    if branches.free == count:
        for first in range(0, len(length), MOST_GAMMA_ROWS * LANES):
            _move_lengths(branches, first, subkey(key, 1 + first))
        length[0] = 0
    if branches.free:
        branches.free_total = length.sum() * branches.free / count
        stream, sd = open_stream(scratch(np.uint64, 1), key, 0), 1 / math.sqrt(branches.free)
        branches.prior_rate = math.exp(_walk_log_rate(stream, math.log(branches.prior_rate), sd, 4, (branches,)))
