"""What each file of a submission holds for each exercise, before any is chosen."""

import re
from collections.abc import Hashable, Mapping, Sequence
from functools import lru_cache

from grader.errors import InputError
from grader.intake.answers import AnswerFile, read_answers
from grader.intake.code.library import Library
from grader.intake.code.script import Script
from grader.intake.file_names import Kind, Naming, kind_of, namings
from grader.intake.question_ids import QuestionIds
from grader.record.work import Files, Wanted

MAX_ANSWER_FILES = 200
_LOOKS_LIKE_CODE = re.compile(rb'^def \w+\(.*:|\A\s*\{\s*"(?:cells|nbformat)"', re.MULTILINE)
_SNIFFED = 100_000

question_ids = lru_cache(maxsize=256)(QuestionIds)


class Survey:
    def __init__(self, files: Files, wanted: Sequence[Wanted]) -> None:
        self.files = files
        self.wanted = wanted
        self.library = Library(files)
        self.naming = {path: namings(path, wanted) for path in files}
        self.kinds = {path: self._kind(path) for path in files}
        # The likeliest are read first, so that a limit on effort falls on the others.
        paths = sorted(
            files, key=lambda p: (-max(self.naming[p].values(), default=0), p.count("/"), p)
        )
        code = [path for path in paths if self.kinds[path] in ("code", "text")]
        read = (self.library.script(p) for p in code if self._may_be_code(p))
        self.scripts = {script.path: script for script in read if script}
        self.faults = self.library.faults
        self.sheets: dict[str, dict[str, AnswerFile]] = {each.exercise: {} for each in wanted}
        for count, path in enumerate(p for p in paths if self.kinds[p] in ("answers", "text")):
            if count < MAX_ANSWER_FILES:
                self._read_answers(path)
            else:
                cause = f"is past the limit of {MAX_ANSWER_FILES} files that could hold answers."
                self.faults[path] = InputError(cause, path)

    def names_exercise(self, path: str, wanted: Wanted) -> Naming:
        return self.naming[path][wanted.exercise]

    def names_only_others(self, path: str, wanted: Wanted) -> bool:
        return not self.names_exercise(path, wanted) and any(self.naming[path].values())

    def variables(self, script: Script, wanted: Wanted) -> dict[str, str]:
        """The variable that answers each typed question. Its exact id beats another spelling."""
        ids = question_ids(wanted)
        found = {
            question: name
            for name in script.variables
            if (question := ids.find(name))
            and (name == question or name not in (*script.definitions, *wanted.functions))
        }
        return found | {name: name for name in wanted.typed if name in script.variables}

    def written(self, script: Script, wanted: Wanted) -> list[str]:
        defined = script.definitions
        return [name for name in wanted.functions if name in defined and not defined[name].is_stub]

    def meant_for(
        self, wanted: Wanted, evidence: Mapping[str, Mapping[str, frozenset[Hashable]]]
    ) -> tuple[list[str], dict[str, list[str]]]:
        """The files with work for an exercise, and the rivals with as good a claim on each.

        `evidence` is what each exercise finds in each file. Exercises may share ids, so a file
        belongs to another that accounts for all of it, and that it names or fits better.
        """
        paths, shared = [], {}
        for path, found in evidence[wanted.exercise].items():
            own = self.names_exercise(path, wanted)
            rivals = [
                other
                for other in self.wanted
                if other is not wanted
                and found <= evidence[other.exercise].get(path, frozenset())
                and self._claim(path, other, evidence) >= self._claim(path, wanted, evidence)
            ]
            if any(
                self._claim(path, other, evidence) > self._claim(path, wanted, evidence)
                or (not own and found < evidence[other.exercise][path])
                for other in rivals
            ):
                continue
            paths.append(path)
            if rivals:
                shared[path] = [other.exercise for other in rivals]
        return paths, shared

    def _claim(
        self, path: str, wanted: Wanted, evidence: Mapping[str, Mapping[str, object]]
    ) -> int:
        """An exercise that has a file of its own has less claim on one that names none."""
        has_own = any(self.names_exercise(other, wanted) for other in evidence[wanted.exercise])
        return self.names_exercise(path, wanted) or -has_own

    def _kind(self, path: str) -> Kind:
        exact = Naming.EXACT in self.naming[path].values()
        return "handout" if exact and _is_sheet(path, self.files[path]) else kind_of(path)

    def _may_be_code(self, path: str) -> bool:
        if self.kinds[path] == "code":
            return True
        return bool(_LOOKS_LIKE_CODE.search(self.files[path][:_SNIFFED].replace(b"\0", b"")))

    def _read_answers(self, path: str) -> None:
        for wanted in self.wanted:
            if wanted.typed and path not in self.faults:
                try:
                    sheet = read_answers(path, self.files[path], wanted, self.wanted)
                except InputError as error:
                    self.faults[path] = error
                else:
                    self.sheets[wanted.exercise][path] = sheet


def _is_sheet(path: str, data: bytes) -> bool:
    """The handout's page, and not a notebook that was exported under the same name."""
    return path.endswith(".html") and b"jp-Notebook" not in data and b"code_cell" not in data
