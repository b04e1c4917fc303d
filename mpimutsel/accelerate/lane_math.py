"""Exponentials and logarithms of float32 lanes, good to a few units in the last place. numba has none."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.lanes import Lanes, convert, larger, reinterpret, smaller

# The cut keeps results, and their products with rates and times, clear of slow subnormal numbers.
LEAST_EXPONENT = -69.0
_GREATEST_EXPONENT = 80.0
_LN2 = math.log(2)
_LN2_HIGH = 0.693359375
_MANTISSA_BITS = 23
# Adding this leaves the nearest integer, plus the exponent's bias, in the low bits.
_ROUNDER = 1.5 * 2**_MANTISSA_BITS + 127
_ROOT_HALF_BITS = int(np.float32(math.sqrt(0.5)).view(np.int32))


@inlined
def exp_parts(x: Lanes) -> tuple[Lanes, Lanes]:
    """A power of two and a small rest, with exp(x) = power + power x rest. Near 0 the rest is expm1(x)."""
    x = smaller(larger(x, LEAST_EXPONENT), _GREATEST_EXPONENT)
    rounded = x * (1 / _LN2) + _ROUNDER
    whole = rounded - _ROUNDER
    r = x - whole * _LN2_HIGH - whole * (_LN2 - _LN2_HIGH)
    square = r * r
    series = (r * (1 / 6) + 0.5) + square * ((r * (1 / 120) + 1 / 24) + square * (1 / 720))
    power = reinterpret(np.float32, reinterpret(np.int32, rounded) << _MANTISSA_BITS)
    return power, r + square * series


@inlined
def exp(x: Lanes) -> Lanes:
    power, rest = exp_parts(x)
    return power + power * rest


@inlined
def halved(times: Lanes) -> Lanes:
    """2 ^ -times, for times of 0 or more, in half the multiplications of `exp`."""
    times = smaller(times, -LEAST_EXPONENT / _LN2)
    rounded = _ROUNDER - times
    r = (_ROUNDER - rounded) - times
    series = ((((r * 0.00132647267 + 0.00967151298) * r + 0.0555073375) * r + 0.240222421) * r + 0.693146978) * r + 1
    return series * reinterpret(np.float32, reinterpret(np.int32, rounded) << _MANTISSA_BITS)


@inlined
def log(x: Lanes) -> Lanes:
    """For positive, normal numbers."""
    bits = reinterpret(np.int32, x)
    exponent = (bits - _ROOT_HALF_BITS) >> _MANTISSA_BITS
    mantissa = reinterpret(np.float32, bits - (exponent << _MANTISSA_BITS))
    s = (mantissa - 1) / (mantissa + 1)
    square = s * s
    series = (square * (2 / 3) + 2) + square * square * (square * 0.2987 + 0.39977)
    return convert(np.float32, exponent) * _LN2 + s * series
