"""Validation against the model, with each fault told in the author's terms."""

from pydantic import BaseModel, ValidationError

from grader.errors import ExerciseError, did_you_mean
from grader.files.yaml_tree import Document, KeyPath
from grader.spec.model import KEYS_AT_DEPTH, ExerciseSpec

_MAPPING = "must be a mapping of 'name: value' lines"
_CAUSES = {
    "dict_type": _MAPPING,
    "model_type": _MAPPING,
    "list_type": "must be a list",
    "string_type": "must be text; put quotes round it",
    "too_short": "must not be empty",
    "int_parsing": "must be a whole number",
    "float_parsing": "must be a number",
    "bool_parsing": "must be true or false",
}


def validate(document: Document) -> ExerciseSpec:
    if not isinstance(document.tree, dict):
        cause = "an exercise is a mapping with keys such as 'title', 'given' and 'questions'."
        raise ExerciseError(cause, document.file, 1)
    # A section left empty, or commented out, is no section.
    sections = {key: value for key, value in document.tree.items() if value != ""}
    try:
        return ExerciseSpec.model_validate(sections)
    except ValidationError as invalid:
        # A misspelt key also shows as a missing one, which says less.
        error = min(invalid.errors(), key=lambda error: error["type"] != "extra_forbidden")
    path = error["loc"]
    name = next(part for part in reversed(path) if isinstance(part, str))
    if error["type"] == "extra_forbidden":
        known = _model_at(path[:-1]).model_fields
        mend = did_you_mean(name, known) or f" The keys here are {', '.join(known)}."
        cause = f"unknown key '{name}'.{mend}"
    elif error["type"] == "missing":
        cause = f"'{name}' is missing" + (f" from '{path[-2]}'." if len(path) > 1 else ".")
    else:
        message = error["msg"].removeprefix("Value error, ").replace("Input should", "must")
        cause = f"'{name}' {_CAUSES.get(error['type'], message)}."
    raise ExerciseError(cause, document.file, document.line(*path))


def _model_at(path: KeyPath) -> type[BaseModel]:
    # Below 'questions' and 'mistakes' stands a name of the author's, so keys are at even depths.
    return KEYS_AT_DEPTH[str(path[::2][-1])] if path else ExerciseSpec
