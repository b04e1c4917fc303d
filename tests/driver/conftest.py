import pytest

from tests.launching import write_gene


@pytest.fixture
def folder(tmp_path):
    return tmp_path / "run"


@pytest.fixture
def run(tmp_path, folder):
    """The words of a command that runs the toy method for 40 steps."""
    return ["run", *write_gene(tmp_path), "-o", folder, "--set", "mcmc.draws=40"]
