"""exp(Q t) x as the sum over k of Poisson(k; jump_rate t) jump^k x.

No term is negative, so even the smallest entries of the result are accurate, which those from an eigendecomposition
are not. The cost grows in proportion to jump_rate t.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.record import Floats, FloatTable, Record, aligned_zeros
from mpimutsel.errors import InputError
from mpimutsel.likelihood.codon_vectors import Vector, constant, plus_scaled, product, read, scaled, write

EXACT = 1e-24
"""So far below rounding because a path with more changes may go round an amino acid whose psi is 1e-12."""
SEARCH = 1e-7
"""Enough to climb by."""
_HUGE = 1e200
MOST_JUMPS = 2e6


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
    adjoints: FloatTable
    """For gradients: the derivative of the log-likelihood by each power, over pi."""


def series(precision: float) -> Series:
    no_rows = np.zeros((0, 64))
    return Series(
        precision=precision, weights=np.zeros(0), terms=0, normaliser=1.0, powers=no_rows, known=0, adjoints=no_rows
    )


def reserve(series: Series, jumps: float) -> None:
    """Make room for branches on which up to this many jumps are expected."""
    if not jumps <= MOST_JUMPS:
        raise InputError("A branch is far too long for its rates. Lengths are in mutations per codon, not in years.")
    terms = int(jumps + 12 * math.sqrt(jumps)) + 40
    if terms > len(series.weights):
        series.weights = np.zeros(2 * terms)
        series.powers, series.adjoints = aligned_zeros((2, 2 * terms, 64), np.float64)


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
def extend(series: Series, jump: np.ndarray, terms: int) -> None:
    """Have at least this many powers."""
    power = read(series.powers, series.known - 1)
    for k in range(series.known, terms):
        power = product(jump, power)
        write(series.powers, k, power)
    series.known = max(series.known, terms)


@inlined
def propagate(series: Series, jump: np.ndarray, jumps: float) -> Vector:
    """exp(Q t) times the vector given to `start`. Powers are kept, so further lengths cost little."""
    set_weights(series, jumps)
    extend(series, jump, series.terms)
    result = constant(0.0)
    for k in range(series.terms):
        result = plus_scaled(result, read(series.powers, k), series.weights[k])
    return scaled(result, series.normaliser)
