"""Metropolis moves that several parts of a model use."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mpimutsel.accelerate.jit import routine
from mpimutsel.accelerate.lane_math import exp_parts, log
from mpimutsel.accelerate.lanes import LANES, larger, load, store, where
from mpimutsel.accelerate.record import scratch
from mpimutsel.parallel.random import (
    MOST_GAMMA_ROWS,
    accepts,
    jump,
    log_gamma_rows,
    open_lane_streams,
    uniform,
    uniform_pair,
)

# The best step for `jump`, in standard deviations of the target.
STEP = 2.2
_LEAST_REFLECTED_SHAPE, _FRESH_SHARE = 4, 0.1


def random_walk(log_density: Callable[..., float]) -> Callable[..., float]:
    """A compiled move for `log_density(x, given)`, where `given` is a tuple."""

    def walk(stream: np.ndarray, x: float, sd: float, moves: int, given: Any) -> float:
        present = log_density(x, given)
        for _ in range(moves):
            proposal = x + STEP * sd * jump(uniform(stream))
            proposed = log_density(proposal, given)
            if accepts(stream, proposed - present):
                x, present = proposal, proposed
        return x

    # Cached machine code is linked by name.
    walk.__qualname__ = f"walk{log_density.__name__}"
    return routine(walk)


@routine
def overrelax_gammas(key: int, shape: np.ndarray, log_variate: np.ndarray, row_count: int) -> None:
    """A reversible move on rows of gamma variates: mostly a reflection in the cube root, where they are near symmetric.

    A rate and its number of changes hold each other back. Overshooting takes them further than fresh draws would.
    """
    streams, fresh = scratch(np.uint64, LANES), scratch(np.float32, (MOST_GAMMA_ROWS, LANES))
    log_gamma_rows(open_lane_streams(streams, key, 0), shape, fresh, row_count)
    open_lane_streams(streams, key, LANES)
    for row in range(row_count):
        middle, present = larger(load(shape, row) - 1 / 3, 1), load(log_variate, row)
        power, rest = exp_parts((present - log(middle)) * (1 / 3))
        # The cube root's excess over its mode, as a share of that.
        excess = (power - 1) + power * rest
        log_mirrored, square = log(larger(1 - excess, 1e-30)), excess * excess
        # artanh(excess) beyond its first two terms, which near 0 would cancel it.
        tail = excess * square * square * (((square * (1 / 11) + 1 / 9) * square + 1 / 7) * square + 1 / 5)
        tail = where(square < 0.04, tail, (log(power + power * rest) - log_mirrored) * 0.5 - excess * (square / 3 + 1))
        choice, decision = uniform_pair(streams)
        reflected = where((excess < 1) & (log(decision) < tail * middle * -6), log(middle) + log_mirrored * 3, present)
        is_fresh = (load(shape, row) < _LEAST_REFLECTED_SHAPE) | (choice < _FRESH_SHARE)
        store(log_variate, row, where(is_fresh, load(fresh, row), reflected))
