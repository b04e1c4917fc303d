"""exp(Q t) x as the sum over k of Poisson(k; jump_rate t) jump^k x.

No term is negative, so even the smallest entries of the result are accurate, which those from an eigendecomposition
are not. The cost grows in proportion to jump_rate t.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.record import Floats, FloatTable, Record, aligned_zeros
from mpimutsel.errors import InputError
from mpimutsel.likelihood.codon_vectors import Vector, plus_scaled, product, read, scaled, write

EXACT = 1e-24
"""So far below rounding because a path with more changes may go round an amino acid whose psi is 1e-12."""
_HUGE = 1e200
_MOST_JUMPS = 2e6


class Series(Record):
    precision: float
    """The relative error allowed in the chance of changing all three nucleotides; other entries do better."""
    weights: Floats
    terms: int
    normaliser: float
    """What makes the weights sum to 1."""
    powers: FloatTable
    """jump^k x, for k below `known`."""
    known: int


def series(precision: float) -> Series:
    return Series(precision=precision, weights=np.zeros(0), terms=0, normaliser=1.0, powers=np.zeros((0, 64)), known=0)


def reserve(series: Series, jumps: float) -> None:
    """Make room for branches on which up to this many jumps are expected."""
    if not jumps <= _MOST_JUMPS:
        raise InputError("A branch is far too long for its rates. Lengths are in mutations per codon, not in years.")
    terms = int(jumps + 12 * math.sqrt(jumps)) + 40
    if terms > len(series.weights):
        series.weights, series.powers = np.zeros(2 * terms), aligned_zeros((2 * terms, 64), np.float64)


@inlined
def start(series: Series, x: Vector) -> None:
    write(series.powers, 0, x)
    series.known = 1


@inlined
def set_weights(series: Series, jumps: float) -> None:
    weights, terms, weight, whole = series.weights, 1, 1.0, 1.0
    weights[0] = 1.0
    if jumps > 0:
        while weight > series.precision * whole:
            weight *= jumps / terms
            weights[terms] = weight
            whole += weight
            terms += 1
            if weight > _HUGE:
                for k in range(terms):
                    weights[k] /= _HUGE
                weight, whole = weight / _HUGE, whole / _HUGE
        # Three changes need three jumps before their own series begins.
        for _ in range(2):
            weight *= jumps / terms
            weights[terms] = weight
            whole += weight
            terms += 1
    series.terms, series.normaliser = terms, 1 / whole


@inlined
def propagate(series: Series, jump: np.ndarray, jumps: float) -> Vector:
    """exp(Q t) times the vector given to `start`. Powers are kept, so further lengths cost little."""
    set_weights(series, jumps)
    weights, powers, known = series.weights, series.powers, series.known
    power = read(powers, 0)
    result = scaled(power, weights[0])
    for k in range(1, min(known, series.terms)):
        power = read(powers, k)
        result = plus_scaled(result, power, weights[k])
    for k in range(known, series.terms):
        power = product(jump, power)
        write(powers, k, power)
        result = plus_scaled(result, power, weights[k])
    series.known = max(known, series.terms)
    return scaled(result, series.normaliser)
