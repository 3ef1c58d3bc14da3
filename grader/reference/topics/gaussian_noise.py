"""Targets as predictions plus Gaussian noise: the likelihood of a fit."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike

from grader.reference.arrays import positive
from grader.reference.conventions import SCALE_HINT
from grader.reference.declare import reference
from grader.reference.steps import Formula, Step, Text, factor, tex
from grader.reference.topics.regression_error import SQUARES, residual_steps, residuals
from grader.reference.topics.squared_error import mse, rmse, sse

SPREAD_HINT = "Check where your formula has the standard deviation, and where the variance."
DENSITY_HINT = "Write out the log of one Gaussian density in full, and compare it term by term."


@reference
def log_likelihood(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    """The natural log of the density of all of `y`, if each target is its prediction plus
    independent Gaussian noise with standard deviation `sigma`.
    """
    sigma = positive(sigma, "sigma")
    misfit = sse(y, predicted) / (2 * sigma**2)
    return -np.size(y) * math.log(sigma * math.sqrt(2 * math.pi)) - misfit


@log_likelihood.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike, sigma: float) -> Iterator[Step]:
    yield from residual_steps(y, predicted, 2)
    yield Text("The densities multiply, so their logs add. Only the last term depends on the fit.")
    yield Formula(rf"\ln L = -\frac{{N}}{{2}} \ln(2\pi\sigma^2) - \frac{{{SQUARES}}}{{2\sigma^2}}")
    variance = f"{factor(sigma)}^2"
    constant = rf"\frac{{{np.size(y)}}}{{2}} \ln(2\pi \times {variance})"
    misfit = rf"\frac{{{tex(sse(y, predicted))}}}{{2 \times {variance}}}"
    yield Formula(rf"\ln L = -{constant} - {misfit} = {tex(result)}")


@log_likelihood.mistake(
    "sigma_as_variance",
    title="used σ where the variance belongs",
    says="{got} treats σ as the variance. It is the standard deviation: the formula needs σ².",
    hint=SPREAD_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    return log_likelihood(y, predicted, math.sqrt(sigma))


@log_likelihood.mistake(
    "variance_as_sigma",
    title="used the variance where σ belongs",
    says="{got} uses σ² as the standard deviation, so σ is squared once too often.",
    hint=SPREAD_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    return log_likelihood(y, predicted, sigma**2)


@log_likelihood.mistake(
    "negated",
    title="gave the negative log-likelihood",
    says="{got} is the negative log-likelihood, which is a loss. The log-likelihood itself rises "
    "as the fit improves.",
    hint=DENSITY_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    return -log_likelihood(y, predicted, sigma)


@log_likelihood.mistake(
    "no_constant",
    title="dropped the Gaussian's normalising term",
    says="{got} leaves out −(N/2) ln(2πσ²). That term does not affect which weights are best, but "
    "it is part of the log-likelihood.",
    hint=DENSITY_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    return -sse(y, predicted) / (2 * sigma**2)


@log_likelihood.mistake(
    "constant_once",
    title="counted the normalising term once",
    says="{got} has −½ ln(2πσ²) once. Each of the N densities brings one.",
    hint=DENSITY_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    return log_likelihood(0, math.sqrt(sse(y, predicted)), sigma)


@log_likelihood.mistake(
    "no_half",
    title="dropped the 2 from the Gaussian's exponent",
    says="{got} divides the squared residuals by σ². The Gaussian's exponent has 2σ².",
    hint=DENSITY_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    return log_likelihood(y, predicted, sigma) - sse(y, predicted) / (2 * sigma**2)


@log_likelihood.mistake(
    "underflow",
    title="multiplied the densities before taking the log",
    says="{got} comes from multiplying the densities, whose product rounds to 0 when the fit is "
    "poor or the data is long. Work out each density's logarithm on paper, and add those.",
    hint="Try your function on a target that is very far from its prediction.",
    edge=True,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    with np.errstate(all="ignore"):
        return float(np.log(np.exp(log_likelihood(y, predicted, sigma))))


@log_likelihood.mistake(
    "averaged",
    title="averaged the log-likelihood",
    says="{got} is the mean over the instances. The log-likelihood of the data is their sum.",
    hint=SCALE_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike, sigma: float) -> float:
    return log_likelihood(y, predicted, sigma) / np.size(y)


@reference
def noise_sigma(y: ArrayLike, predicted: ArrayLike) -> float:
    """The noise's standard deviation that makes `y` most likely. It is the root of the mean
    squared residual, with $N$ in the denominator.
    """
    return rmse(y, predicted)


@noise_sigma.steps
def _(result: float, y: ArrayLike, predicted: ArrayLike) -> Iterator[Step]:
    yield Text(r"Set the log-likelihood's derivative with respect to $\sigma$ to zero:")
    yield Formula(rf"-\frac{{N}}{{\sigma}} + \frac{{{SQUARES}}}{{\sigma^3}} = 0")
    worked = rf"\sqrt{{\frac{{{tex(sse(y, predicted))}}}{{{np.size(y)}}}}}"
    yield Formula(rf"\sigma = \sqrt{{\frac{{1}}{{N}} {SQUARES}}} = {worked} = {tex(result)}")


@noise_sigma.mistake(
    "variance",
    title="gave the variance for σ",
    says="{got} is the variance, σ². Take its square root.",
    hint="Check your working against the definition, and the units of your result.",
)
def _(y: ArrayLike, predicted: ArrayLike) -> float:
    return mse(y, predicted)


@noise_sigma.mistake(
    "n_minus_1",
    title="divided by N − 1",
    says="{got} has N − 1 in place of N. Maximum likelihood divides by N, although that is biased.",
    hint=SCALE_HINT,
)
def _(y: ArrayLike, predicted: ArrayLike) -> float:
    return math.sqrt(sse(y, predicted) / max(np.size(y) - 1, 1))


@noise_sigma.mistake(
    "centred",
    title="measured the residuals from their own mean",
    says="{got} is the residuals' spread about their own mean, as np.std gives. The noise has mean "
    "zero, so square the residuals as they are.",
    hint="Check what the model assumes about the mean of the noise.",
)
def _(y: ArrayLike, predicted: ArrayLike) -> float:
    return float(np.std(residuals(y, predicted)))
