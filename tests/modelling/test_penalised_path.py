import json
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.special import expit

from radstudy.modelling.penalised.path import cross_validate
from radstudy.modelling.penalised.projection import shortened

GLMNET = json.loads((Path(__file__).parents[1] / "references" / "glmnet.json").read_text(encoding="utf-8"))
CASES = [
    pytest.param(table, path, id=f"{name}-{path['family']}-{path['alpha']}")
    for name, table in GLMNET.items()
    for path in table["paths"]
]


@pytest.mark.parametrize(("table", "expected"), CASES)
def test_path_and_cross_validation_equal_glmnet(table, expected):
    x, y, folds = (np.array(table[key]) for key in ("x", "y", "folds"))
    path = cross_validate(x, y, folds, expected["alpha"], expected["family"], expected["measure"])
    at = expected["at"]
    assert len(path.lambdas) == expected["count"]
    assert path.lambdas[at] == pytest.approx(expected["lambdas"], rel=1e-6)
    np.testing.assert_allclose(path.slopes[at], expected["slopes"], atol=1e-4, rtol=0)
    np.testing.assert_allclose(path.intercepts[at], expected["intercepts"], atol=1e-4, rtol=0)
    assert path.error[at] == pytest.approx(expected["error"], rel=2e-3)
    assert path.standard_error[at] == pytest.approx(expected["standard_error"], rel=1e-2)
    assert [path.chosen("min"), path.chosen("1se")] == [expected["min"], expected["1se"]]


def awkward_table(seed, rows, columns, trait):
    random = np.random.default_rng(seed)
    x = random.normal(size=(rows, columns)) + random.normal(size=(rows, 1))
    y = (x[:, 0] + random.normal(size=rows) > 0).astype(int)
    y[:2] = 0, 1
    match trait:
        case "separated":
            x[:, 0] = y + 0.01 * x[:, 0]
        case "copies":
            x[:, columns // 2 :] = 3 * x[:, : columns - columns // 2] + 1
        case "low rank":
            x = random.normal(size=(rows, 3)) @ random.normal(size=(3, columns))
        case "near copies":
            x = x[:, :1] + 1e-5 * x
        case "one case":
            y[2:] = 0
        case "outlier":
            x[2] *= 1e7
        case "rare marks":
            x = (x > 2) * 1.0
        case "units":
            x = (x + 1e4) * 10.0 ** random.integers(-9, 9, columns)
        case "repeated rows":
            x[rows // 2 :] = x[: rows - rows // 2]
    return x, y


TRAITS = [
    "separated",
    "copies",
    "low rank",
    "near copies",
    "one case",
    "outlier",
    "rare marks",
    "units",
    "repeated rows",
]


def worst_violation(x, y, path, mixing, family):
    """How far the optimality conditions are from holding, at any penalty but the first."""
    spread = x.std(axis=0)
    standard = (x - x.mean(axis=0)) / np.where(np.ptp(x, axis=0) > 0, spread, np.inf)
    scores = path.slopes @ x.T + path.intercepts[:, None]
    residuals = y - (expit(scores) if family == "binomial" else scores)
    l1 = path.lambdas[:, None] * mixing
    l2 = path.lambdas[:, None] * (1 - mixing) / (1 if family == "binomial" else y.std())
    gradient = residuals @ standard / len(y) - l2 * path.standardised
    off = np.where(path.standardised != 0, abs(gradient - l1 * np.sign(path.standardised)), abs(gradient) - l1)
    return max(off[1:].max(initial=0), abs(residuals.mean(axis=1)).max())


@pytest.mark.parametrize("trait", TRAITS)
@settings(max_examples=12)
@given(
    seed=st.integers(0, 1000),
    rows=st.integers(4, 70),
    columns=st.sampled_from([1, 2, 9, 60, 170]),
    mixing=st.sampled_from([1, 0.5, 0]),
    family=st.sampled_from(["binomial", "gaussian"]),
)
def test_awkward_tables_are_solved(trait, seed, rows, columns, mixing, family):
    x, y = awkward_table(seed, rows, columns, trait)
    path = cross_validate(x, y, np.arange(rows) % 4, mixing, family)
    assert np.isfinite(path.error).all()
    assert worst_violation(x, y, path, mixing, family) < 1e-5


@pytest.mark.parametrize(("mixing", "rows"), [(0.05, 60), (0, 150)])
def test_the_solver_finds_more_room(mixing, rows):
    x, y = awkward_table(1, rows, 400, "plain")
    path = cross_validate(x, y, np.arange(rows) % 2, mixing, smallest=1e-2 if mixing else 1e-6)
    assert np.count_nonzero(path.slopes[-1]) > 160
    assert worst_violation(x, y, path, mixing, "binomial") < 1e-5


def test_the_lasso_takes_only_the_first_of_two_copies():
    x, y = awkward_table(1, 80, 12, "copies")
    path = cross_validate(x, y, np.arange(80) % 5)
    assert path.slopes[-1, :6].all()
    assert not path.slopes[:, 6:].any()


def test_patience_cuts_the_path_short_and_changes_nothing_before():
    x, y = awkward_table(2, 60, 100, "plain")
    whole, short = (cross_validate(x, y, np.arange(60) % 5, patience=patience) for patience in (np.inf, 1))
    assert short.chosen() == whole.chosen() < len(short.error) < len(whole.error)
    assert np.array_equal(short.error, whole.error[: len(short.error)])


def test_a_shortened_formula_reproduces_a_score_spread_over_redundant_columns():
    random = np.random.default_rng(1)
    x = (random.normal(size=(300, 5)) @ random.normal(size=(5, 200)) + 0.2 * random.normal(size=(300, 200))) * 7 + 3
    slopes = random.random(200)
    short, share = shortened(x[:200], slopes, 10)
    assert 0 < np.count_nonzero(short) <= 10
    assert share == pytest.approx(1 - np.var(x[:200] @ (short - slopes)) / np.var(x[:200] @ slopes))
    assert np.var(x[200:] @ (short - slopes)) < 0.01 * np.var(x[200:] @ slopes)
