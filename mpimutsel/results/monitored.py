"""Estimates and diagnostics of the monitored quantities."""

import numpy as np
import pandas as pd

from mpimutsel.convergence import by_monitored_name, is_constant
from mpimutsel.fit import Fit
from mpimutsel.results.draws import interval, is_sampled


def parameter_table(fit: Fit) -> pd.DataFrame:
    """A quantity that does not vary has no `ess` or `rhat`."""
    named = by_monitored_name(fit.trace)
    table = pd.DataFrame(index=pd.Index(list(named), name="parameter"))
    table["estimate"] = [
        float(np.median(draws) if name == "omega" or is_constant(draws) else draws.mean())
        for name, draws in named.items()
    ]
    if is_sampled(fit):
        table["sd"] = [0.0 if is_constant(draws) else draws.std(ddof=1) for draws in named.values()]
        table[["lower", "upper"]] = [interval(draws.ravel()) for draws in named.values()]
        table[["ess", "rhat"]] = [fit.diagnostic.get(name, (np.nan, np.nan)) for name in named]
    return table
