"""A model with every kind of transform, and patients for it."""

import numpy as np

from radstudy.modelling.learners.learner import Linear
from radstudy.modelling.model import Input, Model
from radstudy.modelling.table import CLINICAL, Column, Table
from radstudy.modelling.transforms import Curve, Fill, Harmonise, Indicators, Replace, Scale

GRADES = ("low", "<b>mid</b>", "高", "=1+1")
BATCHES = ("GE", "Siemens")


def radiomic(features=3):
    names = [f"ct_f{j}" for j in range(features)]
    return Model(
        name="radiomic",
        learner="lasso",
        inputs=tuple(Input(name=name, source="ct", low=-3, high=3) for name in names),
        transforms=(
            Harmonise(batches=BATCHES, columns=dict.fromkeys(names, ((1.1, -0.2), (0.9, 0.3)))),
            Curve(columns=dict.fromkeys(names, ((-2.0, 0.1, 2.5), (-1.5, 0.0, 1.5)))),
        ),
        scorer=Linear(intercept=0.4, weights={name: (-1) ** j * 0.9 / (j + 1) for j, name in enumerate(names)}),
        centre=0.37,
        prevalence=0.5,
    )


def combined():
    return Model(
        name="combined",
        learner="logistic",
        parts=(radiomic(),),
        inputs=(
            Input(name="Age", source=CLINICAL, low=21, high=88),
            Input(name="K+ ($)", source=CLINICAL, low=1.0, high=6.0),
            Input(name="Idmn", source=CLINICAL, low=0.99982, high=0.99999),
            Input(name="Size", source=CLINICAL, low=0, high=60),
            Input(name="Grade", source=CLINICAL, levels=GRADES),
            Input(name="radiomic", source="radiomic", low=-2.6, high=2.6),
        ),
        transforms=(
            Fill(columns={"Age": 54.0, "Grade": 1.0}),
            Replace(columns={"K+ ($)": (2.2, 5.1, 3.6)}),
            Scale(columns={"K+ ($)": (3.6, 0.47), "Idmn": (0.999912345678, 0.0000213), "radiomic": (-0.02, 1.3)}),
            Curve(columns={"Idmn": ((-3.0, 3.0), (-3.0, 3.0)), "Size": ((4.0, 11.0, 45.0), (-2.0, 0.0, 2.0))}),
            Indicators(columns={"Grade": GRADES[1:3]}),
            Fill(columns={"K+ ($)": 0.1}),
        ),
        scorer=Linear(
            intercept=-1.7,
            weights={
                "Age": 0.0312345678,
                "K+ ($)": -0.61,
                "Idmn": 0.23,
                "Size": 0.4,
                f"Grade: {GRADES[1]}": 0.8,
                f"Grade: {GRADES[2]}": -0.5,
                "radiomic": 1.21,
            },
        ),
        prevalence=0.4,
        cutoff=0.45,
    )


def patients(n=40, features=3, unusual=True):
    """With `unusual`, some have gaps, outliers and values beyond the knots."""
    random = np.random.default_rng(2)
    wide = 1.0 if unusual else 0.3
    numbers = {
        "Age": random.uniform(25, 85, n),
        "K+ ($)": random.normal(3.6, 1.2 * wide, n),
        "Idmn": random.normal(0.99991, 0.00005 * wide, n),
        "Size": random.normal(22, 16 * wide, n),
        "Grade": random.choice(4, n).astype(float),
    }
    if unusual:
        numbers["Age"][::7], numbers["Grade"][1::7], numbers["K+ ($)"][2::7] = np.nan, np.nan, np.nan
    columns = [Column(name, CLINICAL, GRADES if name == "Grade" else ()) for name in numbers]
    columns += [Column(f"ct_f{j}", "ct") for j in range(features)]
    values = np.column_stack([*numbers.values(), random.normal(0, 1.5, (n, features))])
    return Table(values, tuple(columns), random.choice(BATCHES, n))
