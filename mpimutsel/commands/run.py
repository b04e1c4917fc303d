"""`mpimutsel run`."""

from argparse import Namespace
from pathlib import Path
from typing import Any

from mpimutsel.commands.options import add_settings, call_with_settings
from mpimutsel.driver.stopping import Stop


def run(settings_file: Path | str | None = None, **settings: Any) -> Path:
    """Fit a model, or resume what the output folder holds, and write the results. Returns that folder.

    Keywords override the file's settings, as in `run(alignment="a.fasta", tree="a.tre", output="runs/a",
    mcmc={"chains": 2})`. In a script started by mpiexec or srun, call it on every rank.

    Raises InputError for bad input, StoppedError after a signal or the time limit (call it again to go on), and
    MpimutselError for a cause such as a full disk.
    """
    with Stop() as stop:
        from mpimutsel.driver.driving import drive
        from mpimutsel.driver.inputs import output_folder, settings_for
        from mpimutsel.driver.log import Log
        from mpimutsel.driver.methods import METHODS
        from mpimutsel.parallel.world import all_ranks

        with all_ranks() as team:
            chosen = team.on_root(lambda: settings_for("run", settings_file, settings))
            drive(chosen, METHODS[chosen.method], team, stop, Log(team.is_root))
    return output_folder(chosen)


add_arguments = add_settings


def main(arguments: Namespace) -> None:
    call_with_settings(run, arguments)
