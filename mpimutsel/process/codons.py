"""Which codons and amino acids are one mutation apart."""

import numpy as np

from mpimutsel.data.genetic_code import NUCLEOTIDE_PAIRS, NUCLEOTIDES, STOP, GeneticCode

# A point mutation flips bits within one nucleotide of the codon's number: codon a becomes a ^ FLIPS[j].
FLIPS = np.array([1, 2, 3, 4, 8, 12, 16, 32, 48])
NEIGHBOUR = np.arange(64) ^ FLIPS[:, None]
"""(flip, codon), as are all tables of changes."""
CODON_NUCLEOTIDES = (np.arange(64)[:, None] >> np.array([4, 2, 0])) & 3
OLD_NUCLEOTIDE = CODON_NUCLEOTIDES.T[np.repeat([2, 1, 0], 3)]
NEW_NUCLEOTIDE = OLD_NUCLEOTIDE ^ np.tile([1, 2, 3], 3)[:, None]
NUCLEOTIDE_PAIR = np.array(
    [[0 if x == y else NUCLEOTIDE_PAIRS.index(min(x + y, y + x)) for y in NUCLEOTIDES] for x in NUCLEOTIDES]
)
"""The place in rho of two different nucleotides."""


def is_allowed(code: GeneticCode) -> np.ndarray:
    """The changes from one sense codon to another."""
    return np.asarray((code.amino_acid != STOP) & (code.amino_acid[NEIGHBOUR] != STOP))


def is_nonsynonymous(code: GeneticCode) -> np.ndarray:
    return np.asarray(is_allowed(code) & (code.amino_acid != code.amino_acid[NEIGHBOUR]))
