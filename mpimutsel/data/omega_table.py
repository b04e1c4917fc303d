"""Reading a table with an omega for each site."""

from pathlib import Path

import numpy as np

from mpimutsel.data.table import split_table
from mpimutsel.data.text_file import about_file, read_text


def read_site_omega(path: Path) -> np.ndarray:
    """The column `omega` of a table such as sites.tsv."""
    with about_file(path):
        table = split_table(read_text(path), ["omega"], str.lower)
        return np.array([table.number(line, table.header.index("omega")) for line in table.lines_by_site()])
