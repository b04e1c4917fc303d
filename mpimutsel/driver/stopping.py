"""Requests to stop, from signals and from the time limit."""

import math
import signal
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from mpimutsel.errors import StoppedError

if TYPE_CHECKING:  # Signals must be caught before numpy is imported, which takes a while.
    from mpimutsel.parallel.team import Team

_SIGNALS = (signal.SIGUSR1, signal.SIGTERM, signal.SIGINT)
_GRACE = 2.0
"""Seconds that work without a natural stopping point has to end by itself."""
_TO_EXIT = 5.0
"""Seconds kept for the interpreter to start and end, if the time limit is long enough to afford them."""


class _CutShort(BaseException):
    """Not an Exception, so that the libraries that it passes through do not catch it."""


class Stop:
    """While this is entered, a signal only sets `reason`, for the driver to act on between steps."""

    def __init__(self) -> None:
        self.reason = ""
        self.asked_elsewhere: Callable[[], bool] = lambda: False
        """Whether ranks outside this team have been told to stop."""
        self._started = time.monotonic()
        self._deadline = math.inf
        self._interruptible = False
        self._earlier_handlers: dict[signal.Signals, Any] = {}

    def __enter__(self) -> "Stop":
        # Only the main thread can hear signals.
        if threading.current_thread() is threading.main_thread():
            handlers = {**dict.fromkeys(_SIGNALS, self._on_signal), signal.SIGALRM: self._on_alarm}
            self._earlier_handlers = {number: signal.signal(number, handler) for number, handler in handlers.items()}
        return self

    def __exit__(self, *exception: object) -> None:
        self._set_alarm(0)
        for number, handler in self._earlier_handlers.items():
            signal.signal(number, handler or signal.SIG_DFL)

    def limit_time(self, seconds: float | None) -> None:
        """Count from when this object was made."""
        if seconds is not None:
            self._deadline = self._started + seconds - min(_TO_EXIT, seconds / 10)

    def is_agreed(self, team: "Team", seconds_needed: float = 0) -> bool:
        """Whether to stop rather than start on something that takes this long. Collective.

        The root's clock decides, but a signal to any rank stops all.
        """
        if team.is_root:
            self._is_due(seconds_needed)
        reason = team.share(max(team.gather(self.reason), default=""))
        self.reason = self.reason or reason
        return bool(reason)

    def _is_due(self, seconds_needed: float = 0) -> bool:
        if not self.reason and time.monotonic() + seconds_needed >= self._deadline:
            self.reason = "the time limit"
        if not self.reason and self.asked_elsewhere():
            self.reason = "another rank"
        return bool(self.reason)

    def error(self, when: str) -> StoppedError:
        return StoppedError(f"Stopped by {self.reason} {when}. The same command goes on.")

    @contextmanager
    def interruptible(self, doing: str, by_time_limit: bool = False) -> Iterator[None]:
        """For long work that holds nothing unsaved, such as compiling: a stop ends it wherever it is."""
        try:
            self._interruptible = True
            if self.reason:
                self._set_alarm(_GRACE)
            elif by_time_limit and self._deadline < math.inf:
                self._set_alarm(max(self._deadline - time.monotonic(), _GRACE))
            yield
        except _CutShort:
            raise self.error(f"while {doing}") from None
        finally:
            self._interruptible = False
            self._set_alarm(0)

    def _set_alarm(self, seconds: float) -> None:
        if self._earlier_handlers:
            # It repeats, because an exception raised in a destructor or a callback from C is lost.
            signal.setitimer(signal.ITIMER_REAL, min(seconds, 1e8), 0.5)

    def _on_signal(self, number: int, frame: object) -> None:
        if not self.reason:
            self.reason = signal.Signals(number).name
            if self._interruptible:
                self._set_alarm(_GRACE)

    def _on_alarm(self, number: int, frame: object) -> None:
        if self._interruptible and self._is_due():
            raise _CutShort
