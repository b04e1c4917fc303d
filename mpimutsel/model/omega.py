"""omega, the factor on nonsynonymous rates. Its prior density is 1 / (1 + omega)^2, up to a limit."""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel
from mpimutsel.accelerate.lane_math import exp
from mpimutsel.accelerate.lanes import LANES, load, store
from mpimutsel.accelerate.record import scratch
from mpimutsel.model.metropolis import random_walk
from mpimutsel.model.mixture import Mixture, held_components, share_values, tiles_of
from mpimutsel.parallel.random import open_stream, uniform
from mpimutsel.paths.statistics import Rows, Summary, weigh_times

# A site's statistics: its nonsynonymous changes, and the number expected at omega = 1.
OBSERVED, EXPECTED, OMEGA_STATISTICS = range(3)


@kernel
def summarise_for_omega(rows: Rows, summary: Summary, profiles: Mixture) -> None:
    """Needs the profiles' table to be up to date."""
    for site in range(len(profiles.allocation)):
        table, lane = profiles.table[profiles.allocation[site] // LANES], profiles.allocation[site] % LANES
        expected = 0.0
        for index in range(summary.rows.start[site], summary.time_end[site]):
            expected -= summary.time[index] * table[summary.rows.statistic[index], lane]
        rows.statistic[2 * site], rows.value[2 * site] = OBSERVED, summary.nonsynonymous[site]
        rows.statistic[2 * site + 1], rows.value[2 * site + 1] = EXPECTED, expected
        rows.start[site + 1] = 2 * site + 2


@kernel
def tabulate_omegas(omegas: Mixture) -> None:
    for tile in range(tiles_of(omegas.count)):
        log_omega = load(omegas.value, tile) * omegas.strength
        store(omegas.table, (tile, OBSERVED), log_omega)
        store(omegas.table, (tile, EXPECTED), -exp(log_omega))


@kernel
def draw_new_omegas(omegas: Mixture, limit: float, key: int) -> None:
    stream = open_stream(scratch(np.uint64, 1), key, 0)
    for component in range(omegas.occupied, omegas.count):
        quantile = uniform(stream) * limit / (1 + limit)
        omegas.value[component // LANES, 0, component % LANES] = math.log(quantile / (1 - quantile))


@inlined
def _log_omega_density(log_omega: float, given: tuple[float, float, float, float]) -> float:
    observed, expected, strength, log_limit = given
    if log_omega > log_limit:
        return -np.inf
    prior = log_omega - 2 * math.log1p(math.exp(log_omega))
    return prior + observed * strength * log_omega - expected * math.exp(strength * log_omega)


_walk_log_omega = random_walk(_log_omega_density)


@kernel
def move_omegas(omegas: Mixture, limit: float, key: int) -> None:
    stream = scratch(np.uint64, 1)
    for component in held_components(omegas):
        open_stream(stream, key, component)
        tile, lane = component // LANES, component % LANES
        observed, expected = omegas.statistics[tile, OBSERVED, lane], omegas.statistics[tile, EXPECTED, lane]
        given = (np.float64(observed), np.float64(expected), omegas.strength, math.log(limit))
        sd = 1 / math.sqrt(0.5 + observed * omegas.strength**2)
        omegas.value[tile, 0, lane] = _walk_log_omega(stream, np.float64(omegas.value[tile, 0, lane]), sd, 3, given)
    share_values(omegas)


@kernel
def spread_omegas(omegas: Mixture, site_omega: np.ndarray, summary: Summary) -> None:
    """Give each site its component's omega."""
    for site in range(len(site_omega)):
        component = omegas.allocation[site]
        site_omega[site] = math.exp(omegas.strength * omegas.value[component // LANES, 0, component % LANES])
        weigh_times(summary, site, site_omega[site])
