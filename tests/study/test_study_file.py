import numpy as np
import pytest

from radstudy.base.errors import InputError
from radstudy.study import patterns
from radstudy.study.file import load_study, recipe_names, recipe_plans, study_toml
from radstudy.study.variables.arithmetic import Formula
from tests.study.cohorts import CT, write_study

LASSO = {"inputs": ["radiomics"], "learner": "lasso"}


@pytest.mark.parametrize(
    ("blocks", "message"),
    [
        ({"format": 2, "novelty": 1}, "format 2.*Update"),
        ({"sead": 1}, "Did you mean 'seed'"),
        ({"recipe": "renl"}, "Did you mean 'renal'"),
        ({"patients": {"clinical": []}}, "no predictors"),
        ({"patients": {"exclude": ["P1"]}}, "give a reason"),
        ({"patients": {"positive": {"below": 1, "above": 2}}}, "exactly one of"),
        ({"patients": {"encoding": "rot13"}}, "not known"),
        ({"holdout": {"Training": {"fraction": 0.3}}}, "cannot be called 'Training'"),
        ({"holdout": {"test": {"column": "Date"}}}, "give 'column' with"),
        ({"holdout": {"test": {"column": "Date", "after": "31/12/2022"}}}, "year-month-day"),
        ({"images": {"radiomic": CT}}, "cannot be called 'radiomic'"),
        ({"images": {"ct": CT, "CT": CT}}, "cannot be called 'CT'"),
        ({"images": {"ct": CT | {"mask_from": "mr"}}}, "mask_from"),
        ({"images": {"ct": CT | {"features": {"binwidth": 5}}}}, "images.ct.*bin_width"),
        ({"features": {"binwidth": 5}}, "bin_width"),
        ({"models": {"../x": LASSO}}, "file's name"),
        ({"models": {"nul": LASSO}}, "file's name"),
        ({"models": {"combined": {"learner": "ridge"}}}, "logistic"),
        ({"models": {"mine": LASSO | {"inputs": ["radiomix"]}}}, "Did you mean 'radiomic"),
        ({"models": {"radiomic": {"inputs": ["combined"]}}}, "circle"),
        ({"models": {"radiomic": {"options": {"nothing": {"keep": 1}}}}}, "no step or learner 'nothing'"),
        ({"models": 3}, r"under \[models"),
    ],
)
def test_a_mistake_is_explained(tmp_path, blocks, message):
    with pytest.raises(InputError, match=message):
        load_study(write_study(tmp_path, **blocks))


def test_a_file_typed_on_windows(tmp_path):
    path = write_study(tmp_path)
    text = path.read_text(encoding="utf-8")
    path.write_bytes(text.replace("\n", "\r\n").encode("utf-8-sig"))
    assert load_study(path).patients.id == "ID"
    path.write_text(text.replace("patients.csv", r"C:\Users\patients.csv"), encoding="utf-8")
    with pytest.raises(InputError, match="write / and not"):
        load_study(path)


def test_one_option_changes_without_retyping_the_steps():
    usual = recipe_plans("aldosteronism", ["ct"])
    name = next(name for name, plan in usual.items() if "stability" in [step.use for step in plan.steps])
    changed = recipe_plans("aldosteronism", ["ct"], {name: {"options": {"stability": {"iterations": 7}}}})
    expected = [s.model_copy(update={"iterations": 7}) if s.use == "stability" else s for s in usual[name].steps]
    assert list(changed[name].steps) == expected
    assert changed[name].learner == usual[name].learner


def test_aliases_and_for_each_expand_in_an_order_that_can_be_fitted(tmp_path):
    models = {
        "radiomic": {"choose": ["each"]},
        "each": {"for_each": "block", "inputs": ["block"], "learner": "ridge"},
        "lead": {"inputs": ["first", "clinical"], "learner": "ridge"},
        "all": LASSO,
        "clinical": {"skip": True},
    }
    images = {"aorta": CT | {"measure_only": True}, "t1": CT, "t2": CT}
    plans = load_study(write_study(tmp_path, images=images, models=models)).plans
    assert list(plans)[:3] == ["each_t1", "each_t2", "radiomic"]
    assert plans["radiomic"].choose == ("each_t1", "each_t2")
    assert [plans[name].inputs for name in ("each_t2", "lead", "all")] == [("t2",), ("t1", "clinical"), ("t1", "t2")]
    assert "clinical" not in plans


