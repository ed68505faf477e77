"""Scores new patients with a saved model."""

from collections.abc import Mapping
from dataclasses import dataclass
from html import escape
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit, logit

from radstudy.base.errors import InputError
from radstudy.base.files import PathText
from radstudy.base.terminal import progress_bars
from radstudy.base.workers import Workers
from radstudy.modelling.formula import Formula, has_formula
from radstudy.modelling.model import Model
from radstudy.modelling.table import Floats, Table
from radstudy.report.bedside import term_name
from radstudy.study.images.cases import Region
from radstudy.study.saved import new_patients
from radstudy.study.saved.model_file import ModelFile
from radstudy.study.saved.new_patients import NewPatients

_CONTRIBUTIONS_SHOWN = 20


@dataclass(frozen=True, eq=False, repr=False)
class Prediction:
    """The result for one patient."""

    probability: float
    score: float  # log-odds at the training cohort's prevalence
    predicted: str  # the class
    cutoff: float  # on the scale of `probability`
    prevalence: float | None  # that `probability` was recalibrated to
    contributions: pd.DataFrame
    """input, value, contribution (log-odds), points (the nomogram's). Empty for a model with no formula."""
    flags: tuple[str, ...]
    notice: str
    inputs: Table
    regions: tuple[Region, ...]  # the files that were measured

    def _lines(self) -> list[str]:
        at = f", at a prevalence of {self.prevalence:g}" if self.prevalence else ""
        return [
            f"Probability: {self.probability:.4f}{at}",
            f"Class: {self.predicted} (cut-off {self.cutoff:.4f})",
            f"Score (log-odds): {self.score:.4f}",
            *(f"Flag: {flag}" for flag in self.flags),
            self.notice,
        ]

    def __repr__(self) -> str:
        table = self.contributions.to_string(index=False, max_rows=_CONTRIBUTIONS_SHOWN, float_format="{:.3f}".format)
        return "\n".join([*self._lines(), *(["", table] if len(self.contributions) else [])])

    def _repr_html_(self) -> str:
        lines = "<br>".join(map(escape, self._lines()))
        return f"<p>{lines}</p>{self.contributions.to_html(index=False, max_rows=_CONTRIBUTIONS_SHOWN)}"


@dataclass(frozen=True, repr=False)
class SavedModel:
    """A model file, ready to score patients. `load_model` makes one."""

    file: ModelFile

    def __repr__(self) -> str:
        needs = [*(f"the images of '{name}'" for name in self.file.sources.images), *self.typed_columns]
        shown = ", ".join(needs[:20]) + (f" and {len(needs) - 20} more" if len(needs) > 20 else "")
        return f"<radstudy model '{self.file.model.name}', which needs {shown or 'nothing: it has no signature'}>"

    @property
    def typed_columns(self) -> list[str]:
        """The values that a patient needs besides images and masks."""
        return new_patients.typed_columns(self.file.sources, self.file.model.columns)

    def predict(
        self,
        table: PathText | pd.DataFrame,
        *,
        prevalence: float | None = None,
        jobs: int | None = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """One row for each patient: id, score, probability, class and flags.

        Image paths follow the study's patterns, relative to the table or to `folder`. `sheet` and `encoding` say how
        to read the table. A `prevalence` of cases recalibrates the probabilities.
        """
        model, shift = self.file.model, self._shift(prevalence)
        with progress_bars(), Workers(jobs) as workers:
            patients = new_patients.from_table(self.file.sources, model.columns, table, workers, **reading)
        scores = model.score(patients.table)
        return pd.DataFrame(
            {
                "id": patients.ids,
                "score": scores,
                "probability": expit(scores + shift),
                "class": self._classes(scores),
                "flags": [" ".join(flags) for flags in _flags(patients)],
            }
        )

    def predict_one(
        self,
        images: Mapping[str, PathText] | None = None,
        masks: Mapping[str, PathText] | None = None,
        values: Mapping[str, object] | None = None,
        *,
        prevalence: float | None = None,
    ) -> Prediction:
        """`images` and `masks` are by the name of the study's [images] block. A value of None is unknown."""
        model, shift = self.file.model, self._shift(prevalence)
        files = [{name: Path(path) for name, path in (given or {}).items()} for given in (images, masks)]
        with progress_bars():
            patient = new_patients.from_values(self.file.sources, model.columns, files[0], files[1], values or {})
        scores = model.score(patient.table)
        trained_on = " It was trained on a synthetic cohort." if self.file.synthetic else ""
        return Prediction(
            probability=float(expit(scores[0] + shift)),
            score=float(scores[0]),
            predicted=self._classes(scores)[0],
            cutoff=float(expit(logit(model.cutoff) + shift)),
            prevalence=prevalence or self.file.prevalence,
            contributions=_contributions(model, patient.table),
            flags=_flags(patient)[0],
            notice=self.file.notice + trained_on,
            inputs=patient.table,
            regions=patient.cases[0].regions,
        )

    def _shift(self, prevalence: float | None) -> float:
        """What moves the log-odds from the training cohort's share of cases to the stated one."""
        stated = self.file.prevalence if prevalence is None else prevalence
        if stated is None:
            return 0.0
        if not 0 < stated < 1:
            raise InputError(f"The prevalence is {stated:g}. Give a share between 0 and 1, such as 0.15 for 15%.")
        return float(logit(stated) - logit(self.file.model.prevalence))

    def _classes(self, scores: Floats) -> list[str]:
        return [self.file.classes[int(case)] for case in expit(scores) >= self.file.model.cutoff]


def load_model(path: PathText) -> SavedModel:
    """Open a file from a run's "models" folder."""
    return SavedModel(ModelFile.read(Path(path)))


def predict(model: PathText, table: PathText | pd.DataFrame, **options: Any) -> pd.DataFrame:
    """Score the patients of `table` with the model file `model`. See `SavedModel.predict`."""
    return load_model(model).predict(table, **options)


def _flags(patients: NewPatients) -> list[tuple[str, ...]]:
    """How each patient is unlike the training patients, then what was noted on reading their data."""
    notes: dict[str | None, list[str]] = {}
    for problem in patients.problems:
        notes.setdefault(problem.patient, []).append(problem.text)
    return [(*flags, *notes.get(name, ())) for name, flags in zip(patients.ids, patients.flags, strict=True)]


def _contributions(model: Model, patient: Table) -> pd.DataFrame:
    rows = []
    if has_formula(model):
        formula = Formula.of(model)
        parts = formula.values(patient).values[0], formula.contributions(patient)[0], formula.points(patient)[0]
        for term, value, contribution, points in zip(formula.terms, *parts, strict=True):
            levels = term.input.levels
            shown = "unknown" if np.isnan(value) else levels[int(value)] if levels else f"{value:.5g}"
            rows.append((term_name(term), shown, contribution, points))
    return pd.DataFrame(rows, columns=["input", "value", "contribution", "points"])
