import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import expit
from sklearn import metrics
from statsmodels.api import OLS, Logit

from grader import reference as ref
from tests.reference.linear_data import (
    SCALES,
    classification,
    finite_differences,
    losses,
    regression,
    seeds,
)


def numerical_trace(error, w, rate, steps):
    trace = [w]
    for _ in range(steps):
        trace.append(trace[-1] - rate * finite_differences(error, trace[-1]))
    return trace


def test_two_steps_by_hand():
    trace = ref.descent_trace([[1, 1], [1, 2]], [2, 3], [0, 0], 0.1, 2)
    assert_allclose(trace, [[0, 0], [0.5, 0.8], [0.66, 1.05]])


@seeds
@losses
def test_steps_follow_the_squared_error(seed, loss):
    X, y, w = regression(seed)
    trace = numerical_trace(lambda w: SCALES[loss](len(y)) * np.sum((y - X @ w) ** 2), w, 1e-3, 4)
    assert_allclose(ref.descent_trace(X, y, w, 1e-3, 4, loss=loss), trace, atol=1e-7)
    assert_allclose(ref.gradient_descent(X, y, w, 1e-3, 4, loss=loss), trace[-1], atol=1e-7)


def test_steps_follow_the_log_loss():
    X, y, w = classification(0)
    trace = numerical_trace(lambda w: metrics.log_loss(y, expit(X @ w)), w, 0.5, 3)
    assert_allclose(ref.descent_trace(X, y, w, 0.5, 3, loss="log_loss"), trace, atol=1e-7)


def test_descent_ends_at_the_best_weights():
    X, y, w = classification(1)
    assert_allclose(ref.gradient_descent(X, y, w, 0.3, 300), OLS(y, X).fit().params)
    best = Logit(y, X).fit(disp=0).params
    assert_allclose(ref.gradient_descent(X, y, w, 2, 500, loss="log_loss"), best)


def test_no_steps_leave_the_start_and_the_start_is_not_changed():
    w = np.array([1.0, 2.0])
    assert ref.gradient_descent([[1, 1]], [0], w, 0.1, 0).tolist() == [1, 2]
    ref.gradient_descent([[1, 1]], [0], w, 0.1, 3)
    assert w.tolist() == [1, 2]


@pytest.mark.parametrize(
    ("rate", "steps", "loss", "cause"),
    [
        (10, 1000, "mse", "diverges"),
        (0, 1, "mse", "above zero"),
        (0.1, 10**9, "mse", "from 0 to 100000"),
        (0.1, 1, "logloss", "Did you mean 'log_loss'"),
        (0.1, 1, "log_loss", "labels 0 and 1"),
    ],
)
def test_bad_settings(rate, steps, loss, cause):
    with pytest.raises(ValueError, match=cause):
        ref.gradient_descent([[1, 1], [1, 2]], [2, 3], [0, 0], rate, steps, loss=loss)
