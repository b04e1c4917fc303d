"""Bounds that keep the base distribution near its posterior while selection is weakened.

Without them the shapes would shrink to undo a small strength, and the path to a Bayes factor would jump. A bounded
model's marginal likelihood is the free one's, times the posterior probability of the bounds over their prior one.
"""

import numpy as np
from scipy.special import gammainc, gammaincc, gammaln, logsumexp

from mpimutsel.model.base import Base

# In posterior standard deviations of the logarithm. About three draws in four lie within all bounds.
_CONCENTRATION_REACH, _CENTRE_REACH = 1.7, 2.7
_PRIOR_DRAWS = 50_000


def log_hyperparameters(base: Base) -> np.ndarray:
    """The centre, then the concentration."""
    concentration = base.shape.sum()
    return np.log(np.append(base.shape / concentration, concentration))


class BaseBounds:
    """A floor under each entry of the centre, and an interval for the concentration, where these are free."""

    def __init__(self, base: Base, mean: np.ndarray, sd: np.ndarray) -> None:
        """From the posterior moments of `log_hyperparameters`."""
        self._base, self._typical = base, np.exp(mean[20] + mean[:20] - logsumexp(mean[:20]))
        self.floor = np.exp(mean[:20] - _CENTRE_REACH * sd[:20]) * (base.centre_prior > 0)
        self.low, self.high = 0.0, np.inf
        if base.concentration_is_free:
            self.low, self.high = np.exp(mean[20] + np.array([-1, 1]) * _CONCENTRATION_REACH * sd[20])

    def hold(self) -> bool:
        concentration = self._base.shape.sum()
        return bool(self.low < concentration < self.high and np.all(self._base.shape > self.floor * concentration))

    def impose(self) -> None:
        base = self._base
        if not self.hold():
            base.shape[:] = self._typical
        base.least_centre[:], base.least_concentration, base.most_concentration = self.floor, self.low, self.high

    def log_prior_probability(self) -> float:
        base, result = self._base, 0.0
        if base.concentration_is_free:
            ends = np.array([self.low, self.high]) * base.concentration_shape / base.concentration_mean
            tail = gammainc if self.low < base.concentration_mean else gammaincc
            result += np.log(np.ptp(tail(base.concentration_shape, ends)))
        if prior := base.centre_prior:
            # Centres above the floor form a smaller simplex. Under a flat prior this average is exact.
            side, drawn_from = 1 - self.floor.sum(), max(prior, 1)
            inner = np.random.default_rng(0).dirichlet(np.full(20, drawn_from), _PRIOR_DRAWS)
            log_weight = _log_dirichlet(self.floor + side * inner, prior) - _log_dirichlet(inner, drawn_from)
            result += 19 * np.log(side) + logsumexp(log_weight) - np.log(_PRIOR_DRAWS)
        return float(result)


def lift_bounds(base: Base) -> None:
    base.least_centre[:], base.least_concentration, base.most_concentration = 0, 0, np.inf


def _log_dirichlet(points: np.ndarray, parameter: float) -> np.ndarray:
    return np.asarray(gammaln(20 * parameter) - 20 * gammaln(parameter) + (parameter - 1) * np.log(points).sum(axis=1))
