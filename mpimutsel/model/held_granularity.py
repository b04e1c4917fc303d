"""Holding a Dirichlet process's granularity, on the way to a Bayes factor.

Given the number of components K, the granularity is independent of all else. So the marginal likelihood with it held
is the free one's, times the posterior mean of p(K | granularity) / p(K).
"""

from functools import cache

import numpy as np
from scipy.special import digamma, gammaln, logsumexp

_LOG_OFFSETS = np.linspace(-15, 10, 10_001)


def expected_components(granularity: float, sites: int) -> float:
    """Under the prior. K less this is the derivative of the allocation's log probability in ln granularity."""
    return float(granularity * (digamma(granularity + sites) - digamma(granularity)))


@cache
def log_held_over_free(components: int, granularity: float, prior_mean: float, sites: int) -> float:
    """ln p(K | granularity) - ln p(K), under an exponential prior."""

    def log_probability(value: np.ndarray) -> np.ndarray:
        return np.asarray(components * np.log(value) + gammaln(value) - gammaln(value + sites))

    grid = granularity * np.exp(_LOG_OFFSETS)
    log_prior = np.log(grid / prior_mean * (_LOG_OFFSETS[1] - _LOG_OFFSETS[0])) - grid / prior_mean
    return float(log_probability(np.array(granularity)) - logsumexp(log_probability(grid) + log_prior))
