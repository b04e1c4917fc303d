"""Reading tables of amino acid profiles."""

import csv
import math
import re
from pathlib import Path

import numpy as np

from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.data.text_file import about_file, read_text
from mpimutsel.data.wording import counted, excerpt, some_of
from mpimutsel.errors import InputError

FLOOR = 1e-12
SUM_TOLERANCE = 0.1
"""Twenty entries rounded to two decimals can be this far from summing to 1."""

Row = tuple[int, list[str]]
"""A line's number and its cells."""


def read_profiles(path: Path, sites: int | None) -> np.ndarray:
    """Profiles (row, amino acid), each summing to 1: one for each site, or with None, any number."""
    with about_file(path):
        header, rows = _split_table(read_text(path))
        if not rows:
            raise InputError("has no rows below its header.")
        amino_acids = [_amino_acid(title) for title in header]
        for amino_acid in AMINO_ACIDS:
            if amino_acids.count(amino_acid) > 1:
                raise InputError(f"has more than one column for {amino_acid}.")
        columns = [amino_acids.index(amino_acid) for amino_acid in AMINO_ACIDS]
        profiles = np.array([_profile(row, header, columns) for row in rows])
        if sites is not None:
            if len(rows) != sites:
                raise InputError(f"has {counted(len(rows), 'row')}, but the alignment has {counted(sites, 'site')}.")
            profiles = profiles[_site_order(header, rows)]
    profiles = np.maximum(profiles / profiles.sum(axis=1, keepdims=True), FLOOR)
    return profiles / profiles.sum(axis=1, keepdims=True)


def _amino_acid(title: str) -> str:
    """The letter for a title such as `A`, `ala`, or phydms's `PI_A`."""
    from Bio.Data.IUPACData import protein_letters_3to1

    name = title.upper().removeprefix("PI_")
    return str(protein_letters_3to1.get(name.title(), name))


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        reader = csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True)
        return [cell.strip() for cell in next(reader)]
    except csv.Error as error:
        raise InputError(f"cannot be read as a table: {error}") from None


def _split_table(text: str) -> tuple[list[str], list[Row]]:
    """The header is the first line that names all the amino acids. It also shows the delimiter."""
    lines = text.split("\n")
    lacking = list(AMINO_ACIDS)
    for place, line in enumerate(lines[:100]):
        for delimiter in "\t,; ":
            header = _cells(line.lstrip("#"), delimiter)
            absent = sorted(set(AMINO_ACIDS).difference(map(_amino_acid, header)))
            lacking = min(lacking, absent, key=len)
            if not absent:
                rows = [
                    (number, _cells(row, delimiter))
                    for number, row in enumerate(lines[place + 1 :], place + 2)
                    if not row.startswith("#")
                ]
                return header, [row for row in rows if any(row[1]) and row[1] != header]
    raise InputError(f"needs a header such as 'site A C D ... Y'. No column was found for {some_of(lacking)}.")


def _number(cell: str) -> float:
    """NaN for anything else. Entries are at most 1, so a comma is never a thousands separator."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan


def _profile(row: Row, header: list[str], columns: list[int]) -> list[float]:
    line, cells = row
    if len(cells) <= max(columns) or any(cells[len(header) :]):
        raise InputError(f"line {line} has {counted(len(cells), 'cell')}, but the header has {len(header)}.")
    profile = [_number(cells[column]) for column in columns]
    for value, column in zip(profile, columns, strict=True):
        if not value >= 0:
            raise InputError(
                f"line {line} has {excerpt(cells[column])} for {header[column]}, where a number from 0 to 1 is needed."
            )
    if abs(sum(profile) - 1) > SUM_TOLERANCE:
        raise InputError(f"line {line} sums to {sum(profile):.4g}. Each row must be proportions that sum to 1.")
    return profile


def _site_order(header: list[str], rows: list[Row]) -> list[int]:
    """The row of each site: by the column `site` if there is one, else as they come."""
    column = next((place for place, title in enumerate(header) if re.fullmatch("(?i)sites?|pos(ition)?", title)), None)
    if column is None:
        return list(range(len(rows)))
    row_of_site = {_number("".join(cells[column : column + 1])): row for row, (_, cells) in enumerate(rows)}
    sites = range(1, len(rows) + 1)
    if absent := [str(site) for site in sites if site not in row_of_site]:
        raise InputError(f"has no row for site {some_of(absent)}. Sites are the alignment's codons, counted from 1.")
    return [row_of_site[site] for site in sites]
