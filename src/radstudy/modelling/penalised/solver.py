"""Runs the compiled solver, and gives it more room when it asks."""

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.penalised import newton, ridge
from radstudy.modelling.penalised.fits import Fits, Problem, load
from radstudy.modelling.penalised.newton import FULL, Search, Trail
from radstudy.modelling.table import Floats, Rows

_FEW_COLUMNS = 120  # ridge on more is quicker compressed


class Solver:
    """Memory for cross-validating one table after another, each with at most this many rows and columns."""

    def __init__(self, problem: Problem, search: Search, rows: int, columns: int, folds: int) -> None:
        self.problem, self.search = problem, search
        self._shape = rows, columns, folds
        self._room = min(columns, 160)
        self.fits = Fits.allocate(*self._shape, self._room)
        self.trail = Trail.allocate(self.fits)

    def walk(self, values: Floats, outcome: Floats, fold: Rows, use: NDArray[np.bool_]) -> int:
        """Fill `trail` for the columns of `values[column, row]` in `use`. Return how many penalties it holds."""
        load(self.fits, self.problem, values, outcome, fold, use)
        if self.problem.mixing == 0 and self._shape[1] > _FEW_COLUMNS:
            return self._walk_compressed()
        while (count := newton.walk(self.fits, self.problem, self.search, self.trail)) == FULL:
            self._room = min(self._shape[1], 3 * self._room)
            self.fits = Fits.allocate(*self._shape, self._room)
            load(self.fits, self.problem, values, outcome, fold, use)
        return count

    def _walk_compressed(self) -> int:
        fits, directions = ridge.compress(self.fits, self.problem)
        small = self.trail._replace(coefficients=np.zeros((len(self.trail.penalties), len(directions) + 1)))
        count = newton.walk(fits, self.problem, self.search, small)
        self.trail.coefficients[:, 0] = small.coefficients[:, 0]
        self.trail.coefficients[:, 1:] = small.coefficients[:, 1:] @ directions
        return count
