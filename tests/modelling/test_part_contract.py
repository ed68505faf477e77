"""What every step and learner promises. A class that joins a union is tested here with no more to do."""

import json
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import get_args

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from radstudy.base.errors import InputError
from radstudy.base.settings import parse
from radstudy.modelling.fit import fit
from radstudy.modelling.learners import AnyLearner, AnyScorer
from radstudy.modelling.model import Model
from radstudy.modelling.plan import Plan
from radstudy.modelling.steps import AnyStep
from radstudy.stats.roc import auc
from tests.modelling.part_cases import awkward, signal, training_of

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")

QUICK = {
    "stability": {"iterations": 10},
    "mrmr": {"keep": 3},
    "svm": {"folds": 3},
    "neural_network": {"units": 30},
    "adaboost": {"rounds": 10},
    "random_forest": {"trees": 15},
}


def members(union):
    return get_args(get_args(union)[0])


def quick(kind):
    return kind(**QUICK.get(kind.model_fields["use"].default, {}))


STEPS, LEARNERS = [quick(kind) for kind in members(AnyStep)], [quick(kind) for kind in members(AnyLearner)]
PLANS = {f"step {step.use}": {"steps": [step], "learner": "lda"} for step in STEPS} | {
    f"learner {learner.use}": {"learner": [learner]} for learner in LEARNERS
}
every_part = pytest.mark.parametrize("part", PLANS)

TRAINING, NEW = awkward(), awkward(40, seed=1)


def fitted(part, training):
    plan = Plan(inputs=["features"], allow_patient_rows=True, **PLANS[part])
    (model,) = fit(plan, training).models.values()
    return model


@cache
def model_of(part):
    return fitted(part, TRAINING)


@every_part
def test_finds_the_signal_in_an_awkward_table(part):
    assert auc(model_of(part).score(NEW.table), NEW.outcome) > 0.7


@every_part
def test_a_patient_scores_the_same_alone_as_in_any_batch(part):
    model = model_of(part)
    alone = [model.score(NEW.table.rows(np.array([row])))[0] for row in range(12)]
    assert_array_equal(alone, model.score(NEW.table)[:12])


@every_part
def test_scores_the_same_after_saving_and_loading(part):
    model = model_of(part)
    loaded = parse(Model, json.loads(model.model_dump_json()), "model.json")
    assert_array_equal(loaded.score(NEW.table), model.score(NEW.table))


@every_part
def test_patients_outside_the_fit_leave_it_byte_identical(part):
    others = awkward(90, seed=2)

    def joined(ours, theirs):
        values = np.vstack([ours.values, theirs.values[60:]])
        return replace(theirs, values=values)

    cohort = replace(
        others,
        table=joined(TRAINING.table, others.table),
        repeats={"reader2": joined(TRAINING.repeats["reader2"], others.repeats["reader2"])},
    )
    model_of(part).score(others.table)
    assert fitted(part, cohort.rows(np.arange(60))).model_dump_json() == model_of(part).model_dump_json()


@every_part
def test_column_order_changes_nothing(part):
    backwards = TRAINING.with_table(TRAINING.table.select(reversed(TRAINING.table.names)))
    assert_allclose(fitted(part, backwards).score(NEW.table), model_of(part).score(NEW.table), atol=1e-5)


@every_part
def test_a_new_patient_may_lack_everything_or_be_far_out(part):
    values = NEW.table.values[:3].copy()
    values[0], values[1, :10], values[2, 10:] = np.nan, 1e30, [1, 2, 1]
    assert np.isfinite(model_of(part).score(replace(NEW.table.rows(np.arange(3)), values=values))).all()


