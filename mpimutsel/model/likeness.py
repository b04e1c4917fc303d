"""Which sites look alike at the tips, and so might share a profile. It guides proposals, and affects speed alone."""

import numpy as np

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.lanes import LANES, load, total
from mpimutsel.data.dataset import Dataset
from mpimutsel.data.tip_values import amino_acid_counts
from mpimutsel.paths.site_rates import PROFILE_WIDTH

NEIGHBOURS = 16
# Longer alignments are searched in interleaved parts, so that the search stays linear.
_MOST_CANDIDATES = 4096
_SITES_AT_ONCE = 128


def describe_sites(data: Dataset) -> np.ndarray:
    """Each amino acid's count on a logarithmic scale. Small whole numbers make distances exact, in any order."""
    looks = np.zeros((data.sites, PROFILE_WIDTH), np.float32)
    looks[:, :20] = amino_acid_counts(data)
    return np.round(8 * np.log1p(looks))


def nearest_sites(looks: np.ndarray, sites: np.ndarray) -> np.ndarray:
    """For each of these sites, the NEIGHBOURS other sites most like it, or all if there are fewer."""
    parts = -(-len(looks) // _MOST_CANDIDATES)
    nearest = np.zeros((len(sites), min(NEIGHBOURS, len(looks) - 1)), np.int32)
    for part in range(parts):
        candidates, rows = looks[part::parts].astype(float), np.flatnonzero(sites % parts == part)
        # The fraction breaks ties.
        offset = (candidates**2).sum(axis=1) + np.arange(len(candidates)) / _MOST_CANDIDATES
        for start in range(0, len(rows), _SITES_AT_ONCE):
            some = rows[start : start + _SITES_AT_ONCE]
            distance = offset - 2 * looks[sites[some]] @ candidates.T
            distance[np.arange(len(some)), sites[some] // parts] = np.inf
            chosen = np.argpartition(distance, nearest.shape[1] - 1)[:, : nearest.shape[1]]
            nearest[some] = np.sort(chosen) * parts + part
    return nearest


@inlined
def squared_distance(looks: np.ndarray, site: int, other: int) -> float:
    first = load(looks, (site, 0)) - load(looks, (other, 0))
    second = load(looks, (site, LANES)) - load(looks, (other, LANES))
    return total(first * first + second * second)
