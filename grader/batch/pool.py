"""Workers that are other processes of this machine."""

import multiprocessing
import multiprocessing.util
import os
import signal
import sys
import threading
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

from grader.batch.job import Done, Job, Task
from grader.batch.workers import Workers
from grader.sandbox.runner import Runner


class Pool(Workers):
    def __init__(self, job: Job, runner: Runner, count: int) -> None:
        super().__init__(job, runner.unprotected)
        # A forked worker would hold this runner's pipes open.
        runner.close()
        self.count = count
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, task: Task) -> "Future[list[Done]]":
        # A fork starts with the keys solved. Student code is never run from one.
        context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        while True:
            self._pool = self._pool or ProcessPoolExecutor(self.count, context, _start, (self.job,))
            try:
                return self._pool.submit(_run, task)
            except BrokenProcessPool:
                self.close()

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool:
            pool.shutdown(cancel_futures=True)


_here: tuple[Job, Runner]


def _start(job: Job) -> None:
    global _here
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()
    _here = job, Runner(private=job.private)
    # A pool's worker ends without running `atexit`.
    multiprocessing.util.Finalize(None, _here[1].close, exitpriority=0)


def _end_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)


def _run(task: Task) -> list[Done]:
    job, runner = _here
    return job.run(task, runner)
