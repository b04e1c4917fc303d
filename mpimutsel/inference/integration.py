"""The arithmetic of thermodynamic integration: where to spend sweeps, and what they then say.

The strength of selection is t^3, and t takes evenly spaced values, the nodes. The integrand is 0 at t = 0.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

_POWER = 3
_FIRST_NODES, _MOST_NODES = 32, 512
_FIRST_DWELL, _LEAST_FREE_SWEEPS, _WARMUP = 32, 400, 600
_MOST_GROWTH = 10
# A floor under the error of the ties' fit, whose own scatter comes from few passes.
_SWEEPS_PER_DRAW = 10
# A stage is planned to end this far inside the target, since one that narrowly misses it is wasted.
_MARGIN = 0.8


@dataclass(frozen=True)
class Schedule:
    """A pass: a stay at each node, and at the top a leg in the model as it is, without ties."""

    legs: np.ndarray
    """The sweeps at each node but t = 0, and then in the free leg."""

    @property
    def nodes(self) -> int:
        return len(self.legs) - 1

    @cached_property
    def sweeps(self) -> int:
        return int(self.legs.sum())

    @cached_property
    def counted(self) -> np.ndarray:
        """The sweeps at the end of each leg that count. Those before let the chain settle."""
        return self.legs - self.legs // 4

    @cached_property
    def strengths(self) -> np.ndarray:
        return np.append(_places(self.nodes) ** _POWER, 1)

    def locate(self, sweep: int, is_upward: bool) -> tuple[int, bool]:
        """The leg of a pass's sweep, and whether the sweep counts."""
        from_bottom = sweep if is_upward else self.sweeps - 1 - sweep
        leg = int(self._leg_ends.searchsorted(from_bottom, "right"))
        above = self._leg_ends[leg] - 1 - from_bottom
        return leg, bool((above if is_upward else self.legs[leg] - 1 - above) < self.counted[leg])

    @cached_property
    def _leg_ends(self) -> np.ndarray:
        return np.cumsum(self.legs)


WARM_UP = Schedule(np.array([_WARMUP]))


def first_schedule(has_ties: bool) -> Schedule:
    return Schedule(np.append(np.full(_FIRST_NODES, _FIRST_DWELL), _LEAST_FREE_SWEEPS * has_ties))


def _places(nodes: int) -> np.ndarray:
    return np.arange(1, nodes + 1) / nodes


def _weights(nodes: int, stride: int = 1) -> np.ndarray:
    """Simpson's rule on every stride-th node, for slopes in ln strength."""
    weights = np.zeros(nodes)
    weights[stride - 1 :: stride] = np.append(np.tile([4, 2], nodes // stride // 2)[:-1], 1) * stride / (3 * nodes)
    return weights * _POWER / _places(nodes)


class Estimate:
    """The log Bayes factor over `mg` from all passes of one schedule."""

    def __init__(self, schedule: Schedule, totals: np.ndarray, log_price_of_ties: float) -> None:
        """`totals` is (down or up, pass, leg): the summed slopes, and in the free leg the fit of the ties."""
        self.schedule, weights = schedule, _weights(schedule.nodes)
        means = totals / np.maximum(schedule.counted, 1)
        passes = totals[..., 0].size
        # Each node's own scatter gives far more degrees of freedom than that of whole passes would. Nodes are
        # independent once the stays are long, and until then the directions disagree.
        errors = np.sqrt(means.var(axis=1, ddof=1).mean(axis=0) / passes)
        self.slopes, self._node_errors = means[..., :-1].mean(axis=1), errors[:-1]
        down, up = self.slopes @ weights
        self.value = float(down + up) / 2 + log_price_of_ties
        self.sampling_error = float(np.linalg.norm(self._node_errors * weights))
        self.direction_error = float(abs(down - up) / 2)
        coarsening = _weights(schedule.nodes, 2) - weights
        change, noise = self.slopes.mean(axis=0) @ coarsening, np.linalg.norm(self._node_errors * coarsening)
        self.grid_error = float(np.sqrt(max(change**2 - (2 * noise) ** 2, 0)))
        self.ties_error = 0.0
        if draws := passes * schedule.counted[-1]:
            # One more draw that fits and one that does not, so that neither none nor all looks certain.
            share = (totals[..., -1].sum() + 1) / (draws + 2)
            spread = max(errors[-1], np.sqrt(share * abs(1 - share) * _SWEEPS_PER_DRAW / draws))
            self.value -= float(np.log(share))
            self.ties_error = float(spread / share) if share > 0.05 else float(-np.log(share))
        # Sampling alone sets the directions apart by about the sampling error, so the two do not add.
        along_path = max(self.sampling_error, self.direction_error)
        self.error = float(np.linalg.norm([along_path, self.grid_error, self.ties_error]))

    def integrand(self) -> dict[str, np.ndarray]:
        """d ln Z / d ln strength, along the path."""
        down, up = self.slopes
        return {"strength": self.schedule.strengths[:-1], "down": down, "up": up, "standard_error": self._node_errors}

    def growth(self, target: float) -> float:
        """The factor on the sweeps that may meet the target. Noise falls with their root, and lag far faster."""
        aim = target * _MARGIN
        return max((self.sampling_error / aim) ** 2, min(self.direction_error / aim, 3), 1.3)

    def refined(self, target: float) -> Schedule:
        """More sweeps, most of them where the integral is least certain, and more nodes if the grid shows."""
        growth, dwell, free = self.growth(target), self.schedule.legs[:-1], self.schedule.legs[-1]
        # If two more stages are needed, the cheaper one comes first.
        growth = growth if growth <= _MOST_GROWTH else float(np.clip(growth / _MOST_GROWTH, 2, _MOST_GROWTH))
        doubt = np.hypot(self._node_errors, np.ptp(self.slopes, axis=0) / 2) * np.sqrt(dwell) / _places(len(dwell))
        share = np.convolve(np.pad(doubt, 2, "edge"), [1, 2, 3, 2, 1], "valid") + 1e-9
        share += 0.1 * share.mean()
        if self.grid_error > 0.5 * max(target, self.direction_error) and len(dwell) < _MOST_NODES:
            share = share.repeat(2)
        dwell = np.maximum(share / share.sum() * dwell.sum() * growth, _FIRST_DWELL)
        free = free * np.clip((4 * self.ties_error / target) ** 2, 1, _MOST_GROWTH)
        return Schedule(np.append(dwell, free).astype(int))
