"""Values as people read them, and as Python that can be pasted."""

import math
from fractions import Fraction

import numpy as np

from grader.values.kinds import Choice, DataTable, Opaque, Value

# Enough for 151072.3175, and too few for the noise in 28.07499999999999.
FIGURES = 10
MOST_ENTRIES = 12


def show_number(number: float | Fraction, figures: int = FIGURES) -> str:
    """`figures` significant figures without trailing zeros, such as 28.075 or 2.77e-162."""
    number = float(number) + 0.0
    if math.isnan(number):
        return "NaN"
    text = f"{number:.{figures}g}"
    mantissa, _, exponent = text.partition("e")
    if not exponent:
        return text
    return f"{float(text):.0f}" if 0 < int(exponent) < 12 else f"{mantissa}e{int(exponent)}"


def show(
    value: Value, figures: int = FIGURES, most: int = MOST_ENTRIES, *, code: bool = False
) -> str:
    """One line of plain text. An axis longer than `most` is abridged.

    With `code`, truth values and labels are spelt as Python spells them.
    """
    if isinstance(value, float):
        return show_number(value, figures)
    if isinstance(value, np.ndarray | np.generic) and value.ndim == 0:
        value = value.item()
    if code and isinstance(value, bool | str):
        return repr(value)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, int):
        return str(value)
    if isinstance(value, float | Fraction):
        return show_number(value, figures)
    if isinstance(value, Choice):
        return ", ".join(value.picked) or "none"
    if isinstance(value, DataTable):
        return f"a table of {len(value)} rows ({', '.join(value.columns)})"
    if isinstance(value, Opaque):
        return f"an object of type {value.type_name}"
    if isinstance(value, np.ndarray | list | tuple):
        items = list(value) if len(value) <= most else [*value[: most - 2], ..., value[-1]]
        inside = ", ".join("…" if x is ... else show(x, figures, most, code=code) for x in items)
        return f"({inside})" if isinstance(value, tuple) else f"[{inside}]"
    return str(value)


def show_shape(shape: tuple[int, ...]) -> str:
    if not shape:
        return "a single value"
    if len(shape) == 1:
        return f"a vector of length {shape[0]}"
    return f"a {'×'.join(map(str, shape))} {'matrix' if len(shape) == 2 else 'array'}"


def as_python(value: Value) -> str:
    """Source that rebuilds `value` exactly, given `import numpy as np`."""
    if isinstance(value, tuple):
        return f"({', '.join(map(as_python, value))}{',' * (len(value) == 1)})"
    if isinstance(value, np.ndarray) and value.ndim:
        return f"np.array({value.tolist()!r})"
    return repr(np.asarray(value).tolist())
