"""Steadier figures for commands that are quick enough to run several times."""

import statistics
from collections.abc import Iterable
from typing import Any

from benchmarks.measuring import PRODUCT, Usage, usage_of


def median_usage(commands: Iterable[list[Any]]) -> Usage:
    """Each command is the words after `mpimutsel`."""
    return Usage(*map(statistics.median, zip(*(usage_of([*PRODUCT, *words]) for words in commands), strict=True)))
