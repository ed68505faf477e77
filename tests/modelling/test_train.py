from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit
from sklearn.metrics import log_loss

from radstudy.base.errors import InputError
from radstudy.base.settings import parse
from radstudy.modelling import train as training_module
from radstudy.modelling.evidence import Note
from radstudy.modelling.fit import fit
from radstudy.modelling.model import Model
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import CLINICAL, Column, Table, Training, deal, draw
from radstudy.modelling.train import Trainer, train, usable
from radstudy.stats import roc


def cohort(signal=1.0, clinical=1.0, n=100, p=12, seed=0):
    random = np.random.default_rng(seed)
    y = np.arange(n) % 2
    features = random.normal(size=(n, p))
    features[:, 0] += signal * y
    table = Table.of(features, source="ct").joined(
        [Column("age", CLINICAL), Column("sex", CLINICAL, ("f", "m"))],
        np.column_stack([random.normal(clinical * y), random.integers(0, 2, n)]),
    )
    return Training.of(table, y)


def plans(**radiomic):
    return {
        "radiomic": Plan(**{"inputs": ["ct"], "learner": "logistic", **radiomic}),
        "combined": Plan(inputs=["radiomic", "clinical"], learner="logistic"),
    }


def notes(trained):
    return " ".join(item.text for item in trained.evidence if isinstance(item, Note))


def test_an_overfitted_score_does_not_crowd_out_the_clinical_columns():
    training = cohort(signal=0.5, clinical=1.5, p=60)
    trained = train(training, plans(learner="lda"))
    assert roc.auc(trained["radiomic"].model.score(training.table), training.outcome) > 0.95
    new = cohort(signal=0.5, clinical=1.5, p=60, n=1000, seed=1)
    assert roc.auc(trained["combined"].model.score(new.table), new.outcome) > 0.8


def test_out_of_fold_scores_ignore_the_patients_own_outcomes():
    training = cohort()
    rows, folds = np.arange(100), training.folds(5)
    flipped = Training.of(training.table, np.where(folds == 0, 1 - training.outcome, training.outcome))
    first, second = (Trainer(t, plans()).train(rows, folds)["radiomic"].best.out_of_fold for t in (training, flipped))
    assert np.array_equal(first[folds == 0], second[folds == 0])
    assert not np.allclose(first[folds != 0], second[folds != 0])


def test_five_folds_cost_sixteen_fits(monkeypatch):
    calls = []
    monkeypatch.setattr(training_module, "fit", lambda *given: calls.append(given) or fit(*given))
    training = cohort()
    trainer, folds = Trainer(training, {"radiomic": plans()["radiomic"]}), training.folds(5)
    for fold in range(-1, 5):
        trainer.train(np.flatnonzero(folds != fold), folds[folds != fold])
    assert len(calls) == 16


def test_a_score_that_runs_backwards_is_dropped():
    training = cohort()
    table = training.table.from_sources([CLINICAL]).joined([Column("radiomic", "radiomic")], -training.table["x1"])
    result = fit(plans()["combined"], training.with_table(table), {"radiomic"})
    assert [entry.name for entry in result.models["logistic"].inputs] == ["age", "sex"]
    assert "negative weight" in notes(result)


def test_no_signature_leaves_the_clinical_model():
    training = cohort(signal=0)
    trained = train(training, plans(steps=[{"use": "univariate", "p": 1e-9}]))
    assert trained["radiomic"].model.inputs == ()
    assert np.allclose(trained["radiomic"].model.centred_score(training.table), 0)
    assert trained["radiomic"].best.auc == 0.5
    assert [entry.name for entry in trained["combined"].model.columns] == ["age", "sex"]
    assert "no signature" in notes(trained["combined"])


def test_a_new_patient_may_have_gaps_where_training_had_none():
    training = cohort()
    model = train(training, plans())["combined"].model
    empty = Table(np.full((1, 14), np.nan), training.table.columns)
    assert 0.2 < model.probability(empty)[0] < 0.8


def test_a_model_reads_only_what_it_selected():
    model = train(cohort(signal=2), plans(steps=["zscore", {"use": "univariate", "p": 1e-4}]))["radiomic"].model
    assert [entry.name for entry in model.inputs] == ["x1"]
    assert all(list(transform.columns) == ["x1"] for transform in model.transforms)


def test_knn_is_compared_but_chosen_only_where_allowed():
    x = np.random.default_rng(0).normal(size=(150, 2))
    training = Training.of(Table.of(x, source="ct"), np.hypot(*x.T) < 1.2)
    for allowed, chosen in ((False, "logistic"), (True, "knn")):
        plan = Plan(inputs=["ct"], learner=["logistic", "knn"], allow_patient_rows=allowed)
        trained = train(training, {"radiomic": plan})["radiomic"]
        assert trained.candidates["knn"].auc > 0.9
        assert trained.chosen == chosen
    with pytest.raises(InputError, match="allow_patient_rows"):
        parse(Plan, {"inputs": ["ct"], "learner": "knn"}, "study.toml")


