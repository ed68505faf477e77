"""Learners: from a prepared table to log-odds. A new one joins `AnyLearner`, and a new scorer `AnyScorer`."""

from radstudy.modelling.learners.learner import Learner, Linear

AnyLearner = Learner
AnyScorer = Linear
