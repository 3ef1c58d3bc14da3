"""The worked steps and known mistakes of the topics outside linear models."""

import math
import re
from contextlib import suppress
from itertools import combinations

import numpy as np
import pytest
from math_core import LatexToMathML
from scipy.special import expit
from scipy.stats import norm

from grader import reference as r
from grader.reference.conventions import DoesNotApply

TOPICS = (
    "choices maths vectors distances neighbours editing kd_trees information trees bayes density "
    "gaussian cross_validation"
)
OURS = {
    name: function
    for name, function in r.FUNCTIONS.items()
    if function.compute.__module__.rpartition(".")[2] in TOPICS.split()
}

rng = np.random.default_rng(3)
X, QUERIES, WIDE = rng.normal(size=(14, 2)), rng.normal(size=(30, 2)), rng.normal(size=(300, 12))
ODD = rng.choice(["$5 & <b>", "a_b}", r"\x"], 14)
SIDES, TARGETS = rng.integers(0, 2, 14), rng.normal(size=14)
KINDS, LONG = rng.choice(["p", "q", "r"], (14, 3)), WIDE[:, 0]
SPREAD = [[2, 1], [1, 3]]


def call(*arguments, **keywords):
    return arguments, keywords


PAIRS = [call([3, -4], [1, 2]), call(LONG, WIDE[:, 1])]
ROWS = [*PAIRS, call(X, X[0]), call(X, QUERIES)]
SPLITS = [call(KINDS[:, 0], ODD), call(LONG > 0, np.arange(300) % 20, base=math.e)]
TESTS = [call(0.01, 0.9, 0.8), call([1e-9, 0.2], 0.9, 0.8, result="negative")]
BINS = [call([0, 1, 1, 2, 5], [0, 2, 6]), call(LONG, 200, closed="right")]
SEARCHES = [call(X, query) for query in QUERIES] + [
    call(WIDE, WIDE[0], backtrack=False, split="range"),
    call([4], 3),
]
FITS = [call(X), call(LONG, ddof=1), call(WIDE), call([[1, 2]])]
FOLDS = [call(X, TARGETS, 3), call(X, SIDES, 4, "knn", "zero_one_loss", k=1)]
CALLS = {
    "lowest": [call(a_1=1, result=2), call(a=1, b=1)],
    "highest": [call(a=1, b=2)],
    "variance": [call(X, axis=0)],
    "std": [call(LONG, ddof=1)],
    "mean": [call(LONG), call(X, axis=0)],
    "dot": PAIRS,
    "norm": [call(v, p) for v in ([3, -4], LONG) for p in (0, 1, 2, 2.5, "max")],
    "unit_vector": [call([3e-30, -4])],
    "cosine_similarity": PAIRS,
    "angle": [*PAIRS, call([1, 0], [1, 1], unit="degrees")],
    "euclidean": ROWS,
    "manhattan": ROWS,
    "standardise": [call(X), call(QUERIES, by=X, ddof=1), call(X[0], X), call(2, by=LONG)],
    "nearest": [call(X, QUERIES, 3), call(LONG, 0, 40)],
    "knn_predict": [call(X, ODD, QUERIES, 4, ties="nearest"), call(X, SIDES, [0, 0], 1)],
    "knn_regress": [call(X, TARGETS, QUERIES, 3), call(WIDE, LONG, WIDE[0], 20)],
    "knn_confidence": [call(X, ODD, QUERIES, 4, ties="nearest"), call(X, SIDES, X[0], 1, SIDES[0])],
    "edited_nn": [call(X, ODD, 3, method=m, ties="nearest") for m in ("wilson", "growth")],
    "kd_tree": [call(X), call(WIDE, split="variance", median="lower"), call([[1, 2]])],
    "kd_search": SEARCHES,
    "kd_nearest": SEARCHES,
    "entropy": [call(ODD), call(LONG, base=10), call(["a"])],
    "distribution_entropy": [call([0.5, 0, 0.5]), call([9, 5], base=math.e)],
    "conditional_entropy": SPLITS,
    "information_gain": SPLITS,
    "id3_root": [call(KINDS, ODD, names=["$", "*b*", "c"], ties="first")],
    "id3_rules": [call(KINDS, ODD, ties="first"), call(KINDS, np.ones(14))],
    "id3_predict": [call(KINDS, ODD, query, ties="first") for query in (KINDS, KINDS[0])],
    "majority": [call(ODD, ties="smallest")],
    "forest_confidence": [call(ODD), call(KINDS, "p")],
    "evidence": TESTS,
    "posterior": TESTS,
    "likelihood_ratio": [call(0.9, 0.8), call(0.9, 0.8, result="negative")],
    "odds": [call(0.2), call([0.1, 0.7])],
    "from_odds": [call(3)],
    "bayes": [call([0.2, 0.8], [0.5, 0.1])],
    "histogram": BINS,
    "histogram_density": [*BINS, call(LONG, 4, [0, 9])],
    "kde": [
        *(call(TARGETS, [0, 1], 0.6, kernel=k) for k in ("parzen", "triangular", "epanechnikov")),
        call(LONG, 0, 1e-9, kernel="uniform"),
        call(X, [0, 0], 2),
    ],
    "covariance": FITS,
    "gaussian_fit": FITS,
    "gaussian_density": [call(1, 0, 3), call(X, [0, 1], SPREAD)],
    "cross_validate": [*FOLDS, call(X, TARGETS, ODD, metric="rmse", pooled=True)],
    "fold_scores": FOLDS,
    "held_out_predictions": [call(X, TARGETS, 3), call(X, SIDES, 7, "logistic")],
    "leave_one_out": [call(X, TARGETS), call(X, SIDES, "knn", "zero_one_loss", k=5)],
}


