"""The names that statements bind, without running them."""

import ast
from collections.abc import Iterator
from typing import TypeAlias

Function: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef
_BLOCKS = ("body", "handlers", "orelse", "finalbody", "cases")


def flatten(node: ast.AST, *, into_definitions: bool = False) -> Iterator[ast.AST]:
    """A statement and those within it, in order. Expressions are not entered."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        yield node
        if into_definitions or not isinstance(node, Function | ast.ClassDef):
            for block in reversed(_BLOCKS):
                waiting += reversed(getattr(node, block, ()))


def targets(node: ast.AST) -> list[ast.expr]:
    """What one statement assigns to, with tuples taken apart."""
    match node:
        case ast.Assign():
            waiting = list(node.targets)
        case ast.AnnAssign(value=None):
            return []
        case ast.AnnAssign() | ast.AugAssign() | ast.For():
            waiting = [node.target]
        case ast.With():
            waiting = [item.optional_vars for item in node.items if item.optional_vars]
        case _:
            return []
    found = []
    while waiting:
        match target := waiting.pop():
            case ast.Tuple(items) | ast.List(items):
                waiting += items
            case ast.Starred(item):
                waiting.append(item)
            case _:
                found.append(target)
    return found


def assigned(node: ast.AST) -> list[str]:
    return [target.id for target in targets(node) if isinstance(target, ast.Name)]


def bound(statement: ast.AST) -> set[str]:
    """The variables and functions that a top-level statement may set."""
    names = (
        [node.name] if isinstance(node, Function) else assigned(node) for node in flatten(statement)
    )
    return set().union(*names)


def is_stub(node: ast.AST) -> bool:
    """Whether this is a function that still holds only a docstring and a placeholder."""
    return isinstance(node, Function) and all(map(_is_placeholder, node.body))


def is_blank(value: ast.expr | None) -> bool:
    return value is None or (isinstance(value, ast.Constant) and value.value in (None, ..., ""))


def _is_placeholder(node: ast.stmt) -> bool:
    match node:
        case ast.Pass() | ast.Expr(ast.Constant()):
            return True
        case ast.Raise(ast.Name(error) | ast.Call(ast.Name(error))):
            return error in ("NotImplementedError", "NotImplemented")
        case ast.Return(value):
            return is_blank(value)
    return False
