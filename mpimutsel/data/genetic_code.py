"""Alphabets and genetic codes. A codon is numbered 16 x first + 4 x second + third, with A, C, G, T = 0 to 3."""

from dataclasses import dataclass
from itertools import product

import numpy as np

NUCLEOTIDES = "ACGT"
NUCLEOTIDE_PAIRS = ("AC", "AG", "AT", "CG", "CT", "GT")
AMINO_ACIDS = "ACDEFGHIKLMNPQRSTVWY"
CODONS = tuple("".join(letters) for letters in product(NUCLEOTIDES, repeat=3))
STOP = -1


@dataclass(frozen=True, eq=False)
class GeneticCode:
    number: int
    name: str
    amino_acid: np.ndarray
    """For each of the 64 codons, its place in AMINO_ACIDS, or STOP."""

    @property
    def sense_set(self) -> int:
        """The sense codons, one bit each."""
        return sum(1 << int(codon) for codon in np.flatnonzero(self.amino_acid != STOP))


def genetic_code(number: int) -> GeneticCode:
    """The NCBI table with this number."""
    from Bio.Data import CodonTable

    table = CodonTable.unambiguous_dna_by_id[number]
    letters = [table.forward_table.get(codon, "*") for codon in CODONS]
    return GeneticCode(number, table.names[0], np.array([AMINO_ACIDS.find(x) for x in letters], np.int8))
