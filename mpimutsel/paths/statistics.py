"""Sufficient statistics of histories.

Given its history, a site's log-likelihood is linear in a few statistics: it is their dot product with a table that
depends on the parameters alone. A site visits few codons, so its row of statistics is short.
"""

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.lanes import lowest_bit
from mpimutsel.accelerate.record import Floats, Indices, Ints, Record, Singles, scratch
from mpimutsel.parallel.exact import to_fixed
from mpimutsel.paths.histories import Histories, length_below, measure_subtrees
from mpimutsel.process.changes import MAX_PAIRS, Changes

# A profile's statistics, by where each kind starts.
TIME = 0
"""The time spent in each codon, times the site's omega."""
PAIR = TIME + 64
"""The changes between each pair of amino acids, either way."""
LINEAR = PAIR + MAX_PAIRS
"""For each amino acid, 1 if it is at the root, plus half its entries, less half its exits."""
PROFILE_STATISTICS = LINEAR + 20

# The mutation process's statistics, summed over sites.
MUTATION_COUNT = 0
ROOT_NUCLEOTIDE = MUTATION_COUNT + 16
CODON_TIME = ROOT_NUCLEOTIDE + 4
"""In fixed point, and without omega."""
MUTATION_STATISTICS = CODON_TIME + 64


class Rows(Record):
    """A sparse row of statistics for each site."""

    start: Ints
    statistic: Indices
    value: Singles


def empty_rows(sites: int, width: int) -> Rows:
    room = sites * width
    return Rows(start=np.zeros(sites + 1, np.int64), statistic=np.zeros(room, np.int32), value=np.zeros(room, "f4"))


class Summary(Record):
    changes: Changes
    parent: Indices
    subtree_length: Floats
    rows: Rows
    """For profiles. A site's times come first."""
    time_end: Ints
    time: Singles
    """Beside `rows.value`, the times without omega."""
    nonsynonymous: Ints
    mutation_tally: Ints


def empty_summary(changes: Changes, parent: np.ndarray, sites: int) -> Summary:
    rows = empty_rows(sites, PROFILE_STATISTICS)
    return Summary(
        changes=changes,
        parent=parent,
        subtree_length=np.zeros(len(parent)),
        rows=rows,
        time_end=np.zeros(sites, np.int64),
        time=np.zeros(len(rows.value), np.float32),
        nonsynonymous=np.zeros(sites, np.int64),
        mutation_tally=np.zeros(MUTATION_STATISTICS, np.int64),
    )


@inlined
def _move_to_row(rows: Rows, used: int, dense: np.ndarray, first: int, touched: int) -> int:
    """Append and clear the touched ones of 64 statistics."""
    while touched:
        statistic = first + lowest_bit(touched)
        touched &= touched - 1
        rows.statistic[used], rows.value[used] = statistic, dense[statistic]
        used += dense[statistic] > 0 if first == TIME else dense[statistic] != 0
        dense[statistic] = 0
    return used


@inlined
def weigh_times(summary: Summary, site: int, omega: float) -> None:
    for index in range(summary.rows.start[site], summary.time_end[site]):
        summary.rows.value[index] = summary.time[index] * omega


@kernel
def summarise(summary: Summary, histories: Histories, length: np.ndarray, omega: np.ndarray) -> None:
    changes, rows, tally = summary.changes, summary.rows, summary.mutation_tally
    measure_subtrees(summary.parent, length, summary.subtree_length)
    dense = scratch(np.float64, PROFILE_STATISTICS)
    for statistic in range(PROFILE_STATISTICS):
        dense[statistic] = 0
    for statistic in range(MUTATION_STATISTICS):
        tally[statistic] = 0

    for site in range(len(histories.root)):
        root = histories.root[site]
        for shift in (0, 2, 4):
            tally[ROOT_NUCLEOTIDE + (root >> shift & 3)] += 1
        dense[TIME + root] = summary.subtree_length[0]
        dense[LINEAR + changes.amino_acid[root]] = 1
        # One bit for each statistic touched: the times, the next 64, and the rest.
        codons, middle, last, nonsynonymous = 1 << root, 0, 1 << (LINEAR - 128 + changes.amino_acid[root]), 0
        for index in range(histories.start[site], histories.start[site + 1]):
            old, new = histories.change[index] >> 6, histories.change[index] & 63
            below = length_below(histories.place[index], length, summary.subtree_length)
            dense[TIME + old] -= below
            dense[TIME + new] += below
            codons |= 1 << new
            tally[MUTATION_COUNT + changes.mutation_between[old, new]] += 1
            left, entered = changes.amino_acid[old], changes.amino_acid[new]
            if left != entered:
                pair = changes.step_between[left, entered] >> 1
                dense[PAIR + pair] += 1
                dense[LINEAR + left] -= 0.5
                dense[LINEAR + entered] += 0.5
                middle |= (pair < 64) << (pair & 63)
                last |= (pair >= 64) << (pair & 63) | 1 << (LINEAR - 128 + entered)
                nonsynonymous += 1

        used = summary.time_end[site] = _move_to_row(rows, rows.start[site], dense, TIME, codons)
        for index in range(rows.start[site], used):
            summary.time[index] = rows.value[index]
            tally[CODON_TIME + rows.statistic[index]] += to_fixed(rows.value[index])
        weigh_times(summary, site, omega[site])
        rows.start[site + 1] = _move_to_row(rows, _move_to_row(rows, used, dense, 64, middle), dense, 128, last)
        summary.nonsynonymous[site] = nonsynonymous
