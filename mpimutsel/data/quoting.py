"""The quotes and [comments] that Newick and NEXUS share."""

import re

from mpimutsel.errors import InputError

# A quote mark opens a label only at the label's start: Cote_d'Ivoire needs none.
QUOTED = r"""'(?<![^\s(),;=\]]')(?:[^'\n]|'')*+'|"(?<![^\s(),;=\]]")[^"\n]*+\""""
NEEDS_QUOTES = re.compile(r"""[\s()\[\]{}:;,='"\\]""")
COMMENT_OR_QUOTED = re.compile(rf"\[|{QUOTED}")
BRACKET = re.compile(r"[\[\]]")


def quoted(label: str) -> str:
    return "'" + label.replace("'", "''") + "'" if NEEDS_QUOTES.search(label) else label


def unquoted(word: str) -> str:
    return word[1:-1].replace(word[0] * 2, word[0]) if re.fullmatch(QUOTED, word) else word


def without_comments(text: str) -> str:
    """Each comment becomes a space. Comments may hold comments, and quotes may hold brackets."""
    pieces = []
    start = at = 0
    while found := COMMENT_OR_QUOTED.search(text, at):
        at = found.end()
        if found[0] == "[":
            pieces.append(text[start : found.start()])
            start = at = _comment_end(text, found.start())
    return " ".join([*pieces, text[start:]])


def _comment_end(text: str, start: int) -> int:
    depth = 0
    for bracket in BRACKET.finditer(text, start):
        depth += 1 if bracket[0] == "[" else -1
        if depth == 0:
            return bracket.end()
    line = text.count("\n", 0, start) + 1
    raise InputError(f"the [comment] that opens on line {line} is never closed. Is the file cut short?")
