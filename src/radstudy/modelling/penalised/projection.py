"""Shortens a linear score to a formula that can be printed.

Choosing features to predict the outcome fits its noise. Choosing them to reproduce a well-shrunk score does not, and
they inherit its shrinkage (projection predictive selection: Piironen, Paasiniemi and Vehtari, 2020).
"""

import numpy as np

from radstudy.modelling.table import Floats

_ENOUGH = 0.999  # of the score's variance
_NOVELTY = 0.05  # holds back a near copy of a chosen column, as the pair would get large and opposite weights


def shortened(x: Floats, slopes: Floats, most: int) -> tuple[Floats, float]:
    """At most `most` slopes that give nearly the scores `x @ slopes`, and the share of the variance reproduced."""
    spread = x.std(axis=0)
    standard = x - x.mean(axis=0)
    standard /= spread * np.sqrt(len(x))
    target = standard @ (slopes * spread)
    if not (total := target @ target):
        return np.zeros_like(slopes), 1.0
    chosen: list[int] = []
    basis, left, novelty = np.empty((0, len(x))), target, np.ones(len(slopes))
    while len(chosen) < most and left @ left > (1 - _ENOUGH) * total:
        gain = (left @ standard) ** 2 / (novelty + _NOVELTY)
        best = int((gain / gain.max()).round(9).argmax())  # rounded, so that position decides between copies
        direction = standard[:, best] - (basis @ standard[:, best]) @ basis
        direction /= np.linalg.norm(direction)
        chosen.append(best)
        basis, left = np.vstack([basis, direction]), left - (direction @ left) * direction
        novelty -= (direction @ standard) ** 2
    result = np.zeros_like(slopes)
    result[chosen] = np.linalg.lstsq(standard[:, chosen], target, rcond=None)[0] / spread[chosen]
    return result, float(1 - left @ left / total)
