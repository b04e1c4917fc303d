"""One launch of one run, from reading its input to writing its results. Every rank runs the same loop."""

import gc
import time
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, replace
from pkgutil import resolve_name

from threadpoolctl import threadpool_limits

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.tree_file import read_tree
from mpimutsel.data.wording import counted
from mpimutsel.driver.inputs import TreeReader, output_folder, read_inputs
from mpimutsel.driver.log import Log, duration
from mpimutsel.driver.memory import checked_memory
from mpimutsel.driver.methods import Procedure
from mpimutsel.driver.pace import Pace
from mpimutsel.driver.resuming import changed_settings, earlier_checkpoint, with_seed
from mpimutsel.driver.stopping import Stop
from mpimutsel.fit import Arrays
from mpimutsel.inference.method import Method
from mpimutsel.parallel.launcher import launch
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings
from mpimutsel.store.checkpoint import Checkpoint, has_checkpoint, set_damaged_aside, write_checkpoint
from mpimutsel.store.files import remove_unfinished
from mpimutsel.store.folder import has_results, mark_results, require_vacant, unmark_results
from mpimutsel.store.lease import Lease


def drive(
    settings: Settings, procedure: Procedure, team: Team, stop: Stop, log: Log, tree_reader: TreeReader = read_tree
) -> None:
    """Take a run to its end, or raise StoppedError. All ranks of the team call this."""
    stop.limit_time(settings.time_limit)
    with ExitStack() as held:
        held.callback(log.end_bar)
        _Driver(settings, procedure, team, stop, log, held).go(tree_reader)


@dataclass
class _Start:
    """What the root hands to all ranks."""

    settings: Settings
    data: Dataset
    tables: Arrays
    earlier: Checkpoint | None


class _Driver:
    def __init__(
        self, settings: Settings, procedure: Procedure, team: Team, stop: Stop, log: Log, held: ExitStack
    ) -> None:
        self.settings, self.procedure, self.team, self.stop, self.log = settings, procedure, team, stop, log
        self.held = held
        self.folder = output_folder(settings)
        self.lease = Lease(self.folder)
        self.pace = Pace(settings.checkpoint_every, "checkpoint_every" not in settings.model_fields_set)
        self.earlier_core_seconds = 0.0

    @property
    def core_seconds(self) -> float:
        return self.earlier_core_seconds + self.pace.seconds * self.team.size

    def go(self, tree_reader: TreeReader) -> None:
        start = self.team.on_root(lambda: self._open_folder(tree_reader))
        if start is None:
            return
        last = self._fit(start)
        gc.collect()  # Results need the memory that the method held.
        self.team.on_root(lambda: self._write_results(last) if last else None)

    def _fit(self, start: _Start) -> Checkpoint | None:
        """The last checkpoint, on the root."""
        method = self._start_method(start)
        while not method.finished:
            stop_is_due = self.stop.is_agreed(self.team, self.pace.seconds_to_stop)
            steps, checkpoint_is_due = self.team.share((self.pace.steps, self.pace.checkpoint_is_due))
            if checkpoint_is_due or stop_is_due:
                self._save(method, start)
            if stop_is_due:
                raise self.stop.error(f"with a checkpoint at step {method.steps:,}")
            self._advance(method, steps)
        return self._save(method, start)

    def _open_folder(self, tree_reader: TreeReader) -> _Start | None:
        """None if there is nothing to do."""
        with self.stop.interruptible("starting"):
            inputs = read_inputs(self.settings, tree_reader)
            for line in inputs.description(self.settings):
                self.log.say(line)
            if has_results(self.folder) and self._is_done(earlier_checkpoint(self.settings, inputs)):
                return None
            if not has_checkpoint(self.folder):
                require_vacant(self.folder)
            ranks = replace(launch(), size=self.team.size)
            self.log.say(checked_memory(self.procedure, self.settings, inputs.data, ranks))
            self.held.enter_context(self.lease.held(self.log.warn))
            # Only now can no other launch change the checkpoint.
            earlier = earlier_checkpoint(self.settings, inputs)
        remove_unfinished(self.folder)
        if earlier and earlier.warning:
            self.log.warn(earlier.warning)
            set_damaged_aside(self.folder)
        settings = with_seed(self.settings, earlier)
        beginning = f"Resuming from step {earlier.steps:,}" if earlier else "Starting"
        self.log.say(f"{beginning} on {counted(self.team.size, 'rank')} in {self.folder}, with seed {settings.seed}.")
        return _Start(settings, inputs.data, inputs.tables, earlier)

    def _is_done(self, earlier: Checkpoint | None) -> bool:
        if not earlier or not earlier.finished or earlier.warning:
            return False
        if changed_settings(earlier.settings, with_seed(self.settings, earlier)):
            return False
        self.log.say(f"Nothing to do: the run in {self.folder} is finished.")
        self.log.say(str(earlier.fit.facts["verdict"]))
        return True

    def _start_method(self, start: _Start) -> Method:
        """Its first step is taken too, so that every launch gets somewhere, however short its time limit."""
        # Ranks that are cut short can meet again only as the whole world, which a team in a batch is not.
        with self.stop.interruptible("starting") if self.team.size in (1, launch().size) else nullcontext():
            method: Method = resolve_name(self.procedure.method)(start.settings, start.data, self.team)
            self.held.enter_context(threadpool_limits(1))
            if start.earlier:
                self.earlier_core_seconds = float(start.earlier.fit.facts["fit_core_seconds"])
                method.load(start.earlier.state, start.earlier.fit)
                start.earlier = None  # Its draws would otherwise be held twice.
            if not method.finished:
                self._advance(method, 1)
        return method

    def _advance(self, method: Method, steps: int) -> None:
        steps_before, began = method.steps, time.monotonic()
        method.advance(steps)
        self.pace.note_call(method.steps - steps_before, time.monotonic() - began)
        if self.team.is_root and not method.finished:
            self.log.show(method.progress(), method.steps, self.core_seconds / self.team.size)

    def _save(self, method: Method, start: _Start) -> Checkpoint | None:
        """The checkpoint, on the root."""
        checkpoint = None
        with self.pace.saving():
            state, fit = method.save()
            if self.team.is_root:
                checkpoint = Checkpoint(
                    start.settings,
                    start.data,
                    replace(fit, facts=fit.facts | {"fit_core_seconds": self.core_seconds}),
                    state,
                    method.steps,
                    method.finished,
                    tables=start.tables,
                    progress=method.progress(),
                    ranks=self.team.size,
                )
            self.team.on_root(lambda: self._write_checkpoint(checkpoint) if checkpoint else None)
        return checkpoint

    def _write_checkpoint(self, checkpoint: Checkpoint) -> None:
        self.lease.confirm()
        unmark_results(self.folder)
        write_checkpoint(checkpoint, self.folder)

    def _write_results(self, last: Checkpoint) -> None:
        self.log.say(
            f"Fitted in {last.steps:,} steps and {duration(self.core_seconds)} of core time. "
            f"Checkpoints took {self.pace.saving_seconds:.2f} s of this launch's {self.pace.seconds:.1f} s."
        )
        # A launch that has only results to write ignores the time limit, or a short one would never let the run end.
        with self.stop.interruptible("writing the results", by_time_limit=self.pace.has_stepped):
            resolve_name(self.procedure.writer)(last, self.folder)
        mark_results(self.folder, last.steps)
        self.log.say(f"The results are in {self.folder}.")
        self.log.say(str(last.fit.facts["verdict"]))
