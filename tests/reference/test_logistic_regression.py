import mpmath
import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special
from sklearn import metrics
from sklearn.linear_model import LogisticRegression
from statsmodels.api import Logit
from statsmodels.datasets import fair

from grader import reference as ref
from tests.reference.linear_data import SCALES, classification, finite_differences, losses, seeds

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.mark.parametrize("z", [-1000, -700, -40, -1e-9, 0, 0.3, 40, 700, 1000])
def test_any_score_agrees_with_mpmath(z):
    with mpmath.workdps(600):
        p = 1 / (1 + mpmath.exp(-z))
        exact = [p, 1 - p, p * (1 - p), -mpmath.log(p), -mpmath.log(1 - p), p - 1, (1 - p) ** 2]
    found = [
        ref.sigmoid(z),
        ref.sigmoid(-z),
        ref.sigmoid_derivative(z),
        ref.log_loss([1], scores=[z]),
        ref.log_loss([0], scores=[z]),
        ref.log_loss_gradient([[1]], [1], [z])[0],
        ref.sigmoid_error([1], [z]),
    ]
    assert_allclose(found, [float(value) for value in exact], rtol=1e-14)


@seeds
def test_probabilities_agree_with_scipy(seed):
    z = np.random.default_rng(seed).normal(0, 3, size=(5, 3))
    assert_allclose(ref.sigmoid(z), special.expit(z))
    assert_allclose(ref.logit(special.expit(z)), z)
    slope = (special.expit(z + 1e-5) - special.expit(z - 1e-5)) / 2e-5
    assert_allclose(ref.sigmoid_derivative(z), slope, rtol=1e-6)
    for scores in (z, z[0], 1000 * z, z - 1000):
        assert_allclose(ref.softmax(scores), special.softmax(scores, axis=-1))


@seeds
def test_losses_agree_with_sklearn(seed):
    X, y, w = classification(seed)
    p = special.expit(X @ w)
    nats = metrics.log_loss(y, p)
    assert ref.log_loss(y, scores=X @ w) == pytest.approx(nats)
    assert ref.log_loss(y, probabilities=p) == pytest.approx(nats)
    assert ref.log_loss(y, probabilities=p, base=2) == pytest.approx(nats / np.log(2))
    assert ref.sigmoid_error(y, X @ w) == pytest.approx(metrics.brier_score_loss(y, p))


def test_certainty_costs_nothing_or_everything():
    assert ref.log_loss([0, 1], probabilities=[0, 1]) == 0
    assert ref.log_loss([1], probabilities=[0]) == np.inf


@pytest.mark.parametrize(
    ("y", "keywords", "cause"),
    [
        ([0, 1], {}, "either scores= or probabilities="),
        ([0, 1], {"scores": [1, 2], "probabilities": [0.5, 0.5]}, "not both"),
        ([0, 1], {"probabilities": [0.5, 2]}, "from 0 to 1"),
        ([-1, 1], {"scores": [1, 2]}, "labels 0 and 1"),
        (["No", "Yes"], {"scores": [1, 2]}, "binary"),
        ([0, 1], {"scores": [[1], [2]]}, "shapes must match"),
        ([0, 1], {"scores": [1, 2], "base": 1}, "cannot be 1"),
    ],
)
def test_bad_arguments_of_the_log_loss(y, keywords, cause):
    with pytest.raises(ValueError, match=cause):
        ref.log_loss(y, **keywords)


@seeds
def test_log_loss_gradient_agrees_with_finite_differences(seed):
    X, y, w = classification(seed)
    slope = finite_differences(lambda w: metrics.log_loss(y, special.expit(X @ w)), w)
    assert_allclose(ref.log_loss_gradient(X, y, w), slope, atol=1e-8)


@seeds
@losses
def test_sigmoid_error_gradient_agrees_with_finite_differences(seed, loss):
    X, y, w = classification(seed)
    scale = SCALES[loss](len(y))
    slope = finite_differences(lambda w: scale * np.sum((special.expit(X @ w) - y) ** 2), w)
    assert_allclose(ref.sigmoid_error_gradient(X, y, w, loss=loss), slope, atol=1e-7)


@seeds
def test_fit_agrees_with_statsmodels_in_any_units(seed):
    X, y, _ = classification(seed)
    best = Logit(y, X).fit(disp=0).params
    assert_allclose(ref.fit_logistic(X, y), best, rtol=1e-9)
    units = np.logspace(-9, 9, X.shape[1])
    assert_allclose(ref.fit_logistic(X * units, y), best / units, rtol=1e-9)


def test_fit_of_six_thousand_rows():
    data = fair.load_pandas()
    X, y = ref.add_bias(data.exog.to_numpy()), data.endog.to_numpy() > 0
    assert_allclose(ref.fit_logistic(X, y), Logit(y, X).fit(disp=0).params, rtol=1e-9)


def test_classes_that_barely_overlap():
    X, y = ref.add_bias([-50, -1, -1e-4, 1e-4, 1, 50]), np.array([0, 0, 1, 0, 1, 1])
    slope = optimize.brentq(lambda w: X[:, 1] @ (special.expit(w * X[:, 1]) - y), 1, 99)
    assert_allclose(ref.fit_logistic(X, y), [0, slope], rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize(
    ("x", "y"),
    [([1, 2, 3, 4], [0, 0, 1, 1]), ([1, 2, 2, 3], [0, 0, 1, 1]), ([1, 2, 3], [1, 1, 1])],
    ids=["separable", "touching", "one class"],
)
def test_no_weights_are_best(x, y):
    with pytest.raises(ref.NoSingleAnswer, match="separates"):
        ref.fit_logistic(ref.add_bias(x), y)


@pytest.mark.filterwarnings("ignore::grader.reference.NotUnique")
def test_a_fit_exists_just_when_a_linear_programme_finds_no_separation():
    rng, outcomes = np.random.default_rng(0), set()
    for _ in range(80):
        X, y = ref.add_bias(rng.integers(-2, 3, size=(8, 2))), rng.integers(0, 2, size=8)
        rows = (1 - 2 * y)[:, None] * X
        separable = (
            optimize.linprog(rows.sum(axis=0), rows, np.zeros(8), bounds=(-1, 1)).fun < -1e-6
        )
        outcomes.add(separable)
        if separable:
            with pytest.raises(ref.NoSingleAnswer):
                ref.fit_logistic(X, y)
        else:
            assert_allclose(X.T @ (special.expit(X @ ref.fit_logistic(X, y)) - y), 0, atol=1e-10)
    assert outcomes == {True, False}


def test_a_repeated_column_shares_its_weight():
    X, y, _ = classification(0)
    with pytest.warns(ref.NotUnique):
        w = ref.fit_logistic(np.c_[X, X[:, -1]], y)
    assert_allclose(w[-2:], Logit(y, X).fit(disp=0).params[-1] / 2)


def test_the_penalised_mistake_is_sklearns_default():
    X, y, _ = classification(2)
    model = LogisticRegression(tol=1e-10).fit(X[:, 1:], y)
    (penalised,) = ref.fit_logistic.mistakes
    assert_allclose(penalised.compute(X, y), [*model.intercept_, *model.coef_[0]], rtol=1e-5)