@pytest.mark.parametrize(("signal", "kept"), [(0.3, "simple"), (3.0, "rich")])
def test_the_simpler_signature_stays_unless_shown_to_be_worse(signal, kept):
    trained = train(
        cohort(signal=signal, p=1),
        {
            "simple": Plan(inputs=["clinical"], learner="logistic"),
            "rich": Plan(inputs=["ct", "clinical"], learner="logistic"),
            "radiomic": Plan(choose=["simple", "rich"]),
        },
    )
    assert trained["radiomic"].same_as == kept
    assert trained["radiomic"].model.name == "radiomic"
    assert trained["radiomic"].model.scorer == trained[kept].model.scorer


def test_the_cutoff_comes_from_out_of_fold_probabilities():
    training = cohort()
    trained = train(training, plans(cutoff={"rule": "specificity", "value": 0.9}))["radiomic"]
    called = expit(trained.best.out_of_fold) >= trained.model.cutoff
    assert 0.9 <= np.mean(~called[training.outcome == 0]) <= 0.96


def test_a_model_without_data_is_left_out():
    recipe = {"clinical": Plan(inputs=["clinical"], learner="logistic"), **plans()}
    kept, left_out = usable(recipe, cohort().table.from_sources(["ct"]))
    assert left_out == {"clinical": "The study has no clinical columns."}
    assert kept["combined"].inputs == ("radiomic",)


@pytest.mark.parametrize("seed", range(5))
def test_splits_are_stratified_and_keep_groups_whole(seed):
    random = np.random.default_rng(seed)
    groups = np.repeat(np.arange(60), 2)
    outcome = (groups < 20).astype(int)
    folds, drawn = deal(outcome, groups, 5, random), draw(outcome, groups, 0.3, random)
    assert np.array_equal(folds[::2], folds[1::2]) and np.array_equal(drawn[::2], drawn[1::2])
    assert np.bincount(folds, outcome).tolist() == [8] * 5
    assert np.bincount(outcome[drawn]).tolist() == [24, 12]


@pytest.mark.parametrize("n", range(91, 101))
def test_a_lasso_that_keeps_nothing_in_any_fold_hands_on_exact_zeros(n):
    """A signature found only on all patients would otherwise be weighed against rounding error."""
    training = cohort(signal=0, n=n, p=2)
    training = Training.of(training.table, np.arange(n) % 5 < 2)
    trained = train(training, plans(steps=[{"use": "univariate", "p": 1e-9}], learner="lasso"))
    assert not trained["radiomic"].best.cross_fitted.any()


@pytest.mark.parametrize(
    ("learner", "signal"),
    [
        ({"use": "adaboost", "rounds": 20}, 3.0),
        ({"use": "neural_network", "units": 30}, 0.5),
        ({"use": "random_forest", "trees": 10}, 0.0),
    ],
    ids=["too timid", "too sure", "noise"],
)
def test_networks_and_trees_are_recalibrated_on_their_out_of_fold_scores(learner, signal):
    training, new = cohort(signal, n=150), cohort(signal, n=3000, seed=1)
    trained = train(training, {"radiomic": plans(learner=learner)["radiomic"]})["radiomic"]
    model = Model.model_validate_json(trained.model.model_dump_json())
    own, scores = model.scorer.own_score(model.transformed(model.input_table(new.table))), model.score(new.table)
    assert roc.auc(scores, new.outcome) == pytest.approx(roc.auc(own, new.outcome), abs=1e-4)
    assert log_loss(new.outcome, expit(scores)) < log_loss(new.outcome, expit(own)) - 0.01
    assert model.centred_score(training.table).mean() == pytest.approx(0)
    assert expit(trained.best.out_of_fold).mean() == pytest.approx(0.5, abs=0.01)


@pytest.mark.parametrize(("outlined_twice", "filtered"), [(9, False), (10, True)])
def test_the_methods_claim_an_icc_filter_only_if_it_had_enough_patients(outlined_twice, filtered):
    training = cohort()
    first = training.table.from_sources(["ct"])
    again = replace(first, values=np.where(np.arange(100)[:, None] < outlined_twice, first.values, np.nan))
    result = fit(plans(steps=["icc"])["radiomic"], replace(training, repeats={"reader2": again}))
    assert any("intraclass" in sentence for sentence in result.methods) == filtered
    assert ("did not test" in notes(result)) != filtered
