"""From a fit's draws to estimates, intervals and whole states."""

from dataclasses import fields

import numpy as np

from mpimutsel.fit import Fit
from mpimutsel.process.parameters import Parameters, log_of_profile

_INTERVAL = (0.025, 0.975)


def pooled(by_chain: np.ndarray) -> np.ndarray:
    """The chains' draws, one after another."""
    return by_chain.reshape(-1, *by_chain.shape[2:])


def is_sampled(fit: Fit) -> bool:
    """Whether the fit is a posterior, with substitution histories, and not one estimate."""
    return "site_nonsynonymous" in fit.sample


def sample_count(fit: Fit) -> int:
    return len(pooled(fit.sample["rho"]))


def interval(draws: np.ndarray) -> np.ndarray:
    """The ends of the central 95% along the first axis."""
    return np.asarray(np.quantile(draws, _INTERVAL, axis=0))


def with_interval(fit: Fit, name: str, estimate: np.ndarray, draws: np.ndarray) -> dict[str, np.ndarray]:
    """A table's column and, for a posterior, the two columns of its interval."""
    if not is_sampled(fit):
        return {name: estimate}
    lower, upper = interval(draws)
    return {name: estimate, f"{name}_lower": lower, f"{name}_upper": upper}


def evenly_spaced(total: int, most: int) -> np.ndarray:
    """At most `most` of the numbers below `total`."""
    count = min(total, most)
    return (2 * np.arange(count) + 1) * total // (2 * count)


def sampled_state(fit: Fit, index: int) -> Parameters:
    """`index` counts through the pooled samples."""
    return Parameters(**{field.name: pooled(fit.sample[field.name])[index] for field in fields(Parameters)})


def mean_profiles(fit: Fit) -> np.ndarray:
    profile = fit.mean["site_profile"].mean(axis=0, dtype=float)
    return np.asarray(profile / profile.sum(axis=1, keepdims=True))


def estimated_state(fit: Fit) -> Parameters:
    """The plug-in values: means, but the median of omega, whose tail is heavy."""
    return Parameters(
        rho=pooled(fit.trace["rho"]).mean(axis=0),
        phi=pooled(fit.trace["phi"]).mean(axis=0),
        branch_length=fit.mean["branch_length"].mean(axis=0),
        site_log_profile=log_of_profile(mean_profiles(fit)),
        site_omega=np.median(pooled(fit.sample["site_omega"]), axis=0),
    )
