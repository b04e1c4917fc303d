"""The dotted keys, derived from the schema."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from mpimutsel.settings.schema import Settings
from mpimutsel.settings.values import Section


def _walk(section: type[Section], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, field in section.model_fields.items():
        yield prefix + name, field.annotation
        if isinstance(field.annotation, type) and issubclass(field.annotation, Section):
            yield from _walk(field.annotation, f"{prefix}{name}.")


KEYS = dict(_walk(Settings))
"""The type of each key, sections included."""
CHOICE_KEYS = {key for key, kind in KEYS.items() if get_origin(kind) is Literal}
PATH_KEYS = {key for key, kind in KEYS.items() if Path in get_args(kind)}
