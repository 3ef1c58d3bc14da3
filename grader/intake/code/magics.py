"""IPython's additions to Python. None of them is ever run."""

import re

# Cell magics that only watch their body, which is still the student's Python.
WRAPPERS = frozenset({"time", "timeit", "capture", "prun", "debug", "memit", "snakeviz"})

_MAGIC = re.compile(
    r"(?:[\w, ]{1,200}= *)?(?:!(?!=)|%{1,2}[A-Za-z])"
    r"|\?{1,2}[\w.]|[\w.]{1,200}\?{1,2}\s*$"
    r"|(?:pip3?|conda|mamba) +(?:un)?install\b"
)
_TIMED = re.compile(r"%time +(?=\S)")
_TIMED_VALUE = re.compile(r"^([\w, ]{1,200}= *)%time +(?=\S)")
_RUN = re.compile(r"%run +(?:-i +)?(?:\./)?([^\W\d]\w*)(?:\.py)?\s*$")


def as_python(line: str) -> str | None:
    """What stands for a line that begins a statement, or None if it is not a magic."""
    text = line.lstrip()
    if not _MAGIC.match(text):
        return None
    indent = line[: len(line) - len(text)]
    if timed := _TIMED.match(text):
        return indent + text[timed.end() :]
    if _TIMED_VALUE.match(text):
        return indent + _TIMED_VALUE.sub(r"\1", text)
    if (run := _RUN.match(text)) and not indent:
        return f"from {run[1]} import *"
    return f"{indent}pass  # {text}"


def is_shell(line: str) -> bool:
    return "!" in line or "install" in line
