"""The path of models from `mg` to a chain's own, by strength of selection from 0 to 1.

Sparse profiles have long tails, and a Dirichlet process likes few components. Merely weakened, they would still
select strongly in a few large components, which form and dissolve too slowly for any chain. So as the strength
falls, the concentration and the granularity rise, and sites lose their selection one by one and gradually.
For that, these hyperparameters are tied near their posterior, and the price of the ties is measured at the top.
"""

import numpy as np

from mpimutsel.inference.chain import Chain
from mpimutsel.model.base_bounds import BaseBounds
from mpimutsel.model.held_granularity import expected_components, log_held_over_free

_MOST_TIGHTENING = 30
_MOST_GRANULARITY_PER_SITE = 1.5
HYPERPARAMETERS = 22


def _rise(strength: float, whole: float, power: float) -> tuple[float, float]:
    """A factor that is 1 at full strength and `whole` at none, and the derivative of its logarithm in ln strength."""
    return whole ** (1 - strength**power), -np.log(whole) * power * strength**power


class ModelPath:
    def __init__(self, chain: Chain, moments: np.ndarray) -> None:
        """`moments` are the posterior mean and sd of `log_hyperparameters`; empty if there are none to tie."""
        self._chain, self._sites = chain, chain.workshop.data.sites
        self._bounds = BaseBounds(chain.base, *moments[:, :-1]) if len(moments) else None
        is_process = len(moments) > 0 and chain.profiles.kind == "process"
        self._granularity = float(np.exp(moments[0, -1])) if is_process else 0.0
        self._tightening_rate = self._granularity_rate = self._expected_components = 0.0

    def log_hyperparameters(self) -> np.ndarray:
        """The centre, the concentration and the granularity."""
        shape = self._chain.base.shape
        return np.log([*shape / shape.sum(), shape.sum(), self._chain.profiles.mixture.granularity])

    def untie(self) -> None:
        """Return to the model as it is."""
        self._chain.base.is_bounded = self._chain.profiles.holds_granularity = False
        self._chain.set_strength(1)

    def move_to(self, strength: float) -> None:
        chain, tightening = self._chain, 1.0
        if self._bounds:
            self._bounds.impose()
            tightening, self._tightening_rate = _rise(strength, _MOST_TIGHTENING, 2 / 3)
        if self._granularity:
            whole = max(_MOST_GRANULARITY_PER_SITE * self._sites / self._granularity, 1)
            factor, self._granularity_rate = _rise(strength, whole, 4 / 3)
            chain.profiles.holds_granularity, chain.profiles.mixture.granularity = True, self._granularity * factor
            self._expected_components = expected_components(self._granularity * factor, self._sites)
        chain.set_strength(strength, tightening)

    def sweep_for_slope(self, number: int) -> float:
        """On the root, the derivative of the log marginal likelihood in ln strength along the path, without bias."""
        slope, base_slope = self._chain.sweep(number, with_slopes=True)
        surplus = self._chain.profiles.mixture.occupied - self._expected_components
        return slope + self._tightening_rate * base_slope + self._granularity_rate * surplus

    def fit_of_ties(self) -> float:
        """About 1 for an untied draw that suits the ties, and 0 for one far from them."""
        log_weight = self._log_weight(self._chain.profiles.mixture.occupied) - self._typical_log_weight()
        return float(np.exp(log_weight)) if self._bounds and self._bounds.hold() else 0.0

    def log_price_of_ties(self) -> float:
        """Less the logarithm of the posterior mean of `fit_of_ties`, this is ln Z untied less ln Z tied."""
        return self._bounds.log_prior_probability() - self._typical_log_weight() if self._bounds else 0.0

    def _typical_log_weight(self) -> float:
        return self._log_weight(round(expected_components(self._granularity or 1, self._sites)))

    def _log_weight(self, components: int) -> float:
        prior_mean = self._chain.profiles.granularity_mean
        if not (self._granularity and prior_mean):
            return 0.0
        return log_held_over_free(components, self._granularity, prior_mean, self._sites)
