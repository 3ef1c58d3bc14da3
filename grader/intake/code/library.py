"""A submission's code files, each read at most once, and the imports that join them."""

import ast
import posixpath
import sys
from collections.abc import Iterator

from grader.errors import InputError
from grader.intake.code.limits import Effort
from grader.intake.code.script import Script, read_script
from grader.record.work import Files

_LIBRARIES = {*sys.stdlib_module_names, "numpy", "scipy", "pandas", "matplotlib", "sklearn"}


class Library:
    def __init__(self, files: Files) -> None:
        self.files = files
        self.faults: dict[str, InputError] = {}
        self._effort = Effort()
        self._scripts: dict[str, Script] = {}
        self._helpers: dict[Script, dict[str, Script]] = {}
        self._by_last_name: dict[str, list[str]] = {}
        for path in sorted(files, key=lambda path: (path.count("/"), path)):
            if path.endswith(".py"):
                name = posixpath.basename(path.removesuffix(".py").removesuffix("/__init__"))
                self._by_last_name.setdefault(name, []).append(path)

    def script(self, path: str) -> Script | None:
        """None where the file cannot be read, with the cause in `faults`."""
        if path not in self._scripts and path not in self.faults:
            try:
                self._scripts[path] = read_script(path, self.files[path], self._effort)
            except InputError as error:
                self.faults[path] = error
        return self._scripts.get(path)

    def helpers(self, main: Script) -> dict[str, Script]:
        """The student's modules that a script imports, directly or not, by dotted name."""
        if main not in self._helpers:
            found = self._helpers[main] = {}
            waiting = [("", main)]
            while waiting:
                importer, script = waiting.pop()
                for name in imported_names(script, importer):
                    if name not in found and (helper := self._module(name, main)):
                        found[name] = helper
                        waiting.append((name, helper))
        return self._helpers[main]

    def _module(self, name: str, main: Script) -> Script | None:
        """The file beside the main one, or else the only one of that name."""
        stem = name.replace(".", "/")
        endings = (f"{stem}/__init__.py", f"{stem}.py")
        if written := main.written.get(endings[0]) or main.written.get(endings[1]):
            return written
        paths = self._by_last_name.get(name.rpartition(".")[2], ())
        fits = [p for p in paths if p != main.path and f"/{p}".endswith(_slashed(endings))]
        if not fits or name.partition(".")[0] == "numpy":
            return None
        folder = posixpath.dirname(main.path)
        if beside := [p for end in endings if (p := posixpath.join(folder, end)) in fits]:
            return self.script(beside[0])
        # The student's own machine found it, through sys.path or the folder that it ran from.
        if name.partition(".")[0] in _LIBRARIES or len({self.files[p] for p in fits}) > 1:
            return None
        return self.script(fits[0])


def imported_names(script: Script, own_name: str) -> Iterator[str]:
    """Every dotted name that the script's imports may load as a module."""
    package = own_name if script.path.endswith("__init__.py") else own_name.rpartition(".")[0]
    for node in script.imports:
        base = absolute_module(node, package) if isinstance(node, ast.ImportFrom) else ""
        for alias in node.names:
            parts = [part for part in f"{base}.{alias.name}".split(".") if part not in ("", "*")]
            yield from (".".join(parts[:end]) for end in range(1, min(len(parts), 30) + 1))


def absolute_module(node: ast.ImportFrom, package: str) -> str:
    parts = package.split(".") if node.level else []
    kept = parts[: max(len(parts) - node.level + 1, 0)]
    return ".".join(filter(None, [*kept, node.module]))


def _slashed(endings: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"/{ending}" for ending in endings)
