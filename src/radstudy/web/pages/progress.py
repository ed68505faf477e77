"""A job's progress, which the page that shows it asks for again and again."""

import time

from fastapi import APIRouter, Response

from radstudy.web.stages import Stage
from radstudy.web.visit import Posted, Visiting

router = APIRouter()


@router.get("/progress")
def progress(visit: Visiting, job: str) -> Response:
    """No content once the job has ended."""
    running = visit.jobs.running()
    if running is None or running.id != job:
        return Response(status_code=204)
    *earlier, stage = [Stage(**each) for each in running.read("progress") or ()] or [Stage("Starting", 0, 0, 0, 0, 0)]
    left = stage.seconds_left(time.time())
    return visit.show(
        "parts/progress.html",
        earlier=[each.name for each in earlier if each.name != "Starting" and each.done == each.total],
        stage=stage,
        left=left is not None and stage.done < stage.total and _about(left),
        spent=_about(time.time() - running.began),
    )


@router.post("/cancel")
def cancel(visit: Visiting, answers: Posted) -> Response:
    running = visit.jobs.running()
    if running and running.id == answers.one("job"):  # a stale tab must not cancel a later job
        visit.jobs.cancel()
    kind = answers.one("kind")
    return visit.go_to(kind) if kind in ("check", "run") else visit.go_to("setup", start="yes")


def _about(seconds: float) -> str:
    if seconds < 58:
        return f"{max(5 * round(seconds / 5), 5)} s"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours} h {minutes} min" if hours else f"{minutes} min"
