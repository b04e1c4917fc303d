"""Refusing held branch lengths of 0 that the sequences contradict."""

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.wording import some_of
from mpimutsel.errors import InputError


def require_possible(data: Dataset, lengths: np.ndarray) -> None:
    """Refuse lengths under which a site cannot have happened, whatever the other parameters."""
    tree = data.tree
    # The tips that branches of length 0 join to each node, and the codons that suit them all.
    joined = {node: ([taxon], data.codon_sets[data.codons[:, taxon]]) for taxon, node in enumerate(tree.taxon_node)}
    for node in range(tree.nodes - 1, 0, -1):
        if lengths[node] == 0 and node in joined:
            taxa, sets = joined.pop(node)
            others, other_sets = joined.get(tree.parent[node], ([], sets))
            joined[tree.parent[node]] = (others + taxa, sets & other_sets)
            if len(conflicts := np.flatnonzero(sets & other_sets == 0)):
                raise InputError(
                    f"Only branches of length 0 join {some_of([data.taxa[taxon] for taxon in others + taxa])}, "
                    f"but they differ at site {conflicts[0] + 1}. Give those branches a length, or let them be fitted."
                )
