"""The stages that a job has been through, and how long the present one has to go."""

from dataclasses import asdict, dataclass, replace
from time import time
from typing import Any


@dataclass(frozen=True)
class Stage:
    name: str
    done: int
    total: int  # 0 when it has no count
    first_done: int  # the first count above 0, and when that was: starting the workers says nothing about the pace
    first_at: float
    last_at: float

    def seconds_left(self, now: float) -> float | None:
        """None until the pace is known."""
        if self.done <= self.first_done or self.last_at - self.first_at < 1:
            return None
        pace = (self.last_at - self.first_at) / (self.done - self.first_done)
        return max(pace * (self.total - self.done) - min(now - self.last_at, pace), 0)


class Stages:
    """Listens to `base.progress`. The stage heard of last comes last."""

    def __init__(self) -> None:
        self.heard: tuple[Stage, ...] = ()

    def hear(self, name: str, done: int, total: int) -> None:
        now = time()
        stage = next((each for each in self.heard if each.name == name), None)
        if stage is None or not 0 < stage.done <= done:
            stage = Stage(name, done, total, done, now, now)
        others = (each for each in self.heard if each.name != name)
        self.heard = (*others, replace(stage, done=done, total=total, last_at=now))

    def saved(self) -> list[dict[str, Any]]:
        return [asdict(stage) for stage in self.heard]
