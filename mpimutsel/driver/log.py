"""Telling the user how a run goes: a bar on a terminal, and occasional plain lines elsewhere."""

import os
import sys
import time
from contextlib import suppress
from typing import Any

import psutil
from tqdm import tqdm

from mpimutsel.inference.method import Progress
from mpimutsel.parallel.launcher import launch

_SECONDS_BETWEEN_LINES = (15.0, 600.0)
"""Within these bounds, a quarter of the time so far, so that a long run has a short log."""


def seconds_left(progress: Progress, seconds_so_far: float) -> float | None:
    return seconds_so_far * max(1 / progress.fraction - 1, 0) if progress.fraction else None


def duration(seconds: float) -> str:
    return tqdm.format_interval(seconds)


def progress_line(progress: Progress, steps: int, left: float | None) -> str:
    estimate = [] if left is None else [f"{progress.fraction or 0:.0%} done", f"about {duration(left)} left"]
    return ", ".join(filter(None, [f"{progress.phase}: step {steps:,}", progress.detail, *estimate]))


class Log:
    """Writes to standard output, if `speaks`."""

    def __init__(self, speaks: bool) -> None:
        self._speaks = speaks
        self._terminal_width = _terminal_width() if speaks else None
        self._bar: Any = None
        self._phase = ""
        self._started = self._next_line = time.monotonic()

    def say(self, line: str) -> None:
        self.end_bar()
        if self._speaks:
            with suppress(OSError):  # A closed pipe or a full log must not cost the run.
                print(line, flush=True)

    def warn(self, line: str) -> None:
        self.say(line)

    def show(self, progress: Progress, steps: int, seconds_so_far: float) -> None:
        line = progress_line(progress, steps, seconds_left(progress, seconds_so_far))
        now = time.monotonic()
        if self._terminal_width is not None:
            if self._bar is None:
                # Some terminals give their size as 0 by 0, where tqdm would show nothing.
                size: dict[str, Any] = {"ncols": self._terminal_width or 80, "nrows": 24}
                self._bar = tqdm(total=1, bar_format="|{bar:12}| {desc}", leave=False, file=sys.stdout, **size)
            self._bar.n = min(progress.fraction or 0, 1)
            self._bar.set_description_str(line)
        elif progress.phase != self._phase or now >= self._next_line:
            self.say(f"[{duration(now - self._started)}] {line}")
            least, most = _SECONDS_BETWEEN_LINES
            self._phase, self._next_line = progress.phase, now + min(max((now - self._started) / 4, least), most)

    def end_bar(self) -> None:
        if self._bar is not None:
            self._bar.close()
            self._bar = None


def _terminal_width() -> int | None:
    """None if the output does not end up on a terminal. A launcher stands between its ranks and the terminal."""
    with suppress(OSError, ValueError, psutil.Error):
        if launch().size == 1:
            return os.get_terminal_size(sys.stdout.fileno()).columns
        for process in psutil.Process().parents():
            if process.name().startswith(("mpiexec", "mpirun", "orterun", "prterun")):
                if not (path := os.readlink(f"/proc/{process.pid}/fd/1")).startswith("/dev/pts/"):
                    return None
                with open(os.open(path, os.O_WRONLY | os.O_NOCTTY), "wb") as terminal:
                    return os.get_terminal_size(terminal.fileno()).columns
    return None
