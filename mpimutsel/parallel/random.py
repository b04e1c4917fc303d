"""Random streams that are named, not stored.

A stream's key is a hash of its place in the run: seed, chain, sweep, move, and site or component. Its numbers
are those of SplitMix64 (Steele, Lea & Flood 2014) from that key. So no draw depends on which rank makes it, and
a checkpoint needs no generator state.

A stream is an array of one uint64; a stream for lanes has LANES of them.
"""

import math
from typing import Any

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.lane_math import exp_parts, log
from mpimutsel.accelerate.lanes import (
    LANES,
    Lanes,
    bits_mask,
    convert,
    load,
    lowest_bit,
    mask_bits,
    running_total,
    square_root,
    store,
    total,
    where,
)
from mpimutsel.accelerate.record import scratch

MOST_GAMMA_ROWS = 20
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_FIRST_MULTIPLIER = np.uint64(0xBF58476D1CE4E5B9)
_SECOND_MULTIPLIER = np.uint64(0x94D049BB133111EB)


@inlined
def _scramble(bits: Any) -> Any:
    bits = (bits ^ (bits >> np.uint64(30))) * _FIRST_MULTIPLIER
    bits = (bits ^ (bits >> np.uint64(27))) * _SECOND_MULTIPLIER
    return bits ^ (bits >> np.uint64(31))


@inlined
def subkey(key: int, index: int) -> int:
    """The key of a numbered part of whatever `key` names."""
    return np.int64(_scramble(_scramble(np.uint64(key)) + (np.uint64(index) + np.uint64(1)) * _GOLDEN))  # type: ignore[return-value]


@inlined
def open_stream(stream: np.ndarray, key: int, index: int) -> np.ndarray:
    stream[0] = subkey(key, index)
    return stream


@inlined
def open_lane_streams(streams: np.ndarray, key: int, first_index: int) -> np.ndarray:
    for lane in range(LANES):
        streams[lane] = subkey(key, first_index + lane)
    return streams


@inlined
def uniform(stream: np.ndarray) -> float:
    """Strictly between 0 and 1."""
    stream[0] += _GOLDEN
    return (np.int64(_scramble(stream[0]) >> np.uint64(12)) + 0.5) * 2.0**-52


@inlined
def uniform_pair(streams: np.ndarray) -> tuple[Lanes, Lanes]:
    """Two float32 vectors, strictly between 0 and 1."""
    state = load(streams, 0) + _GOLDEN
    store(streams, 0, state)
    return _uniform_pair_from(state)


@inlined
def _uniform_pair_from(state: Lanes) -> tuple[Lanes, Lanes]:
    bits = _scramble(state)
    high = convert(np.float32, convert(np.int32, bits >> 41))
    low = convert(np.float32, convert(np.int32, bits) & (2**23 - 1))
    return high * 2.0**-23 + 2.0**-24, low * 2.0**-23 + 2.0**-24


@inlined
def exponential(stream: np.ndarray) -> float:
    return -math.log(uniform(stream))


@inlined
def accepts(stream: np.ndarray, log_ratio: float) -> bool:
    """The Metropolis-Hastings decision. NaN is refused."""
    return log_ratio > -exponential(stream)


@inlined
def jump(u: Any) -> Any:
    """A step of variance 1 from a uniform number or vector. It avoids small steps, which waste a move."""
    centred = u * 2 - 1
    return centred * 0.9 + centred / (abs(centred) + 1e-30) * 0.5


@routine
def normal(stream: np.ndarray) -> float:
    while True:
        x, y = 2 * uniform(stream) - 1, 2 * uniform(stream) - 1
        square = x * x + y * y
        if square < 1:
            return x * math.sqrt(-2 * math.log(square) / square)


@routine
def gamma(stream: np.ndarray, shape: float) -> float:
    """For a shape of 1 or more, by Marsaglia & Tsang (2000)."""
    d = shape - 1 / 3
    c = 1 / math.sqrt(9 * d)
    while True:
        x = normal(stream)
        v = (1 + c * x) ** 3
        u = uniform(stream)
        if v > 0 and (u < 1 - 0.0331 * x**4 or math.log(u) < x * x / 2 + d * (1 - v + math.log(v))):
            return d * v


@routine
def log_gamma(stream: np.ndarray, shape: float) -> float:
    """The logarithm of a gamma variate of any shape. With a small shape the variate itself would underflow."""
    if shape >= 1:
        return math.log(gamma(stream, shape))
    return math.log(gamma(stream, shape + 1)) - exponential(stream) / shape


@inlined
def exponential_pair(streams: np.ndarray) -> tuple[Lanes, Lanes]:
    first, second = uniform_pair(streams)
    return -log(first), -log(second)


@routine
def log_gamma_rows(streams: np.ndarray, shape: np.ndarray, out: np.ndarray, row_count: int) -> None:
    """`log_gamma` for some rows of lanes, by Cheng's (1977) rejection from a log-logistic, for a shape larger by one.

    It uses up the streams. Each try has its own place in them, so no lane depends on how many its neighbours need.
    """
    pending, unfinished, state = scratch(np.int64, MOST_GAMMA_ROWS), 0, load(streams, 0)
    for row in range(row_count):
        raising = log(_uniform_pair_from(state + np.uint64(row + 1) * _GOLDEN)[0]) / load(shape, row)
        store(out, row, log(load(shape, row) + 1) + raising)
        pending[row], unfinished = 2**LANES - 1, 2 * unfinished + 1
    while unfinished:
        state += np.uint64(MOST_GAMMA_ROWS) * _GOLDEN
        rows = unfinished
        while rows:
            row, rows = lowest_bit(rows), rows & (rows - 1)
            raised = load(shape, row) + 1
            first, second = _uniform_pair_from(state + np.uint64(row + 1) * _GOLDEN)
            logit = log(first / (1 - first))
            step = logit / square_root(raised * 2 - 1)
            power, rest = exp_parts(step)
            bound = (step - (power - 1) - power * rest) * raised + logit - math.log(4)
            fresh = pending[row] & mask_bits(~(bound < log(first * first * second)))
            store(out, row, load(out, row) + where(bits_mask(fresh), step, 0))
            pending[row] &= ~fresh
            unfinished &= ~((pending[row] == 0) << row)


@inlined
def choose(stream: np.ndarray, weights: np.ndarray, rows: int) -> int:
    """A flat index into the first rows of (row, LANES) float32 weights, drawn by weight; -1 if all are 0."""
    by_lane = load(weights, 0)
    for row in range(1, rows):
        by_lane += load(weights, row)
    whole = total(by_lane)
    # Rounding can make a running total rise at a lane of no weight.
    passed = (running_total(by_lane) > uniform(stream) * whole * (1 - 5e-7)) & (by_lane > whole * 1e-12)
    lane = lowest_bit(mask_bits(passed))
    if lane >= LANES:
        return -1
    column = 0.0
    for row in range(rows):
        column += weights[row, lane]
    target, reached, chosen = uniform(stream) * column, 0.0, 0
    for row in range(rows - 1):
        reached += weights[row, lane]
        chosen += reached <= target
    return chosen * LANES + lane
