"""A team's sum from inside a kernel, for moves that would otherwise return to Python at every proposal."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import types
from numba.extending import intrinsic

from mpimutsel.accelerate.jit import inlined


@intrinsic
def _call(typing_context: Any, callback: Any, array: Any, count: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> None:
        word = ir.IntType(64)
        function = builder.inttoptr(values[0], ir.FunctionType(ir.VoidType(), [word, word]).as_pointer())
        data = context.make_array(array)(context, builder, values[1]).data
        builder.call(function, [builder.ptrtoint(data, word), values[2]])

    return types.void(types.int64, array, types.int64), generate


@inlined
def team_sum(sum_callback: int, array: np.ndarray) -> None:
    """`Team.sum` of a C-ordered int64 array, for the team whose `sum_callback` this is.

    An array of another type will do, if each of its elements is 0 on all ranks but one.
    """
    if sum_callback:
        _call(sum_callback, array, array.nbytes // 8)
