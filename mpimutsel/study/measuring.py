"""The measurements of a scaling study. One launch serves all rank counts: the ranks left over sleep."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

import numpy as np

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.genetic_code import AMINO_ACIDS
from mpimutsel.data.wording import counted
from mpimutsel.driver.inputs import Inputs
from mpimutsel.driver.log import Log
from mpimutsel.parallel.launcher import cores, launch
from mpimutsel.parallel.team import Team
from mpimutsel.settings import Settings
from mpimutsel.store.files import HIDDEN, replacing
from mpimutsel.study.timing import Parts, steps_within, time_steps

Result = TypeVar("Result")

MEASURED, OVERSUBSCRIBED, PROJECTED = "measured", "oversubscribed", "projected"


@dataclass(frozen=True)
class Point:
    study: str
    """strong or weak."""
    source: str
    ranks: int
    sites: int
    parts: Parts
    tile_seconds: float = 0.0
    """Of a step, the time for one tile of shared components."""

    @property
    def seconds(self) -> float:
        return sum(self.parts)


def measure(
    settings: Settings, inputs: Inputs, counts: list[int], seconds: float, folder: Path, world: Team
) -> list[Point]:
    """Collective; the points are the root's. Results do not depend on the rank count, so all time the same steps."""
    # Chains are independent, so it is one chain's scaling that limits a run's.
    one_chain = settings.mcmc.model_copy(update={"chains": 1})
    settings = settings.model_copy(update={"mcmc": one_chain, "seed": settings.seed or 1})
    steps = world.share(_on_ranks(world, counts[0], partial(steps_within, seconds, settings, inputs.data)))
    assert steps is not None
    # The weak study gives each rank the same sites: its share of the data at the largest count.
    share = np.flatnonzero(inputs.data.site_has_data)[:: counts[-1]]
    points = []
    for study, ranks in ((study, ranks) for study in ("strong", "weak") for ranks in counts):
        sites = np.arange(inputs.data.sites) if study == "strong" else np.tile(share, ranks)
        Log(world.is_root).say(f"Timing {steps:,} steps with {len(sites):,} sites on {counted(ranks, 'rank')}.")
        with _at_sites(settings, inputs, sites, folder, world) as (own_settings, data):
            timing = _on_ranks(world, ranks, partial(time_steps, steps, own_settings, data))
        if timing:
            source = OVERSUBSCRIBED if 1 < min(ranks, launch().on_node) > cores() else MEASURED
            points.append(Point(study, source, ranks, len(sites), *timing))
    return points


def _on_ranks(world: Team, ranks: int, work: Callable[[Team], Result]) -> Result | None:
    team = world.split(int(world.rank < ranks))
    result = work(team) if world.rank < ranks else None
    world.rest()
    world.free_parts()
    return result


@contextmanager
def _at_sites(
    settings: Settings, inputs: Inputs, sites: np.ndarray, folder: Path, world: Team
) -> Iterator[tuple[Settings, Dataset]]:
    data = replace(inputs.data, codons=inputs.data.codons[sites])
    if settings.fixed.profiles is None:
        yield settings, data
        return
    # Methods read fixed profiles from a file, which all ranks must see.
    file = folder / f"{HIDDEN}profiles-{len(sites)}.tsv"

    def write() -> None:
        with replacing(file) as aside:
            header = "\t".join(AMINO_ACIDS)
            np.savetxt(aside, inputs.tables["fixed.profiles"][sites], delimiter="\t", header=header, comments="")

    world.on_root(write)
    yield settings.model_copy(update={"fixed": settings.fixed.model_copy(update={"profiles": file})}), data
    world.on_root(file.unlink)
