"""What `check` says about the data."""

import numpy as np

from mpimutsel.data.dataset import MISSING, Dataset


def describe(dataset: Dataset) -> list[str]:
    """Lines that tell what was read, ending with the data set's notes."""
    codons, tree = dataset.codons, dataset.tree
    missing, ambiguous = np.count_nonzero(codons == MISSING), np.count_nonzero(codons > MISSING)
    absent, negative = np.count_nonzero(np.isnan(tree.length)), np.count_nonzero(tree.length < 0)
    lengths = f"total length {tree.length.sum():.6g}"
    if absent or negative:
        lengths = f"{absent} without a length, {negative} with a negative one"
    return [
        f"Alignment: {len(dataset.taxa)} taxa, {dataset.sites} codon sites",
        f"Missing data: {missing} of {codons.size} codons ({missing / codons.size:.1%}); {ambiguous} ambiguous",
        f"Genetic code: {dataset.code.number} ({dataset.code.name})",
        f"Tree: {tree.nodes - 1} branches, {lengths}",
        *dataset.notes,
    ]
