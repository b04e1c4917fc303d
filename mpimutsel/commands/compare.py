"""`mpimutsel compare`."""

from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mpimutsel.commands.options import add_settings, call_with_settings
from mpimutsel.driver.stopping import Stop


def compare(settings_file: Path | str | None = None, *, models: Sequence[str] | str, **settings: Any) -> Path:
    """Estimate log Bayes factors against the first of the models, or resume that. Returns the output folder.

    The table is its comparison.tsv. Models that the folder already holds are not integrated again. Keywords, ranks
    and errors are as for `run`.
    """
    names = [name for name in models.split(",") if name.strip()] if isinstance(models, str) else models
    with Stop() as stop:
        from mpimutsel.driver.comparing import compare_models
        from mpimutsel.driver.log import Log
        from mpimutsel.parallel.world import all_ranks
        from mpimutsel.settings.comparison import load_comparison

        with all_ranks() as team:
            file = Path(settings_file) if settings_file else None
            chosen = team.on_root(lambda: load_comparison(file, settings, names))
            return compare_models(chosen, team, stop, Log(team.is_root))


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)
    parser.add_argument("--models", required=True, metavar="A,B,...", help="such as mg,mg-ns,mutsel-dp+omega-gene")


def main(arguments: Namespace) -> None:
    call_with_settings(compare, arguments, models=arguments.models)
