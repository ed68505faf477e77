from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from radstudy.base.errors import InputError
from radstudy.base.settings import parse
from radstudy.modelling.fit import fit
from radstudy.modelling.learners.average import Average
from radstudy.modelling.learners.penalised import ElasticNet, Lasso, Ridge
from radstudy.modelling.steps.lasso import LassoSelection
from radstudy.modelling.table import Table, Training
from radstudy.stats.logistic import fit_logistic
from radstudy.stats.roc import auc
from radstudy.study.file import recipe_plans
from tests.modelling.part_cases import kept, notes

WEIGHTED = Average(weights="likelihood")


def cohort(patients, effects, seed=0):
    """Synthetic patients whose cases are shifted by `effects`, a third of them cases."""
    outcome = np.arange(patients) % 3 == 0
    x = np.random.default_rng(seed).normal(size=(patients, len(effects))) + np.outer(outcome, effects)
    return Training.of(Table.of(5 * x + 20), outcome)


@pytest.mark.parametrize("family", ["binomial", "gaussian"])
@pytest.mark.parametrize("learner", [Ridge, Lasso, ElasticNet])
def test_scores_are_calibrated_log_odds(learner, family):
    effects = [1, -0.8, 0.6, 0, 0]
    new = cohort(6000, effects, seed=1)
    scores = learner(family=family).fit(cohort(1200, effects)).scorer.score(new.table)
    assert expit(scores).mean() == pytest.approx(1 / 3, abs=0.02)
    assert fit_logistic(scores[:, None], new.outcome).coefficients[0] == pytest.approx(1, abs=0.2)


@pytest.mark.parametrize("family", ["binomial", "gaussian"])
def test_a_lasso_that_keeps_nothing_gives_the_prevalence(family):
    scorer = Lasso(family=family, rule="1se").fit(cohort(90, np.zeros(20))).scorer
    assert not scorer.weights
    assert expit(scorer.intercept) == pytest.approx(1 / 3)


def test_copies_of_a_patient_cannot_vouch_for_each_other():
    twice = cohort(60, np.zeros(100)).rows(np.repeat(np.arange(60), 2))
    grouped, apart = (Lasso().fit(t).evidence[0].error.min() for t in (twice, replace(twice, groups=np.arange(120))))
    assert apart < 0.7 < 1.1 < grouped


def test_the_step_keeps_the_lassos_features_and_fewer_by_one_standard_error():
    training = cohort(150, [1.2, 1, 0.4, 0.3, 0.3, *np.zeros(30)])
    chosen = kept(LassoSelection(), training)
    assert chosen == set(Lasso().fit(training).scorer.weights)
    assert {"x1", "x2"} <= kept(LassoSelection(rule="1se"), training) < chosen


def test_an_equal_average_is_the_mean_of_its_members_even_when_one_is_empty():
    training = cohort(90, [1, 0.5, 0, 0])
    members = [{"learner": "ridge"}, {"steps": [{"use": "univariate", "p": 1e-30}], "learner": "lasso"}]
    scores = Average(members=members).fit(training).scorer.score(training.table)
    assert scores == pytest.approx((Ridge().fit(training).scorer.score(training.table) + np.log(1 / 2)) / 2)


@pytest.mark.parametrize("effects", [[1.5, 1.5, *np.zeros(198)], np.full(200, 0.17)], ids=["sparse", "dense"])
def test_likelihood_weights_follow_the_better_member(effects):
    training, new = cohort(150, effects), cohort(2000, effects, seed=1)
    mean, *each = (auc(x.fit(training).scorer.score(new.table), new.outcome) for x in (WEIGHTED, Ridge(), Lasso()))
    assert mean > max(each) - 0.01 > min(each) + 0.02


@pytest.mark.parametrize(
    "member",
    [
        {"learner": "lda"},
        {"learner": "lasso", "steps": ["univariate"]},
        {"learner": {"use": "lasso", "family": "gaussian"}},
        {"learner": {"use": "lasso", "folds": 5}},
    ],
)
def test_likelihood_weights_refuse_members_that_do_not_compare(member):
    with pytest.raises(InputError, match="needs every member"):
        parse(Average, {"weights": "likelihood", "members": [{"learner": "ridge"}, member]}, "study.toml")


def test_a_shortened_average_keeps_its_mean_score_and_says_so():
    training = cohort(90, [1, 0.8, *np.zeros(40)])
    whole, short = WEIGHTED.fit(training), Average(weights="likelihood", keep=4).fit(training)
    assert len(short.scorer.weights) <= 4 < len(whole.scorer.weights)
    assert short.scorer.score(training.table).mean() == pytest.approx(whole.scorer.score(training.table).mean())
    assert "shortened from 42 terms" in notes(short)


def test_the_default_rad_score_is_short_and_sees_through_skew():
    def skewed(patients, seed):
        random = np.random.default_rng(seed)
        outcome = np.arange(patients) % 2
        traits = random.normal(size=(patients, 8)) + np.outer(outcome, [1.5, 1, 0, 0, 0, 0, 0, 0])
        return Training.of(Table.of(np.exp(2 * np.tile(traits, 40) + random.normal(size=(patients, 320)))), outcome)

    (model,) = fit(recipe_plans("default", ["features"])["radiomic"], skewed(120, 0)).models.values()
    new = skewed(1000, 1)
    assert len(model.inputs) <= 30
    assert len(model.model_dump_json()) < 30_000
    assert auc(model.score(new.table), new.outcome) > 0.86  # the best possible is 0.90
