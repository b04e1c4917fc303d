import numpy as np
import pytest
from scipy import stats

from mpimutsel.accelerate.jit import kernel
from mpimutsel.accelerate.lane_math import exp, exp_parts, halved, log
from mpimutsel.accelerate.lanes import (
    LANES,
    bits_mask,
    exchange,
    larger,
    largest,
    load,
    lowest_bit,
    mask_bits,
    running_total,
    store,
    total,
    where,
)
from mpimutsel.accelerate.record import Floats, FloatTable, Record, scratch
from mpimutsel.model.metropolis import overrelax_gammas
from mpimutsel.parallel.random import log_gamma, open_lane_streams, open_stream, uniform_pair


class Inner(Record):
    table: FloatTable


class Outer(Record):
    inner: Inner
    values: Floats
    count: int
    weight: float


@kernel
def add_row(outer):
    row = outer.inner.table[outer.count]
    for place in range(len(outer.values)):
        outer.values[place] += outer.weight * row[place]
    outer.count += 1


def test_kernels_and_python_share_a_record():
    table = np.arange(6.0).reshape(2, 3)
    outer = Outer(inner=Inner(table=table), values=np.zeros(3), count=0, weight=2.0)
    add_row(outer)
    assert outer.values.tolist() == [0, 2, 4]
    outer.values = np.ones(2)
    add_row(outer)
    assert (outer.values.tolist(), outer.count) == ([7, 9], 2)


@kernel
def lane_operations(x, out):
    v = load(x, 0)
    store(out, 0, exchange(v, 12))
    store(out, 1, running_total(v))
    store(out, 2, where(bits_mask(mask_bits(v > 0)), 1 - v / 2, larger(-v, 0.5)))
    store(out, 3, total(v) + largest(v) + lowest_bit(mask_bits(v < 0)))


def test_lanes_equal_numpy():
    x, out = np.random.default_rng(1).normal(size=LANES), np.zeros((4, LANES))
    lane_operations(x, out)
    np.testing.assert_allclose(out[0], x[np.arange(LANES) ^ 12])
    np.testing.assert_allclose(out[1], np.cumsum(x))
    np.testing.assert_allclose(out[2], np.where(x > 0, 1 - x / 2, np.maximum(-x, 0.5)))
    np.testing.assert_allclose(out[3], x.sum() + x.max() + np.argmax(x < 0))


@kernel
def exp_and_log(x, out):
    for start in range(0, len(x), LANES):
        power, rest = exp_parts(load(x, start))
        store(out, (0, start), exp(load(x, start)))
        store(out, (1, start), (power - 1) + power * rest)
        store(out, (2, start), log(abs(load(x, start))))


@kernel
def halve(times):
    for start in range(0, len(times), LANES):
        store(times, start, halved(load(times, start)))


def test_halving_is_accurate():
    times = np.linspace(0, 99, 80000, dtype=np.float32)
    exact = 0.5 ** times.astype(float)
    halve(times)
    np.testing.assert_allclose(times, exact, rtol=4e-7)


def test_exp_and_log_are_accurate():
    x = np.geomspace(1e-20, 68, 80000, dtype=np.float32)
    x = np.concatenate([x, -x])
    out = np.zeros((3, len(x)), np.float32)
    exp_and_log(x, out)
    exact = x.astype(float)
    np.testing.assert_allclose(out, [np.exp(exact), np.expm1(exact), np.log(abs(exact))], rtol=6e-7)


@kernel
def draw_log_gammas(shape, out):
    for index in range(len(out)):
        out[index] = log_gamma(open_stream(scratch(np.uint64, 1), 7, index), shape)


@pytest.mark.parametrize("shape", [0.01, 0.7, 1.0, 30.0])
def test_gamma_variates(shape):
    out = np.zeros(50000)
    draw_log_gammas(shape, out)
    assert stats.kstest(out, stats.loggamma(shape).cdf).pvalue > 1e-3


@kernel
def overrelax_each(shape, log_values):
    for index in range(len(log_values)):
        overrelax_gammas(index, shape, log_values[index], len(shape))


@pytest.mark.parametrize("shape", [0.5, 4.0, 20.0, 300.0, 1e6])
def test_overrelaxation_keeps_the_gamma_distribution(shape):
    before = np.random.default_rng(0).gamma(shape, size=512_000)
    log_values = np.log(before).astype(np.float32).reshape(-1, 20, LANES)
    overrelax_each(np.full((20, LANES), shape, np.float32), log_values)
    after = np.exp(log_values.ravel().astype(float))
    assert stats.kstest(after, stats.gamma(shape).cdf).pvalue > 1e-3
    assert np.corrcoef(before, after)[0, 1] < (-0.7 if shape >= 4 else 0.01)


@kernel
def draw_uniform_lanes(out):
    streams = open_lane_streams(scratch(np.uint64, LANES), 3, 0)
    for row in range(len(out)):
        first, second = uniform_pair(streams)
        store(out, (row, 0), first)
        store(out, (row, LANES), second)


def test_uniform_lanes_are_uniform_and_uncorrelated():
    out = np.zeros((20000, 2 * LANES), np.float32)
    draw_uniform_lanes(out)
    assert stats.kstest(out.ravel(), "uniform").pvalue > 1e-3
    assert np.abs(np.corrcoef(out.T) - np.eye(2 * LANES)).max() < 4.5 / np.sqrt(len(out))
