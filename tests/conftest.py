from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared():
    """The folder of real data and reference values beside the checkout."""
    folder = Path(__file__).resolve().parents[2] / "shared"
    if not folder.is_dir():
        pytest.skip("needs the real data in ../shared")
    return folder


@pytest.hookimpl(tryfirst=True)
def pytest_runtest_setup(item):
    """With too few ranks, pytest-mpi would skip a test and report success."""
    marker = item.get_closest_marker("mpi")
    if marker and item.config.getoption("--with-mpi"):
        from mpi4py import MPI

        if MPI.COMM_WORLD.size < (needed := marker.kwargs.get("min_size", 2)):
            pytest.fail(f"needs {needed} ranks, and has {MPI.COMM_WORLD.size}")
