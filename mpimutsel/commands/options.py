"""The options that commands share."""

import inspect
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from mpimutsel.errors import InputError

Result = TypeVar("Result")

_SHORTCUTS = {
    "alignment": ("FILE", "coding sequences: FASTA, PHYLIP, PAML, NEXUS or Clustal"),
    "tree": ("FILE", "their tree: Newick or NEXUS"),
    "output": ("FOLDER", "where the results go"),
    "model": ("NAME", "such as mutsel-dp (the default), mutsel-sites or mg-ns"),
}


def count(text: str) -> int:
    """An option's value that is a whole number from 1 up."""
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"must be a whole number from 1 up, not {text!r}")
    return int(text)


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("settings_file", nargs="?", type=Path, metavar="SETTINGS", help="a YAML file of settings")
    for key, (metavar, words) in _SHORTCUTS.items():
        parser.add_argument(f"-{key[0]}", f"--{key}", metavar=metavar, help=words)
    parser.add_argument(
        "--set",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="any setting, such as mcmc.chains=2; the value is YAML; may be repeated",
    )


def call_with_settings(function: Callable[..., Result], arguments: Namespace, **options: Any) -> Result:
    """Call `function(settings_file, **options, **settings)` with what the options of `add_settings` gave."""
    from mpimutsel.settings import parse_assignment

    settings = {key: getattr(arguments, key) for key in _SHORTCUTS if getattr(arguments, key) is not None}
    for key, value in map(parse_assignment, arguments.set):
        if key in inspect.signature(function).parameters:
            raise InputError(f"--set {key}: not a setting. --help lists the command's own options.")
        settings.pop(key, None)  # Later overrides win, so their order matters.
        settings[key] = value
    return function(arguments.settings_file, **options, **settings)
