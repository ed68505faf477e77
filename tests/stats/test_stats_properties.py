"""Awkward inputs, and what must hold for any input."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from firthmodels import FirthLogisticRegression
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy.special import expit
from statsmodels.stats.diagnostic import lilliefors

from radstudy.stats import agreement, calibration, classification, counts, groups, power, roc
from radstudy.stats.dependence import Dependence
from radstudy.stats.describe import box
from radstudy.stats.logistic import fit_logistic
from radstudy.stats.normality import normality_p

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

SEEDS = st.integers(0, 10_000)
TESTS = [groups.anova_p, groups.welch_p, groups.mann_whitney_p, groups.kruskal_p, groups.permutation_p]
Y = np.arange(40) % 2


def gappy(seed):
    """[patient, column], with ties and gaps."""
    random = np.random.default_rng(seed)
    return np.where(random.random((40, 4)) < 0.2, np.nan, (random.normal(size=(40, 4)) + Y[:, None]).round(1))


@given(SEEDS)
def test_auc_counts_pairs_alone_or_in_a_batch(seed):
    scores = gappy(seed).T
    areas, variances = roc.auc_and_variance(scores, Y)
    for row, area, variance in zip(scores, areas, variances, strict=True):
        kept = ~np.isnan(row)
        signs = np.sign(np.subtract.outer(row[kept & (Y == 1)], row[kept & (Y == 0)]))
        assert area == pytest.approx((signs.mean() + 1) / 2)
        assert (area, variance) == pytest.approx(roc.auc_and_variance(row[kept], Y[kept]))


def test_a_perfectly_wrong_score_has_an_auc_of_zero():
    assert roc.auc_interval(-Y, Y) == (0, 0, 0)


def test_tied_scores_get_half_credit():
    assert roc.auc_interval(np.ones(40), Y) == (0.5, 0.5, 0.5)


def test_one_class_has_no_auc_and_one_case_no_interval():
    assert np.isnan(roc.auc_interval([1, 2, 3], [1, 1, 1])).all()
    assert_allclose(roc.auc_interval([1, 2, 3], [0, 1, 0]), [0.5, np.nan, np.nan])


def test_an_outcome_other_than_zero_and_one_is_refused():
    with pytest.raises(ValueError, match="1 for a case"):
        roc.auc([1, 2, 3], [1, 2, 2])


def test_delong_tests_with_no_variance():
    assert roc.paired_test(Y, 2 * Y, Y).p == 1
    assert roc.unpaired_p((1.0, 0.0, 30), (1.0, 0.0, 20)) == 1
    assert roc.unpaired_p((1.0, 0.0, 30), (0.0, 0.0, 20)) == 0


def test_two_aucs_differ_by_cochrans_test_as_by_a_z_test():
    assert roc.heterogeneity_p([0.8, 0.6, 1], [0.004, 0.006, 0]) == pytest.approx(roc.normal_difference(0.2, 0.01).p)


def test_of_tied_youden_optima_the_lowest_is_taken():
    assert roc.cutoff([0.1, 0.3, 0.6, 0.9], [0, 1, 0, 1]) == pytest.approx(0.2)


@given(SEEDS, st.sampled_from(["sensitivity", "specificity"]), st.floats(0.05, 0.99))
def test_a_cutoff_reaches_its_aim_and_no_other_does_better(seed, rule, aim):
    risk = expit(np.nan_to_num(gappy(seed)[:, 0]))
    other = "sensitivity" if rule == "specificity" else "specificity"
    chosen, *every = (classification.measures(risk >= at, Y) for at in (roc.cutoff(risk, Y, rule, aim), *risk, 1))
    assert chosen[rule].value >= aim - 1e-9
    assert chosen[other].value == max(x[other].value for x in every if x[rule].value >= aim - 1e-9)


def test_copies_of_a_patient_do_not_narrow_intervals():
    scores, copies = np.nan_to_num(gappy(1)[:, 0]), np.repeat(np.arange(40), 3)
    assert_allclose(roc.auc_interval(scores[copies], Y[copies], copies), roc.auc_interval(scores, Y), atol=0.004)
    alone = classification.measures(scores > 0.5, Y)
    copied = classification.measures(scores[copies] > 0.5, Y[copies], Dependence.of(copies))
    assert_allclose(list(copied.values()), list(alone.values()))
    line = calibration.calibration_line(scores[copies], Y[copies], Dependence.of(copies))
    assert_allclose(line, calibration.calibration_line(scores, Y))


@pytest.mark.parametrize("test", TESTS)
@given(seed=SEEDS)
def test_a_gap_is_an_absent_patient_and_units_do_not_matter(test, seed):
    values = gappy(seed)
    alone = [test(column[~np.isnan(column)], Y[~np.isnan(column)]) for column in values.T]
    assert_allclose(test(1e6 - 3 * values, Y), alone, rtol=1e-6)


@pytest.mark.parametrize("test", TESTS)
def test_untestable_columns_get_nan_and_a_perfect_one_a_tiny_p(test):
    p = test(np.column_stack([np.full(40, 0.1), np.full(40, np.nan), np.where(Y, np.arange(40), np.nan), Y]), Y)
    assert np.isnan(p[:3]).all()
    assert p[3] < 1e-8


@pytest.mark.parametrize("test", ["shapiro", "ks"])
def test_normality(test):
    normal = np.random.default_rng(0).normal(size=200)
    p = normality_p(np.column_stack([normal, np.exp(normal), np.ones(200)]), test)
    assert p[0] > 0.05 > 1e-4 > p[1]
    assert np.isnan(p[2])


@pytest.mark.parametrize("n", [20, 300])
def test_kolmogorov_smirnov_equals_statsmodels(n):
    values = np.random.default_rng(0).gamma(n / 20, size=(n, 30))
    expected = np.array([lilliefors(column, pvalmethod="approx")[1] for column in values.T])
    small = expected < 0.09
    assert 0 < small.sum() < 30
    assert_allclose(normality_p(values, "ks")[small], expected[small])
    assert (normality_p(values, "ks")[~small] > 0.05).all()


def test_a_sparse_table_gets_fishers_test():
    assert counts.suitable_count_test([[9, 1], [0, 0], [2, 6]]) == (counts.fisher_p([[9, 1], [2, 6]]), "Fisher's exact")
    assert counts.suitable_count_test([[20, 10], [10, 20]])[1] == "Chi-square"
    assert np.isnan(counts.suitable_count_test([[4, 5]])[0])


def test_fishers_test_of_a_large_table_is_quick_and_repeatable():
    table = np.random.default_rng(0).integers(150, 250, (12, 2))
    assert counts.fisher_p(table) == counts.fisher_p(table) == pytest.approx(counts.chi_square_p(table), abs=0.01)


@given(SEEDS)
def test_icc_of_many_features_uses_each_ones_complete_patients(seed):
    readings = np.array([gappy(seed), gappy(seed) + 0.3 * gappy(seed + 1)])
    alone = [agreement.icc_test(x[:, ~np.isnan(x).any(0)]) for x in readings.transpose(2, 0, 1)]
    assert_allclose(np.transpose(agreement.icc_test(readings)), alone)


def test_icc_of_identical_readings_is_one_and_of_a_constant_undefined():
    assert agreement.icc_test([[0.1, 0.7, 0.3]] * 2)[:3] == (1, 1, 1)
    assert np.isnan(agreement.icc([[0.1] * 7] * 2))
    assert np.isnan(agreement.icc([[0.1, np.nan], [0.2, 0.5]]))


def test_firths_fit_of_one_indicator_adds_half_to_each_cell():
    fit = fit_logistic(np.repeat([0, 0, 1], [12, 8, 10]), np.repeat([0, 1, 1], [12, 8, 10]))
    assert fit.firth
    assert fit.coefficients[0] == pytest.approx(np.log(10.5 / 0.5 * 12.5 / 8.5), rel=1e-4)
    assert fit.p[0] < 0.01
    assert 0 < fit.interval[0][0] < fit.coefficients[0] < fit.interval[1][0]


def test_firths_fit_equals_firthmodels():
    x = np.column_stack([np.nan_to_num(gappy(3)[:, :2]), (np.arange(40) < 8) * Y])
    fit, peer = fit_logistic(x, Y), FirthLogisticRegression(backend="numpy", max_iter=100).fit(x, Y)
    assert_allclose([fit.intercept, *fit.coefficients], [peer.intercept_, *peer.coef_], atol=1e-3)
    assert_allclose(fit.p, peer.lrt().lrt_pvalues_[:-1], atol=1e-6)
    assert_allclose(np.transpose(fit.interval), peer.conf_int(method="pl")[:-1], atol=1e-3)


@given(SEEDS)
def test_firths_fit_survives_wild_and_nearly_collinear_columns(seed):
    x = np.exp(3 * np.random.default_rng(seed).normal(size=(12, 3)) + 20 * Y[:12, None])
    fit = fit_logistic(np.column_stack([x[:, :2], x[:, 0] + 1e-5 * x[:, 2]]), Y[:12])
    assert fit.firth
    assert np.isfinite([fit.coefficients[0], fit.standard_errors[0], fit.p[0]]).all()


def test_a_perfect_predictor_keeps_a_tiny_p():
    fit = fit_logistic(np.column_stack([np.sin(np.arange(40)), 1000 * Y + np.arange(40)]), Y)
    assert fit.firth
    assert fit.p[1] < 1e-8


def test_separation_is_told_from_near_separation():
    x, y = np.arange(200.0), np.arange(200) >= 100
    assert fit_logistic(np.minimum(x, 99) + np.maximum(x - 100, 0), y).firth  # the classes touch
    y[[99, 100]] = True, False
    assert not fit_logistic(x, y).firth


def test_collinear_columns_are_marked_and_change_nothing():
    a, b = np.nan_to_num(gappy(2)[:, :2].T)
    fit, plain = fit_logistic(np.column_stack([a, np.full(40, 0.1), b, a - 2 * b]), Y), fit_logistic(np.c_[a, b], Y)
    assert fit.collinear.tolist() == [False, True, False, True]
    assert_allclose(fit.coefficients, [plain.coefficients[0], 0, plain.coefficients[1], 0])


def test_net_benefit_by_hand():
    found = classification.net_benefit([0.1, 0.2, 0.6, 0.7, 0.9], [0, 1, 0, 1, 1], np.array([0.2, 0.5, 0.95]))
    assert_allclose(found, [(3 - 0.25) / 5, (2 - 1) / 5, 0])


def test_rileys_published_example():
    assert power.riley_sample_size(24, 0.174, 0.288) == 662
    assert power.riley_sample_size(1, 0.5, 0.3) == 385


def test_r2_from_an_auc_matches_a_simulation():
    random = np.random.default_rng(0)
    y = random.random(100_000) < 0.2
    x = random.normal(size=len(y)) + 1.2 * y
    r2 = 1 - np.exp((fit_logistic(x, y).deviance - fit_logistic(np.empty((len(y), 0)), y).deviance) / len(y))
    assert power.r2_from_auc(roc.auc(x, y), 0.2) == pytest.approx(r2, abs=0.003)


def test_power_is_a_probability_for_any_effect():
    found = [power.t_test_power(d, n, n) for n in (2, 30, 2500) for d in (0, 0.3, 2, 9, 60, 1e4)]
    assert all(np.all(np.diff(row) >= -1e-12) for row in np.reshape(found, (3, -1)))
    assert_allclose(found[::6] + found[5::6], [0.05] * 3 + [1] * 3)


def test_one_or_two_patients_are_not_summarised():
    assert box([4.2, np.nan, 5]).n == 2
    assert np.isnan(box([4.2, 5, 1, 7, 9])[1:]).all()


def test_what_fitting_needs_imports_no_heavy_library():
    modules = ", ".join(f"radstudy.stats.{name}" for name in ("roc", "groups", "counts", "agreement", "logistic"))
    code = f"import sys, {modules}; sys.exit(bool({{'pandas', 'sklearn', 'scipy.stats'}} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code], check=False).returncode == 0


def test_the_manuals_example_runs(capsys):
    page = (Path(__file__).parents[2] / "docs" / "statistics.md").read_text(encoding="utf-8")
    exec(page.split("```python")[1].split("```")[0], {})
    assert "Estimate(value=0.7" in capsys.readouterr().out
