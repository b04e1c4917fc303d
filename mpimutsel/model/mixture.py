"""Sites that share values: profiles or omegas. Components lie in vector lanes, LANES to a tile.

One component for the gene, one for each site, a fixed set and a Dirichlet process are all this one structure.
"""

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lane_math import exp
from mpimutsel.accelerate.lanes import (
    LANES,
    bits_mask,
    convert,
    larger,
    largest,
    load,
    lowest_bit,
    mask_bits,
    spread,
    store,
    total,
    where,
)
from mpimutsel.accelerate.record import (
    Indices,
    Ints,
    IntTable,
    Record,
    Singles,
    SingleTable,
    SingleTiles,
    aligned_zeros,
    scratch,
)
from mpimutsel.parallel.collective import Link, even_run, join_even_runs, team_join, team_sum
from mpimutsel.parallel.exact import from_fixed, to_fixed
from mpimutsel.parallel.random import choose, open_stream
from mpimutsel.paths.statistics import Rows

CLOSED = -1e30
"""The log weight of a component that sites may neither join nor leave."""
# In allocation. Each sum must wait for its last addition, so several keep the CPU busier.
_TILES_AT_ONCE = 4


class Mixture(Record):
    """Tiles are (tile, row, lane). After a site's statistics comes one more row, which counts sites."""

    link: Link
    first_sites: Ints
    """Where each rank's sites start, and then their number."""
    is_shared: bool
    """If not, each rank knows only its own sites and their components."""
    sites: int
    all_allocation: Indices
    """Of the sites that the rank knows, padded with -1 to whole tiles."""
    allocation: Indices
    """The part of that for its own sites."""
    occupied: int
    """The components that came out of the last allocation. They come first."""
    count: int
    """Those and the new ones on offer."""
    strength: float
    """The likelihood sees each value times this: 1, except on the way to a Bayes factor."""
    granularity: float
    value: SingleTiles
    """ln psi, or ln omega."""
    log_weight: Singles
    table: SingleTiles
    """What multiplies each statistic in the log-likelihood."""
    tally: IntTable
    """(component, statistic) in fixed point."""
    statistics: SingleTiles
    """Of the tiles that this rank holds."""
    size: Ints
    relabel: Indices
    score: SingleTable


def new_mixture(
    values: np.ndarray, allocation: np.ndarray | None, statistics: int, link: Link, first_sites: np.ndarray
) -> Mixture:
    """With one component for each row of `values`. Without an allocation, there is a row for each site."""
    own, is_shared = slice(*first_sites[link.rank : link.rank + 2]), allocation is not None
    if allocation is None:
        values = values[own]
        allocation, own = np.arange(len(values)), slice(len(values))
    padded = np.pad(allocation.astype(np.int32), (0, -len(allocation) % LANES), constant_values=-1)
    empty = np.zeros((0, statistics + 1, LANES))
    mixture = Mixture(
        link=link,
        first_sites=first_sites,
        is_shared=is_shared,
        sites=len(allocation),
        all_allocation=padded,
        allocation=padded[own],
        occupied=0,
        count=0,
        strength=1.0,
        granularity=0.0,
        value=np.zeros((0, values.shape[1], LANES)),
        log_weight=np.zeros(0),
        table=empty,
        tally=empty[..., 0],
        statistics=empty,
        size=np.zeros(0),
        relabel=np.zeros(0),
        score=empty[:, 0],
    )
    set_values(mixture, values)
    return mixture


