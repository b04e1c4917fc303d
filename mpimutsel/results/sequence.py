"""Finding the sequence that a user names, and its place on the alignment's sites."""

import os
from pathlib import Path
from typing import NamedTuple

import numpy as np

from mpimutsel.data.alignment import read_alignment
from mpimutsel.data.codon_reading import is_residue, read_codons
from mpimutsel.data.dataset import MISSING, Dataset
from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.data.names import name_key
from mpimutsel.data.text_file import about_file
from mpimutsel.data.tip_values import amino_acid_counts
from mpimutsel.data.wording import nearest
from mpimutsel.errors import InputError

# Unrelated proteins reach about a fifth once they are aligned.
_LEAST_IDENTITY = 0.35


class PlacedSequence(NamedTuple):
    """The unambiguous codons that have a site."""

    site: np.ndarray
    """From 0."""
    residue: np.ndarray
    """The sequence's own numbers, from 1."""
    codon: np.ndarray


def find_sequence(data: Dataset, name_or_file: str | Path) -> PlacedSequence:
    """A taxon's name wins over a file of the same name."""
    keys = [name_key(taxon) for taxon in data.taxa]
    if isinstance(name_or_file, str) and name_key(name_or_file) in keys:
        taxon = keys.index(name_key(name_or_file))
        with about_file(name_or_file):
            return _placed(np.arange(data.sites), data.codons[:, taxon], data.residues_of(taxon))
    if os.path.exists(name_or_file):
        return _read_sequence(data, Path(name_or_file))
    raise InputError(
        f"{str(name_or_file)!r} is neither a file nor a taxon of the run. "
        f"The nearest taxon is {nearest(str(name_or_file), data.taxa)!r}."
    )


def _placed(site: np.ndarray, codon: np.ndarray, has_residue: np.ndarray) -> PlacedSequence:
    if not (codon < MISSING).any():
        raise InputError("has no unambiguous codon to score.")
    kept = (site >= 0) & (codon < MISSING)
    return PlacedSequence(site[kept], np.cumsum(has_residue)[kept], codon[kept].astype(int))


def _read_sequence(data: Dataset, path: Path) -> PlacedSequence:
    """A sequence with gaps that has the alignment's length is taken as aligned. Any other is aligned here."""
    alignment = read_alignment(path)
    with about_file(path):
        if len(alignment.titles) > 1:
            raise InputError(f"holds {len(alignment.titles)} sequences. Give a file with one.")
        codon = read_codons(alignment.letters, alignment.titles, data.code, "missing")[0][:, 0]
        has_residue, counts = is_residue(alignment.letters[0]), amino_acid_counts(data)
        placings = [_placed(np.arange(data.sites), codon, has_residue)] if len(codon) == data.sites else []
        # Without gaps, the lengths may agree by chance.
        if has_residue.all() or not placings:
            site = _align(np.append(data.code.amino_acid, -1).take(codon[has_residue], mode="clip"), counts)
            placings.append(_placed(site, codon[has_residue], has_residue[has_residue]))
        matches = [np.count_nonzero(counts[x.site, data.code.amino_acid[x.codon]]) for x in placings]
        identity = max(matches) / min(np.count_nonzero(codon < MISSING), np.count_nonzero(counts.any(axis=1)))
        if identity < _LEAST_IDENTITY:
            raise InputError(
                f"only {identity:.0%} of its amino acids occur at their sites in the run's alignment. "
                "Is it the same gene, and in frame?"
            )
        return placings[np.argmax(matches)]


def _align(amino_acids: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """The site of each amino acid (-1 is unknown), or -1 for an insertion, by alignment to the consensus."""
    from Bio.Align import PairwiseAligner

    letter = np.array([*AMINO_ACIDS, "X"])
    consensus = "".join(letter[np.where(counts.any(axis=1), counts.argmax(axis=1), -1)])
    site = np.full(len(amino_acids), -1)
    if len(amino_acids):
        aligner = PairwiseAligner(scoring="blastp", mode="global", end_gap_score=-0.1)
        for on_sites, own in zip(*aligner.align(consensus, "".join(letter[amino_acids]))[0].aligned, strict=True):
            site[slice(*own)] = range(*on_sites)
    return site
