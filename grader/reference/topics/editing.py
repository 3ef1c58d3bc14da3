"""Edited nearest neighbour: which training instances are worth keeping."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from grader.reference.arrays import one_of, same_length, whole
from grader.reference.conventions import only_if
from grader.reference.declare import reference
from grader.reference.labels import label_list
from grader.reference.steps import Series, Step, Text, table
from grader.reference.topics.distances import distances_to
from grader.reference.voting import Ranking, instances, plane, scatter
from grader.values.kinds import Value

METHODS = {
    "wilson": "Classify each instance by all the others. Then remove the misclassified ones.",
    "deletion": "Take the instances in order. Remove one at once if the others that remain "
    "classify it correctly.",
    "growth": "Start with nothing, and take the instances in order. Keep one only if those kept "
    "so far do not classify it correctly.",
}


def _edit(
    X: ArrayLike,
    y: ArrayLike,
    k: int,
    *,
    method: str = "wilson",
    metric: str = "euclidean",
    ties: str | None = None,
    equidistant: str | None = None,
    at_once: bool = False,
    with_itself: bool = False,
) -> tuple[NDArray[np.bool_], list[Value]]:
    """Which rows are kept, and the vote on each: None where there was nobody to vote."""
    X, y = instances(X, X)[0], label_list(y, "y")
    same_length(X=X, y=y)
    k, method = whole(k, "k", 1, max(len(X) - 1, 1)), one_of(method, "method", *METHODS)
    kept = np.full(len(X), method != "growth")
    votes = []
    for row, point in enumerate(X):
        voters = kept.copy() if at_once or method != "wilson" else np.ones_like(kept)
        voters[row] &= with_itself
        vote = None
        if voters.any():
            distances = distances_to(point, X[voters], metric)
            vote = Ranking(distances, min(k, len(distances)), equidistant).vote(y[voters], ties)
        votes.append(vote)
        kept[row] = (vote == y[row].item()) == (method == "wilson")
    return kept, votes


@reference
def edited_nn(
    X: ArrayLike,
    y: ArrayLike,
    k: int,
    *,
    method: str = "wilson",
    metric: str = "euclidean",
    ties: str | None = None,
    equidistant: str | None = None,
) -> NDArray[np.bool_]:
    """For each row, whether editing keeps it, so that `X[edited_nn(X, y, 3)]` is the edited set.
    `"wilson"` removes, all together, the rows that their `k` nearest others misclassify. The other
    methods make one pass in order: `"deletion"` removes a row that the remaining ones classify
    correctly, and `"growth"` starts empty and adds a row that those kept do not. Where fewer than
    `k` rows are left, all vote. Ties are as in `knn_predict`."""
    return _edit(X, y, k, method=method, metric=metric, ties=ties, equidistant=equidistant)[0]


@edited_nn.steps
def _(
    result: NDArray[np.bool_], X: ArrayLike, y: ArrayLike, k: int, **rules: Any
) -> Iterator[Step]:
    X, y = instances(X, X)[0], label_list(y, "y")
    votes = ["none" if vote is None else vote for vote in _edit(X, y, k, **rules)[1]]
    yield Text(METHODS[rules.get("method", "wilson")])
    yield table(
        {
            "Instance": np.arange(len(X)) + 1,
            "$x$": X,
            "$y$": y,
            f"Vote of the {int(k)} nearest": votes,
            "Kept": result,
        }
    )
    if result.any() and not result.all() and (points := scatter(X[result], y[result])):
        series = [*points, Series("points", "removed", *X[~result].T)]
        yield plane("The instances that are kept and removed", *series)


@edited_nn.mistake(
    "own_neighbour",
    title="counted an instance as its own neighbour",
    says="{got} comes from letting each instance vote on itself. At distance 0 it is always its "
    "own nearest neighbour, so it must be left out when it is the one being classified.",
    hint="Which instances may be the neighbours of the one that you are testing?",
)
def _(X: ArrayLike, y: ArrayLike, k: int, **rules: Any) -> NDArray[np.bool_]:
    only_if(rules.get("method") != "growth")
    return _edit(X, y, k, **rules, with_itself=True)[0]


@edited_nn.mistake(
    "reversed",
    title="swapped the kept and the removed instances",
    says="{got} comes from swapping the instances that are kept with those that are removed.",
    hint="Follow one instance through the method as the question states it.",
)
def _(X: ArrayLike, y: ArrayLike, k: int, **rules: Any) -> NDArray[np.bool_]:
    return ~edited_nn(X, y, k, **rules)


@edited_nn.mistake(
    "removed_early",
    title="removed instances before all had been classified",
    says="{got} comes from removing each misclassified instance straight away, which changes the "
    "later votes. Wilson's method classifies every instance first, and only then removes any.",
    hint="At what moment does the method remove an instance?",
)
def _(X: ArrayLike, y: ArrayLike, k: int, **rules: Any) -> NDArray[np.bool_]:
    only_if(rules.get("method", "wilson") == "wilson")
    return _edit(X, y, k, **rules, at_once=True)[0]
