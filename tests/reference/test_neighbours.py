from collections import Counter
from itertools import permutations

import numpy as np
import pandas as pd
import pytest
from scipy.spatial import KDTree
from scipy.special import expit
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from grader import reference as r

SIX = [[2, 3], [5, 4], [9, 6], [4, 7], [8, 1], [7, 2]]


def data(seed, n=25):
    rng = np.random.default_rng(seed)
    d = rng.integers(1, 4)
    return rng.normal(size=(n, d)), rng.choice(["a", "b", "c"], n), rng.normal(size=(8, d))


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_neighbours_agree_with_scikit_learn(seed, metric):
    X, y, queries = data(seed)
    k, rules = seed + 1, {"metric": metric, "ties": "smallest"}
    model = KNeighborsClassifier(k, metric=metric).fit(X, y)
    distances, rows = model.kneighbors(queries)
    predicted = model.predict(queries)
    assert r.nearest(X, queries, k, metric=metric).tolist() == rows.tolist()
    assert r.knn_predict(X, y, queries, k, **rules).tolist() == predicted.tolist()
    summed = (distances * (y[rows] == predicted[:, None])).sum(axis=1)
    assert r.knn_confidence(X, y, queries, k, **rules) == pytest.approx(expit(1 / summed))
    means = KNeighborsRegressor(k, metric=metric).fit(X, X[:, 0]).predict(queries)
    assert r.knn_regress(X, X[:, 0], queries, k, metric=metric) == pytest.approx(means)


def test_lists_frames_and_a_single_feature_are_taken():
    frame = pd.DataFrame({"x": [0, 1, 5], "y": ["low", "low", "high"]})
    assert r.knn_predict(frame[["x"]], frame["y"], [4], 1) == "high"
    assert r.knn_predict([0, 1, 5], [0, 0, 1], 4, 1) == 1
    assert r.knn_predict([0, 1, 5], [0, 0, 1], [4, 2], 1).tolist() == [1, 0]


def test_a_tied_vote_follows_its_rule_or_has_no_answer():
    case = ([1, 2, 3], ["m", "z", "a"], 0, 3)
    ruled = [r.knn_predict(*case, ties=rule) for rule in ("nearest", "smallest", "largest")]
    assert ruled == ["m", "a", "z"]
    with pytest.raises(r.NoSingleAnswer, match="ties="):
        r.knn_predict(*case)


def test_distances_that_differ_by_rounding_are_equal():
    with pytest.raises(r.NoSingleAnswer, match="equidistant="):
        r.knn_predict([0.1, 0.3], ["a", "b"], 0.2, 1)
    assert r.knn_predict([0.1, 0.3], ["a", "b"], 0.2, 1, equidistant="first") == "a"


@pytest.mark.parametrize("ties", [None, "nearest", "smallest"])
def test_a_vote_stands_exactly_when_no_order_of_the_rows_changes_it(ties):
    def vote(rows, k):
        counts = Counter(label for _, label in sorted(rows, key=lambda row: abs(row[0]))[:k])
        top = [label for label in counts if counts[label] == max(counts.values())]
        return {"nearest": top[0], "smallest": min(top), None: None if top[1:] else top[0]}[ties]

    rng = np.random.default_rng(0)
    for _ in range(80):
        x, y, k = rng.integers(-2, 3, 5), rng.integers(0, 3, 5), rng.integers(1, 6)
        outcomes = {
            vote(rows, k) for rows in permutations(zip(x.tolist(), y.tolist(), strict=True))
        }
        if len(outcomes) == 1 and None not in outcomes:
            assert {r.knn_predict(x, y, 0, k, ties=ties)} == outcomes
        else:
            with pytest.raises(r.NoSingleAnswer):
                r.knn_predict(x, y, 0, k, ties=ties)


def test_confidence_in_a_named_class():
    X, y = [[3, 4], [0, 1], [0, 2], [9, 9]], ["a", "b", "a", "c"]
    assert r.knn_confidence(X, y, [0, 0], 3, "a") == pytest.approx(expit(1 / 7))
    assert r.knn_confidence(X, y, [0, 0], 3, "b") == pytest.approx(expit(1))
    assert r.knn_confidence(X, y, [0, 1], 1) == 1
    with pytest.raises(r.NoSingleAnswer, match="none of the 3"):
        r.knn_confidence(X, y, [0, 0], 3, "c")


@pytest.mark.parametrize("seed", range(3))
def test_wilsons_editing_keeps_what_leave_one_out_gets_right(seed):
    X, y, _ = data(seed)
    votes = cross_val_predict(KNeighborsClassifier(3), X, y, cv=LeaveOneOut())
    assert r.edited_nn(X, y, 3, ties="smallest").tolist() == (votes == y).tolist()


def test_editing_in_one_pass():
    x, y = np.array([0, 1, 3, 7, 12, 20]), list("aaabbb")
    # 7 is nearer to 3 than to 12, and 3 is the last of its class.
    assert x[r.edited_nn(x, y, 1, method="deletion")].tolist() == [3, 7]
    assert x[r.edited_nn(x, y, 1, method="growth")].tolist() == [0, 7]


def test_a_k_d_tree_level_by_level():
    tree = [[7, 2], [5, 4], [9, 6], [2, 3], [4, 7], [8, 1]]
    assert [SIX[row] for row in r.kd_tree(SIX)] == tree
    lower = [[5, 4], [2, 3], [7, 2], [4, 7], [8, 1], [9, 6]]
    assert [SIX[row] for row in r.kd_tree(SIX, median="lower")] == lower
    tall = [[1, 0], [2, 90], [3, 40]]
    assert r.kd_tree(tall, split="range")[0] == r.kd_tree(tall, split="variance")[0] == 2


def test_a_k_d_search_backtracks_and_prunes():
    assert [SIX[row] for row in r.kd_search(SIX, [2, 4.5])] == [[7, 2], [5, 4], [4, 7], [2, 3]]
    assert SIX[r.kd_nearest(SIX, [2, 4.5])] == [2, 3]
    assert SIX[r.kd_nearest(SIX, [2, 4.5], backtrack=False)] == [5, 4]


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(("metric", "p"), [("euclidean", 2), ("manhattan", 1)])
def test_a_k_d_search_visits_scipys_nearest(seed, metric, p):
    X, _, queries = data(seed, n=60)
    for query, row in zip(queries, KDTree(X).query(queries, p=p)[1], strict=True):
        visited = r.kd_search(X, query, metric=metric)
        assert row in visited
        assert len(visited) < len(X)
        assert r.kd_nearest(X, query, metric=metric) == row


def test_a_shared_median_needs_a_rule_only_where_the_tree_matters():
    X = [[1, 0], [1, 5], [2, 9]]
    with pytest.raises(r.NoSingleAnswer, match="share the median"):
        r.kd_tree(X)
    assert r.kd_tree(X, ties="first").tolist() == [1, 0, 2]
    assert r.kd_nearest(X, [2, 8]) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((SIX, list("aabbab"), [1, 1], 7), "from 1 to 6"),
        ((SIX, list("aab"), [1, 1], 1), "X has 6 and y has 3"),
        ((SIX, list("aabbab"), [1, 1, 1], 1), "2 features"),
        ((SIX, list("aabbab"), [1, np.nan], 1), "not finite"),
    ],
)
def test_bad_arguments_are_named(arguments, cause):
    with pytest.raises(ValueError, match=cause):
        r.knn_predict(*arguments)
