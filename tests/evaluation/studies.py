"""A small synthetic study with a little of everything, trained and evaluated."""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from radstudy.base.workers import Workers
from radstudy.evaluation.evaluate import evaluate
from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.validation import train_and_validate
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import CLINICAL, Column, Table, Training
from radstudy.study.checked import ReaderPair
from radstudy.study.settings import Validation

VOLUME_COLUMN = "ct_original_shape_MeshVolume"
FEATURES = (VOLUME_COLUMN, *(f"ct_original_glcm_Feature{j}" for j in range(1, 8)))
PLANS = {
    "radiomic": {
        "inputs": ["ct"],
        "steps": ["icc", "combat", "zscore", {"use": "univariate", "test": "t"}],
        "learner": ["logistic", "lda"],
    },
    "clinical": {"inputs": ["clinical"], "steps": ["impute", "zscore"], "learner": "logistic"},
    "combined": {"inputs": ["radiomic", "clinical"], "steps": ["impute"], "learner": "logistic"},
}


@dataclass(frozen=True)
class Study:
    development: Development
    held_out: list[HeldOut]
    patients: Patients

    def evaluate(self, **changes):
        study = replace(self, **changes)
        return evaluate(study.development, study.held_out, study.patients)

    def external(self, rows):
        """Some patients of the hold-out."""
        whole, rows = self.held_out[0], np.array(rows)
        return HeldOut(whole.name, whole.table.rows(rows), whole.outcome[rows], whole.rows[rows])


def only(frame, **cells):
    """The one row that has these cells."""
    (position,) = np.flatnonzero(np.all([frame[column] == value for column, value in cells.items()], axis=0))
    return frame.iloc[position]


@cache
def synthetic_study(method="cv", repeats=2, signal=1.0):
    """120 training patients from two centres, and 50 from a third."""
    random = np.random.default_rng(5)
    outcome = np.arange(170) % 2
    centre = np.array(["North"] * 60 + ["South"] * 60 + ["West"] * 50)
    scanner = random.choice(["A", "B"], 170)
    shifts = signal * np.array([-0.5, 1.0, 0.8, 0, 0, 0, 0, 0])
    features = random.normal(size=(170, 8)) + np.outer(outcome, shifts) + 0.8 * (scanner == "B")[:, None]
    age = np.where(random.random(170) < 0.05, np.nan, random.normal(55 + 5 * signal * outcome, 10))
    marker = np.exp(random.normal(0.5 * signal * outcome))
    grade = random.choice(3, 170).astype(float)
    clinical = (Column("Age", CLINICAL), Column("Marker", CLINICAL), Column("Grade", CLINICAL, ("I", "II", "III")))
    outlined = tuple(Column(name, "ct") for name in FEATURES)
    table = Table(np.column_stack([features, age, marker, grade]), (*outlined, *clinical), scanner)
    again = np.where(np.arange(170)[:, None] < 40, features + random.normal(0, 0.3, features.shape), np.nan)
    everyone = Training(table, outcome, np.arange(170), repeats={"reader2": Table(again, outlined)})
    rows, rest = np.arange(120), np.arange(120, 170)
    plans = {name: Plan.model_validate(plan) for name, plan in PLANS.items()}
    validation = Validation(method=method, repeats=repeats)
    trained, resamples = train_and_validate(everyone.rows(rows), plans, validation, Workers(1))
    patients = Patients(
        ids=[f"P{row:03}" for row in range(170)],
        centre=centre,
        subgroups={"Sex": random.choice(["female", "male"], 170)},
        readers={"Reader 1": np.where(random.random(170) < 0.7, outcome, 1.0 - outcome)},
        agreement={
            "Age": ReaderPair(age, age + random.normal(0, 3, 170), ()),
            "Grade": ReaderPair(grade, np.where(random.random(170) < 0.8, grade, 1.0), ("I", "II", "III")),
        },
        exclusions={"no outcome": 3},
        holdout_kinds={"external": "column"},
        images=("ct",),
    )
    development = Development(everyone.rows(rows), rows, plans, trained, method, resamples)
    return Study(development, [HeldOut("external", table.rows(rest), outcome[rest], rest)], patients)
