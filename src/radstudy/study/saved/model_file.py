"""A model with all that is needed to score a new patient, as plain JSON."""

import json
from pathlib import Path
from typing import Self

from radstudy import __version__
from radstudy.base.errors import InputError, listing, looked_in
from radstudy.base.settings import Record, parse
from radstudy.modelling.model import Model
from radstudy.modelling.table import Rows
from radstudy.study.checked import Measured
from radstudy.study.saved.sources import Sources
from radstudy.study.settings import Study

FORMAT = 1


class ModelFile(Record):
    format: int = FORMAT
    written_by: str = f"radstudy {__version__}"
    notice: str = "For research only. Not a medical device."
    title: str | None = None
    synthetic: bool = False
    """Whether the training cohort was."""
    classes: tuple[str, str]
    """What to call a patient below the cut-off, and one at or above it."""
    prevalence: float | None = None
    """Of cases where the model is to be used, if the study stated one."""
    sources: Sources
    model: Model

    @classmethod
    def of(cls, model: Model, study: Study, data: Measured, training: Rows) -> Self:
        """The file for a model that was fitted to these rows of `data`."""
        sources = data.sources_for(training).narrowed((entry.name for entry in model.columns), model.needs_batch)
        return cls(
            title=study.title,
            synthetic=study.synthetic,
            classes=data.classes,
            prevalence=study.patients.prevalence,
            sources=sources,
            model=model,
        )

    def write(self, path: Path) -> None:
        path.write_text(self.model_dump_json(), encoding="utf-8")

    @classmethod
    def read(cls, path: Path) -> Self:
        advice = "Use a .json file from a run's 'models' folder."
        if not path.is_file():
            near = [*path.glob("models/*.json"), *path.glob("*.json"), *path.parent.glob("*.json")]
            fault = "is a folder" if path.is_dir() else f"does not exist{looked_in(path)}"
            choice = f" Here there is {listing(sorted(near), 6)}." if near else ""
            raise InputError(f"The model file {path} {fault}. {advice}{choice}")
        try:
            content = json.loads(path.read_bytes())
        except (ValueError, RecursionError):
            raise InputError(f"{path} is not a model file, or is damaged. {advice}") from None
        if not isinstance(content, dict) or not isinstance(content.get("format"), int):
            raise InputError(f"{path} is not a model file: it has no format number. {advice}")
        if content["format"] > FORMAT:
            raise InputError(
                f"{path} has format {content['format']}, and this radstudy ({__version__}) reads formats up to "
                f"{FORMAT}. Upgrade radstudy."
            )
        return parse(cls, content, path)
