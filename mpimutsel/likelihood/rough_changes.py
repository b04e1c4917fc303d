"""What the codons alone say about the branches, before any model."""

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.wording import some_of
from mpimutsel.errors import InputError
from mpimutsel.likelihood.forks import resolve


def parsimonious_changes(data: Dataset) -> np.ndarray:
    """For each node of the tree, the number of sites whose codon changes on its branch, by Fitch's method."""
    forks = resolve(data.tree)
    sets = list(data.codon_sets[data.codons.T])
    for left, right in forks.children[forks.tips :]:
        common = sets[left] & sets[right]
        sets.append(np.where(common, common, sets[left] | sets[right]))
    changes = np.zeros(data.tree.nodes)
    for node in range(forks.root, -1, -1):
        above = sets[node if node == forks.root else forks.parent[node]]
        kept = sets[node] & above
        changes[forks.branch[node]] += np.count_nonzero(kept == 0)
        options = np.where(kept, kept, sets[node])
        sets[node] = options & -options
    return changes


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
