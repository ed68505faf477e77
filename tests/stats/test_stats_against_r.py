"""Against R, pROC, psych, rms, coin and pwr; tests/references/make_statistics.R made the values."""

import json
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logit

from radstudy.stats import agreement, calibration, classification, counts, groups, power, roc
from radstudy.stats.logistic import fit_logistic, likelihood_ratio_p
from radstudy.stats.normality import normality_p

R = json.loads((Path(__file__).parents[1] / "references" / "statistics.json").read_text(encoding="utf-8"))
GIVEN = R["inputs"]
Y, A, B, SITE = (np.array(GIVEN[name]) for name in ("y", "a", "b", "site"))


@pytest.mark.parametrize(("name", "scores"), [("a", A), ("b", B), ("reversed", -A)])
def test_auc_and_its_interval(name, scores):
    value, low, high = roc.auc_interval(scores, Y)
    assert_allclose([low, value, high], R["roc"]["interval"][name], rtol=1e-10)
    assert roc.auc(scores, Y) == pytest.approx(value)


def test_paired_delong():
    test = roc.paired_test(A, B, Y)
    assert_allclose([test.low, test.high, test.p], [*R["roc"]["paired"]["interval"], R["roc"]["paired"]["p"]])


def test_unpaired_delong():
    parts = slice(GIVEN["first"]), slice(GIVEN["first"], None)
    test = roc.unpaired_test(*((*roc.auc_and_variance(A[part], Y[part]), len(Y[part])) for part in parts))
    assert test.p == pytest.approx(R["roc"]["unpaired"], rel=1e-9)


def test_roc_curve_and_youden():
    curve = roc.curve(A, Y)
    assert_allclose(curve.thresholds[-2:0:-1], R["roc"]["thresholds"], atol=1e-12)
    assert_allclose(curve.sensitivity[::-1], R["roc"]["sensitivity"])
    assert_allclose(curve.specificity[::-1], R["roc"]["specificity"])
    assert roc.cutoff(GIVEN["risks"]["smooth"], Y) == pytest.approx(R["roc"]["youden"])


@pytest.mark.parametrize("form", ["oneway", "agreement", "consistency"])
@pytest.mark.parametrize(("name", "readers"), [("two", 2), ("three", 3)])
def test_icc(name, readers, form):
    assert_allclose(agreement.icc_test(GIVEN["readings"][:readers], form)[:-1], R["icc"][name][form], rtol=1e-8)


def test_kappa():
    value, low, high = agreement.kappa(GIVEN["agreement"])
    assert_allclose([low, value, high], R["kappa"])


@pytest.mark.parametrize(
    ("name", "test", "labels"),
    [
        ("student", groups.anova_p, Y),
        ("welch", groups.welch_p, Y),
        ("mann_whitney", groups.mann_whitney_p, Y),
        ("permutation", groups.permutation_p, Y),
        ("anova", groups.anova_p, SITE),
        ("kruskal", groups.kruskal_p, SITE),
    ],
)
def test_group_tests(name, test, labels):
    values = np.column_stack([GIVEN[column] for column in R["groups"]])
    assert_allclose(test(values, labels), [found[name] for found in R["groups"].values()], rtol=1e-8)


def test_each_column_gets_the_test_that_suits_it():
    p, names = groups.suitable_test(np.column_stack([GIVEN[column] for column in ("a", "skewed", "wide")]), Y)
    assert names.tolist() == ["Student's t", "Mann-Whitney", "Welch's t"]
    assert_allclose(
        p, [R["groups"]["a"]["student"], R["groups"]["skewed"]["mann_whitney"], R["groups"]["wide"]["welch"]]
    )


@pytest.mark.parametrize("column", R["groups"])
def test_shapiro_wilk(column):
    sizes = np.array([3, 5, 8, 11, 12, len(Y)])
    values = np.where(np.arange(len(Y))[:, None] < sizes, np.array(GIVEN[column])[:, None], np.nan)
    assert_allclose(normality_p(values), R["groups"][column]["shapiro"], rtol=1e-6)


def test_tables_of_counts():
    assert_allclose([counts.chi_square_p(table) for table in GIVEN["tables"]], R["chi_square"])
    assert_allclose([counts.fisher_p(table) for table in GIVEN["tables"][:3]], R["fisher"][:3])
    assert counts.fisher_p(GIVEN["tables"][3]) == pytest.approx(R["fisher"][3], abs=0.006)  # sampled
    assert counts.mcnemar_p(13, 4) == pytest.approx(R["mcnemar"])
    assert_allclose(classification.proportion(17, 23)[1:], R["wilson"])


def test_logistic_regression():
    fit = fit_logistic(np.column_stack([A, B, GIVEN["skewed"]]), Y)
    table = np.array(R["logistic"]["table"])
    assert not fit.firth
    assert_allclose([fit.intercept, *fit.coefficients], table[:, 0], rtol=1e-8)
    assert_allclose([fit.standard_errors, fit.p], table[1:, [1, 3]].T, rtol=1e-5)
    assert_allclose(np.transpose(fit.interval), R["logistic"]["interval"][1:], rtol=1e-5)
    assert fit.deviance == pytest.approx(R["logistic"]["deviance"])
    assert likelihood_ratio_p(fit, fit_logistic(A, Y)) == pytest.approx(R["logistic"]["against_a"])


@pytest.mark.parametrize("name", GIVEN["risks"])
def test_calibration(name):
    risk, expected = np.array(GIVEN["risks"][name]), R["calibration"][name]
    found, rms = calibration.calibration(risk, Y), expected["rms"]
    slope, intercept = calibration.calibration_line(logit(risk), Y)
    assert_allclose(found.observed, expected["curve"], atol=1e-6)
    assert_allclose([found.e_avg, found.e_max], [rms["Eavg"], rms["Emax"]], atol=1e-6)
    assert_allclose(slope, [rms["Slope"], *expected["slope"]], atol=1e-5)
    assert_allclose(intercept, [rms["Intercept"], *expected["intercept"]], atol=1e-5)
    assert_allclose(calibration.calibration_in_the_large(logit(risk), Y), expected["level"], atol=1e-5)
    assert calibration.brier(risk, Y).value == pytest.approx(rms["Brier"])


def test_hosmer_lemeshow():
    found = calibration.calibration(GIVEN["risks"]["smooth"], Y, apparent=True)
    assert found.hosmer_lemeshow == pytest.approx(R["calibration"]["smooth"]["hosmer_lemeshow"])
    assert found.hosmer_lemeshow_df == 8
    held_out = calibration.calibration(GIVEN["risks"]["smooth"], Y)
    assert held_out.hosmer_lemeshow_df == 10
    assert held_out.hosmer_lemeshow_p > held_out.hosmer_lemeshow_p_as_fitted == found.hosmer_lemeshow_p


def test_effect_size_and_power():
    assert power.cohens_d(A, Y).value == pytest.approx(R["cohens_d"])
    assert_allclose([power.t_test_power(d, 20, 33) for d in (0.1, 0.5, 1.2)], R["power"])
