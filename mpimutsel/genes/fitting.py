"""One launch of a batch: groups of ranks take genes from the queue, and hand each to the driver."""

import time
from contextlib import ExitStack
from dataclasses import dataclass, field
from functools import lru_cache

from mpimutsel.data.tree_file import read_tree
from mpimutsel.data.wording import counted, some_of
from mpimutsel.driver.driving import drive
from mpimutsel.driver.inputs import output_folder
from mpimutsel.driver.log import Log, duration
from mpimutsel.driver.methods import METHODS
from mpimutsel.driver.resuming import refuse_changes
from mpimutsel.driver.stopping import Stop
from mpimutsel.errors import MpimutselError, StoppedError, explain
from mpimutsel.genes import table
from mpimutsel.genes.listing import PLACEHOLDER, Gene, part_of
from mpimutsel.genes.queue import Queue
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings
from mpimutsel.store.checkpoint import read_checkpoint
from mpimutsel.store.files import HIDDEN, write_text, writing
from mpimutsel.store.folder import adopt_for
from mpimutsel.store.lease import Lease


@dataclass
class _Tally:
    """What one group has done."""

    finished: int = 0
    failed: list[str] = field(default_factory=list)
    busy_core_seconds: float = 0.0
    stop_reason: str = ""


class _GeneLog(Log):
    """Hundreds of genes may run at once, so only their warnings are passed on."""

    def __init__(self, gene: Gene, batch_log: Log) -> None:
        super().__init__(speaks=False)
        self._name, self._batch_log = gene.name, batch_log

    def warn(self, line: str) -> None:
        self._batch_log.say(f"{self._name}: {line}")


class Batch:
    def __init__(self, settings: Settings, genes: list[Gene], part: tuple[int, int], world: Team, stop: Stop) -> None:
        self.settings, self.all_genes, self.world, self.stop = settings, genes, world, stop
        self.genes = part_of(genes, *part)
        self.folder = output_folder(settings)
        self.part_folder = self.folder / f"{HIDDEN}queue-{part[0]}-of-{part[1]}"
        self.queue = Queue(self.part_folder / "taken", len(self.genes))
        self.read_tree = lru_cache(maxsize=1)(read_tree)

    def fit(self, ranks_per_gene: int | None) -> None:
        """Collective. By default a gene has one rank, or more if there are fewer genes than ranks."""
        groups = max(1, self.world.size // ranks_per_gene if ranks_per_gene else min(self.world.size, len(self.genes)))
        self.stop.limit_time(self.settings.time_limit)
        with ExitStack() as held:
            self.world.on_root(lambda: self._open_folder(held, groups))
            self.stop.asked_elsewhere = self.queue.is_closed
            began = time.monotonic()
            team = self.world.split(self.world.rank * groups // self.world.size)
            tally = self._work(team)
            self.world.rest()
            tallies = self.world.gather(tally if team.is_root else _Tally())
            self.world.on_root(lambda: self._conclude(tallies, time.monotonic() - began))

    def _open_folder(self, held: ExitStack, groups: int) -> None:
        if self.settings.tree and PLACEHOLDER not in str(self.settings.tree):
            self.read_tree(self.settings.tree)  # A fault here is the batch's, not each gene's.
        self._refuse_other_settings()
        adopt_for("batch", self.folder)
        log = Log(speaks=True)
        with self.stop.interruptible("starting"):
            held.enter_context(Lease(self.part_folder).held(log.warn))
        self.queue.reset()
        log.say(
            f"Fitting {self.settings.full_model_name} to {counted(len(self.genes), 'gene')}, "
            f"{groups} at a time on {counted(self.world.size, 'rank')}, in {self.folder}."
        )

    def _refuse_other_settings(self) -> None:
        """Or the genes not yet begun would be fitted unlike the others. The smallest that has begun speaks for all."""
        for gene in reversed(self.all_genes):
            try:
                earlier = read_checkpoint(gene.folder(self.folder))
            except MpimutselError:
                continue
            return refuse_changes(self.settings, earlier)

    def _work(self, team: Team) -> _Tally:
        tally, log = _Tally(), Log(team.is_root)
        while (place := team.on_root(self.queue.take)) is not None:
            gene, began = self.genes[place], time.monotonic()
            try:
                problem = self._fit_gene(gene, team, log)
            except StoppedError:
                tally.stop_reason = self.stop.reason
                team.on_root(self.queue.close)
                break
            seconds = time.monotonic() - began
            tally.busy_core_seconds += seconds * team.size
            if team.is_root:
                self._record(gene, problem)
            if problem:
                tally.failed.append(gene.name)
            else:
                tally.finished += 1
            outcome = f"failed. {problem}" if problem else f"finished in {duration(seconds)}."
            log.say(f"[{place + 1}/{len(self.genes)}] {gene.name}: {outcome}")
            team.free_parts()
        return tally

    def _fit_gene(self, gene: Gene, team: Team, log: Log) -> str:
        """What went wrong, if anything."""
        if self.stop.is_agreed(team):
            raise self.stop.error("between genes")
        settings = gene.settings(self.settings)
        try:
            drive(settings, METHODS[settings.method], team, self.stop, _GeneLog(gene, log), self.read_tree)
        except StoppedError:
            raise
        except Exception as error:
            # Only a MpimutselError is known to reach all ranks of a team. After any other, they cannot go on together.
            if team.size > 1 and not isinstance(error, MpimutselError):
                raise
            return explain(error)[0]
        return ""

    def _record(self, gene: Gene, problem: str) -> None:
        file = gene.failure_file(self.folder)
        with writing(file):
            if problem:
                file.parent.mkdir(exist_ok=True)
                write_text(file, problem + "\n")
            else:
                file.unlink(missing_ok=True)

    def _conclude(self, tallies: list[_Tally], seconds: float) -> None:
        self.queue.remove()
        table.write_table(self.all_genes, self.folder)
        done = f"{sum(tally.finished for tally in tallies):,} of {counted(len(self.genes), 'gene')} finished"
        if reasons := [tally.stop_reason for tally in tallies if tally.stop_reason]:
            self.stop.reason = self.stop.reason or reasons[0]
            raise self.stop.error(f"with {done}, and checkpoints of those under way")
        busy = sum(tally.busy_core_seconds for tally in tallies) / (seconds * self.world.size)
        Log(speaks=True).say(f"{done}, with the ranks {busy:.0%} busy. The table is {self.folder / table.NAME}.")
        if failed := sorted(name for tally in tallies for name in tally.failed):
            raise MpimutselError(
                f"{counted(len(failed), 'gene')} failed: {some_of(failed)}. "
                f"The column `problem` of {self.folder / table.NAME} says why. The same command tries them again."
            )
