"""The compiled solver: an active-set Newton method, walked along the penalties for all folds in step.

It minimises loss + l1 * sum|b| + l2 * sum(b^2) / 2. With the non-zero coefficients and their signs fixed that is
smooth, and a Newton step needs only the Cholesky factor of a small Hessian. The factor is kept from one penalty to the
next: it gains a row when a column enters, loses one when a column leaves, and is rebuilt now and then. A stale factor
slows convergence but cannot change the solution, because gradients are always exact.

These kernels call one another, so they share one file.
"""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from radstudy.modelling.penalised.fits import BLOCK, PENALTIES, Fits, Problem, Records, entry, inner
from radstudy.modelling.table import Floats

SOLVED, STUCK, FULL = 0, 1, -1
_ROUGH_TOLERANCE, _ROUGH_STRIDE = 3e-5, 3
_JITTER = 1e-11


class Search(NamedTuple):
    deviance: bool  # the measure of held-out error: the deviance, or else the squared error
    patience: float  # stop once (error / least error - 1) * (penalties since the least) exceeds this
    tolerance: float  # Newton's method stops at a step that gains less than this
    fold_tolerance: float
    skim: float  # while error / least error - 1 exceeds this, precision is wasted: go fast and roughly


class Trail(NamedTuple):
    """What a walk leaves behind."""

    penalties: Floats
    coefficients: Floats  # [penalty, column] of fit 0, for standardised columns; the intercept comes first
    errors: Floats  # [penalty, fit], summed over the rows that the fit leaves out
    held_out: Floats  # [2, row]: each row's score from the fit without it, at that fit's last two penalties

    @classmethod
    def allocate(cls, fits: Fits) -> Self:
        count, width = fits.columns.shape
        shapes = PENALTIES, (PENALTIES, width), (PENALTIES, count), (2, len(fits.y))
        return cls(*(np.zeros(shape) for shape in shapes))


class _Fit(NamedTuple):
    """One fit's share of `Fits`."""

    x: Floats
    y: Floats
    state: Records
    columns: Records
    terms: Records
    factor: Floats
    weight: Floats
    residual: Floats
    curvature: Floats
    work: Floats
    reduced: Floats  # the downhill gradient, solved through the factor
    step: Floats
    listed: NDArray[np.uintp]
    gradients: Floats


@entry
def walk(fits: Fits, problem: Problem, search: Search, trail: Trail) -> int:
    """Fill the trail from freshly loaded fits. Return how many penalties it holds, or FULL if terms ran out of room."""
    whole = fits.state[0]
    least, best, error = math.inf, 0, 0.0
    for position in range(PENALTIES):  # fit 0 takes one step, and each fold then catches up with its penalty
        far = error > least * (1 + search.skim)
        error = 0.0
        for f in range(len(fits.state)):
            state = fits.state[f]
            tolerance = _ROUGH_TOLERANCE if far else search.fold_tolerance if f else search.tolerance
            stride = _ROUGH_STRIDE if far and f else 1
            if position == 0:
                _score_held_out(fits, f, trail.held_out)
            while not state.ended and (state.penalty > whole.penalty if f else state.position < position):
                outcome = _advance(fits, f, problem, stride, tolerance)
                if outcome == FULL:
                    return FULL
                if outcome == STUCK and f == 0:  # as in glmnet, the path ends at the last penalty that converged
                    return position
                _score_held_out(fits, f, trail.held_out)
            if whole.position < position:
                return position
            trail.errors[position, f] = _held_out_error(fits, f, trail.held_out, problem, search)
            error += trail.errors[position, f]
        _record(fits, trail, position)
        if error < least:
            least, best = error, position
        if (error - least) * (position - best) > search.patience * least:
            return position + 1
    return PENALTIES


@inner
def _record(fits: Fits, trail: Trail, position: int) -> None:
    whole = fits.state[0]
    trail.penalties[position] = whole.penalty
    for j in range(whole.width):
        trail.coefficients[position, j] = 0.0
    for a in range(whole.size):
        trail.coefficients[position, fits.terms[0, a].column] = fits.terms[0, a].value


