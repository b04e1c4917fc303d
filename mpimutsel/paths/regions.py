"""Redraw a site's codons, given the places where they may change.

Events cut the tree into regions of one codon each, which form a small tree of their own. Region 0 holds the root,
and every other region hangs from one event. A region with a plain tip in it is pinned to that tip's codon. The
free ones are filtered upwards and sampled downwards.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.lane_math import halved
from mpimutsel.accelerate.lanes import (
    LANES,
    Lanes,
    bits_mask,
    larger,
    largest,
    load,
    lowest_bit,
    mask_bits,
    spread,
    store,
    where,
)
from mpimutsel.accelerate.record import Floats, Indices, Record, Singles, SingleTable, aligned_zeros, scratch
from mpimutsel.parallel.random import choose, uniform
from mpimutsel.paths.histories import Tips
from mpimutsel.paths.site_rates import SiteRates, rates_times
from mpimutsel.process.codons import FLIPS

_FLIPS_OR_NONE = np.append(0, FLIPS)
_TINY = np.float32(1e-37)


class Regions(Record):
    count: int
    place: Floats
    above: Indices
    """The region on the root's side."""
    at_depth: Indices
    """The last region so far that lies under so many events."""
    end: Indices
    """The first node after those that descend from the region's event."""
    plain_tips: Indices
    length: Floats
    change_odds: Singles
    """At the region's event, the weight of a change over that of none, for each unit of rate."""
    codon: Indices
    old_codon: Indices
    free: Indices
    free_under_free: Indices
    pinned_under_free: Indices
    weight: SingleTable
    certain: SingleTable
    """For each codon, the weights of a region that is pinned to it."""
    entering: SingleTable
    """For some codons, the rates into them."""


def empty_regions(room: int) -> Regions:
    names = "place above at_depth end plain_tips length change_odds codon old_codon"
    names += " free free_under_free pinned_under_free"
    certain = aligned_zeros((64, 64), np.float32)
    np.fill_diagonal(certain, 1)
    lists = {name: np.zeros(room + 2 * LANES) for name in names.split()}
    weight, entering = aligned_zeros((room, 64), np.float32), aligned_zeros((64, 64), np.float32)
    return Regions(count=0, weight=weight, certain=certain, entering=entering, **lists)


@inlined
def _indicator(codon_set: int, start: int) -> Lanes:
    return where(bits_mask(codon_set >> start), spread(np.float32, 1), 0)


@inlined
def _multiply(weight: np.ndarray, first: Lanes, second: Lanes, third: Lanes, fourth: Lanes) -> None:
    """Multiply 64 weights, and rescale them when they near the ends of float32's range."""
    first, second = first * load(weight, 0), second * load(weight, 16)
    third, fourth = third * load(weight, 32), fourth * load(weight, 48)
    top = larger(larger(first, second), larger(third, fourth))
    if mask_bits(top > 1e-7) == 0 or mask_bits(top > 1e8):
        scale = 1 / max(largest(top), 1e-37)
        first, second, third, fourth = first * scale, second * scale, third * scale, fourth * scale
    store(weight, 0, first)
    store(weight, 16, second)
    store(weight, 32, third)
    store(weight, 48, fourth)


@inlined
def _pass_up_free(regions: Regions, rate: np.ndarray, region: int) -> None:
    own, odds = regions.weight[region], regions.change_odds[region]
    _multiply(
        regions.weight[regions.above[region]],
        load(own, 0) + rates_times(rate, own, 0) * odds,
        load(own, 16) + rates_times(rate, own, 16) * odds,
        load(own, 32) + rates_times(rate, own, 32) * odds,
        load(own, 48) + rates_times(rate, own, 48) * odds,
    )


@inlined
def _pass_up_pinned(regions: Regions, region: int) -> None:
    own, into = regions.certain[regions.codon[region]], regions.entering[regions.codon[region]]
    odds = regions.change_odds[region]
    _multiply(
        regions.weight[regions.above[region]],
        load(own, 0) + load(into, 0) * odds,
        load(own, 16) + load(into, 16) * odds,
        load(own, 32) + load(into, 32) * odds,
        load(own, 48) + load(into, 48) * odds,
    )


@routine
def _restrict_to_ambiguous_tips(regions: Regions, tips: Tips, site: int) -> None:
    for index in range(tips.ambiguous_start[site], tips.ambiguous_start[site + 1]):
        node = tips.ambiguous_node[index]
        region = np.searchsorted(regions.place[: regions.count], node + 1.0) - 1
        while regions.end[region] <= node:
            region = regions.above[region]
        if regions.plain_tips[region] == 0:
            for start in range(0, 64, LANES):
                allowed = _indicator(tips.ambiguous_set[index], start)
                store(regions.weight, (region, start), load(regions.weight, (region, start)) * allowed)


