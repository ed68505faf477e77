"""What is wrong with a study's data, gathered so that the user hears all of it at once."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Literal

from radstudy.base.errors import InputError

_MOST_SHOWN = 40


@dataclass(frozen=True)
class Problem:
    """An error stops a run. A warning names no patient or path, so a shared report may print it. A note may."""

    level: Literal["error", "warning", "note"]
    text: str
    patient: str | None = None

    def __str__(self) -> str:
        return self.text if self.patient is None else f"Patient {self.patient}: {self.text}"


class Problems:
    """Collects problems in the order found, each one once."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}

    def __iter__(self) -> Iterator[Problem]:
        return iter(self._found)

    @property
    def failed(self) -> bool:
        return any(problem.level == "error" for problem in self)

    def error(self, text: str, patient: str | None = None) -> None:
        self._found[Problem("error", text, patient)] = None

    def warn(self, text: str) -> None:
        self._found[Problem("warning", text)] = None

    def note(self, text: str, patient: str | None = None) -> None:
        self._found[Problem("note", text, patient)] = None

    @contextmanager
    def collecting(self, patient: str | None = None) -> Iterator[None]:
        """Turn an `InputError` into an error on the list, and go on."""
        try:
            yield
        except InputError as error:
            self.error(str(error), patient)


def raise_errors(problems: Iterable[Problem], advice: str = "") -> None:
    """Raise one `InputError` that lists the errors, if there are any."""
    errors = [str(problem) for problem in problems if problem.level == "error"]
    if errors:
        more = [f"... and {len(errors) - _MOST_SHOWN} more."] if len(errors) > _MOST_SHOWN else []
        raise InputError("\n".join([*errors[:_MOST_SHOWN], *more, advice]).strip())
