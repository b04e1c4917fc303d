"""What the driver asks of every method."""

from dataclasses import dataclass
from typing import Protocol

from mpimutsel.fit import Arrays, Fit


@dataclass(frozen=True)
class Progress:
    phase: str
    fraction: float | None
    """The estimated share of the whole run that is done, once there is an estimate."""
    detail: str


class Method(Protocol):
    """Built on every rank as `Method(settings, dataset, team)`, with the seed settled. Calls are collective.

    The outcome depends on neither the number of ranks, nor how steps are grouped into calls, nor being saved and
    loaded in between.
    """

    steps: int
    """Sweeps or cycles so far. Like `finished`, it is the same on every rank."""
    finished: bool

    def advance(self, steps: int) -> None:
        """Take at least one step and at most this many."""

    def progress(self) -> Progress:
        """Cheap, not collective, and called on the root alone."""

    def save(self) -> tuple[Arrays, Fit]:
        """The method's own state, as arrays of any shape, and its findings. Only the root's are whole."""

    def load(self, state: Arrays, fit: Fit) -> None:
        """Go on from what `save` gave the root. Under stricter stopping rules, a finished run is so no longer."""
