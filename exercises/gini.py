"""The Gini impurity, for gini-split.yaml: a topic that an instructor adds to the built-in ones."""

import numpy as np

from grader.reference import Formula, NoSingleAnswer, added, reference, table, tex


def _shares(labels):
    return np.unique(labels, return_counts=True)[1] / len(labels)


@reference
def gini(labels):
    return 1 - np.sum(_shares(labels) ** 2)


@gini.steps
def _(result, labels):
    squares = added([f"{tex(share)}^2" for share in _shares(labels)])
    yield table({"Label": np.unique(labels), "$p$": _shares(labels)})
    yield Formula(rf"G = 1 - \sum_c p_c^2 = 1 - ({squares}) = {tex(result)}")


@gini.mistake(
    "purity",
    title="gave the purity for the impurity",
    says="{got} comes from the sum of the squared shares, which is 1 for a pure set. The impurity "
    "is 1 minus that sum.",
    hint="What does your formula give for a set with only one label?",
)
def _(labels):
    return np.sum(_shares(labels) ** 2)


@gini.mistake(
    "entropy",
    title="used the entropy for the Gini impurity",
    says="{got} comes from the entropy. The Gini impurity squares the shares, with no logarithm.",
    hint="Check which measure of impurity the exercise defines.",
)
def _(labels):
    return -np.sum(_shares(labels) * np.log2(_shares(labels)))


def _branches(x, labels, threshold):
    """The share of the instances in each branch that has any, and its impurity."""
    parts = [part for part in (labels[x <= threshold], labels[x > threshold]) if len(part)]
    return np.array([len(part) / len(labels) for part in parts]), np.array([*map(gini, parts)])


@reference
def split_gini(x, labels, threshold):
    shares, impurities = _branches(x, labels, threshold)
    return shares @ impurities


@split_gini.steps
def _(result, x, labels, threshold):
    shares, impurities = _branches(x, labels, threshold)
    terms = [rf"{tex(s)} \times {tex(g)}" for s, g in zip(shares, impurities, strict=True)]
    yield table({"Branch's share": shares, "$G$": impurities})
    yield Formula(rf"G_\text{{split}} = {added(terms)} = {tex(result)}")


@split_gini.mistake(
    "unweighted",
    title="did not weight a split's branches",
    says="{got} comes from a plain average of the branches' impurities. Weight each by its share "
    "of the instances.",
    hint="Look at how you combined the branches.",
)
def _(x, labels, threshold):
    return _branches(x, labels, threshold)[1].mean()


@split_gini.mistake(
    "strict",
    title="sent a value at the threshold to the wrong branch",
    says="{got} comes from splitting into x < t and x ≥ t. Here the first branch is x ≤ t.",
    hint="Try a threshold that equals one of the values.",
    edge=True,
)
def _(x, labels, threshold):
    return split_gini(-x, labels, -threshold)


def _candidates(x, labels):
    values = np.unique(x)
    if len(values) < 2:
        raise NoSingleAnswer("every value is the same, so there is nothing to split.")
    midpoints = (values[:-1] + values[1:]) / 2
    return midpoints, np.array([split_gini(x, labels, t) for t in midpoints])


@reference
def best_threshold(x, labels):
    midpoints, impurities = _candidates(x, labels)
    return midpoints[impurities.argmin()]


@best_threshold.steps
def _(result, x, labels):
    midpoints, impurities = _candidates(x, labels)
    yield table({"Threshold": midpoints, r"$G_\text{split}$": impurities})
    yield Formula(rf"t = {tex(result)}")
