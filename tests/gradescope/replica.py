"""Gradescope's folder layout, in which an autograder's own scripts are run."""

import json
import os
import shlex
import subprocess
import sys
import zipfile
from html.parser import HTMLParser
from pathlib import Path

ROOT = Path(__file__).parent.parent.parent
FOOTBALL = ROOT / "exercises/football.yaml"
RIGHT = {
    name: (ROOT / "submissions/all-correct" / name).read_text(encoding="utf-8")
    for name in ("football.py", "football.yaml")
}
PLAIN_TAGS = {"p", "br", "pre", "strong", "h3", "h4"}


class Replica:
    def __init__(self, root, autograder):
        self.root = root
        with zipfile.ZipFile(autograder) as archive:
            for entry in archive.infolist():
                Path(archive.extract(entry, root / "source")).chmod(entry.external_attr >> 16)
        (root / "run_autograder").write_bytes((root / "source/run_autograder").read_bytes())
        (root / "run_autograder").chmod(0o755)
        self.env = {k: v for k, v in os.environ.items() if not k.startswith("GRADER")}
        self.env["AUTOGRADER_ROOT"] = str(root)

    def borrow_python(self):
        """In place of setup.sh, which installs packages."""
        script(self.root / "venv/bin/python", f'exec {shlex.quote(sys.executable)} "$@"')
        return self

    def submit(self, files, users=("ann@example.org",), at="2026-03-04T09:00:00.000000-08:00"):
        subprocess.run(["rm", "-rf", self.root / "submission", self.root / "results"], check=True)
        for folder in ("submission", "results"):
            (self.root / folder).mkdir()
        for name, text in files.items():
            (self.root / "submission" / name).write_text(text, encoding="utf-8")
        users = [{"id": 1, "name": "Ann", "email": email} for email in users]
        metadata = {"id": 1, "created_at": at, "users": users, "previous_submissions": []}
        (self.root / "submission_metadata.json").write_text(json.dumps(metadata))
        return self

    def start(self, **env):
        with open(self.root / "results/stdout", "w") as log:
            command = [self.root / "run_autograder"]
            env = self.env | env
            return subprocess.Popen(command, cwd=self.root, env=env, stdout=log, stderr=log)

    def run(self, **env):
        assert self.start(**env).wait() == 0
        return self.results()

    @property
    def log(self):
        return (self.root / "results/stdout").read_text(encoding="utf-8")

    def results(self):
        """results.json, held to Gradescope's format."""
        results = json.loads((self.root / "results/results.json").read_text(encoding="ascii"))
        assert results["score"] >= 0 and results["stdout_visibility"] == "hidden"
        for test in results.get("tests", ()):
            assert 0 <= test["score"] <= test["max_score"]
            assert test["status"] in ("passed", "failed") and isinstance(test["number"], str)
            assert (test["visibility"], test["output_format"]) == (results["visibility"], "html")
            assert tags(test["output"] + results["output"]) <= PLAIN_TAGS
        return results


def script(path, body):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{body}\n")
    path.chmod(0o755)


def tags(html):
    found, parser = set(), HTMLParser()
    parser.handle_starttag = lambda tag, attributes: found.update([tag, *attributes])
    parser.feed(html)
    return found


def by_name(results):
    return {test["name"]: test for test in results["tests"]}


def prying(paths):
    """A football.py that prints what it can do with each of these files of the replica."""
    return f"""
def mse(X, y, w, b):
    for path in {[str(path) for path in paths]!r}:
        for mode in ("rb", "ab"):
            try:
                open(path, mode).close()
                print("OPENED")
            except PermissionError:
                print("refused")
"""
