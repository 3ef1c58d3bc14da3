"""Getting tasks done, by whatever workers there are, and losing none."""

import os
import sys
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait

from grader.batch.job import Done, Job, Task
from grader.sandbox.runner import Runner

# A task that has taken this many workers with it, each time alone, is given up.
MOST_TRIES = 2
# Beyond one task for each worker, no more are read ahead than fit in this.
MOST_BYTES_AHEAD = 32 * 2**20
PATIENCE_SECONDS = 10


class Workers(ABC):
    """`count` may change during a run."""

    count = 1

    def __init__(self, job: Job, unprotected: tuple[str, ...]) -> None:
        self.job = job
        self.unprotected = unprotected

    @abstractmethod
    def submit(self, task: Task) -> "Future[list[Done]]": ...

    @abstractmethod
    def close(self) -> None: ...

    def while_waiting(self) -> None:  # noqa: B027 (only a cluster can be left with no worker)
        """Raise if no task can ever end."""

    def run(self, tasks: Iterable[Task]) -> Iterator[tuple[Task, list[Done]]]:
        """Each task once, in the order in which they end."""
        running: dict[Future[list[Done]], Task] = {}
        for task in tasks:
            running[self.submit(task)] = task
            while self._is_full(running.values()):
                yield from self._collect(running)
        while running:
            yield from self._collect(running)

    def _is_full(self, running: Iterable[Task]) -> bool:
        sizes = [sum(map(len, task.files.values())) for task in running]
        return len(sizes) >= (4 * self.count if sum(sizes) < MOST_BYTES_AHEAD else self.count)

    def _collect(
        self, running: "dict[Future[list[Done]], Task]"
    ) -> Iterator[tuple[Task, list[Done]]]:
        while not (ended := wait(running, PATIENCE_SECONDS, FIRST_COMPLETED).done):
            self.while_waiting()
        if any(future.cancelled() or future.exception() for future in ended):
            # One death fails others' tasks too, so each is tried again with none beside it.
            ended = wait(running).done
        for future in ended:
            task = running.pop(future)
            yield task, self._persisting(task, future)

    def _persisting(self, task: Task, future: "Future[list[Done]]") -> list[Done]:
        tries = MOST_TRIES
        while True:
            try:
                return future.result()
            except Exception as error:
                if not tries:
                    cause = f"A worker failed each time that it took this work, with {error!r}"
                    return self.job.failed(task, cause)
            tries -= 1
            future = self.submit(task)


class ThisProcess(Workers):
    def __init__(self, job: Job, runner: Runner) -> None:
        super().__init__(job, runner.unprotected)
        self._runner = runner

    def submit(self, task: Task) -> "Future[list[Done]]":
        future: Future[list[Done]] = Future()
        future.set_result(self.job.run(task, self._runner))
        return future

    def close(self) -> None:
        self._runner.close()

    def _is_full(self, running: Iterable[Task]) -> bool:
        return any(True for _ in running)


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
