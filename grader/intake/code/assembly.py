"""One program from the files that were chosen for an exercise."""

import ast
import posixpath
import re
from collections.abc import Collection, Iterator, Mapping

from grader.intake.code.library import Library
from grader.intake.code.script import Script
from grader.intake.code.statements import Statement
from grader.record.program import Broken, Program
from grader.record.result import Code, Note

_READS_FILES = re.compile(r"open|load|read|fromfile|fromtxt|Path|listdir|glob\b")
_NOT_DATA = (".py", ".ipynb", ".pdf", ".html", ".docx")
_MOST_NOTES = 20


def assemble(
    main: Script, elsewhere: Mapping[str, Script], withheld: Collection[str], library: Library
) -> tuple[Program, list[str]]:
    """The program, and the files that it is made of.

    A name that is defined `elsewhere` is imported from there, so that each file keeps its own
    helpers and globals. The `withheld` functions are left undefined.
    """
    modules = dict(library.helpers(main))
    statements = _statements(main, withheld)
    definitions = {name: found.code for name, found in main.definitions.items() if found.node}
    variables = {name: variable.where for name, variable in main.variables.items()}
    for name, script in elsewhere.items():
        module = next((known for known in modules if modules[known] is script), "")
        if not module:
            module = f"part_{len(modules) + 2}_of_the_work"
            modules = {**library.helpers(script), **modules, module: script}
        if name in script.variables and name not in script.definitions:
            where = variables[name] = script.variables[name].where
        elif script.definitions[name].node:
            definitions[name] = script.definitions[name].code
            where = definitions[name].where
        else:
            statements = [code for code in statements if code is not definitions.get(name)]
            definitions.pop(name, None)
            continue
        statements.append(Code(f"from {module} import {name}", where))
    scripts = list(dict.fromkeys([main, *modules.values()]))
    files = _data(scripts, library)
    imports = {name for script in scripts for name in _libraries(script)}
    program = Program(
        tuple(statements),
        {name: tuple(_statements(script, ())) for name, script in modules.items()},
        files,
        {name: code for name, code in definitions.items() if name not in withheld},
        tuple(
            part
            for script in reversed(scripts)
            for part in script.parts
            if isinstance(part, Broken) and part.defines not in withheld
        ),
        frozenset(name for name in imports if name.partition(".")[0] not in modules),
        variables,
        tuple(note for script in scripts for note in _few(list(_notes(script)))),
    )
    folder = posixpath.dirname(main.path)
    opened = [
        path
        for name in files
        if (path := posixpath.join(folder, name)) in library.files
        and any(posixpath.basename(name) in script.text for script in scripts)
    ]
    return program, [*dict.fromkeys(script.path for script in scripts), *opened]


def _statements(script: Script, withheld: Collection[str]) -> list[Code]:
    """All that compile, but for a starter's stub that would replace the written function."""
    dropped = [
        version.node
        for name, versions in script.versions.items()
        for version in versions
        if name in withheld or (version.is_stub and version is not script.definitions[name])
    ]
    left_out = set(map(id, dropped))
    sound = (part for part in script.parts if isinstance(part, Statement))
    return [part.code for part in sound if id(part.node) not in left_out]


def _libraries(script: Script) -> Iterator[str]:
    for node in script.imports:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif node.module and not node.level:
            yield node.module


def _data(scripts: list[Script], library: Library) -> dict[str, bytes]:
    if not any(_READS_FILES.search(script.text) for script in scripts):
        return {}
    folder = posixpath.join(posixpath.dirname(scripts[0].path), "")
    beside = {
        path.removeprefix(folder): data
        for path, data in library.files.items()
        if path.startswith(folder) and not path.lower().endswith(_NOT_DATA)
    }
    return {**beside, **scripts[0].data}


def _notes(script: Script) -> Iterator[Note]:
    yield from script.notes
    for part in script.parts:
        if isinstance(part, Broken):
            what = f"The definition of {part.defines}" if part.defines else "This statement"
            yield Note(f"{what} cannot be read, and was passed over. {part.cause}", part.where)
    for name, versions in script.versions.items():
        written = {id(version.part) for version in versions if not version.is_stub}
        if len(written) > 1:
            counted = script.definitions[name]
            which = "last" if counted is versions[-1] else "last complete"
            times = "twice" if len(written) == 2 else f"{len(written)} times"
            told = f"{name} is defined {times}. The {which} definition counts."
            yield Note(told, counted.code.where)


def _few(notes: list[Note]) -> list[Note]:
    if more := notes[_MOST_NOTES:]:
        return [*notes[:_MOST_NOTES], Note(f"There are {len(more):,} more notes.", more[0].where)]
    return notes
