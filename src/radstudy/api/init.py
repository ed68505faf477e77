"""Starts a study file from a table."""

from pathlib import Path

from radstudy.base.errors import InputError
from radstudy.base.files import atomically
from radstudy.study.file import read_recipe
from radstudy.study.survey import survey
from radstudy.study.survey.template import study_template


def init(
    table: Path | str,
    out: Path | str | None = None,
    *,
    recipe: str = "default",
    sheet: str | None = None,
    outcome: str | None = None,
    positive: str | int | None = None,
) -> Path:
    """Write a commented study file, by default study.toml beside the table, and return its path.

    Unless `positive` is given, the file leaves open which value of the outcome marks a case.
    """
    read_recipe(recipe)
    path = Path(table).parent if out is None else Path(out)
    path = path if path.suffix.lower() == ".toml" else path / "study.toml"
    if path.exists():
        raise InputError(f"{path} exists, and is left as it is. Delete it, or choose another name with --out.")
    found = survey(Path(table), sheet, outcome)
    text = study_template(found, path.parent, recipe, "" if positive is None else str(positive))
    try:
        with atomically(path) as draft:
            draft.write_text(text, encoding="utf-8")
    except OSError as error:
        raise InputError(f"{path} cannot be written ({error.strerror}). Choose another place with --out.") from None
    return path
