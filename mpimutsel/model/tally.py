"""The statistics of each component: the sums of those of its sites."""

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lanes import (
    LANES,
    bits_mask,
    convert,
    load,
    lowest_bit,
    mask_bits,
    spread,
    store,
    total,
    where,
)
from mpimutsel.accelerate.record import scratch
from mpimutsel.model.allocation import count_sites
from mpimutsel.model.mixture import Mixture, held_components, held_tiles, lanes_before
from mpimutsel.parallel.collective import team_sum
from mpimutsel.parallel.exact import from_fixed, to_fixed
from mpimutsel.paths.statistics import Rows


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
