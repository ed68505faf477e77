"""Runs independent tasks on this machine's cores or on a Dask cluster, through one executor interface."""

import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Executor, Future, wait
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import NamedTuple, Self, TypeVar

import loky
from loky.process_executor import TerminatedWorkerError
from threadpoolctl import threadpool_limits

from radstudy.base import progress
from radstudy.base.errors import InputError

T = TypeVar("T")
R = TypeVar("R")

_THREAD_SETTINGS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS",
)
# loky would take a worker's growth for a leak and start a new one, which then has everything to import again.
_ENVIRONMENT = dict.fromkeys(_THREAD_SETTINGS, "1") | {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e15"}
_TASKS_PER_WORKER = 3  # submitted at a time: enough to keep it busy, few enough to bound memory


class _Pool(NamedTuple):
    executor: Executor
    size: int
    death: type[Exception]  # what a task raises when its worker dies


class Workers:
    """A pool that starts when first needed. With one job and no scheduler, tasks run in this process."""

    def __init__(self, jobs: int | None = None, scheduler: str | None = None) -> None:
        if jobs is not None and jobs < 1:
            raise InputError(f"The number of jobs is {jobs}. Give 1 or more, or leave it out to use every core.")
        self.jobs = jobs or loky.cpu_count()
        self._scheduler = scheduler
        self._pool: _Pool | None = None
        self._resources = ExitStack()

    def __enter__(self) -> Self:
        if self._scheduler:
            self._started()  # a wrong address shows before any work is done
        return self

    def __exit__(self, *_: object) -> None:
        self._stop()

    def map(
        self, task: Callable[[T], R], items: Sequence[T], stage: str, name: Callable[[T], str] | None = None
    ) -> list[R]:
        """The task's result for each item, in order. `name` says which item it was, should its worker die."""
        results: dict[int, R] = {}
        progress.report(stage, 0, len(items))
        here = not self._scheduler and (self.jobs == 1 or len(items) < 2)
        with threadpool_limits(1):
            for index, result in enumerate(map(task, items)) if here else self._spread(task, items, stage, name):
                results[index] = result
                progress.report(stage, len(results), len(items))
        return [results[index] for index in range(len(items))]

    def _spread(
        self, task: Callable[[T], R], items: Sequence[T], stage: str, name: Callable[[T], str] | None
    ) -> Iterator[tuple[int, R]]:
        """A death fails every task under way, so those are then tried one at a time to find which one causes it."""
        waiting = deque(range(len(items)))
        running: dict[Future[R], int] = {}
        suspects = 0  # the first of `waiting`
        while waiting or running:
            pool = self._started()
            try:
                while waiting and len(running) < (1 if suspects else _TASKS_PER_WORKER * pool.size):
                    future = pool.executor.submit(task, items[waiting[0]])
                    running[future] = waiting.popleft()
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    yield running[future], future.result()
                    del running[future]
                    suspects = max(suspects - 1, 0)
            except pool.death:
                if suspects and running:
                    (index,) = running.values()
                    raise InputError(
                        f"{stage}: a worker died twice on {name(items[index]) if name else f'task {index + 1}'}. "
                        "The usual cause is too little memory: close other programs, or use fewer jobs."
                    ) from None
                waiting.extendleft(running.values())
                suspects, running = max(suspects, len(running)), {}
                self._stop()

    def _started(self) -> _Pool:
        if not self._pool:
            pool: AbstractContextManager[_Pool] = _cluster(self._scheduler) if self._scheduler else _local(self.jobs)
            self._pool = self._resources.enter_context(pool)
        return self._pool

    def _stop(self) -> None:
        self._pool = None
        self._resources.close()


@contextmanager
def _local(jobs: int) -> Iterator[_Pool]:
    others = set(threading.enumerate())
    lifeline, our_end = Pipe(duplex=False)
    executor = loky.ProcessPoolExecutor(jobs, initializer=_start_worker, initargs=(lifeline,), env=_ENVIRONMENT)
    with lifeline, our_end:
        try:
            yield _Pool(executor, jobs, TerminatedWorkerError)
        finally:
            executor.shutdown(kill_workers=True)
            # loky's feeder thread frees a semaphore as it ends. Cut short by our exit, it would print a warning.
            for thread in set(threading.enumerate()) - others:
                if thread.name == "QueueFeederThread":
                    thread.join(1)


def _start_worker(lifeline: Connection) -> None:
    """Leave Ctrl-C to the parent, and end with it however it ends: its end of the pipe then closes."""

    def end_with_parent() -> None:
        with suppress(EOFError, OSError):
            lifeline.recv()
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=end_with_parent, daemon=True).start()


@contextmanager
def _cluster(address: str) -> Iterator[_Pool]:
    try:
        from distributed import Client, KilledWorker
    except ImportError:
        raise InputError("A scheduler needs Dask. Install radstudy with its 'cluster' extra.") from None
    try:
        client = Client(address, timeout=10, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f"No Dask scheduler answers at '{address}' ({error}). Start one with `dask scheduler`."
        ) from None
    with client:
        if not client.nthreads():
            progress.report("Waiting for a worker to join the scheduler")
            client.wait_for_workers(1)
        yield _Pool(client.get_executor(pure=False), max(sum(client.nthreads().values()), 1), KilledWorker)
