"""The solver's memory: one fit to every row and one without each fold, all reading the same copy of the table."""

import math
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radstudy.base.compiled import kernel_with
from radstudy.modelling.table import Floats, Rows

PENALTIES = 100
BLOCK = 16  # rows are padded to a multiple of this, so that vector loops have no remainder
STALE = 1 << 30  # an age at which a factor is surely rebuilt

Records = Any  # a structured array, or one of its elements

_OPTIONS = {
    "fastmath": {"reassoc", "contract", "nsz", "arcp"},  # lets sums use vector instructions, and keeps infinities
    "_nrt": False,  # nothing allocates, and counting references to arrays would cost more than the arithmetic
    "no_cfunc_wrapper": True,
    # A call would reach one of several copies, rounded differently, by whether this process compiled or read the cache.
    "forceinline": True,
}
entry = kernel_with(**_OPTIONS)
inner = kernel_with(**_OPTIONS, no_cpython_wrapper=True)  # compiles sooner, but only a kernel may call it

COLUMN = np.dtype(
    [
        ("centre", "f8"),
        ("scale", "f8"),  # 1 / SD, or 0 for a column that is constant in this fit
        ("bound", "f8"),  # |gradient| <= bound + drift; -inf for a column that is active or can never be
    ]
)
TERM = np.dtype(
    [
        ("column", "u8"),
        ("sign", "f8"),  # the side of zero that it must stay on; 0 for either
        ("value", "f8"),  # the coefficient of the standardised column
        ("previous", "f8"),  # the same at the previous penalty
    ]
)
STATE = np.dtype(
    [
        ("start", "i8"),  # the rows from start to stop are left out
        ("stop", "i8"),
        ("seen", "i8"),  # the number of other rows
        ("width", "i8"),  # columns in use, with the intercept's
        ("size", "i8"),  # active terms, with the intercept
        ("age", "i8"),  # iterations since the factor was built
        ("position", "i8"),  # on the grid of penalties
        ("ended", "i8"),
        ("penalty", "f8"),
        ("fall", "f8"),  # from the penalty before
        ("ratio", "f8"),  # of each penalty to the one before
        ("ridge_unit", "f8"),  # glmnet standardises a Gaussian outcome, which divides the ridge penalty by its SD
        ("drift", "f8"),  # how far the residuals have moved in all
        ("loss", "f8"),
        ("null_loss", "f8"),
    ]
)


