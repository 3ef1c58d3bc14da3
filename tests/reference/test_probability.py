from fractions import Fraction

import numpy as np
import pytest
from scipy import stats
from sklearn.covariance import EmpiricalCovariance
from sklearn.neighbors import KernelDensity

from grader import reference as r


@pytest.mark.parametrize("seed", range(8))
def test_bayes_theorem_agrees_with_counting_people(seed):
    found, missed, alarmed, cleared = np.random.default_rng(seed).integers(1, 999, 4).tolist()
    ill, well = found + missed, alarmed + cleared
    prior, test = ill / (ill + well), (found / ill, cleared / well)
    for result, (a, b) in {"positive": (found, alarmed), "negative": (missed, cleared)}.items():
        ratio = r.likelihood_ratio(*test, result=result)
        assert ratio == pytest.approx(float(Fraction(a, ill) / Fraction(b, well)))
        assert r.evidence(prior, *test, result=result) == pytest.approx((a + b) / (ill + well))
        assert r.posterior(prior, *test, result=result) == pytest.approx(a / (a + b))
        assert r.from_odds(r.odds(prior) * ratio) == pytest.approx(a / (a + b))
        posteriors = r.bayes([prior, 1 - prior], [a / ill, b / well])
        assert posteriors == pytest.approx([a / (a + b), b / (a + b)])


@pytest.mark.parametrize("seed", range(5))
def test_histograms_agree_with_numpy(seed):
    rng = np.random.default_rng(seed)
    x, edges = rng.integers(0, 11, 40), [0, 1, 4, 5, 10]
    assert r.histogram(x, edges).tolist() == np.histogram(x, edges)[0].tolist()
    mirrored = np.histogram(-x, [-10, -5, -4, -1, 0])[0][::-1]
    assert r.histogram(x, edges, closed="right").tolist() == mirrored.tolist()
    heights = np.histogram(x, edges, density=True)[0]
    assert r.histogram_density(x, edges) == pytest.approx(heights)
    assert r.histogram_density(x, edges, [4, 11]) == pytest.approx([heights[2], 0])
    x = rng.normal(size=50)
    assert r.histogram_density(x, 6) == pytest.approx(np.histogram(x, 6, density=True)[0])


def test_a_value_on_an_edge_is_placed_as_on_paper():
    assert r.histogram([0.3], np.arange(5) * 0.1).tolist() == [0, 0, 0, 1]
    assert r.kde([0.1, 0.4], 0.25, 0.3, kernel="parzen") == pytest.approx(1 / 0.3)


@pytest.mark.parametrize(
    ("kernel", "theirs", "reach"),
    [
        ("gaussian", "gaussian", 1),
        ("uniform", "tophat", 1),
        ("parzen", "tophat", 0.5),
        ("triangular", "linear", 1),
        ("epanechnikov", "epanechnikov", 1),
    ],
)
def test_kernel_densities_agree_with_scikit_learn(kernel, theirs, reach):
    x, at = np.random.default_rng(0).normal(size=(2, 30))
    model = KernelDensity(kernel=theirs, bandwidth=0.7 * reach).fit(x[:, None])
    expected = np.exp(model.score_samples(at[:, None]))
    assert r.kde(x, at, 0.7, kernel=kernel) == pytest.approx(expected)
    assert r.kde(list(x), at[0], 0.7, kernel=kernel) == pytest.approx(expected[0])


def test_a_kernel_density_of_several_features():
    X, at = np.random.default_rng(1).normal(size=(2, 20, 3))
    expected = np.exp(KernelDensity(bandwidth=0.6).fit(X).score_samples(at))
    assert r.kde(X, at, 0.6) == pytest.approx(expected)


@pytest.mark.parametrize("features", [1, 2, 4])
def test_gaussians_agree_with_scikit_learn_and_scipy(features):
    rng = np.random.default_rng(features)
    X = rng.normal(size=(12, features)) @ rng.normal(size=(features, features)) + 3
    fitted = EmpiricalCovariance().fit(X)
    mean, covariance = r.gaussian_fit(X)
    assert mean == pytest.approx(fitted.location_)
    assert covariance == pytest.approx(fitted.covariance_)
    assert r.covariance(X, ddof=1) == pytest.approx(np.atleast_2d(np.cov(X.T)))
    expected = stats.multivariate_normal(mean, covariance).pdf(X)
    assert r.gaussian_density(X, mean, covariance) == pytest.approx(expected)
    assert r.gaussian_density(X[0], mean, covariance) == pytest.approx(expected[0])


def test_a_gaussian_of_one_feature_is_two_numbers():
    x = [2, 4, 4, 4, 5, 5, 7, 9]
    assert r.gaussian_fit(x) == (5, 4)
    assert r.gaussian_density(x, 5, 4) == pytest.approx(stats.norm(5, 2).pdf(x))
    assert r.gaussian_density(6, 5, 4) == pytest.approx(stats.norm(5, 2).pdf(6))


def test_offsets_and_units_cost_no_digits():
    square = np.array([[0, 0], [2, 0], [0, 4], [2, 4]])
    assert r.covariance(square + 1e12).tolist() == [[1, 0], [0, 4]]
    density = r.gaussian_density([0, 0], [0, 0], [[1e-20, 0], [0, 1e20]])
    assert density == pytest.approx(1 / (2 * np.pi))


@pytest.mark.parametrize(
    "call",
    [
        lambda: r.posterior(0, 0.9, 1),
        lambda: r.likelihood_ratio(0.9, 1),
        lambda: r.odds(1),
        lambda: r.bayes([1, 0], [0, 1]),
        lambda: r.histogram_density([1, 9], [0, 2]),
        lambda: r.gaussian_density([0, 0], *r.gaussian_fit([[1, 2], [2, 4], [4, 8]])),
    ],
)
def test_no_single_answer(call):
    with pytest.raises(r.NoSingleAnswer):
        call()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: r.posterior(0.01, 95, 0.9), "percentage"),
        (lambda: r.bayes([0.5, 0.2], [1, 1]), "sum to 1"),
        (lambda: r.histogram([1], [2, 0]), "rising order"),
        (lambda: r.kde([1], 1, 0), "above zero"),
        (lambda: r.gaussian_density([0, 0], [0, 0], 1), "2×2 matrix"),
        (lambda: r.gaussian_density([0, 0], [0, 0], [[1, 0], [0.5, 1]]), "symmetric"),
        (lambda: r.gaussian_density(0, 0, -1), "negative variance"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
