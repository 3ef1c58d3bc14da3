import math

import mpmath
import numpy as np
import pytest
from scipy.spatial import distance
from sklearn.preprocessing import StandardScaler

from grader import reference as r


def test_the_lectures_dot_product():
    assert r.dot([2, 3], [1, 4]) == 14


@pytest.mark.parametrize("seed", range(10))
def test_products_norms_and_angles_agree_with_scipy(seed):
    rng = np.random.default_rng(seed)
    u, v = rng.normal(size=(2, rng.integers(2, 9)))
    assert r.dot(u, v) == pytest.approx(float(mpmath.fdot(u, v)))
    for ours, theirs in [(0, 0), (1, 1), (2, 2), (3.5, 3.5), ("max", np.inf)]:
        assert r.norm(u, ours) == pytest.approx(np.linalg.norm(u, theirs))
    cosine = 1 - distance.cosine(u, v)
    assert r.cosine_similarity(u, v) == pytest.approx(cosine)
    assert r.angle(u, v) == pytest.approx(math.acos(cosine))
    assert r.angle(u, v, unit="degrees") == pytest.approx(math.acos(cosine) * 180 / math.pi)
    assert r.unit_vector(u) == pytest.approx(u / np.linalg.norm(u))


def test_right_where_the_obvious_formulas_fail():
    assert r.dot([1e16, 1, -1e16], [1, 1, 1]) == 1
    assert r.norm([3e200, 4e200]) == pytest.approx(5e200)
    assert r.euclidean([3e-200, 0], [0, 4e-200]) == pytest.approx(5e-200, abs=0)
    assert r.cosine_similarity([3e200, 4e200], [1e200, 0]) == pytest.approx(0.6)
    assert r.angle([1, 0], [1, 1e-10]) == pytest.approx(1e-10, abs=0)
    assert r.angle([1, 2, 3], [0.1, 0.2, 0.3]) == 0
    assert r.angle([1, 2, 3], [-3, -6, -9]) == math.pi


@pytest.mark.parametrize("function", [r.angle, r.cosine_similarity])
def test_the_zero_vector_has_no_direction(function):
    with pytest.raises(r.NoSingleAnswer, match="zero vector"):
        function([0, 0], [1, 2])


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(
    ("function", "name"), [(r.euclidean, "euclidean"), (r.manhattan, "cityblock")]
)
def test_distances_agree_with_scipy(seed, function, name):
    rng = np.random.default_rng(seed)
    A, B = rng.normal(size=(6, 3)), rng.normal(size=(4, 3))
    expected = distance.cdist(A, B, name)
    assert function(A, B) == pytest.approx(expected)
    assert function(A, B[0]) == pytest.approx(expected[:, 0])
    assert function(list(A[0]), list(B[0])) == pytest.approx(expected[0, 0])


def test_one_feature_has_a_distance_that_is_not_negative():
    assert r.euclidean([1], [4]) == r.euclidean(1, 4) == r.manhattan(1, 4) == 3


@pytest.mark.parametrize("seed", range(5))
def test_standardising_agrees_with_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    X, new = rng.normal(5, [1, 100, 0], size=(9, 3)), rng.normal(size=(4, 3))
    scaler = StandardScaler().fit(X)
    assert r.standardise(X) == pytest.approx(scaler.transform(X))
    assert r.standardise(new, by=X) == pytest.approx(scaler.transform(new))
    assert r.standardise(new[0], by=X) == pytest.approx(scaler.transform(new)[0])
    assert r.standardise(X, ddof=1) == pytest.approx(scaler.transform(X) * math.sqrt(8 / 9))


def test_standardising_gives_exact_zeros():
    assert r.standardise([0.1, 0.2, 0.3])[1] == 0
    assert not r.standardise([[0.1, 1], [0.1, 2], [0.1, 4]])[:, 0].any()


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: r.dot([1, 2], [1, 2, 3]), "shapes must match"),
        (lambda: r.norm([1, 2], 0.5), "p must be"),
        (lambda: r.angle([1, 0], [0, 1], unit="degree"), "Did you mean 'degrees'"),
        (lambda: r.euclidean([[1, 2]], [1, 2, 3]), "2 features"),
        (lambda: r.standardise([1, 2, 3], by=[[1, 2], [3, 4]]), "same features"),
        (lambda: r.standardise([[1, 2]], ddof=1), "at least two"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
