"""An alignment and its tree, checked and matched."""

from dataclasses import dataclass

import numpy as np

from mpimutsel.data.genetic_code import GeneticCode
from mpimutsel.data.tree import Tree

MISSING = 64


@dataclass(frozen=True, eq=False)
class Dataset:
    code: GeneticCode
    tree: Tree
    taxa: tuple[str, ...]
    codons: np.ndarray
    """uint16 (site, taxon): a codon's own number, MISSING, or above that an ambiguous codon."""
    codon_sets: np.ndarray
    """uint64 for each value in `codons`: the sense codons that it allows, one bit each."""

    @property
    def sites(self) -> int:
        return len(self.codons)

    @property
    def site_has_data(self) -> np.ndarray:
        return np.asarray((self.codons != MISSING).any(axis=1))
