"""Distributions of scaled selection coefficients (Rodrigue, Philippe & Lartillot 2010; Rodrigue 2013)."""

import numpy as np
import pandas as pd

from mpimutsel.fit import Fit
from mpimutsel.results.draws import is_sampled, with_interval
from mpimutsel.results.flux import (
    MUTATIONS,
    NONSYNONYMOUS_SEEN,
    NONSYNONYMOUS_UNSEEN,
    SITE_AVERAGED,
    SUBSTITUTIONS,
    SYNONYMOUS_SEEN,
    SYNONYMOUS_UNSEEN,
    Flux,
    bin_centres,
)

_CLASSES = {
    "": [SYNONYMOUS_SEEN, SYNONYMOUS_UNSEEN, NONSYNONYMOUS_SEEN, NONSYNONYMOUS_UNSEEN],
    "nonsynonymous_": [NONSYNONYMOUS_SEEN, NONSYNONYMOUS_UNSEEN],
    "site_averaged_": [SITE_AVERAGED],
    "observed_": [SYNONYMOUS_SEEN, NONSYNONYMOUS_SEEN],
    "observed_nonsynonymous_": [NONSYNONYMOUS_SEEN],
}
_KINDS = {"mutations": MUTATIONS, "substitutions": SUBSTITUTIONS}
_NEARLY_NEUTRAL_S = 2


def _distributions(flux: Flux) -> dict[str, np.ndarray]:
    """A (state, bin) array for each distribution; NaN where it has no changes at all."""
    distributions = {}
    for prefix, classes in _CLASSES.items():
        for name, kind in _KINDS.items():
            weight = flux.weight[:, kind, classes].sum(axis=1)
            with np.errstate(invalid="ignore"):
                distributions[prefix + name] = weight / weight.sum(axis=1, keepdims=True)
    return distributions


def state_table(flux: Flux, bin_width: float) -> pd.DataFrame:
    """The distributions of one state."""
    columns = {name: values[0] for name, values in _distributions(flux).items()}
    return pd.DataFrame(columns, pd.Index(bin_centres(bin_width), name="s"))


def selection_table(fit: Fit, plug_in: Flux, sampled: Flux, bin_width: float) -> pd.DataFrame:
    """The plug-in distributions and, for a posterior, their means over draws with bands."""
    columns: dict[str, np.ndarray] = {}
    if is_sampled(fit):
        for name, draws in _distributions(sampled).items():
            defined = draws[~np.isnan(draws[:, 0])] if not np.isnan(draws).all() else draws
            columns |= with_interval(fit, f"posterior_{name}", defined.mean(axis=0), defined)
    return state_table(plug_in, bin_width).assign(**columns)


def selection_shares(selection: pd.DataFrame) -> pd.DataFrame:
    """How much of each distribution lies below, in and above the bin at 0, within 2 of 0, and in the lowest bin."""
    s = selection.index.to_numpy()
    ranges = {
        "deleterious": s < 0,
        "neutral": s == 0,
        "advantageous": s > 0,
        "nearly_neutral": np.abs(s) <= _NEARLY_NEUTRAL_S,
        "strongly_deleterious": s == s[0],
    }
    names = [name for name in selection if not name.endswith(("_lower", "_upper"))]
    shares = selection[names].to_numpy().T @ np.array(list(ranges.values())).T
    return pd.DataFrame(shares, pd.Index(names, name="distribution"), list(ranges))
