"""`mpimutsel status`."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any


def status(folder: Path | str) -> dict[str, Any]:
    """How far a run had come at its last checkpoint. It is safe to call while the run is going.

    `state` is "starting", "running", "stopped" or "finished", and `steps` counts sweeps or cycles. After the start
    there are also `model`, `method`, `phase`, `detail`, `fraction` (done) and `seconds_left` (both None without an
    estimate), `ranks`, `fit_core_seconds`, `converged`, `verdict`, and a `warning` if the newest checkpoint is damaged.

    For a batch or a comparison, `state` is "running" or "idle", `steps` adds up those of its runs, `finished` counts
    runs, and `unfinished` has the status of each other run that has begun, by name.
    """
    from mpimutsel.store.checkpoint import has_checkpoint
    from mpimutsel.store.folder import runs_within, steps_of_results

    if (runs := runs_within(Path(folder))) is None:
        return _of_run(Path(folder))
    # Thousands of genes may be finished, so their checkpoints stay closed.
    finished = {run: steps for run in runs if (steps := steps_of_results(run)) is not None}
    others = {run.name: _of_run(run) for run in runs if run not in finished and has_checkpoint(run)}
    return {
        "state": "running" if any(other["state"] == "running" for other in others.values()) else "idle",
        "steps": sum(finished.values()) + sum(other["steps"] for other in others.values()),
        "finished": len(finished),
        "unfinished": others,
    }


def _of_run(folder: Path) -> dict[str, Any]:
    from dataclasses import asdict

    from mpimutsel.driver.log import seconds_left
    from mpimutsel.store.checkpoint import has_checkpoint, read_checkpoint
    from mpimutsel.store.folder import has_results
    from mpimutsel.store.lease import Lease

    running = folder.is_dir() and Lease(folder).seems_held()
    if running and not has_checkpoint(folder):
        return {"state": "starting", "steps": 0}
    checkpoint = read_checkpoint(folder)
    facts = checkpoint.fit.facts
    left = seconds_left(checkpoint.progress, float(facts["fit_core_seconds"]) / checkpoint.ranks)
    return {
        "state": "running" if running else "finished" if checkpoint.finished and has_results(folder) else "stopped",
        "steps": checkpoint.steps,
        "model": checkpoint.settings.full_model_name,
        "method": checkpoint.settings.method,
        **asdict(checkpoint.progress),
        "seconds_left": 0.0 if checkpoint.finished else left,
        "ranks": checkpoint.ranks,
        **{key: facts[key] for key in ("fit_core_seconds", "converged", "verdict")},
        "warning": checkpoint.warning,
    }


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="RUN", help="the output folder of a run, a batch or a comparison")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def main(arguments: Namespace) -> None:
    found = status(arguments.folder)
    print(json.dumps(found, indent=2) if arguments.json else "\n".join(filter(None, _lines(arguments.folder, found))))


def _lines(folder: Path | str, found: dict[str, Any]) -> list[str]:
    from mpimutsel.driver.log import progress_line
    from mpimutsel.inference.method import Progress

    if (others := found.get("unfinished")) is not None:
        heading = f"{folder}: {found['state']}, with {found['finished']:,} finished and {len(others):,} under way."
        return [heading, *(line for name, other in others.items() for line in _lines(name, other))]
    if found["state"] == "starting":
        return [f"{folder}: starting, with no checkpoint yet."]
    progress = Progress(found["phase"], found["fraction"], found["detail"])
    return [
        found["warning"],
        f"{folder}: {found['model']} by {found['method']}, {found['state']} at step {found['steps']:,}.",
        "" if found["state"] == "finished" else progress_line(progress, found["steps"], found["seconds_left"]),
        found["verdict"],
    ]
