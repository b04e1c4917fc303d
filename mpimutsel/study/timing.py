"""Timing a method's steps on some of the ranks, and splitting that time into parts."""

import time
from pkgutil import resolve_name
from typing import NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from mpimutsel.data.dataset import Dataset
from mpimutsel.driver.methods import METHODS
from mpimutsel.inference.method import Method
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings

# The first so many collectives stand for all.
_MOST_TIMED = 200_000


class Parts(NamedTuple):
    """Seconds per step. They add up to its wall time."""

    site_work: float
    serial: float
    """Work that the root alone does."""
    communication: float
    waiting: float
    """For ranks that are slower at their sites or components."""


class RankClock(NamedTuple):
    wall: float
    root_seconds: float
    durations: np.ndarray
    """Of each collective, in order."""


def split_time(clocks: list[RankClock], steps: int) -> Parts:
    """From the clock of each rank, the root's first."""
    durations = np.array([clock.durations for clock in clocks])
    serial = clocks[0].root_seconds
    # The last rank to reach a collective waits for nobody, so its time there is all communication.
    communication = durations.min(axis=0).sum()
    idle_for_root = serial - np.mean([clock.root_seconds for clock in clocks])
    waiting = max(durations.sum(axis=1).mean() - communication - idle_for_root, 0)
    site_work = max(clock.wall for clock in clocks) - serial - communication - waiting
    return Parts(*(float(seconds / steps) for seconds in (site_work, serial, communication, waiting)))


def steps_within(seconds: float, settings: Settings, data: Dataset, team: Team) -> int:
    """How many steps a run takes in about this time."""
    method = _started(settings, data, team)
    end = time.monotonic() + seconds
    while not method.finished and (method.steps < 2 or team.share(time.monotonic() < end)):
        method.advance(method.steps // 4 + 1)
    return method.steps


def time_steps(steps: int, settings: Settings, data: Dataset, team: Team) -> tuple[Parts, float] | None:
    """Take a run's first steps, and time all but the first quarter, which are unlike the rest.

    The root gets the parts, and the seconds of a step that go to one tile of shared components.
    """
    durations = np.zeros(_MOST_TIMED + 2)
    timed = Team(team.communicator, durations)
    method = _started(settings, data, timed)
    counter: Team = getattr(method, "chain_team", timed)
    with threadpool_limits(1):
        _advance_to(method, steps // 4)
        team.sum(np.zeros(1, np.int64))  # The ranks set off together.
        durations[0] = counter.root_seconds = counter.tile_seconds = 0
        first_step, began = method.steps, time.perf_counter()
        _advance_to(method, steps)
        wall, timed_count = time.perf_counter() - began, min(int(durations[0]), _MOST_TIMED)
    kept = durations[1 : 1 + timed_count] * durations[0] / max(timed_count, 1)
    clock = RankClock(wall, counter.root_seconds, kept)
    timed.free_parts()
    clocks, timed_steps = team.gather(clock), max(method.steps - first_step, 1)
    return (split_time(clocks, timed_steps), counter.tile_seconds / timed_steps) if team.is_root else None


def _started(settings: Settings, data: Dataset, team: Team) -> Method:
    method: Method = resolve_name(METHODS[settings.method].method)(settings, data, team)
    _advance_to(method, 1)  # Whatever is compiled late is compiled now.
    return method


def _advance_to(method: Method, steps: int) -> None:
    while method.steps < steps and not method.finished:
        method.advance(steps - method.steps)
