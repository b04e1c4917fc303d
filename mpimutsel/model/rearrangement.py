"""What a split, merge or transfer does to the sites of a process's components, and how likely it is to be proposed.

Each starts from a site with many changes, the anchor, and a partner that looks like it. If they share a component, it
splits between them. Otherwise the anchor joins the partner, with its whole component or alone.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.lanes import LANES, load, lowest_bit, mask_bits
from mpimutsel.accelerate.record import IndexTable, Indices, Record, SingleTable
from mpimutsel.model.likeness import squared_distance
from mpimutsel.model.mixture import Mixture
from mpimutsel.model.tally import add_site
from mpimutsel.parallel.random import uniform
from mpimutsel.paths.statistics import Rows

SPLIT, MERGE, TRANSFER = range(3)
# A move is a row of these: its kind, the anchor's row in `anchors`, and the partner.
KIND, ANCHOR_ROW, PARTNER, MOVE_COLUMNS = range(4)
# The log odds that a site which looks just like the anchor, or the partner, goes with it in a split.
_LEANING = 4.0


class Groups(Record):
    """All sites of the gene, on every rank."""

    profiles: Mixture
    rows: Rows
    looks: SingleTable
    anchors: Indices
    partners: IndexTable
    """For each anchor."""
    turns: Indices
    """Rows of `anchors`, each as often as it should start a move."""
    leaving: Indices
    """The sites that go with the anchor."""


@inlined
def _merge_share(size: int) -> float:
    """Of the moves by which an anchor in a component of this size joins another."""
    return 1.0 if size == 1 else 0.5


@inlined
def choose_move(groups: Groups, stream: np.ndarray, move: np.ndarray) -> None:
    row = move[ANCHOR_ROW] = groups.turns[int(uniform(stream) * len(groups.turns))]
    move[PARTNER] = groups.partners[row, int(uniform(stream) * groups.partners.shape[1])]
    source, target = components_of(groups, move)
    joining = MERGE if uniform(stream) < _merge_share(groups.profiles.size[source]) else TRANSFER
    move[KIND] = SPLIT if source == target else joining


@inlined
def components_of(groups: Groups, move: np.ndarray) -> tuple[int, int]:
    """The anchor's and the partner's."""
    allocation = groups.profiles.all_allocation
    return allocation[groups.anchors[move[ANCHOR_ROW]]], allocation[move[PARTNER]]


@routine
def divide(groups: Groups, move: np.ndarray, stream: np.ndarray) -> tuple[int, float]:
    """List the anchor's side of a split in `leaving`, and return its size and the logarithm of the split's chance.

    Each site leans to the larger side so far, and to the one that it looks more like. For a merge, the split is the
    one that would undo it.
    """
    allocation, looks = groups.profiles.all_allocation, groups.looks
    anchor, partner = groups.anchors[move[ANCHOR_ROW]], move[PARTNER]
    source, target = components_of(groups, move)
    span = squared_distance(looks, anchor, partner) + 1
    groups.leaving[0], leaving, staying, log_chance = anchor, 1, 1, 0.0
    for start in range(0, len(allocation), LANES):
        members = mask_bits((load(allocation, start) == source) | (load(allocation, start) == target))
        while members:
            site, members = start + lowest_bit(members), members & (members - 1)
            if site != anchor and site != partner:
                lean = (squared_distance(looks, site, anchor) - squared_distance(looks, site, partner)) / span
                chance = 1 / (1 + math.exp(_LEANING * min(max(lean, -1), 1)) * staying / leaving)
                leaves = uniform(stream) < chance if source == target else allocation[site] == source
                log_chance += math.log(chance if leaves else 1 - chance)
                groups.leaving[leaving] = site
                leaving, staying = leaving + leaves, staying + (not leaves)
    return leaving, log_chance


@inlined
def _partners_in(groups: Groups, row: int, component: int) -> int:
    count = 0
    for index in range(groups.partners.shape[1]):
        count += groups.profiles.all_allocation[groups.partners[row, index]] == component
    return count


@routine
def rearrange(groups: Groups, move: np.ndarray, stream: np.ndarray, sums: np.ndarray) -> tuple[int, float]:
    """Tally the partner's component, and the other if there is one, as the move would leave them.

    Returns how many sites it lists in `leaving`, and the logarithm of the Hastings ratio. A merge lists none, and its
    ratio lacks the chance from `divide`, which seldom needs to be known.
    """
    tally, row = groups.profiles.tally, move[ANCHOR_ROW]
    source, target = components_of(groups, move)
    joins, remains = int(move[KIND] == MERGE), int(move[KIND] == TRANSFER)
    for statistic in range(sums.shape[1]):
        sums[0, statistic] = tally[target, statistic] + tally[source, statistic] * joins
        sums[1, statistic] = tally[source, statistic] * remains
    if move[KIND] == MERGE:
        return 0, -math.log(_merge_share(groups.profiles.size[source]))
    if move[KIND] == SPLIT:
        count, log_chance = divide(groups, move, stream)
        sign, log_hastings = -1, math.log(_merge_share(count)) - log_chance
    else:
        groups.leaving[0], count = groups.anchors[row], 1
        sign, log_hastings = 1, np.log(_partners_in(groups, row, source) / _partners_in(groups, row, target))
    for index in range(count):
        add_site(sums[0], groups.rows, groups.leaving[index], sign)
        add_site(sums[1], groups.rows, groups.leaving[index], -sign)
    return count, log_hastings
