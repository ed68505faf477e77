"""A study file as the form's answers. They are texts by field, just as the browser sends them back."""

import itertools
from collections.abc import Iterator, Mapping
from typing import Any

from radstudy.study import patterns
from radstudy.study.survey import Survey
from radstudy.study.survey.images import ImageFinding
from radstudy.web.editing import as_texts
from radstudy.web.studies import blocks_of
from radstudy.web.visit import Answers

ONE_COLUMN = ("id", "outcome", "group", "batch")
COLUMN_LISTS = ("clinical", "categories")

_USUAL_HOLDOUTS = {"fraction": "test", "after": "temporal", "values": "external"}


def answers_of(document: Mapping[str, Any], found: Survey | None, way: str) -> Answers:
    """What the file says, and unticked rows for what it could add. `way` leads from the file to the table's folder."""
    patients = document["patients"]
    answers = Answers({key: as_texts(patients.get(key)) for key in (*ONE_COLUMN, *COLUMN_LISTS)})
    answers |= {"title": as_texts(document.get("title")), "recipe": as_texts(document.get("recipe", "default"))}
    if isinstance(positive := patients.get("positive"), Mapping):
        answers |= {"side": list(positive), "limit": as_texts(list(positive.values()))}
    else:
        answers["positive"] = as_texts(positive)
    answers["tables"] = answers["tables.offered"] = list(blocks_of(document, "tables"))
    offered = [_as_block(each, patterns.literal(way)) for each in found.images] if found else []
    _add_rows(answers, "images", _image_rows(blocks_of(document, "images"), offered))
    _add_rows(answers, "holdouts", _holdout_rows(blocks_of(document, "holdout"), found))
    return answers


def _add_rows(answers: Answers, section: str, rows: Iterator[dict[str, Any]]) -> None:
    for position, row in enumerate(rows):
        answers.setdefault(section, []).append(prefix := f"{section}.{position}")
        answers |= {f"{prefix}.{key}": as_texts(value) for key, value in row.items()}


def _as_block(found: ImageFinding, way: str) -> dict[str, Any]:
    return {
        "name": found.name,
        "modality": found.modality,
        "image": patterns.under(way, found.image),
        "mask": found.mask and patterns.under(way, found.mask),
        "repeats": {name: patterns.under(way, path) for name, path in found.repeats},
    }


def _image_rows(blocks: Mapping[str, Any], offered: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """A repeat is written "name=pattern"."""
    for name, block in blocks.items():
        own = block.get("repeats") if isinstance(block.get("repeats"), Mapping) else {}
        repeats = {key: each.get("mask") if isinstance(each, Mapping) else each for key, each in own.items()}
        others: dict[str, str] = next((each["repeats"] for each in offered if each["image"] == block.get("image")), {})
        others = {k: path for k, path in others.items() if path not in (*repeats.values(), block.get("mask"))}
        yield {key: block.get(key) for key in ("image", "mask", "label", "mask_from")} | {
            "used": "yes",
            "name": name,
            "saved": "yes",
            "modality": str(block.get("modality", "")).lower(),
            "repeats": _pairs(repeats),
            "offered": _pairs(others | repeats),
        }
    for each in offered:
        if each["image"] not in (block.get("image") for block in blocks.values()):
            yield each | {"name": _unused(each["name"], blocks), "repeats": [], "offered": _pairs(each["repeats"])}
    yield {"modality": "ct"}


def _holdout_rows(blocks: Mapping[str, Any], found: Survey | None) -> Iterator[dict[str, Any]]:
    kinds = {name: next((k for k in _USUAL_HOLDOUTS if k in block), "values") for name, block in blocks.items()}
    for name, block in blocks.items():
        percent = f"{100 * share:.10g}" if isinstance(share := block.get("fraction"), float) else share
        yield {**block, "used": "yes", "name": name, "kind": kinds[name], "fraction": percent}
    for kind, name in _USUAL_HOLDOUTS.items():
        if kind not in kinds.values():
            likely = found.named("date" if kind == "after" else "site")[:1] if found else []
            yield {"name": _unused(name, blocks), "kind": kind, "fraction": 30, "column": likely}


def _pairs(repeats: Mapping[str, Any]) -> list[str]:
    return [f"{name}={path}" for name, path in repeats.items()]


def _unused(name: str, taken: Mapping[str, Any]) -> str:
    return next(
        each for each in itertools.chain([name], map(f"{name}{{}}".format, itertools.count(2))) if each not in taken
    )
