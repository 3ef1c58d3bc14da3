"""results.json, written and read back."""

import json
from collections.abc import Iterator
from fractions import Fraction
from functools import lru_cache
from pathlib import Path
from typing import Any

from grader.errors import InputError
from grader.record.result import (
    Diagnosis,
    Identity,
    Lateness,
    Location,
    Note,
    Override,
    Provenance,
    QuestionResult,
    Result,
)
from grader.record.run import Change, Run
from grader.version import __version__

FORMAT = 1

Json = dict[str, Any]


def results_json(run: Run) -> Iterator[str]:
    """The file in pieces, with one result on each line."""
    head = {
        "format": FORMAT,
        "grader": __version__,
        "feedback": run.feedback,
        "exercises": run.titles,
        "unprotected": run.unprotected,
        "notices": run.notices,
        "changes": [
            _fields(change) | {"before": _number(change.before), "after": _number(change.after)}
            for change in run.changes
        ],
    }
    yield json.dumps(head, indent=1).removesuffix("\n}") + ',\n "results": ['
    for index, result in enumerate(run.results):
        page = run.pages[result.student, result.exercise]
        yield ("," if index else "") + "\n" + json.dumps(encode(result) | {"page": page})
    yield "\n]}\n"


def read_run(path: Path) -> Run:
    """Read results.json, or that of a results folder."""
    path = path / "results.json" if path.is_dir() else path
    pages: dict[tuple[str, str], str] = {}

    def revived(entry: Json) -> Json | Result:
        # One at a time, so that a cohort's dictionaries are never all in memory.
        if not (isinstance(entry.get("provenance"), dict) and "page" in entry):
            return entry
        pages[entry["student"], entry["exercise"]] = entry["page"]
        return decode(entry)

    try:
        stored = json.loads(path.read_bytes(), object_hook=revived)
        if stored["format"] > FORMAT:
            raise InputError(f"was written by a later grader, {stored['grader']}.", path)
        if not all(isinstance(result, Result) for result in stored["results"]):
            raise ValueError
        return Run(
            tuple(stored["results"]),
            stored["exercises"],
            pages,
            stored["feedback"],
            tuple(stored["unprotected"]),
            tuple(stored["notices"]),
            tuple(map(_change, stored["changes"])),
        )
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}. Run 'grader grade'.", path) from None
    except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
        raise InputError("is damaged, or was not written by 'grader grade'.", path) from None


def encode(result: Result) -> Json:
    """All of a result but what only its own page shows."""
    late = result.late
    return {
        "student": result.student,
        "exercise": result.exercise,
        "score": _number(result.score),
        "max": _number(result.max),
        "settled": result.settled,
        "handed_in": result.handed_in,
        "questions": {question.id: _encode_question(question) for question in result.questions},
        "feedback": result.feedback,
        "problem": result.problem,
        "notes": [_encode_note(note) for note in result.notes],
        "attention": result.attention,
        "unused_files": result.unused_files,
        "late": late and {"penalty": _number(late.penalty), "text": late.text},
        "identity": _fields(result.identity),
        "provenance": _fields(result.provenance),
    }


def decode(entry: Json) -> Result:
    late, provenance = entry["late"], entry["provenance"]
    return Result(
        entry["student"],
        entry["exercise"],
        tuple(_decode_question(*pair) for pair in entry["questions"].items()),
        entry["feedback"],
        entry["problem"],
        entry["handed_in"],
        tuple(map(_decode_note, entry["notes"])),
        tuple(entry["attention"]),
        tuple(entry["unused_files"]),
        late and Lateness(_fraction(late["penalty"]), late["text"]),
        Identity(**entry["identity"]),
        Provenance(**provenance | {"unprotected": tuple(provenance["unprotected"])}),
    )


def _encode_question(answer: QuestionResult) -> Json:
    override = answer.override
    optional = {
        "message": answer.message,
        "diagnoses": [_fields(diagnosis) for diagnosis in answer.diagnoses],
        "notes": [_encode_note(note) for note in answer.notes],
        "where": _encode_place(answer.where),
        "override": override and _fields(override) | {"score": _number(override.score)},
        "typed": answer.typed,
        "read_as": answer.read_as,
        "carried_from": answer.carried_from,
    }
    return {
        "verdict": answer.verdict,
        "score": _number(answer.score),
        "max": _number(answer.max),
        "mistake": answer.mistake,
        **{name: value for name, value in optional.items() if value},
    }


def _decode_question(name: str, entry: Json) -> QuestionResult:
    get = entry.get
    override = get("override")
    return QuestionResult(
        name,
        entry["verdict"],
        _fraction(entry["score"]),
        _fraction(entry["max"]),
        get("message", ""),
        tuple(Diagnosis(**each) for each in entry["diagnoses"]) if "diagnoses" in entry else (),
        tuple(map(_decode_note, entry["notes"])) if "notes" in entry else (),
        _decode_place(get("where")),
        override and Override(**override | {"score": _fraction(override["score"])}),
        get("typed"),
        get("read_as"),
        tuple(get("carried_from", ())),
    )


def _encode_note(note: Note) -> Json:
    return {"text": note.text, "where": _encode_place(note.where)}


def _decode_note(entry: Json) -> Note:
    return Note(entry["text"], _decode_place(entry["where"]))


def _encode_place(where: Location | None) -> Json | None:
    return {"file": where.file, "line": where.line, "cell": where.cell} if where else None


def _decode_place(entry: Json | None) -> Location | None:
    return _location(entry["file"], entry["line"], entry["cell"]) if entry else None


_location = lru_cache(maxsize=4096)(Location)


def _change(entry: Json) -> Change:
    marks = _fraction(entry["before"]), _fraction(entry["after"])
    return Change(entry["student"], entry["exercise"], *marks, tuple(entry["questions"]))


def _fields(record: Any) -> Json:
    return {name: getattr(record, name) for name in record.__slots__}


def _number(points: Fraction) -> int | float:
    return points.numerator if points.denominator == 1 else float(points)


@lru_cache(maxsize=1024)
def _fraction(number: float) -> Fraction:
    """0.3333333333333333 is a third again, so that three of them make one."""
    simple = Fraction(number).limit_denominator(10**6)
    return simple if float(simple) == number else Fraction(repr(number))
