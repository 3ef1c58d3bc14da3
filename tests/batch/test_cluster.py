"""A real Dask scheduler and workers, on 127.0.0.1."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import psutil
import pytest

import grader
from tests.classroom import SMALL, SMALL_RIGHT, Course

distributed = pytest.importorskip("distributed")

DASK = [sys.executable, "-m", "dask"]
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


@contextmanager
def running(command, folder, **environment):
    folder.mkdir(exist_ok=True)
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = psutil.Popen(command, cwd=folder, env=os.environ | environment, **quiet)
    try:
        yield process
    finally:
        with suppress(psutil.NoSuchProcess):
            process.kill()
        process.wait()


def worker(address, folder, **environment):
    options = [*LOOPBACK, "--nthreads", "1", "--no-nanny", "--local-directory", str(folder)]
    return running([*DASK, "worker", address, *options], folder, **environment)


def await_workers(address, count):
    with distributed.Client(address, set_as_default=False) as client:
        client.wait_for_workers(count, timeout=120)


@pytest.fixture
def address(tmp_path):
    file = tmp_path / "scheduler.json"
    command = [*DASK, "scheduler", *LOOPBACK, "--port", "0", "--scheduler-file", str(file)]
    with running(command, tmp_path / "scheduler") as scheduler:
        while not (file.exists() and file.read_text().endswith("}")):
            assert scheduler.poll() is None
            time.sleep(0.1)
        yield json.loads(file.read_text())["address"]


def test_a_cluster_gives_a_local_run_s_marks_even_when_a_worker_is_killed(tmp_path, address):
    slow = {**SMALL_RIGHT, "ex.py": "import time\ntime.sleep(0.1)\n" + SMALL_RIGHT["ex.py"]}
    students = {f"s{i:02}": slow if i % 3 else {"ex.yaml": f"average: {i}"} for i in range(36)}
    prying = f"open({str(tmp_path / 'scheduler.json')!r}).read()"
    students["pries"] = {"ex.py": f"def double(v):\n    {prying}\n    return 2 * v\n"}
    local, remote = (Course(tmp_path / name, SMALL, students) for name in ("local", "remote"))
    local.grade(jobs=2)
    with ExitStack() as stack:
        workers = [stack.enter_context(worker(address, tmp_path / name)) for name in "ab"]
        await_workers(address, 2)
        process = subprocess.Popen(remote.command("--scheduler", address))
        cache = remote.out / ".grader" / "cache"
        while not cache.exists() or cache.read_bytes().count(b"\n") < 4:
            assert process.poll() is None
            time.sleep(0.01)
        # Nothing more is read from the exercise's folder, by anyone.
        shutil.rmtree(remote.exercise.parent)
        workers[0].kill()
        assert process.wait(timeout=180) == 0
    assert cache.read_bytes().count(b"\n") == len(students)
    assert remote.published() == local.published()
    assert remote.scores()["s01"] == 4
    assert remote.scores()["pries"] == (2 if local.run.unprotected else 0)


def test_a_worker_with_another_version_is_refused(tmp_path, address):
    other = tmp_path / "other"
    shutil.copytree(Path(grader.__file__).parent, other / "grader")
    (other / "grader" / "version.py").write_text('__version__ = "0.0.1"\n')
    course = Course(tmp_path, SMALL, {"ann": SMALL_RIGHT})
    with worker(address, tmp_path / "a", PYTHONPATH=str(other)):
        await_workers(address, 1)
        refused = course.call("--scheduler", address)
    assert refused.returncode == 2 and "has grader 0.0.1" in refused.stderr
    assert not course.out.exists()


def test_a_scheduler_that_is_not_there_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr("grader.batch.cluster.CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        with pytest.raises(grader.GraderError, match="no Dask scheduler answers"):
            Course(tmp_path, SMALL, {"ann": SMALL_RIGHT}).grade(scheduler=address)
