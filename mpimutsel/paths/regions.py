"""Redraw a site's codons, given the places where they may change.

Events cut the tree into regions of one codon each, which form a small tree of their own. Region 0 holds the root,
and every other region hangs from one event. A region with a plain tip in it is pinned to that tip's codon. The
free ones are filtered upwards and sampled downwards.
"""

import numpy as np

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.lane_math import exp
from mpimutsel.accelerate.lanes import LANES, Lanes, bits_mask, larger, largest, load, mask_bits, spread, store, where
from mpimutsel.accelerate.record import Floats, Indices, Record, SingleTable, aligned_zeros, scratch
from mpimutsel.parallel.random import choose, uniform
from mpimutsel.paths.histories import Tips
from mpimutsel.paths.site_rates import SiteRates, rates_times
from mpimutsel.process.codons import FLIPS

_FLIPS_OR_NONE = np.append(0, FLIPS)


class Regions(Record):
    count: int
    place: Floats
    above: Indices
    """The region on the root's side."""
    end: Indices
    """The first node after those that descend from the region's event."""
    plain_tips: Indices
    length: Floats
    change_odds: Floats
    """At the region's event, the weight of a change over that of none, for each unit of rate."""
    codon: Indices
    drawn: Indices
    active: Indices
    weight: SingleTable


def empty_regions(room: int) -> Regions:
    integers = {name: np.zeros(room, np.int32) for name in ("above", "end", "plain_tips", "codon", "drawn", "active")}
    floats = {name: np.zeros(room) for name in ("place", "length", "change_odds")}
    return Regions(count=0, weight=aligned_zeros((room, 64), np.float32), **integers, **floats)


@inlined
def _indicator(codon_set: int, start: int) -> Lanes:
    return where(bits_mask(codon_set >> start), spread(np.float32, 1), 0)


@inlined
def _multiply(weight: np.ndarray, first: Lanes, second: Lanes, third: Lanes, fourth: Lanes) -> None:
    """Multiply 64 weights, and rescale them when they near the ends of float32's range."""
    first, second = first * load(weight, 0), second * load(weight, 16)
    third, fourth = third * load(weight, 32), fourth * load(weight, 48)
    top = larger(larger(first, second), larger(third, fourth))
    if mask_bits(top > 1e-4) == 0 or mask_bits(top > 1e8):
        scale = 1 / max(largest(top), 1e-37)
        first, second, third, fourth = first * scale, second * scale, third * scale, fourth * scale
    store(weight, 0, first)
    store(weight, 16, second)
    store(weight, 32, third)
    store(weight, 48, fourth)


@inlined
def _weigh_survival(weight: np.ndarray, leaving: np.ndarray, length: float) -> None:
    _multiply(
        weight,
        exp(load(leaving, 0) * -length),
        exp(load(leaving, 16) * -length),
        exp(load(leaving, 32) * -length),
        exp(load(leaving, 48) * -length),
    )


@inlined
def _message(rate: np.ndarray, weight: np.ndarray, change_odds: float, start: int) -> Lanes:
    return load(weight, start) + rates_times(rate, weight, start) * change_odds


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
def redraw_codons(regions: Regions, rates: SiteRates, tips: Tips, site: int, stream: np.ndarray) -> None:
    """Replace `regions.codon`. If every choice underflows, it stays as it is, which is a valid move too."""
    above, plain_tips, codon, weight = regions.above, regions.plain_tips, regions.codon, regions.weight
    rate, active, drawn = rates.rate, regions.active, regions.drawn

    # Only a free region, or one that hangs from a free region, takes part.
    actives = 0
    for region in range(regions.count):
        active[actives] = region
        drawn[region] = codon[region]
        actives += (plain_tips[region] == 0) | (plain_tips[above[region]] == 0)
    for index in range(actives):
        region = active[index]
        allowed = rates.changes.sense_set if plain_tips[region] == 0 else 1 << codon[region]
        for start in range(0, 64, LANES):
            store(weight, (region, start), _indicator(allowed, start))
    _restrict_to_ambiguous_tips(regions, tips, site)

    for index in range(actives - 1, -1, -1):
        region = active[index]
        own, odds = weight[region], regions.change_odds[region]
        if plain_tips[region] == 0:
            _weigh_survival(own, rates.leaving, regions.length[region])
        if plain_tips[above[region]] == 0 and region > 0:
            _multiply(
                weight[above[region]],
                _message(rate, own, odds, 0),
                _message(rate, own, odds, 16),
                _message(rate, own, odds, 32),
                _message(rate, own, odds, 48),
            )

    frees = 0
    for index in range(actives):
        active[frees] = active[index]
        frees += (plain_tips[active[index]] == 0) & (active[index] > 0)
    if plain_tips[0] == 0:
        at_root = scratch(np.float32, (4, LANES))
        for row in range(4):
            store(at_root, row, load(weight, (0, row * LANES)) * load(rates.stationary, row * LANES))
        drawn[0] = choose(stream, at_root, 4)
        if drawn[0] < 0:
            return
    reached = scratch(np.float32, LANES)
    for index in range(frees):
        region = active[index]
        old, own = drawn[above[region]], weight[region]
        changing = np.float32(0)
        for flip in range(9):
            reached[flip] = changing
            changing += rate[flip, old] * own[old ^ FLIPS[flip]]
        odds = regions.change_odds[region]
        whole = own[old] + odds * changing
        if not whole > 0:
            return
        target = (uniform(stream) * whole - own[old]) / odds
        choice = 0
        for flip in range(9):
            choice += (reached[flip] <= target) & (reached[flip] < changing)
        drawn[region] = old ^ _FLIPS_OR_NONE[choice]
    for region in range(regions.count):
        codon[region] = drawn[region]
