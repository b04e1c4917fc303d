"""Killing real runs at random moments. benchmarks/robustness.py does so at length."""

import signal
import time
from collections import Counter
from contextlib import suppress
from dataclasses import asdict

import numpy as np
import psutil

from mpimutsel.store.checkpoint import NEWEST, has_checkpoint, read_checkpoint
from tests.launching import PRODUCT, assignments, command, descendants, ended, kill, started, wait_until

METHODS = {
    "mcmc": ["run", *assignments("model=mutsel-dp+omega-site", "mcmc={chains: 2, min_ess: 30, max_rhat: 1.1}")],
    "optimize": ["run", *assignments("model=mutsel-sites")],
    "anneal": ["run", *assignments("model=mutsel-sites", "method=anneal", "anneal={tau_step: 5000, final_cycles: 20}")],
    "compare": ["compare", "--models", "mg,mutsel-dp", *assignments("mcmc.chains=2", "compare.error=3")],
}
COMMON = assignments("seed=1", "results.report=false")
_RANKS = (1, 1, 2, 3)


def _run_in(folder, words):
    return folder / "mutsel-dp" if words[0] == "compare" else folder


def outcome(words, folder):
    """All that must not depend on kills or rank counts."""
    checkpoint = read_checkpoint(_run_in(folder, words))
    fit = asdict(checkpoint.fit)
    del fit["facts"]["fit_core_seconds"]
    tables = {path.name: path.read_text() for path in folder.iterdir() if path.suffix in (".tsv", ".nwk")}
    assert tables
    return {"steps": checkpoint.steps, "fit": fit, "tables": tables}


def unbroken(words, folder):
    command(*words, *COMMON, "-o", folder, program=PRODUCT)
    return outcome(words, folder)


def kill_and_resume(words, folder, expected, most_kills, random, longest):
    """Take one run to its end. Returns how many kills fell in each kind of moment.

    A kill comes up to `longest` seconds after the launch has got going.
    """
    words = [*words, *COMMON, "-o", folder, "--set", "checkpoint_every=0.01"]
    run, kills, steps = _run_in(folder, words), Counter(), 0
    while True:
        with started(*words, ranks=random.choice(_RANKS), program=PRODUCT) as process:
            if kills.total() < most_kills:
                _await_moment(process, run, random, longest)
            if kills.total() == most_kills or process.poll() is not None:
                ended(process)
                break
            kill(process)
        checkpoint = read_checkpoint(run) if has_checkpoint(run) else None
        assert not (checkpoint and "damaged" in checkpoint.warning)
        assert steps <= (steps := checkpoint.steps if checkpoint else 0)
        phase = "before a checkpoint" if not checkpoint else "results" if checkpoint.finished else "fit"
        kills[f"{phase}, in a write" if _is_writing(run) else phase] += 1
    np.testing.assert_equal(outcome(words, folder), expected)
    assert not _is_writing(run)
    return kills


def _await_moment(process, folder, random, longest):
    """In start-up, in a write, or at any time after a new checkpoint."""
    kind, before = random.choice(["start", "write", "write", "any", "any", "any"]), _stamp(folder)
    if kind == "start":
        time.sleep(random.uniform(0, 2))
        return
    line = next((line for line in process.stdout if line.startswith(("[", "Fitted"))), "")
    if line.startswith("Fitted") and random.random() < 0.5:
        process.wait()  # Or the results would never be written.
    if kind == "any":
        wait_until(lambda: _stamp(folder) not in (before, None) or process.poll() is not None)
    time.sleep(random.uniform(0, longest))
    if kind == "write":
        # Finding the ranks takes longer than a write, so they are found first and then frozen.
        ranks = descendants(process) or [process]
        wait_until(lambda: _is_writing(folder) or process.poll() is not None, pause=0.001)
        for rank in ranks:
            with suppress(psutil.NoSuchProcess):
                rank.send_signal(signal.SIGSTOP)


def _stamp(folder):
    with suppress(FileNotFoundError):
        return (folder / NEWEST).stat().st_mtime_ns


def _is_writing(folder):
    return any(folder.glob(".mpimutsel-part-*"))
