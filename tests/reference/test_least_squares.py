import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg
from sklearn.linear_model import LinearRegression
from statsmodels.api import OLS

from grader import reference as ref
from tests.reference.linear_data import (
    SCALES,
    exact_least_squares,
    finite_differences,
    losses,
    regression,
    seeds,
)

pytestmark = pytest.mark.filterwarnings("error")


@seeds
def test_fit_agrees_with_the_libraries(seed):
    X, y, _ = regression(seed)
    assert_allclose(ref.least_squares(X, y), OLS(y, X).fit().params)
    Y = np.c_[y, y**2]
    model = LinearRegression(fit_intercept=False).fit(X, Y)
    assert_allclose(ref.least_squares(X, Y), model.coef_.T)


@seeds
def test_the_parts_of_the_normal_equations(seed):
    X, y, _ = regression(seed)
    assert_allclose(ref.gram(X), np.einsum("ij,ik", X, X))
    assert_allclose(ref.moments(X, y), np.einsum("ij,i", X, y))
    assert_allclose(ref.pseudo_inverse(X), linalg.pinv(X))
    assert_allclose(ref.pseudo_inverse(X.T), linalg.pinv(X.T))
    assert ref.rank(X) == ref.rank(X.T) == X.shape[1]


@seeds
def test_columns_in_wildly_different_units(seed):
    X, y, _ = regression(seed)
    X = X * np.logspace(-20, 20, X.shape[1])
    assert_allclose(ref.least_squares(X, y), exact_least_squares(X, y), rtol=1e-13)
    assert_allclose(ref.pseudo_inverse(X) @ y, exact_least_squares(X, y), rtol=1e-10)


@seeds
def test_nearly_dependent_columns(seed):
    X, y, _ = regression(seed)
    X[:, 1] = X[:, 0] + 1e-11 * X[:, 1]
    assert_allclose(ref.least_squares(X, y), exact_least_squares(X, y), rtol=1e-9)


def test_a_cubic_in_calendar_years():
    years, y = np.arange(2000, 2020), np.random.default_rng(0).normal(size=20)
    X = ref.polynomial(years, 3)
    assert_allclose(ref.least_squares(X, y), exact_least_squares(X, y), rtol=1e-10)


@seeds
def test_dependent_columns_give_the_shortest_weights_and_a_warning(seed):
    X, y, _ = regression(seed)
    dependent = np.c_[X, X[:, 0] - 3 * X[:, 1], np.zeros(len(X))]
    for A, target in ((dependent, y), (X.T, y[: X.shape[1]])):
        with pytest.warns(ref.NotUnique, match=f"rank {X.shape[1]}"):
            w = ref.least_squares(A, target)
        assert_allclose(w, linalg.pinv(A) @ target, atol=1e-10)
        assert_allclose(ref.pseudo_inverse(A), linalg.pinv(A), atol=1e-10)


def test_a_matrix_of_zeros():
    with pytest.warns(ref.NotUnique):
        assert ref.least_squares(np.zeros((3, 2)), [1, 2, 3]).tolist() == [0, 0]
    assert ref.pseudo_inverse(np.zeros((3, 2))).tolist() == [[0, 0, 0]] * 2


def test_a_weight_that_is_zero_on_paper_is_zero():
    assert ref.least_squares(ref.add_bias([0.1, 0.2, 0.7]), [0.3, 0.6, 2.1])[0] == 0
    assert ref.least_squares(ref.polynomial([1, 2, 3, 4], 2), [3, 5, 7, 9]).tolist() == [1, 2, 0]
    assert ref.least_squares(ref.add_bias([1, 2, 3]), [0, 0, 0]).tolist() == [0, 0]


def test_a_small_weight_is_kept():
    w = ref.least_squares(ref.add_bias([1, 2, 4]), 1e-30 * np.array([3, 5, 9]))
    assert_allclose(w, [1e-30, 2e-30])


@seeds
@losses
def test_gradient_agrees_with_finite_differences(seed, loss):
    X, y, w = regression(seed)
    slope = finite_differences(lambda w: SCALES[loss](len(y)) * np.sum((y - X @ w) ** 2), w)
    assert_allclose(ref.error_gradient(X, y, w, loss=loss), slope, rtol=1e-6)


def test_the_gradient_at_the_fit_is_zero():
    X, y = ref.add_bias([0.1, 0.4, 0.5, 0.9]), [1.3, 0.2, 2.9, 3.1]
    assert not ref.error_gradient(X, y, ref.least_squares(X, y)).any()


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([[1], [2]], [1, 2, 3], "X has 2 and y has 3"),
        ([[1], [np.nan]], [1, 2], "X holds a value that is not finite"),
        ([[1], [2]], [1, np.inf], "y holds a value that is not finite"),
    ],
)
def test_bad_data(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        ref.least_squares(X, y)
