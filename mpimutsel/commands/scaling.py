"""`mpimutsel scaling`."""

import math
from argparse import ArgumentParser, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mpimutsel.commands.options import add_settings, call_with_settings, count
from mpimutsel.errors import InputError
from mpimutsel.parallel.launcher import launch

_SECONDS = 5.0


def scaling(
    settings_file: Path | str | None = None, *, ranks: Sequence[int], seconds: float = _SECONDS, **settings: Any
) -> Path:
    """A strong and weak scaling study of one chain. Prints it with a recommended count, and returns the table's path.

    Call it on every rank of a launch with at least `max(ranks)` ranks. Each measurement takes about `seconds` at the
    smallest count. scaling.tsv, .png and .pdf go to the output folder, by default `scaling`.
    """
    from dataclasses import replace

    from mpimutsel.driver.inputs import read_inputs, settings_for
    from mpimutsel.driver.memory import checked_memory
    from mpimutsel.driver.methods import METHODS
    from mpimutsel.parallel.world import all_ranks
    from mpimutsel.store.folder import STUDY_FILES, adopt_for_study
    from mpimutsel.study.measuring import measure

    counts = sorted(set(ranks))
    if not counts or not 1 <= counts[0] <= counts[-1] <= launch().size:
        raise InputError(f"ranks: the counts must be from 1 to the {launch().size} that were launched, not {counts}.")
    if not 0 < seconds < math.inf:
        raise InputError(f"--seconds must be above 0, not {seconds}.")
    with all_ranks() as world:
        chosen = world.on_root(lambda: settings_for("scaling", settings_file, settings))
        inputs = world.on_root(lambda: read_inputs(chosen))
        folder = chosen.output or Path("scaling").absolute()
        fewest = replace(launch(), size=counts[0], on_node=min(counts[0], launch().on_node))
        world.on_root(lambda: checked_memory(METHODS[chosen.method], chosen, inputs.data, fewest))
        world.on_root(lambda: adopt_for_study(folder))
        points = measure(chosen, inputs, counts, seconds, folder, world)

        def conclude() -> None:
            from mpimutsel.study.output import for_terminal, write_study
            from mpimutsel.study.projection import project, recommendation, tabulate

            table = tabulate(points + project(points))
            write_study(table, folder)
            advice = recommendation(table, chosen.mcmc.chains if chosen.method == "mcmc" else 1)
            print(for_terminal(table), f"The table and the plot are in {folder}.", advice, sep="\n", flush=True)

        world.on_root(conclude)
    return folder / STUDY_FILES[0]


def _counts(text: str) -> list[int]:
    return [count(word.strip()) for word in text.split(",")]


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)
    add = parser.add_argument
    add("--ranks", type=_counts, required=True, metavar="1,2,4", help="the counts to measure; starts mpiexec if needed")
    add("--seconds", type=float, default=_SECONDS, help="for each measurement, at the smallest count (%(default)s)")


def main(arguments: Namespace) -> None:
    call_with_settings(scaling, arguments, ranks=arguments.ranks, seconds=arguments.seconds)
