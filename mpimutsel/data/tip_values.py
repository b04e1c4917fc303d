"""The amino acids or nucleotides that the tips show for certain."""

import numpy as np

from mpimutsel.data.dataset import MISSING, Dataset
from mpimutsel.data.genetic_code import AMINO_ACIDS

UNKNOWN = -1


def agreed_values(data: Dataset, codon_value: np.ndarray) -> np.ndarray:
    """For each (site, taxon), the value that all its possible codons share, or UNKNOWN."""
    allowed = (data.codon_sets[:, None] >> np.arange(64, dtype=np.uint64)) & 1 == 1
    least, greatest = np.where(allowed, codon_value, 64).min(axis=1), np.where(allowed, codon_value, -1).max(axis=1)
    value = np.where(least == greatest, least, UNKNOWN).astype(np.int8)
    value[MISSING] = UNKNOWN
    return np.asarray(value[data.codons])


def amino_acid_counts(data: Dataset) -> np.ndarray:
    """The number of taxa with each (site, amino acid)."""
    amino_acid = agreed_values(data, data.code.amino_acid)
    return np.stack([(amino_acid == place).sum(axis=1) for place in range(len(AMINO_ACIDS))], axis=1)
