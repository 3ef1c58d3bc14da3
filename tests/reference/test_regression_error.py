import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, stats
from sklearn import metrics
from statsmodels.api import OLS

from grader import reference as ref
from tests.reference.linear_data import regression, seeds


@seeds
@pytest.mark.parametrize("outputs", [1, 2])
def test_errors_agree_with_sklearn(seed, outputs):
    X, y, w = regression(seed)
    y, predicted = (y, X @ w) if outputs == 1 else (np.c_[y, y**2], X[:, :2])
    mse = metrics.mean_squared_error(y, predicted)
    assert ref.mse(y, predicted) == pytest.approx(mse)
    assert ref.half_mse(y, predicted) == pytest.approx(mse / 2)
    assert ref.sse(y, predicted) == pytest.approx(mse * y.size)
    assert ref.rmse(y, predicted) == pytest.approx(mse**0.5)
    assert ref.mae(y, predicted) == pytest.approx(metrics.mean_absolute_error(y, predicted))
    assert ref.r2(y, predicted) == pytest.approx(metrics.r2_score(y, predicted))


@seeds
def test_residuals_and_likelihood_agree_with_statsmodels(seed):
    X, y, _ = regression(seed)
    fit = OLS(y, X).fit()
    assert_allclose(ref.residuals(y, fit.fittedvalues), fit.resid)
    sigma = ref.noise_sigma(y, fit.fittedvalues)
    assert ref.log_likelihood(y, fit.fittedvalues, sigma) == pytest.approx(fit.llf)


@seeds
def test_gaussian_noise_agrees_with_scipy(seed):
    X, y, w = regression(seed)

    def likelihood(sigma):
        return stats.norm.logpdf(y, X @ w, sigma).sum()

    for sigma in (1e-3, 0.7, 1e4):
        assert ref.log_likelihood(y, X @ w, sigma) == pytest.approx(likelihood(sigma))
    best = optimize.minimize_scalar(lambda sigma: -likelihood(sigma), bounds=(0.1, 99))
    assert ref.noise_sigma(y, X @ w) == pytest.approx(best.x, rel=1e-4)


def test_a_perfect_fit_has_no_error():
    assert ref.mse([0.3, 0.6], [0.1 + 0.2, 0.1 * 6]) == 0
    assert ref.r2([0.3, 0.6], [0.1 + 0.2, 0.1 * 6]) == 1


def test_a_large_offset_costs_no_figures():
    y = 1e9 + np.array([1.0, 2.0, 6.0])
    assert ref.r2(y, y + np.array([1, 0, -1])) == pytest.approx(1 - 2 / 14, rel=1e-12)


def test_whole_numbers_do_not_wrap_round():
    assert ref.sse(np.array([0], np.uint8), np.array([200], np.uint8)) == 40_000


@pytest.mark.parametrize("name", ["residuals", "sse", "mse", "half_mse", "rmse", "mae", "r2"])
def test_a_column_is_never_broadcast(name):
    with pytest.raises(ValueError, match="shapes must match"):
        getattr(ref, name)([[1], [2]], [1, 2])


def test_constant_targets_have_no_r2():
    with pytest.raises(ref.NoSingleAnswer):
        ref.r2([0.1, 0.1, 0.1], [1, 2, 3])


@pytest.mark.parametrize("sigma", [0, -1, float("nan")])
def test_sigma_must_be_positive(sigma):
    with pytest.raises(ValueError, match="above zero"):
        ref.log_likelihood([1], [2], sigma)
