"""Fixed-point numbers. Their sum has no order, so it is the same however sites are shared among ranks."""

from mpimutsel.accelerate.jit import inlined

# Steps of 6e-8 leave room for sums up to 5e11.
ONE = 2.0**24


@inlined
def to_fixed(value: float) -> int:
    return round(value * ONE)


@inlined
def from_fixed(value: int) -> float:
    return value * (1 / ONE)
