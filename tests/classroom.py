"""Small courses for tests of the whole marking path."""

import json
import subprocess
import sys
import textwrap
from pathlib import Path

import grader

ROOT = Path(__file__).parent.parent
FOOTBALL = ROOT / "exercises" / "football.yaml"
RIGHT_CODE = (ROOT / "submissions" / "all-correct" / "football.py").read_text(encoding="utf-8")
RIGHT_ANSWERS = (ROOT / "submissions" / "all-correct" / "football.yaml").read_text(encoding="utf-8")
COMMAND = [sys.executable, "-m", "grader"]

# The mean of x is 3, so that `total` is 9.
SMALL = """
given:
  x: [1, 2, 6]
draw:
  values: normal(0, 3, shape=5)
questions:
  average: {ask: The mean?, answer: mean(x)}
  total: {ask: The sum?, answer: 3 * average}
  double:
    ask: Double it.
    implement: double(v)
    answer: 2 * v
    points: 2
    examples:
      - double([1.0, 2.0])
    tests:
      random: double(values)
"""
SMALL_RIGHT = {"ex.yaml": "average: 3\ntotal: 9\n", "ex.py": "def double(v):\n    return v + v\n"}


def write(folder, files):
    """`files` holds text by name, or the same again for a folder."""
    for name, content in files.items():
        path = folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            path.mkdir(exist_ok=True)
            write(path, content)
        else:
            path.write_text(textwrap.dedent(content).lstrip("\n"), encoding="utf-8")


class Course:
    """`exercise` is a file, or the text of ex.yaml."""

    def __init__(self, folder, exercise, students):
        self.folder, self.submissions, self.out = folder, folder / "class", folder / "results"
        self.exercise = exercise if isinstance(exercise, Path) else folder / "course" / "ex.yaml"
        if not isinstance(exercise, Path):
            write(folder, {"course/ex.yaml": exercise})
        write(self.submissions, students)

    def grade(self, **options):
        options = {"jobs": 1, **options}
        self.run = grader.grade(self.exercise, self.submissions, self.out, **options)
        return {result.student: result for result in self.run.results}

    def command(self, *options):
        paths = [self.exercise, self.submissions, "--out", self.out]
        return [*COMMAND, "grade", *map(str, paths), *options]

    def call(self, *options, **settings):
        return subprocess.run(self.command(*options), capture_output=True, text=True, **settings)

    def stored(self):
        return json.loads((self.out / "results.json").read_text(encoding="utf-8"))

    def scores(self):
        return {entry["student"]: entry["score"] for entry in self.stored()["results"]}

    def page(self, student):
        page = self.out / "feedback" / student / f"{self.exercise.stem}.html"
        return page.read_text(encoding="utf-8")

    def published(self):
        return contents(self.out, without=".grader")


def contents(folder, without=None):
    files = (path for path in folder.rglob("*") if path.is_file() and without not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def questions(result):
    return {question.id: question for question in result.questions}


def mark_each(folder, exercise, texts, suffix, **options):
    """The questions of each of several submissions that are one file each, by its text."""
    stem = exercise.stem if isinstance(exercise, Path) else "ex"
    texts = list(texts)
    students = {f"s{i:04}": {stem + suffix: text} for i, text in enumerate(texts)}
    results = Course(folder, exercise, students).grade(**options)
    return {text: questions(results[name]) for text, name in zip(texts, students, strict=True)}
