"""Records: named arrays and numbers that Python and kernels share.

A kernel receives a record as one pointer, to a header that holds its numbers and the address and shape of each
array. A tuple of the same arrays would be checked and copied on every call, which takes longer than most
moves do. numba's own structref counts references atomically on every access.
"""

import operator
from typing import Annotated, Any, ClassVar, dataclass_transform, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.imputils import lower_builtin, lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate, infer_getattr
from numba.extending import NativeValue, intrinsic, models, register_model, unbox
from numba.np.arrayobj import populate_array

Floats = Annotated[np.ndarray, np.float64, 1]
FloatTable = Annotated[np.ndarray, np.float64, 2]
Singles = Annotated[np.ndarray, np.float32, 1]
SingleTable = Annotated[np.ndarray, np.float32, 2]
SingleTiles = Annotated[np.ndarray, np.float32, 3]
Ints = Annotated[np.ndarray, np.int64, 1]
IntTable = Annotated[np.ndarray, np.int64, 2]
Indices = Annotated[np.ndarray, np.int32, 1]
IndexTable = Annotated[np.ndarray, np.int32, 2]
ShortTable = Annotated[np.ndarray, np.uint16, 2]
Words = Annotated[np.ndarray, np.uint64, 1]

_CACHE_LINE = 64
_WORD = ir.IntType(64)


class _Buffer(types.Array):
    """A C-ordered array whose indices are never negative, which saves a test on every access."""

    def __init__(self, dtype: Any, ndim: int) -> None:
        super().__init__(dtype, ndim, "C", name=f"buffer({dtype}, {ndim}d)")

    @property
    def key(self) -> Any:
        return self.name


class _RecordType(types.Type):
    def __init__(self, name: str, fields: dict[str, tuple[int, Any]]) -> None:
        self.fields = fields
        """For each name, its place in the header and its type."""
        super().__init__(name)


@dataclass_transform(kw_only_default=True)
class Record:
    """Subclasses declare fields: int, float, bool, another record, or one of the array types above.

    Python may give a field a new array between calls of kernels. Kernels may assign only to numbers.
    """

    _numba_type_: ClassVar[_RecordType]
    _words: ClassVar[int]

    def __init_subclass__(cls) -> None:
        fields, cls._words = {}, 0
        for name, hint in get_type_hints(cls, include_extras=True).items():
            if not name.startswith("_"):
                kind = _numba_type(hint)
                fields[name] = (cls._words, kind)
                cls._words += 1 + getattr(kind, "ndim", 0)
                if hint in (int, float, bool):
                    setattr(cls, name, _header_number(fields[name][0], hint))
        cls._numba_type_ = _RecordType(f"{cls.__module__}.{cls.__name__}", fields)

    def __init__(self, **values: Any) -> None:
        header = np.zeros(self._words, np.int64)
        vars(self).update(_header=header, _floats=header.view(np.float64), _address=header.ctypes.data)
        for name in self._numba_type_.fields:
            setattr(self, name, values.pop(name))
        if values:
            raise TypeError(f"{type(self).__name__} has no field {next(iter(values))}")

    def __setattr__(self, name: str, value: Any) -> None:
        place, kind = self._numba_type_.fields[name]
        header = vars(self)["_header"]
        if isinstance(kind, _Buffer):
            value = np.ascontiguousarray(value, kind.dtype.name)
            header[place : place + 1 + kind.ndim] = (value.ctypes.data, *value.shape)
        elif isinstance(kind, _RecordType):
            header[place] = value._address
        super().__setattr__(name, value)


def aligned_zeros(shape: int | tuple[int, ...], dtype: Any) -> np.ndarray:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    block = np.zeros(size + _CACHE_LINE, np.uint8)
    start = -block.ctypes.data % _CACHE_LINE
    return block[start : start + size].view(dtype).reshape(shape)


def _numba_type(hint: Any) -> Any:
    if hint in (int, float, bool):
        return types.float64 if hint is float else types.int64
    if hasattr(hint, "__metadata__"):
        dtype, ndim = hint.__metadata__
        return _Buffer(numba.from_dtype(dtype), ndim)
    return hint._numba_type_


def _header_number(place: int, kind: type) -> property:
    view = operator.attrgetter("_floats" if kind is float else "_header")

    def write(record: Any, value: Any) -> None:
        view(record)[place] = value

    return property(lambda record: kind(view(record).item(place)), write)


register_model(_Buffer)(models.ArrayModel)


@register_model(_RecordType)
class _RecordModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _WORD.as_pointer())


@unbox(_RecordType)
def _unbox_record(kind: Any, record: Any, c: Any) -> NativeValue:
    address = c.pyapi.object_getattr_string(record, "_address")
    pointer = c.builder.bitcast(c.pyapi.long_as_voidptr(address), _WORD.as_pointer())
    c.pyapi.decref(address)
    return NativeValue(pointer)


