"""Running the command line in processes of its own, on a gene made for the test."""

import io
import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from unittest.mock import patch

import numpy as np
import psutil

from mpimutsel.parallel.launcher import mpiexec
from tests.driver import toy as toy_program

PATIENCE = 240
"""Seconds before a test gives up on a process. Only a hang takes so long."""
TREE = "((a:0.3,b:0.2):0.1,(c:0.4,d:0.3):0.2,e:0.5);\n"
TOY, PRODUCT = "tests.driver.toy", "mpimutsel"
_ENVIRONMENT = {
    "PYTHONPATH": str(Path(__file__).parents[1]),
    "PYTHONDONTWRITEBYTECODE": "",  # Every launch would compile the package again.
    "MPIR_CVAR_ENABLE_HEAVY_YIELD": "1",
    # Open MPI would refuse root, and more ranks than cores.
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
}


def write_gene(folder, name="gene", sites=12, seed=0, taxa="abcde"):
    """Write an alignment and TREE, and give the options that name them."""
    random = np.random.default_rng(seed)
    letters = np.tile(random.integers(4, size=(sites, 3)), (len(taxa), 1, 1))
    letters = np.where(random.random(letters.shape) < 0.15, random.integers(4, size=letters.shape), letters)
    letters[..., 0] %= 3  # No T comes first, so there is no stop.
    sequences = ("".join("ACGT"[letter] for letter in row.flat) for row in letters)
    (folder / f"{name}.fasta").write_text("".join(f">{t}\n{s}\n" for t, s in zip(taxa, sequences, strict=True)))
    (folder / "gene.tre").write_text(TREE)
    return ["-a", folder / f"{name}.fasta", "-t", folder / "gene.tre"]


def assignments(*pairs):
    return [word for pair in pairs for word in ("--set", pair)]


@contextmanager
def started(*words, ranks=1, program=TOY, environment=None, popen=None, **toy):
    """The process, which is killed with all its ranks if it outlives the block. Other keywords steer the toy method."""
    process = subprocess.Popen(
        [*(mpiexec(ranks) if ranks > 1 else [sys.executable]), "-m", program, *map(str, words)],
        env=os.environ | _ENVIRONMENT | {"TOY": json.dumps(toy)} | (environment or {}),
        **{"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        | (popen or {}),
    )
    with process:
        try:
            yield process
        finally:
            kill(process)


def descendants(process):
    with suppress(psutil.NoSuchProcess):
        return psutil.Process(process.pid).children(recursive=True)
    return []


def kill(process):
    if process.poll() is None:
        ranks = descendants(process)
        for rank in reversed(ranks):
            with suppress(psutil.NoSuchProcess):
                rank.kill()
        process.kill()
        process.wait()


def ended(process, exit_code=0):
    """Its standard output and error, once it has ended with this code."""
    out, error = process.communicate(timeout=PATIENCE)
    assert process.returncode == exit_code, f"exit code {process.returncode}\n{out}\n{error}"
    return out, error


def command(*words, exit_code=0, ranks=1, **options):
    """What `ended` gives. The toy method on one rank runs in this process, which saves a second."""
    if ranks > 1 or options.keys() & {"program", "environment", "popen"}:
        with started(*words, ranks=ranks, **options) as process:
            return ended(process, exit_code)
    out, error = io.StringIO(), io.StringIO()
    with patch.dict(os.environ, TOY=json.dumps(options)), redirect_stdout(out), redirect_stderr(error):
        assert toy_program.main([*map(str, words)]) == exit_code, out.getvalue() + error.getvalue()
    return out.getvalue(), error.getvalue()


def wait_until(condition, pause=0.02):
    end = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < end
        time.sleep(pause)


def wait_for_line(process, words):
    assert any(words in line for line in process.stdout), process.stderr.read()


def snapshot(folder):
    return {path: (path.read_bytes(), path.stat().st_mtime_ns) for path in folder.rglob("*") if path.is_file()}
