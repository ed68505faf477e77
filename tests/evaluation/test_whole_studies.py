"""What only shows when a study goes from its files to its numbers."""

import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from radstudy.evaluation.inputs import Patients
from radstudy.evaluation.results import RESAMPLED, VOLUME
from radstudy.modelling.train import train, usable
from radstudy.stats import roc
from radstudy.study.file import load_study, recipe_names, recipe_plans
from tests.evaluation.studies import only, synthetic_study
from tests.journeys.studies import analysed, image_study, table_study

UNVALIDATED = '[validation]\nmethod = "none"\n'
ONE_LEARNER = "".join(f'[models.{name}]\nlearner = "lda"\n' for name in ("radiomic", "clinical"))
ONLY_THREE_MODELS = "[models.sequence]\nskip = true\n[models.integrated]\nskip = true\n"


def edit_patients(study, change):
    table = pd.read_csv(study.parent / "patients.csv")
    change(table)
    table.to_csv(study.parent / "patients.csv", index=False)
    return study


def test_the_baseline_table_shows_a_level_that_only_held_out_patients_have(tmp_path):
    def change(table):
        table.loc[table.index[-3:], "Sex"] = "diverse"

    baseline = analysed(edit_patients(table_study(tmp_path, tail=UNVALIDATED), change)).evaluation.baseline
    row = only(baseline, by="cohort", variable="Sex", level="diverse", group="external")
    assert (row["count"], row.missing) == (3, 0)


def test_the_pituitary_recipes_normality_test_reaches_the_baseline_table(tmp_path):
    def change(table):
        table["Age"] = np.linspace(20, 80, len(table))  # flat: Shapiro-Wilk notices, and Kolmogorov-Smirnov does not

    tests = []
    for recipe, more in (("pituitary", ONLY_THREE_MODELS), ("renal", "")):
        study = table_study(tmp_path, 240, 3, head=f'recipe = "{recipe}"', tail=UNVALIDATED + ONE_LEARNER + more)
        found = analysed(edit_patients(study, change)).evaluation
        assert ("Kolmogorov-Smirnov" in found.methods[0]) == (recipe == "pituitary")
        tests.append(only(found.baseline, cohort="training", variable="Age", group="case").test)
    assert tests == ["Student's t", "Mann-Whitney"]


@pytest.mark.parametrize("fraction", [0.01, 0.99])
def test_a_split_keeps_both_classes_on_both_sides(tmp_path, fraction):
    splits = f'[validation]\nmethod = "splits"\nfraction = {fraction}\nrepeats = 2\n'
    found = analysed(table_study(tmp_path, features=3, tail=splits + ONE_LEARNER)).evaluation
    result = found.results["combined", RESAMPLED]
    assert 0 < result.events < result.n
    assert not np.isnan(result.auc.value)


@pytest.mark.parametrize(
    ("settings", "feature"),
    [("", "shape_VoxelVolume"), ("largest_slice = true", "shape2D_PixelSurface")],
    ids=["volume", "area"],
)
def test_without_shape_features_the_models_are_compared_with_the_counted_size(tmp_path, settings, feature):
    def run(*families):
        features = f"[features]\nspacing = [1.5, 2, 1]\n{settings}\nfamilies = {list(families)}\n"
        return analysed(image_study(tmp_path, 24, tail=UNVALIDATED + ONE_LEARNER + features))

    data = run("firstorder_Mean", feature).checked.require()
    shapeless, sizes = run("firstorder_Mean"), data.table[f"ct_original_{feature}"]
    assert Patients.of(shapeless.checked).sizes == pytest.approx(sizes)
    row = only(shapeless.evaluation.paired, cohort="external", first="radiomic", second=VOLUME)
    assert row.second_auc == pytest.approx(roc.auc(sizes[18:], data.outcome[18:]))


SMALL = {"options": {"neural_network": {"iterations": 5}, "adaboost": {"rounds": 2}, "random_forest": {"trees": 2}}}
QUICK = {
    "aldosteronism": {"radiomic": {"options": {"stability": {"iterations": 3}, "svm": {"kernels": ["rbf"]}}}},
    "pituitary": dict.fromkeys(("sequence", "radiomic", "clinical", "integrated"), SMALL),
}


@pytest.mark.parametrize("recipe", recipe_names())
def test_no_recipe_depends_on_the_order_of_the_columns(recipe):
    training = synthetic_study("none").development.training
    plans, _ = usable(recipe_plans(recipe, ["ct"], QUICK.get(recipe)), training.table)
    backwards = training.with_table(training.table.select(training.table.names[::-1]))
    first, second = train(training, plans), train(backwards, plans)
    assert first["radiomic"].model.inputs
    for name in plans:
        one, other = first[name].model, second[name].model
        assert one.score(training.table) == pytest.approx(other.score(training.table), abs=1e-9)
        assert one.cutoff == pytest.approx(other.cutoff)


def test_every_example_in_the_manual_of_recipes_is_a_valid_study(tmp_path):
    manual = (Path(__file__).parents[2] / "docs" / "recipes.md").read_text(encoding="utf-8")
    examples = [example.partition("\n") for example in re.findall(r"```toml\n(.*?)```", manual, re.DOTALL)]
    loaded = [load_study(table_study(tmp_path, head=head, tail=tail)) for head, _, tail in examples]
    assert {study.recipe for study in loaded} == set(recipe_names()) - {"default"}


def test_the_aldosteronism_recipe_tunes_its_penalties_by_mean_squared_error_as_its_paper_does():
    ridge, lasso, *_ = recipe_plans("aldosteronism", ["ct"])["radiomic"].learner
    assert (ridge.measure, lasso.measure) == ("mse", "mse")
