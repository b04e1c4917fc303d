"""An alignment and its tree, checked and matched."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from mpimutsel.data.genetic_code import GeneticCode
from mpimutsel.data.tree import Tree
from mpimutsel.data.user_tree import UserTree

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
    user_tree: UserTree | None = None
    """The rooting and labels to write trees with. Without it, they are those of `tree` and `taxa`."""
    notes: tuple[str, ...] = ()
    """Lines for the log: what was pruned or masked."""
    residue_bits: np.ndarray | None = None
    """Packed (taxon, site): the codons that are not gaps. Without it, every missing codon is a gap."""

    @property
    def sites(self) -> int:
        return len(self.codons)

    @property
    def site_has_data(self) -> np.ndarray:
        return np.asarray((self.codons != MISSING).any(axis=1))

    def residues_of(self, taxon: int) -> np.ndarray:
        """The sites that count in a sequence's own numbering: NNN is missing, but is a residue."""
        return np.unpackbits(self._residue_bits()[taxon], count=self.sites).astype(bool)

    def newick(self, lengths: np.ndarray) -> str:
        """The user's topology and labels, with one length for each node of `tree`."""
        return self.tree_to_write().newick(lengths)

    def to_arrays(self) -> dict[str, np.ndarray | str | int]:
        """Everything, as values that netCDF can store. Lists of names are JSON."""
        user_tree = self.tree_to_write()
        return {
            "code_number": self.code.number,
            "code_name": self.code.name,
            "code_amino_acid": self.code.amino_acid,
            "tree_parent": self.tree.parent,
            "tree_length": self.tree.length,
            "taxon_node": self.tree.taxon_node,
            "taxa": json.dumps(self.taxa),
            "codons": self.codons,
            "codon_sets": self.codon_sets,
            "user_tree_parent": user_tree.parent,
            "user_tree_length": user_tree.length,
            "user_tree_labels": json.dumps(user_tree.labels),
            "notes": json.dumps(self.notes),
            "residue_bits": self._residue_bits(),
        }

    @classmethod
    def from_arrays(cls, stored: Mapping[str, Any]) -> "Dataset":
        """The inverse of `to_arrays`."""
        taxa, labels, notes = (tuple(json.loads(stored[key])) for key in ("taxa", "user_tree_labels", "notes"))
        return cls(
            GeneticCode(int(stored["code_number"]), str(stored["code_name"]), stored["code_amino_acid"]),
            Tree(stored["tree_parent"], stored["tree_length"], stored["taxon_node"], taxa),
            taxa,
            stored["codons"],
            stored["codon_sets"],
            UserTree(stored["user_tree_parent"], stored["user_tree_length"], labels),
            notes,
            stored["residue_bits"],
        )

    def tree_to_write(self) -> UserTree:
        return self.user_tree or UserTree.from_tree(self.tree, self.taxa)

    def _residue_bits(self) -> np.ndarray:
        return np.packbits(self.codons.T != MISSING, axis=1) if self.residue_bits is None else self.residue_bits
