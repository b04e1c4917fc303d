"""From files to a checked data set."""

from pathlib import Path

import numpy as np

from mpimutsel.data import genetic_code as codes
from mpimutsel.data.alignment import Alignment, read_alignment
from mpimutsel.data.codon_reading import is_residue, read_codons
from mpimutsel.data.dataset import MISSING, Dataset
from mpimutsel.data.matching import match_tree
from mpimutsel.data.text_file import about_file
from mpimutsel.data.tree import Tree
from mpimutsel.data.tree_file import read_tree
from mpimutsel.data.user_tree import UserTree
from mpimutsel.data.wording import counted, some_of
from mpimutsel.errors import InputError


def read_dataset(alignment: Path, tree: Path, genetic_code: int = 1, stop_codons: str = "refuse") -> Dataset:
    return build_dataset(read_alignment(alignment), read_tree(tree), genetic_code, stop_codons)


def build_dataset(alignment: Alignment, tree: UserTree, genetic_code: int = 1, stop_codons: str = "refuse") -> Dataset:
    """Match an alignment to a tree. The tree is left as it is, so one reading of it serves many genes."""
    code = codes.genetic_code(codes.code_number(genetic_code))
    with about_file(alignment.path):
        if len(alignment.titles) < 2:
            raise InputError("holds 1 sequence, and at least 2 are needed.")
        unrooted, user_tree, notes = match_tree(alignment, tree)
        taxa = unrooted.taxa
        codons, codon_sets, stop_notes = read_codons(alignment.letters, taxa, code, stop_codons)
        has_data = codons != MISSING
        if not has_data.any():
            raise InputError("holds only gaps and missing data.")
    notes += stop_notes
    if empty_taxa := [taxa[taxon] for taxon in np.flatnonzero(~has_data.any(axis=0))]:
        notes.append(f"Kept {counted(len(empty_taxa), 'sequence')} without data: {some_of(empty_taxa)}.")
    if empty_sites := [str(site + 1) for site in np.flatnonzero(~has_data.any(axis=1))]:
        notes.append(
            f"Left {counted(len(empty_sites), 'site')} without data out of averages over sites: {some_of(empty_sites)}."
        )
    residue_bits = np.array([np.packbits(is_residue(sequence)) for sequence in alignment.letters])
    return Dataset(code, unrooted, taxa, codons, codon_sets, user_tree, tuple(notes), residue_bits)


def read_tree_alone(path: Path) -> tuple[Tree, tuple[str, ...], UserTree]:
    """The tree to compute on, its tips' names in the file's order, and the tree whose `newick` writes it."""
    whole = read_tree(path)
    user_tree, _ = whole.pruned(whole.tips)
    tips = user_tree.tips
    taxa = tuple(user_tree.labels[tip] for tip in tips)
    return user_tree.unrooted(tips, taxa), taxa, user_tree
