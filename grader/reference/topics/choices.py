"""Which of several options is best."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping

import numpy as np

from grader.reference.declare import reference
from grader.reference.labels import escaped, same
from grader.reference.steps import Step, Text, table
from grader.values.kinds import Choice

TIE = "tie"


def _named(options: Mapping[str, float]) -> dict[str, float]:
    if len(options) < 2:
        raise ValueError("name at least two options, as in lowest(model_1=mse1, model_2=mse2).")
    for name, value in options.items():
        if np.ndim(value) or np.asarray(value).dtype.kind not in "iuf" or math.isnan(value):
            raise ValueError(f"the option '{name}' must be one number.")
    named = {" ".join(name.replace("_", " ").split()): float(options[name]) for name in options}
    if len({TIE, *map(str.casefold, named)}) <= len(options):
        raise ValueError(f"the options need different names, and '{TIE}' is offered already.")
    return named


def _choose(options: Mapping[str, float], best: Callable[[Iterable[float]], float]) -> Choice:
    named = _named(options)
    extreme = best(named.values())
    winners = [name for name, value in named.items() if same(value, extreme)]
    return Choice((*named, TIE), (winners[0] if len(winners) == 1 else TIE,))


def _working(result: Choice, options: Mapping[str, float], word: str) -> Iterator[Step]:
    named = _named(options)
    yield table({"Option": list(named), "Value": list(named.values())})
    if result.picked == (TIE,):
        yield Text(f"The {word} value is shared, so it is a **tie**.")
    else:
        yield Text(f"The {word} value is that of **{escaped(result.picked[0])}**.")


@reference
def lowest(**options: float) -> Choice:
    """The option with the lowest value, as a choice. `lowest(model_1=a, model_2=b)` offers
    `model 1`, `model 2` and `tie`, which is right when the lowest value is shared."""
    return _choose(options, min)


@lowest.steps
def _(result: Choice, /, **options: float) -> Iterator[Step]:
    return _working(result, options, "lowest")


@reference
def highest(**options: float) -> Choice:
    """The option with the highest value, as a choice. It offers what `lowest` offers."""
    return _choose(options, max)


@highest.steps
def _(result: Choice, /, **options: float) -> Iterator[Step]:
    return _working(result, options, "highest")
