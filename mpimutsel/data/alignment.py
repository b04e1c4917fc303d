"""Reading aligned nucleotide sequences in any format, and writing FASTA."""

import io
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from mpimutsel.data.genetic_code import CODONS
from mpimutsel.data.letters import GAPS, LETTERS
from mpimutsel.data.limits import check_size
from mpimutsel.data.names import refuse_repeats
from mpimutsel.data.nexus import is_nexus
from mpimutsel.data.nexus_alignment import parse_nexus
from mpimutsel.data.phylip import HEADER, letters_of, parse_phylip
from mpimutsel.data.text_file import about_file, library_errors, read_text
from mpimutsel.data.tree_file import TREE_LINE
from mpimutsel.data.wording import excerpt
from mpimutsel.errors import InputError

FASTA_START = re.compile(r"(?:\s*[;#][^\n]*\n)*\s*>")
CLUSTAL_START = re.compile(r"\s*(CLUSTAL|MUSCLE|PROBCONS|MSAPROBS|Kalign)")
TREE_START = re.compile(r"\s*(\[[^\]]*\]\s*)*\(")
NOT_A_LETTER = re.compile(f"[^{re.escape(LETTERS)}.]")
GAP_RUN = re.compile(f"[{re.escape(GAPS)}]+")
MATCH = ord(".")


@dataclass(frozen=True, eq=False)
class Alignment:
    path: Path
    titles: tuple[str, ...]
    """Each sequence's name. In FASTA it is the whole line, so a description may follow the name."""
    letters: np.ndarray
    """uint8 (sequence, column): upper-case ASCII, in whole codons."""


