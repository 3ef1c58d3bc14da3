"""Seeded data and independent calculations for the tests of the linear topics."""

import mpmath
import numpy as np
import pytest

seeds = pytest.mark.parametrize("seed", range(6))
# What multiplies the sum of N squared residuals.
SCALES = {
    "mse": lambda n: 1 / n,
    "half_mse": lambda n: 1 / (2 * n),
    "sse": lambda n: 1,
    "half_sse": lambda n: 1 / 2,
}
losses = pytest.mark.parametrize("loss", SCALES)


def regression(seed):
    """X, y and some weights."""
    rng = np.random.default_rng(seed)
    X = rng.normal(1, 2, size=(rng.integers(12, 40), rng.integers(2, 6)))
    y = X @ rng.normal(size=X.shape[1]) + rng.normal(3, 1, size=len(X))
    return X, y, rng.normal(size=X.shape[1])


def classification(seed):
    """X with a column of ones, classes that overlap, and some weights."""
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rng.integers(50, 90), rng.integers(2, 5)))
    X[:, 0] = 1
    y = X @ rng.uniform(-1, 1, size=X.shape[1]) + rng.logistic(size=len(X)) > 0
    return X, y.astype(int), rng.normal(size=X.shape[1])


def finite_differences(function, w, step=1e-5):
    return np.array([function(w + h) - function(w - h) for h in step * np.eye(len(w))]) / (2 * step)


def exact_least_squares(X, y):
    with mpmath.workdps(120):
        A, b = mpmath.matrix(X.tolist()), mpmath.matrix(y.tolist())
        return np.array([float(x) for x in mpmath.lu_solve(A.T * A, A.T * b)])
