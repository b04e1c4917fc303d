"""Random-walk Metropolis on one number."""

from collections.abc import Callable
from typing import Any

import numpy as np

from mpimutsel.accelerate.jit import routine
from mpimutsel.parallel.random import accepts, jump, uniform

# The best step for `jump`, in standard deviations of the target.
STEP = 2.2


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
