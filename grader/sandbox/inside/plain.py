"""Turns arguments into fresh objects, and results into plain data."""

import decimal
import math
import numbers
import sys
from typing import Any

import numpy as np

from . import wire

_WIDEST = {"b": "bool", "i": "int64", "u": "int64", "f": "float64"}


def pack(value: Any) -> Any:
    """An argument in a form that marshal takes."""
    if isinstance(value, np.ndarray) and value.ndim:
        return (..., value.dtype.str, value.shape, value.tobytes())
    if isinstance(value, np.generic | np.ndarray):
        return value.item()
    if isinstance(value, tuple):
        return tuple(pack(item) for item in value)
    if isinstance(value, list):
        return [pack(item) for item in value]
    if isinstance(value, dict):
        return {name: pack(item) for name, item in value.items()}
    return value


def unpack(value: Any, made: list[tuple[Any, Any]]) -> Any:
    """Each array is added to `made`, beside what it was made from."""
    kind = type(value)
    if kind is tuple and value and value[0] is ...:
        array = np.ndarray(value[2], value[1], value[3]).copy()
        made.append((array, value))
        return array
    if kind is tuple or kind is list:
        return kind([unpack(item, made) for item in value])
    if kind is dict:
        return {name: unpack(item, made) for name, item in value.items()}
    return value


def changed(made: list[tuple[Any, Any]]) -> bool:
    return any(array.shape != old[2] or array.tobytes() != old[3] for array, old in made)


class _TooLarge(Exception):
    pass


def flatten(value: Any) -> tuple[Any, bytes]:
    """A result as JSON data, and the bytes of the arrays that it mentions, in order."""
    flattener = _Flattener()
    try:
        return flattener.visit(value, 0), b"".join(flattener.arrays)
    except _TooLarge:
        return too_large(value), b""


def too_large(value: Any) -> dict[str, str]:
    return _opaque(f"very large {type(value).__name__}")


def _opaque(name: str) -> dict[str, str]:
    return {"opaque": name[:80]}


class _Flattener:
    def __init__(self) -> None:
        self.arrays: list[bytes] = []
        self._bytes = 0
        self._items = 0

    def _make_room(self, size: int) -> None:
        self._bytes += size
        if self._bytes > wire.MAX_ARRAYS:
            raise _TooLarge

    def visit(self, value: Any, depth: int) -> Any:
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, float):
            return float(value)
        if isinstance(value, np.ndarray):
            return self._array(value, depth)
        if isinstance(value, np.bool_):
            return bool(value)
        if isinstance(value, str):
            self._make_room(len(value))
            return str.__str__(value)
        if isinstance(value, list | tuple | range):
            self._items += len(value[: wire.MAX_ITEMS + 1])
            if self._items > wire.MAX_ITEMS or depth >= wire.MAX_DEPTH:
                raise _TooLarge
            return [self.visit(item, depth + 1) for item in value]
        if isinstance(value, numbers.Real | decimal.Decimal):
            return _number(value)
        pandas = sys.modules.get("pandas")
        if pandas and isinstance(
            value,
            pandas.Series | pandas.DataFrame | pandas.Index | pandas.api.extensions.ExtensionArray,
        ):
            return self._array(value.to_numpy(), depth)
        return _opaque(type(value).__name__)

    def _array(self, array: Any, depth: int) -> Any:
        if type(array) is not np.ndarray:
            # Dropping a mask would mark numbers that the student had hidden.
            if hasattr(array, "mask"):
                return _opaque("masked array")
            array = np.asarray(array)
        if array.ndim > wire.MAX_DEPTH or depth >= wire.MAX_DEPTH:
            raise _TooLarge
        if array.ndim == 0:
            return self.visit(array[()], depth + 1)
        kind = array.dtype.kind
        if kind in "OT":  # objects, or numpy's strings of any length
            return self._objects(array, depth)
        if kind not in "biufU":
            return _opaque("complex array" if kind == "c" else f"array of {array.dtype.name}")
        dtype = np.dtype(_WIDEST.get(kind) or f"U{max(1, array.itemsize // 4)}")
        if kind == "u" and array.size and array.max() >= 2**63:
            dtype = np.dtype("float64")
        self._make_room(math.prod(length or 1 for length in array.shape) * dtype.itemsize)
        self.arrays.append(array.astype(dtype, copy=False).tobytes())
        return {"dtype": dtype.str[1:], "shape": array.shape}

    def _objects(self, array: Any, depth: int) -> Any:
        if array.size > wire.MAX_ITEMS:
            raise _TooLarge
        items = array.ravel().tolist()
        if all(isinstance(item, numbers.Real | decimal.Decimal | np.bool_) for item in items):
            uniform = np.array([self.visit(item, depth) for item in items])
        elif all(isinstance(item, str) for item in items):
            if 4 * len(items) * max(map(len, items)) > wire.MAX_ARRAYS:
                raise _TooLarge
            uniform = np.array(items, dtype=str)
        else:
            return self.visit(array.tolist(), depth)
        return self._array(uniform.reshape(array.shape), depth)


def _number(value: Any) -> int | float:
    if isinstance(value, numbers.Integral) and -(2**63) <= int(value) < 2**63:
        return int(value)
    try:
        return float(value)
    except OverflowError:
        return float("inf") if value > 0 else float("-inf")
