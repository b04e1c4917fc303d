"""The root's clock: how many steps to ask for, and when to checkpoint. No result depends on it."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

_CALL_SECONDS = 0.2
_WORK_PER_SAVE = 200
_LONGEST_STRETCH = 900.0


class Pace:
    def __init__(self, checkpoint_every: float, may_stretch: bool) -> None:
        """If the interval may stretch, slow checkpoints are spaced out until they take half a percent of the time."""
        self.steps = 1
        """For the next call."""
        self.seconds = 0.0
        """Spent on steps and checkpoints."""
        self.saving_seconds = 0.0
        self._checkpoint_every, self._may_stretch = checkpoint_every, may_stretch
        self._next_checkpoint = 0.0
        self._longest_call = self._longest_save = 0.0

    @property
    def has_stepped(self) -> bool:
        return self._longest_call > 0

    @property
    def checkpoint_is_due(self) -> bool:
        return time.monotonic() >= self._next_checkpoint

    @property
    def seconds_to_stop(self) -> float:
        """What one more call and a checkpoint might take."""
        return 1.5 * (self._longest_call + self._longest_save)

    def note_call(self, steps: int, seconds: float) -> None:
        self.seconds += seconds
        # A slow call, such as one that compiled, is forgotten by and by.
        self._longest_call = max(seconds, 0.9 * self._longest_call)
        fitting = steps * min(_CALL_SECONDS, self._checkpoint_every) / max(seconds, 1e-6)
        self.steps = max(1, min(int(fitting), 4 * steps))

    @contextmanager
    def saving(self) -> Iterator[None]:
        start = time.monotonic()
        yield
        seconds = time.monotonic() - start
        # A launch's first save may import libraries, so it says little about the others.
        stretches = self._may_stretch and self.saving_seconds > 0
        stretched = min(_WORK_PER_SAVE * seconds, _LONGEST_STRETCH) if stretches else 0
        self._next_checkpoint = start + seconds + max(self._checkpoint_every, stretched)
        self.seconds += seconds
        self.saving_seconds += seconds
        self._longest_save = max(self._longest_save, seconds)
