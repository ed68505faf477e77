"""A [models.NAME] block: how a model is to be fitted."""

from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from radstudy.base.settings import Record
from radstudy.modelling.learners import AnyLearner
from radstudy.modelling.steps import AnyStep


class Cutoff(Record):
    """Youden's rule, a specificity or sensitivity to reach, or a given probability."""

    rule: Literal["youden", "specificity", "sensitivity", "given"] = "youden"
    value: float | None = Field(None, gt=0, lt=1)

    @model_validator(mode="after")
    def _value_suits_rule(self) -> Self:
        if (self.rule == "youden") != (self.value is None):
            raise ValueError("the rule 'youden' takes no value, and the other rules need one between 0 and 1.")
        return self


class Plan(Record):
    """Either `inputs`, `steps` and a `learner`, or other models to `choose` between."""

    inputs: tuple[str, ...] = ()
    """"clinical" (the clinical columns), [images] and [tables] blocks, and earlier models."""
    steps: tuple[AnyStep, ...] = ()
    learner: tuple[AnyLearner, ...] = ()
    """Several are compared by cross-validation, and the best is kept."""
    choose: tuple[str, ...] = ()
    """Earlier models, simplest first."""
    by: Literal["delong", "auc"] = "delong"
    cutoff: Cutoff = Cutoff()
    allow_patient_rows: bool = False
    """Lets KNN or SVM be chosen, although the model file then holds training patients' values."""

    @field_validator("steps", "learner", mode="before")
    @classmethod
    def _expand_names(cls, value: Any) -> Any:
        items = value if isinstance(value, list | tuple) else [value]
        return [{"use": item} if isinstance(item, str) else item for item in items]

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if self.choose:
            if self.inputs or self.steps or self.learner:
                raise ValueError("a model with 'choose' takes no inputs, steps or learner. Remove them.")
        elif not (self.inputs and self.learner):
            raise ValueError("a model needs 'inputs' and a 'learner'.")
        elif all(learner.keeps_patients for learner in self.learner) and not self.allow_patient_rows:
            raise ValueError(
                "KNN and SVM save training patients' values in the model file. "
                "Add another learner, or set allow_patient_rows = true."
            )
        return self
