"""The instructor's page about a whole run."""

import base64
import hashlib
from collections.abc import Iterator
from urllib.parse import quote

from markupsafe import Markup

from grader.record.result import Result
from grader.record.run import Run
from grader.report.inert import clipped, escaped
from grader.report.review import Concern, to_review
from grader.report.statistics import FEWEST_TO_CORRELATE, Statistics, statistics
from grader.report.templating import asset, render
from grader.report.words import listed, percent, points


def _remarks(result: Result) -> str:
    if not result.handed_in and not result.problem:
        return "Not handed in"
    if result.problem:
        return "Could not be marked"
    lost = [a.id for a in result.questions if a.verdict not in ("correct", "pending", "error")]
    remarks = [listed(lost)] if lost else []
    if not result.settled:
        remarks.append("not final")
    if result.late:
        remarks.append("late")
    return "; ".join(remarks)


def _rows(
    exercises: list[Statistics], links: dict[tuple[str, str], str], flagged: set[tuple[str, str]]
) -> Iterator[str]:
    """The table's rows. There can be tens of thousands, too many for a template."""
    for number, exercise in enumerate(exercises):
        title = f"<td>{escaped(exercise.exercise)}</td>" if len(exercises) > 1 else ""
        out_of = points(exercise.out_of)
        for result, mark in zip(exercise.results, exercise.marks, strict=True):
            key = (result.student, result.exercise)
            who = escaped(result.student)
            if key in links:
                who = f'<a href="{links[key]}">{who}</a>'
            if result.identity.name not in ("", result.student):
                who += f" <small>{escaped(clipped(result.identity.name, 100))}</small>"
            share = mark / (exercise.out_of or 1)
            flag = "<b>⚑ Needs a look</b> " if key in flagged else ""
            absent = "" if result.handed_in or mark else " data-absent"
            yield (
                f'<tr data-exercise="{number}"{absent}><td>{who}</td>{title}'
                f'<td data-value="{share:.6f}">{points(mark)} / {out_of} '
                f"<small>{percent(share)}</small></td>"
                f"<td>{flag}{escaped(_remarks(result))}</td></tr>\n"
            )


def _flagged(review: dict[str, list[Concern]]) -> set[tuple[str, str]]:
    return {
        (concern.student, exercise)
        for concerns in review.values()
        for concern in concerns
        for exercise in concern.exercises
    }


def class_page(run: Run) -> str:
    exercises, review = statistics(run), to_review(run)
    links = {key: quote(path.encode("utf-8", "surrogatepass")) for key, path in run.pages.items()}
    students = dict.fromkeys(result.student for result in run.results)
    present = {result.student for result in run.results if result.handed_in}
    script = asset("table.js")
    return render(
        "class.html",
        run=run,
        exercises=exercises,
        busiest=max(exercises, key=lambda exercise: exercise.handed_in, default=None),
        review=review,
        links=links,
        students=len(students),
        handed_in=sum(exercise.handed_in for exercise in exercises),
        absent=[student for student in students if student not in present],
        rows=Markup("".join(_rows(exercises, links, _flagged(review)))),
        fewest_to_correlate=FEWEST_TO_CORRELATE,
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
    )