@inner
def _score_held_out(fits: Fits, f: int, scores: Floats) -> None:
    state, x = fits.state[f], fits.x[min(f, len(fits.x) - 1)]
    before, now = scores[0, state.start : state.stop], scores[1, state.start : state.stop]
    for i in range(len(now)):
        before[i], now[i] = now[i], 0.0
    for a in range(state.size):
        term = fits.terms[f, a]
        column, values = fits.columns[f, term.column], x[term.column, state.start : state.stop]
        centre, slope = column.centre, term.value * column.scale
        for i in range(len(now)):
            now[i] += slope * (values[i] - centre)


@inner
def _held_out_error(fits: Fits, f: int, scores: Floats, problem: Problem, search: Search) -> float:
    """As in cv.glmnet, a fold has its own penalties, and its scores are interpolated to fit 0's."""
    state = fits.state[f]
    back = max(fits.state[0].penalty - state.penalty, 0.0) / state.fall if state.position else 0.0
    error = 0.0
    for i in range(state.start, state.stop):
        score = scores[1, i] + back * (scores[0, i] - scores[1, i])
        if not problem.binomial:
            error += (fits.y[i] - score) * (fits.y[i] - score)
        elif search.deviance:
            error -= 2 * math.log(min(max(_logistic((2 * fits.y[i] - 1) * score), 1e-5), 1 - 1e-5))
        else:
            miss = fits.y[i] - _logistic(score)
            error += 2 * miss * miss
    return error


@inner
def _advance(fits: Fits, f: int, problem: Problem, stride: int, tolerance: float) -> int:
    """Move a fit `stride` penalties on, and end the path where glmnet would."""
    state = fits.state[f]
    penalty, before = state.penalty, state.loss
    for _ in range(min(stride, PENALTIES - 1 - state.position)):
        state.penalty *= state.ratio
        state.position += 1
    reach, state.fall = (penalty - state.penalty) / state.fall, penalty - state.penalty
    for a in range(state.size):  # the path is nearly straight, so the last two solutions point at the next
        term = fits.terms[f, a]
        ahead = term.value + reach * (term.value - term.previous)
        term.previous, term.value = term.value, ahead if ahead * term.sign >= 0 else 0.0
    outcome = solve(fits, f, problem, state.penalty, tolerance)
    explained, gained = 1 - state.loss / state.null_loss, (before - state.loss) / state.null_loss
    flat = gained < (1e-5 if problem.binomial else 1e-5 * explained)
    spent = state.position >= 4 and (flat or explained > 0.999)
    state.ended = spent or outcome == STUCK or state.position == PENALTIES - 1
    return outcome


@entry
def solve(fits: Fits, f: int, problem: Problem, penalty: float, tolerance: float) -> int:
    """Bring a fit to the minimum for one penalty, from wherever it stands."""
    state = fits.state[f]
    fit = _Fit(
        fits.x[min(f, len(fits.x) - 1)],
        fits.y,
        state,
        fits.columns[f],
        fits.terms[f],
        fits.factor[f],
        fits.weight[f],
        fits.residual[f],
        fits.curvature[f],
        fits.row_work,
        fits.term_work[0],
        fits.term_work[1],
        fits.listed,
        fits.gradients,
    )
    l1, l2 = penalty * problem.mixing, penalty * (1 - problem.mixing) * state.ridge_unit
    damping, last = 0.0, math.inf
    for _ in range(1000):
        objective = _update_residuals(fit, problem.binomial) + _cost(fit, l1, l2)
        overshot, last = objective > last + 1e-12, objective
        if overshot:  # more curvature shortens the steps; with 1/4, the logistic's most, none can overshoot
            damping = min(4 * damping + 1e-4, 0.25)
        if overshot or state.age > 4 + state.size:  # so rebuilding never costs more than iterating
            _refactor(fit, problem.binomial, damping, l2)
        state.age += 1
        count = _update_gradients(fit, l1)
        for a in range(state.size):
            term = fit.terms[a]
            downhill = fit.gradients[a] - (l1 * term.sign + l2 * term.value if a else 0.0)
            fit.reduced[a] = _substitute(fit.factor, a, fit.reduced, downhill) * fit.factor[a, a]
        if not _admit(fit, count, l1, l2):
            return FULL
        gain = _descend(fit)
        if gain < tolerance:
            state.loss = objective - gain - _cost(fit, l1, l2)
            return SOLVED
    return STUCK


