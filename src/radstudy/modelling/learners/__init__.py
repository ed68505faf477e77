"""Learners: from a prepared table to log-odds. A new one joins `AnyLearner`, and a new scorer `AnyScorer`."""

from typing import Annotated

from pydantic import Field

from radstudy.modelling.learners.adaboost import AdaBoost
from radstudy.modelling.learners.average import Average
from radstudy.modelling.learners.knn import Knn, Neighbours
from radstudy.modelling.learners.lda import Lda
from radstudy.modelling.learners.learner import Linear
from radstudy.modelling.learners.logistic import Logistic
from radstudy.modelling.learners.neural_network import Network, NeuralNetwork
from radstudy.modelling.learners.penalised import ElasticNet, Lasso, Ridge
from radstudy.modelling.learners.random_forest import RandomForest
from radstudy.modelling.learners.svm import SupportVectors, Svm
from radstudy.modelling.learners.trees import Trees

AnyLearner = Annotated[
    Ridge | Lasso | ElasticNet | Average | Logistic | Lda | Knn | Svm | NeuralNetwork | AdaBoost | RandomForest,
    Field(discriminator="use"),
]
AnyScorer = Annotated[Linear | Neighbours | SupportVectors | Network | Trees, Field(discriminator="kind")]
