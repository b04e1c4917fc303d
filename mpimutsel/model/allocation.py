"""Sites choose their components, and the components that none chose are dropped."""

import numpy as np

from mpimutsel.accelerate.jit import kernel, routine
from mpimutsel.accelerate.lane_math import exp
from mpimutsel.accelerate.lanes import LANES, larger, largest, load, spread, store
from mpimutsel.accelerate.record import scratch
from mpimutsel.model.mixture import CLOSED, TILES_AT_ONCE, Mixture, tiles_of
from mpimutsel.parallel.collective import team_join
from mpimutsel.parallel.random import choose, open_stream
from mpimutsel.paths.statistics import Rows


@kernel
def allocate(mixture: Mixture, rows: Rows, key: int) -> None:
    """Each site chooses among the open components, by weight times likelihood."""
    table, score, log_weight = mixture.table, mixture.score, mixture.log_weight
    tiles, per_site = tiles_of(mixture.count), table.shape[1] - 1
    stream, sums = scratch(np.uint64, 1), scratch(np.float32, (TILES_AT_ONCE, LANES))
    for site in range(len(mixture.allocation)):
        if site % LANES == 0:
            open_stream(stream, key, mixture.first_sites[mixture.link.rank] + site)
        if log_weight[mixture.allocation[site]] <= CLOSED / 2:
            continue
        top = spread(np.float32, CLOSED)
        for tile in range(0, tiles, TILES_AT_ONCE):
            for step in range(TILES_AT_ONCE):
                store(sums, step, load(log_weight, (tile + step) * LANES) + load(table, (tile + step, per_site)))
            for index in range(rows.start[site], rows.start[site + 1]):
                statistic, value = rows.statistic[index], rows.value[index]
                for step in range(TILES_AT_ONCE):
                    store(sums, step, load(sums, step) + load(table, (tile + step, statistic)) * value)
            for step in range(TILES_AT_ONCE):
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
