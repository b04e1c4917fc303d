"""From letters to codons under a genetic code, with the rules for ambiguity, gaps and stops."""

from collections.abc import Sequence
from functools import cache
from itertools import product

import numpy as np

from mpimutsel.data.dataset import MISSING
from mpimutsel.data.genetic_code import NUCLEOTIDES, GeneticCode, code_names, genetic_code
from mpimutsel.data.letters import GAPS, IUPAC
from mpimutsel.data.wording import counted, some_of
from mpimutsel.errors import InputError

ANY_CODON = 2**64 - 1


def read_codons(
    letters: np.ndarray, taxa: Sequence[str], code: GeneticCode, stop_codons: str = "refuse"
) -> tuple[np.ndarray, np.ndarray, list[str]]:
    """`codons` and `codon_sets` as Dataset holds them, and lines that say what was read as missing."""
    spellings = _spellings(letters)
    allowed = _spelling_sets() & np.uint64(code.sense_set)
    in_use = np.zeros(len(allowed), bool)
    final_stops = inner_stops = 0
    first_inner_stop = None
    inner_spellings = np.zeros(len(allowed), int)
    is_stop, has_data = allowed == 0, _spelling_sets() != ANY_CODON
    for taxon, row in enumerate(spellings):
        in_use[row] = True
        inner = row[: len(row) - 1 - has_data[row][::-1].argmax()]
        inner_spellings += np.bincount(inner, minlength=len(allowed))
        sites = np.flatnonzero(is_stop[inner])
        if len(sites) and first_inner_stop is None:
            first_inner_stop = taxon, sites[0]
        inner_stops += len(sites)
        final_stops += int(is_stop[row[len(inner)]])

    notes = [f"Read {counted(final_stops, 'final stop codon')} as missing."] if final_stops else []
    if first_inner_stop is not None:
        taxon, site = first_inner_stop
        codon = letters[taxon, 3 * site : 3 * site + 3].tobytes().decode()
        where = f"{taxa[taxon]} has the stop codon {codon} at site {site + 1}"
        if stop_codons != "missing":
            raise InputError(
                f"{where} (columns {3 * site + 1}-{3 * site + 3}), under genetic code {code.number} ({code.name}). "
                f"The alignment has {counted(inner_stops, 'inner stop')}. {_other_codes(inner_spellings, inner_stops)} "
                "To read stops as missing data, set stop_codons: missing."
            )
        notes.append(f"Read {counted(inner_stops, 'inner stop codon')} as missing. The first: {where}.")

    allowed[is_stop] = code.sense_set
    numbers = {1 << codon: codon for codon in range(MISSING)} | {code.sense_set: MISSING}
    for codon_set in np.unique(allowed[in_use]).tolist():
        numbers.setdefault(codon_set, len(numbers))
    number = np.array([numbers.get(codon_set, MISSING) for codon_set in allowed.tolist()], np.uint16)
    codon_sets = np.array(list(numbers), np.uint64) & np.uint64(code.sense_set)
    for row in spellings:
        row[:] = number[row]
    return np.ascontiguousarray(spellings.T), codon_sets, notes


def is_residue(sequence: np.ndarray) -> np.ndarray:
    """For each codon of one sequence's letters, whether it is more than gaps."""
    is_letter = np.isin(sequence, list(GAPS.encode()), invert=True, kind="table")
    return np.asarray(is_letter[0::3] | is_letter[1::3] | is_letter[2::3])


def _spellings(letters: np.ndarray) -> np.ndarray:
    """uint16 (sequence, site): four bits for each position of a codon, one for each nucleotide that fits."""
    bits = np.zeros(256, np.uint16)
    for letter, nucleotides in IUPAC.items():
        bits[ord(letter)] = sum(1 << NUCLEOTIDES.index(nucleotide) for nucleotide in nucleotides)
    spellings = np.empty((len(letters), letters.shape[1] // 3), np.uint16)
    for row, sequence in zip(spellings, letters, strict=True):
        fits = bits[sequence]
        row[:] = fits[0::3] << 8 | fits[1::3] << 4 | fits[2::3]
    return spellings


@cache
def _spelling_sets() -> np.ndarray:
    """For each spelling, the codons that fit it, one bit each. All fit one with a gap."""
    spelling = np.arange(16**3, dtype=np.uint64)
    sets = np.zeros_like(spelling)
    for codon, (first, second, third) in enumerate(product(range(4), repeat=3)):
        sets |= (spelling >> 8 + first & spelling >> 4 + second & spelling >> third & 1) << codon
    sets[sets == 0] = ANY_CODON
    return sets


def _other_codes(inner_spellings: np.ndarray, inner_stops: int) -> str:
    """From how often each spelling occurs before a sequence's last codon."""
    stops = {
        f"{code.number} ({code.name})": inner_spellings[_spelling_sets() & np.uint64(code.sense_set) == 0].sum()
        for code in map(genetic_code, code_names())
    }
    if fitting := [name for name, count in stops.items() if count == 0]:
        return f"It has none under genetic_code {', '.join(fitting)}."
    # Joined mitochondrial genes keep a few stops under their own code.
    if better := [f"{count:,} under {name}" for name, count in stops.items() if count * 20 < inner_stops]:
        return f"It has some under every genetic_code, but only {some_of(better)}."
    return "It has some under every genetic code, so check the reading frame."
