"""Writing a file so that a kill or a full disk leaves either the old one or the new one."""

import json
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from mpimutsel.errors import MpimutselError

HIDDEN = ".mpimutsel-"
"""Starts the name of every file that is only there for the program's bookkeeping."""
_UNFINISHED = f"{HIDDEN}part-"


@contextmanager
def writing(path: Path) -> Iterator[None]:
    """Say in plain words why a file or folder could not be written."""
    try:
        yield
    except OSError as error:
        raise MpimutselError(f"Cannot write {path}: {error.strerror or error}.") from None


@contextmanager
def replacing(path: Path, keep_as: Path | None = None) -> Iterator[Path]:
    """Give a path to write to, with the same suffix. Once the block ends well, that file becomes `path`.

    The file that was there before becomes `keep_as`.
    """
    aside = path.with_name(f"{_UNFINISHED}{secrets.token_hex(4)}{path.suffix}")
    try:
        with writing(path):
            yield aside
            _flush_to_disk(aside)
            if keep_as and path.exists():
                path.replace(keep_as)
            aside.replace(path)
            with suppress(OSError):  # Some network file systems cannot sync a folder.
                _flush_to_disk(path.parent)
    finally:
        with suppress(OSError):
            aside.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as aside:
        # A file's name, which may be quoted in the text, need not be valid Unicode.
        aside.write_text(text, encoding="utf-8", errors="replace")


def write_json(path: Path, content: dict[str, Any]) -> None:
    write_text(path, json.dumps(content, indent=2, allow_nan=False) + "\n")


def make_folder(folder: Path) -> Path:
    with writing(folder):
        folder.mkdir(parents=True, exist_ok=True)
    return folder


def remove_unfinished(folder: Path) -> None:
    """Clear away what a killed process was writing."""
    for path in folder.rglob(f"{_UNFINISHED}*"):
        path.unlink(missing_ok=True)


def _flush_to_disk(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
