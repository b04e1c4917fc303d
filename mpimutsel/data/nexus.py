"""Splitting a NEXUS file into its commands.

DendroPy never returns from some blocks that other programs add, so the readers hand it only what they need.
"""

import re
from collections.abc import Iterator

from mpimutsel.data.quoting import QUOTED, unquoted, without_comments

START = re.compile(r"\s*(?:\[[^\]]*\]\s*)*#nexus", re.IGNORECASE)
COMMAND = re.compile(rf"""([^\s;]+)((?:[^;'"]++|{QUOTED}|['"])*+)""")


def is_nexus(text: str) -> bool:
    return START.match(text) is not None


def commands(text: str, *blocks: str) -> Iterator[tuple[str, str]]:
    """The name, in lower case, and the rest of each command in these blocks."""
    block = ""
    for command in COMMAND.finditer(without_comments(START.sub(lambda start: start[0][:-6], text, count=1))):
        name = command[1].lower()
        if name == "begin":
            block = command[2].strip().lower()
        elif block in blocks:
            yield name, command[2]


def words(text: str) -> list[str]:
    return [unquoted(word) for word in re.findall(rf"{QUOTED}|\S+", text)]
