import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import linalg

from grader import reference as ref
from tests.reference.linear_data import seeds

A = [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("name", "arguments", "expected"),
    [
        ("zeros", (2,), [0, 0]),
        ("ones", ((2, 1),), [[1], [1]]),
        ("identity", (2,), [[1, 0], [0, 1]]),
        ("arange", (3,), [0, 1, 2]),
        ("arange", (5, 0, -2), [5, 3, 1]),
        ("linspace", (0, 1, 3), [0, 0.5, 1]),
        ("concatenate", (1, [2, 3]), [1, 2, 3]),
        ("concatenate", (["a"], "b"), ["a", "b"]),
        ("stack", (A, [5, 6]), [*A, [5, 6]]),
        ("columns", (A, [5, 6]), [[1, 2, 5], [3, 4, 6]]),
        ("reshape", (A, -1), [1, 2, 3, 4]),
        ("shape", ([[1, 2, 3]],), [1, 3]),
        ("transpose", (A,), [[1, 3], [2, 4]]),
        ("diagonal", (A,), [1, 4]),
        ("outer", ([1, 2], [3, 4]), [[3, 4], [6, 8]]),
        ("sort", ([3, 1, 2],), [1, 2, 3]),
        ("unique", (["b", "a", "b"],), ["a", "b"]),
        ("positions", ([False, True, True],), [1, 2]),
    ],
)
def test_by_hand(name, arguments, expected):
    assert getattr(ref, name)(*arguments).tolist() == expected


def test_float_noise_does_not_bring_in_the_stop():
    assert_allclose(ref.arange(1, 1.3, 0.1), [1, 1.1, 1.2])


@seeds
def test_inverse_and_determinant_agree_with_scipy(seed):
    square = np.random.default_rng(seed).normal(size=(seed + 1, seed + 1))
    assert_allclose(ref.inverse(square), linalg.inv(square))
    assert ref.determinant(square) == pytest.approx(linalg.det(square))


def test_singular_whatever_the_units():
    singular = np.arange(1, 10).reshape(3, 3) / 10
    assert ref.determinant(singular) == 0
    with pytest.raises(ref.NoSingleAnswer):
        ref.inverse(singular)
    assert_allclose(ref.inverse([[1e-20, 0], [0, 1e20]]), [[1e20, 0], [0, 1e-20]])


@pytest.mark.parametrize(
    ("name", "arguments", "cause"),
    [
        ("zeros", ((10**5, 10**5),), "more than 1,000,000"),
        ("arange", (1e12,), "more than 1,000,000"),
        ("arange", (0, 1, 0), "cannot be zero"),
        ("concatenate", ([1], ["a"]), "cannot be joined"),
        ("stack", ([1, 2], [1]), "do not fit"),
        ("columns", ([1, 2], [1]), "instances differ"),
        ("reshape", (A, 3), "do not fill"),
        ("inverse", ([[1, 2]],), "must be square"),
    ],
)
def test_bad_arguments(name, arguments, cause):
    with pytest.raises(ValueError, match=cause):
        getattr(ref, name)(*arguments)