@infer_getattr
class _FieldTypes(AttributeTemplate):
    key = _RecordType

    def generic_resolve(self, kind: Any, name: str) -> Any:
        return kind.fields[name][1] if name in kind.fields else None


def _slot(builder: Any, header: Any, place: int, llvm_type: Any) -> Any:
    return builder.bitcast(builder.gep(header, [_WORD(place)]), llvm_type.as_pointer())


def _array(context: Any, builder: Any, kind: Any, data: Any, shape: list[Any]) -> Any:
    strides = [_WORD(kind.dtype.bitwidth // 8)]
    for extent in shape[:0:-1]:
        strides.insert(0, builder.mul(strides[0], extent))
    array = context.make_array(kind)(context, builder)
    populate_array(array, data=data, shape=shape, strides=strides, itemsize=strides[-1], meminfo=None)
    return array._getvalue()


@lower_getattr_generic(_RecordType)
def _get_field(context: Any, builder: Any, record: Any, header: Any, name: str) -> Any:
    place, kind = record.fields[name]

    def constant(offset: int, llvm_type: Any) -> Any:
        value = builder.load(_slot(builder, header, place + offset, llvm_type))
        value.set_metadata("invariant.load", builder.module.add_metadata([]))
        return value

    if isinstance(kind, _RecordType):
        return constant(0, _WORD.as_pointer())
    if isinstance(kind, _Buffer):
        data = constant(0, context.get_data_type(kind.dtype).as_pointer())
        return _array(context, builder, kind, data, [constant(1 + axis, _WORD) for axis in range(kind.ndim)])
    return builder.load(_slot(builder, header, place, context.get_value_type(kind)))


@lower_setattr_generic(_RecordType)
def _set_field(context: Any, builder: Any, signature: Any, values: Any, name: str) -> None:
    place, kind = signature.args[0].fields[name]
    if not isinstance(kind, types.Number):
        raise TypeError(f"a kernel cannot replace {name}")
    builder.store(values[1], _slot(builder, values[0], place, context.get_value_type(kind)))


def item_pointer(context: Any, builder: Any, kinds: Any, values: Any) -> Any:
    """The address of array[index], for code generators: the first two of these types and values."""
    array_type, index_type = kinds[:2]
    if isinstance(index_type, types.BaseTuple):
        index = zip(cgutils.unpack_tuple(builder, values[1]), index_type, strict=True)
    else:
        index = zip([values[1]], [index_type], strict=True)
    places = [context.cast(builder, value, kind, types.intp) for value, kind in index]
    array = context.make_array(array_type)(context, builder, values[0])
    places += [_WORD(0)] * (array_type.ndim - len(places))
    return cgutils.get_item_pointer(context, builder, array_type, array, places, boundscheck=context.enable_boundscheck)


def _get_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_type = signature.args
    if isinstance(signature.return_type, types.Number):
        return builder.load(item_pointer(context, builder, signature.args, values))
    plain = types.Array(array_type.dtype, array_type.ndim, "C")
    return context.get_function(operator.getitem, signature.return_type(plain, index_type))(builder, values)


def _set_item(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array_type, index_type, value_type = signature.args
    index_types = tuple(index_type) if isinstance(index_type, types.BaseTuple) else (index_type,)
    if len(index_types) != array_type.ndim or not all(isinstance(x, types.Integer) for x in index_types):
        raise TypeError("kernels assign one element at a time")
    value = context.cast(builder, values[2], value_type, array_type.dtype)
    builder.store(value, item_pointer(context, builder, signature.args, values))
    return context.get_dummy_value()


for _index_type in (types.Integer, types.BaseTuple):
    lower_builtin(operator.getitem, _Buffer, _index_type)(_get_item)
lower_builtin(operator.setitem, _Buffer, types.Any, types.Any)(_set_item)


@intrinsic(prefer_literal=True)
def scratch(typing_context: Any, dtype: Any, shape: Any) -> Any:
    """scratch(np.float32, 64) or scratch(np.float32, (20, LANES)): an unset array on the caller's stack."""
    extents = tuple(shape) if isinstance(shape, types.BaseTuple) else (shape,)
    if not all(isinstance(extent, types.IntegerLiteral) for extent in extents):
        return None
    sizes = [extent.literal_value for extent in extents]
    kind = _Buffer(dtype.instance_type, len(sizes))

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        with builder.goto_entry_block():
            data = builder.alloca(context.get_data_type(kind.dtype), size=int(np.prod(sizes)))
            data.align = _CACHE_LINE
        return _array(context, builder, kind, data, [_WORD(size) for size in sizes])

    return kind(dtype, shape), generate
