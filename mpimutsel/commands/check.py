"""`mpimutsel check`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from mpimutsel.commands.options import add_settings, call_with_settings, count
from mpimutsel.parallel.launcher import Launch, launch


def check(settings_file: Path | str | None = None, *, ranks: int | None = None, **settings: Any) -> str:
    """Read and validate all that `run` would, and fit nothing. Returns what was understood, as lines of text.

    The memory needed is for `ranks` ranks; by default, those that are running. Raises InputError where `run` would
    refuse to start.
    """
    from mpimutsel.driver.inputs import read_inputs, settings_for
    from mpimutsel.driver.memory import checked_memory
    from mpimutsel.driver.methods import METHODS
    from mpimutsel.driver.resuming import earlier_checkpoint

    chosen = settings_for("check", settings_file, settings)
    inputs = read_inputs(chosen)
    # Where planned ranks will run is unknown, so ask this machine only for room for one.
    lines = [*inputs.description(chosen)]
    lines.append(checked_memory(METHODS[chosen.method], chosen, inputs.data, Launch(size=ranks) if ranks else launch()))
    if chosen.output:
        earlier = earlier_checkpoint(chosen, inputs)
        plan = f"holds this run at step {earlier.steps:,}. {earlier.warning}" if earlier else "is free for a new run."
        lines.append(f"Output: {chosen.output} {plan}".rstrip())
    return "\n".join(lines)


def add_arguments(parser: ArgumentParser) -> None:
    add_settings(parser)
    parser.add_argument("--ranks", type=count, metavar="N", help="give the memory needed on this many ranks")


def main(arguments: Namespace) -> None:
    print(call_with_settings(check, arguments, ranks=arguments.ranks))
