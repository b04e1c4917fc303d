"""Vectors over the 64 codons, as values in kernels: four sets of float64 lanes, one for each first nucleotide.

A point mutation flips bits of a codon's number, so a codon's nine neighbours are shuffles of these lanes. A vector
stays in registers, and a site's arithmetic depends on no other site.
"""

from typing import Any, TypeAlias

import numpy as np

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.lanes import (
    Lanes,
    bits_mask,
    exchange,
    larger,
    largest,
    load,
    spread,
    store,
    total,
    where,
)

Vector: TypeAlias = tuple[Lanes, Lanes, Lanes, Lanes]
STAY = 9
"""A table over (flip, codon) has a further row, for no change."""


@inlined
def read(table: np.ndarray, row: int) -> Vector:
    return load(table, (row, 0)), load(table, (row, 16)), load(table, (row, 32)), load(table, (row, 48))


@inlined
def write(table: np.ndarray, row: int, x: Vector) -> None:
    store(table, (row, 0), x[0])
    store(table, (row, 16), x[1])
    store(table, (row, 32), x[2])
    store(table, (row, 48), x[3])


@inlined
def constant(value: float) -> Vector:
    lanes = spread(np.float64, value)
    return lanes, lanes, lanes, lanes


@inlined
def indicator(codon_set: Any) -> Vector:
    """1 for the codons whose bits are set, and 0 for the others."""
    bits, one = np.int64(codon_set), spread(np.float64, 1)
    return (
        where(bits_mask(bits), one, 0),
        where(bits_mask(bits >> 16), one, 0),
        where(bits_mask(bits >> 32), one, 0),
        where(bits_mask(bits >> 48), one, 0),
    )


@inlined
def times(x: Vector, y: Vector) -> Vector:
    return x[0] * y[0], x[1] * y[1], x[2] * y[2], x[3] * y[3]


@inlined
def scaled(x: Vector, factor: float) -> Vector:
    return times(x, constant(factor))


@inlined
def plus_scaled(x: Vector, y: Vector, factor: float) -> Vector:
    return x[0] + y[0] * factor, x[1] + y[1] * factor, x[2] + y[2] * factor, x[3] + y[3] * factor


@inlined
def dot(x: Vector, y: Vector) -> float:
    return total((x[0] * y[0] + x[1] * y[1]) + (x[2] * y[2] + x[3] * y[3]))


@inlined
def greatest(x: Vector) -> float:
    return largest(larger(larger(x[0], x[1]), larger(x[2], x[3])))


@inlined
def _product_lanes(matrix: np.ndarray, first: int, own: Lanes, x16: Lanes, x32: Lanes, x48: Lanes) -> Lanes:
    # Two sums, because one would wait on its own additions.
    far = load(matrix, (STAY, first)) * own + load(matrix, (6, first)) * x16 + load(matrix, (7, first)) * x32
    far = far + load(matrix, (8, first)) * x48 + load(matrix, (4, first)) * exchange(own, 8)
    near = load(matrix, (0, first)) * exchange(own, 1) + load(matrix, (1, first)) * exchange(own, 2)
    near = near + load(matrix, (2, first)) * exchange(own, 3) + load(matrix, (3, first)) * exchange(own, 4)
    return far + (near + load(matrix, (5, first)) * exchange(own, 12))


@inlined
def product(matrix: np.ndarray, x: Vector) -> Vector:
    """A sparse matrix, stored as (flip, codon), times a vector."""
    return (
        _product_lanes(matrix, 0, x[0], x[1], x[2], x[3]),
        _product_lanes(matrix, 16, x[1], x[0], x[3], x[2]),
        _product_lanes(matrix, 32, x[2], x[3], x[0], x[1]),
        _product_lanes(matrix, 48, x[3], x[2], x[1], x[0]),
    )


@inlined
def add_pairings(sums: np.ndarray, left: np.ndarray, right: np.ndarray, rows: int) -> None:
    """To each (flip, codon) add the sum over k of left[k + 1, codon] x right[k, codon after the flip]."""
    for first in range(0, 64, 16):
        s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = stay = spread(np.float64, 0)
        for k in range(rows - 1):
            x, own = load(left, (k + 1, first)), load(right, (k, first))
            s0, s1, s2 = s0 + x * exchange(own, 1), s1 + x * exchange(own, 2), s2 + x * exchange(own, 3)
            s3, s4, s5 = s3 + x * exchange(own, 4), s4 + x * exchange(own, 8), s5 + x * exchange(own, 12)
            s6, s7 = s6 + x * load(right, (k, first ^ 16)), s7 + x * load(right, (k, first ^ 32))
            s8, stay = s8 + x * load(right, (k, first ^ 48)), stay + x * own
        lanes = (s0, s1, s2, s3, s4, s5, s6, s7, s8, stay)
        for flip in range(STAY + 1):
            store(sums, (flip, first), load(sums, (flip, first)) + lanes[flip])
