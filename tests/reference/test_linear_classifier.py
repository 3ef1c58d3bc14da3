import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import optimize
from sklearn import metrics
from sklearn.linear_model import RidgeClassifier
from sklearn.preprocessing import label_binarize

from grader import reference as ref
from tests.reference.linear_data import classification, seeds


def test_the_rule_at_zero():
    z = [-2, -0.0, 0, 1e-300]
    assert ref.step(z).tolist() == [0, 0, 0, 1]
    assert ref.step(z, at_zero=1).tolist() == [0, 1, 1, 1]
    assert ref.sign(z).tolist() == [-1, 0, 0, 1]
    assert ref.sign(z, at_zero=-1).tolist() == [-1, -1, -1, 1]
    assert ref.step(ref.predict([3], [0.1], -0.3)) == 0


@seeds
def test_the_classifier_agrees_with_sklearn(seed):
    X, y, _ = classification(seed)
    model = RidgeClassifier(alpha=0, fit_intercept=False).fit(X, y)
    w = ref.least_squares_classifier(X, y)
    assert_allclose(w, model.coef_.ravel())
    predicted = ref.step(ref.predict(X, w))
    assert_array_equal(predicted, model.predict(X))
    assert ref.zero_one_loss(y, predicted) == pytest.approx(metrics.zero_one_loss(y, predicted))


@seeds
def test_text_labels_agree_with_sklearn(seed):
    y, predicted = np.random.default_rng(seed).choice(["a", "b", "c"], size=(2, 30))
    assert_array_equal(ref.binary(y, positive="b"), label_binarize(y, classes=[*"abc"])[:, 1])
    assert ref.zero_one_loss(y, predicted) == pytest.approx(metrics.zero_one_loss(y, predicted))


def test_a_misspelt_class_is_not_all_zeros():
    with pytest.raises(ValueError, match="Did you mean 'Yes'"):
        ref.binary(["No", "Yes"], positive="yes")
    with pytest.raises(ValueError, match="same kind"):
        ref.binary([0, 1], positive="1")
    assert ref.binary(["No", "No"], positive="Yes").tolist() == [0, 0]


@pytest.mark.parametrize(
    ("y", "predicted", "cause"),
    [
        (["No", "Yes"], [0, 1], "text and the other numbers"),
        ([0, 1], [-1, 1], "the other -1 and 1"),
        ([0, 1], [0.2, 0.9], "holds scores"),
        ([0, 1], [[0], [1]], "shapes must match"),
        ([], [], "empty"),
    ],
)
def test_labels_in_two_codings_are_refused(y, predicted, cause):
    with pytest.raises(ValueError, match=cause):
        ref.zero_one_loss(y, predicted)


def test_boundaries_by_hand():
    assert ref.boundary([2], -5) == ref.boundary(2, -5) == 2.5
    assert ref.boundary([3, 2], -12).tolist() == [-1.5, 6]
    assert ref.boundary_distance([[3, 4], [0, 0]], [3, 4], -10).tolist() == [3, -2]
    with pytest.raises(ref.NoSingleAnswer):
        ref.boundary([1, 0], 1)
    with pytest.raises(ref.NoSingleAnswer):
        ref.boundary_distance([1, 1], [0, 0], 1)


@seeds
def test_distance_is_to_the_nearest_point_of_the_boundary(seed):
    x, w, (b, _) = np.random.default_rng(seed).normal(size=(3, 2))
    slope, intercept = ref.boundary(w, b)
    nearest = optimize.minimize_scalar(lambda t: np.hypot(t - x[0], slope * t + intercept - x[1]))
    assert abs(ref.boundary_distance(x, w, b)) == pytest.approx(nearest.fun)


def test_a_far_point_on_its_right_side_drags_least_squares_but_not_logistic_regression():
    x, y = [1, 2, 3, 4, 5, 6], [0, 0, 1, 0, 1, 1]

    def threshold(fit, x, y):
        b, w = fit(ref.add_bias(x), y)
        return ref.boundary(w, b)

    assert threshold(ref.least_squares_classifier, x, y) == pytest.approx(3.5)
    assert threshold(ref.least_squares_classifier, [*x, 20], [*y, 1]) == pytest.approx(154 / 37)
    assert threshold(ref.fit_logistic, [*x, 20], [*y, 1]) == pytest.approx(3.5)


@pytest.mark.filterwarnings("ignore::grader.reference.NotUnique")
def test_a_separator_exists_just_when_a_linear_programme_finds_one():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(60):
        X, y = ref.add_bias(rng.integers(-4, 5, size=(7, 2))), rng.integers(0, 2, size=7)
        rows = (1 - 2 * y)[:, None] * X
        feasible = optimize.linprog(np.zeros(3), rows, -np.ones(7), bounds=(None, None)).success
        outcomes.add(feasible)
        if feasible:
            assert (rows @ ref.separator(X, y)).max() == pytest.approx(-1)
        else:
            with pytest.raises(ref.NoSingleAnswer):
                ref.separator(X, y)
    assert outcomes == {True, False}


def test_a_separator_is_one_of_many():
    X, y = ref.add_bias([2019, 2020, 2021, 2022]), [0, 0, 1, 1]
    with pytest.warns(ref.NotUnique):
        assert_allclose(ref.separator(X, y), [-4041, 2])


def test_a_point_on_the_boundary_is_not_separated():
    assert ref.separates([[1], [3]], [0, 1], [1], -2)
    assert not ref.separates([[2], [3]], [0, 1], [1], -2)
    assert not ref.separates([[1], [3]], [0, 1], [0], 0)
