"""The squared error: summed, averaged, halved or rooted."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.reference.conventions import SCALE_HINT, only_if
from grader.reference.declare import Reference, reference
from grader.reference.steps import Formula, Step, tex
from grader.reference.topics.regression_error import (
    BROADCAST,
    BROADCAST_TITLE,
    ORDER_HINT,
    SHAPE_HINT,
    SQUARES,
    declare_mistake,
    paired,
    residual_steps,
    residual_terms,
    residuals,
)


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


@sse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from residual_steps(y, predicted, 2)
    yield Formula(rf"\text{{SSE}} = {SQUARES} = {residual_terms(y, predicted)} = {tex(result)}")


@mse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from residual_steps(y, predicted, 2)
    worked = rf"\frac{{{residual_terms(y, predicted)}}}{{{np.size(y)}}}"
    yield Formula(rf"\text{{MSE}} = \frac{{1}}{{N}} {SQUARES} = {worked} = {tex(result)}")


@half_mse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from residual_steps(y, predicted, 2)
    worked = rf"\frac{{{residual_terms(y, predicted)}}}{{2 \times {np.size(y)}}}"
    yield Formula(rf"\frac{{1}}{{2N}} {SQUARES} = {worked} = {tex(result)}")


@rmse.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield from residual_steps(y, predicted, 2)
    rule = rf"\text{{RMSE}} = \sqrt{{\frac{{1}}{{N}} {SQUARES}}}"
    worked = rf"\sqrt{{\frac{{{tex(sse(y, predicted))}}}{{{np.size(y)}}}}}"
    yield Formula(f"{rule} = {worked} = {tex(result)}")


def _declare_squared(metric: Reference[..., float], finish: Callable[[Any, int], Any]) -> None:
    """The mistakes that every squared error invites. `finish` takes the sum of squares and N."""
    if metric is not sse:
        declare_mistake(
            metric,
            "n_minus_1",
            "divided by N − 1",
            "{got} has N − 1 in place of N. That belongs to the sample variance: an error is "
            "averaged over all N instances.",
            SCALE_HINT,
            lambda r, n: finish(np.sum(r**2), n - 1),
        )
    declare_mistake(
        metric,
        "square_outside",
        "squared the sum, not each residual",
        "{got} squares the sum of the residuals, so errors of opposite sign cancel. Square each "
        "residual first, then add.",
        ORDER_HINT,
        lambda r, n: finish(np.sum(r) ** 2, n),
    )

    @metric.mistake("broadcast", title=BROADCAST_TITLE, says=BROADCAST, hint=SHAPE_HINT)
    def _(y: ArrayLike, predicted: ArrayLike) -> float:
        y, predicted = paired(y, predicted)
        only_if(y.ndim == 1)
        # The mean over all pairs, without building the table.
        mean = y.var() + predicted.var() + (y.mean() - predicted.mean()) ** 2
        return float(finish(mean * len(y) ** 2, len(y) ** 2))


declare_mistake(
    mse,
    "halved",
    "halved the MSE",
    "{got} is half the MSE: this exercise divides by N, not 2N.",
    SCALE_HINT,
    lambda r, n: np.mean(r**2) / 2,
)
declare_mistake(
    mse,
    "summed",
    "summed the squared errors without averaging",
    "{got} is the sum of the squared errors. Divide it by N to get their mean.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2),
)
declare_mistake(
    mse,
    "half_summed",
    "halved the sum in place of averaging it",
    "{got} is half the sum of the squared errors: this exercise divides by N, not 2.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2) / 2,
)
declare_mistake(
    mse,
    "rooted",
    "gave the RMSE for the MSE",
    "{got} is the root mean squared error. The MSE has no square root.",
    ORDER_HINT,
    lambda r, n: np.sqrt(np.mean(r**2)),
)
declare_mistake(
    mse,
    "absolute",
    "averaged absolute errors, not squared ones",
    "{got} is the mean absolute error. Square each residual before you average.",
    ORDER_HINT,
    lambda r, n: np.mean(np.abs(r)),
)
declare_mistake(
    mse,
    "mean_squared",
    "squared the mean residual",
    "{got} is the square of the mean residual, in which errors of opposite sign cancel. Square "
    "each residual first, then average.",
    ORDER_HINT,
    lambda r, n: np.mean(r) ** 2,
)
_declare_squared(mse, lambda total, n: total / n)
declare_mistake(
    half_mse,
    "not_halved",
    "did not halve the MSE",
    "{got} is the plain MSE: this exercise divides by 2N, not N.",
    SCALE_HINT,
    lambda r, n: np.mean(r**2),
)
declare_mistake(
    half_mse,
    "summed",
    "halved the sum without averaging",
    "{got} is half the sum of the squared errors: this exercise divides by 2N, not 2.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2) / 2,
)
declare_mistake(
    half_mse,
    "times_n",
    "left out the brackets round 2N",
    "{got} comes from 1 / 2 * N, which multiplies by N. Write 1 / (2 * N).",
    SCALE_HINT,
    lambda r, n: np.sum(r**2) * n / 2,
)
declare_mistake(
    half_mse,
    "rooted",
    "took the root of the squared error",
    "{got} is the square root of the error that this exercise defines, which has no root.",
    ORDER_HINT,
    lambda r, n: np.sqrt(np.mean(r**2) / 2),
)
_declare_squared(half_mse, lambda total, n: total / (2 * n))
declare_mistake(
    sse,
    "halved",
    "halved the sum of squares",
    "{got} is half the sum of the squared errors: this exercise has no ½ in front.",
    SCALE_HINT,
    lambda r, n: np.sum(r**2) / 2,
)
declare_mistake(
    sse,
    "averaged",
    "averaged the squared errors",
    "{got} is the mean of the squared errors. This question needs their sum.",
    SCALE_HINT,
    lambda r, n: np.mean(r**2),
)
declare_mistake(
    sse,
    "rooted",
    "took the root of the sum of squares",
    "{got} is the length of the residual vector. The sum of squares has no square root.",
    ORDER_HINT,
    lambda r, n: np.sqrt(np.sum(r**2)),
)
_declare_squared(sse, lambda total, n: total)
declare_mistake(
    rmse,
    "not_rooted",
    "gave the MSE for the RMSE",
    "{got} is the mean squared error. Take its square root to get back to the units of y.",
    ORDER_HINT,
    lambda r, n: np.mean(r**2),
)
declare_mistake(
    rmse,
    "halved",
    "halved the MSE under the root",
    "{got} is the root of half the MSE: this exercise divides by N, not 2N.",
    SCALE_HINT,
    lambda r, n: np.sqrt(np.mean(r**2) / 2),
)
declare_mistake(
    rmse,
    "summed",
    "took the root of the sum, not of the mean",
    "{got} is the root of the summed squared errors. Divide by N before you take the root.",
    SCALE_HINT,
    lambda r, n: np.sqrt(np.sum(r**2)),
)
declare_mistake(
    rmse,
    "root_first",
    "divided by N outside the root",
    "{got} takes the root and then divides by N. The division belongs under the root.",
    ORDER_HINT,
    lambda r, n: np.sqrt(np.sum(r**2)) / n,
)
declare_mistake(
    rmse,
    "absolute",
    "took the root of each square",
    "{got} is the mean absolute error. Average the squares first, and take one root at the end.",
    ORDER_HINT,
    lambda r, n: np.mean(np.abs(r)),
)
_declare_squared(rmse, lambda total, n: np.sqrt(total / n))
