"""Puts the pages together. `guard.Guard` must stand in front of them."""

import mimetypes

from fastapi import FastAPI, Request, Response
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException

from radstudy.base.errors import InputError
from radstudy.web.folder import Folder
from radstudy.web.jobs import Jobs
from radstudy.web.pages import check, predict, progress, results, run, setup, viewer
from radstudy.web.stacks import Stacks
from radstudy.web.uploads import clear_uploads
from radstudy.web.visit import Visit, compile_templates


def create_app(folder: Folder) -> FastAPI:
    # FastAPI's own documentation pages load scripts from the internet, and its telemetry would carry patients' ids.
    silent = {"auto_configure": False, "tracing": False, "metrics": False, "logs": False}
    app = FastAPI(openapi_url=None, telemetry=silent)  # type: ignore[arg-type]
    app.state.folder, app.state.jobs, app.state.stacks = folder, Jobs(folder), Stacks()
    for page in (setup, check, run, results, predict, progress, viewer):
        app.include_router(page.router)
    for suffix, kind in {".js": "text/javascript", ".css": "text/css"}.items():
        mimetypes.add_type(kind, suffix)  # Windows' registry may call them plain text, which browsers then refuse
    app.mount("/static", StaticFiles(packages=[("radstudy.web", "static")]))
    app.add_exception_handler(InputError, _explain)
    app.add_exception_handler(OSError, _explain)
    app.add_exception_handler(HTTPException, _explain)
    app.add_exception_handler(Exception, _apologise)
    clear_uploads(folder)
    compile_templates()
    return app


def _explain(request: Request, error: Exception) -> Response:
    visit = Visit(request)
    if isinstance(error, HTTPException):
        return visit.show("problem.html", error.status_code, message=error.detail)
    return visit.show("problem.html", 400, message=visit.folder.plain(str(error)))


def _apologise(request: Request, error: Exception) -> Response:
    message = "This is a fault in radstudy, not in your data. The terminal shows the details: please report them."
    return Visit(request).show("problem.html", 500, message=message)
