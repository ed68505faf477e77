"""Logistic regression."""

from itertools import compress
from typing import Literal

from radstudy.base.errors import listing
from radstudy.modelling.columns import by_name
from radstudy.modelling.evidence import Evidence, Note, OddsTable
from radstudy.modelling.learners.learner import Learned, Learner, Linear
from radstudy.modelling.learners.penalised import Ridge
from radstudy.modelling.odds import odds_ratios, separating
from radstudy.modelling.table import Table, Training
from radstudy.stats.logistic import LogisticFit, fit_logistic

MOST_PROFILED = 12  # each of Firth's intervals takes a search of its own


class Logistic(Learner):
    use: Literal["logistic"] = "logistic"

    def fit(self, training: Training) -> Learned:
        table = by_name(training.table)
        if len(table.names) >= max(len(training) - 1, 2):
            return _by_ridge(training)
        fit = fit_logistic(table.values, training.outcome)
        weights = dict(compress(zip(table.names, fit.coefficients.tolist(), strict=True), ~fit.collinear))
        return Learned(Linear(intercept=fit.intercept, weights=weights), _evidence(fit, table, training))

    def describe(self) -> str:
        return "logistic regression (Firth's penalised fit if the classes separate)"


def _by_ridge(training: Training) -> Learned:
    learned = Ridge().fit(training)
    note = Note(
        f"Logistic regression cannot fit {len(training.table.names)} variables to {len(training)} patients, "
        "so it was given a ridge penalty. Add a step that selects variables to get odds ratios."
    )
    return Learned(learned.scorer, (note,))


def _evidence(fit: LogisticFit, table: Table, training: Training) -> tuple[Evidence, ...]:
    evidence: list[Evidence] = []
    if fit.collinear.any():
        names = listing(compress(table.names, fit.collinear))
        evidence.append(Note(f"Logistic regression left out {names}: collinear with other variables."))
    if fit.firth:
        alone = list(compress(table.names, separating(table.values, training.outcome)))
        cause = listing(alone) if alone else f"a combination of {listing(table.names)}"
        evidence.append(Note(f"Some or all patients' outcomes follow exactly from {cause}, so Firth's fit was used."))
    if fit.firth and len(table.names) > MOST_PROFILED:
        evidence.append(Note(f"Odds ratios are not listed for Firth's fit of more than {MOST_PROFILED} variables."))
    else:
        evidence.append(OddsTable("multivariable", odds_ratios(fit, table.names), fit.firth))
    return tuple(evidence)
