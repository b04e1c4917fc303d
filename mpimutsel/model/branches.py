"""Branch lengths: exponential, with a rate that has a prior of its own."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.record import Floats, Indices, Record, scratch
from mpimutsel.model.metropolis import overrelax_gamma, random_walk
from mpimutsel.parallel.exact import from_fixed
from mpimutsel.parallel.random import open_stream
from mpimutsel.paths.update import CHANGES, STEP_BELOW, STEP_ON_BRANCH


class Branches(Record):
    parent: Indices
    length: Floats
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
def move_branches(branches: Branches, tally: np.ndarray, key: int) -> None:
    """Move each length, if they are free, under its gamma conditional; then move their prior's rate."""
    length, count = branches.length, len(branches.length) - 1
    stream = open_stream(scratch(np.uint64, 1), key, 0)
    if branches.free == count:
        for node in range(1, count + 1):
            inherited = tally[branches.parent[node], STEP_BELOW]
            tally[node, STEP_BELOW] += inherited
            exposure = from_fixed(inherited + tally[node, STEP_ON_BRANCH])
            rate = exposure + branches.prior_rate
            length[node] = overrelax_gamma(stream, length[node] * rate, tally[node, CHANGES] + 1.0) / rate
    if branches.free:
        branches.free_total = length.sum() * branches.free / count
        sd = 1 / math.sqrt(branches.free)
        branches.prior_rate = math.exp(_walk_log_rate(stream, math.log(branches.prior_rate), sd, 4, (branches,)))
