"""The numbers of a whole evaluation, each against a plain calculation of its own."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from radstudy.evaluation.evaluate import evaluate_saved
from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Patients
from radstudy.evaluation.results import RESAMPLED, SPLIT_TRAINING, TRAINING, VOLUME
from radstudy.evaluation.sample import plus_632
from radstudy.stats import roc
from radstudy.stats.agreement import icc
from radstudy.stats.logistic import fit_logistic
from tests.evaluation.studies import VOLUME_COLUMN, only, synthetic_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@pytest.fixture(scope="module")
def study():
    return synthetic_study()


@pytest.fixture(scope="module")
def found(study):
    return study.evaluate()


def fold_aucs(development, model, part="unseen", learner=None):
    aucs = []
    for resample in development.resamples:
        scored, rows = resample.models[model], getattr(resample, part)
        aucs.append(roc.auc(scored.scores[learner or scored.chosen][rows], development.training.outcome[rows]))
    return aucs


def test_the_tables_have_their_fixed_columns(found):
    assert list(found.performance)[:7] == ["model", "cohort", "n", "events", "auc", "auc_low", "auc_high"]
    assert list(found.predictions) == ["id", "cohort", "model", "outcome", "score", "probability"]
    assert found.performance.cohort.tolist() == ["training", "resampled", "external"] * 3
    assert found.performance.n.tolist() == [120, 120, 50] * 3
    assert not found.performance.isna().any().any()
    assert (found.flow.listed, found.flow.analysed) == (173, 170)


def test_a_holdout_has_the_textbook_figures(study, found):
    (external,), trained = study.held_out, study.development.trained
    model, result = trained["combined"].model, found.results["combined", "external"]
    scores, called = model.score(external.table), model.probability(external.table) >= model.cutoff
    assert_allclose(result.auc, roc.auc_interval(scores, external.outcome))
    assert result.confusion.tp == (called & (external.outcome == 1)).sum()
    assert result.measures["specificity"].value == pytest.approx(1 - called[external.outcome == 0].mean())
    assert result.roc.auc == pytest.approx(result.auc.value)
    rows = found.predictions.query("cohort == 'external' and model == 'combined'")
    assert rows.id.tolist() == [f"P{row}" for row in range(120, 170)]
    assert rows.probability.tolist() == model.probability(external.table).tolist()

    test = roc.paired_test(scores, trained["clinical"].model.score(external.table), external.outcome)
    row = only(found.paired, cohort="external", first="combined", second="clinical")
    assert_allclose([row.difference, row.low, row.high, row.p], test)
    training = study.development.training
    sides = [(*roc.auc_and_variance(model.score(x.table), x.outcome), len(x.outcome)) for x in (training, external)]
    assert only(found.between_cohorts, model="combined", first=TRAINING).p == pytest.approx(roc.unpaired_p(*sides))


def test_the_resampled_auc_is_the_mean_over_folds(study, found):
    result, aucs = found.results["radiomic", RESAMPLED], fold_aucs(study.development, "radiomic")
    assert result.auc.value == pytest.approx(np.mean(aucs))
    assert_allclose([fold.auc for fold in result.folds], aucs[:5])
    assert np.trapezoid(result.roc.sensitivity, result.roc.false_positive_rate) == pytest.approx(
        np.mean(aucs), abs=0.01
    )
    assert sum(result.confusion) == pytest.approx(120)
    lda = only(found.learner_performance, learner="lda", cohort=RESAMPLED)
    assert lda.auc == pytest.approx(np.mean(fold_aucs(study.development, "radiomic", learner="lda")))


def test_resampled_predictions_come_only_from_fits_that_did_not_see_the_patient(study, found):
    unseen = [x.models["clinical"].scores["logistic"][7] for x in study.development.resamples if 7 in x.unseen]
    assert only(found.predictions, id="P007", cohort=RESAMPLED, model="clinical").score == pytest.approx(
        np.mean(unseen)
    )


def test_the_bootstrap_reports_632_plus_and_harrells_optimism():
    study = synthetic_study("bootstrap", 6)
    found, outcome = study.evaluate(), study.development.training.outcome
    row = only(found.bootstrap, model="clinical")
    on_everyone = [roc.auc(x.models["clinical"].scores["logistic"], outcome) for x in study.development.resamples]
    assert row.optimism == pytest.approx(
        np.mean(fold_aucs(study.development, "clinical", "seen")) - np.mean(on_everyone)
    )
    assert row.out_of_bag == pytest.approx(np.mean(fold_aucs(study.development, "clinical")))
    weight = 0.632 / (1 - 0.368 * (row.apparent - row.out_of_bag) / (row.apparent - 0.5))
    expected = (1 - weight) * row.apparent + weight * row.out_of_bag
    assert found.results["clinical", RESAMPLED].auc.value == row.estimate == pytest.approx(expected)


def test_632_plus_gives_a_memorising_model_no_credit():
    assert plus_632(1.0, 0.5) == pytest.approx(0.5)
    assert plus_632(0.5, 0.5) == 0.5


def test_one_split_gives_the_papers_train_and_test_columns():
    study = synthetic_study("splits", 1)
    found, (split,), outcome = study.evaluate(), study.development.resamples, study.development.training.outcome
    scores, sides = split.models["radiomic"].scores["lda"], []
    for cohort, rows in ((SPLIT_TRAINING, split.seen), (RESAMPLED, split.unseen)):
        assert_allclose(found.learners["radiomic", "lda", cohort].auc, roc.auc_interval(scores[rows], outcome[rows]))
        sides.append((*roc.auc_and_variance(scores[rows], outcome[rows]), len(rows)))
    assert only(found.between_cohorts, learner="lda", first=SPLIT_TRAINING).p == pytest.approx(roc.unpaired_p(*sides))
    assert "widened" not in " ".join(found.methods)
    assert SPLIT_TRAINING not in {*found.performance.cohort, *found.predictions.cohort}


def test_held_out_patients_change_no_training_figure_and_not_the_direction_of_volume(study, found):
    (external,) = study.held_out
    flipped = study.evaluate(held_out=[replace(external, outcome=1 - external.outcome)])
    for name in ("performance", "paired", "subgroups", "readers"):
        pd.testing.assert_frame_equal(*(getattr(x, name).query("cohort != 'external'") for x in (found, flipped)))
    pd.testing.assert_frame_equal(found.odds_ratios, flipped.odds_ratios)
    small_is_a_case = roc.auc(-external.table[VOLUME_COLUMN], external.outcome)
    volumes = [only(x.paired, cohort="external", first="radiomic", second=VOLUME).second_auc for x in (found, flipped)]
    assert_allclose(volumes, [small_is_a_case, 1 - small_is_a_case])
    assert "wrong way round" in flipped.summary.worries[0]


@pytest.mark.parametrize("rows", [[1, 3, 5, 7, 9], [0, 2, 4], [1], [0, 1]])
def test_a_tiny_or_one_class_holdout_is_marked_and_not_quoted(study, rows):
    found = study.evaluate(held_out=[study.external(rows)])
    result = found.results["combined", "external"]
    assert np.isnan(result.auc.low)
    assert np.isnan(result.auc.value) == (rows != [0, 1])
    assert any(result.note in worry for worry in found.summary.worries) and result.note
    assert found.summary.quoted.cohort == RESAMPLED


def test_an_auc_of_one_is_marked_as_degenerate(study):
    (external,) = study.held_out
    scores = study.development.trained["combined"].model.score(external.table)
    found = study.evaluate(held_out=[replace(external, outcome=(scores > np.median(scores)).astype(int))])
    row = only(found.performance, model="combined", cohort="external")
    assert (row.auc, row.auc_low, row.auc_high) == (1, 1, 1)
    assert "degenerate" in row.note
    assert np.isnan(row.calibration_slope)


def test_a_model_with_no_signature():
    found = synthetic_study("cv", 1, signal=0.0).evaluate()
    result = found.results["radiomic", "external"]
    assert result.auc.value == 0.5
    assert "same score" in result.note
    assert "'radiomic' has no signature" in found.summary.worries[0]


def test_baseline_rows(study, found):
    training = study.development.training
    age, case = training.table["Age"], training.outcome == 1
    row = only(found.baseline, cohort=TRAINING, variable="Age", group="case")
    assert (row.n + row.missing, row.missing, row.test) == (60, np.isnan(age[case]).sum(), "Student's t")
    assert row["mean"] == pytest.approx(np.nanmean(age[case]))
    assert row.p == pytest.approx(stats.ttest_ind(age[case], age[~case], nan_policy="omit").pvalue)
    row = only(found.baseline, by="cohort", variable="Marker", group="external")
    assert row.p == pytest.approx(
        stats.mannwhitneyu(training.table["Marker"], study.held_out[0].table["Marker"]).pvalue
    )
    row = only(found.baseline, cohort=TRAINING, variable="Grade", level="III", group="control")
    assert row["count"] == (training.table["Grade"][~case] == 2).sum()
    assert row.p == pytest.approx(stats.chi2_contingency(pd.crosstab(training.table["Grade"], case)).pvalue)


def test_odds_ratios_are_for_one_raw_unit_although_the_learner_saw_z_scores(study, found):
    training, model = study.development.training, study.development.trained["clinical"].model
    alone = fit_logistic(training.table["Marker"], training.outcome)
    assert only(found.odds_ratios, kind="univariate", variable="Marker").coefficient == pytest.approx(
        alone.coefficients[0]
    )
    raised = replace(training.table, values=training.table.values + (np.array(training.table.names) == "Marker"))
    step = model.score(raised) - model.score(training.table)
    assert_allclose(np.exp(step), only(found.odds_ratios, model="clinical", variable="Marker").odds_ratio)
    assert only(found.odds_ratios, model="clinical", level="III").reference == "I"


def test_readers_are_compared_on_the_patients_they_read(study):
    (external,), model = study.held_out, study.development.trained["combined"].model
    diagnoses = np.where(np.arange(170) < 130, np.nan, 1.0)
    found = study.evaluate(patients=replace(study.patients, readers={"Always": diagnoses}))
    assert set(found.readers.cohort) == {"external"}
    row = only(found.readers, model="combined", measure="specificity")
    cleared = (model.probability(external.table) < model.cutoff)[10:][external.outcome[10:] == 0].sum()
    assert (row.n, row.reader_value, row.only_reader, row.only_model) == (20, 0, 0, cleared)
    assert row.p == pytest.approx(2 * 0.5**cleared)


def test_a_subgroup_is_scored_as_a_cohort_of_its_own(study, found):
    women = study.external(np.flatnonzero(study.patients.subgroups["Sex"][120:] == "female"))
    row = only(found.subgroups, cohort="external", model="radiomic", level="female")
    scores = study.development.trained["radiomic"].model.score(women.table)
    assert_allclose([row.auc, row.auc_low, row.auc_high], roc.auc_interval(scores, women.outcome))
    assert only(found.subgroups, cohort=RESAMPLED, model="radiomic", level="North").n == 60


def test_agreement_of_the_score(study, found):
    training, model = study.development.training.rows(np.arange(40)), study.development.trained["radiomic"].model
    again = replace(training.repeats["reader2"], batch=training.table.batch)
    row = only(found.agreement, kind="score", name="radiomic")
    assert (row.n, row.value) == pytest.approx((40, icc([model.score(training.table), model.score(again)])))
    assert found.agreement.query("kind == 'clinical'").measure.tolist() == ["ICC", "kappa"]
    assert "clinical" not in found.agreement.name.tolist()


def test_combat_brings_the_batches_together(found):
    assert len(found.harmonisation) == 3
    for feature in found.harmonisation:
        before, after = (abs(boxes["A"].mean - boxes["B"].mean) for boxes in (feature.before, feature.after))
        assert after < before / 2
        assert feature.p_after > feature.p_before


def test_top_features_and_sample_size(study, found):
    used = sum(VOLUME_COLUMN in x.models["radiomic"].features for x in study.development.resamples)
    assert only(found.top_features, feature=VOLUME_COLUMN).share == used / 10
    assert found.sample_size.candidates.tolist() == [8, 4, 5]


def test_a_saved_model_gives_the_same_figures_with_no_training(study, found):
    (external,), model = study.held_out, study.development.trained["combined"].model
    cohort = HeldOut("new", external.table, external.outcome, np.arange(50))
    saved = evaluate_saved({"combined": model}, [cohort], Patients(study.patients.ids[120:]))
    assert saved.summary.quoted.measures == found.results["combined", "external"].measures
    assert saved.cohorts == ("new",)
    assert saved.odds_ratios.empty and list(saved.odds_ratios) == list(found.odds_ratios)
    assert {item.number: item.answer for item in saved.checklists.metrics}["27"] == "open"


def test_a_run_cannot_know_that_a_saved_model_never_met_these_patients(study):
    cohort = replace(study.development.cohort, name="new")
    saved = evaluate_saved({"combined": study.development.trained["combined"].model}, [cohort], study.patients)
    assert "only if none of these patients trained the model" in saved.summary.why
    assert {item.number: item.answer for item in saved.checklists.metrics}["18"] == "open"


def test_only_the_predictions_name_a_patient(found):
    with pd.option_context("display.max_rows", None, "display.max_columns", None):
        assert [name for name, value in vars(found).items() if "P007" in repr(value)] == ["predictions"]
