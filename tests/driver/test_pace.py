"""When checkpoints fall due, on a made-up clock."""

from types import SimpleNamespace

import pytest

from mpimutsel.driver import pace


@pytest.mark.parametrize(
    ("saves", "may_stretch", "interval"),
    [([1, 2], True, 400), ([1, 2], False, 60), ([9], True, 60), ([1, 30], True, 900)],
)
def test_slow_saves_stretch_only_the_default_interval(monkeypatch, saves, may_stretch, interval):
    now = 0.0
    monkeypatch.setattr(pace, "time", SimpleNamespace(monotonic=lambda: now))
    clock = pace.Pace(60, may_stretch)
    for seconds in saves:
        with clock.saving():
            now += seconds
    now += interval - 1
    assert not clock.checkpoint_is_due
    now += 2
    assert clock.checkpoint_is_due
