"""The changes on each branch that the codons alone show, before any model."""

import numpy as np

from mpimutsel.data.dataset import Dataset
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
