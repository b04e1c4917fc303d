"""Reading tables of numbers, as programs and spreadsheets save them."""

import csv
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mpimutsel.data.wording import counted, excerpt, some_of
from mpimutsel.errors import InputError

DELIMITERS = "\t,;| "
MOST_TITLE_LINES = 100
SITE_TITLE = re.compile("sites?|pos(ition)?", re.IGNORECASE)


@dataclass(frozen=True)
class Table:
    header: list[str]
    rows: dict[int, list[str]]
    """The cells of each line, by the line's number."""

    def number(self, line: int, column: int) -> float:
        """A cell that must hold a number from 0 up."""
        cell = self.rows[line][column]
        if not 0 <= (value := _number(cell)) < math.inf:
            raise InputError(
                f"line {line} has {excerpt(cell)} for {self.header[column]}, where a number from 0 up is needed."
            )
        return value

    def lines_by_site(self) -> list[int]:
        """The line of each site: by the column `site` if there is one, else as they come."""
        column = next((place for place, title in enumerate(self.header) if SITE_TITLE.fullmatch(title)), None)
        if column is None:
            return list(self.rows)
        line_of_site = {_number("".join(cells[column : column + 1])): line for line, cells in self.rows.items()}
        sites = range(1, len(self.rows) + 1)
        if absent := [str(site) for site in sites if site not in line_of_site]:
            raise InputError(
                f"has no row for site {some_of(absent)}. Sites are the alignment's codons, counted from 1."
            )
        return [line_of_site[site] for site in sites]


def split_table(text: str, needed: Sequence[str], title_of: Callable[[str], str]) -> Table:
    """The header is the first line with all the needed titles, once `title_of` has tidied them."""
    lines = text.split("\n")
    lacking = list(needed)
    for place, line in enumerate(lines[:MOST_TITLE_LINES]):
        for delimiter in DELIMITERS:
            written = _cells(line.lstrip("#"), delimiter)
            header = [title_of(title) for title in written]
            absent = [title for title in needed if title not in header]
            lacking = min(lacking, absent, key=len)
            if not absent:
                below = enumerate(lines[place + 1 :], place + 2)
                rows = {number: _cells(row, delimiter) for number, row in below if not row.startswith("#")}
                return _checked(header, {at: row for at, row in rows.items() if any(row) and row != written}, needed)
    raise InputError(f"needs a header that names its columns. No column was found for {some_of(lacking)}.")


def _checked(header: list[str], rows: dict[int, list[str]], needed: Sequence[str]) -> Table:
    if not rows:
        raise InputError("has no rows below its header.")
    if repeated := [title for title in needed if header.count(title) > 1]:
        raise InputError(f"has more than one column for {repeated[0]}.")
    # R writes the rows' names without a title.
    if all(len(cells) == len(header) + 1 and cells[-1] for cells in rows.values()):
        header = ["" if any(map(SITE_TITLE.fullmatch, header)) else "site", *header]
    last = max(map(header.index, needed))
    for line, cells in rows.items():
        if len(cells) <= last or any(cells[len(header) :]):
            raise InputError(f"line {line} has {counted(len(cells), 'cell')}, but the header has {len(header)}.")
    return Table(header, rows)


def _cells(line: str, delimiter: str) -> list[str]:
    try:
        reader = csv.reader([line.strip(" ")], delimiter=delimiter, skipinitialspace=True)
        return [cell.strip() for cell in next(reader)]
    except csv.Error as error:
        raise InputError(f"cannot be read as a table: {error}") from None


def _number(cell: str) -> float:
    """NaN for anything else. Entries are small, so a comma is a decimal comma."""
    try:
        return float(cell.replace(",", "."))
    except ValueError:
        return math.nan
