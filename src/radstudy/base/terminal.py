"""Shows progress on standard error: a bar on a terminal or in a notebook, one line for each stage in a log."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

from radstudy.base import progress

if TYPE_CHECKING:
    from rich.progress import Progress


class _Bars:
    def __init__(self) -> None:
        self._announced: set[str] = set()
        self._stage = ""
        self._bar: Progress | None = None

    def __call__(self, stage: str, done: int, total: int) -> None:
        from rich.console import Console
        from rich.progress import MofNCompleteColumn, Progress

        if not total:
            if stage not in self._announced:
                self._announced.add(stage)
                (self._bar.console if self._bar else Console(stderr=True)).print(f"{stage}...", markup=False)
            return
        if self._bar is None or stage != self._stage:
            self.close()
            columns = (*Progress.get_default_columns(), MofNCompleteColumn())
            self._stage, self._bar = stage, Progress(*columns, console=Console(stderr=True), redirect_stdout=False)
            self._bar.add_task(stage, total=total)
            self._bar.start()
        self._bar.update(self._bar.task_ids[0], completed=done, total=total)
        if done == total:
            self.close()

    def close(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None


@contextmanager
def progress_bars() -> Iterator[None]:
    """Show progress, unless a front is already listening."""
    if progress.is_heard():
        yield
        return
    bars = _Bars()
    try:
        with progress.listening(bars):
            yield
    finally:
        bars.close()
