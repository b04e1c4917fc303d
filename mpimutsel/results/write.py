"""Writing a run's results to its folder."""

import gc
import logging
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from mpimutsel.errors import MpimutselError
from mpimutsel.results.run import Run
from mpimutsel.results.tables import as_text
from mpimutsel.store.checkpoint import Checkpoint
from mpimutsel.store.files import replacing, write_json, write_text

_log = logging.getLogger(__name__)


@contextmanager
def _sparing_old_objects() -> Iterator[None]:
    """Figures make so many objects that the collector would go through all the loaded libraries several times."""
    gc.freeze()
    try:
        yield
    finally:
        gc.unfreeze()


@_sparing_old_objects()
def write_results(checkpoint: Checkpoint, folder: Path) -> None:
    """The data files, then the report. A run whose report fails has still finished, so that is only a warning."""
    run = Run(checkpoint)
    write_data_files(run, folder)
    if run.settings.results.report:
        try:
            from mpimutsel.results.report import write_report

            write_report(run, folder)
        except MpimutselError:
            raise
        except Exception as error:
            _log.warning(f"report.html could not be made ({error!r}). The draws and all other results are written.")


def write_data_files(run: Run, folder: Path) -> None:
    with replacing(folder / "posterior.nc") as aside:
        origin = {"inference_library": "mpimutsel", "inference_library_version": run.checkpoint.version}
        # Written by Python, a full disk is an OSError; HDF5 would not say what went wrong.
        aside.write_bytes(run.posterior.assign_attrs(origin).to_netcdf(group="posterior", engine="netcdf4"))
    write_text(folder / "site_profiles.tsv", as_text(run.site_profiles))
    write_text(folder / "tree.nwk", run.tree + "\n")
    write_text(folder / "selection.tsv", as_text(run.selection()))
    write_text(folder / "sites.tsv", as_text(run.sites))
    write_json(folder / "summary.json", run.summary)
