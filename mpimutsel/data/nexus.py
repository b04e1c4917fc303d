"""Reading NEXUS alignments."""

import re
from string import ascii_uppercase
from typing import Any

from mpimutsel.data.letters import IUPAC
from mpimutsel.data.names import refuse_repeats
from mpimutsel.data.wording import counted, excerpt
from mpimutsel.errors import InputError

FORMAT = re.compile(r"(?i)(?<=[;\]])(\s*format)\s([^;]*)")
ALPHABET = re.compile(r"""(?i)\b(?:datatype|symbols|gap|missing)\s*=\s*(?:"[^"]*"|\S+)""")
# Any letter passes, so that those of NEXUS are judged like those of the other formats.
OPEN_ALPHABET = f'datatype=standard symbols="{ascii_uppercase}!~*." matchchar=^'
TAXON_COUNT = re.compile(r"(?i)\bntax\s*=\s*(\d{1,12})")


def is_nexus(text: str) -> bool:
    return re.match(r"\s*#nexus", text, re.IGNORECASE) is not None


def parse_nexus(text: str) -> list[tuple[str, str]]:
    from mpimutsel.data.dendropy_reading import IndexedTaxa, read_matrices

    promised = int(count[1]) if (count := TAXON_COUNT.search(text)) else 0
    text = FORMAT.sub(lambda command: f"{command[1]} {OPEN_ALPHABET} {ALPHABET.sub('', command[2])}", text)
    taxa = IndexedTaxa()
    try:
        matrices = read_matrices(text, taxa)
    except InputError as error:
        if not taxa.asked_for:
            raise
        refuse_repeats(taxa.asked_for[:promised], "sequence")
        raise InputError(f"{error} Check the sequence {excerpt(taxa.asked_for[-1])} against ntax and nchar.") from None
    refuse_repeats(taxa.asked_for[:promised], "sequence")
    if not matrices:
        raise InputError("this NEXUS file holds no alignment. Is it a tree?")
    if len(matrices) > 1:
        raise InputError(f"holds {len(matrices)} alignments. Give each a file of its own.")
    if len(matrices[0]) != promised:
        raise InputError(f"ntax promises {counted(promised, 'sequence')}, but there are {len(matrices[0])}.")
    return [
        (taxon.label, "".join([state.symbol or _letter_of_set(state) for state in row]))
        for taxon, row in matrices[0].items()
    ]


def _letter_of_set(state: Any) -> str:
    """The IUPAC letter for a set such as {A G}."""
    nucleotides = {nucleotide for symbol in state.fundamental_symbols for nucleotide in IUPAC.get(symbol, "ACGT")}
    return next((letter for letter, fitting in IUPAC.items() if set(fitting) == nucleotides), "N")
