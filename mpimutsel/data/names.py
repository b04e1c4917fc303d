"""When two names are the same."""

import unicodedata
from collections.abc import Iterable

from mpimutsel.errors import InputError


def name_key(name: str) -> str:
    """Equal for names that differ only in spaces against underscores, or in how an accent is encoded."""
    return unicodedata.normalize("NFC", "_".join(name.split()))


def refuse_repeats(names: Iterable[str], kind: str) -> None:
    first_place: dict[str, int] = {}
    for place, name in enumerate(names, 1):
        first = first_place.setdefault(name_key(name), place)
        if first != place:
            raise InputError(f"{kind}s {first} and {place} are both named {name}. Give each its own name.")
