"""Reading a table with an omega for each site."""

import csv
import math
from pathlib import Path

import numpy as np

from mpimutsel.data.text_file import about_file, read_text
from mpimutsel.data.wording import excerpt
from mpimutsel.errors import InputError


def read_site_omega(path: Path) -> np.ndarray:
    """The column `omega` of a tab-separated table, such as sites.tsv, with the sites in order."""
    with about_file(path):
        rows = csv.DictReader(read_text(path).splitlines(), delimiter="\t", restval="", quoting=csv.QUOTE_NONE)
        cells = [row.get("omega") for row in rows]
        if not cells or None in cells:
            raise InputError("needs a header with the column omega, and then a row for each site. Tabs part columns.")
        return np.array([_omega(str(cell), site) for site, cell in enumerate(cells, 1)])


def _omega(cell: str, site: int) -> float:
    try:
        if 0 <= float(cell) < math.inf:
            return float(cell)
    except ValueError:
        pass
    raise InputError(f"site {site} has {excerpt(cell)} for omega, where a number from 0 up is needed.")
