"""The weights by which sites choose components: of a fixed set, or of a Dirichlet process."""

import math

import numpy as np

from mpimutsel.accelerate.jit import kernel
from mpimutsel.accelerate.record import scratch
from mpimutsel.model.mixture import CLOSED, Mixture
from mpimutsel.parallel.random import exponential, gamma, log_gamma, open_stream

# Components lighter than this many sites sit out one allocation.
_LEAST_WEIGHT = 0.1


@kernel
def draw_finite_weights(mixture: Mixture, key: int) -> None:
    """Under a flat Dirichlet prior; not normalised."""
    stream = open_stream(scratch(np.uint64, 1), key, 0)
    for component in range(mixture.count):
        mixture.log_weight[component] = log_gamma(stream, mixture.size[component] + 1.0)


@kernel
def draw_process_weights(mixture: Mixture, key: int) -> int:
    """Draw the process given the allocation, and return the number of components; make room and repeat if needed.

    The process has endlessly many components, but only finitely many above any weight. Sites in those choose among
    those, and sites in lighter ones stay put. That leaves the posterior exactly as it is, with no truncation, and
    every component gets its turn because the weights are drawn anew each time. They are not normalised: they sum
    to a gamma variate near the number of sites, independent of all else.
    """
    stream, log_weight = open_stream(scratch(np.uint64, 1), key, 0), mixture.log_weight
    least = math.log(_LEAST_WEIGHT)
    for component in range(mixture.occupied):
        drawn = log_gamma(stream, float(mixture.size[component]))
        log_weight[component] = drawn if drawn > least else CLOSED
    count, rest = mixture.occupied, math.exp(log_gamma(stream, mixture.granularity))
    while rest > _LEAST_WEIGHT:
        stick = -rest * math.expm1(-exponential(stream) / mixture.granularity)
        rest -= stick
        if stick > _LEAST_WEIGHT:
            if count < len(log_weight):
                log_weight[count] = math.log(stick)
            count += 1
    mixture.count = count
    return count


@kernel
def move_granularity(mixture: Mixture, sites: int, prior_mean: float, key: int) -> None:
    """Gibbs steps with the auxiliary beta variate of Escobar & West (1995)."""
    stream = open_stream(scratch(np.uint64, 1), key, 0)
    for _ in range(2):
        log_odds = log_gamma(stream, float(sites)) - log_gamma(stream, mixture.granularity)
        minus_log_beta = max(log_odds, 0) + math.log1p(math.exp(-abs(log_odds)))
        mixture.granularity = gamma(stream, mixture.occupied + 1.0) / (1 / prior_mean + minus_log_beta)
