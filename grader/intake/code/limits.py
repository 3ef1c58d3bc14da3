"""Bounds on the work that reading one student's code can take."""

from grader.errors import InputError

MAX_CODE = 1_000_000  # characters in one file, not counting a notebook's outputs and text
MAX_CODE_FILES = 300
MAX_STATEMENTS = 20_000
MAX_NOTEBOOK_VALUES = 5_000_000
# What the code may open, which is copied for each process that runs it.
MAX_DATA_FILES = 500
MAX_DATA_BYTES = 64 * 2**20
# For a whole submission, in characters. Each line counts for a few more, and code that does not
# compile counts again each time that it is searched for the end of a statement.
MAX_EFFORT = 4_000_000
_LINE = 20


class Effort:
    def __init__(self) -> None:
        self._left = MAX_EFFORT

    def spend(self, characters: int, lines: int, file: str) -> None:
        self._left -= characters + _LINE * lines
        if self._left < 0:
            raise InputError("takes the submission past the limit on code to be read.", file)
