"""Sites that share values: profiles or omegas. Components lie in vector lanes, LANES to a tile.

One component for the gene, one for each site, a fixed set and a Dirichlet process are all this one structure.
"""

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.lane_math import exp
from mpimutsel.accelerate.lanes import LANES, convert, larger, largest, load, spread, store, total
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
from mpimutsel.parallel.collective import team_sum
from mpimutsel.parallel.exact import from_fixed, to_fixed
from mpimutsel.parallel.random import choose, open_stream
from mpimutsel.paths.statistics import Rows

CLOSED = -1e30
"""The log weight of a component that sites may neither join nor leave."""


class Mixture(Record):
    """Tiles are (tile, row, lane). After a site's statistics comes one more row, which counts sites."""

    first_site: int
    first_component: int
    """Not 0 only when each rank holds the components of its own sites."""
    sum_callback: int
    """Sums over the ranks that hold different components."""
    allocation: Indices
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
    size: Ints
    relabel: Indices
    score: SingleTable


def new_mixture(values: np.ndarray, allocation: np.ndarray, statistics: int, first_site: int) -> Mixture:
    """With one component for each row of `values`."""
    empty = np.zeros((0, statistics + 1, LANES))
    mixture = Mixture(
        first_site=first_site,
        first_component=0,
        sum_callback=0,
        allocation=allocation,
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
    # Allocation takes tiles two at a time.
    tiles = 2 * -(-components // (2 * LANES))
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


@kernel
def allocate(mixture: Mixture, rows: Rows, key: int) -> None:
    """Each site chooses among the open components, by weight times likelihood."""
    table, score, log_weight = mixture.table, mixture.score, mixture.log_weight
    tiles, per_site = tiles_of(mixture.count), table.shape[1] - 1
    for component in range(mixture.count, (tiles + tiles % 2) * LANES):
        log_weight[component] = CLOSED
    stream = scratch(np.uint64, 1)
    for site in range(len(mixture.allocation)):
        if site % LANES == 0:
            open_stream(stream, key, mixture.first_site + site)
        if log_weight[mixture.allocation[site]] <= CLOSED / 2:
            continue
        top = spread(np.float32, CLOSED)
        for tile in range(0, tiles, 2):
            first = load(log_weight, tile * LANES) + load(table, (tile, per_site))
            second = load(log_weight, (tile + 1) * LANES) + load(table, (tile + 1, per_site))
            for index in range(rows.start[site], rows.start[site + 1]):
                first += load(table, (tile, rows.statistic[index])) * rows.value[index]
                second += load(table, (tile + 1, rows.statistic[index])) * rows.value[index]
            store(score, tile, first)
            store(score, tile + 1, second)
            top = larger(top, larger(first, second))
        best = largest(top)
        for tile in range(tiles):
            store(score, tile, exp(load(score, tile) - best))
        chosen = choose(stream, score, tiles)
        if chosen >= 0:
            mixture.allocation[site] = chosen


@kernel
def count_sites(mixture: Mixture, allocation: np.ndarray, drop_empty: bool) -> None:
    """Size the components by the allocation of all their sites, and close up those that no site chose."""
    size, value, kept = mixture.size, mixture.value, 0
    for component in range(mixture.count):
        size[component] = 0
    for component in allocation:
        size[component] += 1
    for component in range(mixture.count):
        if size[component] or not drop_empty:
            for row in range(value.shape[1] if kept < component else 0):
                value[kept // LANES, row, kept % LANES] = value[component // LANES, row, component % LANES]
            mixture.relabel[component], size[kept] = kept, size[component]
            kept += 1
    mixture.occupied = mixture.count = kept
    for site in range(len(allocation)):
        allocation[site] = mixture.relabel[allocation[site]]


@inlined
def add_site(sums: np.ndarray, rows: Rows, site: int, sign: int) -> None:
    """To a row of the tally or, with a sign of -1, from it."""
    sums[len(sums) - 1] += sign * to_fixed(1.0)
    for index in range(rows.start[site], rows.start[site + 1]):
        sums[rows.statistic[index]] += sign * to_fixed(rows.value[index])


@kernel
def collect(mixture: Mixture, allocation: np.ndarray, rows: Rows) -> None:
    """Add up the statistics of each component's sites, lay them out in lanes, and clear the last tile's spare ones."""
    tally, value, statistics = mixture.tally, mixture.value, mixture.statistics
    for component in range(mixture.count):
        for row in range(tally.shape[1]):
            tally[component, row] = 0
    for site in range(len(allocation)):
        add_site(tally[allocation[site]], rows, site, 1)
    for component in range(mixture.count):
        for row in range(tally.shape[1]):
            statistics[component // LANES, row, component % LANES] = from_fixed(tally[component, row])
    for spare in range(mixture.count, tiles_of(mixture.count) * LANES):
        for row in range(tally.shape[1]):
            statistics[spare // LANES, row, spare % LANES] = 0
        for row in range(value.shape[1]):
            value[spare // LANES, row, spare % LANES] = 0


@kernel
def log_likelihood(mixture: Mixture) -> float:
    """The part of the histories' log-likelihood that the table holds, from the collected statistics."""
    result = scratch(np.int64, 1)
    result[0] = 0
    for tile in range(tiles_of(mixture.occupied)):
        by_lane = spread(np.float64, 0)
        for row in range(mixture.table.shape[1]):
            by_lane += convert(np.float64, load(mixture.table, (tile, row)) * load(mixture.statistics, (tile, row)))
        result[0] += to_fixed(total(by_lane))
    team_sum(mixture.sum_callback, result)
    return from_fixed(result[0])
