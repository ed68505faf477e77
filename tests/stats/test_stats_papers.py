"""The figures that five published studies print, or their recomputed values where a paper is wrong."""

import json
from pathlib import Path

import numpy as np
import pytest

from radstudy.stats import agreement, classification, counts, groups, power, roc

NUMBERS = Path(__file__).resolve().parents[3] / "shared" / "papers" / "numbers.json"


@pytest.fixture(scope="module")
def checks():
    if not NUMBERS.is_file():
        pytest.skip("needs the papers' figures in ../shared/papers")
    return json.loads(NUMBERS.read_text(encoding="utf-8"))["checks"]


def confusion_metric(method, inputs):
    cells = [inputs[cell] for cell in ("tp", "fn", "tn", "fp")]
    found = classification.measures(np.repeat([1, 0, 0, 1], cells), np.repeat([1, 1, 0, 0], cells))
    return found[method.removeprefix("cohen_")].value


def proportion_ci(method, inputs):
    return classification.proportion(inputs["x"], inputs["n"], "wald" if "wald" in method else "exact")[1:]


def auc_ci(_, inputs):
    return classification.proportion(inputs["auc"] * inputs["n"], inputs["n"], "exact")[1:]


def auc_test(_, inputs):
    return roc.normal_difference(np.subtract(*inputs["auc"]), np.square(inputs["se"]).sum()).p


def with_moments(mean, sd, n):
    values = np.arange(n) - (n - 1) / 2
    return mean + sd * values / values.std(ddof=1)


def t_test(_, inputs):
    values = np.concatenate([with_moments(*inputs[:3]), with_moments(*inputs[3:])])
    return groups.anova_p(values, np.repeat([0, 1], [inputs[2], inputs[5]]))


def icc_from_f(_, inputs):
    error = np.append(np.resize([1, -1, -1, 1], inputs["n"] - 2), [0, 0])  # uncorrelated with a straight line
    truth = with_moments(0, np.sqrt(inputs["F"]) * np.std(error, ddof=1), inputs["n"])
    return agreement.icc([truth + error, truth - error], "consistency")


KINDS = [
    ("confusion_metric", "", confusion_metric),
    ("proportion_ci", "", proportion_ci),
    ("auc_ci", "Clopper", auc_ci),
    ("auc_test", "z test", auc_test),
    ("chi_square", "", lambda _, inputs: counts.chi_square_p(inputs)),
    ("t_test", "", t_test),
    ("power", "", lambda _, inputs: power.t_test_power(inputs["d"], inputs["n1"], inputs["n2"])),
    ("icc", "", icc_from_f),
]


@pytest.mark.parametrize(("kind", "method", "compute"), KINDS, ids=[kind for kind, *_ in KINDS])
def test_printed_figures(checks, kind, method, compute):
    chosen = [check for check in checks if check["kind"] == kind and check["method"].startswith(method)]
    assert chosen
    for check in chosen:
        found = compute(check["method"], check["inputs"])
        assert found == pytest.approx(check["recomputed"], abs=1e-5), check["id"]
        if check["printed"] == "<.001":
            assert found < 0.001, check["id"]
        elif check["status"] == "reproduces":
            tolerance = 0.0015 if kind == "auc_ci" else 0.5001 * 10.0 ** -check["decimals"]
            assert found == pytest.approx(check["printed"], abs=tolerance), check["id"]


def test_the_other_intervals_and_tests_of_the_same_counts(checks):
    for check in checks:
        if check["kind"] == "proportion_ci":
            found = classification.proportion(check["inputs"]["x"], check["inputs"]["n"])[1:]
            assert found == pytest.approx(check["all_methods"]["wilson"], abs=1e-6), check["id"]
        if check["kind"] == "chi_square" and check.get("fisher"):
            assert counts.fisher_p(check["inputs"]) == pytest.approx(check["fisher"], abs=1e-6), check["id"]
