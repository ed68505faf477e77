"""The nomogram, the printed formula and its CSV file give the model's probability, read as a person would."""

import json
import re
from functools import partial
from pathlib import Path

import numpy as np
import pytest
from scipy.special import expit, logit

from radstudy.modelling.formula import Formula
from radstudy.modelling.learners.learner import Linear
from radstudy.modelling.model import Input, Model
from radstudy.modelling.transforms import Curve, Indicators
from radstudy.report import equations
from radstudy.report.bedside import bedside_formula
from radstudy.report.figures import style
from radstudy.report.figures.nomogram import nomogram, nomogram_axes, nomogram_svg
from radstudy.stats.nomogram import round_ticks
from tests.report.models import GRADES, combined, patients, radiomic

RMS = json.loads((Path(__file__).parents[1] / "references" / "nomogram.json").read_text(encoding="utf-8"))


def as_known(model, table, row):
    """A patient's inputs under their printed names."""
    known = {name: table[name][row] for name in table.names}
    known["Grade"] = None if np.isnan(known["Grade"]) else GRADES[int(known["Grade"])]
    return known | ({"Rad-score": model.parts[0].score(table)[row]} if model.parts else {})


def number(text):
    return float(text.replace("−", "-"))


@pytest.mark.parametrize("model", [combined(), radiomic()])
def test_contributions_add_up_to_the_score(model):
    formula, table = Formula.of(model), patients()
    assert formula.intercept + formula.contributions(table).sum(axis=1) == pytest.approx(model.score(table), abs=1e-12)
    assert formula.points(table).sum(axis=1) == pytest.approx(formula.scale.total(model.score(table)))


def test_the_rad_score_is_the_radiomic_models_own_score():
    table = patients()
    assert np.array_equal(Formula.of(combined()).values(table)["radiomic"], radiomic().score(table))


def test_points_equal_those_of_rms():
    weights = {name.replace("=", ": "): value for name, value in RMS["coefficients"].items()}
    numbers = [Input(name=name, source="clinical", low=low, high=high) for name, (low, high) in RMS["ranges"].items()]
    model = Model(
        name="combined",
        learner="logistic",
        inputs=(*numbers, Input(name="grade", source="clinical", levels=("I", "II", "III"))),
        transforms=(Indicators(columns={"grade": ("II", "III")}),),
        scorer=Linear(intercept=weights.pop("Intercept"), weights=weights),
        prevalence=0.5,
    )
    formula = Formula.of(model)
    for axis in nomogram_axes(formula)[1:-2]:
        theirs = RMS["axes"][axis.name]
        expected = {str(value): points for value, points in zip(theirs["values"], theirs["points"], strict=True)}
        assert {tick.label: 100 * tick.at for tick in axis.ticks} == pytest.approx(expected, abs=1e-8)
    assert formula.scale.total(logit(RMS["chances"])) == pytest.approx(RMS["totals"], abs=1e-3)  # rms interpolates


def test_an_even_axis_ends_on_a_tick():
    formula = Formula.of_score(radiomic(), -3.7, 3.2)  # rounding outward widens it enough to change the step
    assert {tick.label for tick in nomogram_axes(formula)[1].ticks} >= {"−4", "3.5"}


def test_ticks_equal_those_of_r():
    for case in RMS["pretty"]:
        assert round_ticks(*case["range"]) == pytest.approx(case["ticks"])


def read_axes(model):
    """From the drawing alone: for each axis, the labels and where they stand."""
    with style.laid_out(partial(nomogram, model)) as figure:
        texts = [(text.get_text(), *text.get_position()) for text in figure.axes[0].texts]
    axes = {}
    for text, x, _ in texts:
        if x < 0.1:
            labels = axes[text] = {}
        else:
            labels[text] = x
    return axes


def scale_of(labels, convert=float):
    return np.array(sorted((convert(number(text)), x) for text, x in labels.items())).T


def test_reading_the_drawn_nomogram_gives_the_probability():
    model, table = combined(), patients(unusual=False)
    axes = read_axes(model)
    points, totals = scale_of(axes.pop("Points")), scale_of(axes.pop("Total points"))
    to_log_odds = np.polynomial.Polynomial.fit(*scale_of(axes.pop("Probability"), logit)[::-1], 1)
    grades = {level: x for text, x in axes.pop("Grade").items() for level in text.split(", ")}
    scales = {name: scale_of(labels) for name, labels in axes.items()}
    random = np.random.default_rng(0)
    for row in range(len(table)):
        values = table.values[[row]].copy()
        for name, (labelled, _) in scales.items():
            if name != "Rad-score":  # on a curved axis, only a labelled value can be read exactly
                values[0, table.position[name]] = random.choice(labelled)
        patient = type(table)(values, table.columns, table.batch[[row]])
        known = as_known(model, patient, 0)
        places = [grades[known["Grade"]], *(np.interp(known[name], *scale) for name, scale in scales.items())]
        total = np.interp(places, *points[::-1]).sum()
        assert expit(to_log_odds(np.interp(total, *totals))) == pytest.approx(model.probability(patient)[0], abs=1e-6)


