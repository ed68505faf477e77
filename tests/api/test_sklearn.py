"""Steps and recipes inside scikit-learn, on a synthetic frame."""

import pickle

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline

from radstudy import RecipeClassifier, StepTransformer
from radstudy.base.errors import InputError
from tests.modelling.part_cases import signal

OUTCOME, VALUES = signal(90, 8)
Y = pd.Series(np.where(OUTCOME, "yes", "no"), index=[f"P{k}" for k in range(90)])
FEATURES = pd.DataFrame(VALUES.T[:, :6], index=Y.index).add_prefix("f")
X = FEATURES.assign(
    age=pd.array(np.where(np.arange(90) == 3, np.nan, np.round(50 + 8 * (VALUES[6] + OUTCOME))), dtype="Int64"),
    sex=np.where(VALUES[7] > 0, "male", "female"),
)
X.loc["P5", "sex"] = None
CLINICAL = ["age", "sex"]


def test_a_step_takes_and_gives_frames():
    step = StepTransformer("impute")
    result = step.fit_transform(X)
    pd.testing.assert_frame_equal(result[FEATURES.columns], FEATURES)
    assert result.notna().all(axis=None)
    assert result["sex"].drop("P5").tolist() == X["sex"].drop("P5").tolist()
    assert step.get_feature_names_out().tolist() == X.columns.tolist()
    pd.testing.assert_frame_equal(step.transform(X[X.columns[::-1]]), result)


def test_a_step_takes_arrays_and_can_be_limited_to_clinical_columns():
    assert_allclose(StepTransformer("zscore").fit_transform(VALUES.T).std(), 1)
    result = StepTransformer("univariate", on="clinical", clinical=CLINICAL).fit_transform(X, Y)
    assert result.columns.tolist() == [*FEATURES.columns, "age"]


def test_a_grid_search_reaches_a_steps_options():
    steps = [StepTransformer(use) for use in ("impute", "categories", "zscore", "mrmr")]
    grid = {"steptransformer-4__keep": np.array([1, 2])}
    search = GridSearchCV(make_pipeline(*steps, LogisticRegression()), grid, scoring="roc_auc", error_score="raise")
    search.fit(X, Y)
    assert search.best_score_ > 0.8
    assert search.best_estimator_[:-1].get_feature_names_out().tolist() == ["f0", "age"]


def test_selection_inside_a_pipeline_does_not_leak():
    noise = np.random.default_rng(0).normal(size=(90, 1000))
    pipeline = make_pipeline(StepTransformer("univariate", keep=20), LogisticRegression())
    leaked = cross_val_score(LogisticRegression(), clone(pipeline[0]).fit_transform(noise, Y), Y, scoring="roc_auc")
    assert cross_val_score(pipeline, noise, Y, scoring="roc_auc").mean() < 0.65 < 0.85 < leaked.mean()


def test_icc_matches_repeats_by_index_and_reads_only_the_rows_being_fitted():
    reread = FEATURES.iloc[::-2].assign(f1=FEATURES["f2"])
    reread.loc[reread.index.isin(X.index[60:]), "f0"] = 99
    step = StepTransformer("icc", repeats={"reader2": reread}).fit(X[:60])
    assert step.evidence_[0].patients == 30
    assert set(X.columns) - set(step.transform(X).columns) == {"f1"}


def test_combat_takes_its_batch_from_a_column():
    site = np.repeat(["GE", "Siemens"], 45)
    shifted = FEATURES.add(5 * (site == "GE"), axis=0).assign(site=site)
    result = StepTransformer("combat", batch="site").fit_transform(shifted)
    assert result.columns.equals(FEATURES.columns)
    assert (result[:45].mean() - result[45:].mean()).abs().max() < 0.6


def test_a_recipe_is_a_classifier():
    assert cross_val_score(RecipeClassifier(clinical=CLINICAL), X, Y, cv=3, scoring="roc_auc").mean() > 0.8


def test_a_fitted_recipe_predicts_labels_by_its_cutoff_and_survives_pickling():
    models = {"combined": {"cutoff": {"rule": "given", "value": 0.8}}}
    fitted = RecipeClassifier(clinical=CLINICAL, models=models).fit(X, Y)
    probability = fitted.predict_proba(X)
    assert_allclose(probability.sum(axis=1), 1)
    assert_array_equal(fitted.predict(X), np.where(probability[:, 1] >= 0.8, "yes", "no"))
    assert_array_equal(pickle.loads(pickle.dumps(fitted)).predict_proba(X[:1]), probability[:1])
    assert {entry.name for entry in fitted.trained_["clinical"].model.inputs} <= set(CLINICAL)


def test_an_unseen_level_is_refused_unless_the_column_declares_it():
    rare = X.assign(sex=["other", *X["sex"][1:]])
    with pytest.raises(InputError, match=r"'sex' has the level 'other'.*astype"):
        StepTransformer("categories").fit(rare[1:]).transform(rare)
    declared = rare.astype({"sex": "category"})
    assert StepTransformer("categories").fit(declared[1:]).transform(declared).iloc[0, -1] == 0


@pytest.mark.parametrize(
    ("estimator", "frame", "y", "message"),
    [
        (StepTransformer("mrmrr"), X, Y, "Did you mean 'mrmr'"),
        (StepTransformer("mrmr", kep=3), X, Y, "Did you mean 'keep'"),
        (StepTransformer("mrmr"), X, None, "y must give an outcome"),
        (StepTransformer("mrmr"), X, Y[:9], "X has 90 rows"),
        (StepTransformer("zscore"), X[:0], None, "no rows"),
        (StepTransformer("zscore", on="radiomic"), X, Y, "Did you mean 'radiomics'"),
        (StepTransformer("combat"), X, Y, "no batch column"),
        (StepTransformer("icc", repeats={"again": FEATURES.reset_index()}), X, Y, "indexed like X"),
        (StepTransformer("zscore"), X.assign(f0=np.inf), Y, "'f0' holds an infinite"),
        (StepTransformer("zscore"), X.assign(f0=pd.Timestamp(2020, 1, 1)), Y, "'f0' holds datetime"),
        (StepTransformer("zscore"), X.astype({"f0": str}), Y, "'f0' is mostly numbers"),
        (RecipeClassifier("defualt"), X, Y, "Did you mean 'default'"),
        (RecipeClassifier(clinical=["Age"]), X, Y, "Did you mean 'age'"),
        (RecipeClassifier(model="clinical"), FEATURES, Y, "no model 'clinical'"),
        (RecipeClassifier(), X.assign(radiomic=1), Y, "name of a model"),
        (RecipeClassifier(), X, np.arange(90) % 3, "two values"),
    ],
)
def test_a_mistake_is_explained(estimator, frame, y, message):
    with pytest.raises(InputError, match=message):
        clone(estimator).fit(frame, y)


def test_use_before_fitting_or_without_a_column_is_refused():
    with pytest.raises(NotFittedError):
        RecipeClassifier().predict(X)
    with pytest.raises(InputError, match="no column 'f0'"):
        StepTransformer("zscore").fit(X).transform(X.drop(columns="f0"))
    with pytest.raises(InputError, match="8 columns, and training had 7"):
        StepTransformer("zscore").fit(VALUES[1:].T).transform(VALUES.T)
