"""HTML pages. Each is one file that needs no network, and every value in it is escaped."""

import base64
from collections.abc import Iterable, Mapping
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import jinja2

from radstudy.report.document import Document, printable
from radstudy.report.wording import RESEARCH_ONLY, SYNTHETIC
from radstudy.study.problems import Problem

if TYPE_CHECKING:
    from radstudy.report.figures.style import Picture


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("radstudy.report"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "data_url": _data_url,
        "by_patient": _by_patient,
        "kind": lambda block: type(block).__name__,
    }
    environment.globals |= {"RESEARCH_ONLY": RESEARCH_ONLY, "SYNTHETIC": SYNTHETIC}
    return environment


def write_page(template: str, path: Path, **values: Any) -> None:
    path.write_text(_templates().get_template(template).render(**values), encoding="utf-8")


def write_html(document: Document, pictures: Mapping[str, "Picture"], path: Path) -> None:
    write_page("report.html", path, document=document, pictures=pictures, title=document.title)


def _data_url(content: str | bytes, media_type: str) -> str:
    raw = content.encode() if isinstance(content, str) else content
    return f"data:{media_type};base64,{base64.b64encode(raw).decode()}"


def _by_patient(problems: Iterable[Problem]) -> dict[str | None, list[str]]:
    texts: dict[str | None, list[str]] = {}
    for problem in problems:
        texts.setdefault(problem.patient, []).append(problem.text)
    return texts