def test_a_skewed_input_is_labelled_all_along_its_axis():
    knots = (1.9, 2.4, 3.5, 8.0, 20.0, 90.0, 700.0, 5000.0, 48000.0), tuple(np.linspace(-2, 2, 9))
    model = Model(
        name="combined",
        learner="logistic",
        inputs=(Input(name="Troponin", source="clinical", low=0, high=50000),),
        transforms=(Curve(columns={"Troponin": knots}),),
        scorer=Linear(intercept=0, weights={"Troponin": -1.0}),
        prevalence=0.5,
    )
    axes = read_axes(model)
    points = np.sort(np.interp(list(axes["Troponin"].values()), *scale_of(axes["Points"])[::-1]))
    assert np.diff([0, *points, 100]).max() < 15
    assert all(len(label.replace(".", "").strip("0")) <= 2 for label in axes["Troponin"])


def test_a_patients_marks_stand_at_their_points():
    model, patient = combined(), patients(unusual=False).rows(np.array([3]))
    *inputs, _, chance = nomogram_axes(Formula.of(model), patient)[1:]
    assert [100 * axis.mark for axis in inputs] == pytest.approx(Formula.of(model).points(patient)[0])
    at, log_odds = np.array(sorted((tick.at, logit(number(tick.label))) for tick in chance.ticks)).T
    assert np.interp(chance.mark, at, log_odds) == pytest.approx(model.score(patient)[0])
    assert style.VERMILION.lower() in nomogram_svg(model, patient)
    assert style.VERMILION.lower() not in nomogram_svg(model)


def test_a_model_too_long_to_work_by_hand_is_one_axis():
    model, table = radiomic(1000), patients(features=1000)
    formula = bedside_formula(model)
    assert len(formula.terms) == 1
    assert formula.contributions(table)[:, 0] == pytest.approx(model.score(table))


def test_working_the_printed_formula_gives_the_probability():
    model, table = combined(), patients()
    formula = Formula.of(model)
    text = "\n".join(equations.equation("Log-odds", formula, formula.terms))
    knots = re.findall(r"\((\S+),\s(\S+)\)", equations.further_constants(formula.terms[3].summands[0]))
    limits = equations.further_constants(formula.terms[1].summands[0])
    low, high, substitute = map(number, re.findall(r"\d+\.\d+", limits))
    functions = {
        "clip": np.clip,
        "tame": lambda x: x if low <= x <= high else substitute,
        "curve": lambda x: np.interp(x, *np.vectorize(number)(knots).T),
    }
    complete = np.flatnonzero(np.isfinite(table.values).all(axis=1))
    assert len(complete) > 15
    for row in complete:
        known, arithmetic = as_known(model, table, row), text.removeprefix("Log-odds = ")
        for level in GRADES:
            arithmetic = arithmetic.replace(f"[Grade is {level}]", str(int(level == known["Grade"])))
        for name, value in known.items():
            arithmetic = arithmetic.replace(name, f"({value})")
        log_odds = eval(arithmetic.translate(str.maketrans("−×\n", "-* ")), functions)
        assert expit(log_odds) == pytest.approx(model.probability(table)[row], abs=1e-5)


def test_what_stands_in_for_a_gap_is_printed_in_the_inputs_unit():
    printed = [equations.if_missing(term, term.summands[0]) for term in Formula.of(combined()).terms]
    assert printed == ["54", "3.647", "–", "–", GRADES[1], "–"]


def work_row(row, x, batch):
    """One row of a formula's CSV file, by its numbered columns."""
    stages = {}
    for column, value in row.items():
        if column[0].isdigit() and value is not None:
            stage, name = column.split("_", 1)
            stages.setdefault(stage, {})[name] = value
    for c in stages.values():
        if "if_missing" in c:
            x = c["if_missing"] if x is None or x != x else x
        elif "is_level" in c:
            x = float(x == c["is_level"])
        elif "centre" in c:
            x = (x - c["centre"]) / c["spread"]
        elif "replace_with" in c:
            x = c["replace_with"] if x < c["replace_below"] or x > c["replace_above"] else x
        elif "knot_x1" in c:
            x = np.interp(x, *([v for k, v in c.items() if k.startswith(f"knot_{axis}")] for axis in "xy"))
        else:
            x = c[f"slope_{batch}"] * x + c[f"shift_{batch}"]
    return row["weight"] * x


@pytest.mark.parametrize("model", [combined(), radiomic(50)])
def test_the_table_of_constants_gives_the_score(model):
    table = patients(features=50)
    intercept, *rows = equations.constant_rows(Formula.of(model))
    for patient, expected in enumerate(model.score(table)):
        known = as_known(model, table, patient)
        terms = (work_row(row, known[row["input"]], table.batch[patient]) for row in rows)
        assert intercept["weight"] + sum(terms) == pytest.approx(expected, abs=1e-9)