def make_room(mixture: Mixture, components: int) -> None:
    tiles = _TILES_AT_ONCE * -(-components // (_TILES_AT_ONCE * LANES))
    for name in ("value", "table", "statistics", "score", "log_weight", "tally", "size", "relabel"):
        old = getattr(mixture, name)
        needed = tiles if old.shape[-1] == LANES and old.ndim > 1 else tiles * LANES
        if len(old) < needed:
            new = aligned_zeros((needed, *old.shape[1:]), old.dtype)
            new[: len(old)] = old
            setattr(mixture, name, new)


def values_of(mixture: Mixture) -> np.ndarray:
    """A row for each occupied component."""
    return mixture.value.transpose(0, 2, 1).reshape(-1, mixture.value.shape[1])[: mixture.occupied].copy()


def set_values(mixture: Mixture, values: np.ndarray) -> None:
    make_room(mixture, len(values))
    component = np.arange(len(values))
    mixture.value[component // LANES, :, component % LANES] = values
    mixture.occupied = mixture.count = len(values)


@inlined
def tiles_of(components: int) -> int:
    return (components + LANES - 1) // LANES


@inlined
def lanes_before(component: int, tile: int) -> int:
    """A bit for each lane of the tile that comes before this component."""
    return (1 << min(max(component - tile * LANES, 0), LANES)) - 1


@inlined
def held_tiles(mixture: Mixture) -> range:
    """Those that this rank moves."""
    tiles = tiles_of(mixture.count)
    return even_run(mixture.link, mixture.link.rank, tiles) if mixture.is_shared else range(tiles)


@inlined
def held_components(mixture: Mixture) -> range:
    tiles = held_tiles(mixture)
    return range(min(tiles.start * LANES, mixture.count), min(tiles.stop * LANES, mixture.count))


@inlined
def first_component(mixture: Mixture) -> int:
    """The number, among those of all ranks, of this rank's component 0."""
    return 0 if mixture.is_shared else mixture.first_sites[mixture.link.rank]


@inlined
def add_unknown_components(mixture: Mixture, sums: np.ndarray) -> None:
    """Complete sums over the components that this rank knows. A short sum is quicker to repeat than to share out."""
    if not mixture.is_shared:
        team_sum(mixture.link, sums)


@inlined
def share_values(mixture: Mixture) -> None:
    """After each rank has moved the tiles that it holds."""
    if mixture.is_shared:
        join_even_runs(mixture.link, mixture.value, tiles_of(mixture.count))


@kernel
def allocate(mixture: Mixture, rows: Rows, key: int) -> None:
    """Each site chooses among the open components, by weight times likelihood."""
    table, score, log_weight = mixture.table, mixture.score, mixture.log_weight
    tiles, per_site = tiles_of(mixture.count), table.shape[1] - 1
    stream, sums = scratch(np.uint64, 1), scratch(np.float32, (_TILES_AT_ONCE, LANES))
    for site in range(len(mixture.allocation)):
        if site % LANES == 0:
            open_stream(stream, key, mixture.first_sites[mixture.link.rank] + site)
        if log_weight[mixture.allocation[site]] <= CLOSED / 2:
            continue
        top = spread(np.float32, CLOSED)
        for tile in range(0, tiles, _TILES_AT_ONCE):
            for step in range(_TILES_AT_ONCE):
                store(sums, step, load(log_weight, (tile + step) * LANES) + load(table, (tile + step, per_site)))
            for index in range(rows.start[site], rows.start[site + 1]):
                statistic, value = rows.statistic[index], rows.value[index]
                for step in range(_TILES_AT_ONCE):
                    store(sums, step, load(sums, step) + load(table, (tile + step, statistic)) * value)
            for step in range(_TILES_AT_ONCE):
                store(score, tile + step, load(sums, step))
                top = larger(top, load(sums, step))
        best = largest(top)
        for tile in range(tiles):
            store(score, tile, exp(load(score, tile) - best))
        chosen = choose(stream, score, tiles)
        if chosen >= 0:
            mixture.allocation[site] = chosen
    team_join(mixture.link, mixture.all_allocation, mixture.first_sites)


@routine
def count_sites(mixture: Mixture, drop_empty: bool) -> None:
    """Size the components by the allocation of all their sites. The last ones fill in for those that no site chose."""
    allocation, size, value, relabel = mixture.all_allocation, mixture.size, mixture.value, mixture.relabel
    for component in range(mixture.count):
        size[component], relabel[component] = 0, component
    for site in range(mixture.sites):
        size[allocation[site]] += 1
    kept, hole = mixture.count, 0
    while drop_empty and hole < kept:
        if size[hole]:
            hole += 1
            continue
        kept -= 1
        for row in range(value.shape[1] if size[kept] else 0):
            value[hole // LANES, row, hole % LANES] = value[kept // LANES, row, kept % LANES]
        relabel[kept], size[hole] = hole, size[kept]
    mixture.occupied = mixture.count = kept
    for site in range(mixture.sites):
        allocation[site] = relabel[allocation[site]]


@inlined
def add_site(sums: np.ndarray, rows: Rows, site: int, sign: int) -> None:
    """To a row of the tally or, with a sign of -1, from it."""
    sums[len(sums) - 1] += sign * to_fixed(1.0)
    for index in range(rows.start[site], rows.start[site + 1]):
        sums[rows.statistic[index]] += sign * to_fixed(rows.value[index])


@routine
def tally_sites(mixture: Mixture, rows: Rows, first: int, stop: int) -> None:
    """Add up the statistics of the sites of a run of components."""
    allocation, tally = mixture.all_allocation, mixture.tally
    for component in range(first, stop):
        for row in range(tally.shape[1]):
            tally[component, row] = 0
    for start in range(0, len(allocation), LANES):
        members = mask_bits((load(allocation, start) >= first) & (load(allocation, start) < stop))
        while members:
            site, members = start + lowest_bit(members), members & (members - 1)
            add_site(tally[allocation[site]], rows, site, 1)


@routine
def lay_out_tally(mixture: Mixture) -> None:
    """Put the held components' sums in lanes, and clear the last tile's spare ones."""
    tally, value, statistics = mixture.tally, mixture.value, mixture.statistics
    for component in held_components(mixture):
        for row in range(tally.shape[1]):
            statistics[component // LANES, row, component % LANES] = from_fixed(tally[component, row])
    last, used = mixture.count // LANES, bits_mask(lanes_before(mixture.count, mixture.count // LANES))
    for rows in (statistics, value):
        for row in range(rows.shape[1] if mixture.count % LANES else 0):
            store(rows, (last, row), where(used, load(rows, (last, row)), 0))


@kernel
def gather_statistics(mixture: Mixture, rows: Rows, drop_empty: bool) -> None:
    count_sites(mixture, drop_empty)
    held = held_components(mixture)
    tally_sites(mixture, rows, held.start, held.stop)
    lay_out_tally(mixture)


@kernel
def log_likelihood(mixture: Mixture) -> float:
    """The part of the histories' log-likelihood that the table holds, from the collected statistics."""
    result = scratch(np.int64, 1)
    result[0] = 0
    for tile in held_tiles(mixture):
        by_lane = spread(np.float64, 0)
        for row in range(mixture.table.shape[1]):
            by_lane += convert(np.float64, load(mixture.table, (tile, row)) * load(mixture.statistics, (tile, row)))
        result[0] += to_fixed(total(by_lane))
    team_sum(mixture.link, result)
    return from_fixed(result[0])
