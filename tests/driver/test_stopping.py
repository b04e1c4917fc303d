"""Signals, the time limit, and faults in the midst of a run."""

import resource
import signal
from functools import partial

import pytest

import mpimutsel
from mpimutsel.store.checkpoint import read_checkpoint
from tests.launching import PATIENCE, command, descendants, ended, kill, started, wait_for_line, wait_until

ENDLESS = ["--set", "mcmc.draws=1000000"]


@pytest.mark.parametrize(
    ("number", "ranks"), [(signal.SIGUSR1, 1), (signal.SIGTERM, 1), (signal.SIGINT, 1), (signal.SIGUSR1, 2)]
)
def test_a_signal_leaves_a_checkpoint_of_all_steps(run, folder, number, ranks):
    with started(*run, *ENDLESS, ranks=ranks, step=0.01) as process:
        wait_until((folder / "checkpoint.nc").exists)
        assert mpimutsel.status(folder)["state"] == "running"
        process.send_signal(number)
        _, error = ended(process, 75)
    status = mpimutsel.status(folder)
    assert status["state"] == "stopped"
    assert status["seconds_left"] > 0
    assert error.count(f"Stopped by {number.name} with a checkpoint at step {status['steps']}.") == 1


def test_a_signal_to_one_rank_stops_all(run, folder):
    with started(*run, *ENDLESS, ranks=3, step=0.01) as process:
        wait_until((folder / "checkpoint.nc").exists)
        max(descendants(process), key=lambda rank: rank.pid).terminate()
        assert "Stopped by SIGTERM" in ended(process, 75)[1]


@pytest.mark.parametrize(("phase", "ranks"), [("constructor", 1), ("constructor", 2), ("results", 2)])
def test_a_signal_cuts_long_work_short(run, folder, phase, ranks):
    with started(*run, ranks=ranks, **{phase: 2 * PATIENCE}) as process:
        wait_for_line(process, f"toy {phase}")
        process.send_signal(signal.SIGUSR1)
        assert ended(process, 75)[1].count("Stopped by SIGUSR1 while") == 1
    command(*run)
    assert mpimutsel.status(folder)["state"] == "finished"


def test_every_launch_gets_further_however_short_its_time_limit(run, folder):
    run += ["--set", "time_limit=0.001", "--set", "mcmc.draws=3"]
    for steps in (1, 2):
        assert "Stopped by the time limit" in command(*run, exit_code=75)[1]
        assert read_checkpoint(folder).steps == steps
    assert "while writing the results" in command(*run, exit_code=75, results=2 * PATIENCE)[1]
    command(*run, results=2.5)


def test_a_folder_in_use_is_refused_until_its_holder_is_killed(run, folder):
    with started(*run, *ENDLESS, step=0.01) as holder:
        wait_until((folder / "checkpoint.nc").exists)
        assert f"in use by process {holder.pid}" in command(*run, exit_code=1)[1]
        assert holder.poll() is None
        kill(holder)
    out, _ = command(*run)
    assert "Resuming" in out
    assert "Waiting" not in out


def test_a_full_disk_leaves_the_checkpoint_whole(run, folder):
    command(*run)
    before = (folder / "checkpoint.nc").read_bytes()
    limit = partial(resource.setrlimit, resource.RLIMIT_FSIZE, (2000, 2000))
    _, error = command(*run, *ENDLESS, exit_code=1, popen={"preexec_fn": limit})
    assert error == f"Cannot write {folder / 'checkpoint.nc'}: File too large.\n"
    assert (folder / "checkpoint.nc").read_bytes() == before
    assert {path.name for path in folder.iterdir()} == {"checkpoint.nc", "checkpoint.previous.nc", "summary.json"}


@pytest.mark.parametrize("failing", [[1], [1, 2], [0, 1, 2]])
def test_an_error_on_some_ranks_ends_all_with_one_message(run, failing):
    _, error = command(*run, ranks=3, exit_code=1, failing_ranks=failing)
    assert error.count("ZeroDivisionError: the toy broke") == 1
