"""The real methods, killed and resumed on changing rank counts."""

from random import Random

import pytest

from tests.driver.killing import METHODS, kill_and_resume, unbroken
from tests.launching import write_gene


@pytest.mark.parametrize(("seed", "method"), list(enumerate(METHODS)))
def test_kills_change_no_result(tmp_path, folder, method, seed):
    words = [*METHODS[method], *write_gene(tmp_path)]
    expected = unbroken(words, tmp_path / "unbroken")
    assert kill_and_resume(words, folder, expected, most_kills=2, random=Random(seed), longest=0.1)
