"""Long work runs in a process of its own and keeps its state on disk, so that it outlives the tab and the server."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from filelock import FileLock, Timeout

from radstudy.base.errors import InputError
from radstudy.base.files import atomically
from radstudy.base.results_folder import PRIVATE
from radstudy.web.folder import Folder

Kind = Literal["check", "run", "demo"]
State = Literal["running", "finished", "failed", "cancelled", "died"]

CHECK_PAGE = "check.html"

_SECONDS_TO_START = 30  # how long a process that another server started may take to lock its job
_SECONDS_TO_CANCEL = 10


@dataclass(frozen=True)
class Order:
    """What a job is to do. Paths are relative to the folder."""

    kind: Kind
    study: str
    out: str = ""  # a folder that does not exist yet
    fingerprint: str = ""


@dataclass(frozen=True)
class Job:
    """A folder of small files. The process holds a lock on one of them for as long as it lives."""

    folder: Folder
    id: str  # when it began, in nanoseconds

    @cached_property
    def place(self) -> Path:
        return self.folder.private("jobs", self.id)

    def file(self, name: str) -> Path:
        path = self.place / name
        return self.folder.inside(path) if path.is_symlink() else path

    def read(self, name: str) -> Any:
        """None until it is written."""
        with suppress(OSError, ValueError):
            return json.loads(self.file(f"{name}.json").read_bytes())
        return None

    def write(self, name: str, content: object) -> None:
        with atomically(self.file(f"{name}.json")) as draft:
            draft.write_text(json.dumps(content), encoding="utf-8")

    def is_readable(self) -> bool:
        """A power cut can leave its order empty."""
        return self.id.isdecimal() and isinstance(self.read("order"), dict)

    @property
    def began(self) -> float:
        return int(self.id) / 1e9

    @cached_property
    def order(self) -> Order:
        return Order(**self.read("order"))

    @property
    def ending(self) -> dict[str, Any]:
        """Its "state" and, if it failed, its "message"."""
        return self.read("ending") or {"state": "running"}

    @property
    def state(self) -> State:
        return self.ending["state"]


class Jobs:
    """One at a time, because each takes every core."""

    def __init__(self, folder: Folder) -> None:
        self._folder = folder
        self._processes: dict[str, subprocess.Popen[bytes]] = {}
        self._jobs: dict[str, Job] = {}
        self._lock = threading.RLock()

    def all(self) -> list[Job]:
        """Newest first."""
        with self._lock:
            found = (Job(self._folder, path.name) for path in self._folder.private("jobs").glob("[0-9]*"))
            known = self._jobs  # which remember their orders
            self._jobs = {job.id: known.get(job.id, job) for job in found if job.id in known or job.is_readable()}
            jobs = sorted(self._jobs.values(), key=lambda job: -job.began)
            for job in jobs:
                if not job.file("settled.json").exists() and not self._is_alive(job):
                    self._settle(job)
            return jobs

    def running(self) -> Job | None:
        return next((job for job in self.all()[:1] if job.state == "running"), None)

    def of(self, kind: Kind, study: str | None = None) -> list[Job]:
        with self._lock:
            return [job for job in self.all() if job.order.kind == kind and study in (None, job.order.study)]

    def start(self, order: Order) -> None:
        with self._lock:
            if busy := self.running():
                if replace(busy.order, out=order.out) == order:  # asked twice, as from two tabs
                    return
                raise InputError(f"A {busy.order.kind} is under way. Wait for it, or cancel it.")
            if order.kind != "run":  # only runs have a history
                for earlier in self.of(order.kind, order.study):
                    shutil.rmtree(earlier.place, ignore_errors=True)
            job = Job(self._folder, str(time.time_ns()))
            cache = self._folder.private("cache")
            for part in (*cache.glob("*"), *cache.glob("*/*")):
                self._folder.inside(part)
            job.write("order", asdict(order))
            self._processes[job.id] = self._spawn(job, cache)

    def cancel(self) -> None:
        """Ask the process to end, and wait for that."""
        if job := self.running():
            job.file("cancel").touch()
            deadline = time.monotonic() + _SECONDS_TO_CANCEL
            while self.running() == job and time.monotonic() < deadline:
                time.sleep(0.05)

    def _spawn(self, job: Job, cache: Path) -> subprocess.Popen[bytes]:
        settings = {"RADSTUDY_CACHE": cache, "TMPDIR": job.place}
        # Out of reach of the terminal's Ctrl-C, and on Windows behind the pages in its claim on the cores.
        flags = ("CREATE_NO_WINDOW", "CREATE_NEW_PROCESS_GROUP", "BELOW_NORMAL_PRIORITY_CLASS")
        with job.file("log.txt").open("wb") as log:
            return subprocess.Popen(
                [sys.executable, "-P", "-m", "radstudy.web.worker", str(self._folder.root), job.id],
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=os.environ | {name: str(path) for name, path in settings.items()} | {"PYTHONSAFEPATH": "1"},
                start_new_session=True,
                creationflags=sum(getattr(subprocess, flag, 0) for flag in flags),
            )

    def _is_alive(self, job: Job) -> bool:
        if process := self._processes.get(job.id):
            return process.poll() is None
        if not job.file("progress.json").exists():  # which the process writes once it has the lock
            return time.time() - job.began < _SECONDS_TO_START
        try:
            with FileLock(job.file("lock"), timeout=0):
                return False
        except Timeout:
            return True

    def _settle(self, job: Job) -> None:
        """Once the process is gone: take away any half result, and record how it ended if it could not."""
        out = self._folder.root / job.order.out
        ours = bool(job.order.out) and self._folder.holds(out)
        whole = ours and (out / PRIVATE / "manifest.json").exists()
        if ours and not whole and _holds_only_a_draft(out):
            shutil.rmtree(out, ignore_errors=True)
        if job.state == "running":
            stopped = "cancelled" if job.file("cancel").exists() else "died"
            job.write("ending", {"state": "finished" if whole else stopped})
        job.write("settled", True)
        self._processes.pop(job.id, None)


def _holds_only_a_draft(out: Path) -> bool:
    """Or results that were cut short on their way into place. Anything else there is the user's."""
    return all(path.name == PRIVATE for path in out.glob("*")) or (out / PRIVATE / "pending.json").exists()
