"""A neural network with one hidden layer of ReLU units, trained by Adam."""

import warnings
from typing import Literal, Self

import numpy as np
from pydantic import Field, model_validator

from radstudy.base import seeds
from radstudy.modelling.evidence import Importance
from radstudy.modelling.learners.learner import Learned, Learner
from radstudy.modelling.learners.platt import Recalibrated
from radstudy.modelling.learners.standardised import Standardised, dot_products, standardise
from radstudy.modelling.table import Floats, Table, Training


class Network(Standardised, Recalibrated):
    """intercept + the sum over units of output * max(0, bias + weights . z)."""

    kind: Literal["network"] = "network"
    weights: tuple[tuple[float, ...], ...]
    biases: tuple[float, ...]
    outputs: tuple[float, ...]
    intercept: float

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.check_rows("hidden units", self.weights, self.biases, self.outputs)
        return self

    def own_score(self, table: Table) -> Floats:
        hidden = np.maximum(dot_products(self.standard_scores(table), np.array(self.weights)) + self.biases, 0)
        return self.intercept + (hidden * self.outputs).sum(axis=1)


class NeuralNetwork(Learner):
    use: Literal["neural_network"] = "neural_network"
    units: int = Field(100, ge=1, le=2000)
    penalty: float = Field(1e-4, ge=0)
    iterations: int = Field(200, ge=1, le=100_000)

    def fit(self, training: Training) -> Learned:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.neural_network import MLPClassifier

        scale, z = standardise(training.table)
        seed = seeds.derive(training.seed, self.use)
        network = MLPClassifier((self.units,), alpha=self.penalty, max_iter=self.iterations, random_state=seed)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # stopping early is the method
            network.fit(z, training.outcome)
        weights, outputs = network.coefs_[0].T, network.coefs_[1][:, 0]
        scorer = Network(
            scale=scale,
            weights=weights.tolist(),
            biases=network.intercepts_[0].tolist(),
            outputs=outputs.tolist(),
            intercept=network.intercepts_[1][0],
        )
        paths = np.abs(outputs @ weights)
        importance = Importance("size of the connection weight", dict(zip(scale.columns, paths.tolist(), strict=True)))
        return Learned(scorer, (importance,))

    def describe(self) -> str:
        return (
            f"a neural network (one hidden layer of {self.units} ReLU units, Adam, penalty {self.penalty:g}, "
            f"at most {self.iterations} iterations; probabilities by Platt scaling)"
        )
