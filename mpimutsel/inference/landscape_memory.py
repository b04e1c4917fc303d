"""The memory that the optimiser and the annealer need, worked out without starting either."""

from mpimutsel.data.dataset import Dataset
from mpimutsel.settings import Settings

_VECTOR = 64 * 8


def bytes_per_rank(settings: Settings, dataset: Dataset, ranks: int) -> int:
    """Beyond the program and the data."""
    taxa, sites = len(dataset.taxa), dataset.sites
    # The parsimony start holds a set of codons for every node and site; the root gathers copies of all profiles.
    needed: float = sites * (20 * taxa + 2000) + 4 * taxa * _VECTOR
    if settings.method == "anneal" and not settings.fixed.branch_lengths:
        # Sites are shared out by cost, so a rank may hold more than its even share.
        needed += min(1, 1.3 / ranks) * sites * (taxa + 12) * _VECTOR
    return int(needed)
