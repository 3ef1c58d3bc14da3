"""Building and rearranging lists and matrices."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.reference.arrays import Array, finite, matrix, number, same_length, vector, whole
from grader.reference.declare import NoSingleAnswer, reference
from grader.reference.labels import Labels, entries, label_list, same
from grader.values.show import show_shape

MOST_ENTRIES = 1_000_000


def _check_size(size: float) -> None:
    if size > MOST_ENTRIES:
        raise ValueError(f"the result would have more than {MOST_ENTRIES:,} entries.")


def _shape(shape: ArrayLike, least: int = 1) -> tuple[int, ...]:
    lengths = tuple(whole(length, "a length", least) for length in np.atleast_1d(shape))
    if len(lengths) not in (1, 2):
        raise ValueError("a shape is a length, or (rows, columns).")
    _check_size(math.prod(lengths))
    return lengths


def _parts(parts: Sequence[ArrayLike]) -> list[NDArray[Any]]:
    if len(parts) < 2:
        raise ValueError("give two or more parts, separated by commas.")
    arrays = [np.atleast_1d(entries(part, "a part")) for part in parts]
    if len({array.dtype.kind == "U" for array in arrays}) > 1:
        raise ValueError("numbers cannot be joined with text.")
    _check_size(sum(array.size for array in arrays))
    return arrays


def _joined(arrays: list[NDArray[Any]]) -> NDArray[Any]:
    if len({array.shape[1:] for array in arrays}) > 1:
        raise ValueError(f"{' and '.join(show_shape(a.shape) for a in arrays)} do not fit.")
    return np.concatenate(arrays)


def _square(A: ArrayLike) -> Array:
    A = matrix(A, "A")
    finite(A=A)
    if A.shape[0] != A.shape[1]:
        raise ValueError(f"A must be square, but it is {show_shape(A.shape)}.")
    return A


def is_singular(A: Array) -> bool:
    """Whether a square matrix is singular but for float noise, whatever its units."""
    for axis in (0, 1):
        scale = np.abs(A).max(axis=axis, keepdims=True)
        A = A / np.where(scale > 0, scale, 1)
    return bool(np.linalg.matrix_rank(A) < len(A))


@reference
def zeros(shape: ArrayLike) -> Array:
    """A vector of zeros, or with `(rows, columns)` a matrix."""
    return np.zeros(_shape(shape))


@reference
def ones(shape: ArrayLike) -> Array:
    """A vector of ones, or with `(rows, columns)` a matrix."""
    return np.ones(_shape(shape))


@reference
def identity(n: int) -> Array:
    """The n×n identity matrix."""
    return np.eye(_shape((n, n))[0])


@reference
def arange(start: float, stop: float | None = None, step: float = 1) -> NDArray[Any]:
    """Numbers from `start` up to `stop`, which is left out. `arange(3)` is (0, 1, 2)."""
    if stop is None:
        start, stop = 0, start
    if number(step, "step") == 0:
        raise ValueError("step cannot be zero.")
    steps = (number(stop, "stop") - number(start, "start")) / step
    _check_size(abs(steps))
    length = round(steps) if same(steps, round(steps)) else math.ceil(steps)
    return np.asarray(start + step * np.arange(length))


@reference
def linspace(start: float, stop: float, n: int) -> Array:
    """`n` evenly spaced numbers from `start` to `stop`, both included."""
    n = whole(n, "n", 2, MOST_ENTRIES)
    return np.linspace(number(start, "start"), number(stop, "stop"), n, dtype=np.float64)


@reference
def concatenate(*parts: ArrayLike) -> NDArray[Any]:
    """Values and lists joined end to end, or matrices one below another."""
    return _joined(_parts(parts))


@reference
def stack(*rows: ArrayLike) -> NDArray[Any]:
    """A matrix from vectors as its rows. A matrix among them brings all its rows."""
    return _joined([np.atleast_2d(row) for row in _parts(rows)])


@reference
def columns(*parts: ArrayLike) -> NDArray[Any]:
    """A matrix from vectors as its columns. A matrix among them brings all its columns."""
    arrays = _parts(parts)
    same_length(**{f"part {i}": array for i, array in enumerate(arrays, 1)})
    return np.column_stack(arrays)


@reference
def reshape(x: ArrayLike, shape: ArrayLike) -> NDArray[Any]:
    """The same entries, row by row, in another shape. One length may be −1, for "the rest"."""
    x, lengths = entries(x, "x"), _shape(shape, least=-1)
    try:
        return x.reshape(lengths)
    except ValueError:
        raise ValueError(f"{x.size} entries do not fill the shape {lengths}.") from None


@reference
def shape(x: ArrayLike) -> NDArray[np.int64]:
    """The length of each axis: for a matrix, its numbers of rows and of columns."""
    return np.array(entries(x, "x").shape, dtype=np.int64)


@reference
def transpose(A: ArrayLike) -> NDArray[Any]:
    """A matrix with its rows as columns; the same as `A.T`."""
    return entries(A, "A").T


@reference
def diagonal(A: ArrayLike) -> Array:
    """The entries on a square matrix's diagonal."""
    return _square(A).diagonal().copy()


@reference
def outer(u: ArrayLike, v: ArrayLike) -> Array:
    r"""The matrix $u v^\top$."""
    u, v = vector(u, "u"), vector(v, "v")
    _check_size(u.size * v.size)
    return np.outer(u, v)


@reference
def inverse(A: ArrayLike) -> Array:
    """The inverse of a square matrix. A singular matrix has none."""
    A = _square(A)
    if is_singular(A):
        raise NoSingleAnswer("the matrix is singular, so it has no inverse.")
    return np.asarray(np.linalg.inv(A), float)


@reference
def determinant(A: ArrayLike) -> float:
    """The determinant of a square matrix: exactly 0 for a singular one."""
    A = _square(A)
    return 0.0 if is_singular(A) else float(np.linalg.det(A))


@reference
def sort(x: ArrayLike) -> Labels:
    """A list in ascending order. `sort(x)[::-1]` descends."""
    return np.sort(label_list(x, "x"))


@reference
def unique(x: ArrayLike) -> Labels:
    """The different values in a list, in ascending order."""
    return np.unique(label_list(x, "x"))


@reference
def positions(condition: ArrayLike) -> NDArray[np.intp]:
    """The positions at which a list of truth values is true, counted from 0."""
    return np.flatnonzero(vector(condition, "condition"))
