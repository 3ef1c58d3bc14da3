"""What makes a set of numbers a poor test: ties, and mistakes that give the right answer."""

import numpy as np

from grader.solver.evaluator import Evaluator
from grader.solver.key import judge
from grader.solver.mistakes import Slip, slips
from grader.spec.exercise import Question
from grader.values.kinds import Value, form_of
from grader.values.show import show

# Two numbers this near can change places when each is rounded to three figures.
NEAR = 0.01


def near_tie(evaluator: Evaluator, question: Question) -> str:
    """The close call that a typed answer rests on, in words, or ''."""
    exercise = evaluator.exercise
    reach = exercise.reach([question.answer], stop_at=exercise.typed)
    for name in (question.id, *(name for name in reach.names if name in exercise.let)):
        trace = evaluator.trace(name)
        pairs = [pair for pair in trace.compared if any(isinstance(x, float) for x in pair)]
        for call in trace.calls:
            if call.function in ("lowest", "highest"):
                ranked = sorted(call.keywords.values(), reverse=call.function == "highest")
                pairs.append((ranked[0], ranked[1]))
        for a, b in pairs:
            if np.ndim(a) == np.ndim(b) == 0 and abs(a - b) <= NEAR * max(abs(a), abs(b)):
                return f"{show(a)} against {show(b)}"
    return ""


def is_numeric(key: Value) -> bool:
    return form_of(key).kind in ("number", "vector", "matrix")


def coincidences(
    evaluator: Evaluator, question: Question, key: Value, *, direct_only: bool = False
) -> list[Slip]:
    """The ordinary mistakes that give a right number. Among a few options, many always do."""
    if not is_numeric(key):
        return []
    return [
        slip
        for slip in slips(evaluator.exercise, question)
        if not slip.edge
        and (slip.direct or not direct_only)
        and (value := slip.answer(evaluator)) is not None
        and judge(evaluator, question, value, key)
    ]
