"""Steps as scikit-learn transformers, and recipes as classifiers."""

from collections.abc import Mapping, Sequence
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted

from radstudy.api import frames
from radstudy.base.errors import InputError, listing, suggestion
from radstudy.base.settings import Record, parse
from radstudy.modelling.steps import AnyStep
from radstudy.modelling.steps.step import Fitted
from radstudy.modelling.table import CLINICAL, Column, Floats, Training
from radstudy.modelling.train import train, usable
from radstudy.study.file import recipe_plans

Repeats = Mapping[str, pd.DataFrame] | None


class _Adapter(BaseEstimator):
    """`batch` names the column of scanners, and `repeats` holds frames of features indexed like X."""

    clinical: Sequence[str]
    batch: str | None
    repeats: Repeats
    seed: int

    def _training(self, frame: pd.DataFrame, outcome: NDArray, groups: Any) -> Training:
        table = frames.to_table(frame, frames.columns_of(frame, self.clinical, self.batch), self.batch)
        group = np.arange(len(frame)) if groups is None else pd.factorize(np.asarray(groups), use_na_sentinel=False)[0]
        if not len(frame):
            raise InputError("X has no rows.")
        if not len(frame) == len(outcome) == len(group):
            raise InputError(f"X has {len(frame)} rows, so y and any groups must have {len(frame)} values too.")
        self.feature_names_in_, self.n_features_in_ = frame.columns.to_numpy(dtype=object), frame.shape[1]
        repeats = frames.repeat_tables(self.repeats or {}, frame.index, table)
        batches = () if table.batch is None else tuple(np.unique(table.batch).tolist())
        return Training(table, outcome.astype(np.int64), group, self.seed, repeats, batches)

    def _new_frame(self, X: Any) -> pd.DataFrame:
        """A frame's columns are found by name; an array's only by place."""
        frame = frames.as_frame(X)
        if not isinstance(X, pd.DataFrame) and frame.shape[1] != self.n_features_in_:
            raise InputError(f"X has {frame.shape[1]} columns, and training had {self.n_features_in_}.")
        return frame

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = tags.input_tags.categorical = tags.input_tags.string = True
        return tags


class _StepChoice(Record):
    step: AnyStep


class StepTransformer(TransformerMixin, _Adapter):
    """One step with its options, as in a study file: `StepTransformer("mrmr", keep=10)`."""

    def __init__(
        self,
        use: str,
        *,
        clinical: Sequence[str] = (),
        batch: str | None = None,
        repeats: Repeats = None,
        seed: int = 1,
        **options: Any,
    ) -> None:
        self.use, self.clinical, self.batch, self.repeats, self.seed = use, clinical, batch, repeats, seed
        self._options = options

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return super().get_params(deep) | self._options

    def set_params(self, **params: Any) -> Self:
        own = super().get_params()
        self._options = self._options | {key: value for key, value in params.items() if key not in own}
        for key in params.keys() & own.keys():
            setattr(self, key, params[key])
        return self

    def fit(self, X: Any, y: Any = None, groups: Any = None) -> Self:
        step = parse(_StepChoice, {"step": {"use": self.use, **self._options}}, "StepTransformer").step
        frame = frames.as_frame(X)
        training = self._training(frame, _classes(y)[1] if step.reads_outcome else np.zeros(len(frame)), groups)
        if step.on not in (None, CLINICAL, frames.FEATURES):
            raise InputError(f"There is no input '{step.on}'. {suggestion(step.on or '', [CLINICAL, frames.FEATURES])}")
        given = training.with_table(training.table.from_sources([step.on])) if step.on else training
        if lack := step.lacks(given):
            raise InputError(f"The step '{step.use}' cannot run, as it was given no {lack}. Pass repeats= or batch=.")
        fitted = step.fit(given) if given.table.columns else Fitted()
        self.columns_, self.transforms_, self.evidence_ = training.table.columns, fitted.transforms, fitted.evidence
        self.names_out_ = fitted.apply(training.table).names
        return self

    def transform(self, X: Any) -> pd.DataFrame:
        check_is_fitted(self, "transforms_")
        frame = self._new_frame(X)
        table = Fitted(self.transforms_).apply(frames.to_table(frame, self.columns_, self.batch))
        return frames.to_frame(table, frame.index)

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[np.object_]:
        check_is_fitted(self, "transforms_")
        return np.array(self.names_out_, dtype=object)


class RecipeClassifier(ClassifierMixin, _Adapter):
    """Trains a whole recipe, and predicts with one of its models. Columns not named `clinical` are radiomic features.

    `models` overrides the recipe as a study file's [models] does. The greater of y's two values is the case.
    """

    def __init__(
        self,
        recipe: str = "default",
        *,
        model: str = "combined",
        models: Mapping[str, Mapping[str, Any]] | None = None,
        clinical: Sequence[str] = (),
        batch: str | None = None,
        repeats: Repeats = None,
        seed: int = 1,
    ) -> None:
        self.recipe, self.model, self.models = recipe, model, models
        self.clinical, self.batch, self.repeats, self.seed = clinical, batch, repeats, seed

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        classes, outcome = _classes(y)
        training = self._training(frames.as_frame(X), outcome, groups)
        plans, _ = usable(recipe_plans(self.recipe, [frames.FEATURES], self.models), training.table)
        if self.model not in plans:
            raise InputError(f"These columns give no model '{self.model}'. {suggestion(self.model, plans)}")
        if clashes := plans.keys() & training.table.names:
            raise InputError(f"The column {listing(sorted(clashes))} has the name of a model. Rename it.")
        self.classes_, self.trained_ = classes, train(training, plans)
        self.model_ = self.trained_[self.model].model
        return self

    def decision_function(self, X: Any) -> Floats:
        """Log-odds of being a case."""
        check_is_fitted(self, "model_")
        columns = [Column(entry.name, entry.source, entry.levels) for entry in self.model_.columns]
        return self.model_.score(frames.to_table(self._new_frame(X), columns, self.batch))

    def predict_proba(self, X: Any) -> Floats:
        scores = self.decision_function(X)
        return expit(np.column_stack([-scores, scores]))

    def predict(self, X: Any) -> NDArray:
        """By the model's own cut-off, which is seldom 0.5."""
        is_case = self.predict_proba(X)[:, 1] >= self.model_.cutoff
        return self.classes_[is_case.astype(int)]

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _classes(y: Any) -> tuple[NDArray, NDArray]:
    """The two values of y in rising order, and each row's position among them."""
    if np.ndim(y) != 1 or pd.isna(np.asarray(y)).any():
        raise InputError("y must give an outcome for every row of X.")
    classes, outcome = np.unique(y, return_inverse=True)
    if len(classes) != 2:
        raise InputError(f"y must have two values, and has {listing(classes)}.")
    return classes, outcome
