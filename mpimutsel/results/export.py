"""A run's results in the layouts of other programs."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from mpimutsel.convergence import by_monitored_name
from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.errors import InputError
from mpimutsel.process.rates import stationary_frequencies
from mpimutsel.results.draws import is_sampled
from mpimutsel.results.run import Run
from mpimutsel.results.sites import profile_table
from mpimutsel.results.tables import as_text

_IQTREE_ORDER = "ARNDCQEGHILKMFPSTWYV"
_LEAST_FREQUENCY = 1e-8


def _iqtree(run: Run) -> dict[str, str]:
    """A protein model needs the frequencies at equilibrium, which also reflect the code and the mutation bias."""
    code = run.data.code
    codons = stationary_frequencies(code, run.estimate.phi, run.estimate.site_log_profile)
    frequency = np.maximum(codons @ (code.amino_acid[:, None] == np.arange(len(AMINO_ACIDS))), _LEAST_FREQUENCY)
    table = profile_table(frequency / frequency.sum(axis=1, keepdims=True))[list(_IQTREE_ORDER)]
    return {"iqtree.sitefreq": as_text(table, separator=" ", header=False)}


def _tracer(run: Run) -> dict[str, str]:
    if not is_sampled(run.fit):
        raise InputError(f"Tracer reads chains, and a fit by method {run.settings.method} has none.")
    named = by_monitored_name(run.fit.trace)
    sweeps = pd.RangeIndex(run.checkpoint.steps - run.fit.trace["rho"].shape[1], run.checkpoint.steps, name="state") + 1
    return {
        f"tracer_chain_{chain + 1}.log": as_text(pd.DataFrame({name: x[chain] for name, x in named.items()}, sweeps))
        for chain in range(len(run.fit.trace["rho"]))
    }


FORMATS: dict[str, Callable[[Run], dict[str, str]]] = {
    "iqtree": _iqtree,
    "phydms": lambda run: {"phydms.csv": as_text(run.site_profiles, separator=",")},
    "bayescode": lambda run: {"bayescode.siteprofiles": as_text(run.site_profiles)},
    "tracer": _tracer,
}
"""Each gives the names of its files, with their text."""
