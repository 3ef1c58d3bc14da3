"""No mark is lost, none goes stale, and nobody's file is touched."""

import errno
import hashlib
import os
import shutil
import signal
import subprocess
import sys
import time

import psutil
import pytest

import grader
from grader.batch import folder as folder_module
from grader.batch import job
from grader.batch.folder import ResultsFolder, folder_names
from grader.cli import main
from tests.classroom import SMALL, SMALL_RIGHT, Course, contents, write

WRONG = {"ex.yaml": "average: 4\ntotal: 1\n"}
SLOW = {**SMALL_RIGHT, "ex.py": "import time\ntime.sleep(0.15)\n" + SMALL_RIGHT["ex.py"]}
posix = pytest.mark.skipif(sys.platform != "linux", reason="sends signals and forks")


@pytest.fixture
def course(tmp_path):
    return Course(tmp_path, SMALL, {"ann": SMALL_RIGHT, "bob": WRONG})


def test_every_submission_ends_with_a_row(tmp_path):
    students = {"ann": SMALL_RIGHT, "empty": {}, "scan": {"ex.pdf": "%PDF-1.7"}}
    course = Course(tmp_path, SMALL, {**students, "cut": {"ex.ipynb": '{"cells": [{"sour'}})
    before = contents(course.submissions)
    results = course.grade()
    assert course.scores() == {"ann": 4, "cut": 0, "empty": 0, "scan": 0}
    assert results["scan"].problem and results["cut"].problem and not results["empty"].handed_in
    assert contents(course.submissions) == before


def test_a_result_records_what_it_was_made_from(course):
    made_from = course.grade()["ann"].provenance
    assert made_from.files == {
        name: hashlib.sha256(data).hexdigest()
        for name, data in contents(course.submissions / "ann").items()
    }
    inner = hashlib.sha256(course.exercise.read_bytes()).digest()
    assert made_from.exercise == hashlib.sha256(inner).hexdigest()
    assert made_from.grader == grader.__version__


def test_marks_are_the_same_for_any_number_of_jobs(tmp_path):
    students = {f"s{i}": (SMALL_RIGHT, WRONG, {"ex.py": "double = abs"})[i % 3] for i in range(9)}
    outputs = []
    for jobs in ("1", "2", "5"):
        course = Course(tmp_path / jobs, SMALL, students)
        assert course.call("--jobs", jobs).returncode == 0
        outputs.append(course.published())
    assert outputs[0] == outputs[1] == outputs[2]


def test_the_portable_runner_gives_the_same_marks_and_says_what_it_lacks(course, monkeypatch):
    monkeypatch.setenv("GRADER_RUNNER", "portable")
    assert "network" in course.call().stdout
    assert course.scores() == {"ann": 4, "bob": 0}
    assert any("network" in words for words in course.stored()["unprotected"])
    refused = course.call("--require-isolation")
    assert refused.returncode == 2 and "isolation is required" in refused.stderr


def test_a_fault_of_ours_is_an_error_and_is_not_kept(course, monkeypatch):
    marking = job.mark_work

    def failing(solver, student, *rest):
        return 1 / 0 if student == "ann" else marking(solver, student, *rest)

    with monkeypatch.context() as patch:
        patch.setattr(job, "mark_work", failing)
        assert main(course.command()[3:]) == 3
    ann, bob = course.stored()["results"]
    assert {answer["verdict"] for answer in ann["questions"].values()} == {"error"}
    assert (ann["settled"], bob["settled"]) == (False, True)
    assert course.grade()["ann"].score == 4


@posix
def test_work_that_kills_its_worker_costs_nobody_else(tmp_path, monkeypatch):
    marking = job.mark_work

    def deadly(solver, student, *rest):
        return os._exit(1) if student == "s3" else marking(solver, student, *rest)

    monkeypatch.setattr(job, "mark_work", deadly)
    course = Course(tmp_path, SMALL, {f"s{i}": SMALL_RIGHT for i in range(6)})
    results = course.grade(jobs=2)
    assert [result.student for result in course.run.errors] == ["s3"]
    assert [result.score for result in results.values()] == [4, 4, 4, 0, 4, 4]


def midway(course):
    """A run with two workers that has marked some of a class."""
    cache = course.out / ".grader" / "cache"
    start = cache.read_bytes().count(b"\n") if cache.exists() else 0
    process = subprocess.Popen(
        course.command("--jobs", "2"),
        stdout=subprocess.DEVNULL,
        stderr=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    )
    while not cache.exists() or cache.read_bytes().count(b"\n") < start + 2:
        assert process.poll() is None
        time.sleep(0.01)
    return process


