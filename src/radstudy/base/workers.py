"""Runs independent tasks on several cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import Executor, as_completed
from types import TracebackType
from typing import Self, TypeVar

import loky
from threadpoolctl import threadpool_limits

from radstudy.base import progress
from radstudy.base.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"), "1"
)


class Workers:
    """A pool that starts when first needed. With one job, tasks run in this process."""

    def __init__(self, jobs: int | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"The number of jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
        self.jobs = jobs or loky.cpu_count()
        self._executor: Executor | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        if self._executor:
            self._executor.shutdown(kill_workers=True)  # type: ignore[call-arg]
            self._executor = None

    def map(
        self, task: Callable[[T], R], items: Sequence[T], stage: str, name: Callable[[T], str] | None = None
    ) -> list[R]:
        """The task's result for each item, in order. `name` says which item it was, should its worker die."""
        progress.report(stage, 0, len(items))
        if self.jobs == 1 or len(items) < 2:
            results = []
            with threadpool_limits(1):
                for item in items:
                    results.append(task(item))
                    progress.report(stage, len(results), len(items))
            return results
        self._executor = self._executor or loky.ProcessPoolExecutor(self.jobs, env=_ONE_THREAD)
        futures = [self._executor.submit(task, item) for item in items]
        for done, future in enumerate(as_completed(futures), 1):
            future.result()
            progress.report(stage, done, len(items))
        return [future.result() for future in futures]
