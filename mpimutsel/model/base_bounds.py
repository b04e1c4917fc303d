"""Bounds that keep the base distribution near its posterior while selection is weakened.

Without them the shapes would move to undo that, and the path to a Bayes factor would jump. A bounded model's
marginal likelihood is the free one's, times the posterior probability of the bounds over their prior one.
"""

import numpy as np
from scipy.special import gammainc, gammaincc, gammaln, logsumexp

from mpimutsel.model.base import Base

# In posterior standard deviations of the logarithm. About a third of all draws lie within all the bounds.
_REACH = 2.0
_CELLS = 20_000


class BaseBounds:
    """An interval for each entry of the centre and, last, for the concentration, where these are free."""

    def __init__(self, base: Base, mean: np.ndarray, sd: np.ndarray) -> None:
        """From the posterior moments of their logarithms."""
        self._base, self._typical = base, np.exp(mean[20] + mean[:20] - logsumexp(mean[:20]))
        is_free = np.append(np.full(20, base.centre_prior > 0), base.concentration_is_free)
        self._bounds = np.where(is_free, np.exp([mean - _REACH * sd, mean + _REACH * sd]), np.array([[0], [np.inf]]))

    def hold(self) -> bool:
        shape, (low, high) = self._base.shape, self._bounds
        values = np.append(shape / shape.sum(), shape.sum() / self._base.tightening)
        return bool(np.all((low < values) & (values < high)))

    def impose(self) -> None:
        base = self._base
        if not self.hold():
            base.shape[:] = self._typical * base.tightening
        base.bounds[:], base.is_bounded = self._bounds, True

    def log_prior_probability(self) -> float:
        base, result = self._base, 0.0
        if base.concentration_is_free:
            ends = self._bounds[:, 20] * base.concentration_shape / base.concentration_mean
            tail = gammainc if ends[0] < base.concentration_shape else gammaincc
            result += np.log(np.ptp(tail(base.concentration_shape, ends)))
        if base.centre_prior:
            result += log_dirichlet_box(self._bounds[0, :20], self._bounds[1, :20], base.centre_prior)
        return float(result)


def log_dirichlet_box(low: np.ndarray, high: np.ndarray, parameter: float) -> float:
    """The log probability of a box under a symmetric Dirichlet: a convolution of its entries' densities, at 1."""
    width, entries = (1 - low.sum()) / _CELLS, len(low)
    density, log_scale = np.ones(1), gammaln(entries * parameter) - entries * gammaln(parameter) - np.log(width)
    for start, end in zip(low, np.minimum(high, 1), strict=True):
        edges = np.append(np.arange(start, end, width), end)[: _CELLS + 1]
        density = np.convolve(density, np.diff((edges / end) ** parameter))[:_CELLS]
        log_scale += parameter * np.log(end) - np.log(parameter)
    # Each entry lies half a cell, on average, above its cell's edge.
    return float(log_scale + np.log(density[_CELLS - entries // 2]))