@posix
@pytest.mark.parametrize("how", ["ctrl-c", "kill -9"])
def test_a_stopped_run_leaves_the_earlier_results_and_a_rerun_completes(course, how):
    course.grade()
    before = course.published()
    write(course.submissions, {f"s{i:02}": SLOW for i in range(30)})
    process = midway(course)
    family = psutil.Process(process.pid).children(recursive=True)
    os.killpg(process.pid, signal.SIGINT) if how == "ctrl-c" else process.kill()
    complaint = process.communicate(timeout=60)[1]
    assert process.returncode == (130 if how == "ctrl-c" else -9)
    assert b"Traceback" not in complaint
    survivors = psutil.wait_procs(family, timeout=20)[1]
    assert all(each.status() == psutil.STATUS_ZOMBIE for each in survivors)
    assert course.published() == before
    results = course.grade(jobs=4)
    assert sum(result.score for result in results.values()) == 31 * 4
    assert course.run.reused >= 4


@posix
def test_a_killed_worker_loses_no_mark(tmp_path):
    course = Course(tmp_path, SMALL, {f"s{i:02}": SLOW for i in range(16)})
    process = midway(course)
    psutil.Process(process.pid).children()[-1].kill()
    process.communicate(timeout=120)
    assert process.returncode == 0
    assert list(course.scores().values()) == [4] * 16


@pytest.mark.parametrize("files_that_fit", [0, 1, 4])
def test_a_full_disk_leaves_the_earlier_results(course, monkeypatch, capsys, files_that_fit):
    course.grade()
    before = course.published()
    write(course.submissions, {"bob": SMALL_RIGHT})
    room = iter(range(files_that_fit))

    def filling(path, mode):
        if next(room, None) is None:
            with open(path, mode) as file:
                file.write(b"half")
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
        return open(path, mode)

    with monkeypatch.context() as patch:
        patch.setattr(folder_module, "open", filling, raising=False)
        assert main(course.command()[3:]) == 3
    assert "No space left" in capsys.readouterr().err
    assert course.published() == before
    assert course.grade()["bob"].score == 4
    assert "half" not in course.page("bob")[:4]


def test_two_runs_cannot_interleave(course):
    with ResultsFolder(course.out):
        refused = course.call()
    assert refused.returncode == 2 and "another run" in refused.stderr
    assert course.call().returncode == 0


@pytest.mark.parametrize("lost", [None, ".grader"])
def test_nothing_of_a_removed_submission_survives(course, lost):
    course.grade()
    shutil.rmtree(course.submissions / "bob")
    if lost:
        shutil.rmtree(course.out / lost)
    course.grade()
    assert not (course.out / "feedback" / "bob").exists()
    assert not [name for name, data in contents(course.out).items() if b"bob" in data]


def test_files_that_we_did_not_write_are_kept(course):
    theirs = {"notes.txt": "a", "feedback/bob/mine.html": "b", "feedback/cy/ex.html": "c"}
    write(course.out, theirs)
    course.grade()
    shutil.copy(course.out / "feedback/bob/ex.html", course.out / "feedback/bob/appeal.html")
    shutil.rmtree(course.submissions / "bob")
    course.grade()
    left = course.published()
    assert {name: left[name].decode() for name in theirs} == theirs
    assert "feedback/bob/appeal.html" in left and "feedback/bob/ex.html" not in left


@pytest.mark.parametrize(
    "name", ["index.html", "grades.csv", "results.json", "feedback/ann/ex.html"]
)
def test_someone_s_own_file_is_never_replaced(course, name):
    write(course.out, {name: "{}"})
    for _ in range(2):
        with pytest.raises(grader.GraderError, match="not written by grader"):
            course.grade()
    assert course.published() == {name: b"{}"}


def test_results_may_lie_inside_the_submissions_but_not_be_them(course):
    course.out = course.submissions / "marks"
    assert list(course.grade()) == list(course.grade()) == ["ann", "bob"]
    course.out = course.submissions
    with pytest.raises(grader.GraderError, match="never changed"):
        course.grade()


def test_each_student_has_a_safe_folder_of_their_own():
    students = ["s01", "José Ñ", "Ann", "ann", "..", "a/b", "a_b", "con", "x" * 300, "x" * 301, ""]
    names = folder_names(students)
    assert (names["s01"], names["José Ñ"]) == ("s01", "José Ñ")
    assert len({name.casefold() for name in names.values()}) == len(students)
    assert all(
        n and "/" not in n and n[0] != "." and n != "con" and len(n) < 200 for n in names.values()
    )
