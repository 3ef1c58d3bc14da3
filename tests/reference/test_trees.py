import math
from pathlib import Path

import mpmath
import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import mutual_info_score
from sklearn.tree import DecisionTreeClassifier

from grader import reference as r

# Quinlan (1986), as Mitchell gives it in Machine Learning (1997).
DAYS = pd.read_csv(Path(__file__).parents[2] / "exercises" / "play-tennis.csv")
GAINS = {"outlook": 0.246750, "humidity": 0.151836, "wind": 0.048127, "temperature": 0.029223}


def test_play_tennis_figures():
    assert round(r.entropy(DAYS["play"]), 6) == round(r.distribution_entropy([9, 5]), 6) == 0.940286
    assert {name: round(r.information_gain(DAYS[name], DAYS["play"]), 6) for name in GAINS} == GAINS


def test_play_tennis_tree():
    assert r.id3_rules(DAYS, "play").tolist() == [
        "outlook = overcast → Yes",
        "outlook = rain and wind = strong → No",
        "outlook = rain and wind = weak → Yes",
        "outlook = sunny and humidity = high → No",
        "outlook = sunny and humidity = normal → Yes",
    ]
    assert r.id3_predict(DAYS, "play", DAYS).tolist() == DAYS["play"].tolist()


def test_the_data_may_be_a_frame_a_dict_or_rows():
    features, play = DAYS.drop(columns="play"), DAYS["play"].tolist()
    rows = features.to_numpy().tolist()
    assert r.id3_root(features, play) == r.id3_root(DAYS.to_dict("list"), "play") == "outlook"
    assert r.id3_root(rows, play) == 0
    assert r.id3_root(DAYS, "play", names=["wind", "humidity"]) == "humidity"
    assert r.id3_predict(rows, play, ["sunny", "cool", "high", "strong"]) == "No"
    assert r.id3_predict(DAYS, "play", features.iloc[2].to_dict()) == "Yes"


@pytest.mark.parametrize("seed", range(8))
def test_entropy_and_gain_agree_with_scipy_and_scikit_learn(seed):
    feature, labels = np.random.default_rng(seed).integers(0, 2 + seed % 4, (2, 30))
    bits = stats.entropy(np.bincount(labels), base=2)
    nats = mutual_info_score(feature, labels)
    assert r.entropy(labels) == pytest.approx(bits)
    assert r.information_gain(feature, labels, base=math.e) == pytest.approx(nats)
    assert r.conditional_entropy(feature, labels) == pytest.approx(bits - nats / math.log(2))


@pytest.mark.parametrize("seed", range(5))
def test_id3_agrees_with_scikit_learn_on_two_valued_features(seed):
    rng = np.random.default_rng(seed)
    X = rng.integers(0, 2, (200, 4))
    y = (X @ rng.normal(size=4) + rng.normal(size=200) > 0).astype(int)
    tree = DecisionTreeClassifier(criterion="entropy", random_state=0).fit(X, y)
    assert r.id3_root(X, y) == tree.tree_.feature[0]
    assert r.id3_predict(X, y, X, ties="first").tolist() == tree.predict(X).tolist()


def test_pure_and_nearly_pure_sets():
    assert str(r.entropy(["a"] * 5)) == str(r.distribution_entropy([7, 0])) == "0.0"
    assert r.information_gain(list("aaabbbbbb"), [0, 1, 1] * 3) == 0
    with mpmath.workdps(60):
        p = 1 / mpmath.mpf(10**18 + 1)
        exact = float(-p * mpmath.log(p, 2) - (1 - p) * mpmath.log(1 - p, 2))
    assert r.distribution_entropy([1, 1e18]) == pytest.approx(exact, rel=1e-12, abs=0)


def test_ties_in_a_tree_need_a_rule():
    X, y = [[0, 0], [0, 1], [1, 0], [1, 1]], [0, 1, 1, 0]
    with pytest.raises(r.NoSingleAnswer, match="gain equally"):
        r.id3_root(X, y)
    assert r.id3_predict(X, y, X, ties="first").tolist() == y
    with pytest.raises(r.NoSingleAnswer, match="labels are tied"):
        r.id3_predict([["a"], ["a"]], ["x", "y"], ["a"])
    with pytest.raises(r.NoSingleAnswer, match="no such branch"):
        r.id3_predict(DAYS, "play", ["snow", "cool", "high", "weak"])
    with pytest.raises(r.NoSingleAnswer, match="tied"):
        r.majority(["a", "b"])
    assert r.majority(["a", "b"], ties="largest") == "b"


def test_the_labels_are_never_a_feature():
    with pytest.raises(ValueError, match='give y as "play"'):
        r.id3_root(DAYS, DAYS["play"])


def test_eight_trees_of_ten():
    votes = ["cat"] * 8 + ["dog"] * 2
    assert r.forest_confidence(votes) == r.forest_confidence(votes, "cat") == 0.8
    assert (r.forest_confidence(votes, "dog"), r.forest_confidence(votes, "fox")) == (0.2, 0)


def test_a_forests_confidence_agrees_with_scikit_learn():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(30, 2)), rng.integers(0, 3, 30)
    forest = RandomForestClassifier(7, random_state=0).fit(X, y)
    votes = np.column_stack([tree.predict(X) for tree in forest.estimators_])
    assert r.forest_confidence(votes, 2) == pytest.approx(forest.predict_proba(X)[:, 2])
