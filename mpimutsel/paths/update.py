"""Update histories without a matrix exponential, in the manner of Rao & Teh (2013).

Virtual events arrive by a Poisson process that ignores the codon. The codons between all events, real and virtual,
are redrawn, and the events that then change nothing are dropped.
"""

from typing import NamedTuple

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lanes import LANES, count_bits, load, mask_bits, running_total, store
from mpimutsel.accelerate.record import Floats, Indices, IntTable, Record, aligned_zeros, scratch
from mpimutsel.parallel.exact import to_fixed
from mpimutsel.parallel.random import exponential_pair, open_lane_streams, open_stream, subkey, uniform
from mpimutsel.paths.histories import MARGIN, Histories, Tips, empty_histories, length_below, measure_subtrees
from mpimutsel.paths.regions import Regions, empty_regions, redraw_codons
from mpimutsel.paths.site_rates import SiteRates, set_mutation, set_site

# The columns of `branch_tally`. The rate of leaving the present codon, summed over sites, steps at each change:
# for the rest of that branch, and for all branches below. Tallying the steps costs nothing for quiet branches.
CHANGES, STEP_ON_BRANCH, STEP_BELOW = range(3)
_GUIDES_PER_NODE = 4
_GAPS = 2 * LANES
# Every site keeps some chance of a virtual event.
_LEAST_SITE_RATE = 0.03


class VirtualRate(NamedTuple):
    """A branch of length t expects per_length x (t + floor + extra) x the site's mean rate of change.

    The floor lets changes cross nodes between short branches. It is cut to the mean length, where that is less.
    """

    per_length: float
    floor: float
    extra: float = 0.003


class PathWork(Record):
    """Room for the update, which all chains of a rank share."""

    tips: Tips
    regions: Regions
    virtual_place: Floats
    subtree_length: Floats
    intensity_before: Floats
    """The expected number of virtual events on all branches before each, at a site of rate 1."""
    inverse_intensity: Floats
    guide: Indices
    """The branch at evenly spaced values of `intensity_before`."""
    ending: Indices
    """How many regions end at each node; all 0 between sites."""
    ended: Indices
    """The running total of those."""
    branch_tally: IntTable


