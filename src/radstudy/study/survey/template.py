"""Writes a survey as a study file with comments."""

import textwrap
from collections.abc import Iterator
from pathlib import Path

import tomlkit

from radstudy.study import patterns
from radstudy.study.file import recipe_names
from radstudy.study.settings import FORMAT
from radstudy.study.survey import Survey


def study_template(found: Survey, folder: Path, recipe: str = "default", positive: str = "") -> str:
    """The text of a study file that is to stand in `folder`."""
    way = patterns.way(folder, found.table.parent)
    table = patterns.under(way, found.table.name)
    lines = [
        *_comment("These are guesses: read each one. Then run `radstudy check` on this file, and `radstudy run`."),
        f"format = {FORMAT}",
        _setting("recipe", recipe, f"one of {', '.join(recipe_names())}"),
        *_patients(found, table, positive),
        *_images(found, patterns.literal(way)),
        *_features(found, table),
        *_holdouts(found),
    ]
    return "\n".join(lines) + "\n"


def _patients(found: Survey, table: str, positive: str) -> Iterator[str]:
    yield "\n[patients]"
    yield _setting("table", table, f"{found.patients} rows")
    if found.sheet:
        yield _setting("sheet", found.sheet)
    if found.other_sheets:
        yield from _comment(f"To add the columns of another sheet ({_quoted(found.other_sheets)}):")
        yield f"# join = {{ sheet = {_toml(found.other_sheets[0])} }}"
    yield _setting("id", found.id) if found.id else '# id = ""  # no column tells the patients apart'
    if found.other_outcomes:
        yield from _comment(f"Other columns with two values: {_quoted(found.other_outcomes[:12])}")
    yield _setting("outcome", found.outcome or "", "" if found.outcome else "FILL IN: no column has two values")
    levels = " or ".join(f"{_toml(level)} ({count} patients)" for level, count in found.outcome_levels)
    yield _setting("positive", positive, f"{'' if positive else 'FILL IN '}the value that marks a case: {levels}")
    yield from _comment("Only these columns are clinical predictors. Keep those known at the time of the scan.")
    yield "clinical = ["
    yield from (f"    {_toml(c.name)},  # {_printable(c.remark)}" for c in found.columns if c.use == "clinical")
    yield "]"
    left_out: dict[str, list[str]] = {}
    for column in found.columns:
        if column.use not in ("clinical", "feature"):
            left_out.setdefault(column.remark, []).append(column.name)
    for remark, names in left_out.items():
        yield from _comment(f"Left out ({remark}): {_quoted(names)}")
    yield "# categories = []  # clinical columns whose numbers are only codes"
    for site in found.named("site")[:1]:
        yield "# " + _setting("batch", site, "the scanner or site, for recipes that use ComBat")
    yield '# exclude = { "an id" = "the reason" }'


def _images(found: Survey, way: str) -> Iterator[str]:
    for block in found.images:
        lines = [
            f"[images.{tomlkit.key(block.name).as_string()}]",
            _setting("modality", block.modality, "ct, mr, pet or other"),
            _setting("image", patterns.under(way, block.image), f"found for {block.found} patients"),
            _setting("mask", patterns.under(way, block.mask)) if block.mask else 'mask = ""  # none was found',
            *(
                _setting(f"repeats.{tomlkit.key(name).as_string()}", patterns.under(way, path), "a second outline")
                for name, path in block.repeats
            ),
        ]
        if block.image.lower().endswith((".png", ".bmp", ".jpg", ".jpeg", ".tif", ".tiff")):
            lines.append('# pixel_mm = "{a column}"  # or a number; without it, sizes are in pixels')
        yield ""
        yield from lines if block.mask else (f"# {line}" for line in lines)
    if not found.images:
        column = _printable(found.id or "ID")
        yield "\n# No images named after the patients were found beside the table. To use some:"
        yield f'# [images.ct]\n# modality = "ct"\n# image = "scans/{{{column}}}/ct.nii.gz"'
        yield f'# mask = "scans/{{{column}}}/mask.nii.gz"'


def _features(found: Survey, table: str) -> Iterator[str]:
    if features := found.named("feature"):
        yield f"\n[tables.exported]  # {len(features)} columns look like extracted features"
        yield _setting("table", table)
        yield 'columns = ["*"]  # every numeric column that is not excluded'
        yield "exclude = ["
        # The clinical ones too: a column that the user takes off that list must not come back as a feature.
        others = [found.id, found.outcome, *(column.name for column in found.columns if column.use != "feature")]
        yield from (f"    {_toml(name)}," for name in others if name)
        yield "]"


def _holdouts(found: Survey) -> Iterator[str]:
    yield ""
    yield from _comment("The whole pipeline is cross-validated in any case. To also keep patients out of all fitting:")
    yield "# [holdout.test]\n# fraction = 0.3"
    for column in found.named("date")[-1:]:
        yield f"# [holdout.temporal]\n# column = {_toml(column)}\n# after = 2022-12-31"
    for column in found.named("site")[:1]:
        yield f'# [holdout.external]\n# column = {_toml(column)}\n# values = ["..."]'


def _setting(key: str, value: str, remark: str = "") -> str:
    return f"{key} = {_toml(value)}" + (f"  # {_printable(remark)}" if remark else "")


def _comment(text: str) -> list[str]:
    return textwrap.wrap(_printable(text), 110, initial_indent="# ", subsequent_indent="#   ")


def _toml(text: str) -> str:
    return tomlkit.string(text).as_string()


def _quoted(names: list[str] | tuple[str, ...]) -> str:
    return ", ".join(map(_toml, names))


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)
