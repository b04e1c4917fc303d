"""A run's checkpoint: one file with all that resuming and results need. docs/formats.md gives its layout."""

import json
import os
from dataclasses import asdict, dataclass, field, fields
from pathlib import Path
from typing import Any

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.errors import InputError, MpimutselError
from mpimutsel.fit import Arrays, Fit
from mpimutsel.inference.method import Progress
from mpimutsel.settings import Settings
from mpimutsel.store.files import replacing, writing
from mpimutsel.store.sealed_netcdf import DamagedError, read_sealed, write_sealed
from mpimutsel.version import VERSION

FORMAT_VERSION = 1
NEWEST = "checkpoint.nc"
PREVIOUS = "checkpoint.previous.nc"
DAMAGED = "checkpoint.damaged.nc"

_FIT_GROUPS = [part.name for part in fields(Fit) if part.name != "facts"]
_NO_PROGRESS = Progress("", None, "")


@dataclass(frozen=True, eq=False)
class Checkpoint:
    settings: Settings
    """With the seed settled."""
    data: Dataset
    fit: Fit
    state: Arrays
    steps: int
    finished: bool
    version: str = VERSION
    """Of the program that wrote it."""
    tables: Arrays = field(default_factory=dict)
    """The profile tables that the settings name, under `fixed.profiles` and `components`."""
    progress: Progress = _NO_PROGRESS
    ranks: int = 1
    warning: str = ""
    """Not stored. For the log, when this is not the newest checkpoint because that one was damaged."""


def has_checkpoint(folder: Path) -> bool:
    return any(os.path.exists(folder / name) for name in (NEWEST, PREVIOUS))


def write_checkpoint(checkpoint: Checkpoint, folder: Path) -> None:
    """The newest checkpoint so far becomes the previous one."""
    content = {
        "format_version": FORMAT_VERSION,
        "program_version": checkpoint.version,
        "settings": checkpoint.settings.model_dump_json(),
        "steps": int(checkpoint.steps),
        "finished": int(checkpoint.finished),
        "ranks": checkpoint.ranks,
        "progress": _as_json(asdict(checkpoint.progress)),
        "facts": _as_json(checkpoint.fit.facts),
        "data": checkpoint.data.to_arrays(),
        "tables": checkpoint.tables,
        "state": checkpoint.state,
        **{group: getattr(checkpoint.fit, group) for group in _FIT_GROUPS},
    }
    with replacing(folder / NEWEST, keep_as=folder / PREVIOUS) as aside:
        write_sealed(aside, content)


def read_checkpoint(folder: Path | str) -> Checkpoint:
    """The newest whole checkpoint of a run. It is safe to call while the run is going."""
    folder = Path(folder)
    if not has_checkpoint(folder):
        raise InputError(f"{folder} holds no run: it has no {NEWEST}.")
    faults: list[str] = []
    for path in (folder / NEWEST, folder / PREVIOUS):
        try:
            return _checkpoint(read_sealed(path), path, faults)
        except FileNotFoundError:
            faults.append(f"{path} is missing")
        except DamagedError:
            faults.append(f"{path} is damaged")
        except OSError as error:
            raise MpimutselError(f"Cannot read {path}: {error.strerror}.") from None
    raise MpimutselError(
        f"{' and '.join(faults)}, so the run cannot be read. "
        "Restore a checkpoint from a backup, or start again in another output folder."
    )


def set_damaged_aside(folder: Path) -> None:
    """Keep a damaged newest checkpoint from taking the place of the whole one before it."""
    with writing(folder / DAMAGED):
        if (folder / NEWEST).exists():
            (folder / NEWEST).replace(folder / DAMAGED)


def _as_json(values: dict[str, Any]) -> str:
    return json.dumps(values, default=np.generic.item)


def _checkpoint(content: dict[str, Any], path: Path, faults: list[str]) -> Checkpoint:
    if content["format_version"] > FORMAT_VERSION:
        raise InputError(
            f"{path} has format {content['format_version']}, from the newer mpimutsel {content['program_version']}. "
            f"This is {VERSION}, which reads formats up to {FORMAT_VERSION}. Upgrade to open it."
        )
    return Checkpoint(
        settings=Settings.model_validate_json(content["settings"]),
        data=Dataset.from_arrays(content["data"]),
        fit=Fit(facts=json.loads(content["facts"]), **{group: content[group] for group in _FIT_GROUPS}),
        state=content["state"],
        steps=content["steps"],
        finished=bool(content["finished"]),
        version=content["program_version"],
        tables=content["tables"],
        progress=Progress(**json.loads(content["progress"])),
        ranks=content["ranks"],
        warning=f"{faults[0]}. Using the previous checkpoint, from step {content['steps']:,}." if faults else "",
    )