@inner
def _update_residuals(fit: _Fit, binomial: bool) -> float:
    """Work out the residuals of the present coefficients, and return the loss."""
    x, y, work, weight, residual = fit.x, fit.y, fit.work, fit.weight, fit.residual
    intercept = fit.terms[0].value
    for i in range(len(work)):
        work[i] = intercept
    for a in range(1, fit.state.size):
        j = fit.terms[a].column
        centre, slope = fit.columns[j].centre, fit.terms[a].value * fit.columns[j].scale
        for i in range(len(work)):
            work[i] += slope * (x[j, i] - centre)
    if binomial:
        for i in range(len(work)):
            work[i] = _logistic(work[i])
    moved = squares = 0.0
    for i in range(len(work)):
        miss = y[i] - work[i]
        moved += (weight[i] * miss - residual[i]) * (weight[i] * miss - residual[i])
        squares += weight[i] * miss * miss
        residual[i] = weight[i] * miss
        work[i] = 1 - abs(miss) if weight[i] > 0 else 1.0
    fit.state.drift += math.sqrt(moved * fit.state.seen)
    return -_sum_of_logs(work) / fit.state.seen if binomial else squares / 2


@inner
def _logistic(score: float) -> float:
    """1 / (1 + exp(-score)) within 1e-10, with no call to exp, which would keep a loop from using vectors.

    exp(t) is nearly (even + odd) / (even - odd), its Padé approximant, and exp(score) is exp(score / 16) ^ 16.
    """
    t = min(max(score, -30.0), 30.0) / 16
    square = t * t
    even = 1 + square * (3 / 28 + square / 1680)
    odd = t * (1 / 2 + square / 84)
    up, down = even + odd, even - odd
    for _ in range(4):
        up, down = up * up, down * down
    return up / (up + down)


@inner
def _sum_of_logs(likelihoods: Floats) -> float:
    """One logarithm serves as many rows as a product can hold without underflow."""
    total = 0.0
    for start in range(0, len(likelihoods), 8 * BLOCK):
        part, product = likelihoods[start : start + 8 * BLOCK], 1.0
        for i in range(len(part)):
            product *= part[i]
        total += math.log(max(product, 1e-300))
    return total


@inner
def _cost(fit: _Fit, l1: float, l2: float) -> float:
    total = 0.0
    for a in range(1, fit.state.size):
        value = fit.terms[a].value
        total += l1 * abs(value) + l2 * value * value / 2
    return total


@inner
def _dot(fit: _Fit, j: int, vector: Floats) -> float:
    """Column j, standardised, times a vector."""
    centre, total = fit.columns[j].centre, 0.0
    for i in range(len(vector)):
        total += (fit.x[j, i] - centre) * vector[i]
    return total * fit.columns[j].scale


@inner
def _substitute(factor: Floats, a: int, solved: Floats, value: float) -> float:
    """Row a of forward substitution, short of dividing by the diagonal."""
    for b in range(a):
        value -= factor[a, b] * solved[b]
    return value


@inner
def _refactor(fit: _Fit, binomial: bool, damping: float, l2: float) -> None:
    for i in range(len(fit.weight)):
        weight, miss = fit.weight[i], abs(fit.residual[i])
        variance = miss * (1 - miss / max(weight, 1e-300)) + weight * (damping + 1e-9)  # weight * p * (1 - p)
        fit.curvature[i] = variance if binomial else weight
    for a in range(fit.state.size):
        _factor_row(fit, a, l2 if a else 0.0)
    fit.state.age = 0


@inner
def _factor_row(fit: _Fit, a: int, l2: float) -> None:
    """Extend the factor of the terms before a by term a."""
    j, row, weighted = fit.terms[a].column, fit.factor[a], fit.work
    centre, scale = fit.columns[j].centre, fit.columns[j].scale
    for i in range(len(weighted)):
        weighted[i] = fit.curvature[i] * scale * (fit.x[j, i] - centre)
    for b in range(a):
        row[b] = _substitute(fit.factor, b, row, _dot(fit, fit.terms[b].column, weighted)) * fit.factor[b, b]
    # The jitter gives a column that the others span a tiny pivot. Its huge step ends where it has replaced one of them.
    diagonal = _dot(fit, j, weighted) + l2
    row[a] = 1 / math.sqrt(max(_substitute(fit.factor, a, row, diagonal), 0.0) + _JITTER * diagonal)


