"""Nested mappings as netCDF-4 files that end in a checksum of all their bytes.

The library works only on images in memory. On files it reports a full disk as "HDF error" and needs locks that
parallel file systems lack. And it can loop for ever on damage that its own checksums miss, so the seal comes first.
"""

import json
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

import netCDF4
import numpy as np

_ORDER = "mpimutsel_order"


class DamagedError(Exception):
    """The file's bytes are not those that were written."""


def write_sealed(path: Path, content: Mapping[str, Any]) -> None:
    """Mappings become groups, arrays become variables, and text and numbers become attributes."""
    file = netCDF4.Dataset("sealed", "w", memory=0)
    try:
        _fill(file, content)
    finally:
        image: Any = file.close()
    with path.open("wb") as stream:
        stream.write(image)
        stream.write(_seal(image))


def read_sealed(path: Path) -> dict[str, Any]:
    """The inverse of `write_sealed`."""
    whole = memoryview(path.read_bytes())
    image: Any = whole[: -len(_seal(b""))]
    if not image or whole[len(image) :] != _seal(image):
        raise DamagedError
    with netCDF4.Dataset("sealed", memory=image) as file:
        file.set_auto_mask(False)
        return _content(file)


def _seal(image: bytes | memoryview) -> bytes:
    return f"mpimutsel crc32 {zlib.crc32(image):08x}\n".encode()


def _stored_name(name: str) -> str:
    return quote(name, safe="")


def _fill(group: Any, content: Mapping[str, Any]) -> None:
    # An image in memory does not keep the order of its members.
    group.setncattr(_ORDER, json.dumps(list(content)))
    for key, value in content.items():
        name = _stored_name(key)
        if isinstance(value, Mapping):
            _fill(group.createGroup(name), value)
        elif isinstance(value, np.ndarray | np.generic):
            _add_variable(group, name, np.asarray(value))
        else:
            group.setncattr(name, value)


def _add_variable(group: Any, name: str, array: np.ndarray) -> None:
    axes = [group.createDimension(f"{name}@{axis}", length) for axis, length in enumerate(array.shape)]
    variable = group.createVariable(name, np.uint8 if array.dtype == bool else array.dtype, axes, fill_value=False)
    variable.numpy_type = array.dtype.name
    if array.size:
        variable[...] = array


def _content(group: Any) -> dict[str, Any]:
    return {key: _member(group, _stored_name(key)) for key in json.loads(group.getncattr(_ORDER))}


def _member(group: Any, name: str) -> Any:
    if name in group.groups:
        return _content(group.groups[name])
    if name in group.variables:
        variable = group.variables[name]
        return np.asarray(variable[...], variable.numpy_type)
    value = group.getncattr(name)
    return value.item() if isinstance(value, np.generic) else value
