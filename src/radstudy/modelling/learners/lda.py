"""Linear discriminant analysis, with the covariance pooled over n - 2 and the classes' shares as priors."""

from typing import Literal

import numpy as np

from radstudy.base.errors import listing
from radstudy.modelling.evidence import Note
from radstudy.modelling.learners.learner import Learned, Learner, Linear
from radstudy.modelling.learners.standardised import standardise
from radstudy.modelling.table import Training

LEAST_SD = 1e-4  # within the classes, of a standardised column or direction; MASS's tolerance


class Lda(Learner):
    use: Literal["lda"] = "lda"

    def fit(self, training: Training) -> Learned:
        scale, z = standardise(training.table)
        outcome = training.outcome
        means = np.array([z[outcome == 0].mean(axis=0), z[outcome == 1].mean(axis=0)])
        within = (z - means[outcome]) / np.sqrt(max(len(z) - 2, 1))
        sd = np.maximum(np.linalg.norm(within, axis=0), LEAST_SD)
        gap = (means[1] - means[0]) / sd

        _, spreads, directions = np.linalg.svd(within / sd, full_matrices=False)
        kept = spreads > LEAST_SD
        solved = directions[kept].T @ (directions[kept] @ gap / spreads[kept] ** 2)
        # A perfect predictor has no spread within the classes, so the inverse above would ignore it.
        perfect = sd == LEAST_SD
        weights = np.where(perfect, gap, solved) / sd
        intercept = np.log(outcome.sum() / (1 - outcome).sum()) - weights @ means.mean(axis=0)

        notes = []
        if perfect.any():
            names = listing(np.array(list(scale.columns))[perfect])
            notes.append(Note(f"{names} alone told the classes apart, so LDA's probabilities are all near 0 or 1."))
        if kept.sum() < (~perfect).sum():
            notes.append(Note(f"The {len(sd)} variables were collinear; LDA used {kept.sum()} directions among them."))
        centre, spread = np.array(list(scale.columns.values())).T
        scorer = Linear(
            intercept=intercept - (weights / spread) @ centre,
            weights=dict(zip(scale.columns, (weights / spread).tolist(), strict=True)),
        )
        return Learned(scorer, tuple(notes))

    def describe(self) -> str:
        return "linear discriminant analysis"
