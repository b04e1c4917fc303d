"""A team is a group of ranks that work on one thing. A team of one needs no MPI library."""

from collections.abc import Callable
from time import perf_counter, sleep
from typing import Any, TypeVar

import numpy as np

from mpimutsel.errors import MpimutselError, explain

Shared = TypeVar("Shared")


class Team:
    """Every method is collective: all ranks of the team call it, in the same order."""

    def __init__(self, communicator: Any = None, durations: np.ndarray | None = None) -> None:
        self.communicator = communicator
        self.durations = np.zeros(0) if durations is None else durations
        """Unless empty: the number of collectives of this team and of those split from it, then the seconds in each.

        Those for which there is no room all go to the last entry, and mean nothing.
        """
        self.root_seconds = 0.0
        """Spent so far on work that the root does alone, as counted by those who do it."""
        self.tile_seconds = 0.0
        """Likewise, on one tile of shared components: a piece of work that ranks cannot divide."""
        self._parts: list[Team] = []
        self.rank: int = 0 if communicator is None else communicator.rank
        self.size: int = 1 if communicator is None else communicator.size
        self.is_root = self.rank == 0

    def sum(self, array: np.ndarray) -> None:
        """Replace an array by its sum over ranks. Use integers, whose sum is exact."""
        if self.size > 1:
            from mpi4py import MPI

            self._timed(self.communicator.Allreduce, MPI.IN_PLACE, array)

    def broadcast(self, array: np.ndarray) -> None:
        """Overwrite an array with the root's."""
        if self.size > 1:
            self._timed(self.communicator.Bcast, array)

    def broadcast_all(self, arrays: list[np.ndarray]) -> None:
        """`broadcast` of several vectors of one type, in one message."""
        joined, start = np.concatenate(arrays), 0
        self.broadcast(joined)
        for array in arrays:
            array[:] = joined[start : start + len(array)]
            start += len(array)

    def share(self, value: Shared) -> Shared:
        """The root's value."""
        return self._timed(self.communicator.bcast, value) if self.size > 1 else value

    def on_root(self, work: Callable[[], Shared]) -> Shared:
        """What the root alone works out, on every rank. If it fails, every rank raises a MpimutselError."""
        if self.size == 1:
            return work()
        outcome: Any = None
        if self.is_root:
            try:
                outcome = work()
            except Exception as error:
                outcome = error if isinstance(error, MpimutselError) else MpimutselError(explain(error)[0])
        outcome = self.share(outcome)
        if isinstance(outcome, MpimutselError):
            raise outcome
        return outcome

    def gather(self, value: Shared) -> list[Shared]:
        """Every rank's value on the root, and an empty list elsewhere."""
        return (self._timed(self.communicator.gather, value) or []) if self.size > 1 else [value]

    def rest(self) -> None:
        """Wait for all ranks asleep. The other collectives spin, which takes CPU time from those still at work."""
        if self.size > 1:
            meeting = self.communicator.Ibarrier()
            while not meeting.Test():
                sleep(0.02)

    def split(self, group: int) -> "Team":
        """The ranks that name the same group, in their present order."""
        if self.size == 1:
            return self
        self._parts.append(Team(self.communicator.Split(group, self.rank), self.durations))
        return self._parts[-1]

    def free_parts(self) -> None:
        """End the teams that were split from this one. MPICH has room for only about 2,000."""
        while self._parts:
            part = self._parts.pop()
            part.free_parts()
            part.communicator.Free()

    def blocks(self, cost: np.ndarray) -> np.ndarray:
        """Where each rank's run of items starts, and then their number. Runs cost about the same, and may be empty."""
        middle = np.cumsum(cost) - cost / 2
        return np.append(np.searchsorted(middle, np.arange(self.size) * cost.sum() / self.size), len(cost))

    def block(self, cost: np.ndarray) -> range:
        """This rank's run."""
        return range(*self.blocks(cost)[self.rank : self.rank + 2])

    def _timed(self, collective: Callable[..., Any], *arguments: Any) -> Any:
        start = perf_counter()
        result = collective(*arguments)
        if len(durations := self.durations):
            durations[0] += 1
            durations[min(int(durations[0]), len(durations) - 1)] = perf_counter() - start
        return result
