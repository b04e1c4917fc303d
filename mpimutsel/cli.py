"""The command line: parse, call a command, and turn its failure into one message and an exit code."""

import argparse
import os
import sys
import time
from importlib import import_module
from typing import NoReturn

from mpimutsel.commands import COMMANDS
from mpimutsel.commands.options import count
from mpimutsel.errors import InputError, explain
from mpimutsel.parallel.launcher import launch, mpiexec, use_one_thread
from mpimutsel.version import VERSION


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{self.prog}: {message}\nSee {self.prog} --help.")


def main(words: list[str] | None = None) -> int:
    """Run a command, and give its exit code."""
    use_one_thread()
    try:
        _execute(sys.argv[1:] if words is None else words)
    except (Exception, KeyboardInterrupt) as error:
        message, exit_code = explain(error)
        # An error that gets this far has happened on every rank.
        if launch().rank == 0:
            print(message, file=sys.stderr, flush=True)
        else:
            time.sleep(1)  # Some launchers end rank 0, before it has spoken, as soon as another rank fails.
        return exit_code
    return 0


def _execute(words: list[str]) -> None:
    arguments = _parser(words[0] if words else "").parse_args(words)
    if not COMMANDS[arguments.command].parallel:
        if launch().rank == 0:
            arguments.main(arguments)
    elif arguments.ranks > 1:
        _relaunch(words, arguments.ranks)
    else:
        arguments.main(arguments)


def _parser(chosen: str) -> argparse.ArgumentParser:
    """Only the chosen command's module is imported."""
    parser = _Parser(prog="mpimutsel", description="Site-specific selection from mutation-selection codon models.")
    parser.add_argument("--version", action="version", version=f"mpimutsel {VERSION}")
    subparsers = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, command in COMMANDS.items():
        subparser = subparsers.add_parser(name, help=command.summary, description=f"{command.summary}.")
        if name == chosen:
            module = import_module(f"mpimutsel.commands.{name}")
            module.add_arguments(subparser)
            subparser.set_defaults(main=module.main)
            if command.parallel:
                subparser.add_argument("--ranks", type=count, default=1, metavar="N", help="start mpiexec -n N for me")
    return parser


def _relaunch(words: list[str], ranks: int) -> NoReturn:
    """Become the launcher, so that signals and the exit code pass through it alone."""
    if launch().size > 1:
        raise InputError("--ranks starts a launcher itself. Leave it out under mpiexec or srun.")
    end_of_options = words.index("--") if "--" in words else len(words)
    words = [*words[:end_of_options], "--ranks=1", *words[end_of_options:]]  # The last --ranks counts.
    command = [*mpiexec(ranks), "-m", "mpimutsel", *words]
    os.execv(command[0], command)
