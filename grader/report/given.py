"""An exercise's given values, laid out in cells for any output."""

from dataclasses import dataclass

import numpy as np

from grader.values.kinds import DataTable, Value
from grader.values.show import show, show_shape

# Students work from these numbers, so they are not rounded.
_FIGURES = 15


@dataclass(frozen=True)
class Given:
    """A table has `headers`, a matrix only `rows`, and anything else is `text`."""

    name: str
    text: str = ""
    headers: tuple[str, ...] = ()
    rows: tuple[tuple[str, ...], ...] = ()
    # The whole size, where not all of it is shown.
    abridged: str = ""


def laid_out(name: str, value: Value, most: int) -> Given:
    """An axis longer than `most` keeps its first entries and its last."""
    if isinstance(value, DataTable):
        headers, columns = list(value.columns), list(value.columns.values())
        size = f"{len(value):,} rows and {len(columns):,} columns"
    elif isinstance(value, np.ndarray) and value.ndim == 2 and value.size:
        headers, columns, size = [], list(value.T), show_shape(value.shape)
    else:
        shape = value.shape if isinstance(value, np.ndarray) else ()
        size = show_shape(shape) if max(shape, default=0) > most else ""
        return Given(name, show(value, _FIGURES, most), abridged=size)

    height = len(columns[0])
    whole = max(height, len(columns)) <= most
    if len(columns) > most:
        columns[most - 2 : -1] = [np.full(height, "…")]
        headers[most - 2 : -1] = ["…"] if headers else []
    kept = (
        column.tolist() if height <= most else [*column[: most - 2], "…", column[-1]]
        for column in columns
    )
    cells = ([show(entry, _FIGURES) for entry in column] for column in kept)
    rows = tuple(zip(*cells, strict=True))
    return Given(name, "", tuple(headers), rows, "" if whole else size)
