"""`mpimutsel export`."""

import os
from argparse import ArgumentParser, Namespace
from pathlib import Path

from mpimutsel.errors import InputError


def export(folder: Path | str, format: str, output: Path | str | None = None) -> list[Path]:
    """Write a run's results for "iqtree", "phydms", "bayescode" or "tracer". Returns the files.

    They go to the folder `export` inside the run's, replacing earlier exports; or to `output`, replacing nothing.
    """
    from mpimutsel.results.export import FORMATS
    from mpimutsel.results.run import open_run
    from mpimutsel.store.files import make_folder, write_text

    if format not in FORMATS:
        raise InputError(f"There is no format {format!r}. The formats are {', '.join(FORMATS)}.")
    target = Path(output) if output else Path(folder) / "export"
    files = {target / name: text for name, text in FORMATS[format](open_run(folder)).items()}
    if os.path.lexists(target) and not target.is_dir():
        raise InputError(f"{target} is not a folder.")
    if output and (taken := [path for path in files if os.path.lexists(path)]):
        raise InputError(f"{taken[0]} exists already. Remove it, or choose another folder.")
    make_folder(target)
    for path, text in files.items():
        write_text(path, text)
    return list(files)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN", help="a run's output folder")
    parser.add_argument("--format", required=True, metavar="F", help="iqtree, phydms, bayescode or tracer")
    parser.add_argument("-o", "--output", metavar="FOLDER", help="by default RUN/export")


def main(arguments: Namespace) -> None:
    print(*export(arguments.folder, arguments.format, arguments.output), sep="\n")
