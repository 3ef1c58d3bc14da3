"""The known mistakes of the linear topics."""

import re
from itertools import combinations
from math import e, log, pi, sqrt

import numpy as np
import pytest
from numpy.testing import assert_allclose

from grader.reference.conventions import DoesNotApply
from tests.reference.linear_calls import LINEAR, call, calls

pytestmark = pytest.mark.filterwarnings("ignore::grader.reference.NotUnique")
MISTAKES = {m.id: m for function in LINEAR.values() for m in function.mistakes}
CALLS = calls(9)

# Residuals of 1, −2 and 4.
FIT = call([2, 0, 7], [1, 2, 3])
LINE = [[1, 1], [1, 2]]
# The true labels have probabilities of 3/4 and 1/5.
ODDS = call([1, 0], scores=[log(3), log(4)])
BY_HAND = [
    (
        "predict",
        call([1, 2], [3, 4], 5),
        {"bias_dropped": 11, "bias_subtracted": 6, "bias_repeated": 21},
    ),
    ("add_bias", call([5]), {"omitted": [[5]], "other_end": [[5, 1]]}),
    (
        "polynomial",
        call(3, 2),
        {"no_constant": [3, 9], "descending": [9, 3, 1], "one_short": [1, 3]},
    ),
    ("residuals", FIT, {"reversed": [-1, 2, -4]}),
    ("mse", FIT, {"halved": 3.5, "summed": 21, "half_summed": 10.5, "rooted": sqrt(7)}),
    ("mse", FIT, {"absolute": 7 / 3, "n_minus_1": 10.5, "square_outside": 3, "mean_squared": 1}),
    ("mse", FIT, {"broadcast": (2 + 14 + 77) / 9}),
    ("half_mse", FIT, {"not_halved": 7, "summed": 10.5, "n_minus_1": 5.25, "rooted": sqrt(3.5)}),
    ("sse", FIT, {"halved": 10.5, "averaged": 7, "square_outside": 9, "broadcast": 93}),
    ("rmse", FIT, {"not_rooted": 7, "summed": sqrt(21), "root_first": sqrt(21) / 3}),
    ("mae", FIT, {"signed": 1, "summed": 7, "squared": 7, "broadcast": 23 / 9}),
    ("r2", FIT, {"unexplained": 21 / 26, "swapped": 1 - 21 / 2}),
    ("noise_sigma", FIT, {"variance": 7, "n_minus_1": sqrt(10.5), "centred": sqrt(6)}),
    (
        "log_likelihood",
        call(*FIT[0], 2),
        {
            "sigma_as_variance": -1.5 * log(4 * pi) - 21 / 4,
            "variance_as_sigma": -1.5 * log(32 * pi) - 21 / 32,
            "no_constant": -21 / 8,
            "constant_once": -0.5 * log(8 * pi) - 21 / 8,
            "no_half": -1.5 * log(8 * pi) - 21 / 4,
        },
    ),
    ("log_likelihood", call([40], [0], 1), {"underflow": -np.inf}),
    ("half_mse", FIT, {"times_n": 31.5}),
    ("gradient_descent", call(LINE, [2, 3], [0, 0], 0.1, 2), {"stale_gradient": [1, 1.6]}),
    ("gram", call([[1, 2]]), {"rows": [[5]]}),
    (
        "error_gradient",
        call(LINE, [2, 3], [0, 0]),
        {"sign": [5, 8], "as_half_mse": [-2.5, -4], "as_sse": [-10, -16]},
    ),
    (
        "gradient_descent",
        call(LINE, [2, 3], [0, 0], 0.1, 1),
        {"uphill": [-0.5, -0.8], "one_at_a_time": [0.5, 0.65], "as_half_mse": [0.25, 0.4]},
    ),
    (
        "lasso_loss",
        call([[0, 0]], [2], [3, -4], 2, 1),
        {"bias_penalised": 9, "l2": 25, "l2_norm": 5, "no_absolute": -1},
    ),
    ("fit_lasso", call([-1, 1], [1, 5], 1), {"bias_penalised": [1.5, 2.5], "l2": [1, 3]}),
    ("soft_threshold", call([-3, 0.5, 2], 1), {"hard": [-3, 0, 2], "no_absolute": [0, 0, 1]}),
    ("step", call([0, 0.3, 1]), {"at_zero": [1, 1, 1], "threshold_half": [0, 0, 1]}),
    ("zero_one_loss", call([0, 0, 1], [0, 1, 1]), {"accuracy": 2 / 3, "count": 1, "signs": 2 / 3}),
    ("boundary", call(2, -5), {"sign": -2.5, "threshold_half": 2.75}),
    ("sigmoid", call(log(3)), {"sign": 0.25, "brackets": 4 / 3}),
    ("logit", call(0.75), {"odds": 3}),
    (
        "softmax",
        call([[0, 1]]),
        {"by_columns": [[1, 1]], "whole_matrix": [[1 / (1 + e), e / (1 + e)]]},
    ),
    (
        "log_loss",
        ODDS,
        {
            "minus_dropped": log(3 / 20) / 2,
            "summed": log(20 / 3),
            "sign": log(5) / 2,
            "class_1_only": log(4 / 3) / 2,
            "class_0_only": log(5) / 2,
            "base_2": log(20 / 3, 2) / 2,
            "base_10": log(20 / 3, 10) / 2,
        },
    ),
    (
        "log_loss_gradient",
        call(LINE, [1, 1], [0, 0]),
        {"sign": [0.5, 0.75], "summed": [-1, -1.5], "extra_slope": [-1 / 8, -3 / 16]},
    ),
]


