"""`mpimutsel report`."""

import os
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path

from mpimutsel.commands.options import count
from mpimutsel.errors import InputError

_SIDE_BY_SIDE = "side_by_side"
_MOST_RUNS = 7
"""As many as there are colours."""


def report(
    *folders: Path | str, output: Path | str | None = None, bin_width: float | None = None, sites: Sequence[int] = ()
) -> Path:
    """Write a run's results again from its newest checkpoint, finished or not. Returns the page.

    `sites`, counted from 1, each get a figure and a table of their own distributions of S. With several runs, write
    one page that lays them side by side. `output` is a new or empty folder; by default one run's results go to its
    own folder, and those of several to `side_by_side`.
    """
    from mpimutsel.results.report import write_report, write_side_by_side, write_site_figure
    from mpimutsel.results.run import open_run
    from mpimutsel.results.write import write_data_files
    from mpimutsel.store.checkpoint import read_checkpoint
    from mpimutsel.store.files import make_folder
    from mpimutsel.store.folder import require_vacant

    names = list(dict.fromkeys(map(os.path.normpath, folders)))
    if not 1 <= len(names) <= _MOST_RUNS:
        raise InputError(f"report takes from 1 to {_MOST_RUNS} runs, not {len(names)}.")
    if len(names) > 1 and sites:
        raise InputError("--site is for one run at a time.")
    run = open_run(names[0], bin_width)
    others = {name: open_run(name, run.settings.results.bin_width) for name in names[1:]}
    site_tables = {site: run.selection(site) for site in sites}
    folder = Path(output or (_SIDE_BY_SIDE if others else names[0]))
    is_own_folder = not others and folder.resolve() == Path(names[0]).resolve()
    if not is_own_folder:
        require_vacant(folder)
        make_folder(folder)
    if others:
        return write_side_by_side({names[0]: run, **others}, folder)
    write_data_files(run, folder)
    for site, table in site_tables.items():
        write_site_figure(site, table, folder)
    page = write_report(run, folder)
    if is_own_folder and not run.checkpoint.finished and read_checkpoint(folder).finished:
        # The run has ended meanwhile, and these provisional results may have replaced its final ones.
        return report(folder, bin_width=bin_width, sites=sites)
    return page


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folders", nargs="+", metavar="RUN", help="a run's folder; several are laid side by side")
    parser.add_argument(
        "-o", "--output", metavar="FOLDER", help=f"a new folder; by default the run's own, or ./{_SIDE_BY_SIDE}"
    )
    parser.add_argument("--bin-width", type=float, metavar="W", help="of the distributions of S; it must divide 10")
    parser.add_argument(
        "--site", type=count, action="append", default=[], metavar="N", help="also draw this site's distributions"
    )


def main(arguments: Namespace) -> None:
    page = report(*arguments.folders, output=arguments.output, bin_width=arguments.bin_width, sites=arguments.site)
    print(f"Wrote {page}, with the figures and their tables in {page.parent / 'figures'}.")
