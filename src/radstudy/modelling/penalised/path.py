"""A whole path with its cross-validation: what glmnet and cv.glmnet give."""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.penalised.fits import Problem
from radstudy.modelling.penalised.newton import Search
from radstudy.modelling.penalised.solver import Solver
from radstudy.modelling.table import Floats, Rows

Family = Literal["binomial", "gaussian"]
Measure = Literal["deviance", "mse"]
Rule = Literal["min", "1se"]


@dataclass(frozen=True, eq=False)
class Path:
    lambdas: Floats
    standardised: Floats  # [lambda, column]: the coefficients of columns with mean 0 and SD 1
    slopes: Floats  # the same for the columns as given
    intercepts: Floats
    error: Floats  # held out; glmnet's cvm
    standard_error: Floats

    def chosen(self, rule: Rule = "min") -> int:
        """The largest lambda with the least error or, for "1se", within one standard error of it."""
        best = int(self.error.argmin())
        margin = self.standard_error[best] if rule == "1se" else 0.0
        return int(np.argmax(self.error <= self.error[best] + margin))


def cross_validate(
    x: Floats,
    outcome: Rows,
    folds: Rows,
    mixing: float = 1.0,
    family: Family = "binomial",
    measure: Measure = "deviance",
    smallest: float | None = None,
    patience: float = math.inf,
) -> Path:
    """Fit `x[row, column]` to a 0/1 outcome at each penalty, with all rows and without each of two or more folds.

    `mixing` and `smallest` are glmnet's alpha and lambda.min.ratio. For `patience`, see `Search`.
    """
    _, fold, sizes = np.unique(folds, return_inverse=True, return_counts=True)
    problem = Problem(family == "binomial", float(mixing), float(smallest or 0))
    search = Search(measure == "deviance", float(patience), tolerance=1e-15, fold_tolerance=1e-8, skim=math.inf)
    solver = Solver(x, outcome, problem, search, (len(x), x.shape[1], len(sizes)))
    count = solver.walk(fold, np.ones(x.shape[1], dtype=bool))

    trail, columns = solver.trail, solver.fits.columns[0, 1:]
    standardised = trail.coefficients[:count, 1:]
    slopes = standardised * columns["scale"]
    intercepts = trail.coefficients[:count, 0] - slopes @ columns["centre"]
    by_fold = trail.errors[:count, 1:] / sizes
    error = np.average(by_fold, axis=1, weights=sizes)
    if not np.isfinite(error).all():
        raise FloatingPointError("the penalised solver gave a held-out error that is not finite")
    variance = np.average((by_fold - error[:, None]) ** 2, axis=1, weights=sizes) / max(len(sizes) - 1, 1)
    return Path(trail.penalties[:count], standardised, slopes, intercepts, error, np.sqrt(variance))


def best_lassos(
    x: Floats, outcome: Rows, folds: Rows, use: NDArray[np.bool_], family: Family, measure: Measure, whole_path: bool
) -> Floats:
    """Many cross-validated lassos on parts of one table: each one's slopes at its best penalty, as [fit, column].

    `folds[fit, row]` is -1 for a row that takes no part, and `use[fit, column]` marks the columns that do.
    """
    widths = use.sum(axis=1)
    patience, skim = (math.inf, math.inf) if whole_path else (1.0, 0.01)
    search = Search(measure == "deviance", patience, tolerance=1e-8, fold_tolerance=3e-7, skim=skim)
    most = (folds >= 0).sum(axis=1).max(), widths.max(), folds.max() + 1
    solver, slopes = Solver(x, outcome, Problem(family == "binomial", 1.0, 0.0), search, most), np.zeros(use.shape)
    for fit in np.flatnonzero(widths).tolist():
        count = solver.walk(folds[fit], use[fit])
        best, columns = solver.trail.errors[:count].sum(axis=1).argmin(), slice(1, widths[fit] + 1)
        slopes[fit, use[fit]] = solver.trail.coefficients[best, columns] * solver.fits.columns["scale"][0, columns]
    return slopes
