"""Runs the compiled solver, and gives it more room when it asks."""

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.penalised import newton, ridge
from radstudy.modelling.penalised.fits import Fits, Problem, load
from radstudy.modelling.penalised.newton import FULL, Search, Trail
from radstudy.modelling.table import Floats, Rows

_FEW_COLUMNS = 120  # ridge on more is quicker compressed
_FIRST_ROOM = 160  # active terms; a factor's memory grows with their square


class Solver:
    """Cross-validates one part of a table after another, in the same memory."""

    def __init__(self, x: Floats, outcome: Rows, problem: Problem, search: Search, most: tuple[int, int, int]) -> None:
        """No part has more than `most` rows, columns and folds."""
        self._x = np.ascontiguousarray(x, dtype=np.float64).view()
        self._x.flags.writeable = False  # or Numba would compile once for each kind
        self._outcome = np.array(outcome, dtype=np.float64)
        self._problem, self._search, self._most = problem, search, most
        self._room = min(most[1], _FIRST_ROOM)
        self.fits = Fits.allocate(*most, self._room)
        self.trail = Trail.allocate(self.fits)

    def walk(self, fold: Rows, use: NDArray[np.bool_]) -> int:
        """Fill `trail` for the columns in `use` and the rows whose fold is not -1. Return its number of penalties."""
        load(self.fits, self._problem, self._x, self._outcome, fold, use)
        if self._problem.mixing == 0 and len(use) > _FEW_COLUMNS:
            return self._walk_compressed()
        count = newton.walk(self.fits, self._problem, self._search, self.trail)
        if count != FULL:
            return count
        self._room = min(self._most[1], 3 * self._room)
        self.fits = Fits.allocate(*self._most, self._room)
        return self.walk(fold, use)

    def _walk_compressed(self) -> int:
        fits, directions = ridge.compress(self.fits, self._problem)
        small = self.trail._replace(coefficients=np.zeros((len(self.trail.penalties), len(directions) + 1)))
        count = newton.walk(fits, self._problem, self._search, small)
        self.trail.coefficients[:, 0] = small.coefficients[:, 0]
        self.trail.coefficients[:, 1:] = small.coefficients[:, 1:] @ directions
        return count
