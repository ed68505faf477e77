import numpy as np
import pandas as pd
import pytest

from radstudy.base.workers import Workers
from radstudy.evaluation.validation import train_and_validate
from radstudy.modelling.table import Table, Training
from radstudy.modelling.train import usable
from radstudy.stats import roc
from radstudy.study.file import recipe_names, recipe_plans
from radstudy.study.settings import Validation
from tests.journeys.studies import ONE_REPEAT, analysed, table_study, write_scans

FEW_ITERATIONS = {"aldosteronism": {"radiomic": {"options": {"stability": {"iterations": 10}}}}}
HEAVY = ("pituitary",)
RECIPES = [pytest.param(name, marks=[pytest.mark.slow] * (name in HEAVY)) for name in recipe_names()]


def scramble_held_out_rows(folder):
    random = np.random.default_rng(5)
    table = pd.read_csv(folder / "patients.csv")
    held = (table["Centre"] == "B").to_numpy()
    table.loc[held, "Outcome"] = random.permutation(["yes"] * 4 + ["no"] * (held.sum() - 4))
    table.loc[held, ["Age", "K+"]] = random.normal(0, 300, (held.sum(), 2))
    table.loc[held, "Sex"] = random.choice(["diverse", "MALE", ""], held.sum())
    table.loc[held, "Scanner"] = "south"
    table.to_csv(folder / "patients.csv", index=False)
    return table["ID"][held]


def model_bytes(analysis):
    return {name: file.model_dump_json() for name, file in analysis.files.items()}


def split_predictions(analysis):
    frame = analysis.evaluation.predictions
    return frame[frame["cohort"] != "external"], frame[frame["cohort"] == "external"]


def assert_only_the_holdout_changed(before, after):
    assert before.files["radiomic"].model.inputs, "an empty model would prove nothing"
    assert model_bytes(after) == model_bytes(before)
    (inside, held), (inside_after, held_after) = split_predictions(before), split_predictions(after)
    pd.testing.assert_frame_equal(inside, inside_after, check_exact=True)
    assert not np.allclose(held["score"], held_after["score"])


@pytest.mark.parametrize("recipe", RECIPES)
def test_scrambling_held_out_values_and_outcomes_changes_no_byte_of_a_model(tmp_path, recipe):
    few = "[models.radiomic]\noptions.stability.iterations = 10\n" * (recipe in FEW_ITERATIONS)
    study = table_study(tmp_path, head=f'recipe = "{recipe}"', tail=ONE_REPEAT + few)
    before = analysed(study)
    held = scramble_held_out_rows(tmp_path)
    features = pd.read_csv(tmp_path / "features.csv", index_col="ID", dtype=str)
    features.loc[held] = np.random.default_rng(6).normal(5, 50, (len(held), features.shape[1])).astype(str)
    features.to_csv(tmp_path / "features.csv")
    assert_only_the_holdout_changed(before, analysed(study))


def test_other_held_out_scans_change_no_byte_of_a_model(copy):
    before = analysed(copy / "study.toml")
    for number, name in enumerate(scramble_held_out_rows(copy)):
        write_scans(copy / "scans" / name, number % 3, np.random.default_rng(number), spacing=(1.3, 1.3, 2.0))
    assert_only_the_holdout_changed(before, analysed(copy / "study.toml"))


def resampled_auc_on_noise(recipe, shuffles, features, method="cv"):
    random = np.random.default_rng(0)
    table = Table.of(random.normal(size=(100, features)))
    plans, _ = usable(recipe_plans(recipe, ["features"], FEW_ITERATIONS.get(recipe)), table)
    aucs = {name: [] for name in ("radiomic", "combined")}
    for _ in range(shuffles):
        y = random.permutation(100) % 2
        validation = Validation(method=method, repeats=1 if method == "cv" else 4)
        for resample in train_and_validate(Training.of(table, y), plans, validation, Workers(1))[1]:
            for name, found in aucs.items():
                scored = resample.models[name]
                found.append(roc.auc(scored.scores[scored.chosen][resample.unseen], y[resample.unseen]))
    return [np.mean(found) for found in aucs.values()]


def test_shuffled_labels_with_a_thousand_features_average_an_auc_of_a_half():
    assert resampled_auc_on_noise("default", 30, 1000) == pytest.approx([0.5, 0.5], abs=0.03)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("recipe", "method"), [*((name, "cv") for name in recipe_names()), ("renal", "splits"), ("renal", "bootstrap")]
)
def test_every_recipe_and_method_finds_nothing_in_noise(recipe, method):
    """Selecting on every patient would give about 0.75 here."""
    assert resampled_auc_on_noise(recipe, 8, 200, method) == pytest.approx([0.5, 0.5], abs=0.06)
