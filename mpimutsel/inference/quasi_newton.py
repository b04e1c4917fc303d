"""L-BFGS that is told each value, instead of calling for it, so that it can be saved between any two."""

from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from mpimutsel.fit import Arrays

_MEMORY = 30
_MOST_RETREATS = 8
_SUFFICIENT_GAIN = 1e-4
_LONGEST_STEP = 0.2


def _nothing() -> np.ndarray:
    return np.zeros(0)


@dataclass
class Ascent:
    trial: np.ndarray
    """Where the next value is wanted."""
    x: np.ndarray = field(default_factory=_nothing)
    """The best point so far."""
    gradient: np.ndarray = field(default_factory=_nothing)
    values: np.ndarray = field(default_factory=_nothing)
    """Of the last few accepted points."""
    steps: np.ndarray = field(default_factory=_nothing)
    falls: np.ndarray = field(default_factory=_nothing)
    """How the gradient fell over each of the past steps."""
    promise: float = np.inf
    """The gain that the last direction promised."""
    retreats: int = 0

    def tell(self, value: float, gradient: np.ndarray, curvature: np.ndarray) -> bool:
        """Take what was found at `trial`, choose the next, and say whether this one is the new best."""
        if len(self.values):
            step = self.trial - self.x
            rise, gain = _dot(self.gradient, step), value - self.values[-1]
            if not gain > _SUFFICIENT_GAIN * rise:
                self._retreat(step, rise, gain, curvature)
                return False
            fall = self.gradient - gradient
            if _dot(step, fall) > 1e-3 * rise:
                self.steps = np.vstack([*self.steps[1 - _MEMORY :], step])
                self.falls = np.vstack([*self.falls[1 - _MEMORY :], fall])
        self.x, self.gradient, self.values, self.retreats = self.trial, gradient, np.append(self.values[-3:], value), 0
        self._aim(curvature)
        return True

    def has_arrived(self, tolerance: float) -> bool:
        """The next step promises less than the tolerance, and the last three together, or a failed one, gave less."""
        is_level = len(self.values) == 4 and self.values[-1] - self.values[0] < tolerance
        return self.promise < tolerance and (is_level or self.retreats > 1 or self.promise == 0)

    @property
    def is_stuck(self) -> bool:
        return self.retreats >= 2 * _MOST_RETREATS

    def as_arrays(self) -> Arrays:
        return {f"ascent_{part.name}": np.array(getattr(self, part.name)) for part in fields(self)}

    @classmethod
    def from_arrays(cls, state: Arrays) -> "Ascent":
        parts: list[Any] = [np.array(state[f"ascent_{part.name}"]) for part in fields(cls)]
        return cls(*(part if part.ndim else part.item() for part in parts))

    def _retreat(self, step: np.ndarray, rise: float, gain: float, curvature: np.ndarray) -> None:
        self.retreats += 1
        if self.retreats == _MOST_RETREATS:
            self.steps = self.falls = _nothing()
            self._aim(curvature)
        else:
            top_of_parabola = rise / (2 * (rise - gain)) if rise > gain else 0.0
            self.trial = self.x + min(max(top_of_parabola, 0.1), 0.5) * step

    def _aim(self, curvature: np.ndarray) -> None:
        direction, shares = self.gradient, []
        for step, fall in zip(self.steps[::-1], self.falls[::-1], strict=True):
            shares.append(_dot(step, direction) / _dot(step, fall))
            direction = direction - shares[-1] * fall
        direction = direction / curvature
        if len(self.steps):
            direction *= _dot(self.steps[-1], self.falls[-1]) / _dot(self.falls[-1], self.falls[-1] / curvature)
        for step, fall, share in zip(self.steps, self.falls, shares[::-1], strict=True):
            direction += (share - _dot(fall, direction) / _dot(step, fall)) * step
        self.promise = _dot(self.gradient, direction) / 2
        self.trial = self.x + direction / max(1, np.abs(direction).max(initial=0) / _LONGEST_STEP)


def _dot(x: np.ndarray, y: np.ndarray) -> float:
    """Without BLAS, whose rounding may depend on its threads."""
    return float((x * y).sum())
