"""The summary and the checklists claim only what the run shows."""

from dataclasses import replace

import numpy as np
import pytest

from radstudy.evaluation.results import RESAMPLED, TRAINING, VOLUME
from radstudy.modelling.plan import Plan
from radstudy.modelling.train import train
from tests.evaluation.studies import only, synthetic_study


def answers(items):
    return {item.number: item.answer for item in items}


def test_the_holdout_is_quoted_with_what_radiomics_adds():
    summary = synthetic_study().evaluate().summary
    assert (summary.quoted.model, summary.quoted.cohort) == ("combined", "external")
    verdicts = {(x.model, x.baseline): x.verdict for x in summary.added_value}
    assert verdicts == {("combined", "clinical"): "better", ("radiomic", VOLUME): "better"}


def test_added_value_does_not_depend_on_the_order_of_the_models():
    study = synthetic_study()
    backwards = replace(study.development, trained=dict(reversed(study.development.trained.items())))
    assert study.evaluate(development=backwards).summary.added_value == study.evaluate().summary.added_value


def test_a_rival_that_beats_the_quoted_model_is_a_worry():
    study = synthetic_study()
    (external,) = study.held_out
    scores = study.development.trained["clinical"].model.score(external.table)
    summary = study.evaluate(held_out=[replace(external, outcome=(scores > np.median(scores)).astype(int))]).summary
    assert summary.added_value[0].verdict == "worse"
    assert any("lower AUC than 'clinical'" in worry for worry in summary.worries)


def test_a_holdout_far_above_the_resamples_is_a_worry():
    study = synthetic_study("cv", 1, signal=0.0)
    (external,) = study.held_out
    scores = study.development.trained["combined"].model.score(external.table)
    summary = study.evaluate(held_out=[replace(external, outcome=(scores > np.median(scores)).astype(int))]).summary
    assert any("significantly better in the hold-out" in worry for worry in summary.worries)


def test_noise_adds_nothing():
    summary = synthetic_study("cv", 1, signal=0.0).evaluate().summary
    assert {x.verdict for x in summary.added_value} == {"unclear"}
    assert any("not shown to beat chance" in worry for worry in summary.worries)


def test_a_later_cohort_is_quoted_before_a_larger_random_one():
    study = synthetic_study()
    held_out = [replace(study.external(range(30)), name="test"), replace(study.external(range(30, 50)), name="later")]
    patients = replace(study.patients, holdout_kinds={"test": "random", "later": "temporal"})
    assert study.evaluate(held_out=held_out, patients=patients).summary.quoted.cohort == "later"


def test_without_a_holdout_the_resamples_are_quoted():
    found = synthetic_study().evaluate(held_out=[])
    assert found.summary.quoted.cohort == RESAMPLED
    assert any("another centre" in worry for worry in found.summary.worries)
    assert [answers(found.checklists.metrics)[number] for number in ("18", "26", "27")] == ["yes", "no", "no"]


def test_apparent_figures_alone_support_no_claim():
    found = synthetic_study("none").evaluate(held_out=[])
    assert found.summary.quoted.cohort == TRAINING
    assert not found.summary.added_value
    assert "not validated" in found.summary.worries[0]
    assert answers(found.checklists.metrics)["18"] == "no"


def test_the_metrics_score_is_the_weight_met_over_the_weight_that_applies():
    checklists = synthetic_study().evaluate().checklists
    assert len(checklists.metrics) == 30
    assert sum(item.weight for item in checklists.metrics) == pytest.approx(1)
    met = [item for item in checklists.metrics if item.answer == "yes"]
    assert [int(item.number) for item in met] == [4, 11, 12, 13, 14, 15, 18, 20, 21, 22, 23, 24, 25, 27]
    assert checklists.metrics_score == pytest.approx(0.4882 / 0.98)
    assert checklists.metrics_ceiling == pytest.approx(1 - 0.0375 / 0.98)


def test_every_answer_has_evidence_and_the_authors_items_stay_open():
    checklists = synthetic_study().evaluate().checklists
    assert len({item.number.rstrip("abcdefg") for item in checklists.tripod}) == 27
    assert all(item.evidence for item in (*checklists.metrics, *checklists.tripod) if item.answer != "open")
    assert {answers(checklists.tripod)[number] for number in ("1", "8a", "17", "18e", "25")} == {"open"}
    assert {answers(checklists.metrics)[number] for number in ("1", "3", "8", "19", "28", "30")} == {"open"}


@pytest.mark.parametrize(
    ("centre", "expected"),
    [(None, ["open", "open", "open"]), (np.full(170, "North"), ["no", "yes", "no"])],
    ids=["unknown", "one"],
)
def test_a_holdout_named_external_is_not_taken_for_another_centre(centre, expected):
    study = synthetic_study()
    found = study.evaluate(patients=replace(study.patients, centre=centre))
    assert [answers(found.checklists.metrics)[number] for number in ("4", "26", "27")] == expected


def test_features_from_elsewhere_leave_their_extraction_open():
    study = synthetic_study()
    found = study.evaluate(patients=replace(study.patients, images=()))
    assert {answers(found.checklists.metrics)[number] for number in ("11", "12", "13", "23")} == {"open"}


def test_a_combined_model_without_radiomics_cannot_show_that_radiomics_adds():
    study = synthetic_study("none")
    training = study.development.training
    no_signature = Plan(inputs=["ct"], steps=[{"use": "univariate", "p": 1e-30}], learner="logistic")
    plans = {
        "radiomic": no_signature,
        "clinical": no_signature.model_copy(update={"inputs": ("clinical",)}),
        "combined": study.development.plans["combined"],
    }
    found = study.evaluate(development=replace(study.development, plans=plans, trained=train(training, plans)))
    assert only(found.paired, cohort="external", first="combined", second="clinical").p < 0.05
    assert "combined" not in [x.model for x in found.summary.added_value]


def test_a_clinical_study_is_not_marked_down_for_how_it_treats_features():
    study = synthetic_study("none")
    plans, trained = ({"clinical": each["clinical"]} for each in (study.development.plans, study.development.trained))
    found = study.evaluate(development=replace(study.development, plans=plans, trained=trained))
    assert {answers(found.checklists.metrics)[number] for number in ("11", "14", "15", "23")} == {"not applicable"}
