"""A new user's way through the two guides, by running what they show."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import grader

DOCS = Path(__file__).parents[1] / "docs"
pytestmark = pytest.mark.skipif(not shutil.which("bash"), reason="the guides' commands need bash")


def blocks(page, *languages):
    text = (DOCS / page).read_text(encoding="utf-8")
    found = re.findall(r"^```(\w+)\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    return [(language, code) for language, code in found if language in languages]


def bash(script, folder):
    environment = {k: v for k, v in os.environ.items() if not k.startswith(("GRADER_S", "GITHUB"))}
    environment["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{environment['PATH']}"
    done = subprocess.run(
        ["bash", "-ec", script], cwd=folder, env=environment, capture_output=True, encoding="utf-8"
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_the_instructors_guide(tmp_path):
    commands = {"sh": "{}", "yaml": "cat > exercises/line.yaml <<'END'\n{}END\n"}
    commands["python"] = "python - <<'END'\n{}END\n"
    script = "".join(
        commands[kind].format(code) for kind, code in blocks("instructors.md", *commands)
    )
    printed = bash(script, tmp_path)
    assert "line: passed (20 variants)" in printed and "3 of 3 exercises passed" in printed
    assert "GRADER_SECRET is not set" not in printed
    assert "2 ready, 1 not answered" in printed
    assert "4 passed" in printed and "2 passed, 2 skipped" in printed
    results = json.loads((tmp_path / "course/results/results.json").read_text(encoding="utf-8"))
    assert [(r["student"], r["score"], r["max"]) for r in results["results"]] == [
        ("s01", 2, 4),
        ("s02", 0, 4),
    ]


def test_the_students_guide(tmp_path, monkeypatch):
    monkeypatch.delenv("GRADER_SECRET", raising=False)
    exercise, folder = tmp_path / "exercises/line.yaml", tmp_path / "submissions/me"
    exercise.parent.mkdir()
    exercise.write_text(blocks("instructors.md", "yaml")[0][1], encoding="utf-8")
    grader.handout(exercise, folder)
    shown = blocks("students.md", "yaml", "python", "sh", "text")
    answers, code, check, output, tests, cell = (text for _, text in shown)
    (folder / "line.yaml").write_text(answers, encoding="utf-8")
    (folder / "line.py").write_text(code, encoding="utf-8")
    assert bash(check, folder) == output
    assert "3 passed" in bash(tests, folder)
    notebook = json.loads((folder / "line.ipynb").read_text(encoding="utf-8"))
    assert "".join(notebook["cells"][-1]["source"]) == cell.strip()
    (result,) = grader.grade(exercise, folder.parent, tmp_path / "results").results
    assert result.score == result.max == 4
