"""Starting MPI, and ending all ranks with one message when any of them fails."""

import os
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any, NoReturn

from mpimutsel.errors import MpimutselError, explain
from mpimutsel.parallel.launcher import HOW_TO_GET_MPI, cores, launch
from mpimutsel.parallel.team import Team

_PATIENCE = 4.0
"""Seconds that a failed rank waits for all the others to fail too, which lets them end without an abort."""
_MISMATCH = (
    "they do not belong together. Use that library's own mpiexec, or the option --ranks. Under Slurm, use "
    "srun --mpi=pmi2 with MPICH, and srun --mpi=pmix with Open MPI."
)


@contextmanager
def all_ranks() -> Iterator[Team]:
    """The team of every launched rank. An error leaves the block on all ranks, or else ends all their processes."""
    if launch().size == 1:
        yield Team()
        return
    work, failures = _start_mpi()
    try:
        yield Team(work)
    except BaseException as error:
        if not _happens(failures.Ibarrier().Test, _PATIENCE):
            _abort(failures, error)
        raise


@cache
def _start_mpi() -> tuple[Any, Any]:
    """One communicator for the work, and one on which failed ranks meet."""
    launched = launch()
    is_crowded = launched.on_node > cores()
    if is_crowded:
        # Waiting ranks would spin on the CPUs that the others need. Open MPI notices that by itself.
        os.environ.setdefault("MPIR_CVAR_ENABLE_HEAVY_YIELD", "1")
    try:
        import mpi4py

        mpi4py.rc(initialize=False, finalize=True)
        from mpi4py import MPI
    except (ImportError, RuntimeError) as error:
        reason = str(error).splitlines()[0]
        raise MpimutselError(f"Started on {launched.size} ranks, but {reason}. {HOW_TO_GET_MPI}") from None
    if not MPI.Is_initialized():
        # The library of the extra `mpich` would abort under such a launcher, with no word of why.
        if "PMIX_RANK" in os.environ and "pypi.org/p/mpich" in MPI.Get_library_version():
            raise MpimutselError(f"The launcher speaks PMIx, but the library of the extra [mpich] cannot: {_MISMATCH}")
        # Only if threads never call at once does MPICH sum in shared memory. That takes half the time, unless ranks
        # share CPUs: then it takes far longer.
        MPI.Init_thread(MPI.THREAD_MULTIPLE if is_crowded else MPI.THREAD_SERIALIZED)
    if MPI.COMM_WORLD.size != launched.size:
        raise MpimutselError(
            f"The launcher started {launched.size} processes, but the MPI library ({MPI.get_vendor()[0]}) sees "
            f"{MPI.COMM_WORLD.size}: {_MISMATCH}"
        )
    return MPI.COMM_WORLD.Dup(), MPI.COMM_WORLD.Dup()


def _happens(test: Callable[[], bool], seconds: float) -> bool:
    end = time.monotonic() + seconds
    while not test():
        if time.monotonic() > end:
            return False
        time.sleep(0.005)
    return True


def _abort(failures: Any, error: BaseException) -> NoReturn:
    """Of the ranks that failed together, the lowest speaks."""
    from mpi4py import MPI

    notices = [failures.isend(None, rank) for rank in range(failures.rank + 1, failures.size)]
    message, exit_code = explain(error)
    if _happens(failures.iprobe, 0.5):
        time.sleep(_PATIENCE)
    else:
        print(message, file=sys.stderr, flush=True)
        time.sleep(0.2)  # A launcher may drop output that is still on its way.
    for notice in notices:
        notice.Free()
    # The library would add a message of its own.
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)
    # With any other communicator, MPICH's launcher often loses the exit code.
    MPI.COMM_WORLD.Abort(exit_code)
    raise SystemExit(exit_code)
