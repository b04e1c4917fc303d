"""A tree as arrays."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Tree:
    """Nodes in preorder, so a subtree is a run of nodes. A branch has the number of the node below it.

    No node has exactly two branches: a two-way root is one branch. With two taxa, the root is itself a tip.
    """

    parent: np.ndarray
    """int32 for each node; -1 at the root, node 0."""
    length: np.ndarray
    """float64 for each node, as the user gave it; NaN where absent, 0 at the root."""
    taxon_node: np.ndarray
    """int32 for each taxon of the alignment, in its order."""

    @property
    def nodes(self) -> int:
        return len(self.parent)
