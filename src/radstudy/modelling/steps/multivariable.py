"""The clinical papers' selection: univariate logistic regressions, then one of the survivors with backward removal."""

from collections.abc import Sequence, Set
from itertools import compress
from typing import Literal

import numpy as np
from pydantic import Field

from radstudy.base.errors import listing
from radstudy.modelling.columns import varies
from radstudy.modelling.evidence import Note, OddsTable
from radstudy.modelling.steps.regressions import Regression, Variables
from radstudy.modelling.steps.step import Fitted, Step, dropping
from radstudy.modelling.steps.univariate import Univariate
from radstudy.modelling.table import Training

MOST_TESTED = 100
MOST_ENTERED = 30
PATIENTS_PER_COLUMN = 2  # of the rarer class


class Multivariable(Step):
    """A category enters and leaves as a whole. Gaps are filled for these tests as `impute` would fill them."""

    use: Literal["multivariable"] = "multivariable"
    p: float = Field(0.05, gt=0, le=1)
    screen: float = Field(0.05, gt=0, le=1)
    """The univariate p below which a variable enters."""
    always: tuple[str, ...] = ()
    """Columns or inputs that are tested and listed, but never dropped for their p."""

    def fit(self, training: Training) -> Fitted:
        table = training.table
        forced = {column.name for column in table.columns if {column.name, column.source} & set(self.always)}
        tested, untested = _shortlist(training, forced)
        variables = Variables.of(training.with_table(table.select(tested)))
        perfect = set(filter(variables.is_perfect, tested))
        fixed = forced | perfect

        alone = {name: variables.regress([name]) for name in tested}
        passed = [name for name in tested if name in fixed or alone[name].is_significant(name, self.screen)]
        # Of collinear variables the first stays, so the order must not be the table's.
        passed.sort(key=lambda name: (name not in forced, round(alone[name].fit.deviance, 8), name))
        excess = [name for name in _excess(variables, passed) if name not in forced]
        start = variables.regress([name for name in passed if name not in excess])
        collinear = start.collinear()
        final = self._backward(start.without(*collinear) if collinear else start, fixed)

        reasons = (
            dict.fromkeys(table.names, f"univariate p not below {self.screen:g}")
            | dict.fromkeys(passed, f"multivariable p not below {self.p:g}")
            | dict.fromkeys([*untested, *excess], "too many variables for logistic regression")
            | dict.fromkeys(collinear, "collinear")
        )
        absent = set(self.always) - {*table.names, *(column.source for column in table.columns)}
        notes = (
            (absent, f"{listing(sorted(absent))} was to be kept always, but was not among the variables at this step."),
            (untested, f"Only the best {MOST_TESTED} variables by score test went into logistic regressions."),
            (perfect, f"{listing(sorted(perfect))} alone told the classes apart, and was not judged by its p."),
            (excess, f"There were too few patients for {listing(excess)} to enter the multivariable regression."),
            (collinear, f"The multivariable regression left out {listing(collinear)}: collinear with other variables."),
        )
        rows = tuple(row for regression in alone.values() for row in regression.rows())
        return dropping(
            {name: why for name, why in reasons.items() if name not in final.names},
            *(Note(text) for concerned, text in notes if concerned),
            OddsTable("univariate", rows, any(regression.fit.firth for regression in alone.values())),
            OddsTable("multivariable", final.rows(), final.fit.firth),
        )

    def _backward(self, regression: Regression, fixed: Set[str]) -> Regression:
        worst_first = sorted(set(regression.names) - fixed, key=lambda name: (-regression.p(name), name))
        worst = next((name for name in worst_first if not regression.is_significant(name, self.p)), None)
        return regression if worst is None else self._backward(regression.without(worst), fixed)

    def describe(self) -> str:
        return (
            f"Variables with p < {self.screen:g} in univariate logistic regression entered a multivariable one, from "
            f"which the least significant was removed in turn until every p was below {self.p:g}"
            + (f"; {listing(self.always)} was always kept, where it was an input." if self.always else ".")
        )


def _shortlist(training: Training, forced: Set[str]) -> tuple[list[str], list[str]]:
    """The variables that get a regression of their own, and those that a quicker test rules out of a wide table."""
    names = list(compress(training.table.names, varies(training.table.values)))
    if len(names) <= MOST_TESTED:
        return names, []
    best = Univariate(p=1, test="permutation", keep=MOST_TESTED).fit(training).apply(training.table)
    chosen = {*best.names, *forced}
    return [name for name in names if name in chosen], [name for name in names if name not in chosen]


def _excess(variables: Variables, names: Sequence[str]) -> list[str]:
    """Those past the number of columns that one regression can hold. The first always fits."""
    room = min(np.bincount(variables.outcome).min() // PATIENTS_PER_COLUMN, MOST_ENTERED)
    columns = np.cumsum([len(variables.blocks[name].names) for name in names])
    return list(compress(names[1:], columns[1:] > room))
