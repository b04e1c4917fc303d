"""Reading NEXUS alignments."""

import re
from itertools import cycle
from string import ascii_uppercase
from typing import Any

from mpimutsel.data.letters import IUPAC, LETTERS
from mpimutsel.data.limits import check_size, require_memory
from mpimutsel.data.names import refuse_repeats
from mpimutsel.data.nexus import commands, words
from mpimutsel.data.quoting import QUOTED, quoted
from mpimutsel.data.wording import counted, excerpt
from mpimutsel.errors import InputError

OPTION = re.compile(rf"(\w+)(?:\s*=\s*({QUOTED}|\S+))?")
UNKNOWN_SYMBOL = re.compile(r"Unrecognized character state symbol.*: ('.+')")
# Any letter passes, so that those of NEXUS are judged like those of the other formats.
SYMBOLS = ascii_uppercase + "!~*."
MEMORY_PER_LETTER = 30


def parse_nexus(text: str) -> list[tuple[str, str]]:
    options: dict[str, str] = {}
    names, matrices = [], []
    for command, rest in commands(text, "taxa", "data", "characters"):
        if command in ("dimensions", "format"):
            options |= {key.lower(): value.strip("'\"").upper() for key, value in OPTION.findall(rest)}
        elif command == "taxlabels":
            names = words(rest)
        elif command == "matrix":
            matrices.append(rest)
    if not matrices:
        raise InputError("this NEXUS file holds no alignment. Is it a tree, or cut short?")
    if len(matrices) > 1:
        raise InputError(f"holds {len(matrices)} alignments. Give each a file of its own.")
    if "transpose" in options:
        raise InputError("its matrix is transposed. Save it with a row for each sequence.")
    matrix = matrices[0].replace("\N{NO-BREAK SPACE}", " ")
    if "nolabels" in options or options.get("labels") == "NO":
        # HyPhy writes this: the rows follow the order of TAXLABELS.
        rows = filter(str.strip, matrix.split("\n"))
        matrix = "\n".join(f"{quoted(name)} {row}" for name, row in zip(cycle(names), rows))
    return _read_matrix(matrix, options)


def _read_matrix(matrix: str, options: dict[str, str]) -> list[tuple[str, str]]:
    from mpimutsel.data.dendropy_reading import IndexedTaxa, read_matrix

    count, width = _dimension(options, "ntax"), _dimension(options, "nchar")
    check_size(count, width // 3)
    require_memory(len(matrix) * MEMORY_PER_LETTER, "reading it")
    own_symbols = {options.get(key, "-"): meaning for key, meaning in (("gap", "-"), ("missing", "?"))}
    meanings = {symbol: meaning for symbol, meaning in own_symbols.items() if symbol not in LETTERS}
    symbols = "".join(dict.fromkeys(SYMBOLS + "".join(meanings)))
    layout = "interleave" if options.get("interleave", "NO") != "NO" else ""
    block = (
        f"dimensions ntax={count} nchar={width}; "
        f'format datatype=standard symbols="{symbols}" matchchar={options.get("matchchar") or "^"} {layout}; matrix '
    )
    taxa = IndexedTaxa()
    try:
        rows = read_matrix(f"#nexus begin data; {block}{matrix}\n; end;", taxa)
    except InputError as error:
        if not taxa.asked_for:
            raise
        refuse_repeats(taxa.asked_for[:count], "sequence")
        fault = UNKNOWN_SYMBOL.sub(r"\1 is no nucleotide, IUPAC letter or gap", str(error))
        raise InputError(
            f"{fault} Check the sequence {excerpt(taxa.asked_for[-1])} against ntax and nchar, "
            "and quote names that hold spaces or punctuation."
        ) from None
    refuse_repeats(taxa.asked_for[:count], "sequence")
    if len(rows) != count:
        raise InputError(f"ntax promises {counted(count, 'sequence')}, but there are {len(rows)}.")
    for taxon, row in rows.items():
        if len(row) != width:
            raise InputError(f"nchar promises {width} nucleotides, but {taxon.label} has {len(row)}.")
    spelling = {state: meanings.get(state.symbol) or _letter(state) for state in rows.default_state_alphabet}
    return [(taxon.label, "".join(map(spelling.__getitem__, row))) for taxon, row in rows.items()]


def _dimension(options: dict[str, str], name: str) -> int:
    if not re.fullmatch("[0-9]{1,12}", options.get(name, "")):
        raise InputError(f"its DIMENSIONS command needs a number for {name}.")
    return int(options[name])


def _letter(state: Any) -> str:
    """A set such as {A G} becomes its IUPAC letter."""
    if state.symbol:
        return str(state.symbol)
    nucleotides = {nucleotide for symbol in state.fundamental_symbols for nucleotide in IUPAC.get(symbol, "ACGT")}
    return next((letter for letter, fitting in IUPAC.items() if set(fitting) == nucleotides), "N")
