"""What a run hands back, and the files of it that list patients."""

from dataclasses import dataclass
from html import escape
from pathlib import Path

import numpy as np
import pandas as pd

from radstudy.evaluation.results import TRAINING, Evaluation
from radstudy.io.tables import write_csv
from radstudy.study.checked import Measured

OUTPUTS = (
    "report.html",
    "review.html",
    "report.docx",
    "calculator.html",
    "predictions.csv",
    "features.csv",
    "study.toml",
    "tables/performance.csv",
    "models/combined.json",
)


@dataclass(frozen=True, eq=False, repr=False)
class Results:
    """A finished run. It prints as a short summary, and shows as a table in a notebook."""

    folder: Path
    evaluation: Evaluation
    warnings: tuple[str, ...]
    synthetic: bool

    @property
    def performance(self) -> pd.DataFrame:
        """As in tables/performance.csv."""
        return self.evaluation.performance

    @property
    def predictions(self) -> pd.DataFrame:
        """As in predictions.csv."""
        return self.evaluation.predictions.reset_index(drop=True)

    @property
    def report(self) -> Path:
        return self.folder / "report.html"

    def __repr__(self) -> str:
        lines = [self._title(), self._aucs().to_string(), "", *(f"Note: {text}" for text in self.warnings)]
        return "\n".join([*lines, f"The report is {self.report}"])

    def _repr_html_(self) -> str:
        notes = "".join(f"<p>{escape(text)}</p>" for text in (*self.warnings, f"The report is {self.report}"))
        return f"<p><b>{self._title()}</b></p>{self._aucs().to_html()}{notes}"

    def _title(self) -> str:
        return "AUC (95% interval)" + (", on a synthetic cohort" if self.synthetic else "")

    def _aucs(self) -> pd.DataFrame:
        def cell(model: str, cohort: str) -> str:
            value, low, high = self.evaluation.results[model, cohort].auc
            return "-" if np.isnan(value) else f"{value:.3f} ({low:.2f}-{high:.2f})"

        models = self.evaluation.models
        return pd.DataFrame(
            {
                f"{cohort} (apparent)" if cohort == TRAINING else cohort: [cell(model, cohort) for model in models]
                for cohort in self.evaluation.cohorts
            },
            index=models,
        )


def write_patient_files(data: Measured, evaluation: Evaluation, folder: Path) -> None:
    write_csv(evaluation.predictions, folder / "predictions.csv")
    features = pd.DataFrame(data.table.values, columns=data.table.names)
    for column in data.table.columns:
        if column.levels:
            features[column.name] = features[column.name].map(dict(enumerate(column.levels)))
    features.insert(0, "id", data.ids, allow_duplicates=True)
    write_csv(features, folder / "features.csv")
