"""What graders put in a notebook to check and export it. It is no part of the student's work."""

import ast
import re

from grader.intake.code.bindings import bound
from grader.intake.code.statements import Part, Statement

_PACKAGES = {"otter", "grader", "nbgrader", "client", "okpy", "gofer"}
_OBJECTS = {"otter", "grader", "ok"}
_ACTIONS = {"Notebook", "check", "check_all", "export", "to_pdf", "grade", "auth", "submit"}
_MENTION = re.compile(r"otter|grader|client\.api|okpy|gofer")


def without_scaffolding(parts: list[Part]) -> list[Part]:
    if not any(_MENTION.search(part.code.source) for part in parts):
        return parts
    imported = {name for part in parts for name in _imported(part)}
    kept = [part for part in parts if not _is_action(part, imported)]
    # An import stays if the student's own code needs it.
    rest = (part.code.source for part in kept if not _imported(part))
    words = set(re.findall(r"\w+", "\n".join(rest)))
    return [part for part in kept if not (names := _imported(part)) or names & words]


def without_tests(parts: list[Part], own_names: set[str]) -> list[Part]:
    """Of a test cell, only what later cells might need, and nothing that undoes the student's."""
    needed = ast.Import | ast.ImportFrom | ast.FunctionDef | ast.Assign
    sound = (part for part in parts if isinstance(part, Statement))
    return [p for p in sound if isinstance(p.node, needed) and not bound(p.node) & own_names]


def _imported(part: Part) -> set[str]:
    match part:
        case Statement(node=ast.Import(names)) if all(name.name in _PACKAGES for name in names):
            return {name.asname or name.name for name in names}
        case Statement(node=ast.ImportFrom(str(module), names)) if module.partition(".")[
            0
        ] in _PACKAGES and all(name.name in _ACTIONS for name in names):
            return {name.asname or name.name for name in names}
    return set()


def _is_action(part: Part, imported: set[str]) -> bool:
    match part:
        case Statement(node=ast.Expr(ast.Call(called)) | ast.Assign(value=ast.Call(called))):
            match called:
                case ast.Attribute(ast.Name(owner), action):
                    return action in _ACTIONS and (owner in _OBJECTS or owner in imported)
                case ast.Name(action):
                    return action in _ACTIONS and action in imported
    return False
