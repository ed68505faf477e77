"""The nomogram: an axis for each input, then total points and probability."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from scipy.special import expit, logit

from radstudy.modelling.formula import Formula, Term
from radstudy.modelling.model import Model
from radstudy.modelling.table import Floats, Table
from radstudy.report.bedside import bedside_formula, term_name
from radstudy.report.figures import style
from radstudy.report.figures.labels import SMALL, line_count, width_of, wrap
from radstudy.report.wording import constant
from radstudy.stats.nomogram import PointScale, round_ticks, roundest

_NAME_WIDTH, _RIGHT, _LINE, _GAP = 1.9, 0.3, 0.125, 0.06  # inches
_EQUALS = "\xa0=\xa0"  # no line breaks at it
_PROBABILITIES = (0.5, 0.1, 0.9, 0.01, 0.99, 0.3, 0.7, 0.05, 0.95, 0.2, 0.8, 0.4, 0.6, 0.001, 0.999)  # by priority


class Tick(NamedTuple):
    at: float  # from 0 to 1 across the nomogram
    label: str


@dataclass(frozen=True)
class Axis:
    name: str
    ends: tuple[float, float]
    ticks: Sequence[Tick]  # those that must be labelled first, where room is short
    lanes: float = 1  # rows of labels: below the axis, above it, then further out; a label with no room is dropped
    mark: float | None = None


def nomogram(model: Model, patient: Table | None = None, event: str = "") -> Figure:
    """With `patient`, a table of one row, each axis carries that patient's mark."""
    axes = nomogram_axes(bedside_formula(model), patient, event)
    names = [wrap(axis.name, _NAME_WIDTH) for axis in axes[:-1]]
    names.append(wrap(axes[-1].name, max(1.3, *map(width_of, names))))
    left = max(map(width_of, names)) + 0.4
    length = style.WIDTH - left - _RIGHT
    placed = [_place_labels(axis, left, length) for axis in axes]
    rows, bottom = [], 0.05
    for name, labels in zip(names, placed, strict=True):
        half = 0.07 * line_count(name)
        rows.append(
            bottom + 0.07 + max([half, *(-label.offset + label.height for label in labels if label.offset < 0)])
        )
        bottom = rows[-1] + 0.07 + max([half, *(label.offset + label.height for label in labels if label.offset > 0)])
    figure, sheet = style.canvas(bottom + 0.05)
    sheet.vlines(left + length * np.linspace(0, 1, 11), rows[0], rows[-3], color="#EBEBEB", linewidth=0.5, zorder=0)
    for axis, name, labels, y in zip(axes, names, placed, rows, strict=True):
        sheet.text(0.06, y, name, va="center")
        _draw_axis(sheet, axis, labels, y, left, length)
    return figure


def nomogram_svg(model: Model, patient: Table | None = None, event: str = "") -> str:
    with style.laid_out(partial(nomogram, model, patient, event)) as figure:
        return style.svg_of(figure)


def nomogram_axes(formula: Formula, patient: Table | None = None, event: str = "") -> list[Axis]:
    """What is printed, top to bottom."""
    scale = formula.scale
    marks = [None] * len(formula.terms) if patient is None else formula.points(patient)[0] / 100
    grids = [_grid(term) for term in formula.terms]
    along = (effects * scale.per_log_odds for effects in formula.effects_at(grids))
    values = list(map(_tick_values, formula.terms, grids, along))
    axes = [Axis("Points", (0, 1), _graduated(round_ticks(0, 100)))]
    for j, (term, effects) in enumerate(zip(formula.terms, formula.effects_at(values), strict=True)):
        at = scale.points(effects[:, None])[:, j] / 100
        if term.input.levels:
            ticks, lanes = _level_ticks(term.input.levels, at), math.inf
        else:
            ticks = [Tick(place, constant(value, 10)) for value, place in zip(values[j], at, strict=True)]
            lanes = 2 if term.is_curved else 1
        ends = 0, np.ptp(formula.end_effects[j]) * scale.per_log_odds / 100
        axes.append(Axis(term_name(term), ends, ticks, lanes, marks[j]))
    # Totals beyond the outermost probabilities would only squeeze the part that is read.
    low, high = np.clip(scale.total(logit([min(_PROBABILITIES), max(_PROBABILITIES)])), 0, scale.most)
    totals = round_ticks(low, high) if low < high else round_ticks(0, scale.most or 1)
    first, last = totals[0], totals[-1]
    mark = None if patient is None else float((formula.points(patient).sum() - first) / (last - first))
    chances = _probability_ticks(scale, first, last)
    reach = (min(tick.at for tick in chances), max(tick.at for tick in chances))
    return [
        *axes,
        Axis("Total points", (0, 1), _graduated(totals), mark=mark),
        Axis(f"Probability of {event.replace(' = ', _EQUALS)}" if event else "Probability", reach, chances, 2, mark),
    ]


def _graduated(values: Floats) -> list[Tick]:
    """An even scale across the nomogram, with a bare tick between each two labels."""
    at = np.linspace(0, 1, 2 * len(values) - 1)
    return [*map(Tick, at[::2], map(constant, values)), *(Tick(place, "") for place in at[1::2])]


