"""What the alignment itself shows, with no model."""

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.genetic_code import AMINO_ACIDS, NUCLEOTIDES
from mpimutsel.data.tip_values import UNKNOWN, agreed_values, amino_acid_counts
from mpimutsel.process.codons import CODON_NUCLEOTIDES


def amino_acid_frequencies(data: Dataset) -> np.ndarray:
    """All 0 at a site without data."""
    counts = amino_acid_counts(data)
    return np.asarray(counts / np.maximum(counts.sum(axis=1, keepdims=True), 1))


def fewest_replacements(data: Dataset) -> np.ndarray:
    """For each site, the least number of changes of amino acid on the tree (parsimony)."""
    amino_acid = agreed_values(data, data.code.amino_acid)
    taxon_at = {node: taxon for taxon, node in enumerate(data.tree.taxon_node.tolist())}
    changes = np.zeros(data.sites, int)
    # For each unfinished node, site and amino acid: how many of the branches below would need one more change.
    costs: dict[int, np.ndarray] = {}
    for node in reversed(range(data.tree.nodes)):
        cost = costs.pop(node, np.zeros((1, 1), np.int32))
        if node in taxon_at:
            shown = amino_acid[:, taxon_at[node], None]
            cost = cost + data.tree.nodes * ((shown != UNKNOWN) & (shown != np.arange(len(AMINO_ACIDS))))
        least = cost.min(axis=1)
        changes += least
        parent = int(data.tree.parent[node])
        costs[parent] = costs.get(parent, 0) + (cost > least[:, None]).astype(np.int32)
    return changes


def third_position_frequencies(data: Dataset) -> np.ndarray:
    nucleotide = agreed_values(data, CODON_NUCLEOTIDES[:, 2])
    counts = np.bincount(nucleotide[nucleotide != UNKNOWN], minlength=len(NUCLEOTIDES))
    return np.asarray(counts / max(counts.sum(), 1))
