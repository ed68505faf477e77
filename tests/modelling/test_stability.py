import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from radstudy.modelling.penalised.path import best_lassos
from radstudy.modelling.penalised.screen import Screen
from radstudy.modelling.steps.stability import StabilitySelection, draw_splits
from radstudy.modelling.table import Table, Training
from tests.modelling.part_cases import kept, signal

R = json.loads((Path(__file__).parents[1] / "references" / "stability.json").read_text(encoding="utf-8"))
X, Y, FITS = np.array(R["x"]), np.array(R["y"]), R["fits"]
FOLDS = np.array([[-1 if mark == "-" else int(mark) for mark in fit["folds"]] for fit in FITS])


def marks(key):
    return np.array([np.isin(np.arange(X.shape[1]), fit[key]) for fit in FITS])


def evidence(training, **options):
    return StabilitySelection(**options).fit(training).evidence[0]


def test_the_screen_in_column_order_equals_r():
    assert np.array_equal(Screen(X, Y, 0.05, 0.9, 0.05, in_order=True).passed(FOLDS >= 0), marks("screened"))


@pytest.mark.parametrize("whole_path", [False, True])
def test_the_lasso_selects_what_r_does(whole_path):
    slopes = best_lassos(X, Y, FOLDS, marks("screened"), "binomial", "mse", whole_path)
    assert ((slopes != 0) == marks("selected")).all(axis=1).mean() >= 0.95


def test_fits_are_judged_by_the_p_values_of_r():
    slopes = np.zeros((len(FITS), X.shape[1]))
    slopes[marks("screened")] = np.concatenate([fit["slopes"] for fit in FITS])
    some = slopes.any(axis=1)
    verdicts = StabilitySelection().judge((slopes[some, None] * X).sum(axis=2), Y, FOLDS[some] >= 0)
    for key in ("delong_p", "test_score_p"):
        assert getattr(verdicts, key) == pytest.approx(np.array([fit[key] for fit in FITS], float)[some], abs=1e-6)
    assert 0 < verdicts.accepted.sum() < some.sum()


def test_a_backwards_score_is_accepted_only_on_request():
    outcome, values = signal(200)
    trains = np.arange(200) < 100
    scores = np.where(trains, values[0], -np.roll(values[0], 100))[None]
    assert not StabilitySelection(delong_p=0).judge(scores, outcome, trains[None]).accepted[0]
    assert StabilitySelection(accept_backwards=True).judge(scores, outcome, trains[None]).accepted[0]


def test_of_two_correlated_features_the_stronger_or_the_earlier_stays():
    outcome, (strong, noise, *_) = signal(120)
    training = Training.of(Table.of(np.column_stack([strong + 0.3 * noise - 0.4 * outcome, strong]), "ba"), outcome)
    assert kept(StabilitySelection(iterations=10), training) == {"a"}
    assert kept(StabilitySelection(iterations=10, redundant="later"), training) == {"b"}


def test_column_order_changes_nothing():
    table = Table.of(np.column_stack([X, 2 * X[:, :5]]))
    one, other = (evidence(Training.of(t, Y), iterations=5) for t in (table, table.select(table.names[::-1])))
    assert one.counts.any()
    assert (one.features, one.counts.tolist()) == (other.features, other.counts.tolist())


def test_the_evidence_describes_every_fit_and_explains_the_choice():
    training = Training.of(Table.of(X), Y)
    found = evidence(training, iterations=20)
    assert len(found.accepted) == len(found.delong_p) == len(found.training_score_p) == 140
    assert found.counts.sum() == found.selected_per_fit[found.accepted].sum()
    assert np.array_equal(np.isnan(found.test_score_p), found.selected_per_fit == 0)
    for options, threshold in (({}, 2), ({"count": 40}, 40)):
        chosen = kept(StabilitySelection(iterations=20, **options), training)
        assert chosen == set(np.array(found.features)[found.counts > threshold])
        assert 0 < len(chosen) < len(found.features)


def test_splits_are_stratified_and_keep_groups_whole():
    groups = np.repeat(np.arange(30), 1 + np.arange(30) % 3)
    outcome = (groups < 9).astype(int)
    training = replace(Training.of(Table.of(np.zeros((len(groups), 1))), outcome), groups=groups)
    splits = draw_splits(training, 0.7, 10, 50, np.random.default_rng(0))
    by_group = splits[:, np.unique(groups, return_index=True)[1]]
    assert np.array_equal(splits, by_group[:, groups])
    assert set((by_group[:, :9] >= 0).sum(axis=1)) == {7}
    assert set((by_group[:, 9:] >= 0).sum(axis=1)) == {15}
    assert len(np.unique(splits, axis=0)) == 50


@pytest.mark.parametrize(("patients", "cases"), [(2, 1), (4, 2), (5, 1), (40, 1), (40, 2)])
def test_tiny_classes_select_nothing(patients, cases):
    x = np.random.default_rng(0).normal(size=(patients, 30))
    assert not kept(StabilitySelection(iterations=5), Training.of(Table.of(x), np.arange(patients) < cases))
