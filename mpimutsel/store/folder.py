"""What an output folder holds besides checkpoints: nothing of anyone else's, and perhaps finished results."""

import json
import os
from pathlib import Path

from mpimutsel.data.wording import some_of
from mpimutsel.errors import InputError
from mpimutsel.store.files import HIDDEN, replacing, writing

_RESULTS = f"{HIDDEN}results"


def require_vacant(folder: Path) -> None:
    """Refuse to start in a place where something could be overwritten."""
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"output: {nearest} is not a folder.")
    if nearest == folder and (names := _visible_names(folder)):
        raise InputError(
            f"output: {folder} holds other files ({some_of(names, most=3)}) and nothing to resume. "
            "Choose a new or empty folder."
        )


def mark_results(folder: Path) -> None:
    """Record that the results are whole, and those of the newest checkpoint."""
    with replacing(folder / _RESULTS) as aside:
        aside.write_text(json.dumps([name for name in _visible_names(folder) if not name.startswith("checkpoint.")]))


def unmark_results(folder: Path) -> None:
    with writing(folder):
        (folder / _RESULTS).unlink(missing_ok=True)


def has_results(folder: Path) -> bool:
    try:
        return all((folder / name).exists() for name in json.loads((folder / _RESULTS).read_text()))
    except (OSError, ValueError):
        return False


def _visible_names(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not name.startswith(HIDDEN))
