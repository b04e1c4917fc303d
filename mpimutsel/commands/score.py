"""`mpimutsel score`."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import pandas as pd


def score(folder: Path | str, sequence: Path | str) -> "pd.DataFrame":
    """S of every point mutation of a taxon of the run's alignment, or of the one coding sequence in a file.

    A sequence with gaps that has the alignment's length is taken as aligned; any other is aligned to the consensus.
    """
    from mpimutsel.results.run import open_run

    return open_run(folder).score(sequence)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN", help="a run's output folder")
    parser.add_argument("--sequence", required=True, metavar="NAME_OR_FILE", help="a taxon, or a coding sequence")


def main(arguments: Namespace) -> None:
    from mpimutsel.results.tables import as_text

    sys.stdout.write(as_text(score(arguments.folder, arguments.sequence), digits=6))
