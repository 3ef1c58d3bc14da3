"""A policy or overrides file, whose faults are reported with their lines."""

import re
import unicodedata
from collections.abc import Callable, Collection
from fractions import Fraction
from pathlib import Path
from typing import TypeVar

from grader.errors import InputError, did_you_mean
from grader.files.text import decode, read_bytes
from grader.files.yaml_tree import KeyPath, Tree, read_yaml

MAX_SETTINGS = 10 * 2**20
NUMBER = r"(?:\d{1,9}(?:[.,]\d{1,20}|/[1-9]\d{0,8})?|\.\d{1,20})"

T = TypeVar("T")


def read_number(text: str) -> Fraction:
    """Exactly 2, 0.5, 0,5 or 1/3. Raises ValueError."""
    if not re.fullmatch(NUMBER, text, re.ASCII):
        raise ValueError(f"'{text}' is not a number of 0 or more, such as 2, 0.5 or 1/3.")
    return Fraction(text.replace(",", "."))


class Settings:
    def __init__(self, path: Path, notices: list[str]) -> None:
        self.document = read_yaml(decode(read_bytes(Path(path), MAX_SETTINGS), path), path)
        self.notices = notices

    def at(self, place: KeyPath) -> Tree:
        tree = self.document.tree
        for key in place:
            assert isinstance(tree, dict)
            tree = tree[str(key)]
        return tree

    def fault(self, place: KeyPath, cause: str) -> InputError:
        return InputError(cause, self.document.file, self.document.line(*place))

    def entries(self, place: KeyPath) -> dict[str, KeyPath]:
        """The place of each entry of a mapping, by its key."""
        tree = self.at(place) or {}
        if not isinstance(tree, dict):
            raise self.fault(place, "lines of the form `name: value` are expected here.")
        return {unicodedata.normalize("NFC", key): (*place, key) for key in tree}

    def fields(self, place: KeyPath, allowed: Collection[str]) -> dict[str, KeyPath]:
        """As `entries`, for keys that we define: `Late penalty` is late_penalty."""
        spellings = {name.replace("_", ""): name for name in allowed}
        found: dict[str, KeyPath] = {}
        for key, inner in self.entries(place).items():
            name = spellings.get(re.sub(r"[\s_-]", "", key.lower()))
            if name is None:
                hint = did_you_mean(key, allowed)
                raise self.fault(inner, f"'{key}' is not one of {', '.join(allowed)}.{hint}")
            if found.setdefault(name, inner) != inner:
                raise self.fault(inner, f"'{name}' is given twice.")
        return found

    def value(self, place: KeyPath, read: Callable[[str], T]) -> T:
        text = self.at(place)
        if not isinstance(text, str):
            raise self.fault(place, f"'{place[-1]}' takes one value, on its own line.")
        try:
            return read(text.strip())
        except ValueError as error:
            raise self.fault(place, f"{place[-1]}: {error}") from None

    def is_known(self, name: str, place: KeyPath, known: Collection[str], what: str) -> bool:
        """One file may serve a whole course, so a name outside this run is only a notice."""
        if name not in known:
            # Suggestions are slow in a large class, and only the first few would be read.
            hint = did_you_mean(name, sorted(known)) if len(self.notices) < 10 else ""
            cause = f"there is no {what} '{name}' in this run, so this entry was not used.{hint}"
            self.notices.append(str(self.fault(place, cause)))
        return name in known
