"""A tree as arrays."""

from dataclasses import dataclass

import numpy as np

from mpimutsel.data.wording import some_of
from mpimutsel.errors import InputError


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
    taxa: tuple[str, ...] = ()
    """The names that go with `taxon_node`, for messages."""

    @property
    def nodes(self) -> int:
        return len(self.parent)

    def given_lengths(self) -> np.ndarray:
        """The user's lengths, for use as they are: none may be absent or negative."""
        for fault, wrong in (("no length", np.isnan(self.length)), ("a negative length", self.length < 0)):
            if wrong.any():
                names = self._node_names()
                raise InputError(
                    f"The tree's branch lengths are to be used as they are, but it gives {fault} for the "
                    f"branch to {some_of([names[node] for node in np.flatnonzero(wrong)], most=3)}."
                )
        return self.length.copy()

    def _node_names(self) -> list[str]:
        tips = dict(zip(self.taxon_node.tolist(), self.taxa, strict=False))
        names = [tips.get(node, f"node {node}") for node in range(self.nodes)]
        first_tip = names.copy()
        for node in range(self.nodes - 1, 0, -1):
            above = self.parent[node]
            if node == above + 1:
                names[above] = f"the ancestor of {first_tip[node]} and {first_tip[above]}"
            first_tip[above] = first_tip[node]
        return names
