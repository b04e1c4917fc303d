"""A team's collectives from inside kernels. A return to Python would take longer than most of these messages do."""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from mpimutsel.accelerate.jit import inlined, routine
from mpimutsel.accelerate.record import Floats, IndexTable, Record
from mpimutsel.parallel.team import Team

_FUNCTIONS = ("allreduce", "allgatherv", "bcast", "wtime")
_HANDLES = ("communicator", "in_place", "byte", "integer", "addition")
_WORD = ir.IntType(64)


class Link(Record):
    """A team as kernels see it: the addresses of functions in mpi4py's own library, and the handles that they take."""

    rank: int
    size: int
    allreduce: int
    allgatherv: int
    bcast: int
    wtime: int
    communicator: int
    in_place: int
    byte: int
    integer: int
    addition: int
    runs: IndexTable
    """Each rank's count of bytes in a join, and where they start."""
    durations: Floats
    """The team's."""


def link_to(team: Team) -> Link:
    numbers = dict.fromkeys(_FUNCTIONS + _HANDLES, 0)
    if team.size > 1:
        from mpi4py import MPI

        library = ctypes.CDLL(MPI.__file__)
        addresses = [ctypes.cast(library[f"MPI_{name.title()}"], ctypes.c_void_p).value or 0 for name in _FUNCTIONS]
        handles = [team.communicator.handle, int(MPI.IN_PLACE), MPI.BYTE.handle, MPI.INT64_T.handle, MPI.SUM.handle]
        numbers = {name: ctypes.c_int64(word).value for name, word in zip(numbers, addresses + handles, strict=True)}
    return Link(rank=team.rank, size=team.size, runs=np.zeros((2, team.size)), durations=team.durations, **numbers)


@intrinsic
def _call(typing_context: Any, result: Any, address: Any, arguments: Any) -> Any:
    """Call a C function. Integers, pointers and handles of either width all travel in one 64-bit word."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        words = []
        for place, kind in enumerate(arguments):
            value = builder.extract_value(values[2], place)
            if isinstance(kind, types.Array):
                words.append(builder.ptrtoint(context.make_array(kind)(context, builder, value).data, _WORD))
            else:
                words.append(context.cast(builder, value, kind, types.int64))
        function = ir.FunctionType(context.get_value_type(signature.return_type), [_WORD] * len(words))
        return builder.call(builder.inttoptr(values[1], function.as_pointer()), words)

    return result.instance_type(result, address, arguments), generate


@inlined
def _timed(link: Link, function: int, arguments: Any) -> None:
    durations = link.durations
    start = _call(np.float64, link.wtime, ()) if len(durations) else 0.0
    if _call(np.int32, function, arguments):
        raise RuntimeError("a message between ranks failed")
    if len(durations):
        durations[0] += 1
        durations[min(int(durations[0]), len(durations) - 1)] = _call(np.float64, link.wtime, ()) - start


@routine
def team_sum(link: Link, array: np.ndarray) -> None:
    """`Team.sum` of an int64 array."""
    if link.size > 1:
        _timed(link, link.allreduce, (link.in_place, array, array.size, link.integer, link.addition, link.communicator))


@routine
def team_broadcast(link: Link, array: np.ndarray) -> None:
    """`Team.broadcast`."""
    if link.size > 1:
        _timed(link, link.bcast, (array, array.nbytes, link.byte, 0, link.communicator))


@inlined
def _set_run(link: Link, array: np.ndarray, rank: int, start: int, stop: int) -> None:
    link.runs[0, rank], link.runs[1, rank] = (stop - start) * array.strides[0], start * array.strides[0]


@inlined
def _join(link: Link, array: np.ndarray) -> None:
    runs, byte = link.runs, link.byte
    _timed(link, link.allgatherv, (link.in_place, 0, byte, array, runs[0], runs[1], byte, link.communicator))


@routine
def team_join(link: Link, array: np.ndarray, bounds: np.ndarray) -> None:
    """Fill in each other rank's run of an array's first axis: from its entry of `bounds` to the next."""
    if link.size > 1:
        for rank in range(link.size):
            _set_run(link, array, rank, bounds[rank], bounds[rank + 1])
        _join(link, array)


@inlined
def even_run(link: Link, rank: int, items: int) -> range:
    """A rank's share of some items. No rank has fewer than the root."""
    return range(items * rank // link.size, items * (rank + 1) // link.size)


@routine
def join_even_runs(link: Link, array: np.ndarray, items: int) -> None:
    """`team_join` of the ranks' `even_run`s."""
    if link.size > 1:
        for rank in range(link.size):
            run = even_run(link, rank, items)
            _set_run(link, array, rank, run.start, run.stop)
        _join(link, array)
