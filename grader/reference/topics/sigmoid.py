"""From scores to probabilities: the sigmoid, its derivative and inverse, and the softmax."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from grader.reference.arrays import Array, numbers, plain, shaped
from grader.reference.declare import reference
from grader.reference.plots import CURVE_POINTS, thinned
from grader.reference.steps import Formula, Plot, Series, Step, Text, table, tex
from grader.values.show import show

SHAPE_HINT = "Try your sigmoid at a large score, at zero and at a very negative score."
OVERFLOW_HINT = "Try your function on scores in the hundreds or thousands, of both signs."


def probabilities_in(value: ArrayLike, name: str) -> Array:
    p = numbers(value, name)
    if ((p < 0) | (p > 1)).any():
        raise ValueError(f"{name} must lie from 0 to 1, but it is {show(p, most=6)}.")
    return p


def sigmoid_plot(z: Array, y: Array | None = None) -> Iterator[Plot]:
    """Scores on the curve, by class if their labels are given."""
    kept = thinned(z.size)
    z = z.ravel()[kept]
    if not np.isfinite(z).all():
        return
    bend = np.linspace(-6, 6, CURVE_POINTS)
    grid = np.array(sorted({min(z.min(), -6), *bend, -10, 10, max(z.max(), 6)}))
    grid = grid[(grid >= min(z.min(), -6)) & (grid <= max(z.max(), 6))]
    groups = {"score": z} if y is None else {f"class {c}": z[y[kept] == c] for c in (0, 1)}
    series = [Series("points", name, at, sigmoid(at)) for name, at in groups.items() if len(at)]
    curve = Series("line", "sigmoid", grid, sigmoid(grid))
    yield Plot("The scores on the sigmoid", "score", "probability of class 1", [curve, *series])


@reference
def sigmoid(z: ArrayLike) -> Any:
    """$\\sigma(z) = 1 / (1 + e^{-z})$ for each score, without overflow."""
    z = numbers(z, "z")
    small = np.exp(-np.abs(z))
    return plain(np.where(z >= 0, 1, small) / (1 + small))


@sigmoid.steps
def _(result: Any, z: ArrayLike) -> Iterator[Step]:
    z = numbers(z, "z")
    rule = r"\sigma(z) = \frac{1}{1 + e^{-z}}"
    if z.ndim:
        yield Formula(rule)
        yield table({"$z$": z, r"$\sigma(z)$": result})
    else:
        rest = sigmoid(-z)
        value = rf"1 - {tex(rest, 3)} \approx 1" if 0 < rest < 1e-7 else tex(result)
        yield Formula(rf"{rule} = \frac{{1}}{{1 + e^{{{tex(-z)}}}}} = {value}")
    yield from sigmoid_plot(z)


@sigmoid.mistake(
    "sign",
    title="lost the minus sign in the sigmoid's exponent",
    says="{got} comes from 1 / (1 + exp(z)), the probability of the other class. The exponent is "
    "−z, so that a high score gives a probability near 1.",
    hint=SHAPE_HINT,
)
def _(z: ArrayLike) -> Any:
    return sigmoid(-numbers(z, "z"))


@sigmoid.mistake(
    "skipped",
    title="did not apply the sigmoid",
    says="{got} uses the score itself. Pass the score through the sigmoid to get a probability.",
    hint=SHAPE_HINT,
)
def _(z: ArrayLike) -> Any:
    return plain(numbers(z, "z"))


@sigmoid.mistake(
    "brackets",
    title="left out the brackets round the sigmoid's denominator",
    says="{got} comes from 1 / 1 + exp(−z), which divides only by the 1. Put brackets round the "
    "whole denominator.",
    hint=SHAPE_HINT,
)
def _(z: ArrayLike) -> Any:
    with np.errstate(over="ignore"):
        return plain(1 + np.exp(-numbers(z, "z")))


@sigmoid.mistake(
    "overflow",
    title="let the sigmoid overflow",
    says="{got} comes from exp(z) / (1 + exp(z)), which is ∞ / ∞ once z passes about 709. Use "
    "1 / (1 + exp(−z)) for positive scores.",
    hint=OVERFLOW_HINT,
    edge=True,
)
def _(z: ArrayLike) -> Any:
    with np.errstate(all="ignore"):
        grown = np.exp(numbers(z, "z"))
        return plain(grown / (1 + grown))


@reference
def sigmoid_derivative(z: ArrayLike) -> Any:
    """The sigmoid's slope, $\\sigma(z)\\,(1 - \\sigma(z))$, at each score."""
    return sigmoid(z) * sigmoid(-numbers(z, "z"))


