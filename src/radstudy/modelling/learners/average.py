"""The mean of several linear models, which is again one linear model."""

from typing import Annotated, Any, Literal, cast

from pydantic import BeforeValidator, Field
from scipy.special import logit

from radstudy.base.settings import Record
from radstudy.modelling.evidence import Evidence
from radstudy.modelling.learners.lda import Lda
from radstudy.modelling.learners.learner import Learned, Learner, Linear
from radstudy.modelling.learners.logistic import Logistic
from radstudy.modelling.learners.penalised import ElasticNet, Lasso, Ridge
from radstudy.modelling.steps.correlation import Correlation
from radstudy.modelling.steps.lasso import LassoSelection
from radstudy.modelling.steps.mrmr import Mrmr
from radstudy.modelling.steps.stability import StabilitySelection
from radstudy.modelling.steps.univariate import Univariate
from radstudy.modelling.table import Training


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
    members: tuple[Member, ...] = Field((Member(learner=Ridge()), Member(learner=Lasso())), min_length=2)

    def fit(self, training: Training) -> Learned:
        learned = [member.fit(training.reseeded(k)) for k, member in enumerate(self.members)]
        scorers = [cast(Linear, each.scorer) for each in learned]
        means = {name: sum(s.weights.get(name, 0.0) for s in scorers) / len(scorers) for name in training.table.names}
        mean = Linear(
            intercept=sum(scorer.intercept for scorer in scorers) / len(scorers),
            weights={name: weight for name, weight in means.items() if weight},
        )
        return Learned(mean, tuple(item for each in learned for item in each.evidence))

    def describe(self) -> str:
        listed = "; ".join(f"({k}) {member.describe()}" for k, member in enumerate(self.members, 1))
        return f"averaging the log-odds of {len(self.members)} linear models: {listed}"
