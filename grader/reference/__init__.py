"""The reference engine. Every function of every topic is an attribute of this package."""

import pkgutil
from importlib import import_module
from types import ModuleType
from typing import Any

from grader.reference import topics
from grader.reference.declare import Mistake, NoSingleAnswer, NotUnique, Reference, reference
from grader.reference.steps import Formula, Plot, Series, Table, Text, added, factor, table, tex

__all__ = [
    "FUNCTIONS",
    "Formula",
    "Mistake",
    "NoSingleAnswer",
    "NotUnique",
    "Plot",
    "Reference",
    "Series",
    "Table",
    "Text",
    "added",
    "declared_in",
    "factor",
    "reference",
    "table",
    "tex",
]


def declared_in(module: ModuleType) -> dict[str, Reference[..., Any]]:
    """The reference functions that a module defines itself."""
    return {
        value.name: value
        for value in vars(module).values()
        if isinstance(value, Reference) and value.compute.__module__ == module.__name__
    }


FUNCTIONS: dict[str, Reference[..., Any]] = {
    name: function
    for topic in pkgutil.iter_modules(topics.__path__)
    for name, function in declared_in(import_module(f"{topics.__name__}.{topic.name}")).items()
}


def __getattr__(name: str) -> Reference[..., Any]:
    if name not in FUNCTIONS:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return FUNCTIONS[name]
