"""The substitution histories of a rank's sites, and what they must agree with."""

import numpy as np

from mpimutsel.accelerate.jit import inlined
from mpimutsel.accelerate.record import Floats, Indices, Ints, Record, ShortTable, Words
from mpimutsel.data.dataset import MISSING, Dataset
from mpimutsel.fit import Arrays

# Keeps an event strictly inside its branch.
MARGIN = 1e-9


class Tips(Record):
    """The tree's shape, and what its tips say at each of a rank's sites. A plain tip allows exactly one codon."""

    first_site: int
    parent: Indices
    subtree_end: Indices
    plain_before: ShortTable
    """The number of plain tips before each node, in preorder. All sites with only plain tips share row 0."""
    plain_row: Indices
    ambiguous_start: Ints
    """Where each site's ambiguous tips start in the next two arrays."""
    ambiguous_node: Indices
    ambiguous_set: Words


def read_tips(data: Dataset, sites: range) -> Tips:
    tree, codons = data.tree, data.codons[sites.start : sites.stop]
    parent = tree.parent.tolist()
    subtree_end = list(range(1, tree.nodes + 1))
    for node in range(tree.nodes - 1, 0, -1):
        subtree_end[parent[node]] = max(subtree_end[parent[node]], subtree_end[node])

    incomplete = (codons >= MISSING).any(axis=1)
    plain = np.zeros((1 + incomplete.sum(), tree.nodes + 1), np.uint16)
    plain[0, tree.taxon_node + 1] = 1
    plain[1:, tree.taxon_node + 1] = codons[incomplete] < MISSING
    site, taxon = np.nonzero(codons > MISSING)
    return Tips(
        first_site=sites.start,
        parent=tree.parent,
        subtree_end=np.array(subtree_end),
        plain_before=np.cumsum(plain, axis=1, out=plain),
        plain_row=np.cumsum(incomplete) * incomplete,
        ambiguous_start=np.searchsorted(site, np.arange(len(codons) + 1)),
        ambiguous_node=tree.taxon_node[taxon],
        ambiguous_set=data.codon_sets[codons[site, taxon]],
    )


class Histories(Record):
    """Each site's codon at the root, and its changes in preorder."""

    root: Indices
    start: Ints
    """Where each site's changes start in the next two arrays, which have room to spare."""
    place: Floats
    """The branch's number, plus the fraction of it that lies above the change."""
    change: Indices
    """64 x old codon + new codon."""


def empty_histories(sites: int, room: int) -> Histories:
    return Histories(
        root=np.zeros(sites, np.int32),
        start=np.zeros(sites + 1, np.int64),
        place=np.zeros(room),
        change=np.zeros(room, np.int32),
    )


def histories_to_arrays(histories: Histories) -> Arrays:
    """Arrays that, joined end to end over ranks, are the same for any number of ranks."""
    used = histories.start[-1]
    return {
        "root": histories.root.copy(),
        "changes": np.diff(histories.start),
        "place": histories.place[:used].copy(),
        "change": histories.change[:used].copy(),
    }


def histories_from_arrays(arrays: Arrays, sites: range) -> Histories:
    start = np.append(0, np.cumsum(arrays["changes"]))[sites.start : sites.stop + 1]
    return Histories(
        root=arrays["root"][sites.start : sites.stop].copy(),
        start=start - start[0],
        place=arrays["place"][start[0] : start[-1]].copy(),
        change=arrays["change"][start[0] : start[-1]].copy(),
    )


@inlined
def length_below(place: float, length: np.ndarray, subtree_length: np.ndarray) -> float:
    """The length of all that descends from a place on a branch."""
    node = int(place)
    return (node + 1 - place) * length[node] + subtree_length[node]


@inlined
def measure_subtrees(parent: np.ndarray, length: np.ndarray, subtree_length: np.ndarray) -> None:
    """The total length under each node."""
    for node in range(len(parent)):
        subtree_length[node] = 0
    for node in range(len(parent) - 1, 0, -1):
        subtree_length[parent[node]] += subtree_length[node] + length[node]
