"""How sites share a mixture's components, and what ranks exchange to keep them in step."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from time import perf_counter
from typing import Literal

import numpy as np

from mpimutsel.accelerate.lanes import LANES
from mpimutsel.fit import Arrays
from mpimutsel.model.mixture import (
    Mixture,
    allocate,
    collect,
    count_sites,
    log_likelihood,
    make_room,
    set_values,
    values_of,
)
from mpimutsel.model.weights import draw_finite_weights, draw_process_weights, move_granularity
from mpimutsel.parallel.team import Team
from mpimutsel.paths.statistics import Rows, empty_rows

Kind = Literal["gene", "site", "finite", "process"]
# Of a central difference: its bias, and the noise of float32, are both far below the Monte Carlo error.
_LOG_STEP = 0.002


@dataclass
class Sharing:
    """The root holds components that sites share; a component for one site stays on that site's rank."""

    kind: Kind
    mixture: Mixture
    rows: Rows
    team: Team
    first_sites: np.ndarray
    """Where each rank's sites start, and then their number."""
    granularity_mean: float | None
    """Of its prior; None holds the granularity."""
    draw_new: Callable[[int], None]
    tabulate: Callable[[], None]
    holds_granularity: bool = False
    """For the time being, whatever its prior."""

    def __post_init__(self) -> None:
        self.allocates = self.kind in ("finite", "process")
        self.is_holder = self.team.is_root or self.kind == "site"
        self.is_shared = self.team.size > 1 and self.kind != "site"
        self._count = np.zeros(1, np.int64)
        own = self.mixture.allocation
        start, sites = (self.mixture.first_site, self.first_sites[-1]) if self.is_shared else (0, len(own))
        self.all_rows = empty_rows(sites, self.mixture.tally.shape[1]) if self.is_shared else self.rows
        """Of all sites that share the components, as is the allocation below. The rank's own is a part of it."""
        self.padded_allocation = np.full(-(-sites // LANES) * LANES, -1, np.int32)
        self._allocation = self.padded_allocation[:sites]
        self.mixture.allocation = self._allocation[start : start + len(own)]
        self.mixture.allocation[:] = own
        self._share_allocation()
        if self.kind == "site":
            self.mixture.first_component = self.mixture.first_site
            self.mixture.sum_callback = self.team.sum_callback

    def reallocate(self, key: int) -> None:
        """Let each site choose its component, if it has a choice, and leave the table up to date. Uses 4 keys."""
        mixture, started = self.mixture, perf_counter()
        if self.is_holder and self.kind == "finite":
            draw_finite_weights(mixture, key)
        elif self.is_holder and self.kind == "process":
            if self.granularity_mean and not self.holds_granularity:
                move_granularity(mixture, len(self._allocation), self.granularity_mean, key)
            while (count := draw_process_weights(mixture, key + 1)) > len(mixture.log_weight):
                make_room(mixture, count)
            self.draw_new(key + 2)
        self.note_root_work(started)
        self.publish()
        self.tabulate()
        if self.allocates:
            allocate(mixture, self.rows, key + 3)
            self._share_allocation()

    def _share_allocation(self) -> None:
        if self.is_shared:
            self.team.join(self._allocation, self.first_sites)

    def share_rows(self) -> None:
        """After the rows have changed. They are far smaller than the components' sums."""
        if self.is_shared:
            rows, start, first = self.rows, self.all_rows.start, self.mixture.first_site
            start[first + 1 : first + len(rows.start)] = np.diff(rows.start)
            self.team.join(start[1:], self.first_sites)
            used, bounds = rows.start[-1], np.cumsum(start, out=start)[self.first_sites]
            for whole, own in ((self.all_rows.statistic, rows.statistic), (self.all_rows.value, rows.value)):
                whole[start[first] : start[first] + used] = own[:used]
                self.team.join(whole, bounds)

    def count_sites(self) -> None:
        count_sites(self.mixture, self._allocation, self.kind == "process")

    def collect(self) -> None:
        collect(self.mixture, self._allocation, self.all_rows)

    def gather_statistics(self) -> None:
        """Leave the components' statistics with their holder."""
        self.count_sites()
        if self.is_holder:
            started = perf_counter()
            self.collect()
            self.note_root_work(started)

    def note_root_work(self, started: float) -> None:
        """Count the time since then, unless every rank does the same for its own sites."""
        if self.kind != "site":
            self.team.root_seconds += perf_counter() - started

    def slope(self) -> float:
        """On a holder: the derivative of the histories' log-likelihood in the logarithm of this part's strength."""
        mixture, strength, difference = self.mixture, self.mixture.strength, 0.0
        for sign in (1, -1):
            mixture.strength = strength * math.exp(sign * _LOG_STEP)
            self.tabulate()
            difference += sign * log_likelihood(mixture)
        mixture.strength = strength
        return difference / (2 * _LOG_STEP)

    def publish(self) -> None:
        """Send the root's components to all ranks."""
        if self.is_shared:
            mixture = self.mixture
            self._count[0] = mixture.count
            self.team.broadcast(self._count)
            count = mixture.count = self._count[0]
            if count > len(mixture.log_weight):
                make_room(mixture, count)
            self.team.broadcast(mixture.value[: -(-count // LANES)])
            self.team.broadcast(mixture.log_weight[:count])

    def save(self) -> tuple[Arrays, Arrays]:
        """What the root holds, and what each rank holds for its own sites."""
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
            self._allocation[:], mixture.granularity = arrays["allocation"], arrays["granularity"][0]
            self.count_sites()
