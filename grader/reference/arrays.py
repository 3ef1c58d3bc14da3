"""Checks that turn a reference function's arguments into arrays, or say what is wrong."""

from collections.abc import Sized
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.errors import did_you_mean
from grader.values.show import show, show_shape

Array: TypeAlias = NDArray[np.float64]


def numbers(value: ArrayLike, name: str) -> Array:
    """Floats of any shape. Truth values count as 0 and 1; NaN passes, as a mistake may make it."""
    try:
        array = np.asarray(value)
    except ValueError:
        raise ValueError(f"the rows of {name} differ in length.") from None
    if array.dtype.kind not in "biuf":
        raise ValueError(f"{name} must hold numbers, but it is {show(value, most=4)}.")
    if not array.size:
        raise ValueError(f"{name} is empty.")
    return array.astype(np.float64, copy=False)


def shaped(value: ArrayLike, name: str, *dimensions: int) -> Array:
    """Floats with one of the given numbers of dimensions."""
    array = numbers(value, name)
    if array.ndim not in dimensions:
        wanted = " or ".join(("a single number", "a vector", "a matrix")[d] for d in dimensions)
        raise ValueError(f"{name} must be {wanted}, but it is {show_shape(array.shape)}.")
    return array


def number(value: ArrayLike, name: str) -> float:
    return float(shaped(value, name, 0))


def vector(value: ArrayLike, name: str) -> Array:
    return shaped(value, name, 1)


def matrix(value: ArrayLike, name: str) -> Array:
    return shaped(value, name, 2)


def positive(value: ArrayLike, name: str) -> float:
    result = number(value, name)
    if not result > 0:
        raise ValueError(f"{name} must be above zero, but it is {show(result)}.")
    return result


def whole(value: ArrayLike, name: str, least: int = 0, most: int | None = None) -> int:
    """A count, such as a degree or a number of steps."""
    result = number(value, name)
    if not result.is_integer() or result < least or (most is not None and result > most):
        bounds = f"of at least {least}" if most is None else f"from {least} to {most}"
        raise ValueError(f"{name} must be a whole number {bounds}, but it is {show(result)}.")
    return int(result)


def one_of(value: object, name: str, *options: str) -> str:
    """A convention that is named by a word."""
    if not isinstance(value, str) or value not in options:
        listed = " or ".join(f'"{option}"' for option in options)
        hint = did_you_mean(str(value), options)
        raise ValueError(f"{name} must be {listed}, but it is '{show(value, most=4)}'.{hint}")
    return value


def finite(**arrays: Array) -> None:
    for name, array in arrays.items():
        if not np.isfinite(array).all():
            raise ValueError(f"{name} holds a value that is not finite.")


def same_length(**arrays: Sized) -> None:
    """Each argument has one row or entry for each instance."""
    if len({len(array) for array in arrays.values()}) > 1:
        counts = " and ".join(f"{name} has {len(array)}" for name, array in arrays.items())
        raise ValueError(f"the numbers of instances differ: {counts}.")


def same_shape(**arrays: NDArray[Any]) -> None:
    """Refuses what numpy would broadcast, such as a column against a vector."""
    if len({array.shape for array in arrays.values()}) > 1:
        shapes = " and ".join(f"{name} is {show_shape(a.shape)}" for name, a in arrays.items())
        raise ValueError(f"the shapes must match, but {shapes}.")


def plain(result: ArrayLike) -> Any:
    """A Python number for a single value, and otherwise an array."""
    array = np.asarray(result)
    return array if array.ndim else array.item()


def design(X: ArrayLike) -> Array:
    """A matrix with a row for each instance. A vector is taken as one feature's column."""
    array = shaped(X, "X", 1, 2)
    return array.reshape(len(array), -1)


def classes(y: ArrayLike) -> Array:
    """A vector of labels that are each 0 or 1."""
    labels = np.atleast_1d(y)
    if labels.dtype.kind not in "biuf" or not ((labels == 0) | (labels == 1)).all():
        raise ValueError(
            f"y must hold the labels 0 and 1, but it is {show(y, most=6)}. "
            "Convert it with binary(labels, positive=...)."
        )
    return vector(labels, "y")


def denoised(total: ArrayLike, size: ArrayLike) -> Array:
    """A sum, set to zero where it is only rounding error in terms whose sizes add up to `size`.

    By hand 3 × 0.1 − 0.3 is zero, and a key of 5.6e-17 would mark that wrong.
    """
    return np.where(np.abs(total) < 4 * np.finfo(float).eps * np.asarray(size), 0.0, total)