class PathUpdater:
    def __init__(self, tips: Tips) -> None:
        nodes = len(tips.parent)
        self.work = PathWork(
            tips=tips,
            regions=empty_regions(64),
            virtual_place=np.zeros(64),
            subtree_length=np.zeros(nodes),
            intensity_before=np.zeros(nodes + 1),
            inverse_intensity=np.zeros(nodes),
            guide=np.zeros(_GUIDES_PER_NODE * nodes + 1, np.int32),
            ending=aligned_zeros(LANES * (nodes // LANES + 1), np.int32),
            ended=aligned_zeros(LANES * (nodes // LANES + 1), np.int32),
            branch_tally=np.zeros((nodes, 3), np.int64),
        )
        self._spare = empty_histories(len(tips.plain_row), 0)

    def update(
        self,
        histories: Histories,
        rates: SiteRates,
        mu: np.ndarray,
        phi: np.ndarray,
        length: np.ndarray,
        virtual: VirtualRate,
        key: int,
    ) -> Histories:
        """New histories, in place of the old, and their `branch_tally`."""
        work = self.work
        # The same key makes the same draws, so running out of room changes nothing.
        while needed := _update_histories(work, histories, self._spare, rates, mu, phi, length, *virtual, key):
            if needed > 0:
                work.regions, work.virtual_place = empty_regions(2 * needed + LANES), np.zeros(2 * needed + LANES)
            else:
                self._spare = empty_histories(len(histories.root), 3 * max(-needed, histories.start[-1]) // 2)
        updated, self._spare = self._spare, histories
        return updated


@routine
def _lay_out_branches(work: PathWork, length: np.ndarray, per_length: float, floor: float, extra: float) -> None:
    before, nodes = work.intensity_before, len(length)
    measure_subtrees(work.tips.parent, length, work.subtree_length)
    added = min(work.subtree_length[0] / (nodes - 1), floor) + extra
    for node in range(1, nodes):
        intensity = per_length * (length[node] + added)
        before[node + 1], work.inverse_intensity[node] = before[node] + intensity, 1 / intensity
    node, spacing = 1, before[nodes] / (len(work.guide) - 1)
    for index in range(len(work.guide)):
        while node < nodes - 1 and before[node + 1] <= index * spacing:
            node += 1
        work.guide[index] = node
    for node in range(nodes):
        for column in range(3):
            work.branch_tally[node, column] = 0


@inlined
def _draw_virtual_events(work: PathWork, streams: np.ndarray, spacing: float) -> int:
    """Fill `virtual_place` in order, as far as there is room, and count the events."""
    before, places = work.intensity_before, work.virtual_place
    whole = before[len(before) - 1]
    to_guide = (len(work.guide) - 1) / whole
    gaps = scratch(np.float32, _GAPS)
    count, reached = 0, 0.0
    while True:
        first, second = exponential_pair(streams)
        store(gaps, 0, first * spacing)
        store(gaps, LANES, second * spacing)
        for index in range(_GAPS):
            reached += gaps[index]
            if reached >= whole:
                return count
            node = work.guide[int(reached * to_guide)]
            node += before[node + 1] <= reached
            while before[node + 1] <= reached:
                node += 1
            fraction = (reached - before[node]) * work.inverse_intensity[node]
            places[min(count, len(places) - 1)] = node + MARGIN + (1 - 2 * MARGIN) * fraction
            count += 1


@inlined
def _merge_events(work: PathWork, old: Histories, site: int, virtuals: int) -> None:
    """Give each a region, in order, a run of virtual ones at a time. -1 marks their codons as still unknown."""
    place, codon, virtual_place = work.regions.place, work.regions.codon, work.virtual_place
    store(virtual_place, virtuals, np.inf)
    virtual, region = 0, 1
    for real in range(old.start[site], old.start[site + 1]):
        run = LANES
        while run == LANES:
            ahead = load(virtual_place, virtual)
            store(place, region, ahead)
            store(codon, region, -1)
            run = count_bits(mask_bits(ahead <= old.place[real]))
            virtual, region = virtual + run, region + run
        place[region], codon[region] = old.place[real], old.change[real] & 63
        region += 1
    for rest in range(0, virtuals - virtual, LANES):
        store(place, region + rest, load(virtual_place, virtual + rest))
        store(codon, region + rest, -1)


@inlined
def _find_holders(work: PathWork, count: int) -> None:
    """Each event lies in the last region before it that has not ended. Counting those that have gives its depth."""
    regions, ending, ended, sums = work.regions, work.ending, work.ended, scratch(np.int32, LANES)
    for region in range(1, count):
        ending[regions.end[region]] += 1
    before = 0
    for start in range(0, len(ending), LANES):
        running = running_total(load(ending, start))
        store(ending, start, 0)
        store(ended, start, running + before)
        store(sums, 0, running)
        before += sums[LANES - 1]
    for region in range(1, count):
        depth = region - ended[int(regions.place[region])]
        regions.above[region], regions.at_depth[depth] = regions.at_depth[depth - 1], region


@routine
def _cut_into_regions(
    work: PathWork, old: Histories, site: int, virtuals: int, length: np.ndarray, spacing: float
) -> None:
    tips, regions = work.tips, work.regions
    place, above, end, codon = regions.place, regions.above, regions.end, regions.codon
    plain_before = tips.plain_before[tips.plain_row[site]]
    count = regions.count = 1 + virtuals + old.start[site + 1] - old.start[site]

    _merge_events(work, old, site, virtuals)
    end[0], codon[0] = len(length), old.root[site]
    regions.plain_tips[0], regions.length[0] = plain_before[len(length)], work.subtree_length[0]
    for region in range(1, count):
        node = int(place[region])
        end[region] = tips.subtree_end[node]
        regions.plain_tips[region] = np.int32(plain_before[tips.subtree_end[node]]) - np.int32(plain_before[node])
        regions.length[region] = length_below(place[region], length, work.subtree_length)
        regions.change_odds[region] = length[node] * work.inverse_intensity[node] * spacing
    _find_holders(work, count)
    for region in range(1, count):
        holder = above[region]
        codon[region] = max(codon[region], codon[holder] | ~(codon[region] >> 31))
        regions.plain_tips[holder] -= regions.plain_tips[region]
        regions.length[holder] -= regions.length[region]


@inlined
def _keep_changes(regions: Regions, new: Histories, site: int) -> None:
    used, codon = new.start[site], regions.codon
    for region in range(1, regions.count):
        old = codon[regions.above[region]]
        new.place[used], new.change[used] = regions.place[region], 64 * old + codon[region]
        used += old != codon[region]
    new.root[site], new.start[site + 1] = codon[0], used


@inlined
def _slide_and_tally(
    new: Histories, site: int, leaving: np.ndarray, length: np.ndarray, tally: np.ndarray, stream: np.ndarray
) -> None:
    """Move each change along its branch, which virtual events seldom do on a short one, and tally it."""
    first, last = new.start[site], new.start[site + 1]
    tally[0, STEP_BELOW] += to_fixed(leaving[new.root[site]])
    previous = 0.0
    for index in range(first, last):
        place, node = new.place[index], int(new.place[index])
        before, after = leaving[new.change[index] >> 6], leaving[new.change[index] & 63]
        following = new.place[min(index + 1, last - 1)] + (index + 1 == last)
        low, high = max(previous, node + MARGIN), min(following, node + 1 - MARGIN)
        proposal = low + (high - low) * uniform(stream)
        log_ratio = (proposal - place) * length[node] * (np.float64(after) - before)
        place = proposal if _accepts_cheaply(uniform(stream), log_ratio) else place
        new.place[index] = previous = place
        step = to_fixed(after) - to_fixed(before)
        tally[node, CHANGES] += 1
        tally[node, STEP_ON_BRANCH] += round(step * (node + 1 - place))
        tally[node, STEP_BELOW] += step


@inlined
def _accepts_cheaply(u: float, log_ratio: float) -> bool:
    """Metropolis-Hastings that calls `exp` only when its bounds leave the answer open."""
    if u < 1 + log_ratio:
        return True
    return u * (1 - log_ratio) < 1 and u < np.exp(log_ratio)


@kernel
def _update_histories(
    work: PathWork,
    old: Histories,
    new: Histories,
    rates: SiteRates,
    mu: np.ndarray,
    phi: np.ndarray,
    length: np.ndarray,
    per_length: float,
    floor: float,
    extra: float,
    key: int,
) -> int:
    """0 when done; else the room needed for one site's regions or, negated, for the new histories."""
    set_mutation(rates, mu, phi)
    _lay_out_branches(work, length, per_length, floor, extra)
    stream, streams = scratch(np.uint64, 1), scratch(np.uint64, LANES)
    for site in range(len(old.root)):
        # Ranks own whole runs of LANES sites, so one set of streams can serve a run.
        if site % LANES == 0:
            open_stream(stream, subkey(key, 0), work.tips.first_site + site)
            open_lane_streams(streams, subkey(key, 1), work.tips.first_site + site)
        spacing = 1 / (set_site(rates, site) + _LEAST_SITE_RATE)
        virtuals = _draw_virtual_events(work, streams, spacing)
        needed = 1 + virtuals + old.start[site + 1] - old.start[site]
        if needed + LANES > len(work.virtual_place):
            return needed
        if new.start[site] + needed > len(new.place):
            return -(new.start[site] + needed)
        _cut_into_regions(work, old, site, virtuals, length, spacing)
        if not redraw_codons(work.regions, rates, work.tips, site, stream):
            _cut_into_regions(work, old, site, virtuals, length, spacing)
        _keep_changes(work.regions, new, site)
        _slide_and_tally(new, site, rates.leaving, length, work.branch_tally, stream)
    return 0
