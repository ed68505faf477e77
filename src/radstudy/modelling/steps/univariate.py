"""Keeping the columns that differ between the classes, each tested alone."""

from typing import Literal

import numpy as np
from pydantic import Field

from radstudy.modelling.columns import numbers
from radstudy.modelling.steps.step import NORMALITY_NAMES, Fitted, Step, dropping
from radstudy.modelling.table import Floats, Training
from radstudy.stats import counts, groups
from radstudy.stats.normality import NormalityTest

NUMBER_TESTS = {
    "t": ("Student's t test", groups.anova_p),
    "welch": ("Welch's t test", groups.welch_p),
    "anova": ("analysis of variance", groups.anova_p),
    "mann_whitney": ("the Mann-Whitney test", groups.mann_whitney_p),
    "permutation": ("the asymptotic permutation test", groups.permutation_p),
}
CATEGORY_TESTS = {
    "auto": ("the chi-square or Fisher's exact test", lambda table: counts.suitable_count_test(table)[0]),
    "chi_square": ("the chi-square test", counts.chi_square_p),
    "fisher": ("Fisher's exact test", counts.fisher_p),
}


class Univariate(Step):
    use: Literal["univariate"] = "univariate"
    p: float = Field(0.05, gt=0, le=1)
    test: Literal["auto", "t", "welch", "anova", "mann_whitney", "permutation"] = "auto"
    normality: NormalityTest = "shapiro"
    categories: Literal["auto", "chi_square", "fisher"] = "auto"
    keep: int | None = Field(None, ge=1)
    """At most this many columns, those with the least p."""

    def fit(self, training: Training) -> Fitted:
        p = self.p_values(training)
        passed = [name for name, value in p.items() if value < self.p]
        reasons = dict.fromkeys(training.table.names, f"univariate p not below {self.p:g}")
        if self.keep:
            reasons |= dict.fromkeys(passed, f"not among the {self.keep} least p-values")
            # Rounded, so that the name decides between copies of one feature in other units.
            passed = sorted(passed, key=lambda name: (float(f"{p[name]:.9g}"), name))[: self.keep]
        for name in passed:
            del reasons[name]
        return dropping(reasons)

    def p_values(self, training: Training) -> dict[str, float]:
        """A column that cannot be tested is absent or NaN. A patient with a gap is left out of that column's test."""
        table, measured = training.table, numbers(training.table)
        p = dict(zip(measured.names, self._of_numbers(measured.values, training).tolist(), strict=True))
        _, category_test = CATEGORY_TESTS[self.categories]
        for column in table.columns:
            if column.levels:
                p[column.name] = category_test(counts.cross_table(table[column.name], training.outcome))
        return p

    def _of_numbers(self, values: Floats, training: Training) -> Floats:
        if not values.size:
            return np.empty(0)
        if self.test == "auto":
            return groups.suitable_test(values, training.outcome, self.normality)[0]
        return NUMBER_TESTS[self.test][1](values, training.outcome)

    def describe(self) -> str:
        by_normality = (
            f"the t test if normally distributed ({NORMALITY_NAMES[self.normality]} test) "
            "and otherwise the Mann-Whitney test"
        )
        return (
            f"Variables were kept if they differed between the classes at p < {self.p:g}"
            + (f" (at most the best {self.keep})" if self.keep else "")
            + f": numbers by {by_normality if self.test == 'auto' else NUMBER_TESTS[self.test][0]}, "
            f"and any categories by {CATEGORY_TESTS[self.categories][0]}."
        )
