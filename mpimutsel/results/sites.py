"""Tables with a row for each site."""

import numpy as np
import pandas as pd

from mpimutsel.data.dataset import MISSING, Dataset
from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.data.tip_values import amino_acid_counts
from mpimutsel.fit import OMEGA_THRESHOLDS, Fit
from mpimutsel.results.draws import is_sampled, pooled, with_interval
from mpimutsel.results.flux import Flux
from mpimutsel.results.observed import fewest_replacements

FEW_SUBSTITUTIONS = 3
"""A site with fewer nonsynonymous substitutions than this is marked. It is a rule of thumb."""
ADAPTIVE_PROBABILITY = 0.95


def site_index(sites: int) -> pd.Index:
    return pd.RangeIndex(1, sites + 1, name="site")


def profile_table(profiles: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(profiles, site_index(len(profiles)), list(AMINO_ACIDS))


def adaptive_sites(table: pd.DataFrame) -> pd.Series:
    """Sites share values of omega, so near 1 they would cross that threshold all together. The higher one is used."""
    return table[f"p_omega_above_{OMEGA_THRESHOLDS[-1]:g}"] > ADAPTIVE_PROBABILITY


def site_table(data: Dataset, fit: Fit, sampled: Flux) -> pd.DataFrame:
    columns = {
        **with_interval(fit, "entropy", sampled.site_entropy.mean(axis=0), sampled.site_entropy),
        **with_interval(fit, "omega_0", sampled.site_omega_0.mean(axis=0), sampled.site_omega_0),
    }
    if is_sampled(fit):
        count, draws = fit.mean["site_nonsynonymous"].mean(axis=0), pooled(fit.sample["site_nonsynonymous"])
        columns |= with_interval(fit, "nonsynonymous_substitutions", count, draws)
    else:
        columns["nonsynonymous_substitutions"] = count = fewest_replacements(data)
    columns["few_substitutions"] = count < FEW_SUBSTITUTIONS
    if "site_omega_above" in fit.mean:
        omega, above = pooled(fit.sample["site_omega"]), fit.mean["site_omega_above"].mean(axis=0)
        columns |= with_interval(fit, "omega", np.median(omega, axis=0), omega)
        columns |= {f"p_omega_above_{limit:g}": above[:, place] for place, limit in enumerate(OMEGA_THRESHOLDS)}
    columns["taxa"] = (data.codons != MISSING).sum(axis=1)
    columns["amino_acids"] = np.count_nonzero(amino_acid_counts(data), axis=1)
    return pd.DataFrame(columns, site_index(data.sites))
