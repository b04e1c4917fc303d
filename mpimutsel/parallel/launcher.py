"""What an MPI launcher tells its processes, and starting one. None of this loads an MPI library."""

import os
import shutil
import sys
import sysconfig
from dataclasses import dataclass

from mpimutsel.errors import MpimutselError

# The size and rank, from Open MPI, from MPICH and its kin, and from srun. SLURM_NTASKS would not do: it is also set
# for a plain command in a job script.
_VARIABLES = {
    "OMPI_COMM_WORLD_SIZE": "OMPI_COMM_WORLD_RANK",
    "PMI_SIZE": "PMI_RANK",
    "SLURM_STEP_NUM_TASKS": "SLURM_PROCID",
}
_RELAUNCHED = "MPIMUTSEL_RELAUNCHED"
_THREAD_VARIABLES = ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS")
HOW_TO_GET_MPI = (
    "Install mpimutsel with its extra [mpich], or on a cluster load an MPI module, as docs/clusters.md describes."
)


@dataclass(frozen=True)
class Launch:
    rank: int = 0
    size: int = 1
    on_node: int = 1
    """How many of the ranks share this node."""


def launch() -> Launch:
    """This process's place among those that a launcher started."""
    for size_variable, rank_variable in _VARIABLES.items():
        if size := int(os.environ.get(size_variable, 0)):
            local = os.environ.get("OMPI_COMM_WORLD_LOCAL_SIZE") or os.environ.get("MPI_LOCALNRANKS")
            nodes = int(os.environ.get("SLURM_STEP_NUM_NODES", 1))
            return Launch(int(os.environ.get(rank_variable, 0)), size, int(local or -(-size // nodes)))
    return Launch()


def use_one_thread() -> None:
    """Ranks fill the cores, so BLAS must not. It reads these variables when numpy or scipy is first imported."""
    os.environ.update(dict.fromkeys(_THREAD_VARIABLES, "1"))


def cores() -> int:
    """How many CPUs the ranks on this node have. Each may be bound to one, so it is their launcher's that count."""
    return len(os.sched_getaffinity(os.getppid())) if sys.platform == "linux" else os.cpu_count() or 1


def relaunch(ranks: int, words: list[str]) -> None:
    """Unless a launcher is there, become one that runs this command line. Signals and the exit code pass through it."""
    if ranks == 1 or launch().size > 1:
        return
    command = [*mpiexec(ranks), "-m", "mpimutsel", *words]
    if _RELAUNCHED in os.environ:
        raise MpimutselError(f"{command[0]} sets none of {', '.join(_VARIABLES)}, so its ranks cannot be told apart.")
    os.execve(command[0], command, {**os.environ, _RELAUNCHED: "1"})


def mpiexec(ranks: int) -> list[str]:
    """The start of a command line that runs this Python on several ranks."""
    # mpi4py prefers a library in the Python environment unless told of another, so look for the launcher likewise.
    own = None if "MPI4PY_LIBMPI" in os.environ else shutil.which("mpiexec", path=sysconfig.get_path("scripts"))
    program = own or shutil.which("mpiexec")
    if program is None:
        raise MpimutselError(f"Several ranks need mpiexec, and none was found. {HOW_TO_GET_MPI}")
    return [program, "-n", str(ranks), sys.executable]
