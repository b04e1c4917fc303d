"""Pieces of the messages about input."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches


def nearest(word: str, choices: Iterable[str]) -> str:
    """The choice most like the word, whatever the letter case."""
    by_folded = {choice.casefold(): choice for choice in choices}
    return by_folded[get_close_matches(word.casefold(), by_folded, n=1, cutoff=0)[0]]


def some_of(names: Sequence[str], most: int = 5) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def excerpt(text: str, most: int = 40) -> str:
    return repr(text if len(text) <= most else text[:most] + "...")