def test_feature_settings_are_laid_over_one_another(tmp_path):
    (tmp_path / "params.yaml").write_text("setting:\n  binWidth: 5\n", encoding="utf-8")
    images = {"a": CT, "b": CT | {"features": {"bin_count": 16}}, "c": CT | {"parameters": "params.yaml"}}
    study = load_study(write_study(tmp_path, images=images, recipe="adenoma", features={"min_voxels": 9}))
    a, b, c = (block.settings for block in study.images.values())
    assert (a.bin_width, b.bin_width, b.bin_count, c.bin_width) == (25, 0, 16, 5)
    assert ("wavelet" in a.filters, "wavelet" in c.filters, c.spacing, c.min_voxels) == (True, False, (0, 0, 0), 9)


def test_another_validation_method_has_its_own_count(tmp_path):
    study = load_study(write_study(tmp_path, recipe="pituitary", validation={"method": "bootstrap"}))
    assert study.validation.repeats == 200


@pytest.mark.parametrize("recipe", recipe_names())
def test_the_written_study_is_the_same_study(tmp_path, recipe):
    home, out = tmp_path / "a {b} [c]", tmp_path / "out"
    home.mkdir(), out.mkdir()
    blocks = {
        "images": {"ct": CT | {"repeats": {"second": "{Other}"}}},
        "holdout": {"late": {"column": "Date", "after": "2022-12-31"}},
        "patients": {"positive": {"at_most": 120}, "exclude": {"007": "motion"}, "join": {"sheet": "More"}},
    }
    study = load_study(write_study(home, recipe=recipe, **blocks))
    (out / "study.toml").write_text(study_toml(study, out), encoding="utf-8")
    again = load_study(out / "study.toml")
    assert (again.plans, again.validation, again.holdout) == (study.plans, study.validation, study.holdout)
    assert again.images["ct"].settings == study.images["ct"].settings
    assert again.patients.positive == study.patients.positive
    assert (out / again.patients.join[0].table[0].path).resolve() == home / "patients.csv"
    assert patterns.locate(again.images["ct"].image, {"ID": "7"}, out).resolve() == home / "scans/7/ct.nii"
    assert patterns.locate(again.images["ct"].repeats["second"].mask, {"Other": str(out / "x")}, out) == out / "x"


def test_patterns_pad_ids_and_match_one_file(tmp_path):
    for name in ("007_a.nii", "008_a.nii", "008_b.nii"):
        (tmp_path / name).touch()
    assert patterns.locate("{ID:03}_*.nii", {"ID": "7"}, tmp_path).name == "007_a.nii"
    assert not patterns.locate("{ID}_*.nii", {"ID": "00?"}, tmp_path).exists()
    with pytest.raises(InputError, match="2 paths match"):
        patterns.locate("{ID}_*.nii", {"ID": "008"}, tmp_path)


def test_formulas():
    columns = {"a": np.array([2.0, 0.0, np.nan]), "K+ (min)": np.array([8.0, 1.0, 1.0]), "血钾": np.ones(3)}
    np.testing.assert_equal(Formula("1e2 * {K+ (min)} / a^2 - 血钾").evaluate(columns), [199, np.nan, np.nan])
    np.testing.assert_equal(Formula("max(a, 1) >= 2").evaluate(columns), [1, 0, np.nan])


@pytest.mark.parametrize(
    "text", ["__import__('os')", "a.real", "a[0]", "a if a else 1", "'a'", "a +", "log(a, 2)", "3"]
)
def test_a_formula_is_only_arithmetic(text):
    with pytest.raises(InputError, match="formula"):
        Formula(text)
