"""Whose an output folder is, and whether its results are whole."""

import json
import os
from pathlib import Path
from typing import Literal

from mpimutsel.data.wording import some_of
from mpimutsel.errors import InputError
from mpimutsel.store.files import HIDDEN, write_text, writing

STUDY_FILES = ("scaling.tsv", "scaling.png", "scaling.pdf")
_RESULTS, _STUDY = HIDDEN + "results", HIDDEN + "study"


def require_vacant(folder: Path) -> None:
    """Refuse to start in a place where something could be overwritten."""
    _require_folder(folder)
    if folder.exists() and (names := _visible_names(folder)):
        raise InputError(
            f"output: {folder} holds other files ({some_of(names, most=3)}) and nothing to resume. "
            "Choose a new or empty folder."
        )


def adopt_for(kind: Literal["batch", "comparison"], folder: Path) -> None:
    """Make sure that a folder of runs is of this kind. The tasks of a job array may all do so at once."""
    mark = folder / (HIDDEN + kind)
    try:
        require_vacant(folder)
    except InputError:
        # The mark is made before any other file, so it is looked for after them.
        if not os.path.exists(mark):
            raise
    _mark(mark)


def adopt_for_study(folder: Path) -> None:
    """A scaling study may share a folder, say with the run that it is for, but it overwrites only its own files."""
    _require_folder(folder)
    if not (folder / _STUDY).exists() and (taken := [name for name in STUDY_FILES if (folder / name).exists()]):
        raise InputError(f"output: {folder} already holds a {taken[0]} that no scaling study wrote.")
    _mark(folder / _STUDY)


def mark_results(folder: Path, steps: int) -> None:
    """Record that the results are whole, and those of the newest checkpoint."""
    files = [name for name in _visible_names(folder) if not name.startswith("checkpoint.")]
    write_text(folder / _RESULTS, json.dumps({"steps": int(steps), "files": files}))


def unmark_results(folder: Path) -> None:
    with writing(folder):
        (folder / _RESULTS).unlink(missing_ok=True)


def has_results(folder: Path) -> bool:
    return steps_of_results(folder) is not None


def steps_of_results(folder: Path) -> int | None:
    """None unless the results are whole."""
    try:
        mark = json.loads((folder / _RESULTS).read_text())
        return mark["steps"] if all((folder / name).exists() for name in mark["files"]) else None
    except (OSError, ValueError):
        return None


def runs_within(folder: Path) -> list[Path] | None:
    """The subfolders that may hold runs, if this is a batch's or a comparison's folder."""
    for kind, pattern in (("batch", "genes/*/"), ("comparison", "*/")):
        if (folder / (HIDDEN + kind)).exists():
            return sorted(folder.glob(pattern))
    return None


def _require_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if os.path.lexists(path))
    if not nearest.is_dir():
        raise InputError(f"output: {nearest} is not a folder.")


def _mark(path: Path) -> None:
    with writing(path.parent):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def _visible_names(folder: Path) -> list[str]:
    return sorted(name for name in os.listdir(folder) if not name.startswith(HIDDEN) and name not in STUDY_FILES)
