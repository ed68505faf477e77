"""Makes ridge regression on thousands of columns a problem on a few dozen.

Ridge keeps every column, so an active set saves nothing. But its whole path lies close to a small subspace: solve on
the directions found so far, add whatever part of the full gradient they miss, and repeat. For least squares this is
Lanczos's method. The table is then read only by two matrix products a round, which serve all the folds at once.
"""

import numpy as np

from radstudy.modelling.penalised import newton
from radstudy.modelling.penalised.fits import PENALTIES, STALE, Fits, Problem
from radstudy.modelling.table import Floats, Rows

_CHECKED = (*range(3, PENALTIES - 1, 6), PENALTIES - 1)  # the path between these needs no directions of its own
_ERROR, _FOLD_ERROR = 1e-5, 3e-3  # bounds on the coefficients' relative error


def compress(fits: Fits, problem: Problem) -> tuple[Fits, Floats]:
    """Freshly loaded fits as equivalent ones on few columns, and fit 0's directions as [its column, old column]."""
    subspace = _Subspace(fits)
    for position in _CHECKED:
        penalties = fits.state["penalty"] * fits.state["ratio"] ** position
        unsettled = np.flatnonzero(fits.state["ended"] == 0)
        while len(unsettled):
            for f in unsettled.tolist():
                newton.solve(subspace.fits, f, problem, penalties[f], 1e-16 if f == 0 else 1e-12)
            unsettled = subspace.extend(unsettled)
    return subspace.restarted(), subspace.directions(0)


class _Subspace:
    """Each fit's orthonormal directions among its standardised columns, and the fits on the rows' coordinates."""

    def __init__(self, source: Fits) -> None:
        self.source = source
        self.x = source.x[0, 1:]
        centre, self.scale = source.columns["centre"][:, 1:], source.columns["scale"][:, 1:].copy()
        self.x -= centre[0, :, None]  # in place, and first: a mean that dwarfs the SD would swamp the products
        self.centre = centre - centre[0]
        self.basis = [np.empty((0, len(self.x))) for _ in source.state]
        self.fits = self._at_start(source.x[:, :1], room=64)

    def directions(self, f: int) -> Floats:
        return self.basis[f][: self.fits.state["width"][f] - 1]

    def restarted(self) -> Fits:
        widths = self.fits.state["width"]
        fits = self._at_start(self.fits.x[:, : widths.max()], widths.max() - 1)
        fits.state["width"] = widths
        return fits

    def extend(self, unsettled: Rows) -> Rows:
        """Give a new direction to each of these fits that needs one, and return those."""
        residual = self.fits.residual[unsettled]
        centring = residual.sum(axis=1, keepdims=True) * self.centre[unsettled]
        gradients = (residual @ self.x.T - centring) * self.scale[unsettled]
        found = {f: self._missed(f, gradient) for f, gradient in zip(unsettled, gradients, strict=True)}
        new = {f: direction for f, direction in found.items() if direction is not None}
        growing = np.array(list(new), dtype=np.intp)
        if new:
            slopes = np.array(list(new.values())) * self.scale[growing]
            coordinates = slopes @ self.x - (slopes * self.centre[growing]).sum(axis=1, keepdims=True)
            for f, column in zip(growing, coordinates, strict=True):
                self._append(f, new[f], column)
        return growing

    def _missed(self, f: int, gradient: Floats) -> Floats | None:
        """The gradient's direction outside the subspace. Its length over l2 bounds the coefficients' error."""
        basis = self.directions(f)
        inside = basis @ gradient  # which the solver has made l2 times the coefficients
        outside = gradient - inside @ basis
        if np.linalg.norm(outside) <= (_FOLD_ERROR if f else _ERROR) * np.linalg.norm(inside):
            return None
        outside -= (basis @ outside) @ basis  # a second pass removes the rounding of the first
        return outside / np.linalg.norm(outside)

    def _append(self, f: int, direction: Floats, column: Floats) -> None:
        width = self.fits.state["width"][f]
        if width == self.fits.x.shape[1]:
            self._double_room()
        if width > len(self.basis[f]):
            self.basis[f] = np.concatenate([self.basis[f], np.empty((16, len(direction)))])
        self.basis[f][width - 1] = direction
        self.fits.x[f, width] = column
        self.fits.state["width"][f] += 1

    def _double_room(self) -> None:
        old, room = self.fits, self.fits.x.shape[1]
        self.fits = self._at_start(old.x, 2 * room)._replace(state=old.state, residual=old.residual)
        self.fits.columns[:, :room], self.fits.terms[:, :room] = old.columns, old.terms
        self.fits.state["age"] = STALE

    def _at_start(self, x: Floats, room: int) -> Fits:
        """The source's fits at the start of their paths, with the columns x and none but the intercept in use."""
        source, count = self.source, len(self.source.state)
        fits = Fits.allocate(len(source.y), room, count - 1, room)._replace(
            x=np.zeros((count, room + 1, len(source.y))),
            y=source.y,
            state=source.state.copy(),
            weight=source.weight,
            residual=source.residual.copy(),
        )
        fits.x[:, : x.shape[1]] = x
        fits.state["width"] = 1
        fits.terms[:, 0] = source.terms[:, 0]
        fits.columns["scale"] = 1
        fits.columns["bound"] = np.inf
        fits.columns["bound"][:, 0] = -np.inf
        return fits
