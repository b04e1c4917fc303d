"""Splits, merges and transfers of sites between a process's components, whose profiles are drawn anew with them.

A profile fits its sites so closely that, while it stays as it is, a site with many changes can hardly leave or join.

The moves form one sequence, the same on every rank. Nearly all are refused, so many are weighed at once, in lanes and
on different ranks, and the sequence is taken up again from the first that an accepted move has outdated.
"""

import math

import numpy as np

from mpimutsel.accelerate.jit import inlined, kernel, routine
from mpimutsel.accelerate.lanes import LANES, store
from mpimutsel.accelerate.record import IndexTable, Ints, Record, SingleTable, SingleTiles, aligned_zeros, scratch
from mpimutsel.model.allocation import count_sites
from mpimutsel.model.base import Base, log_dirichlet_constant
from mpimutsel.model.likeness import nearest_sites
from mpimutsel.model.mixture import held_tiles, make_room, tiles_of
from mpimutsel.model.mutation import Mutation
from mpimutsel.model.profile_guess import GUESS_ROWS, draw_from_guess, guess_profiles, log_importance
from mpimutsel.model.rearrangement import (
    KIND,
    MERGE,
    MOVE_COLUMNS,
    SPLIT,
    Groups,
    choose_move,
    components_of,
    divide,
    rearrange,
)
from mpimutsel.model.sharing import Sharing
from mpimutsel.model.tally import lay_out_tally, tally_sites
from mpimutsel.parallel.collective import even_run, join_even_runs
from mpimutsel.parallel.exact import from_fixed
from mpimutsel.parallel.random import exponential, open_stream, subkey
from mpimutsel.paths.statistics import PROFILE_STATISTICS

# A planned move also has its number in the sequence, and the first of its lanes: one for each resulting component.
_NUMBER, _LANE, _PLAN_COLUMNS = range(MOVE_COLUMNS, MOVE_COLUMNS + 3)
# The rows of a tile of outcomes, after ln psi. A move's first lane holds the terms of its ratio that need no profile.
_IMPORTANCE, _LOG_ODDS, _OUTCOME_ROWS = range(20, 23)
# A move's streams: two for its lanes, and these.
_CHOICE, _DIVISION, _DECISION, _STREAMS = range(2, 6)
_STATISTICS = PROFILE_STATISTICS + 1
_TILES_PER_RANK = 4


class _Work(Record):
    groups: Groups
    base: Base
    mutation: Mutation
    importance: SingleTable
    """Of each component's present profile, by tile and lane."""
    changed_by: Ints
    """The last move to change each component."""
    plan: IndexTable
    outcomes: SingleTiles


class Regrouping:
    def __init__(self, sharing: Sharing, base: Base, mutation: Mutation, looks: np.ndarray, turns: np.ndarray) -> None:
        """`turns` says how often each site should be the anchor."""
        anchors = np.flatnonzero(turns)
        self.groups = Groups(
            profiles=sharing.mixture,
            rows=sharing.all_rows,
            looks=looks,
            anchors=anchors,
            partners=nearest_sites(looks, anchors),
            turns=np.repeat(np.arange(len(anchors)), turns[anchors]),
            leaving=np.zeros(len(looks)),
        )
        tiles = _TILES_PER_RANK * sharing.team.size
        self._work = _Work(
            groups=self.groups,
            base=base,
            mutation=mutation,
            importance=np.zeros((0, LANES)),
            changed_by=np.zeros(0),
            plan=np.zeros((tiles * LANES, _PLAN_COLUMNS)),
            outcomes=aligned_zeros((tiles, _OUTCOME_ROWS, LANES), np.float32),
        )

    def make_moves(self, moves: int, log_surcharge: float, key: int) -> None:
        """Needs the root's parameters on every rank. The moves are exact without a surcharge on each component."""
        work, profiles, made = self._work, self.groups.profiles, 0
        while made < moves:
            # Every rank must have the same room, since running out of it ends a loop of collectives.
            if profiles.count == len(profiles.size):
                make_room(profiles, profiles.count + 1)
            if len(work.changed_by) < len(profiles.size):
                work.importance, work.changed_by = np.zeros((len(profiles.value), LANES)), np.zeros(len(profiles.size))
            made = _regroup(work, made, moves, log_surcharge, key)


@inlined
def _stream_of(stream: np.ndarray, key: int, number: int, purpose: int) -> np.ndarray:
    open_stream(stream, key, _STREAMS * number + purpose)
    return stream


@inlined
def _lanes_of(move: np.ndarray) -> int:
    return 1 if move[KIND] == MERGE else 2


@inlined
def _size(sums: np.ndarray) -> int:
    return round(from_fixed(sums[PROFILE_STATISTICS]))


@inlined
def _plan(work: _Work, first: int, moves: int, key: int) -> int:
    """Choose moves from this one on, until the lanes are full, and count them."""
    stream, lane, most = scratch(np.uint64, 1), 0, min(moves - first, len(work.plan))
    for place in range(most):
        move = work.plan[place]
        choose_move(work.groups, _stream_of(stream, key, first + place, _CHOICE), move)
        lane += lane % LANES + _lanes_of(move) > LANES
        if lane >= LANES * len(work.outcomes):
            return place
        move[_NUMBER], move[_LANE] = first + place, lane
        lane += _lanes_of(move)
    return most


