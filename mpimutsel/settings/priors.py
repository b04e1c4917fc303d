"""The priors' numbers, and their presets."""

from typing import Any, Literal

from pydantic import model_validator

from mpimutsel.settings.values import Positive, Section

_PEERS = {"branch_hyperprior": "rate", "concentration_mean": 20, "granularity_mean": 10}
PRESETS: dict[str, dict[str, Any]] = {
    "papers": {},
    "phylobayes": {**_PEERS, "branch_hyperprior_mean": 10, "concentration_shape": 20},
    # BayesCode's lengths are a third of ours, so its rates are three times ours.
    "bayescode": {**_PEERS, "branch_hyperprior_mean": 10 / 3},
}


class Priors(Section):
    """The defaults are the preset `papers`."""

    preset: Literal["papers", "phylobayes", "bayescode"] = "papers"
    rho: Positive = 1.0
    """Like `phi` and `centre`, the parameter of a symmetric Dirichlet."""
    phi: Positive = 1.0
    centre: Positive = 1.0
    branch_hyperprior: Literal["mean", "rate"] = "mean"
    """Branch lengths are exponential. This says whether their mean or their rate is exponential in turn."""
    branch_hyperprior_mean: Positive = 1.0
    """The prior mean of that mean or rate, for lengths per codon."""
    concentration_shape: Positive = 1.0
    concentration_mean: Positive = 1.0
    granularity_mean: Positive = 1.0
    omega_max: Positive = 100.0

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, given: Any) -> Any:
        if isinstance(given, str):
            given = {"preset": given}
        return PRESETS.get(str(given.get("preset")), {}) | given if isinstance(given, dict) else given
