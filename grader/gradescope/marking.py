"""Marking the one submission in Gradescope's container."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from grader.batch.job import Done, Job, Task
from grader.course.policy import Adjustment, Policy
from grader.gradescope.assignment import Assignment
from grader.gradescope.results import Marked
from grader.gradescope.submitter import Submitter
from grader.intake.archives import read_files
from grader.intake.entries import DiskEntry
from grader.mark.classmates import Prints
from grader.record.result import Identity, Result
from grader.record.work import Files, Refused, Source
from grader.report.results_json import decode
from grader.sandbox.runner import Runner
from grader.solver.key import Key
from grader.solver.sheet import make_sheet


@dataclass(frozen=True)
class _KeepingJob(Job):
    """The usual job, which here also keeps what a page is made from."""

    kept: dict[str, Marked] = field(default_factory=dict)

    def _done(
        self, task: Task, key: Key, result: Result, prints: Prints, solutions: bool = True
    ) -> Done:
        done = super()._done(task, key, result, prints, solutions)
        solved = solutions and self.feedback == "full" and result.handed_in
        whole = replace(decode(done.entry), questions=result.questions)
        self.kept[result.exercise] = Marked(make_sheet(key, solutions=solved), whole)
        return done


def mark(assignment: Assignment, by: Submitter, folder: Path, runner: Runner) -> Iterator[Marked]:
    """Each exercise as soon as it is marked."""
    files: Files
    try:
        files, refusal = read_files([("", DiskEntry(str(folder), "folder", frozenset()))]), ""
    except Refused as refused:
        files, refusal = {}, str(refused)
    job = _KeepingJob(assignment.solvers, assignment.feedback, ())
    members = by.students if len(by.students) > 1 else ()
    for exercise in assignment.solvers:
        adjustments = {exercise: _adjustment(assignment.policy, by, exercise)}
        task = Task(by.students[0], files, adjustments, Identity(), members, refusal=refusal)
        job.run(task, runner)
        yield job.kept[exercise]


def _adjustment(policy: Policy, by: Submitter, exercise: str) -> Adjustment:
    """A group shares one score, so it has the latest of its members' deadlines."""
    deadline = policy.deadlines.get(exercise)
    if deadline is None:
        return Adjustment()
    student = max(by.students, key=lambda each: deadline.extensions.get(each, deadline.due))
    return policy.adjustment(Source(student, dict, submitted=by.submitted), exercise)