def read_alignment(path: Path) -> Alignment:
    """One or more coding sequences of equal length. The content decides the format."""
    with about_file(path):
        records, dots_are_matches = _parse(read_text(path))
        titles = tuple(title for title, _ in records)
        sequences = [sequence.upper() for _, sequence in records]
        del records
        if not any(sequences):
            raise InputError("holds no sequences.")
        if "" in titles:
            raise InputError(f"sequence {titles.index('') + 1} has no name.")
        check_size(len(titles), len(sequences[0]) // 3)
        refuse_repeats(titles, "sequence")
        _check_letters(titles, sequences)
        _check_lengths(titles, sequences)
        _check_frame(titles, sequences)
        letters = np.empty((len(titles), len(sequences[0])), np.uint8)
        for row, sequence in zip(letters, sequences, strict=True):
            row[:] = np.frombuffer(sequence.encode(), np.uint8)
        _fill_matches(titles, letters, dots_are_matches)
        return Alignment(path, titles, letters)


def write_fasta(path: Path, taxa: Sequence[str], codons: np.ndarray) -> None:
    """Write codon numbers (site, taxon). Any number above 63, such as MISSING, is written as a gap."""
    spelling = np.array([*CODONS, "---"], "S3")
    with open(path, "wb") as file:
        for name, sequence in zip(taxa, codons.T, strict=True):
            file.write(b">%s\n%s\n" % (name.encode(), spelling.take(sequence, mode="clip").tobytes()))


def _parse(text: str) -> tuple[list[tuple[str, str]], bool]:
    """The titles with their sequences, and whether the format defines `.` as a match."""
    if start := FASTA_START.match(text):
        return _parse_fasta(text, start.end() - 1), False
    if header := HEADER.match(text):
        return parse_phylip(text, header), True
    if is_nexus(text):
        return parse_nexus(text), False
    if CLUSTAL_START.match(text):
        return _parse_clustal(text), False
    if TREE_START.match(text):
        raise InputError("this looks like a tree, not an alignment. Were the two files swapped?")
    raise InputError(f"this is not FASTA, PHYLIP, PAML, NEXUS or Clustal. It starts with {excerpt(text.lstrip())}.")


def _parse_fasta(text: str, start: int) -> list[tuple[str, str]]:
    from Bio.SeqIO.FastaIO import SimpleFastaParser

    end = tree.start() if (tree := TREE_LINE.search(text, start)) else None
    # Files that were joined keep their byte-order marks.
    lines = (line.lstrip("\ufeff").lstrip() for line in text[start:end].split("\n"))
    records = SimpleFastaParser(line for line in lines if line and line[0] not in ";#")
    return [(title.strip(), "".join(sequence.split())) for title, sequence in records]


def _parse_clustal(text: str) -> list[tuple[str, str]]:
    from Bio import AlignIO

    # Biopython needs the sequences unbroken and in one column, and fails on trimmed conservation lines.
    body = re.sub(r"(?m)^[ \t*:.]+$", "", text.lstrip().partition("\n")[2]).strip()
    if not body:
        return []
    width = max(map(len, re.findall(r"(?m)^\S+", body)))
    text = "CLUSTAL\n\n" + re.sub(r"(?m)^(\S+)(.*)", lambda row: f"{row[1]:<{width}} {letters_of(row[2])}", body)
    with library_errors("a Clustal alignment"):
        return [(row.id, str(row.seq)) for row in AlignIO.read(io.StringIO(text), "clustal")]


def _check_letters(titles: Sequence[str], sequences: Sequence[str]) -> None:
    for title, sequence in zip(titles, sequences, strict=True):
        if wrong := NOT_A_LETTER.search(sequence):
            residues = re.sub("[^A-Z]", "", sequence)
            if len(re.sub("[ACGTUNX]", "", residues)) > len(residues) / 3:
                raise InputError(f"{title} looks like amino acids. Codon models need the coding nucleotides.")
            raise InputError(
                f"{title} has {wrong[0]!r} at column {wrong.start() + 1}, which is no nucleotide, IUPAC letter or gap."
            )


def _check_lengths(titles: Sequence[str], sequences: Sequence[str]) -> None:
    lengths = [len(sequence) for sequence in sequences]
    usual = Counter(lengths).most_common(1)[0][0]
    for title, length in zip(titles, lengths, strict=True):
        if length != usual:
            raise InputError(
                f"{title} has {length} nucleotides, but {titles[lengths.index(usual)]} has {usual}. "
                "Align the sequences, codon by codon."
            )


def _check_frame(titles: Sequence[str], sequences: Sequence[str]) -> None:
    width = len(sequences[0])
    if width % 3 == 0:
        return
    # A gap at either end of a sequence shifts nothing, so it is blamed last.
    breaks = [
        (gap.start() == 0 or gap.end() == width, gap.start(), row, len(gap[0]))
        for row, sequence in enumerate(sequences)
        for gap in GAP_RUN.finditer(sequence)
        if len(gap[0]) % 3
    ]
    advice = "No gap breaks the frame, so look for a partial codon at either end."
    if breaks:
        _, column, row, length = min(breaks)
        advice = (
            f"The first gap that breaks the frame is in {titles[row]}, at column {column + 1} "
            f"(site {column // 3 + 1}), of length {length}. Align the sequences codon by codon."
        )
    raise InputError(f"the alignment has {width} columns, which is no multiple of three. {advice}")


def _fill_matches(titles: Sequence[str], letters: np.ndarray, dots_are_matches: bool) -> None:
    """Replace each `.` by the first sequence's letter."""
    first = letters[0]
    for row, (title, sequence) in enumerate(zip(titles, letters, strict=True)):
        dots = sequence == MATCH
        if not dots.any():
            continue
        # Where dots stand for matches, no matching nucleotide is spelt out.
        spells_matches = np.isin(sequence[sequence == first], list(b"ACGTU")).any()
        if row == 0 or (spells_matches and not dots_are_matches):
            raise InputError(
                f"{title} has '.' at column {dots.argmax() + 1}, where it does not seem to mean "
                "'as in the first sequence'. If it is a gap, write '-'."
            )
        sequence[dots] = first[dots]
