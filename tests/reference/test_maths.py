import math
import statistics

import numpy as np
import pytest

from grader import reference as r


@pytest.mark.parametrize(
    "name", ["sqrt", "exp", "log", "log2", "log10", "sin", "cos", "tanh", "floor", "ceil"]
)
def test_functions_of_each_entry_agree_with_python(name):
    x = np.random.default_rng(0).uniform(0.1, 9, 20)
    assert r.FUNCTIONS[name](x) == pytest.approx([getattr(math, name)(each) for each in x])


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (r.mean, statistics.fmean),
        (r.median, statistics.median),
        (r.variance, statistics.pvariance),
        (r.std, statistics.pstdev),
        (lambda x, **axis: r.variance(x, ddof=1, **axis), statistics.variance),
        (r.sum, math.fsum),
        (r.product, math.prod),
        (r.min, min),
        (r.max, max),
    ],
)
def test_summaries_agree_with_python(ours, theirs):
    X = np.random.default_rng(1).normal(size=(5, 3))
    assert ours(X) == pytest.approx(theirs(X.ravel().tolist()))
    assert ours(X, axis=0) == pytest.approx([theirs(column) for column in X.T.tolist()])
    assert ours(X, axis=1) == pytest.approx([theirs(row) for row in X.tolist()])


def test_float_noise_decides_nothing():
    assert [r.round(2.5), r.round(-0.5), r.round(2.675, 2), r.round(1250, -2)] == [
        3,
        -1,
        2.68,
        1300,
    ]
    assert [r.floor(0.3 / 0.1), r.ceil(0.1 * 3 * 10), r.log(1000, 10)] == [3, 3, 3]
    assert r.arccos(1 + 2e-16) == 0
    assert r.variance([0.1] * 7) == 0
    assert r.std([1e9 + 1, 1e9 + 2, 1e9 + 3], ddof=1) == 1


def test_counting_and_selecting():
    assert r.count(["a", "b", "a"], "a") == r.count(np.array([1, -1, 2]) > 0) == 2
    assert r.where([True, False], "yes", "no").tolist() == ["yes", "no"]
    assert r.max([1, -2], 0).tolist() == [1, 0]
    assert (r.argmin([3, 1, 2]), r.argmax([3, 1, 2]), r.len([[1, 2]])) == (1, 0, 1)
    assert (r.all([True, False]), r.any([True, False])) == (False, True)
    assert r.clip(r.abs([-3, 0, 1]), 0.5, 2).tolist() == [2, 0.5, 1]
    assert r.cumulative_sum([1, 2, 3]).tolist() == [1, 3, 6]
    assert r.arccos(0.5) == pytest.approx(math.pi / 3)


def test_a_shared_extreme_has_no_position():
    with pytest.raises(r.NoSingleAnswer):
        r.argmax([0.3, 0.1, 0.1 + 0.2])


def test_lowest_and_highest_offer_a_tie():
    choice = r.lowest(model_1=2, model_2=3)
    assert (choice.options, choice.picked) == (("model 1", "model 2", "tie"), ("model 1",))
    assert r.highest(a=1, b=1, c=2).picked == ("c",)
    assert r.lowest(a=0.3, b=0.1 + 0.2, c=1).picked == ("tie",)
    assert r.lowest(a=1e-200, b=2e-200).picked == ("a",)


@pytest.mark.parametrize(
    ("call", "cause"),
    [
        (lambda: r.sqrt(-1), "no real square root"),
        (lambda: r.log([1, 0]), "above zero"),
        (lambda: r.arccos(2), "between"),
        (lambda: r.mean(["a"]), "must hold numbers"),
        (lambda: r.sum([1, 2], axis=1), "axis"),
        (lambda: r.count([1, 2]), "condition"),
        (lambda: r.count(["Yes", "No"], "yes"), "Did you mean 'Yes'"),
        (lambda: r.count(["1", "2"], 1), "not a label like"),
        (lambda: r.lowest(a=1), "at least two"),
        (lambda: r.lowest(a=1, tie=2), "different names"),
        (lambda: r.lowest(a=1, b=[1, 2]), "one number"),
    ],
)
def test_bad_arguments_are_named(call, cause):
    with pytest.raises(ValueError, match=cause):
        call()
