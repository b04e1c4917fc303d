"""Reading tables of amino acid profiles."""

import re
from pathlib import Path

import numpy as np

from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.data.table import Table, split_table
from mpimutsel.data.text_file import about_file, read_text
from mpimutsel.data.wording import counted
from mpimutsel.errors import InputError

FLOOR = 1e-12
SUM_TOLERANCE = 0.1
"""Twenty entries rounded to two decimals can be this far from summing to 1."""
STOP = "*"
# Some versions of BayesCode write the number of sites in place of a header.
COUNT_FOR_HEADER = re.compile(r"\A\d+(?=\n1(?:\t[^\t\n]+){20}$)", re.MULTILINE)
# PhyloBayes-MPI's .aap has the numbers of sites and of amino acids there, and no column of sites.
SHAPE_FOR_HEADER = re.compile(r"\A\d+\t20(?=\n(?:[^\t\n]+\t){19}[^\t\n]+\t?$)", re.MULTILINE)


def read_profiles(path: Path, sites: int | None) -> np.ndarray:
    """Profiles (row, amino acid), each summing to 1: one for each site, or with None, any number."""
    with about_file(path):
        text = COUNT_FOR_HEADER.sub("\t".join(["site", *AMINO_ACIDS]), read_text(path))
        text = SHAPE_FOR_HEADER.sub("\t".join(AMINO_ACIDS), text)
        table = split_table(text, AMINO_ACIDS, _amino_acid)
        columns = [table.header.index(title) for title in AMINO_ACIDS + STOP if title in table.header]
        by_line = {line: _profile(table, line, columns) for line in table.rows}
        if sites not in (None, len(by_line)):
            raise InputError(f"has {counted(len(by_line), 'row')}, but the alignment has {counted(sites, 'site')}.")
        profiles = np.array([by_line[line] for line in (table.lines_by_site() if sites else by_line)])
    profiles = np.maximum(profiles / profiles.sum(axis=1, keepdims=True), FLOOR)
    return profiles / profiles.sum(axis=1, keepdims=True)


def _amino_acid(title: str) -> str:
    """The letter for a title such as `A`, `ala`, or phydms's `PI_A`."""
    from Bio.Data.IUPACData import protein_letters_3to1

    name = title.upper().removeprefix("PI_")
    return str(protein_letters_3to1.get(name.title(), name))


def _profile(table: Table, line: int, columns: list[int]) -> list[float]:
    """A stop codon's preference counts towards the sum, and is then left out."""
    values = [table.number(line, column) for column in columns if column < len(table.rows[line])]
    profile = values[: len(AMINO_ACIDS)]
    if not any(profile) or min(abs(sum(values) - 1), abs(sum(profile) - 1)) > SUM_TOLERANCE:
        raise InputError(f"line {line} sums to {sum(profile):.4g}. Each row must be proportions that sum to 1.")
    return profile
