"""Teams on real ranks. Run with `mpiexec -n 3 python -m pytest --with-mpi -m mpi`."""

import numpy as np
import pytest

from mpimutsel.accelerate.jit import kernel
from mpimutsel.errors import InputError, MpimutselError
from mpimutsel.parallel.collective import even_run, join_even_runs, link_to, team_broadcast, team_join, team_sum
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
        part = team.split(0)
        part.split(team.rank % 2)
        # A library may set up shared memory for a team after its first few sums.
        for _ in range(6):
            part.sum(np.zeros(1, np.int64))
        team.free_parts()
    assert team.split(int(team.rank > 0)).size == (1 if team.is_root else team.size - 1)


def test_collectives_of_parts_are_timed_too(team):
    timed = Team(team.communicator, np.zeros(3))
    timed.share(1)
    timed.split(0).sum(np.zeros(1, np.int64))
    assert timed.durations[0] == 2


@kernel
def exchange(link, summed, sent, joined, bounds, tiles):
    team_sum(link, summed)
    team_broadcast(link, sent)
    team_join(link, joined, bounds)
    for tile in even_run(link, link.rank, 3):
        tiles[tile, 1] = tile
    join_even_runs(link, tiles, 3)


@pytest.mark.parametrize("room", [0, 3, 10])
def test_kernels_exchange_within_their_team_and_are_timed_as_far_as_there_is_room(team, room):
    part = Team(team.split(int(team.rank > 0)).communicator, np.zeros(room))
    rank, size, bounds = part.rank, part.size, np.arange(part.size + 1) ** 2
    summed, sent, tiles = np.full((2, 2), 2**40 + rank), np.full(3, rank + 0.5), np.zeros((4, 2), np.float32)
    joined = np.full(bounds[-1], rank, np.int32)
    exchange(link_to(part), summed, sent, joined, bounds, tiles)
    assert (summed == size * 2**40 + sum(range(size))).all()
    assert (sent == 0.5).all()
    assert joined.tolist() == np.repeat(range(size), np.diff(bounds)).tolist()
    assert tiles.tolist() == [[0, 0], [0, 1], [0, 2], [0, 0]]
    if room and size > 1:
        assert part.durations[0] == 4
        assert (part.durations[1:5] > 0).all()
