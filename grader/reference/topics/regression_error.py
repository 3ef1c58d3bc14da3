"""Regression error: residuals, and the ways of summing them up."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.reference.arrays import Array, denoised, plain, same_shape, shaped
from grader.reference.conventions import SCALE_HINT
from grader.reference.declare import NoSingleAnswer, Reference, reference
from grader.reference.plots import residual_plot
from grader.reference.steps import Formula, Step, Text, added, table, tex

SQUARES = r"\sum_i (y_i - \hat y_i)^2"
ORDER_HINT = "Go through the definition one operation at a time, and check what each applies to."
SHAPE_HINT = "Print the shape of each array just before you subtract."


def _pair(y: ArrayLike, predicted: ArrayLike) -> tuple[Array, Array]:
    y, predicted = shaped(y, "y", 0, 1, 2), shaped(predicted, "predicted", 0, 1, 2)
    same_shape(y=y, predicted=predicted)
    return y, predicted


@reference
def residuals(y: ArrayLike, predicted: ArrayLike) -> Any:
    """Each target minus its prediction, $y - \\hat y$."""
    y, predicted = _pair(y, predicted)
    return plain(denoised(y - predicted, np.abs(y)))


@reference
def sse(y: ArrayLike, predicted: ArrayLike) -> float:
    """The sum of the squared residuals."""
    return float(np.sum(np.square(residuals(y, predicted))))


@reference
def mse(y: ArrayLike, predicted: ArrayLike) -> float:
    """The mean squared error, $\\frac{1}{N} \\sum_i (y_i - \\hat y_i)^2$. With several outputs,
    the mean is over every entry.
    """
    return sse(y, predicted) / np.size(y)


@reference
def half_mse(y: ArrayLike, predicted: ArrayLike) -> float:
    """Half the mean squared error, $\\frac{1}{2N} \\sum_i (y_i - \\hat y_i)^2$."""
    return mse(y, predicted) / 2


@reference
def rmse(y: ArrayLike, predicted: ArrayLike) -> float:
    """The square root of the mean squared error."""
    return float(np.sqrt(mse(y, predicted)))


@reference
def mae(y: ArrayLike, predicted: ArrayLike) -> float:
    """The mean absolute error, $\\frac{1}{N} \\sum_i |y_i - \\hat y_i|$."""
    return float(np.mean(np.abs(residuals(y, predicted))))


@reference
def r2(y: ArrayLike, predicted: ArrayLike) -> float:
    """$R^2$: one minus the squared error as a share of that from predicting the mean of `y`. With
    several outputs, it is the mean of their $R^2$.
    """
    y, predicted = np.atleast_1d(*_pair(y, predicted))
    if not np.ptp(y, axis=0).all():
        raise NoSingleAnswer("R² is not defined, because every value of y is the same.")
    share = np.sum(residuals(y, predicted) ** 2, axis=0) / np.sum((y - y.mean(axis=0)) ** 2, axis=0)
    return float(denoised(1 - np.mean(share), 2))


def _tabulated(y: ArrayLike, predicted: ArrayLike, power: int = 0) -> Iterator[Step]:
    y, predicted = np.atleast_1d(*_pair(y, predicted))
    errors = residuals(y, predicted)
    columns = {"$y$": y, r"$\hat y$": predicted, r"$y - \hat y$": errors}
    if power:
        columns[r"$|y - \hat y|$" if power == 1 else r"$(y - \hat y)^2$"] = np.abs(errors) ** power
    yield table(columns)
    yield from residual_plot(y, predicted)


def _terms(y: ArrayLike, predicted: ArrayLike, power: int = 2) -> str:
    sizes = np.abs(np.ravel(residuals(y, predicted))) ** power
    # Enough for `added` to abridge, without typesetting every term of a large table.
    return added([tex(size) for size in (sizes if len(sizes) < 9 else [*sizes[:8], sizes[-1]])])


@residuals.steps
def _(result: Any, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from _tabulated(y, predicted)


@sse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from _tabulated(y, predicted, 2)
    yield Formula(rf"\text{{SSE}} = {SQUARES} = {_terms(y, predicted)} = {tex(result)}")


@mse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from _tabulated(y, predicted, 2)
    worked = rf"\frac{{{_terms(y, predicted)}}}{{{np.size(y)}}}"
    yield Formula(rf"\text{{MSE}} = \frac{{1}}{{N}} {SQUARES} = {worked} = {tex(result)}")


@half_mse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from _tabulated(y, predicted, 2)
    worked = rf"\frac{{{_terms(y, predicted)}}}{{2 \times {np.size(y)}}}"
    yield Formula(rf"\frac{{1}}{{2N}} {SQUARES} = {worked} = {tex(result)}")


@rmse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from _tabulated(y, predicted, 2)
    rule = rf"\text{{RMSE}} = \sqrt{{\frac{{1}}{{N}} {SQUARES}}}"
    worked = rf"\sqrt{{\frac{{{tex(sse(y, predicted))}}}{{{np.size(y)}}}}}"
    yield Formula(f"{rule} = {worked} = {tex(result)}")


@mae.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from _tabulated(y, predicted, 1)
    rule = r"\text{MAE} = \frac{1}{N} \sum_i |y_i - \hat y_i|"
    yield Formula(rf"{rule} = \frac{{{_terms(y, predicted, 1)}}}{{{np.size(y)}}} = {tex(result)}")


@r2.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    y, predicted = _pair(y, predicted)
    yield from _tabulated(y, predicted, 2)
    rule = rf"R^2 = 1 - \frac{{{SQUARES}}}{{\sum_i (y_i - \bar y)^2}}"
    if y.ndim == 2:
        yield Text(f"Find ${rule}$ for each output. Their mean is ${tex(result)}$.")
        return
    yield Text(rf"Compare that with always predicting the mean, $\bar y = {tex(y.mean())}$.")
    worked = rf"1 - \frac{{{tex(sse(y, predicted))}}}{{{tex(y.var() * len(y))}}}"
    yield Formula(f"{rule} = {worked} = {tex(result)}")


def _known(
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


def _declare_squared(metric: Reference[..., float], finish: Callable[[Any, int], Any]) -> None:
    """The mistakes that every squared error invites. `finish` takes the sum of squares and N."""
    if metric is not sse:
        _known(
            metric,
            "n_minus_1",
            "divided by N − 1",
            "{got} has N − 1 in place of N. That belongs to the sample variance: an error is "
            "averaged over all N instances.",
            SCALE_HINT,
            lambda r, n: finish(np.sum(r**2), n - 1),
        )
    _known(
        metric,
        "square_outside",
        "squared the sum, not each residual",
        "{got} squares the sum of the residuals, so errors of opposite sign cancel. Square each "
        "residual first, then add.",
        ORDER_HINT,
        lambda r, n: finish(np.sum(r) ** 2, n),
    )

    @metric.mistake(
        "broadcast",
        title="subtracted a vector from a column",
        says="{got} compares every target with every prediction: numpy turns an (n, 1) column "
        "minus an (n,) vector into an n×n table. Flatten both with ravel().",
        hint=SHAPE_HINT,
    )
    def _(y: ArrayLike, predicted: ArrayLike) -> float:
        y, predicted = _pair(y, predicted)
        if y.ndim != 1:
            return metric(y, predicted)
        # The mean over all pairs, without building the table.
        mean = y.var() + predicted.var() + (y.mean() - predicted.mean()) ** 2
        return float(finish(mean * len(y) ** 2, len(y) ** 2))


_known(
    residuals,
    "reversed",
    "subtracted the target from the prediction",
    "{got} comes from prediction minus target. Here a residual is target minus prediction.",
    "Check your working against this exercise's definition of a residual.",
    lambda r, n: -r,
)

_known(
    mse,
    "halved",
    "halved the MSE",
    "{got} is half the MSE: this exercise divides by N, not 2N.",
    SCALE_HINT,
    lambda r, n: np.mean(r**2) / 2,
)
_known(
    mse,
    "summed",
    "summed the squared errors without averaging",
    "{got} is the sum of the squared errors. Divide it by N to get their mean.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2),
)
_known(
    mse,
    "half_summed",
    "halved the sum in place of averaging it",
    "{got} is half the sum of the squared errors: this exercise divides by N, not 2.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2) / 2,
)
_known(
    mse,
    "rooted",
    "gave the RMSE for the MSE",
    "{got} is the root mean squared error. The MSE has no square root.",
    ORDER_HINT,
    lambda r, n: np.sqrt(np.mean(r**2)),
)
_known(
    mse,
    "absolute",
    "averaged absolute errors, not squared ones",
    "{got} is the mean absolute error. Square each residual before you average.",
    ORDER_HINT,
    lambda r, n: np.mean(np.abs(r)),
)
_known(
    mse,
    "mean_squared",
    "squared the mean residual",
    "{got} is the square of the mean residual, in which errors of opposite sign cancel. Square "
    "each residual first, then average.",
    ORDER_HINT,
    lambda r, n: np.mean(r) ** 2,
)
_declare_squared(mse, lambda total, n: total / n)

_known(
    half_mse,
    "not_halved",
    "did not halve the MSE",
    "{got} is the plain MSE: this exercise divides by 2N, not N.",
    SCALE_HINT,
    lambda r, n: np.mean(r**2),
)
_known(
    half_mse,
    "summed",
    "halved the sum without averaging",
    "{got} is half the sum of the squared errors: this exercise divides by 2N, not 2.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2) / 2,
)
_declare_squared(half_mse, lambda total, n: total / (2 * n))

_known(
    sse,
    "halved",
    "halved the sum of squares",
    "{got} is half the sum of the squared errors: this exercise has no ½ in front.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2) / 2,
)
_known(
    sse,
    "averaged",
    "averaged the squared errors",
    "{got} is the mean of the squared errors. This question needs their sum.",
    SCALE_HINT,
    lambda r, n: np.mean(r**2),
)
_known(
    sse,
    "rooted",
    "took the root of the sum of squares",
    "{got} is the length of the residual vector. The sum of squares has no square root.",
    ORDER_HINT,
    lambda r, n: np.sqrt(np.sum(r**2)),
)
_declare_squared(sse, lambda total, n: total)

_known(
    rmse,
    "not_rooted",
    "gave the MSE for the RMSE",
    "{got} is the mean squared error. Take its square root to get back to the units of y.",
    ORDER_HINT,
    lambda r, n: np.mean(r**2),
)
_known(
    rmse,
    "halved",
    "halved the MSE under the root",
    "{got} is the root of half the MSE: this exercise divides by N, not 2N.",
    SCALE_HINT,
    lambda r, n: np.sqrt(np.mean(r**2) / 2),
)
_known(
    rmse,
    "summed",
    "took the root of the sum, not of the mean",
    "{got} is the root of the summed squared errors. Divide by N before you take the root.",
    SCALE_HINT,
    lambda r, n: np.sqrt(np.sum(r**2)),
)
_known(
    rmse,
    "root_first",
    "divided by N outside the root",
    "{got} takes the root and then divides by N. The division belongs under the root.",
    ORDER_HINT,
    lambda r, n: np.sqrt(np.sum(r**2)) / n,
)
_known(
    rmse,
    "absolute",
    "took the root of each square",
    "{got} is the mean absolute error. Average the squares first, and take one root at the end.",
    ORDER_HINT,
    lambda r, n: np.mean(np.abs(r)),
)
_declare_squared(rmse, lambda total, n: np.sqrt(total / n))

_known(
    mae,
    "signed",
    "averaged the residuals with their signs",
    "{got} lets errors of opposite sign cancel. Take each one's absolute value, then average.",
    ORDER_HINT,
    lambda r, n: np.mean(r),
)
_known(
    mae,
    "summed",
    "summed the absolute errors without averaging",
    "{got} is the sum of the absolute errors. Divide it by N to get their mean.",
    SCALE_HINT,
    lambda r, n: np.sum(np.abs(r)),
)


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
