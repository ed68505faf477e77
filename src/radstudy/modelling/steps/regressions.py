"""Logistic regressions on whole variables, where a category is all of its indicators together."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.columns import by_name
from radstudy.modelling.evidence import OddsRatio
from radstudy.modelling.odds import odds_ratios, separating
from radstudy.modelling.steps.categories import Categories
from radstudy.modelling.steps.impute import Impute
from radstudy.modelling.table import Table, Training
from radstudy.stats.logistic import LogisticFit, fit_logistic, likelihood_ratio_p

OVERRULING = 0.02  # a likelihood-ratio p below this share of the threshold overrules Wald's


@dataclass(frozen=True, eq=False)
class Variables:
    """Each variable's numeric columns, with gaps filled."""

    blocks: Mapping[str, Table]
    outcome: NDArray[np.int64]

    @classmethod
    def of(cls, training: Training) -> Self:
        table = by_name(training.table)
        table = Impute().fit(training.with_table(table)).apply(table)
        each = {name: table.select([name]) for name in table.names}
        blocks = {name: Categories().fit(training.with_table(one)).apply(one) for name, one in each.items()}
        return cls(blocks, training.outcome)

    def regress(self, names: Sequence[str]) -> "Regression":
        values = np.hstack([np.empty((len(self.outcome), 0)), *(self.blocks[name].values for name in names)])
        owners = np.array([name for name in names for _ in self.blocks[name].names], dtype=str)
        return Regression(self, tuple(names), owners, fit_logistic(values, self.outcome))

    def is_perfect(self, name: str) -> bool:
        return bool(separating(self.blocks[name].values, self.outcome, fully=True).any())


@dataclass(frozen=True, eq=False)
class Regression:
    variables: Variables
    names: tuple[str, ...]
    owners: NDArray[np.str_]  # each column's variable
    fit: LogisticFit

    def without(self, *names: str) -> "Regression":
        return self.variables.regress([name for name in self.names if name not in names])

    def collinear(self) -> list[str]:
        """The variables that add nothing to those before them."""
        return [name for name in self.names if self.fit.collinear[self.owners == name].all()]

    def p(self, name: str) -> float:
        """One column's p as the table lists it, or the likelihood-ratio p of several together."""
        own = self.owners == name
        p = self.fit.p[own][0] if own.sum() == 1 else self._likelihood_ratio_p(name)
        return 1.0 if np.isnan(p) else float(p)

    def is_significant(self, name: str, threshold: float) -> bool:
        """Wald's p rises again as an effect nears separation (Hauck and Donner, 1977), so it is checked."""
        return self.p(name) < threshold or self._likelihood_ratio_p(name) < threshold * OVERRULING

    def rows(self) -> tuple[OddsRatio, ...]:
        return odds_ratios(self.fit, [label for name in self.names for label in self.variables.blocks[name].names])

    def _likelihood_ratio_p(self, name: str) -> float:
        return likelihood_ratio_p(self.fit, self.without(name).fit)
