import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.linear_model import LinearRegression
from sklearn.preprocessing import PolynomialFeatures
from statsmodels.tools import add_constant

from grader import reference as ref
from tests.reference.linear_data import regression, seeds


@seeds
@pytest.mark.parametrize("outputs", [1, 3])
def test_predict_agrees_with_sklearn(seed, outputs):
    X, y, _ = regression(seed)
    model = LinearRegression().fit(X, y if outputs == 1 else y[:, None] ** [1, 2, 3])
    w, b = model.coef_.T, model.intercept_
    assert_allclose(ref.predict(X, w, b), model.predict(X))
    assert_allclose(ref.predict(X[0], w, b), model.predict(X)[0])


def test_one_instance_gives_a_python_number():
    score = ref.predict([2, 3], [1, 4])
    assert (score, type(score)) == (14, float)


def test_a_single_weight_takes_each_entry_as_an_instance():
    assert ref.predict(3, 2, 1) == ref.predict(3, [2], 1) == 7
    assert ref.predict([3], 2, 1).tolist() == [7]
    assert ref.predict([1, 2, 3], 2, 1).tolist() == [3, 5, 7]
    assert ref.predict([[1], [2], [3]], 2, 1).tolist() == [3, 5, 7]


def test_a_score_that_is_zero_on_paper_is_zero():
    assert ref.predict([3], [0.1], -0.3) == 0
    assert ref.predict([1e-20], [1]) == 1e-20


@seeds
def test_features_agree_with_the_libraries(seed):
    X, _, _ = regression(seed)
    assert_array_equal(ref.add_bias(X), add_constant(X))
    assert_array_equal(ref.add_bias(X, position="last"), add_constant(X, prepend=False))
    assert_array_equal(ref.add_bias(X[:, 0]), add_constant(X[:, 0]))
    powers = PolynomialFeatures(seed).fit_transform(X[:, :1])
    assert_allclose(ref.polynomial(X[:, 0], seed), powers)
    assert_allclose(ref.polynomial(X[:, :1], seed), powers)
    assert_allclose(ref.polynomial(X[0, 0], seed), powers[0])


def test_powers_of_whole_numbers_do_not_wrap_round():
    assert ref.polynomial(np.array([1000]), 10)[0, -1] == pytest.approx(1e30)


@pytest.mark.parametrize(
    ("function", "arguments", "cause"),
    [
        (ref.predict, ([[1, 2]], [1, 2, 3]), "use add_bias"),
        (ref.predict, ([1, 2, 3], [1]), "one instance"),
        (ref.predict, ([[1, 2]], 3), "one weight for each feature"),
        (ref.predict, ([[1, 2], [3]], [1, 2]), "differ in length"),
        (ref.predict, ([["a", "b"]], [1, 2]), "must hold numbers"),
        (ref.predict, ([], []), "empty"),
        (ref.predict, ([[1], [2]], [1], [1, 2]), "b must be a single number"),
        (ref.predict, ([[1]], [[1, 2]], [1, 2, 3]), "2 outputs"),
        (ref.add_bias, ([[1]], "frist"), "Did you mean 'first'"),
        (ref.polynomial, ([1], 1.5), "whole number"),
        (ref.polynomial, ([1], 10**9), "from 0 to 100"),
        (ref.polynomial, ([[1, 2]], 2), "one feature"),
    ],
)
def test_bad_arguments(function, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        function(*arguments)