def padded(rows: int, block: int = BLOCK) -> int:
    return -(-rows // block) * block


def _aligned(*shape: int) -> Floats:
    """Zeros that start on a cache line, so that no vector straddles two."""
    memory = np.zeros(math.prod(shape) + 7)
    return memory[-memory.ctypes.data % 64 // 8 :][: len(memory) - 7].reshape(shape)


class Problem(NamedTuple):
    binomial: bool
    mixing: float  # glmnet's alpha: 1 for the lasso, 0 for ridge
    smallest: float  # glmnet's lambda.min.ratio, or 0 for its default


class Fits(NamedTuple):
    """Fit 0 sees every row, and fit f all but fold f - 1. Rows are sorted by fold, and column 0 holds ones."""

    x: Floats  # [1 or fit, column, row]
    y: Floats
    state: Records  # [fit]
    columns: Records  # [fit, column]
    terms: Records  # [fit, term]
    factor: Floats  # [fit, term, term]: the Hessian's lower Cholesky factor, with its diagonal inverted
    weight: Floats  # [fit, row]: 1 / n, or 0 for a row left out
    residual: Floats  # [fit, row], weighted
    curvature: Floats  # [fit, row]: the weights of the factored Hessian
    row_work: Floats
    term_work: Floats
    listed: NDArray[np.uintp]  # the columns whose gradients are wanted, with one spare place at the end
    gradients: Floats

    @classmethod
    def allocate(cls, rows: int, columns: int, folds: int, terms: int) -> Self:
        fits, rows = folds + 1, padded(rows)
        return cls(
            x=_aligned(1, columns + 1, rows),
            y=_aligned(rows),
            state=np.zeros(fits, STATE),
            columns=np.zeros((fits, columns + 1), COLUMN),
            terms=np.zeros((fits, terms + 1), TERM),
            factor=np.empty((fits, terms + 1, terms + 1)),
            weight=_aligned(fits, rows),
            residual=_aligned(fits, rows),
            curvature=_aligned(fits, rows),
            row_work=_aligned(rows),
            term_work=np.zeros((2, terms + 1)),
            listed=np.zeros(columns + 2, np.uintp),
            gradients=np.zeros(columns + 1),
        )


@entry
def load(fits: Fits, problem: Problem, values: Floats, outcome: Floats, fold: Rows, use: NDArray[np.bool_]) -> None:
    """Put every fit at the start of its path. `values` is [row, column]; a row whose fold is -1 takes no part."""
    x, order = fits.x[0], fits.row_work
    rows = 0
    for f in range(1, len(fits.state)):
        fits.state[f].start = rows
        for i in range(len(fold)):
            if fold[i] == f - 1:
                order[rows], x[0, rows], fits.y[rows] = i, 1.0, outcome[i]
                rows += 1
        fits.state[f].stop = rows
    width = 1
    for j in range(len(use)):
        if use[j]:
            for i in range(rows):
                x[width, i] = values[int(order[i]), j]
            width += 1
    for f in range(len(fits.state)):
        state = fits.state[f]
        state.width, state.seen = width, rows - (state.stop - state.start)
        for i in range(len(fits.y)):
            fits.weight[f, i] = 1 / state.seen if i < rows and not state.start <= i < state.stop else 0.0
        _fit_intercept(fits, f, problem.binomial)
        state.penalty = state.fall = _standardise(fits, f) / max(problem.mixing, 1e-3)
        smallest = problem.smallest or (1e-2 if state.seen < width - 1 else 1e-4)
        state.ratio = smallest ** (1 / (PENALTIES - 1))
        state.ended = state.penalty < 1e-12  # one class, or no column that bears on the outcome


@inner
def _fit_intercept(fits: Fits, f: int, binomial: bool) -> None:
    state, term = fits.state[f], fits.terms[f, 0]
    mean = 0.0
    for i in range(len(fits.y)):
        mean += fits.weight[f, i] * fits.y[i]
    for i in range(len(fits.y)):
        fits.residual[f, i] = fits.weight[f, i] * (fits.y[i] - mean)
    mean = min(max(mean, 1e-9), 1 - 1e-9)
    if binomial:
        term.value, state.ridge_unit = math.log(mean / (1 - mean)), 1.0
        state.null_loss = -mean * math.log(mean) - (1 - mean) * math.log(1 - mean)
    else:
        term.value, state.ridge_unit = mean, 1 / math.sqrt(mean * (1 - mean))
        state.null_loss = mean * (1 - mean) / 2
    term.previous = term.value
    state.size, state.position, state.age, state.drift, state.loss = 1, 0, STALE, 0.0, state.null_loss


@inner
def _standardise(fits: Fits, f: int) -> float:
    """Give each column its centre, scale and gradient in this fit. Return the largest gradient."""
    x, weight, residual, columns = fits.x[0], fits.weight[f], fits.residual[f], fits.columns[f]
    columns[0].centre, columns[0].scale, columns[0].bound = 0.0, 1.0, -math.inf
    largest = 0.0
    for j in range(1, fits.state[f].width):
        centre = variance = gradient = 0.0
        for i in range(len(weight)):
            centre += weight[i] * x[j, i]
        for i in range(len(weight)):
            variance += weight[i] * (x[j, i] - centre) * (x[j, i] - centre)
            gradient += residual[i] * (x[j, i] - centre)
        varies = variance > 1e-26 * centre * centre  # by more than the rounding of the centre
        column = columns[j]
        column.centre = centre
        column.scale = 1 / math.sqrt(variance) if varies else 0.0
        column.bound = abs(gradient) * column.scale if varies else -math.inf
        largest = max(largest, column.bound)
    return largest
