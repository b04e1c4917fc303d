"""When checkpoints fall due, on a made-up clock."""

from types import SimpleNamespace

import pytest

from mpimutsel.driver import pace


@pytest.mark.parametrize(
    ("saves", "may_stretch", "interval"), [([2, 2], True, 400), ([2, 2], False, 60), ([0.1, 9], True, 60)]
)
def test_only_the_default_interval_stretches_and_only_for_saves_that_stay_slow(
    monkeypatch, saves, may_stretch, interval
):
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
