"""The code cells of a Jupyter notebook."""

import json
import re
from dataclasses import dataclass
from typing import Any

from grader.errors import InputError
from grader.intake.code.limits import MAX_NOTEBOOK_VALUES

_OTHER_LANGUAGES = ("r", "julia", "matlab", "octave", "scala", "java", "c++")


@dataclass(frozen=True)
class Cell:
    number: int  # from 1, counting cells of every kind
    text: str
    is_test: bool  # supplied by nbgrader to test the cells above it


def read_cells(text: str, file: str) -> list[Cell]:
    """Raises InputError."""
    if sum(map(text.count, ",[{")) > MAX_NOTEBOOK_VALUES:
        limit = f"{MAX_NOTEBOOK_VALUES:,}"
        raise InputError(f"holds more than the limit of {limit} values. Clear its outputs.", file)
    try:
        notebook = json.loads(text, strict=False)
    except (ValueError, RecursionError):
        if "\n<<<<<<< " in text:
            raise InputError("is a notebook with an unresolved merge conflict.", file) from None
        cause = "is a damaged or truncated notebook. Save or download it again."
        raise InputError(cause, file) from None
    language = _at(notebook, "metadata", "kernelspec", "language")
    if isinstance(language, str) and language.lower() in _OTHER_LANGUAGES:
        raise InputError(f"is a notebook in {language}, and only Python can be marked.", file)
    cells = _at(notebook, "cells")
    if isinstance(sheets := _at(notebook, "worksheets"), list) and sheets:  # format 3
        cells = _at(sheets[0], "cells")
    if not isinstance(cells, list):
        raise InputError("is not a notebook: it has no list of cells.", file)
    return [
        Cell(number, _source(cell, number, file), _is_test(cell))
        for number, cell in enumerate(cells, 1)
        if _at(cell, "cell_type") == "code" and not _is_ignored(cell)
    ]


def _at(value: Any, *keys: str) -> Any:
    for key in keys:
        value = value.get(key) if isinstance(value, dict) else None
    return value


def _source(cell: Any, number: int, file: str) -> str:
    source = cell.get("source") or cell.get("input") or ""
    if isinstance(source, list) and all(isinstance(line, str) for line in source):
        source = "".join(source)
    if not isinstance(source, str):
        raise InputError(f"is a damaged notebook: cell {number} does not hold text.", file)
    # JSON can spell half of a character, which no output could then write.
    return re.sub(r"\r\n?", "\n", source.encode(errors="replace").decode())


def _is_ignored(cell: Any) -> bool:
    tags = _at(cell, "metadata", "tags")
    tagged = isinstance(tags, list) and "otter_ignore" in tags
    return tagged or _at(cell, "metadata", "otter", "ignore") is True


def _is_test(cell: Any) -> bool:
    flags = _at(cell, "metadata", "nbgrader")
    return bool(_at(flags, "grade")) and not _at(flags, "solution")
