"""A genetic code's point mutations, listed in the ways that kernels walk through them."""

import numpy as np

from mpimutsel.accelerate.record import IndexTable, Indices, Record
from mpimutsel.data.genetic_code import STOP, GeneticCode
from mpimutsel.process.codons import NEIGHBOUR, NEW_NUCLEOTIDE, OLD_NUCLEOTIDE, is_allowed, is_nonsynonymous

# No NCBI code has more pairs of amino acids one mutation apart. The standard code has 75.
MAX_PAIRS = 88
MAX_STEPS = 2 * MAX_PAIRS


class Changes(Record):
    """A mutation is numbered 4 x old nucleotide + new. A step is a pair in one direction: 2 x pair from its
    first amino acid to its second, and one more for the way back."""

    amino_acid: Indices
    """For each codon; 0 for a stop."""
    sense_set: int
    mutation: IndexTable
    """(flip, codon); 0, which changes nothing, to or from a stop."""
    mutation_between: IndexTable
    """(codon, codon), likewise, and 0 for codons that are not neighbours."""
    pairs: IndexTable
    step_between: IndexTable
    """(amino acid, amino acid), or -1."""
    step: IndexTable
    """(flip, codon), or MAX_STEPS unless the change is nonsynonymous."""
    neighbours: IndexTable
    """For each amino acid, those one mutation away, then -1."""
    nonsynonymous: IndexTable
    """Rows of codon, mutation and step, sorted by codon."""
    synonymous: IndexTable
    """Rows of codon and mutation."""


def list_changes(code: GeneticCode) -> Changes:
    allowed, nonsynonymous = is_allowed(code), is_nonsynonymous(code)
    mutation = (4 * OLD_NUCLEOTIDE + NEW_NUCLEOTIDE) * allowed
    mutation_between = np.zeros((64, 64), int)
    mutation_between[np.arange(64), NEIGHBOUR] = mutation

    codon, flip = np.nonzero(nonsynonymous.T)
    old, new = code.amino_acid[codon], code.amino_acid[NEIGHBOUR[flip, codon]]
    pairs = np.unique(np.column_stack([old, new])[old < new], axis=0)
    step_between = np.full((20, 20), -1)
    step_between[pairs[:, 0], pairs[:, 1]] = 2 * np.arange(len(pairs))
    step_between[pairs[:, 1], pairs[:, 0]] = 2 * np.arange(len(pairs)) + 1
    silent_codon, silent_flip = np.nonzero((allowed & ~nonsynonymous).T)
    return Changes(
        amino_acid=np.where(code.amino_acid == STOP, 0, code.amino_acid),
        sense_set=int(np.uint64(code.sense_set).view(np.int64)),
        mutation=mutation,
        mutation_between=mutation_between,
        pairs=pairs,
        step_between=step_between,
        step=np.where(nonsynonymous, step_between[code.amino_acid, code.amino_acid[NEIGHBOUR]], MAX_STEPS),
        neighbours=-np.sort(-np.where(step_between >= 0, np.arange(20), -1), axis=1),
        nonsynonymous=np.column_stack([codon, mutation[flip, codon], step_between[old, new]]),
        synonymous=np.column_stack([silent_codon, mutation[silent_flip, silent_codon]]),
    )
