import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize
from sklearn.datasets import load_diabetes
from sklearn.linear_model import Lasso, LassoLars, LinearRegression, Ridge

from grader import reference as ref
from tests.reference.linear_data import SCALES, losses, regression, seeds

pytestmark = pytest.mark.filterwarnings("error::grader.reference.NotUnique")


def assert_same_fit(fit, model):
    assert_allclose(fit[0], model.coef_, rtol=1e-7, atol=1e-10)
    assert fit[1] == pytest.approx(model.intercept_)


@seeds
@losses
def test_losses_against_their_definitions(seed, loss):
    X, y, w = regression(seed)
    error = SCALES[loss](len(y)) * sum((t - x @ w - 5) ** 2 for x, t in zip(X, y, strict=True))
    lasso, ridge = error + 0.3 * sum(map(abs, w)), error + 0.3 * sum(a * a for a in w)
    assert ref.lasso_loss(X, y, w, 5, 0.3, loss=loss) == pytest.approx(lasso)
    assert ref.ridge_loss(X, y, w, 5, 0.3, loss=loss) == pytest.approx(ridge)


@seeds
@losses
@pytest.mark.parametrize("lam", [0.01, 2, 500])
def test_fits_agree_with_sklearn(seed, loss, lam):
    X, y, _ = regression(seed)
    strength = lam / SCALES[loss](len(y))
    lasso = Lasso(strength / (2 * len(y)), tol=1e-14, max_iter=10**5).fit(X, y)
    fit = ref.fit_lasso(X, y, lam, loss=loss)
    assert_same_fit(fit, lasso)
    assert ((fit[0] == 0) == (lasso.coef_ == 0)).all()
    assert_same_fit(ref.fit_ridge(X, y, lam, loss=loss), Ridge(strength).fit(X, y))


@pytest.mark.parametrize("scaled", [True, False])
@pytest.mark.parametrize("lam", [1e-4, 0.1, 1, 30])
def test_the_diabetes_data(scaled, lam):
    X, y = load_diabetes(return_X_y=True, scaled=scaled)
    assert_same_fit(ref.fit_lasso(X, y, lam, loss="half_mse"), LassoLars(lam).fit(X, y))


@seeds
def test_more_features_than_instances(seed):
    rng = np.random.default_rng(seed)
    X, y = rng.normal(size=(8, 20)), rng.normal(size=8)
    assert_same_fit(ref.fit_lasso(X, y, 0.02), LassoLars(0.01).fit(X, y))


@seeds
def test_the_lasso_is_optimal_with_columns_in_different_units(seed):
    X, y, _ = regression(seed)
    X = X * np.logspace(-4, 4, X.shape[1])
    w, b = ref.fit_lasso(X, y, 0.1)
    pull = 2 * X.T @ (y - X @ w - b) / len(y)
    assert_allclose(pull[w != 0], 0.1 * np.sign(w[w != 0]), rtol=1e-6)
    assert (np.abs(pull[w == 0]) <= 0.1).all()


@pytest.mark.parametrize("fit", [ref.fit_lasso, ref.fit_ridge])
def test_no_penalty_is_least_squares(fit):
    X, y, _ = regression(0)
    assert_same_fit(fit(X, y, 0), LinearRegression().fit(X, y))


@pytest.mark.parametrize("fit", [ref.fit_lasso, ref.fit_ridge])
def test_constant_data_gets_no_weight(fit):
    w, b = fit([[0.1, 1], [0.1, 2], [0.1, 4]], [0.7, 0.7, 0.7], 1)
    assert (w.tolist(), b) == ([0, 0], pytest.approx(0.7))


def test_repeated_columns_leave_the_lasso_many_answers_unless_both_are_removed():
    X, y = [[1, 1], [2, 2], [3, 3]], [2, 4, 6]
    with pytest.warns(ref.NotUnique):
        w, _ = ref.fit_lasso(X, y, 1)
    assert w.sum() == pytest.approx(1.25)
    assert ref.fit_lasso(X, y, 3)[0].tolist() == [0, 0]


def test_the_penalty_at_which_the_last_weight_goes():
    assert ref.fit_lasso([[-1], [1]], [-0.3, 0.3], 0.6)[0].tolist() == [0]


@pytest.mark.parametrize("z", [-3, -0.5, 0, 0.7, 4])
def test_soft_threshold_minimises_its_loss(z):
    best = optimize.minimize_scalar(lambda w: (w - z) ** 2 / 2 + 0.7 * abs(w), bounds=(-9, 9))
    assert ref.soft_threshold(z, 0.7) == pytest.approx(best.x, abs=1e-4)


def test_a_negative_penalty_is_refused():
    with pytest.raises(ValueError, match="zero or more"):
        ref.fit_lasso([[1], [2]], [1, 2], -1)
    with pytest.raises(ValueError, match="zero or more"):
        ref.soft_threshold(1, -1)
