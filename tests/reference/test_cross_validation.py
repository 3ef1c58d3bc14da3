import numpy as np
import pytest
import statsmodels.api as sm
from sklearn.dummy import DummyClassifier, DummyRegressor
from sklearn.linear_model import Lasso, LinearRegression, LogisticRegression, Ridge
from sklearn.model_selection import KFold, PredefinedSplit, cross_val_predict, cross_val_score
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor
from sklearn.tree import DecisionTreeClassifier

from grader import reference as r

rng = np.random.default_rng(0)
X = rng.normal(size=(43, 3))
TARGETS = X @ [1, -2, 0] + 3 + rng.normal(size=43)
CLASSES = (X[:, 0] + 2 * rng.normal(size=43) > 0).astype(int)
LINE = LinearRegression(fit_intercept=False)
LOGISTIC = LogisticRegression(C=1e12, fit_intercept=False, tol=1e-12)


@pytest.mark.parametrize(
    ("metric", "scoring", "times"),
    [
        ("mse", "neg_mean_squared_error", -1),
        ("half_mse", "neg_mean_squared_error", -0.5),
        ("rmse", "neg_root_mean_squared_error", -1),
        ("mae", "neg_mean_absolute_error", -1),
        ("r2", "r2", 1),
    ],
)
@pytest.mark.parametrize("folds", [2, 5])
def test_regression_scores_agree_with_scikit_learn(metric, scoring, times, folds):
    expected = times * cross_val_score(LINE, X, TARGETS, cv=folds, scoring=scoring)
    assert r.fold_scores(X, TARGETS, folds, metric=metric) == pytest.approx(expected)
    assert r.cross_validate(X, TARGETS, folds, metric=metric) == pytest.approx(expected.mean())


def test_classification_scores_agree_with_scikit_learn():
    accuracy = cross_val_score(LOGISTIC, X, CLASSES, cv=KFold(4))
    loss = -cross_val_score(LOGISTIC, X, CLASSES, cv=KFold(4), scoring="neg_log_loss")
    assert r.fold_scores(X, CLASSES, 4, "logistic", "accuracy") == pytest.approx(accuracy)
    assert r.fold_scores(X, CLASSES, 4, "logistic", "zero_one_loss") == pytest.approx(1 - accuracy)
    assert r.fold_scores(X, CLASSES, 4, "logistic", "log_loss") == pytest.approx(loss)


@pytest.mark.parametrize(
    ("model", "settings", "theirs", "y"),
    [
        ("ridge", {"lam": 2, "loss": "sse"}, Ridge(2), TARGETS),
        ("lasso", {"lam": 0.3, "loss": "half_mse"}, Lasso(0.3, tol=1e-12), TARGETS),
        ("knn_regress", {"k": 3, "distance": "manhattan"}, KNeighborsRegressor(3, p=1), TARGETS),
        ("knn", {"k": 3}, KNeighborsClassifier(3), CLASSES),
        ("mean", {}, DummyRegressor(), TARGETS),
        ("majority", {"ties": "smallest"}, DummyClassifier(), CLASSES),
        (lambda X, y, queries: LINE.fit(X, y).predict(queries), {}, LINE, TARGETS),
    ],
)
def test_each_model_with_folds_in_any_order(model, settings, theirs, y):
    folds = np.random.default_rng(1).integers(0, 4, len(X))
    expected = cross_val_predict(theirs, X, y, cv=PredefinedSplit(folds))
    assert r.held_out_predictions(X, y, folds, model, **settings) == pytest.approx(expected)


def test_a_tree_with_text_labels():
    features, y = (X[:, :1] > 0), np.array(["no", "yes"])[CLASSES]
    expected = cross_val_score(DecisionTreeClassifier(), features, y, cv=KFold(3))
    ours = r.fold_scores(features, y, 3, "id3", "accuracy", ties="first")
    assert ours == pytest.approx(expected)


def test_leave_one_out_agrees_with_the_press_statistic():
    design = sm.add_constant(X)
    press = sm.OLS(TARGETS, design).fit().get_influence().ess_press
    assert r.leave_one_out(design, TARGETS, metric="sse") == pytest.approx(press)
    assert r.leave_one_out(design, TARGETS) == pytest.approx(press / 43)
    assert r.leave_one_out(design, TARGETS, metric="rmse") == pytest.approx((press / 43) ** 0.5)
    assert r.cross_validate(design, TARGETS, 43) == pytest.approx(press / 43)


def test_pooling_weights_unequal_folds_by_their_size():
    errors = (cross_val_predict(LINE, X, TARGETS, cv=5) - TARGETS) ** 2
    assert r.cross_validate(X, TARGETS, 5, pooled=True) == pytest.approx(errors.mean())
    assert r.fold_numbers(7, 3).tolist() == [1, 1, 1, 2, 2, 3, 3]


def test_a_fold_with_no_single_answer_is_named():
    with pytest.raises(r.NoSingleAnswer, match="with fold 1 held out, the vote is tied"):
        r.leave_one_out([0, 1, 3], ["a", "a", "b"], "knn", "zero_one_loss", k=2)


@pytest.mark.parametrize(
    ("arguments", "settings", "cause"),
    [
        ((44,), {}, "from 2 to 43"),
        (([1] * 43,), {}, "at least two folds"),
        (([1, 2],), {}, "folds has 2"),
        ((3, "least squares"), {}, "Did you mean 'least_squares'"),
        ((3, "knn"), {}, "missing a required .*'k'"),
        ((3,), {"lam": 1}, "unexpected keyword argument 'lam'"),
        ((3, "mean", "log_loss"), {}, "needs probabilities"),
    ],
)
def test_bad_arguments_are_named(arguments, settings, cause):
    with pytest.raises(ValueError, match=cause):
        r.cross_validate(X, TARGETS, *arguments, **settings)
