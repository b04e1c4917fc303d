"""The lease that keeps a second launch out of a folder, and lapses by itself when its holder is killed."""

import os
import socket
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil
from filelock import SoftFileLease, Timeout

from mpimutsel.errors import MpimutselError
from mpimutsel.store.files import HIDDEN, writing

NAME = f"{HIDDEN}lease"
LAPSES_AFTER = 20.0
"""Seconds without a heartbeat. All releases that may meet in a folder must agree on it."""
_HEARTBEAT = 1.0


class Lease:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._file = SoftFileLease(folder / NAME, lease_duration=LAPSES_AFTER, heartbeat_interval=_HEARTBEAT)

    @contextmanager
    def held(self, say: Callable[[str], None]) -> Iterator["Lease"]:
        """Make the folder and take it: at once if its holder died on this node, else once the heartbeat has lapsed."""
        with writing(self._folder):
            self._folder.mkdir(parents=True, exist_ok=True)
            if not self._acquire(_HEARTBEAT / 4):
                self._wait_out(say)
        try:
            yield self
        finally:
            with suppress(OSError):  # On a disk that has turned read-only, the lease is left to lapse.
                self._file.release()

    @contextmanager
    def in_turn(self) -> Iterator[None]:
        """For a short job: wait until any other holder has done."""
        with writing(self._folder), self._file:
            yield

    def confirm(self) -> None:
        """Call before writing. A process that was suspended for long may have been taken for dead."""
        owner = self._file.owner
        if owner is None or owner.token != self._file.token:
            raise MpimutselError(
                f"{self._folder} was moved, removed or taken over by another launch. This one ends without writing."
            )

    def seems_held(self) -> bool:
        """A guess that takes no time. It trusts the nodes' clocks, so it is only for showing to users."""
        owner, beat = self._file.owner, self._last_beat()
        if owner is None or beat is None or time.time() - beat > LAPSES_AFTER:
            return False
        return owner.hostname != socket.gethostname() or psutil.pid_exists(owner.pid)

    def _acquire(self, seconds: float) -> bool:
        try:
            self._file.acquire(timeout=seconds)
        except Timeout:
            return False
        return True

    def _last_beat(self) -> float | None:
        try:
            # Opening the file makes NFS ask its server, where a plain stat may answer from a cache.
            with open(self._folder / NAME, "rb") as file:
                return os.fstat(file.fileno()).st_mtime
        except FileNotFoundError:
            return None

    def _wait_out(self, say: Callable[[str], None]) -> None:
        first_beat = self._last_beat()
        say(f"{self._folder} is claimed. Waiting up to {LAPSES_AFTER:.0f} s to see whether its holder is alive.")
        give_up = time.monotonic() + 2 * LAPSES_AFTER
        while not self._acquire(_HEARTBEAT):
            if self._last_beat() not in (first_beat, None) or time.monotonic() > give_up:
                owner = self._file.owner
                who = f"process {owner.pid} on {owner.hostname}" if owner else "another launch"
                raise MpimutselError(f"{self._folder} is in use by {who}. Let that end, or choose another folder.")
