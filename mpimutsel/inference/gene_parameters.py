"""The parameters that all sites share, as the likelihood methods see them: named blocks of positive numbers."""

from dataclasses import dataclass

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.fit import Arrays
from mpimutsel.likelihood.rough_changes import parsimonious_changes
from mpimutsel.settings import Settings

SHORTEST, LONGEST = 1e-8, 50.0
GREATEST_OMEGA = 100.0
# Rates are relative to their mean over phi, so those out of a vanishing nucleotide would have no limit.
LEAST_PHI_RATIO = 1e-3
# Selection removes about this many mutations for each that parsimony finds.
_MUTATIONS_PER_CHANGE = 2.0


@dataclass(frozen=True)
class Block:
    events: float
    """About how many events in the data bear on the block, which sets the size of its steps."""
    low: float = 1e-8
    high: float = 100.0
    sums_to_one: bool = True
    """If so, the limits apply before it is normalised."""
    saturation: float = np.inf
    """Beyond about this, a greater value shows in few more events."""

    def normalised(self, values: np.ndarray) -> np.ndarray:
        return values / values.sum() if self.sums_to_one else values


def gene_parameters(settings: Settings, data: Dataset, components: int) -> tuple[Arrays, dict[str, Block]]:
    """The values to start from, and the blocks among them that are free.

    A branch's length is `scale` times its entry in `branches`, which has none for the root.
    """
    fixed, parts = settings.fixed, settings.parts
    sites, changes = int(data.site_has_data.sum()), parsimonious_changes(data)
    events = changes.sum() + 1
    rough = _MUTATIONS_PER_CHANGE * (changes[1:] + 0.25) / sites
    start = {
        "branches": rough,
        "scale": np.ones(1),
        "rho": np.array(fixed.rho or np.array([1, 2, 1, 1, 2, 1]) / 8),
        "phi": np.array(fixed.phi or np.full(4, 0.25)),
        "omega": np.array([fixed.omega or (0.5 if parts.omega == "gene" and parts.profiles == "flat" else 1.0)]),
        "profile": np.full(20, 0.05),
        "weights": np.ones(components) / max(components, 1),
    }
    blocks = {
        "branches": (not fixed.branch_lengths, Block(events, SHORTEST, LONGEST, sums_to_one=False, saturation=2.0)),
        "rho": (not fixed.rho, Block(events)),
        "phi": (not fixed.phi, Block(events + 3 * sites, LEAST_PHI_RATIO, 1.0)),
        "omega": (parts.omega == "gene" and not fixed.omega, Block(events / 2, high=GREATEST_OMEGA, sums_to_one=False)),
        "profile": (parts.profiles == "gene", Block(events / 2 + sites, low=1e-12)),
        "weights": (components > 1, Block(sites)),
    }
    free = {name: block for name, (is_free, block) in blocks.items() if is_free}
    if fixed.branch_lengths:
        given = data.tree.given_lengths()
        start["branches"] = given[1:]
    if fixed.branch_lengths == "proportional":
        free["scale"] = Block(events, SHORTEST / given.max(), LONGEST / given.max(), sums_to_one=False)
        start["scale"] = np.array([min(rough.sum() / given.sum(), free["scale"].high / 2)])
    return start, free


def branch_lengths(point: Arrays) -> np.ndarray:
    """For each node of the tree."""
    return np.append(0, point["scale"] * point["branches"])
