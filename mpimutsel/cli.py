"""The command line: parse, call a command, and turn its failure into one message and an exit code."""

import argparse
import atexit
import gc
import os
import sys
import time
from importlib import import_module
from typing import NoReturn

from mpimutsel.commands import COMMANDS
from mpimutsel.commands.options import count
from mpimutsel.errors import InputError, StoppedError, explain
from mpimutsel.parallel.launcher import launch, relaunch, use_one_thread
from mpimutsel.version import VERSION


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{self.prog}: {message}\nSee {self.prog} --help.")


def main(words: list[str] | None = None) -> int:
    """Run a command, and give its exit code."""
    use_one_thread()
    # Libraries make millions of objects that live to the end. Searching them for cycles would take seconds.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    try:
        _execute(sys.argv[1:] if words is None else words)
        sys.stdout.flush()
    except BrokenPipeError:
        # The reader, such as `head`, has had enough. Python would try to flush again as it exits.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (Exception, KeyboardInterrupt) as error:
        message, exit_code = explain(error)
        # An error that gets this far has happened on every rank.
        if launch().rank == 0:
            print(message, file=sys.stderr, flush=True)
        elif not isinstance(error, StoppedError):
            time.sleep(1)  # Some launchers end rank 0, before it has spoken, as soon as another rank fails.
        return exit_code
    return 0


def _execute(words: list[str]) -> None:
    arguments = _parser(words[0] if words else "").parse_args(words)
    if COMMANDS[arguments.command].parallel:
        # A list of counts, as in a scaling study, needs the largest.
        ranks = max(arguments.ranks) if isinstance(arguments.ranks, list) else arguments.ranks
        if ranks > launch().size > 1:
            raise InputError(f"--ranks asks for {ranks} ranks, but the launcher started {launch().size}.")
        relaunch(ranks, words)
        arguments.main(arguments)
    elif launch().rank == 0:
        arguments.main(arguments)


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Only the chosen command's module is imported."""
    parser = _Parser(prog="mpimutsel", description="Site-specific selection from mutation-selection codon models.")
    parser.add_argument("--version", action="version", version=f"mpimutsel {VERSION}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(
            name, help=command.summary, description=f"{command.summary}.", conflict_handler="resolve"
        )
        if name == chosen:
            if command.parallel:
                subparser.add_argument("--ranks", type=count, default=1, metavar="N", help="run under mpiexec -n N")
            module = import_module(f"mpimutsel.commands.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(main=module.main)
    return parser
