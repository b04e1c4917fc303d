"""Teams on real ranks. Run with `mpiexec -n 3 python -m pytest --with-mpi -m mpi`."""

import numpy as np
import pytest

from mpimutsel.errors import InputError, MpimutselError
from mpimutsel.parallel.team import Team
from mpimutsel.parallel.world import all_ranks

pytestmark = pytest.mark.mpi(min_size=3)


@pytest.fixture
def team():
    with all_ranks() as team:
        yield team


def test_blocks_cover_the_items_once_even_with_more_ranks_than_items(team):
    for cost in (np.ones(2), np.arange(1.0, 50)):
        owners = np.zeros(len(cost), np.int64)
        owners[list(team.block(cost))] += 1
        team.sum(owners)
        assert (owners == 1).all()


def test_the_roots_result_or_failure_reaches_all(team):
    def refuse():
        raise InputError("no")

    assert team.on_root(lambda: team.rank + 5) == 5
    with pytest.raises(InputError, match="no"):
        team.on_root(refuse)
    with pytest.raises(MpimutselError, match="ZeroDivisionError"):
        team.on_root(lambda: 1 / 0)


def test_parts_can_be_made_for_thousands_of_genes(team):
    for _ in range(1100):
        team.split(0).split(team.rank % 2)
        team.free_parts()
    assert team.split(int(team.rank > 0)).size == (1 if team.is_root else team.size - 1)


def test_collectives_of_parts_are_timed_too(team):
    timed = Team(team.communicator, [])
    timed.share(1)
    timed.split(0).sum(np.zeros(1, np.int64))
    assert len(timed.durations) == 2