def flat(value):
    return np.hstack(value) if isinstance(value, tuple) else np.asarray(value, float)


def results(compute, name):
    """What each call of the function gives, or None where the mistake cannot be made."""
    for arguments, keywords in CALLS[name]:
        try:
            yield flat(compute(*arguments, **keywords))
        except DoesNotApply:
            yield None


def alike(a, b):
    return a.shape == b.shape and np.allclose(a, b, rtol=1e-4, atol=0, equal_nan=True)


@pytest.mark.parametrize(("name", "given", "expected"), BY_HAND)
def test_by_hand(name, given, expected):
    for mistake, value in expected.items():
        wrong = MISTAKES[f"{name}.{mistake}"].compute(*given[0], **given[1])
        assert_allclose(flat(wrong), value, err_msg=mistake)


@pytest.mark.parametrize("name", LINEAR)
def test_each_mistake_differs_from_the_right_result_and_from_every_other(name):
    right = list(results(LINEAR[name], name))
    wrong = {m.id: list(results(m.compute, name)) for m in LINEAR[name].mistakes}
    assert len(wrong) == len(LINEAR[name].mistakes)
    for mistake, values in wrong.items():
        seen = [not alike(a, b) for a, b in zip(values, right, strict=True) if a is not None]
        assert any(seen), mistake
    for one, other in combinations(wrong, 2):
        pairs = zip(wrong[one], wrong[other], strict=True)
        assert any(a is not b and (a is None or b is None or not alike(a, b)) for a, b in pairs)


@pytest.mark.parametrize(
    ("mistake", "given"),
    [
        ("predict.bias_dropped", call([1], [1])),
        ("error_gradient.as_mse", call(LINE, [2, 3], [0, 0])),
        ("fit_lasso.as_sse", call([-1, 1], [1, 5], 1, loss="sse")),
        ("gradient_descent.no_sigmoid", call(LINE, [2, 3], [0, 0], 0.1, 1)),
        ("gradient_descent.as_sse", call(LINE, [0, 1], [0, 0], 0.1, 1, loss="log_loss")),
        ("log_loss.base_e", ODDS),
    ],
)
def test_the_exercises_own_convention_is_no_mistake(mistake, given):
    with pytest.raises(DoesNotApply):
        MISTAKES[mistake].compute(*given[0], **given[1])


@pytest.mark.parametrize("mistake", MISTAKES.values(), ids=MISTAKES)
def test_wording(mistake):
    assert mistake.says.startswith("{got} ")
    assert mistake.says.count("{") == 1
    assert mistake.title[0].islower()
    assert not mistake.title.endswith(".")
    way_to_the_key = r"\d|\{|\b(hal[fv]|twice|doubled?\b|divide|root|minus|negat(e|ed)\b|opposite)"
    hint = re.sub("add up to 1|0-1 loss", "", mistake.hint)
    assert not re.search(way_to_the_key, hint, re.IGNORECASE)