def small_cases():
    outcome, x = signal(24, 40)
    yield "one column", training_of(outcome, a=x[0])
    yield "one category", training_of(outcome, a=(x[0] > 0.7, ["no", "yes"]))
    yield "only a constant", training_of(outcome, a=np.ones(24))
    yield "no information", training_of(outcome, a=np.arange(24) // 2 % 2)
    yield "a perfect predictor", training_of(outcome, a=outcome, b=x[1])
    yield "one case", training_of(np.arange(24) == 0, a=x[0], b=x[1])
    yield "two cases", training_of(np.arange(24) < 2, a=x[0], b=x[1])
    yield "three patients", training_of(outcome[:3], a=x[0, :3], b=x[1, :3])
    yield "more columns than patients", training_of(outcome, **{f"x{j}": column for j, column in enumerate(x)})
    yield "each patient twice", training_of(outcome, a=x[0], b=x[1]).rows(np.arange(24) // 2)


@every_part
def test_survives_degenerate_training(part):
    for name, training in small_cases():
        table = replace(training.table, batch=np.array(["a", "b"])[np.arange(len(training)) // 2 % 2])
        model = fitted(part, replace(training, table=table, repeats={"again": table}))
        assert np.isfinite(model.score(table)).all(), name


@pytest.mark.parametrize("step", STEPS, ids=lambda step: step.use)
@pytest.mark.parametrize("names", [TRAINING.table.names, ["constant", "empty", "blank"], ["grade"]], ids=len)
def test_a_step_alone_takes_any_columns(step, names):
    training = TRAINING.with_table(TRAINING.table.select(names))
    result = step.fit(training).apply(training.table)
    assert len(result) == len(training)
    assert not np.isinf(result.values).any()


@pytest.mark.parametrize("step", [step for step in STEPS if not step.reads_outcome], ids=lambda step: step.use)
def test_a_step_that_says_it_ignores_the_outcome_does(step):
    other = replace(TRAINING, outcome=np.arange(len(TRAINING)) // 3 % 2)
    assert step.fit(other).transforms == step.fit(TRAINING).transforms


@every_part
def test_only_a_learner_that_says_so_saves_a_patients_values(part):
    outcome, x = signal(60)
    training = training_of(outcome, np.tile(["a", "a", "b"], 20), a=x[0], b=x[1])
    saved = []
    json.loads(fitted(part, training).model_dump_json(), parse_float=lambda text: saved.append(float(text)))
    values = np.concatenate([x[0], (x[0] - x[0].mean()) / x[0].std(ddof=1)])
    found = np.isclose(values[:, None], saved, rtol=1e-10, atol=0).any()
    assert found == any(learner.keeps_patients for learner in LEARNERS if part == f"learner {learner.use}")


@pytest.mark.parametrize("part", [*STEPS, *LEARNERS], ids=lambda part: part.use)
def test_describes_itself_and_its_settings_round_trip(part):
    assert part.describe().endswith(".") == (part in STEPS)
    assert type(part).model_validate_json(part.model_dump_json()) == part


@pytest.mark.parametrize("part", [*STEPS, *LEARNERS], ids=lambda part: part.use)
def test_the_manual_names_it_and_each_option(part):
    manual = (Path(__file__).parents[2] / "docs" / "steps.md").read_text(encoding="utf-8")
    names = [part.use, *(name for name in type(part).model_fields if name != "use")]
    assert [name for name in names if f"`{name}`" not in manual and f"`{name} = " not in manual] == []


def test_every_scorer_is_exercised():
    assert {type(model_of(part).scorer) for part in PLANS} == set(members(AnyScorer))


def lists_in(value):
    """The first few lists at each depth of a JSON value."""
    if isinstance(value, list):
        yield value
    if isinstance(value, list | dict):
        for item in value[:2] if isinstance(value, list) else value.values():
            yield from lists_in(item)


@every_part
def test_a_list_cut_short_in_a_file_is_refused_or_still_scores(part):
    content = json.loads(model_of(part).model_dump_json())
    parts = [content["scorer"], *(entry for entry in content["transforms"] if entry["kind"] != "indicators")]
    for entries in [entries for entry in parts for entries in lists_in(entry) if entries]:
        last = entries.pop()
        if isinstance(last, dict):  # a forest less one tree is still a forest
            assert np.isfinite(parse(Model, content, "model.json").score(NEW.table)).all()
        else:
            with pytest.raises(InputError, match=r"model\.json: "):
                parse(Model, content, "model.json")
        entries.append(last)
