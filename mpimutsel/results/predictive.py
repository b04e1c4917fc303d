"""Predictive checks: do alignments simulated from the fit look like the real one?"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.tip_values import UNKNOWN, agreed_values
from mpimutsel.fit import Fit
from mpimutsel.process.simulation import simulate_replicate
from mpimutsel.results.draws import evenly_spaced, interval, is_sampled, pooled, sample_count, sampled_state
from mpimutsel.results.sites import site_index

STATISTICS = {
    "amino_acids": "Distinct amino acids per site",
    "nonsynonymous_mean": "Nonsynonymous substitutions: mean",
    "nonsynonymous_variance": "Nonsynonymous substitutions: variance",
}
"""Each is taken over the sites that have data."""
_MOST_REPLICATES, _FEWEST_REPLICATES = 500, 100
_MOST_SIMULATED_CODONS = 60_000_000


class PredictiveChecks(NamedTuple):
    statistics: pd.DataFrame
    """For each statistic: `observed`, `predicted` with its interval, and `p_value`."""
    replicates: pd.DataFrame
    """For each replicate: `observed_` and `predicted_` each statistic."""
    sites: pd.DataFrame
    """For each site: `predicted_amino_acids` and `amino_acids_p_value`."""


def _p_value(predicted: np.ndarray, observed: np.ndarray) -> np.ndarray:
    """The share of replicates above what was observed. Counts often tie, and a tie counts half."""
    return np.asarray((np.sign(predicted - observed).mean(axis=0) + 1) / 2)


def stated_p_value(p: float, replicates: int) -> str:
    """With its sign of relation: so many replicates cannot show that p is 0 or 1."""
    least = math.ceil(1000 / replicates) / 1000
    return f"< {least:.3f}" if p < least else f"> {1 - least:.3f}" if p > 1 - least else f"= {p:.3f}"


def _distinct(amino_acid_bits: np.ndarray) -> np.ndarray:
    return np.asarray(np.bitwise_count(np.bitwise_or.reduce(amino_acid_bits, axis=1)), int)


def predictive_checks(data: Dataset, fit: Fit, seed: int) -> PredictiveChecks:
    count = int(np.clip(_MOST_SIMULATED_CODONS // data.codons.size, _FEWEST_REPLICATES, _MOST_REPLICATES))
    samples = evenly_spaced(sample_count(fit), count) if is_sampled(fit) else np.zeros(count, int)
    amino_acid = agreed_values(data, data.code.amino_acid)
    is_known, codon_bit = amino_acid != UNKNOWN, 1 << np.maximum(data.code.amino_acid, 0).astype(np.uint32)
    observed_distinct = _distinct(is_known << np.maximum(amino_acid, 0).astype(np.uint32))

    distinct, nonsynonymous = np.empty((2, len(samples), data.sites), int)
    for number, sample in enumerate(samples):
        replicate = simulate_replicate(data.code, data.tree, sampled_state(fit, sample), seed, number)
        # A replicate has gaps where the data have them.
        distinct[number] = _distinct(codon_bit.take(replicate.codons) * is_known)
        nonsynonymous[number] = replicate.site_nonsynonymous

    kept = data.site_has_data
    pairs = {"amino_acids": (np.full(len(samples), observed_distinct[kept].mean()), distinct[:, kept].mean(axis=1))}
    if is_sampled(fit):
        # Substitutions are not seen, so each replicate is compared with the history of the draw that made it.
        counts = pooled(fit.sample["site_nonsynonymous"])[samples][:, kept].astype(int), nonsynonymous[:, kept]
        pairs["nonsynonymous_mean"] = counts[0].mean(axis=1), counts[1].mean(axis=1)
        pairs["nonsynonymous_variance"] = counts[0].var(axis=1), counts[1].var(axis=1)
    return PredictiveChecks(
        pd.DataFrame(
            [(seen.mean(), made.mean(), *interval(made), float(_p_value(made, seen))) for seen, made in pairs.values()],
            pd.Index(list(pairs), name="statistic"),
            ["observed", "predicted", "lower", "upper", "p_value"],
        ),
        pd.DataFrame(
            {
                f"{side}_{name}": values
                for name, pair in pairs.items()
                for side, values in zip(("observed", "predicted"), pair, strict=True)
            },
            pd.RangeIndex(1, len(samples) + 1, name="replicate"),
        ),
        pd.DataFrame(
            {
                "predicted_amino_acids": distinct.mean(axis=0),
                "amino_acids_p_value": _p_value(distinct, observed_distinct),
            },
            site_index(data.sites),
        ),
    )