@sigmoid_derivative.steps
def _(result: Any, z: ArrayLike) -> Iterator[Step]:
    z = np.atleast_1d(numbers(z, "z"))
    yield Formula(r"\sigma'(z) = \sigma(z)\,(1 - \sigma(z)) = \sigma(z)\,\sigma(-z)")
    factors = {r"$\sigma(z)$": sigmoid(z), r"$\sigma(-z)$": sigmoid(-z)}
    yield table({"$z$": z, **factors, r"$\sigma'(z)$": np.atleast_1d(result)})


@sigmoid_derivative.mistake(
    "of_score",
    title="used z(1 − z) for the sigmoid's slope",
    says="{got} comes from z(1 − z). That formula takes the sigmoid's output, not the score: the "
    "slope is σ(z)(1 − σ(z)).",
    hint="Check which quantity your formula for the slope expects.",
)
def _(z: ArrayLike) -> Any:
    z = numbers(z, "z")
    return plain(z * (1 - z))


@reference
def logit(p: ArrayLike) -> Any:
    """The score whose sigmoid is `p`: the log-odds, $\\ln(p / (1 - p))$."""
    p = probabilities_in(p, "p")
    with np.errstate(divide="ignore"):
        return plain(np.log(p / (1 - p)))


@logit.steps
def _(result: Any, p: ArrayLike) -> Iterator[Step]:
    yield Text(rf"Solve $\sigma(z) = p$ for $z$, with $p = {tex(p)}$.")
    yield Formula(rf"z = \ln \frac{{p}}{{1 - p}} = {tex(result)}")


@logit.mistake(
    "odds",
    title="gave the odds for the log-odds",
    says="{got} comes from the odds, p / (1 − p). The score is their natural logarithm.",
    hint="Put your score back through the sigmoid, and see whether p comes out.",
)
def _(p: ArrayLike) -> Any:
    return plain(np.exp(logit(p)))


@reference
def softmax(z: ArrayLike) -> Array:
    """The probabilities $e^{z_k} / \\sum_j e^{z_j}$ for a vector of scores, or for each row of a
    matrix, without overflow.
    """
    z = shaped(z, "z", 1, 2)
    grown = np.exp(z - z.max(axis=-1, keepdims=True))
    return np.asarray(grown / grown.sum(axis=-1, keepdims=True))


@softmax.steps
def _(result: Array, z: ArrayLike) -> Iterator[Step]:
    z = numbers(z, "z")
    yield Text("Subtracting the largest score, $m$, changes nothing and avoids overflow.")
    yield Formula(r"p_k = \frac{e^{z_k}}{\sum_j e^{z_j}} = \frac{e^{z_k - m}}{\sum_j e^{z_j - m}}")
    yield table({"$z$": z, "$e^{z - m}$": np.exp(z - z.max(axis=-1, keepdims=True)), "$p$": result})


@softmax.mistake(
    "overflow",
    title="let the softmax overflow",
    says="{got} comes from exponentials that overflow or vanish. Subtract each instance's largest "
    "score first: the probabilities stay the same.",
    hint=OVERFLOW_HINT,
    edge=True,
)
def _(z: ArrayLike) -> Array:
    with np.errstate(all="ignore"):
        grown = np.exp(numbers(z, "z"))
        return np.asarray(grown / grown.sum(axis=-1, keepdims=True))


@softmax.mistake(
    "no_exponential",
    title="normalised the scores without exponentials",
    says="{got} divides the scores by their sum. The softmax takes the exponential of each first.",
    hint="Check your working against the definition of the softmax.",
)
def _(z: ArrayLike) -> Array:
    z = numbers(z, "z")
    with np.errstate(all="ignore"):
        return np.asarray(z / z.sum(axis=-1, keepdims=True))


@softmax.mistake(
    "by_columns",
    title="took the softmax down the columns",
    says="{got} makes each column add up to 1. Each row is one instance, so sum along the rows.",
    hint="Check which of your probabilities add up to 1.",
    edge=True,
)
def _(z: ArrayLike) -> Array:
    return softmax(numbers(z, "z").T).T


@softmax.mistake(
    "whole_matrix",
    title="took the softmax over the whole matrix",
    says="{got} makes the whole matrix add up to 1. Each row needs its own sum: use axis=1.",
    hint="Check which of your probabilities add up to 1.",
    edge=True,
)
def _(z: ArrayLike) -> Array:
    return softmax(np.ravel(z)).reshape(np.shape(z))
