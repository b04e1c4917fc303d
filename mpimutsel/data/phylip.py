"""Reading PHYLIP and PAML alignments.

Nothing in such a file says which dialect it is in, and no library reads them all. So each layout is tried
with each way of ending a name, and the header's two counts tell which was meant.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass

from mpimutsel.data.letters import LETTERS
from mpimutsel.data.limits import check_size
from mpimutsel.data.wording import counted, excerpt
from mpimutsel.errors import InputError

HEADER = re.compile(r"\s*(\d{1,12})[ \t]+(\d{1,12})((?:[ \t]+[^\s\d(][^\n]*)?)[ \t]*(?:\n|$)")
OPTIONS = re.compile(r"(?:\s+[A-Z]{1,3})*\s*")
ONLY_LETTERS = re.compile(f"[{re.escape(LETTERS)}.]*", re.IGNORECASE)
ENDS_IN_SEQUENCE = re.compile(r"[ACGTUN?.-]{9}$", re.IGNORECASE)

Splitter = Callable[[str], tuple[str, str]]


@dataclass
class Reading:
    records: list[tuple[str, str]]
    rest: list[str]
    """The lines after the last sequence."""


def parse_phylip(text: str, header: re.Match[str]) -> list[tuple[str, str]]:
    taxa, width, options = int(header[1]), int(header[2]), header[3].upper()
    if not OPTIONS.fullmatch(options):
        options = ""  # A title.
    check_size(taxa, width // 3)
    if "P" in options:
        raise InputError("holds site patterns (PAML's option P). Give the alignment itself.")
    # PAML lets > start a name.
    lines = [kept for line in text[header.end() :].split("\n") if (kept := line.removeprefix(">").rstrip())]
    if lines and lines[0].lstrip().startswith("("):
        raise InputError("this looks like a tree, not an alignment. Were the two files swapped?")
    if "G" in options:
        lines = _without_gene_marks(lines)

    layouts = [_interleaved] if "I" in options else [_sequential] if "S" in options else [_sequential, _interleaved]
    best = [_best_reading(layout, lines, taxa, width) for layout in layouts]
    best.sort(key=lambda reading: _merit(reading, width), reverse=True)
    _check_against_header(best[0], taxa, width)
    if _merit(best[0], width) == _merit(best[-1], width) and best[0].records != best[-1].records:
        raise InputError("could be sequential or interleaved. Add S or I to the end of its first line.")
    return best[0].records


def _without_gene_marks(lines: list[str]) -> list[str]:
    """Option G is followed by `G <genes>` and their lengths, or else by lines with each site's gene."""
    if not lines or not re.fullmatch(r"\s*G[\s\d]+", lines[0]):
        return lines
    start = 1
    while len(lines[0].split()) == 2 and start < len(lines) and not letters_of(lines[start]):
        start += 1
    return lines[start:]


def _name_to_two_spaces(line: str) -> tuple[str, str]:
    name, _, rest = line.strip().replace("\t", "  ").partition("  ")
    return name, rest


def _name_to_space(line: str) -> tuple[str, str]:
    name, *rest = line.split(maxsplit=1)
    return name, "".join(rest)


def _name_of_ten_columns(line: str) -> tuple[str, str]:
    return line[:10].strip(), line[10:]


def letters_of(line: str) -> str:
    """Without spaces, and without the running count that may end a line."""
    words = line.split()
    while words and words[-1].isdigit():
        words.pop()
    return "".join(words)


def _sequential(lines: list[str], taxa: int, width: int, split: Splitter) -> Reading:
    records: list[tuple[str, str]] = []
    at = 0
    while at < len(lines) and len(records) < taxa:
        name, rest = split(lines[at])
        at += 1
        pieces = [letters_of(rest)]
        lacking = width - len(pieces[0])
        while lacking > 0 and at < len(lines):
            piece = letters_of(lines[at])
            if len(piece) > lacking and lacking < width:
                break
            pieces.append(piece)
            lacking -= len(piece)
            at += 1
        records.append((name, "".join(pieces)))
    return Reading(records, lines[at:])


def _interleaved(lines: list[str], taxa: int, width: int, split: Splitter) -> Reading:
    """Also PAML's form, whose first block has names alone, and the one that repeats names in each block."""
    first_block = [split(line) for line in lines[:taxa]]
    names = [name for name, _ in first_block]
    pieces = [[letters_of(rest)] for _, rest in first_block]
    later = [line for line in lines[taxa:] if not line.strip().isdigit()]
    repeats_names = [split(line)[0] for line in later[:taxa]] == names
    at = 0
    lacking = width - len(pieces[0][0]) if pieces else 0
    while lacking > 0 and at < len(later):
        for row, line in zip(pieces, later[at : at + taxa], strict=False):
            row.append(letters_of(split(line)[1] if repeats_names else line))
        lacking -= len(pieces[0][-1])
        at += taxa
    return Reading([(name, "".join(row)) for name, row in zip(names, pieces, strict=True)], later[at:])


def _best_reading(layout: Callable[..., Reading], lines: list[str], taxa: int, width: int) -> Reading:
    splitters = (_name_to_two_spaces, _name_to_space, _name_of_ten_columns)
    return max((layout(lines, taxa, width, split) for split in splitters), key=lambda x: _merit(x, width))


def _merit(reading: Reading, width: int) -> tuple[int, int]:
    """How many sequences are as long as the header says, and how many hold only nucleotides."""
    sequences = [sequence for _, sequence in reading.records if sequence]
    return (
        sum(len(sequence) == width for sequence in sequences),
        sum(ONLY_LETTERS.fullmatch(sequence) is not None for sequence in sequences),
    )


def _check_against_header(reading: Reading, taxa: int, width: int) -> None:
    for name, sequence in reading.records:
        if len(sequence) != width:
            raise InputError(
                f"the first line promises {counted(taxa, 'sequence')} of {width} nucleotides, "
                f"but {excerpt(name)} has {len(sequence)}."
            )
    promise = f"the first line promises {counted(taxa, 'sequence')}"
    if len(reading.records) < taxa:
        raise InputError(f"{promise}, but there are {len(reading.records)}. Is the file cut short?")
    # PAML lets notes follow the data, but a sequence must never be taken for one.
    if not reading.rest or reading.rest[0].startswith("//"):
        return
    if HEADER.match(reading.rest[0]):
        raise InputError("holds more than one alignment. Give each a file of its own.")
    if any(ENDS_IN_SEQUENCE.search(letters_of(line)) for line in reading.rest[:2]):
        raise InputError(f"{promise} of {width} nucleotides, but more follows: {excerpt(reading.rest[0])}.")
