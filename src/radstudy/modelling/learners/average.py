"""The mean of several linear models, which is again one linear model."""

from statistics import fmean
from typing import Annotated, Any, Literal, Self, cast

import numpy as np
from pydantic import BeforeValidator, Field, model_validator
from scipy.special import logit, softmax

from radstudy.base.settings import Record
from radstudy.modelling.columns import by_name
from radstudy.modelling.evidence import Evidence, Note
from radstudy.modelling.learners.lda import Lda
from radstudy.modelling.learners.learner import Learned, Learner, Linear
from radstudy.modelling.learners.logistic import Logistic
from radstudy.modelling.learners.penalised import ElasticNet, Lasso, Penalised, Ridge, linear
from radstudy.modelling.penalised.projection import shortened
from radstudy.modelling.steps.correlation import Correlation
from radstudy.modelling.steps.lasso import LassoSelection
from radstudy.modelling.steps.mrmr import Mrmr
from radstudy.modelling.steps.stability import StabilitySelection
from radstudy.modelling.steps.univariate import Univariate
from radstudy.modelling.table import Floats, Training


def _expand_name(item: Any) -> Any:
    return {"use": item} if isinstance(item, str) else item


_BY_USE, _OR_NAME = Field(discriminator="use"), BeforeValidator(_expand_name)


class Member(Record):
    """A linear learner, after steps that only remove columns."""

    steps: tuple[
        Annotated[Univariate | Correlation | Mrmr | LassoSelection | StabilitySelection, _BY_USE, _OR_NAME], ...
    ] = ()
    learner: Annotated[Ridge | Lasso | ElasticNet | Logistic | Lda, _BY_USE, _OR_NAME]

    def fit(self, training: Training) -> Learned:
        evidence: list[Evidence] = []
        for step in self.steps:
            given = training.table.from_sources([step.on]) if step.on else training.table
            if given.columns:
                fitted = step.fit(training.with_table(given).reseeded(step.use))
                training = training.with_table(fitted.apply(training.table))
                evidence += fitted.evidence
        if not training.table.columns:
            return Learned(Linear(intercept=logit(training.outcome.mean()), weights={}), tuple(evidence))
        learned = self.learner.fit(training)
        return Learned(learned.scorer, (*evidence, *learned.evidence))

    def describe(self) -> str:
        sentences = [step.describe().removesuffix(".") for step in self.steps]
        selection = "; then ".join(sentence[0].lower() + sentence[1:] for sentence in sentences)
        return self.learner.describe() + (f", for which {selection}" if selection else "")


class Average(Learner):
    """Few strong features suit the lasso and many weak ones ridge. Their mean needs no noisy choice between them."""

    use: Literal["average"] = "average"
    members: tuple[Member, ...] = Field((Member(learner=Ridge(smallest=1e-4)), Member(learner=Lasso())), min_length=1)
    """With more columns than patients, glmnet's own range would end while ridge still shrinks too much."""
    weights: Literal["equal", "likelihood"] = "equal"
    """With "likelihood" no penalty is chosen: every member at every penalty counts by how well it cross-validated."""
    keep: int | None = Field(None, ge=1)
    """Shortens the formula to at most this many terms, those that best reproduce the whole."""

    @model_validator(mode="after")
    def _has_likelihoods(self) -> Self:
        # A member's own steps would have seen its held-out folds, and other measures or folds do not compare.
        folds = {
            learner.folds if isinstance(learner, Penalised) and learner.by_likelihood and not steps else None
            for learner, steps in ((member.learner, member.steps) for member in self.members)
        }
        if self.weights == "likelihood" and (None in folds or len(folds) > 1):
            raise ValueError(
                "weights = 'likelihood' needs every member to be a binomial ridge, lasso or elastic net, tuned by "
                "deviance on the same number of folds, with no steps of its own. Change them, or use 'equal'."
            )
        return self

    def fit(self, training: Training) -> Learned:
        table = by_name(training.table)
        mean = self._by_likelihood if self.weights == "likelihood" else self._equally
        slopes, intercept, evidence = mean(training.with_table(table))
        if self.keep and (before := np.count_nonzero(slopes)) > self.keep:
            short, share = shortened(table.values, slopes, self.keep)
            slopes, intercept = short, intercept + table.values.mean(axis=0) @ (slopes - short)
            text = f"The formula was shortened from {before:,} terms to {np.count_nonzero(short)}, which reproduce"
            evidence.append(Note(f"{text} {share:.1%} of the variance of the training patients' scores."))
        return Learned(linear(table.names, slopes, intercept), tuple(evidence))

    def _equally(self, training: Training) -> tuple[Floats, float, list[Evidence]]:
        learned = [member.fit(training) for member in self.members]
        scorers = [cast(Linear, each.scorer) for each in learned]
        slopes = np.mean([[scorer.weights.get(name, 0.0) for name in training.table.names] for scorer in scorers], 0)
        return slopes, fmean(scorer.intercept for scorer in scorers), [x for each in learned for x in each.evidence]

    def _by_likelihood(self, training: Training) -> tuple[Floats, float, list[Evidence]]:
        """Pseudo-Bayesian model averaging. A flat, noisy error curve no longer throws the penalty from end to end."""
        paths, evidence = zip(*(cast(Penalised, member.learner).tune(training) for member in self.members), strict=True)
        patients = len(np.unique(training.groups))
        shares = softmax(-patients / 2 * np.concatenate([path.error for path in paths]))
        slopes = shares @ np.concatenate([path.slopes for path in paths])
        return slopes, shares @ np.concatenate([path.intercepts for path in paths]), list(evidence)

    def describe(self) -> str:
        if self.weights == "equal":
            listed = "; ".join(f"({k}) {member.describe()}" for k, member in enumerate(self.members, 1))
            phrase = f"averaging the log-odds of these linear models: {listed}"
        else:
            learners = [cast(Penalised, member.learner) for member in self.members]
            phrase = (
                f"averaging logistic {' and '.join(learner.name for learner in learners)} over their penalties, each "
                f"weighted by its likelihood in {learners[0].folds}-fold cross-validation"
            )
        shortening = f", then keeping at most {self.keep} terms, chosen and weighted to reproduce that average"
        return phrase + (shortening if self.keep else "")
