"""Regression error: residuals, the mean absolute error and R²."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.reference.arrays import Array, denoised, plain, same_shape, shaped
from grader.reference.conventions import SCALE_HINT, only_if
from grader.reference.declare import NoSingleAnswer, Reference, reference
from grader.reference.plots import residual_plot
from grader.reference.steps import Formula, Step, Text, added, table, tex

SQUARES = r"\sum_i (y_i - \hat y_i)^2"
ORDER_HINT = "Go through the definition one operation at a time, and check what each applies to."
SHAPE_HINT = "Print the shape of each array just before you subtract."
BROADCAST_TITLE = "subtracted a vector from a column"
BROADCAST = (
    "{got} compares every target with every prediction: numpy turns an (n, 1) column minus an "
    "(n,) vector into an n×n table. Flatten both with ravel()."
)


def paired(y: ArrayLike, predicted: ArrayLike) -> tuple[Array, Array]:
    y, predicted = shaped(y, "y", 0, 1, 2), shaped(predicted, "predicted", 0, 1, 2)
    same_shape(y=y, predicted=predicted)
    return y, predicted


@reference
def residuals(y: ArrayLike, predicted: ArrayLike) -> Any:
    """Each target minus its prediction, $y - \\hat y$."""
    y, predicted = paired(y, predicted)
    return plain(denoised(y - predicted, np.abs(y)))


@reference
def mae(y: ArrayLike, predicted: ArrayLike) -> float:
    """The mean absolute error, $\\frac{1}{N} \\sum_i |y_i - \\hat y_i|$."""
    return float(np.mean(np.abs(residuals(y, predicted))))


@reference
def r2(y: ArrayLike, predicted: ArrayLike) -> float:
    """$R^2$: one minus the squared error as a share of that from predicting the mean of `y`. With
    several outputs, it is the mean of their $R^2$.
    """
    y, predicted = np.atleast_1d(*paired(y, predicted))
    if not np.ptp(y, axis=0).all():
        raise NoSingleAnswer("R² is not defined, because every value of y is the same.")
    share = np.sum(residuals(y, predicted) ** 2, axis=0) / np.sum((y - y.mean(axis=0)) ** 2, axis=0)
    return float(denoised(1 - np.mean(share), 2))


def residual_steps(y: ArrayLike, predicted: ArrayLike, power: int = 0) -> Iterator[Step]:
    y, predicted = np.atleast_1d(*paired(y, predicted))
    errors = residuals(y, predicted)
    columns = {"$y$": y, r"$\hat y$": predicted, r"$y - \hat y$": errors}
    if power:
        columns[r"$|y - \hat y|$" if power == 1 else r"$(y - \hat y)^2$"] = np.abs(errors) ** power
    yield table(columns)
    yield from residual_plot(y, predicted)


def residual_terms(y: ArrayLike, predicted: ArrayLike, power: int = 2) -> str:
    sizes = np.abs(np.ravel(residuals(y, predicted))) ** power
    # Enough for `added` to abridge, without typesetting every term of a large table.
    return added([tex(size) for size in (sizes if len(sizes) < 9 else [*sizes[:8], sizes[-1]])])


@residuals.steps
def _(result: Any, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from residual_steps(y, predicted)


@mae.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from residual_steps(y, predicted, 1)
    rule = r"\text{MAE} = \frac{1}{N} \sum_i |y_i - \hat y_i|"
    yield Formula(
        rf"{rule} = \frac{{{residual_terms(y, predicted, 1)}}}{{{np.size(y)}}} = {tex(result)}"
    )


@r2.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    y, predicted = paired(y, predicted)
    yield from residual_steps(y, predicted, 2)
    rule = rf"R^2 = 1 - \frac{{{SQUARES}}}{{\sum_i (y_i - \bar y)^2}}"
    if y.ndim == 2:
        yield Text(f"Find ${rule}$ for each output. Their mean is ${tex(result)}$.")
        return
    yield Text(rf"Compare that with always predicting the mean, $\bar y = {tex(y.mean())}$.")
    worked = rf"1 - \frac{{{tex(np.sum(residuals(y, predicted) ** 2))}}}{{{tex(y.var() * len(y))}}}"
    yield Formula(f"{rule} = {worked} = {tex(result)}")


def declare_mistake(
    function: Reference[..., Any],
    name: str,
    title: str,
    says: str,
    hint: str,
    wrong: Callable[[Array, int], Any],
) -> None:
    """Declare a mistake that is a function of the residuals and their number."""

    @function.mistake(name, title=title, says=says, hint=hint)
    def _(y: ArrayLike, predicted: ArrayLike) -> Any:
        errors = np.asarray(residuals(y, predicted))
        with np.errstate(all="ignore"):
            return plain(wrong(errors, errors.size))


declare_mistake(
    residuals,
    "reversed",
    "subtracted the target from the prediction",
    "{got} comes from prediction minus target. Here a residual is target minus prediction.",
    "Check your working against this exercise's definition of a residual.",
    lambda r, n: -r,
)
declare_mistake(
    mae,
    "signed",
    "averaged the residuals with their signs",
    "{got} lets errors of opposite sign cancel. Take each one's absolute value, then average.",
    ORDER_HINT,
    lambda r, n: np.mean(r),
)
declare_mistake(
    mae,
    "summed",
    "summed the absolute errors without averaging",
    "{got} is the sum of the absolute errors. Divide it by N to get their mean.",
    SCALE_HINT,
    lambda r, n: np.sum(np.abs(r)),
)

declare_mistake(
    mae,
    "squared",
    "averaged squared errors, not absolute ones",
    "{got} is the mean squared error. The MAE averages the sizes of the residuals as they are.",
    ORDER_HINT,
    lambda r, n: np.mean(r**2),
)


@mae.mistake("broadcast", title=BROADCAST_TITLE, says=BROADCAST, hint=SHAPE_HINT)
def _(y: ArrayLike, predicted: ArrayLike) -> float:
    y, predicted = paired(y, predicted)
    only_if(y.ndim == 1)
    return float(np.mean([np.abs(target - predicted).mean() for target in y]))


@r2.mistake(
    "unexplained",
    title="gave the share left unexplained",
    says="{got} is the share of the variation that the model leaves. R² is one minus that.",
    hint="Ask what your formula would give for a perfect fit.",
)
def _(y: ArrayLike, predicted: ArrayLike) -> float:
    return 1 - r2(y, predicted)


@r2.mistake(
    "swapped",
    title="swapped the targets and the predictions in R²",
    says="{got} compares the error with the spread of the predictions. R² compares it with the "
    "spread of the targets.",
    hint="Check which values go into the denominator.",
)
def _(y: ArrayLike, predicted: ArrayLike) -> float:
    return r2(predicted, y)