@routine
def _filter_upwards(regions: Regions, rates: SiteRates, tips: Tips, site: int) -> int:
    """Weigh each codon of each free region by all that lies below, and count those regions."""
    above, plain_tips, weight, codon = regions.above, regions.plain_tips, regions.weight, regions.codon
    # Lists, made without a branch, let each loop below run without one.
    regions.free[0] = 0
    frees, under_free, pinned, pinned_codons = int(plain_tips[0] == 0), 0, 0, 0
    for region in range(1, regions.count):
        is_free, hangs_from_free = plain_tips[region] == 0, plain_tips[above[region]] == 0
        regions.free[frees] = regions.free_under_free[under_free] = regions.pinned_under_free[pinned] = region
        frees += is_free
        under_free += is_free & hangs_from_free
        pinned += (not is_free) & hangs_from_free

    for index in range(frees):
        region = regions.free[index]
        length = max(regions.length[region], 0) * (1 / math.log(2))
        for start in range(0, 64, LANES):
            survival = halved(load(rates.leaving, start) * length)
            store(weight, (region, start), where(bits_mask(rates.changes.sense_set >> start), survival, 0))
    _restrict_to_ambiguous_tips(regions, tips, site)
    for index in range(pinned):
        pinned_codons |= 1 << codon[regions.pinned_under_free[index]]
    while pinned_codons:
        entered, pinned_codons = lowest_bit(pinned_codons), pinned_codons & (pinned_codons - 1)
        for start in range(0, 64, LANES):
            store(regions.entering, (entered, start), rates_times(rates.rate, regions.certain[entered], start))
    for index in range(pinned):
        _pass_up_pinned(regions, regions.pinned_under_free[index])
    for index in range(under_free - 1, -1, -1):
        _pass_up_free(regions, rates.rate, regions.free_under_free[index])
    return frees


@inlined
def _chance_of_no_change(rate: np.ndarray, own: np.ndarray, old: int, change_odds: float) -> float:
    """The share of u for which `_draw_across_event` changes nothing."""
    changing = np.float32(0)
    for flip in range(9):
        changing += rate[flip, old] * own[old ^ FLIPS[flip]]
    return own[old] / (own[old] + changing * change_odds + _TINY)


@inlined
def _draw_across_event(rate: np.ndarray, own: np.ndarray, old: int, change_odds: float, u: np.float32) -> int:
    """The codon below an event, given the one above; -1 if every choice underflows. A low u changes nothing."""
    reached, changing = scratch(np.float32, LANES), np.float32(0)
    for flip in range(9):
        reached[flip] = changing
        changing += rate[flip, old] * own[old ^ FLIPS[flip]]
    staying = own[old] / change_odds
    target = u * (staying + changing) - staying
    choice = 0
    for flip in range(9):
        choice += (reached[flip] <= target) & (reached[flip] < changing)
    return old ^ _FLIPS_OR_NONE[choice] if staying + changing > 0 else -1


@routine
def redraw_codons(regions: Regions, rates: SiteRates, tips: Tips, site: int, stream: np.ndarray) -> bool:
    """Replace `regions.codon`. False if every choice underflows somewhere, and the old history must stay.

    A uniform number decides each event. It is the reflection of one that would have made the event real or virtual as
    it was. That is still uniform, and real and virtual events trade places more often than by chance.
    """
    codon, weight = regions.codon, regions.weight
    frees, root_is_free = _filter_upwards(regions, rates, tips, site), regions.plain_tips[0] == 0
    for start in range(0, regions.count, LANES):
        store(regions.old_codon, start, load(codon, start))
    if root_is_free:
        at_root = scratch(np.float32, (4, LANES))
        for row in range(4):
            store(at_root, row, load(weight, (0, row * LANES)) * load(rates.stationary, row * LANES))
        codon[0] = choose(stream, at_root, 4)
        if codon[0] < 0:
            return False
    for index in range(root_is_free, frees):
        region = regions.free[index]
        above, odds = regions.above[region], regions.change_odds[region]
        staying = _chance_of_no_change(rates.rate, weight[region], regions.old_codon[above], odds)
        stayed = np.float32(codon[region] == regions.old_codon[above])
        reflected = stayed + np.float32(uniform(stream)) * (np.float32(1) - stayed - staying)
        codon[region] = _draw_across_event(rates.rate, weight[region], codon[above], odds, reflected)
        if codon[region] < 0:
            return False
    return True
