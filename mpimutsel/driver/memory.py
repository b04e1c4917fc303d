"""Refusing a run that cannot fit in memory, before it starts."""

import os
import resource
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from pkgutil import resolve_name

import psutil

from mpimutsel.data.dataset import Dataset
from mpimutsel.data.wording import counted
from mpimutsel.driver.methods import Procedure
from mpimutsel.errors import InputError
from mpimutsel.parallel.launcher import Launch
from mpimutsel.settings import Settings

_PROGRAM_BYTES = 400e6
"""Python and the libraries, on the rank that also writes results. The other ranks need about half."""


def checked_memory(procedure: Procedure, settings: Settings, data: Dataset, ranks: Launch) -> str:
    """A line that says how much is needed."""
    each = resolve_name(procedure.memory)(settings, data, ranks.size)
    needed = f"about {_megabytes(each)} per rank on {counted(ranks.size, 'rank')}"
    program = f"plus up to {_megabytes(_PROGRAM_BYTES)} a rank for the program itself"
    for limit, sharers, source in _limits(ranks.on_node):
        if each * sharers + (sharers + 1) * _PROGRAM_BYTES / 2 > limit:
            together = f", or {_megabytes(each * sharers)} for the {sharers} on this node" if sharers > 1 else ""
            raise InputError(
                f"The run needs memory of {needed}{together}, {program}, but {source} {_megabytes(limit)}. "
                "Ask for more memory, or spread the ranks over more nodes."
            )
    return f"Memory: {needed}, {program}"


def _megabytes(size: float) -> str:
    return f"{max(size / 1e6, 1):,.0f} MB"


def _limits(on_node: int) -> Iterator[tuple[int, int, str]]:
    """Each limit in bytes, the number of ranks that share it, and where it comes from."""
    yield psutil.virtual_memory().total, on_node, "this machine has"
    if (address_space := resource.getrlimit(resource.RLIMIT_AS)[0]) != resource.RLIM_INFINITY:
        yield address_space, 1, "ulimit -v allows"
    per_cpu = int(os.environ.get("SLURM_MEM_PER_CPU", 0)) * int(os.environ.get("SLURM_CPUS_ON_NODE", 0))
    if mebibytes := int(os.environ.get("SLURM_MEM_PER_NODE", 0)) or per_cpu:
        yield mebibytes * 2**20, on_node, "the Slurm job has"
    with suppress(OSError, ValueError):  # The file is absent outside a container, and says "max" without a limit.
        yield int(Path("/sys/fs/cgroup/memory.max").read_text()), on_node, "this container has"
