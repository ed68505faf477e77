"""AdaBoost on decision trees."""

from typing import Literal

import numpy as np
from pydantic import Field
from scipy.special import logit

from radstudy.base import seeds
from radstudy.modelling.evidence import Note
from radstudy.modelling.learners.learner import Learned, Learner, Linear
from radstudy.modelling.learners.standardised import standardise
from radstudy.modelling.learners.trees import case_shares, from_ensemble
from radstudy.modelling.table import Training


class AdaBoost(Learner):
    """As in scikit-learn, the score is twice the weighted mean of the trees' votes of -1 or 1."""

    use: Literal["adaboost"] = "adaboost"
    rounds: int = Field(50, ge=1, le=10_000)
    depth: int = Field(1, ge=1, le=100)
    learning_rate: float = Field(1.0, gt=0, le=2)

    def fit(self, training: Training) -> Learned:
        from sklearn.ensemble import AdaBoostClassifier
        from sklearn.tree import DecisionTreeClassifier

        scale, z = standardise(training.table)
        boosted = AdaBoostClassifier(
            DecisionTreeClassifier(max_depth=self.depth),
            n_estimators=self.rounds,
            learning_rate=self.learning_rate,
            random_state=seeds.derive(training.seed, self.use),
        )
        try:
            boosted.fit(z, training.outcome)
        except ValueError as error:
            if "worse than random" not in str(error):
                raise
            note = Note("AdaBoost found no tree that did better than chance, so there is no signature.")
            return Learned(Linear(intercept=logit(training.outcome.mean()), weights={}), (note,))
        say = boosted.estimator_weights_[: len(boosted.estimators_)]
        votes = [np.where(case_shares(tree) > 0.5, 1, -1) for tree in boosted.estimators_]
        values = [2 * weight * vote for weight, vote in zip(say / say.mean(), votes, strict=True)]
        return from_ensemble(boosted, scale, "log_odds", values)

    def describe(self) -> str:
        return (
            f"AdaBoost (at most {self.rounds} trees of depth at most {self.depth}, "
            f"learning rate {self.learning_rate:g}; probabilities by Platt scaling)"
        )