@routine
def _weigh(work: _Work, planned: int, key: int) -> None:
    """Draw and weigh the profiles of this rank's share of the plan, and exchange the outcomes."""
    statistics, guess = scratch(np.float32, (_STATISTICS, LANES)), scratch(np.float32, (GUESS_ROWS, LANES))
    sums, stream, streams = scratch(np.int64, (2, _STATISTICS)), scratch(np.uint64, 1), scratch(np.uint64, LANES)
    plan, outcomes, strength, place = work.plan, work.outcomes, work.groups.profiles.strength, 0
    link, tiles = work.groups.profiles.link, plan[planned - 1, _LANE] // LANES + 1
    # Spare lanes need only be harmless.
    store(streams, 0, 0)
    for row in range(_STATISTICS):
        store(statistics, row, 1)
    for tile in even_run(link, link.rank, tiles):
        outcome = outcomes[tile]
        while place < planned and plan[place, _LANE] < (tile + 1) * LANES:
            move, lane, place = plan[place], plan[place, _LANE] - tile * LANES, place + 1
            if lane >= 0:
                log_odds = rearrange(work.groups, move, _stream_of(stream, key, move[_NUMBER], _DIVISION), sums)[1]
                for side in range(_lanes_of(move)):
                    for statistic in range(_STATISTICS):
                        statistics[statistic, lane + side] = from_fixed(sums[side, statistic])
                    streams[lane + side] = subkey(key, _STREAMS * move[_NUMBER] + side)
                    log_odds += math.lgamma(_size(sums[side]))
                outcome[_LOG_ODDS, lane] = log_odds
        guess_profiles(work.base, work.mutation, statistics, guess)
        draw_from_guess(guess, streams, outcome)
        log_importance(work.base, work.mutation, strength, statistics, guess, outcome, outcome[_IMPORTANCE])
    join_even_runs(link, outcomes, tiles)


@inlined
def _is_accepted(work: _Work, move: np.ndarray, log_constant: float, key: int) -> bool:
    """In the posterior, each component has the factor: constant x Gamma(size) x importance x guess."""
    outcome, lane = work.outcomes[move[_LANE] // LANES], move[_LANE] % LANES
    stream = _stream_of(scratch(np.uint64, 1), key, move[_NUMBER], _DECISION)
    margin, present = exponential(stream) + outcome[_LOG_ODDS, lane], components_of(work.groups, move)
    for side in range(_lanes_of(move)):
        margin += log_constant + outcome[_IMPORTANCE, lane + side]
    for side in range(1 if move[KIND] == SPLIT else 2):
        importance = work.importance[present[side] // LANES, present[side] % LANES]
        margin -= log_constant + importance + math.lgamma(work.groups.profiles.size[present[side]])
    if move[KIND] == MERGE and margin > 0:
        margin += divide(work.groups, move, stream)[1]
    return margin > 0


@routine
def _carry_out(work: _Work, move: np.ndarray, key: int) -> None:
    groups, sums = work.groups, scratch(np.int64, (2, _STATISTICS))
    profiles, allocation = groups.profiles, groups.profiles.all_allocation
    count = rearrange(groups, move, _stream_of(scratch(np.uint64, 1), key, move[_NUMBER], _DIVISION), sums)[0]
    other, target = components_of(groups, move)
    if move[KIND] == MERGE:
        for site in range(len(allocation)):
            allocation[site] = target if allocation[site] == other else allocation[site]
    elif move[KIND] == SPLIT:
        other = profiles.count
        profiles.count += 1
    for index in range(count):
        allocation[groups.leaving[index]] = other if move[KIND] == SPLIT else target
    outcome, lane = work.outcomes[move[_LANE] // LANES], move[_LANE] % LANES
    for side in range(_lanes_of(move)):
        component = other if side else target
        for statistic in range(_STATISTICS):
            profiles.tally[component, statistic] = sums[side, statistic]
        for amino_acid in range(20):
            profiles.value[component // LANES, amino_acid, component % LANES] = outcome[amino_acid, lane + side]
        profiles.size[component], work.changed_by[component] = _size(sums[side]), move[_NUMBER]
        work.importance[component // LANES, component % LANES] = outcome[_IMPORTANCE, lane + side]


@kernel
def _regroup(work: _Work, number: int, moves: int, log_surcharge: float, key: int) -> int:
    """Make the moves from this number on, and return the next: short of `moves` if the components need more room."""
    profiles, guess = work.groups.profiles, scratch(np.float32, (GUESS_ROWS, LANES))
    log_constant = math.log(profiles.granularity) + log_dirichlet_constant(work.base.shape, 1.0) - log_surcharge
    tally_sites(profiles, work.groups.rows, 0, profiles.count)
    lay_out_tally(profiles)
    for tile in held_tiles(profiles):
        statistics, importance = profiles.statistics[tile], work.importance[tile]
        guess_profiles(work.base, work.mutation, statistics, guess)
        log_importance(work.base, work.mutation, profiles.strength, statistics, guess, profiles.value[tile], importance)
    join_even_runs(profiles.link, work.importance, tiles_of(profiles.count))
    for component in range(profiles.count):
        work.changed_by[component] = -1
    while number < moves:
        first, planned = number, _plan(work, number, moves, key)
        _weigh(work, planned, key)
        for place in range(planned):
            source, target = components_of(work.groups, work.plan[place])
            if profiles.count == len(profiles.size):
                return number
            if max(work.changed_by[source], work.changed_by[target]) >= first:
                break
            if _is_accepted(work, work.plan[place], log_constant, key):
                _carry_out(work, work.plan[place], key)
            number += 1
    count_sites(profiles, True)
    return number
