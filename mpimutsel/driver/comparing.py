"""One launch of a comparison: a run for each model, in a folder of its own, and then one table."""

from dataclasses import replace
from pathlib import Path

from mpimutsel.driver.driving import drive
from mpimutsel.driver.inputs import output_folder, read_inputs
from mpimutsel.driver.log import Log
from mpimutsel.driver.methods import METHODS
from mpimutsel.driver.resuming import earlier_checkpoint
from mpimutsel.driver.stopping import Stop
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings
from mpimutsel.settings.comparison import BASELINE
from mpimutsel.store.checkpoint import has_checkpoint, read_checkpoint
from mpimutsel.store.folder import adopt_for


def compare_models(models: list[Settings], team: Team, stop: Stop, log: Log) -> Path:
    """All ranks of the team call this. Returns the comparison's folder."""
    folder = output_folder(models[0]).parent
    integrated = [settings for settings in models if settings.full_model_name != BASELINE]
    team.on_root(lambda: _open_folder(folder, integrated))
    for settings in integrated:
        drive(settings, METHODS[settings.method], team, stop, log)
        log.say("")
    team.on_root(lambda: _conclude(folder, models, log))
    return folder


def _open_folder(folder: Path, models: list[Settings]) -> None:
    """Whatever would be refused is refused now, not after the first model's work."""
    for settings in models:
        inputs = read_inputs(settings)
        earlier_checkpoint(settings, inputs)
    for other in set(folder.glob("*/")) - {settings.output for settings in models}:
        if has_checkpoint(other):
            stored = read_checkpoint(other)
            earlier_checkpoint(
                stored.settings.model_copy(update={"output": other}), replace(inputs, tables=stored.tables)
            )
    adopt_for("comparison", folder)


def _conclude(folder: Path, models: list[Settings], log: Log) -> None:
    from mpimutsel.results.comparison import write_comparison

    names = {settings.full_model_name: output_folder(settings) for settings in models}
    fits = {name: None if name == BASELINE else read_checkpoint(path).fit for name, path in names.items()}
    log.say(write_comparison(fits, folder))
