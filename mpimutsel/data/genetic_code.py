"""Alphabets and genetic codes. A codon is numbered 16 x first + 4 x second + third, with A, C, G, T = 0 to 3."""

from dataclasses import dataclass
from itertools import product

import numpy as np

from mpimutsel.data.wording import nearest
from mpimutsel.errors import InputError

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


def code_names() -> dict[int, list[str]]:
    """The names of each NCBI table that can be used: those in which no codon is both a stop and sense."""
    from Bio.Data import CodonTable

    return {
        number: [name for name in table.names if name]
        for number, table in CodonTable.unambiguous_dna_by_id.items()
        if table.forward_table.keys().isdisjoint(table.stop_codons)
    }


def code_number(number_or_name: int | str) -> int:
    """The number of a usable NCBI table, from its number or any of its names."""
    tables = code_names()
    numbers = {name.lower(): number for number, names in tables.items() for name in (str(number), *names)}
    numbers["universal"] = 1
    wanted = str(number_or_name).lower().replace("_", " ").replace("-", " ")
    if wanted in numbers:
        return numbers[wanted]
    if wanted.isdigit():
        raise InputError(f"{wanted} is not an NCBI table with unambiguous stops: {', '.join(map(str, tables))}.")
    name = nearest(wanted, numbers)
    raise InputError(f"no genetic code is named {number_or_name!r}. The nearest is {name!r} ({numbers[name]}).")
