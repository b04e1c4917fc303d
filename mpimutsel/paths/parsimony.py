"""Histories to start from: few changes, with ties broken at random."""

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.lanes import lowest_bit
from mpimutsel.accelerate.record import IndexTable, Ints, Record, ShortTable, Words, scratch
from mpimutsel.data.dataset import Dataset
from mpimutsel.parallel.random import open_stream, uniform
from mpimutsel.paths.histories import Histories, empty_histories
from mpimutsel.process.codons import NEIGHBOUR, is_allowed, is_nonsynonymous


class _Parsimony(Record):
    first_site: int
    parent: Ints
    taxon_node: Ints
    codons: ShortTable
    codon_sets: Words
    distance: IndexTable
    neighbour_set: Words
    node_set: Words
    node_codon: Ints


def parsimonious_histories(data: Dataset, sites: range, key: int) -> Histories:
    # A synonymous change counts for a little less, so that routes avoid needless amino acids.
    distance = np.full((64, 64), 1000)
    distance[np.arange(64), NEIGHBOUR] = np.where(is_allowed(data.code), 3 + is_nonsynonymous(data.code), 1000)
    neighbour_set = ((distance < 1000) * (np.uint64(1) << np.arange(64, dtype=np.uint64))).sum(axis=1)
    np.fill_diagonal(distance, 0)
    for via in range(64):
        distance = np.minimum(distance, distance[:, via, None] + distance[via])
    work = _Parsimony(
        first_site=sites.start,
        parent=data.tree.parent,
        taxon_node=data.tree.taxon_node,
        codons=data.codons[sites.start : sites.stop],
        codon_sets=data.codon_sets,
        distance=distance,
        neighbour_set=neighbour_set,
        node_set=np.zeros(data.tree.nodes, np.uint64),
        node_codon=np.zeros(data.tree.nodes, np.int64),
    )
    counted = empty_histories(len(sites), 0)
    _reconstruct(work, counted, key)
    histories = empty_histories(len(sites), counted.start[-1])
    _reconstruct(work, histories, key)
    return histories


@inlined
def _cheapest(stream: np.ndarray, options: int, distance: np.ndarray, source: int, target: int) -> int:
    """The codon of a set through which the way from source to target is shortest."""
    best, best_cost = 0, np.inf
    while options:
        codon = lowest_bit(options)
        options &= options - 1
        cost = distance[source, codon] + distance[codon, target] + uniform(stream)
        if cost < best_cost:
            best, best_cost = codon, cost
    return best


@kernel
def _reconstruct(work: _Parsimony, out: Histories, key: int) -> None:
    """Fitch's two passes. Changes past the room in `out` are only counted."""
    parent, node_set, node_codon, distance = work.parent, work.node_set, work.node_codon, work.distance
    route = scratch(np.int64, 64)
    used = 0
    for site in range(len(out.root)):
        stream = open_stream(scratch(np.uint64, 1), key, work.first_site + site)
        for node in range(len(parent)):
            node_set[node] = work.codon_sets[64]
        for taxon in range(len(work.taxon_node)):
            node_set[work.taxon_node[taxon]] = work.codon_sets[work.codons[site, taxon]]
        root_tip_set = node_set[0]
        for node in range(len(parent) - 1, 0, -1):
            common = node_set[parent[node]] & node_set[node]
            node_set[parent[node]] = common if common else node_set[parent[node]] | node_set[node]
        options = int(np.int64(node_set[0] & root_tip_set))
        node_codon[0] = out.root[site] = _cheapest(stream, options, distance, lowest_bit(options), lowest_bit(options))

        for node in range(1, len(parent)):
            codon, options = node_codon[parent[node]], int(np.int64(node_set[node]))
            end = node_codon[node] = (
                codon if options >> codon & 1 else _cheapest(stream, options, distance, codon, codon)
            )
            steps = 0
            while codon != end:
                new = _cheapest(stream, int(np.int64(work.neighbour_set[codon])), distance, codon, end)
                route[steps], codon, steps = 64 * codon + new, new, steps + 1
            for step in range(steps):
                if used < len(out.place):
                    out.place[used], out.change[used] = node + (step + 0.5) / steps, route[step]
                used += 1
        out.start[site + 1] = used
