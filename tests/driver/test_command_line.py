"""The command line's own duties, and the commands check and loglik."""

import csv
import os
import pty
import subprocess
import sys
from contextlib import suppress
from importlib.metadata import distributions

import pytest

import mpimutsel
from mpimutsel.commands import COMMANDS
from tests.launching import PRODUCT, assignments, command, ended, started, write_gene

VALUES = {"rho": [0.16, 0.29, 0.17, 0.07, 0.20, 0.11], "phi": [0.10, 0.38, 0.26, 0.26]}


def imported(*words, **options):
    _, error = command(*words, environment={"PYTHONPROFILEIMPORTTIME": "1"}, **options)
    return {line.split("|")[-1].strip() for line in error.splitlines()}


@pytest.mark.parametrize("name", COMMANDS)
def test_help_imports_nothing_slow(name):
    modules = imported(name, "--help", program=PRODUCT)
    assert "argparse" in modules
    assert not modules & {"numpy", "pydantic", "numba"}
    assert getattr(mpimutsel, name).__doc__


def test_one_process_loads_no_mpi_and_check_no_compiler(run, tmp_path):
    assert "mpi4py" not in imported(*run)
    assert not imported("check", *write_gene(tmp_path), program=PRODUCT) & {"numba", "mpi4py"}


@pytest.mark.parametrize("ranks", [1, 2])
@pytest.mark.parametrize(
    ("words", "message"),
    [(["--frobnicate"], "unrecognized arguments"), (["--set", "mcmc.chain=2"], "The nearest valid key")],
)
def test_bad_input_is_said_once_before_any_work(run, folder, words, message, ranks):
    _, error = command(*run, *words, ranks=ranks, exit_code=2)
    assert error.count(message) == 1
    assert "Traceback" not in error
    assert not folder.exists()


def test_a_run_that_cannot_fit_in_memory_is_refused(run, folder):
    assert "1,000,000,000 MB per rank" in command(*run, exit_code=2, bytes=10**15)[1]
    job = {"SLURM_MEM_PER_NODE": "100"}
    assert "the Slurm job has 105 MB" in command(*run, exit_code=2, ranks=2, environment=job, bytes=150 * 10**6)[1]
    assert not folder.exists()


def test_check_says_what_it_read_and_writes_nothing(run, folder):
    out, _ = command("check", *run[1:], "--ranks", 4, bytes=8 * 10**8)
    assert "5 taxa, 12 codon sites" in out
    assert "200 MB per rank on 4 ranks" in out
    assert not folder.exists()


@pytest.mark.parametrize(
    ("environment", "message"),
    [
        ({"SLURM_STEP_NUM_TASKS": "4"}, "they do not belong together"),
        ({"SLURM_STEP_NUM_TASKS": "4", "MPI4PY_LIBMPI": "/no/such/libmpi.so"}, "extra [mpich]"),
    ],
)
def test_a_launcher_without_its_library_is_noticed(run, folder, environment, message):
    assert message in command(*run, environment=environment, exit_code=1)[1]
    assert not folder.exists()


@pytest.mark.skipif(not list(distributions(name="mpich")), reason="needs the extra mpich")
def test_open_mpis_launcher_with_the_mpich_wheel_is_noticed(run):
    launcher = {"OMPI_COMM_WORLD_SIZE": "2", "PMIX_RANK": "0", "PMIX_NAMESPACE": "1"}
    assert "speaks PMIx" in command(*run, environment=launcher, exit_code=1)[1]


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_terminal_gets_a_bar(run, ranks):
    screen, terminal = pty.openpty()
    with started(*run, ranks=ranks, popen={"stdout": terminal}, step=0.01) as process:
        os.close(terminal)
        shown = b""
        with suppress(OSError):  # Linux reports the terminal's closing as an error.
            while piece := os.read(screen, 4096):
                shown += piece
        ended(process)
    os.close(screen)
    assert b"| sampling: step" in shown
    assert shown.rstrip().endswith(b"The toy has 40 draws.")


@pytest.mark.parametrize("name", ["check", "run"])
def test_a_reader_that_leaves_early_is_no_error(run, folder, name):
    reader, writer = os.pipe()
    os.close(reader)
    _, error = command(name, *run[1:], popen={"stdout": writer}, environment={"PYTHONUNBUFFERED": ""})
    os.close(writer)
    assert not error
    assert (folder / "summary.json").exists() == (name == "run")


def test_loglik_is_the_same_from_python_and_on_three_ranks(tmp_path):
    gene = write_gene(tmp_path, sites=2)
    value = mpimutsel.loglik(alignment=gene[1], tree=gene[3], model="mg", fixed=VALUES)
    out, _ = command("loglik", *gene, "-m", "mg", *assignments(f"fixed={VALUES}"), "--ranks", 3, program=PRODUCT)
    assert out.splitlines()[-1] == f"{value:.6f}"
    assert out.count(f"{value:.6f}") == 1


def test_loglik_gives_the_reference_value_for_every_form_of_input(shared):
    inputs = shared / "inputs"
    with open(inputs / "cases.tsv") as file:
        cases = [case for case in csv.DictReader(file, delimiter="\t") if "refused" not in case["outcome"]]
    for case in cases:
        files = {key: inputs / case[key] for key in ("alignment", "tree")}
        assert mpimutsel.loglik(inputs / "settings.yaml", **files) == pytest.approx(float(case["outcome"]), abs=1e-4)


def test_importing_the_package_is_light():
    program = "import sys, mpimutsel; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program], check=False).returncode == 0
