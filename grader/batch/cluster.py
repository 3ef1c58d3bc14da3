"""Workers on a Dask cluster. Tasks carry their files, so no disk is shared."""

import atexit
import pickle
import threading
from collections.abc import Sequence
from concurrent.futures import Future
from functools import cache, lru_cache
from typing import Any

from grader.batch.job import Done, Job, Task
from grader.batch.versions import grader_version, library_versions
from grader.batch.workers import Workers
from grader.errors import GraderError, RunFault
from grader.sandbox.runner import Runner

CONNECT_SECONDS = 15
# A queue such as Slurm's may take a while to start a worker, or to replace the last one.
WORKER_SECONDS = 600

# Run as text, so that it answers even on a worker where another grader is installed, or none.
_VERSION = "__import__('grader.batch.versions', fromlist=['']).grader_version()"

# A Runner serves one thread at a time, and a Dask worker may have several.
_one_at_a_time = threading.Lock()


class Cluster(Workers):
    def __init__(self, job: Job, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise GraderError(
                "--scheduler needs Dask. Install grader with its 'cluster' extra."
            ) from None
        self._dask: Any = distributed
        try:
            self._client = self._dask.Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise GraderError(f"no Dask scheduler answers at {address}: {error}") from None
        try:
            self._await_workers()
            self._check_versions()
            packages = sorted({p for s in job.solvers.values() for p in s.exercise.packages})
            described = self._client.run(_describe, packages).values()
            super().__init__(job, tuple(dict.fromkeys(p for d in described for p in d[0])))
            self.absent = {package for each in described for package in each[1]}
            self.libraries = repr(sorted({each[2] for each in described}))
            # A task that the scheduler keeps, so that it outlives any worker that holds its value.
            self._sent = self._client.submit(bytes, pickle.dumps(job), pure=False)
            self._executor = self._client.get_executor(pure=False)
        except BaseException:
            self._client.close()
            raise

    def submit(self, task: Task) -> "Future[list[Done]]":
        try:
            sent = self._sent, pickle.dumps(task), grader_version(), self.unprotected
            future: Future[list[Done]] = self._executor.submit(_run, *sent)
        except Exception as error:
            raise RunFault(f"the scheduler was lost: {error}. Run this again to go on.") from None
        return future

    def while_waiting(self) -> None:
        self._await_workers()

    def close(self) -> None:
        self._client.close()

    def _await_workers(self) -> None:
        try:
            self._client.wait_for_workers(1, timeout=WORKER_SECONDS)
            self.count = max(1, len(self._client.nthreads()))
        except Exception as error:
            raise RunFault(f"the cluster has no worker: {error}") from None

    def _check_versions(self) -> None:
        found = self._client.run(eval, _VERSION, {}, on_error="return")
        for worker, version in found.items():
            if version != grader_version():
                theirs = f"grader {version}" if isinstance(version, str) else "no usable grader"
                raise GraderError(
                    f"the worker at {worker} has {theirs}, and this is {grader_version()}. "
                    "Install the same version on every worker."
                )


@cache
def _runner() -> Runner:
    runner = Runner()
    atexit.register(runner.close)
    return runner


def _describe(packages: Sequence[str]) -> tuple[tuple[str, ...], list[str], str]:
    with _one_at_a_time:
        absent = [package for package in packages if not _runner().installed(package)]
        return _runner().unprotected, absent, library_versions()


_load_job = lru_cache(maxsize=4)(pickle.loads)


def _run(job: bytes, task: bytes, version: str, unprotected: Sequence[str]) -> list[Done]:
    """A worker that joined after the run began is held to the same terms."""
    if version != grader_version():
        raise GraderError(f"a worker has grader {grader_version()}, and not {version}.")
    with _one_at_a_time:
        if lacking := set(_runner().unprotected) - set(unprotected):
            raise GraderError(f"a worker is less confined than the others: {min(lacking)}.")
        done: list[Done] = _load_job(job).run(pickle.loads(task), _runner())
        return done
