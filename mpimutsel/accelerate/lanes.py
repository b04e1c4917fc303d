"""Vectors of LANES numbers, as values in kernels.

numba vectorises only the simplest loops, so hot code says what it means. LLVM maps these vectors onto whatever
registers the CPU has. Arithmetic, comparisons and bit operators work lane by lane, and a plain number stands for
all lanes, in the vector's own type. No lane's result depends on its neighbours.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import intrinsic, models, register_model

from mpimutsel.accelerate.record import item_pointer

LANES = 16
Lanes: TypeAlias = Any

_INDEX = ir.IntType(32)


class _LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = types.unliteral(dtype)
        super().__init__(f"lanes({self.dtype})")


_MASK = _LanesType(types.boolean)


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, ir.VectorType(manager.lookup(kind.dtype).get_value_type(), LANES))


def _shuffle(builder: Any, vector: Any, order: Any) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(ir.VectorType(_INDEX, LANES), list(order)))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any, target: _LanesType) -> Any:
    if isinstance(kind, _LanesType):
        return value
    number = context.cast(builder, value, kind, target.dtype)
    first = builder.insert_element(context.get_value_type(target)(ir.Undefined), number, _INDEX(0))
    return _shuffle(builder, first, [0] * LANES)


def _common_type(*kinds: Any) -> _LanesType | None:
    vectors = {kind for kind in kinds if isinstance(kind, _LanesType)}
    fits = all(isinstance(kind, _LanesType | types.Number) for kind in kinds)
    return vectors.pop() if fits and len(vectors) == 1 else None


def _define(operation: Any, generate: Callable[..., Any], compares: bool = False) -> None:
    """Give lanes an operator; `generate` takes the builder, the lanes' number type and the operands."""

    @infer_global(operation)
    class Template(AbstractTemplate):
        def generic(self, kinds: Any, keywords: Any) -> Any:
            common = _common_type(*kinds)
            return None if common is None else (_MASK if compares else common)(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        common: Any = _common_type(*signature.args)
        operands = zip(values, signature.args, strict=True)
        return generate(builder, common.dtype, *(_as_lanes(context, builder, *x, common) for x in operands))

    for kinds in ((_LanesType,) * 2, (_LanesType, types.Number), (types.Number, _LanesType), (_LanesType,)):
        lower_builtin(operation, *kinds)(lower)


def _arithmetic(name: str) -> Callable[..., Any]:
    def generate(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return getattr(builder, f"f{name}")(left, right, flags=("contract",))
        return getattr(builder, name)(left, right)

    return generate


def _shift_right(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
    return (builder.ashr if dtype.signed else builder.lshr)(left, right)


def _compare(symbol: str) -> Callable[..., Any]:
    def generate(builder: Any, dtype: Any, left: Any, right: Any) -> Any:
        if isinstance(dtype, types.Float):
            return builder.fcmp_ordered(symbol, left, right)
        return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)

    return generate


def _choose(symbol: str) -> Callable[..., Any]:
    return lambda builder, dtype, x, y: builder.select(_compare(symbol)(builder, dtype, x, y), x, y)


def _llvm_function(name: str) -> Callable[..., Any]:
    def generate(builder: Any, dtype: Any, value: Any) -> Any:
        kind = ir.FunctionType(value.type, [value.type])
        function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f{dtype.bitwidth}")
        return builder.call(function, [value])

    return generate


for _name, _generate in {
    **{name: _arithmetic(name) for name in ("add", "sub", "mul", "xor", "and_", "or_")},
    "truediv": _arithmetic("div"),
    "lshift": _arithmetic("shl"),
    "rshift": _shift_right,
}.items():
    _define(getattr(operator, _name), _generate)
    _define(getattr(operator, f"i{_name.rstrip('_')}"), _generate)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">=", "eq": "=="}.items():
    _define(getattr(operator, _name), _compare(_symbol), compares=True)
_define(operator.neg, lambda builder, dtype, value: builder.fneg(value))
_define(operator.invert, lambda builder, dtype, value: builder.not_(value))
_define(abs, _llvm_function("fabs"))


def _lanewise(generate: Callable[..., Any], *kinds: Any) -> Any:
    common: Any = _common_type(*kinds)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        operands = zip(values, signature.args, strict=True)
        return generate(builder, common.dtype, *(_as_lanes(context, builder, *x, common) for x in operands))

    return None if common is None else (common(*kinds), lower)


@intrinsic
def larger(typing_context: Any, left: Any, right: Any) -> Any:
    """The larger of the two in each lane, or `right` where either is NaN."""
    return _lanewise(_choose(">"), left, right)


@intrinsic
def smaller(typing_context: Any, left: Any, right: Any) -> Any:
    return _lanewise(_choose("<"), left, right)


@intrinsic
def square_root(typing_context: Any, vector: Any) -> Any:
    return _lanewise(_llvm_function("sqrt"), vector)


@intrinsic
def where(typing_context: Any, mask: Any, chosen: Any, other: Any) -> Any:
    common: Any = _common_type(chosen, other)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        options = (_as_lanes(context, builder, values[i], signature.args[i], common) for i in (1, 2))
        return builder.select(values[0], *options)

    return None if common is None else (common(mask, chosen, other), generate)


@intrinsic
def spread(typing_context: Any, dtype: Any, number: Any) -> Any:
    """spread(np.float32, 1): the number in every lane."""
    kind = _LanesType(dtype.instance_type)
    return kind(dtype, number), lambda context, builder, signature, values: _as_lanes(
        context, builder, values[1], signature.args[1], kind
    )


@intrinsic
def load(typing_context: Any, array: Any, index: Any) -> Any:
    """The LANES elements of a C-ordered array from `index` on. Indices left out at the end are 0."""
    kind = _LanesType(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        pointer = item_pointer(context, builder, signature.args, values)
        return builder.load(builder.bitcast(pointer, context.get_value_type(kind).as_pointer()), align=1)

    return kind(array, index), generate


@intrinsic
def store(typing_context: Any, array: Any, index: Any, vector: Any) -> Any:
    """The reverse of `load`. A number goes into every lane."""
    kind = _LanesType(array.dtype)

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value = _as_lanes(context, builder, values[2], signature.args[2], kind)
        pointer = item_pointer(context, builder, signature.args, values)
        builder.store(value, builder.bitcast(pointer, value.type.as_pointer()), align=1)

    return (types.void(array, index, vector), generate) if _common_type(kind, vector) else None


@intrinsic
def convert(typing_context: Any, dtype: Any, vector: Any) -> Any:
    """Each lane as another type. Integers count as signed, and floats round towards zero."""
    source, kind = vector.dtype, _LanesType(dtype.instance_type)
    widens = kind.dtype.bitwidth > source.bitwidth
    instruction = {
        (True, True): "fpext" if widens else "fptrunc",
        (True, False): "fptosi",
        (False, True): "sitofp",
        (False, False): "sext" if widens else "trunc",
    }[isinstance(source, types.Float), isinstance(kind.dtype, types.Float)]
    return kind(dtype, vector), lambda context, builder, signature, values: getattr(builder, instruction)(
        values[1], context.get_value_type(kind)
    )


@intrinsic
def reinterpret(typing_context: Any, dtype: Any, vector: Any) -> Any:
    """The same bits as another type of the same width."""
    kind = _LanesType(dtype.instance_type)
    return kind(dtype, vector), lambda context, builder, signature, values: builder.bitcast(
        values[1], context.get_value_type(kind)
    )


@intrinsic(prefer_literal=True)
def exchange(typing_context: Any, vector: Any, bits: Any) -> Any:
    """Lane i takes the value of lane i ^ bits, a constant."""
    if not isinstance(bits, types.IntegerLiteral):
        return None
    order = [lane ^ bits.literal_value for lane in range(LANES)]
    return vector(vector, bits), lambda context, builder, signature, values: _shuffle(builder, values[0], order)


def _reduction(combine: Callable[..., Any], vector: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, distance = values[0], LANES // 2
        while distance:
            partner = _shuffle(builder, value, [lane ^ distance for lane in range(LANES)])
            value, distance = combine(builder, vector.dtype, value, partner), distance // 2
        return builder.extract_element(value, _INDEX(0))

    return vector.dtype(vector), generate


@intrinsic
def total(typing_context: Any, vector: Any) -> Any:
    return _reduction(_arithmetic("add"), vector)


@intrinsic
def largest(typing_context: Any, vector: Any) -> Any:
    return _reduction(_choose(">"), vector)


@intrinsic
def running_total(typing_context: Any, vector: Any) -> Any:
    """Each lane plus all lanes before it."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, distance = values[0], 1
        while distance < LANES:
            order = [lane - distance if lane >= distance else LANES for lane in range(LANES)]
            before = builder.shuffle_vector(value, value.type(None), ir.VectorType(_INDEX, LANES)(order))
            value, distance = _arithmetic("add")(builder, vector.dtype, value, before), distance * 2
        return value

    return vector(vector), generate


@intrinsic
def mask_bits(typing_context: Any, mask: Any) -> Any:
    """A comparison's results as the low bits of an integer."""
    return types.int64(mask), lambda context, builder, signature, values: builder.zext(
        builder.bitcast(values[0], ir.IntType(LANES)), ir.IntType(64)
    )


@intrinsic
def bits_mask(typing_context: Any, bits: Any) -> Any:
    """The reverse of `mask_bits`; higher bits are ignored."""
    return _MASK(bits), lambda context, builder, signature, values: builder.bitcast(
        builder.trunc(values[0], ir.IntType(LANES)), context.get_value_type(_MASK)
    )


@intrinsic
def lowest_bit(typing_context: Any, bits: Any) -> Any:
    """The place of the lowest set bit of a 64-bit integer, or 64."""
    return types.int64(bits), lambda context, builder, signature, values: builder.cttz(values[0], cgutils.false_bit)


@intrinsic
def count_bits(typing_context: Any, bits: Any) -> Any:
    return types.int64(bits), lambda context, builder, signature, values: builder.ctpop(values[0])
