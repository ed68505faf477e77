"""A random forest."""

from typing import Literal

from pydantic import Field

from radstudy.base import seeds
from radstudy.modelling.learners.learner import Learned, Learner
from radstudy.modelling.learners.standardised import standardise
from radstudy.modelling.learners.trees import case_shares, from_ensemble
from radstudy.modelling.table import Training


class RandomForest(Learner):
    use: Literal["random_forest"] = "random_forest"
    trees: int = Field(100, ge=1, le=10_000)
    depth: int = Field(10, ge=1, le=100)

    def fit(self, training: Training) -> Learned:
        from sklearn.ensemble import RandomForestClassifier

        scale, z = standardise(training.table)
        seed = seeds.derive(training.seed, self.use)
        forest = RandomForestClassifier(self.trees, max_depth=self.depth, random_state=seed).fit(z, training.outcome)
        return from_ensemble(forest, scale, "share", [case_shares(tree) for tree in forest.estimators_])

    def describe(self) -> str:
        return f"a random forest ({self.trees} trees of depth at most {self.depth}; probabilities by Platt scaling)"
