"""The arithmetic of thermodynamic integration: where to spend sweeps, and what they then say.

The strength of selection is t^4, and t takes evenly spaced values, the nodes. The integrand is 0 at t = 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_POWER = 4
_FIRST_NODES, _MOST_NODES = 32, 512
_LEAST_DWELL, _LEAST_FREE_SWEEPS, _WARMUP = 12, 200, 600
_MOST_GROWTH = 8
# A stage is planned to end this far inside the target, since one that narrowly misses it is wasted.
_MARGIN = 0.85


@dataclass(frozen=True)
class Schedule:
    """A round trip: sweeps of the model as it is, then a stay at each node on the way down, and again on the way up."""

    free: int
    dwell: np.ndarray
    """For each node but t = 0."""

    @property
    def nodes(self) -> int:
        return len(self.dwell)

    @cached_property
    def legs(self) -> np.ndarray:
        """The sweeps in each part of a trip."""
        return np.concatenate([[self.free], self.dwell[::-1], self.dwell]).astype(int)

    @cached_property
    def leg_ends(self) -> np.ndarray:
        return np.cumsum(self.legs)

    @cached_property
    def settling(self) -> np.ndarray:
        """The sweeps at the start of each leg that do not count."""
        return self.legs // 4

    @cached_property
    def strengths(self) -> np.ndarray:
        """Of each leg."""
        at_nodes = _places(self.nodes) ** _POWER
        return np.concatenate([[1], at_nodes[::-1], at_nodes])

    @property
    def sweeps(self) -> int:
        return int(self.leg_ends[-1])


WARM_UP = Schedule(_WARMUP, np.zeros(0, int))


def first_schedule(has_bounds: bool) -> Schedule:
    return Schedule(_LEAST_FREE_SWEEPS * has_bounds, np.full(_FIRST_NODES, _LEAST_DWELL))


def _places(nodes: int) -> np.ndarray:
    return np.arange(1, nodes + 1) / nodes


def _weights(nodes: int, stride: int = 1) -> np.ndarray:
    """Simpson's rule on every stride-th node, for slopes in ln strength."""
    weights = np.zeros(nodes)
    weights[stride - 1 :: stride] = np.append(np.tile([4, 2], nodes // stride // 2)[:-1], 1) * stride / (3 * nodes)
    return weights * _POWER / _places(nodes)


def _error_of_mean(values: np.ndarray) -> float:
    """For (direction, trip)."""
    return float(np.sqrt(values.var(axis=1, ddof=1).mean() / values.size))


class Estimate:
    """The log Bayes factor over `mg` from all round trips of one schedule."""

    def __init__(self, schedule: Schedule, totals: np.ndarray, log_prior_of_bounds: float) -> None:
        """`totals` is (trip, leg): the draws within the bounds in the free leg, and the summed slopes in the others."""
        self.schedule, nodes = schedule, schedule.nodes
        means = totals / np.maximum(schedule.legs - schedule.settling, 1)
        self.slopes = np.stack([means[:, nodes:0:-1], means[:, nodes + 1 :]])
        """(down or up, trip, node)."""
        passes = self.slopes @ _weights(nodes)
        self.value = float(passes.mean()) + log_prior_of_bounds
        self.sampling_error = _error_of_mean(passes)
        self.direction_error = float(np.ptp(passes.mean(axis=1)) / 2)
        coarsening = self.slopes @ _weights(nodes, 2) - passes
        self.grid_error = float(np.sqrt(max(coarsening.mean() ** 2 - _error_of_mean(coarsening) ** 2, 0)))
        self.bounds_error = 0.0
        if schedule.free:
            # One more draw within the bounds and one outside, so that neither none nor all looks certain.
            draws = len(totals) * (schedule.legs[0] - schedule.settling[0])
            share = (totals[:, 0].sum() + 1) / (draws + 2)
            spread = max(_error_of_mean(means[None, :, 0]), np.sqrt(share * (1 - share) / draws))
            self.value -= float(np.log(share))
            self.bounds_error = float(spread / share) if share > 0.05 else float(-np.log(share))
        # Sampling alone sets the directions apart by about the sampling error, so the two do not add.
        along_path = max(self.sampling_error, self.direction_error)
        self.error = float(np.linalg.norm([along_path, self.grid_error, self.bounds_error]))

    def integrand(self) -> dict[str, np.ndarray]:
        """d ln Z / d ln strength."""
        down, up = self.slopes.mean(axis=1)
        error = np.array([_error_of_mean(self.slopes[..., node]) for node in range(self.schedule.nodes)])
        return {"strength": self.schedule.strengths[-len(up) :], "down": down, "up": up, "standard_error": error}

    def growth(self, target: float) -> float:
        """The factor on the sweeps that should meet the target. Lag falls with them, and noise with their root."""
        aim = target * _MARGIN
        return max((self.sampling_error / aim) ** 2, self.direction_error / aim, 1.3)

    def refined(self, target: float) -> Schedule:
        """More sweeps, most of them where the integral is least certain, and more nodes if the grid shows."""
        old, growth = self.schedule, self.growth(target)
        # If two more stages are needed, the cheaper one comes first.
        growth = growth if growth <= _MOST_GROWTH else float(np.clip(growth / _MOST_GROWTH, 2, _MOST_GROWTH))
        noise = self.slopes.reshape(-1, old.nodes).std(axis=0) * np.sqrt(old.dwell) / _places(old.nodes)
        share = np.convolve(np.pad(noise, 1, "edge"), [1, 2, 1], "valid") + 1e-9
        share += 0.1 * share.mean()
        if self.grid_error > 0.5 * max(target, self.sampling_error) and old.nodes < _MOST_NODES:
            share = share.repeat(2)
        dwell = np.maximum(share / share.sum() * old.dwell.sum() * growth, _LEAST_DWELL).astype(int)
        free_growth = np.clip((4 * self.bounds_error / target) ** 2, 1, _MOST_GROWTH)
        return Schedule(int(old.free * free_growth), dwell)
