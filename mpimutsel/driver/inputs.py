"""Reading everything that the settings point to."""

import secrets
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mpimutsel.data.alignment import read_alignment
from mpimutsel.data.dataset import Dataset
from mpimutsel.data.description import describe
from mpimutsel.data.profile_table import read_profiles
from mpimutsel.data.reading import build_dataset
from mpimutsel.data.tree_file import read_tree
from mpimutsel.data.user_tree import UserTree
from mpimutsel.data.zero_lengths import require_possible
from mpimutsel.errors import InputError
from mpimutsel.fit import Arrays
from mpimutsel.settings import Settings, load_settings

_BRANCH_LENGTHS: dict[bool | str, str] = {
    True: "held, and read as mutations per codon. If they count substitutions, set fixed.branch_lengths: proportional",
    "proportional": "the tree's, in any unit, times one fitted scale",
}


@dataclass(frozen=True, eq=False)
class Inputs:
    data: Dataset
    tables: Arrays
    """Profile tables, by the key that names their file."""

    def description(self, settings: Settings) -> Iterator[str]:
        yield from describe(self.data)
        for key, table in self.tables.items():
            yield f"Table for {key}: {len(table)} profiles"
        if settings.fixed.branch_lengths:
            yield f"Branch lengths: {_BRANCH_LENGTHS[settings.fixed.branch_lengths]}"
        yield f"Model: {settings.full_model_name}, by {settings.method}"


TreeReader = Callable[[Path], UserTree]


def settings_for(command: str, settings_file: Path | str | None, overrides: Mapping[str, Any]) -> Settings:
    return load_settings(Path(settings_file) if settings_file else None, overrides, command)


def output_folder(settings: Settings) -> Path:
    assert settings.output, "load_settings requires it of the commands that write"
    return settings.output


def settled_seed(settings: Settings) -> int:
    """The user's, or else a new one."""
    return secrets.randbelow(2**31) if settings.seed is None else settings.seed


def read_inputs(settings: Settings, tree_reader: TreeReader = read_tree) -> Inputs:
    """A batch passes a `tree_reader` that remembers its one large tree."""
    assert settings.alignment and settings.tree, "load_settings requires them of the commands that read"
    alignment, tree = read_alignment(settings.alignment), tree_reader(settings.tree)
    data = build_dataset(alignment, tree, settings.genetic_code, settings.stop_codons)
    if settings.fixed.branch_lengths:
        _check_held_lengths(settings, data)
    files = {"fixed.profiles": (settings.fixed.profiles, data.sites), "components": (settings.components, None)}
    return Inputs(data, {key: read_profiles(path, rows) for key, (path, rows) in files.items() if path})


def _check_held_lengths(settings: Settings, data: Dataset) -> None:
    lengths = data.tree.given_lengths()
    if settings.fixed.branch_lengths == "proportional" and not lengths.any():
        raise InputError("All the tree's branch lengths are 0, so no scale can be fitted to them.")
    # The sampler reads a length of 0 as a tiny one, on which a change is possible.
    if settings.method in ("optimize", "anneal"):
        require_possible(data, lengths)
