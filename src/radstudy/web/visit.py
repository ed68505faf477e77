"""What every page works with: the folder, the study being looked at, and ways to answer."""

from datetime import datetime
from functools import cache, cached_property
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import urlencode

import jinja2
from fastapi import Depends, Request
from fastapi.responses import HTMLResponse, RedirectResponse

from radstudy.base.errors import InputError
from radstudy.report import wording
from radstudy.report.document import printable
from radstudy.web.folder import Contents, Folder
from radstudy.web.jobs import Jobs
from radstudy.web.stacks import Stacks
from radstudy.web.studies import OpenStudy, open_study

PAGES = {"setup": "Set up", "check": "Check", "run": "Run", "results": "Results", "predict": "Predict"}


class Answers(dict[str, list[str]]):
    """A form's values by field. An unticked box sends none."""

    def __missing__(self, field: str) -> list[str]:
        return []

    def one(self, field: str) -> str:
        return self[field][0].strip() if self[field] else ""


class Visit:
    def __init__(self, request: Request) -> None:
        self.request = request
        self.folder: Folder = request.app.state.folder
        self.jobs: Jobs = request.app.state.jobs
        self.stacks: Stacks = request.app.state.stacks

    @cached_property
    def contents(self) -> Contents:
        return self.folder.contents()

    @cached_property
    def study_name(self) -> str:
        """Every link carries it, so that two tabs can hold two studies. Else it is the one changed last, or ""."""
        return self.request.query_params.get("study") or next(iter(self.contents.studies), "")

    @property
    def study_path(self) -> Path:
        if not self.study_name.lower().endswith(".toml"):
            raise InputError("There is no study yet. Set one up first.")
        return self.folder.inside(self.study_name)

    @cached_property
    def opened(self) -> OpenStudy:
        return open_study(self.folder, self.study_path)

    def link(self, page: str, **query: object) -> str:
        given = {key: value for key, value in ({"study": self.study_name} | query).items() if value}
        return f"{self.home}/{page}{'?' * bool(given)}{urlencode(given)}"

    @property
    def home(self) -> str:
        return self.request.scope["root_path"]

    def go_to(self, page: str, part: str = "", **query: object) -> RedirectResponse:
        return RedirectResponse(self.link(page, **query) + f"#{part}" * bool(part), 303)

    def show(self, template: str, status: int = 200, /, **values: Any) -> HTMLResponse:
        page = self.request.url.path.removeprefix(self.home).split("/")[1]
        context = {"visit": self, "link": self.link, "page": page, "errors": {}} | values
        return HTMLResponse(_templates().get_template(template).render(context), status)


async def _posted(request: Request) -> Answers:
    answers = Answers()
    for field, value in (await request.form(max_files=0, max_fields=10_000)).multi_items():
        answers.setdefault(field, []).append(str(value))
    return answers


Visiting = Annotated[Visit, Depends()]
Posted = Annotated[Answers, Depends(_posted)]


def compile_templates() -> None:
    """Ahead of the first visit to each page."""
    for name in _templates().list_templates():
        _templates().get_template(name)


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("radstudy.web"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["when"] = lambda seconds: f"{datetime.fromtimestamp(seconds):%d %b %Y, %H:%M}".lstrip("0")
    environment.globals |= {"PAGES": PAGES, "wording": wording}
    return environment
