"""How sites share a mixture's components, and what ranks exchange to keep them in step."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Literal

import numpy as np

from mpimutsel.accelerate.jit import kernel
from mpimutsel.accelerate.lanes import LANES
from mpimutsel.fit import Arrays
from mpimutsel.model.allocation import allocate
from mpimutsel.model.mixture import Mixture, make_room, set_values, values_of
from mpimutsel.model.tally import gather_statistics, log_likelihood
from mpimutsel.model.weights import draw_finite_weights, draw_process_weights, share_weights
from mpimutsel.parallel.collective import team_join
from mpimutsel.parallel.team import Team
from mpimutsel.paths.statistics import Rows, empty_rows

Kind = Literal["gene", "site", "finite", "process"]
# Of a central difference: its bias, and the noise of float32, are both far below the Monte Carlo error.
_LOG_STEP = 0.002


@dataclass
class Sharing:
    """Every rank has a copy of the components that sites share, and moves some of them.

    A component for one site stays on that site's rank.
    """

    kind: Kind
    mixture: Mixture
    rows: Rows
    team: Team
    granularity_mean: float | None
    """Of its prior; None holds the granularity."""
    draw_new: Callable[[int], None]
    tabulate: Callable[[], None]
    holds_granularity: bool = False
    """For the time being, whatever its prior."""

    def __post_init__(self) -> None:
        mixture = self.mixture
        self.allocates = self.kind in ("finite", "process")
        is_spread = mixture.is_shared and self.team.size > 1
        self.all_rows = empty_rows(mixture.sites, mixture.tally.shape[1]) if is_spread else self.rows
        """Of all sites that share the components."""
        self._row_bounds = np.zeros(self.team.size + 1, np.int64)

    def reallocate(self, key: int) -> None:
        """Let each site choose its component, if it has a choice, and leave the table up to date. Uses 3 keys."""
        if self.allocates:
            self._draw_weights(0.0 if self.holds_granularity else self.granularity_mean or 0.0, key)
            if self.kind == "process":
                self.draw_new(key + 1)
        self.tabulate()
        if self.allocates:
            allocate(self.mixture, self.rows, key + 2)

    def _draw_weights(self, granularity_mean: float, key: int) -> None:
        mixture = self.mixture
        if self.team.is_root:
            started = perf_counter()
            if self.kind == "process":
                draw_process_weights(mixture, granularity_mean, key)
            else:
                draw_finite_weights(mixture, key)
            self.team.root_seconds += perf_counter() - started
        if not share_weights(mixture):
            make_room(mixture, 5 * mixture.count // 4)
            # The granularity has had its move, and the same key then gives the same weights.
            self._draw_weights(0.0, key)

    def share_rows(self) -> None:
        """After the rows have changed. They are far smaller than the components' sums."""
        if self.all_rows is not self.rows:
            _join_rows(self.mixture, self.rows, self.all_rows, self._row_bounds)

    def gather_statistics(self) -> None:
        """Leave each component's statistics with the rank that moves it."""
        gather_statistics(self.mixture, self.all_rows, self.kind == "process")

    def note_tile_work(self, started: float) -> None:
        """Count one tile's part of the time since then, if ranks can divide that work only by tiles."""
        if self.mixture.is_shared:
            tiles_in_turn = -(-self.mixture.count // (LANES * self.team.size))
            self.team.tile_seconds += (perf_counter() - started) / tiles_in_turn

    def slope(self) -> float:
        """The derivative of the histories' log-likelihood in the logarithm of this part's strength."""
        mixture, strength, difference = self.mixture, self.mixture.strength, 0.0
        for sign in (1, -1):
            mixture.strength = strength * math.exp(sign * _LOG_STEP)
            self.tabulate()
            difference += sign * log_likelihood(mixture)
        mixture.strength = strength
        return difference / (2 * _LOG_STEP)

    def save(self) -> tuple[Arrays, Arrays]:
        """What the root has for the whole gene, and what each rank has for its own sites."""
        mixture = self.mixture
        if self.kind == "site":
            return {}, {"value": values_of(mixture)}
        shared = {"value": values_of(mixture), "granularity": np.array([mixture.granularity])}
        return shared, {"allocation": mixture.allocation.copy()}

    def load(self, arrays: Arrays, sites: range) -> None:
        mixture = self.mixture
        if self.kind == "site":
            set_values(mixture, arrays["value"][sites.start : sites.stop])
        else:
            set_values(mixture, arrays["value"])
            mixture.all_allocation[: mixture.sites] = arrays["allocation"]
            mixture.granularity = arrays["granularity"][0]
            # For the components' sizes.
            self.gather_statistics()


@kernel
def _join_rows(mixture: Mixture, own: Rows, whole: Rows, bounds: np.ndarray) -> None:
    link, first_sites = mixture.link, mixture.first_sites
    start, first = whole.start, first_sites[link.rank]
    for site in range(len(own.start) - 1):
        start[first + site + 1] = own.start[site + 1] - own.start[site]
    team_join(link, start[1:], first_sites)
    for site in range(mixture.sites):
        start[site + 1] += start[site]
    for rank in range(link.size + 1):
        bounds[rank] = start[first_sites[rank]]
    statistic, value = whole.statistic[start[first] :], whole.value[start[first] :]
    for index in range(own.start[len(own.start) - 1]):
        statistic[index], value[index] = own.statistic[index], own.value[index]
    team_join(link, whole.statistic, bounds)
    team_join(link, whole.value, bounds)