def texts(step):
    if isinstance(step, r.Formula):
        return [step.tex]
    prose = [step.markdown] if isinstance(step, r.Text) else getattr(step, "headers", ())
    return [tex for line in prose for tex in re.findall(r"(?<!\\)\$(.+?)\$", line)]


def test_every_function_with_steps_or_mistakes_is_tried():
    assert set(CALLS) == {name for name, f in OURS.items() if f.working or f.mistakes}


@pytest.mark.parametrize("name", [name for name in CALLS if OURS[name].working])
def test_the_working_is_short_and_can_be_typeset(name):
    converter = LatexToMathML(allow_unreliable_rendering=True)
    for arguments, keywords in CALLS[name]:
        result = OURS[name](*arguments, **keywords)
        steps = list(OURS[name].working(result, *arguments, **keywords))
        assert 0 < len(steps) < 12
        for step in steps:
            for tex in texts(step):
                assert len(tex) < 2500
                assert converter.convert_with_local_state(tex, displaystyle=True)
            if isinstance(step, r.Table):
                assert len(step.rows) < 16
            for series in getattr(step, "series", ()):
                assert len(series.x) == len(series.y) > 0


def test_the_working_uses_the_given_numbers():
    (formula,) = r.dot.working(14, [2, 3], [1, 4])
    assert formula.tex.endswith(r"2 \times 1 + 3 \times 4 = 14")


def flat(value):
    parts = value if isinstance(value, tuple) else (value,)
    return " ".join(
        str(x) if isinstance(x, str) else f"{x:.9g}" for p in parts for x in np.ravel(p)
    )


@pytest.mark.parametrize("name", [name for name in CALLS if OURS[name].mistakes])
def test_mistakes_differ_from_the_key_and_from_each_other(name):
    function, outputs = OURS[name], {}
    for mistake in function.mistakes:
        assert "{got}" in mistake.says
        assert "{" not in mistake.hint + mistake.title
        assert mistake.id not in outputs
        outputs[mistake.id] = {}
        for i, (arguments, keywords) in enumerate(CALLS[name]):
            with suppress(ValueError):
                outputs[mistake.id][i] = flat(mistake.compute(*arguments, **keywords))
        assert outputs[mistake.id], mistake.id
    outputs["key"] = {i: flat(function(*a, **k)) for i, (a, k) in enumerate(CALLS[name])}
    for (first, a), (second, b) in combinations(outputs.items(), 2):
        both = a.keys() & b.keys()
        assert not both or any(a[i] != b[i] for i in both), (first, second)


LINE = ([3, -1, 2, 9], ["a", "b", "a", "b"], 0, 3, "a")
MEANS = ([0, 0, 0, 0], [0, 2, 4, 10], 2, "mean")


@pytest.mark.parametrize(
    ("mistake", "arguments", "expected"),
    [
        ("angle.degrees", ([1, 0], [1, 1]), 45),
        ("norm.root_omitted", ([3, 4],), 25),
        ("norm.signs_kept", ([3, -4], 1), -1),
        ("euclidean.root_omitted", ([1, 1], [4, 5]), 25),
        ("standardise.skipped", ([1, 5],), [1, 5]),
        ("standardise.by_rows", ([[1, 3], [9, 5]],), [[-1, 1], [1, -1]]),
        ("standardise.other_divisor", ([1, 3, 5],), [-1, 0, 1]),
        ("standardise.variance", ([1, 5],), [-0.5, 0.5]),
        ("standardise.own_statistics", ([1, 5], [0, 100]), [-1, 1]),
        ("knn_confidence.root_omitted", LINE, expit(1 / 13)),
        ("knn_confidence.all_neighbours", LINE, expit(1 / 6)),
        ("knn_confidence.no_sigmoid", LINE, 1 / 5),
        ("knn_confidence.not_inverted", LINE, expit(5)),
        ("knn_confidence.inverted_first", LINE, expit(1 / 2 + 1 / 3)),
        ("entropy.natural_log", (["a", "b"],), math.log(2)),
        ("information_gain.unweighted", (list("pqqqq"), list("aaabb")), 0.9709506 - 0.5),
        ("posterior.base_rate_ignored", (0.01, 0.9, 0.8), 9 / 11),
        ("posterior.reversed", (0.01, 0.9, 0.8), 0.9),
        ("histogram_density.no_width", ([0, 1, 1, 5], [0, 2, 6]), [0.75, 0.25]),
        ("kde.no_bandwidth", ([0], 2, 2), norm.pdf(1)),
        ("gaussian_density.variance_as_sd", (1, 0, 4), norm.pdf(1, 0, 4)),
        ("cross_validate.training_data", MEANS, (16 + 4 + 0 + 36) / 4),
        ("cross_validate.training_folds", MEANS, (9 + 1) / 2),
        ("cross_validate.summed", MEANS, (49 + 25) / 2 + (9 + 81) / 2),
    ],
)
def test_a_mistake_gives_what_making_it_by_hand_gives(mistake, arguments, expected):
    (found,) = (m for m in OURS[mistake.partition(".")[0]].mistakes if m.id == mistake)
    assert found.compute(*arguments) == pytest.approx(np.array(expected))


def test_the_exercises_own_convention_is_no_mistake():
    (radians,) = (m for m in r.angle.mistakes if m.id == "angle.radians")
    with pytest.raises(DoesNotApply):
        radians.compute([1, 0], [1, 1])