def _grid(term: Term) -> list[float]:
    """Values along a curved axis, dense at both ends, where a skewed input has most of its length."""
    if term.input.levels or not term.is_curved:
        return []
    (low, high), shares = term.span, np.geomspace(1e-8, 0.5, 200)
    return np.unique(
        [*np.linspace(low, high, 200), *(low + shares * (high - low)), *(high - shares * (high - low))]
    ).tolist()


def _tick_values(term: Term, grid: Sequence[float], points: Floats) -> list[float]:
    """Those to label first come first."""
    if term.input.levels:
        return list(range(len(term.input.levels)))
    if term.is_curved:
        return _round_values(grid, np.abs(points - points[0]))
    low, high = term.span
    assert term.input.low is not None and term.input.high is not None
    ticks = round_ticks(max(low, term.input.low), min(high, term.input.high))
    step = np.ptp(ticks[:2]) or 1
    # Every eighth step counted from zero, then every fourth and so on, so that a crowded axis thins out evenly.
    return sorted(ticks[(low <= ticks) & (ticks <= high)], key=lambda value: -math.gcd(round(value / step), 8))


def _round_values(grid: Sequence[float], points: Floats) -> list[float]:
    """For a curved axis: a value near each end, then ever less round ones wherever a gap is left."""
    length = points[-1]
    windows = [(0, 0.02 * length), (0.98 * length, length)]
    windows += [(start, start + width) for width in (24, 12, 6) for start in np.arange(0, length, width / 3)]
    first, last, *inner = (roundest(*np.interp(window, points, grid)) for window in windows)
    places = {value: np.interp(value, grid, points) for value in (first, last)}
    for value in inner:
        place = np.interp(value, grid, points)
        if all(abs(place - other) > 3.5 for other in places.values()):
            places[value] = place
    return list(places)


def _level_ticks(levels: Sequence[str], at: Floats) -> list[Tick]:
    together = defaultdict(list)
    for level, place in zip(levels, at, strict=True):
        together[float(place)].append(level)
    return [Tick(place, ", ".join(names)) for place, names in sorted(together.items())]


def _probability_ticks(scale: PointScale, first: float, last: float) -> list[Tick]:
    """Under a scale of total points from `first` to `last`."""
    low, high = expit(scale.origin + np.array([first, last]) / scale.per_log_odds)
    chances = [p for p in _PROBABILITIES if low <= p <= high]
    if len(chances) < 5:
        chances = [p for p in round_ticks(low, high) if low <= p <= high and 0 < p < 1]
    return [Tick(float((scale.total(logit(p)) - first) / (last - first)), constant(p, 12)) for p in chances]


class _Label(NamedTuple):
    text: str
    tick: float  # all in inches
    left: float
    right: float
    offset: float  # below the axis, or above if negative
    height: float


def _place_labels(axis: Axis, left: float, length: float) -> list[_Label]:
    placed: list[_Label] = []
    narrowest = max(width_of(tick.label, SMALL) for tick in axis.ticks) if axis.lanes == 1 else 0  # keeps gaps even
    for tick in axis.ticks:
        if not tick.label:
            continue
        text, x = wrap(tick.label, 1.5, SMALL, lines=30), left + tick.at * length
        width, height = max(width_of(text, SMALL), narrowest), _LINE * line_count(text)
        start = min(max(x - width / 2, left - 0.27), style.WIDTH - 0.04 - width)
        beside = [other for other in placed if start < other.right + _GAP and other.left < start + width + _GAP]
        below = max([0.07, *(other.offset + other.height + 0.03 for other in beside if other.offset > 0)])
        above = max([0.07, *(-other.offset + other.height + 0.03 for other in beside if other.offset < 0)])
        if not beside or axis.lanes > 2 or (axis.lanes == 2 and min(below, above) == 0.07):
            placed.append(_Label(text, x, start, start + width, below if below <= above else -above, height))
    if len(placed) == 1 < len(axis.ticks):  # a very short axis still shows its direction
        return _place_labels(Axis(axis.name, axis.ends, [min(axis.ticks), max(axis.ticks)], math.inf), left, length)
    return placed


def _draw_axis(sheet: Axes, axis: Axis, labels: Sequence[_Label], y: float, left: float, length: float) -> None:
    strokes = [(left + length * axis.ends[0], y, left + length * axis.ends[1], y)]
    if axis.lanes == 1 and (axis.ends[1] - axis.ends[0]) * length > 0.05 * len(axis.ticks):
        strokes += [(left + length * tick.at, y, left + length * tick.at, y + 0.03) for tick in axis.ticks]
    strokes += [(label.tick, y, label.tick, y + label.offset - np.copysign(0.02, label.offset)) for label in labels]
    xs, ys = ([end for s in strokes for end in (s[i], s[i + 2], np.nan)] for i in (0, 1))
    sheet.plot(xs, ys, color=style.INK, linewidth=0.7)
    backing = {"facecolor": "white", "edgecolor": "none", "pad": 0}
    for label in labels:
        side, middle = "top" if label.offset > 0 else "bottom", (label.left + label.right) / 2
        sheet.text(middle, y + label.offset, label.text, size=SMALL, ha="center", va=side, bbox=backing)
    if axis.mark is not None:
        low, high = axis.ends
        beyond = "<" if axis.mark < low - 1e-9 else ">" if axis.mark > high + 1e-9 else "o"
        sheet.plot(left + length * np.clip(axis.mark, low, high), y, beyond, color=style.VERMILION, markersize=6.5)
