"""Error carried forward: the graph again, from the student's own earlier answers."""

import itertools
import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from grader.errors import ExerciseError
from grader.solver.evaluator import Evaluator
from grader.solver.flaws import is_numeric
from grader.solver.key import Key, is_finite
from grader.solver.operators import plain
from grader.spec.exercise import Question
from grader.values.compare import Tolerance
from grader.values.kinds import DataTable, Value
from grader.values.labels import same_label

MOST_ROUTES = 32


@dataclass(frozen=True)
class Earlier:
    """An answer that later ones may build on, as typed and then as it was before rounding."""

    values: tuple[Value, ...]
    right: bool


@dataclass(frozen=True)
class Route:
    """One way to work on from earlier answers. `wrong` names those that were not right."""

    evaluator: Evaluator
    answer: Value
    wrong: tuple[str, ...]


def routes(key: Key, question: Question, earlier: Mapping[str, Earlier]) -> Iterator[Route]:
    """Every wrong answer on the way is used, so no route mixes one with the key that it missed."""
    exercise = key.exercise
    nearest = exercise.reach([question.answer], stop_at=earlier).names
    options = {
        name: _options(key, question, name, earlier.get(name))
        for name in nearest
        if name in exercise.typed
    }
    wrong = tuple(name for name in options if name in earlier and not earlier[name].right)
    if wrong:
        # An unanswered step follows from what lies before it.
        options = {name: values for name, values in options.items() if name in earlier}
    for values in _combinations(list(options.values())) if options else ():
        evaluator = key.evaluator.replacing(values=dict(zip(options, values, strict=True)))
        try:
            answer = evaluator.trace(question.id).value
        except ExerciseError:
            continue
        if is_finite(answer):
            yield Route(evaluator, answer, wrong)


def _options(key: Key, question: Question, name: str, given: Earlier | None) -> list[Value]:
    values = list(given.values) if given else []
    if given is None or given.right:
        values.append(key.typed[name])
        # Rounding that the student did not show may move a number, but may not turn a decision.
        if is_numeric(key.typed[question.id]):
            values.append(_rounded(key.typed[name], key.exercise.typed[name].tolerance))
    distinct: list[Value] = []
    for value in values:
        if not any(np.array_equal(value, other) for other in distinct):
            distinct.append(value)
    return distinct


def _combinations(options: list[list[Value]]) -> Iterator[tuple[Value, ...]]:
    if math.prod(map(len, options)) <= MOST_ROUTES:
        return itertools.product(*options)
    # Too many to mix, so take the student to have rounded them all alike.
    return (tuple(values[min(i, len(values) - 1)] for values in options) for i in range(3))


def _rounded(value: Value, tolerance: Tolerance) -> Value:
    array = np.asarray(value)
    if array.dtype.kind != "f" or (tolerance.sf is None and tolerance.dp is None):
        return value
    spelling = f".{tolerance.sf}g" if tolerance.sf else f".{tolerance.dp}f"
    return plain(np.reshape([float(format(x, spelling)) for x in array.flat], array.shape))


def like_the_key(key: Key, name: str, value: Value) -> Value:
    """A typed value as the graph holds it: whole numbers as integers, labels as the data's."""
    kind = np.asarray(key.typed[name]).dtype.kind
    array = np.asarray(value)
    if kind == "i" and np.all(array % 1 == 0) and np.all(np.abs(array) < 2**53):
        return plain(array.astype(np.int64))
    if kind == "U":
        known = _labels(key, name)
        spelt = [next((k for k in known if same_label(str(x), k)), str(x)) for x in array.flat]
        return plain(np.reshape(spelt, array.shape))
    return plain(value)


def _labels(key: Key, name: str) -> list[str]:
    values = [key.typed[name], *map(key.evaluator.value, key.exercise.given)]
    columns = (c for v in values for c in (v.columns.values() if isinstance(v, DataTable) else [v]))
    arrays = (array for array in map(np.asarray, columns) if array.dtype.kind == "U")
    return list(dict.fromkeys(label for array in arrays for label in array.ravel().tolist()))
