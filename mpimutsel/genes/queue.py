"""The queue from which groups of ranks take genes.

It is a folder, and making a subfolder claims a gene: that is atomic on every shared file system, and needs no rank to
stand by and answer.
"""

import shutil
import time
from pathlib import Path

from mpimutsel.store.files import writing

_SECONDS_BETWEEN_LOOKS = 2.0


class Queue:
    def __init__(self, folder: Path, length: int) -> None:
        self._folder = folder
        self._untried = iter(range(length))
        self._next_look = 0.0

    def reset(self) -> None:
        """For one rank to call, before any takes."""
        self.remove()
        with writing(self._folder):
            self._folder.mkdir()

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)

    def take(self) -> int | None:
        """The first place that no group has taken."""
        with writing(self._folder):
            for place in self._untried:
                try:
                    (self._folder / str(place)).mkdir()
                except FileExistsError:
                    continue
                return place
        return None

    def close(self) -> None:
        """Tell the other groups to stop."""
        with writing(self._folder):
            (self._folder / "closed").touch()

    def is_closed(self) -> bool:
        """Hundreds of groups may ask all the time, so it only looks now and then."""
        if time.monotonic() < self._next_look:
            return False
        self._next_look = time.monotonic() + _SECONDS_BETWEEN_LOOKS
        return (self._folder / "closed").exists()
