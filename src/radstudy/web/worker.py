"""The process that does one job: python -m radstudy.web.worker FOLDER JOB"""

import os
import sys
import threading
import time
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path

from filelock import FileLock

import radstudy
from radstudy.base import progress
from radstudy.base.errors import InputError
from radstudy.base.workers import Workers
from radstudy.web.folder import Folder
from radstudy.web.jobs import CHECK_PAGE, Job
from radstudy.web.stages import Stages


def main(root: str, name: str) -> None:
    job = Job(Folder(Path(root)), name)
    stages = Stages()
    with FileLock(job.file("lock")), progress.listening(stages.hear):
        progress.report("Starting")
        job.write("progress", stages.saved())
        threading.Thread(target=_watch, args=(job, stages), daemon=True).start()
        try:
            {"check": _check, "run": _run, "demo": _demo}[job.order.kind](job)
        except (InputError, OSError) as error:
            job.write("ending", {"state": "failed", "message": job.folder.plain(str(error))})
        else:
            job.write("ending", {"state": "finished"})


def _watch(job: Job, stages: Stages) -> None:
    """Publish the progress until asked to stop. The workers end with this process, and the server clears up."""
    cancel = job.file("cancel")
    while not cancel.exists() and cancel.parent.exists():
        with suppress(OSError):  # Windows cannot replace a file while the server reads it
            job.write("progress", stages.saved())
        time.sleep(0.2)
    os._exit(1)


def _check(job: Job) -> None:
    from radstudy.web.studies import open_study

    path = job.folder.inside(job.order.study)
    problems, found = tuple(open_study(job.folder, path).scans_outside()), {}
    if not problems:
        checked = radstudy.check(path, job.file(CHECK_PAGE))
        problems = checked.problems
        if data := checked.measured:
            found = {"patients": len(data.ids), "cases": int(data.outcome.sum()), "predictors": len(data.table.columns)}
    listed = [asdict(problem) | {"text": job.folder.plain(problem.text)} for problem in problems]
    job.write("findings", {"problems": listed, "ready": found})


def _run(job: Job) -> None:
    from radstudy.study.problems import raise_errors
    from radstudy.web.studies import open_study

    path = job.folder.inside(job.order.study)
    raise_errors(open_study(job.folder, path).scans_outside())
    radstudy.run(path, job.folder.inside(job.order.out))


def _demo(job: Job) -> None:
    from radstudy.synthetic.write import write_cohort

    with Workers() as workers:
        write_cohort("default", job.folder.inside(job.order.out), workers)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # pages come first
    main(*sys.argv[1:])
