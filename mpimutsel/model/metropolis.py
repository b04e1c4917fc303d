"""Metropolis moves on one number."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from mpimutsel.accelerate.jit import routine
from mpimutsel.parallel.random import accepts, gamma, jump, log_gamma, uniform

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
def overrelax_gamma(stream: np.ndarray, present: float, shape: float) -> float:
    """A reversible move on a gamma variate: mostly a reflection in the cube root, where it is nearly symmetric.

    A rate and its number of changes hold each other back. Overshooting takes them further than fresh draws would.
    """
    if shape < _LEAST_REFLECTED_SHAPE or uniform(stream) < _FRESH_SHARE:
        return gamma(stream, shape) if shape >= 1 else math.exp(log_gamma(stream, shape))
    root = present ** (1 / 3)
    mirrored = 2 * (shape - 1 / 3) ** (1 / 3) - root
    if mirrored > 0 and accepts(stream, (3 * shape - 1) * math.log(mirrored / root) - mirrored**3 + present):
        return mirrored**3
    return present