@inner
def _update_gradients(fit: _Fit, l1: float) -> int:
    """List the active columns, then those that may be due to enter, and work out their gradients. Return how many.

    No gradient can have changed by more than the residuals have (Cauchy-Schwarz), so most need no second look.
    """
    listed, columns = fit.listed, fit.columns
    count, least = np.uintp(fit.state.size), l1 - fit.state.drift
    for a in range(count):
        listed[a] = fit.terms[a].column
    for j in range(np.uintp(fit.state.width)):  # always writing is quicker than a branch that cannot be predicted
        listed[count] = j
        count += np.uintp(columns[j].bound > least)
    for k in range(count):
        fit.gradients[k] = _dot(fit, listed[k], fit.residual)
    return int(np.intp(count))


@inner
def _admit(fit: _Fit, count: int, l1: float, l2: float) -> bool:
    """Activate the listed columns whose gradient beats the penalty. Return False if there is no room."""
    state = fit.state
    for k in range(state.size, count):
        j, gradient = fit.listed[k], fit.gradients[k]
        column = fit.columns[j]
        column.bound = abs(gradient) - state.drift
        if abs(gradient) <= l1:
            continue
        a = state.size
        if a == len(fit.terms):
            return False
        term = fit.terms[a]
        term.column, term.sign, term.value, term.previous = j, math.copysign(1.0, gradient) if l1 else 0.0, 0.0, 0.0
        _factor_row(fit, a, l2)
        left = _substitute(fit.factor, a, fit.reduced, gradient - l1 * term.sign)
        if left * term.sign > 1e-10 or not l1:  # or else the active terms will absorb it, as they do a duplicate
            fit.reduced[a], column.bound = left * fit.factor[a, a], -math.inf
            state.size += 1
    return True


@inner
def _descend(fit: _Fit) -> float:
    """Take the Newton step, dropping each term that reaches zero on the way. Return the gain that it predicts."""
    step, reduced, gain = fit.step, fit.reduced, 0.0
    while True:
        size = blocker = fit.state.size
        length, squares = 1.0, 0.0
        for a in range(size):
            step[a] = reduced[a]
            squares += reduced[a] * reduced[a]
        for a in range(size - 1, -1, -1):
            change, term = step[a] * fit.factor[a, a], fit.terms[a]
            step[a] = change
            for b in range(a):
                step[b] -= fit.factor[a, b] * change
            if (term.value + length * change) * term.sign < 0:
                length, blocker = max(-term.value / change, 0.0), a
        for a in range(size):
            fit.terms[a].value += length * step[a]
            reduced[a] *= 1 - length
        gain += squares * length * (1 - length / 2)
        if blocker == size:
            return gain
        _drop(fit, blocker)


@inner
def _drop(fit: _Fit, gone: int) -> None:
    """Remove a term, and make the factor triangular again with Givens rotations."""
    factor, reduced, size = fit.factor, fit.reduced, fit.state.size - 1
    fit.columns[fit.terms[gone].column].bound = math.inf
    for a in range(gone, size):
        fit.terms[a] = fit.terms[a + 1]
        for b in range(a + 2):
            factor[a, b] = factor[a + 1, b]
    for a in range(gone, size):
        left, right = factor[a, a], 1 / factor[a, a + 1]
        factor[a, a] = 1 / math.sqrt(left * left + right * right)
        cos, sin = left * factor[a, a], right * factor[a, a]
        for b in range(a + 1, size):
            left, right = factor[b, a], factor[b, a + 1]
            factor[b, a], factor[b, a + 1] = cos * left + sin * right, cos * right - sin * left
        reduced[a], reduced[a + 1] = cos * reduced[a] + sin * reduced[a + 1], cos * reduced[a + 1] - sin * reduced[a]
    fit.state.size = size
