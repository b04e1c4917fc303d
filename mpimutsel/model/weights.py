"""The weights by which sites choose components: of a fixed set, or of a Dirichlet process. The root draws them."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lane_math import exp_parts, log
from mpimutsel.accelerate.lanes import (
    LANES,
    convert,
    larger,
    load,
    lowest_bit,
    mask_bits,
    running_total,
    store,
    total,
    where,
)
from mpimutsel.accelerate.record import scratch
from mpimutsel.model.mixture import CLOSED, Mixture, tiles_of
from mpimutsel.parallel.collective import team_broadcast
from mpimutsel.parallel.random import (
    MOST_GAMMA_ROWS,
    exponential_pair,
    gamma,
    log_gamma,
    log_gamma_rows,
    open_lane_streams,
    open_stream,
    subkey,
)

# Components lighter than a tenth of a site sit out one allocation.
_LEAST_LOG_WEIGHT = math.log(0.1)
# The log weight of the room after the last component.
_ABSENT = 2 * CLOSED


@inlined
def _weigh_occupied(mixture: Mixture, prior_sites: float, least: float, key: int) -> None:
    shape, drawn = scratch(np.float32, (MOST_GAMMA_ROWS, LANES)), scratch(np.float32, (MOST_GAMMA_ROWS, LANES))
    streams, tiles = scratch(np.uint64, LANES), tiles_of(mixture.occupied)
    for first in range(0, tiles, MOST_GAMMA_ROWS):
        rows = min(tiles - first, MOST_GAMMA_ROWS)
        for row in range(rows):
            store(shape, row, larger(convert(np.float32, load(mixture.size, (first + row) * LANES)) + prior_sites, 1))
        log_gamma_rows(open_lane_streams(streams, key, first * LANES), shape, drawn, rows)
        for row in range(rows):
            store(mixture.log_weight, (first + row) * LANES, where(load(drawn, row) > least, load(drawn, row), CLOSED))


@inlined
def _end_weights(mixture: Mixture, count: int) -> None:
    for spare in range(count, len(mixture.log_weight)):
        mixture.log_weight[spare] = _ABSENT


@kernel
def draw_finite_weights(mixture: Mixture, key: int) -> None:
    """Under a flat Dirichlet prior; not normalised."""
    _weigh_occupied(mixture, 1.0, CLOSED, key)
    _end_weights(mixture, mixture.occupied)


@routine
def _move_granularity(mixture: Mixture, prior_mean: float, stream: np.ndarray) -> None:
    """Gibbs steps with the auxiliary beta variate of Escobar & West (1995)."""
    for _ in range(2):
        log_odds = log_gamma(stream, float(mixture.sites)) - log_gamma(stream, mixture.granularity)
        minus_log_beta = max(log_odds, 0) + math.log1p(math.exp(-abs(log_odds)))
        mixture.granularity = gamma(stream, mixture.occupied + 1.0) / (1 / prior_mean + minus_log_beta)


@kernel
def draw_process_weights(mixture: Mixture, granularity_mean: float, key: int) -> None:
    """Move the granularity, unless its prior mean is given as 0, and draw the process as far as there is room.

    The process has endlessly many components, but only finitely many above any weight. Sites in those choose among
    those, and sites in lighter ones stay put. That leaves the posterior exactly as it is, with no truncation, and
    every component gets its turn because the weights are drawn anew each time. They are not normalised: they sum
    to a gamma variate near the number of sites, independent of all else.
    """
    stream, streams, sticks = scratch(np.uint64, 1), scratch(np.uint64, LANES), scratch(np.float32, LANES)
    if granularity_mean:
        _move_granularity(mixture, granularity_mean, open_stream(stream, key, 0))
    _weigh_occupied(mixture, 0.0, _LEAST_LOG_WEIGHT, subkey(key, 1))
    count, log_rest = mixture.occupied, log_gamma(open_stream(stream, key, 2), mixture.granularity)
    open_lane_streams(streams, subkey(key, 3), 0)
    while log_rest > _LEAST_LOG_WEIGHT:
        log_shrinkage = exponential_pair(streams)[0] * (-1 / mixture.granularity)
        power, rest = exp_parts(log_shrinkage)
        store(sticks, 0, running_total(log_shrinkage) - log_shrinkage + log_rest + log((1 - power) - power * rest))
        log_rest += total(log_shrinkage)
        heavy = mask_bits(load(sticks, 0) > _LEAST_LOG_WEIGHT)
        while heavy and count < len(mixture.log_weight):
            mixture.log_weight[count], heavy, count = sticks[lowest_bit(heavy)], heavy & (heavy - 1), count + 1
    _end_weights(mixture, count)


@kernel
def share_weights(mixture: Mixture) -> bool:
    """Give all ranks the root's weights, and count them. False if they fill the room, and so may lack some."""
    team_broadcast(mixture.link, mixture.log_weight)
    count = 0
    for component in range(len(mixture.log_weight)):
        count += mixture.log_weight[component] > (CLOSED + _ABSENT) / 2
    mixture.count = count
    return count < len(mixture.log_weight)
