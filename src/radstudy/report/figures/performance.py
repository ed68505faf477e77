"""Figures of how well models did: ROC, calibration, decision curves, scores and confusion matrices."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.ticker import MaxNLocator

from radstudy.evaluation.results import Harmonisation, Result
from radstudy.modelling.table import Floats
from radstudy.report.figures import style
from radstudy.report.figures.labels import SMALL, line_count, wrap
from radstudy.report.wording import fixed, interval, p_is, percent
from radstudy.stats.describe import Box

Grid = Mapping[str, Mapping[str, Result]]
"""By panel, then by series."""

_CLASS_COLOURS = (style.SKY, style.VERMILION)
MOST_BATCHES = 10
_AUC = "AUC (95% CI)"
_NO_BREAK = "\xa0"
_MARKERS = "osD^vP"


class Reader(NamedTuple):
    name: str
    sensitivity: float
    specificity: float


def roc(grid: Grid, readers: Mapping[str, Sequence[Reader]] | None = None) -> Figure:
    room = style.panel_width(len(grid)) - 0.65
    points = {title: (readers or {}).get(title, ()) for title in grid}
    labels = {
        title: [
            *(wrap(f"{name} {interval(result.auc, gap=_NO_BREAK)}", room, SMALL) for name, result in results.items()),
            *(wrap(reader.name, room, SMALL, lines=2) for reader in points[title]),
        ]
        for title, results in grid.items()
    }
    figure, panels = style.panels(list(grid), below=max(map(style.legend_height, labels.values())))
    for axes, (title, results) in zip(panels, grid.items(), strict=True):
        style.unit_square(axes, "1 − specificity", "Sensitivity")
        handles = [
            axes.plot(result.roc.false_positive_rate, result.roc.sensitivity, **style.line(i))[0]
            for i, result in enumerate(results.values())
        ]
        for i, reader in enumerate(points[title]):
            marker = _MARKERS[i % len(_MARKERS)]
            handles += axes.plot(1 - reader.specificity, reader.sensitivity, marker, color=style.INK, clip_on=False)
        style.legend_below(axes, handles, labels[title], _AUC)
    return figure


def fold_rocs(results: Mapping[str, Result]) -> Figure:
    figure, panels = style.panels(list(results), below=style.legend_height(["", ""]))
    for axes, result in zip(panels, results.values(), strict=True):
        style.unit_square(axes, "1 − specificity", "Sensitivity")
        folds = [axes.plot(*fold[:2], color=style.SKY, linewidth=0.7, alpha=0.8)[0] for fold in result.folds]
        (mean,) = axes.plot(*result.roc[:2], color=style.VERMILION, linewidth=1.6)
        aucs = [fold.auc for fold in result.folds]
        spread = f"{len(folds)} folds: {fixed(min(aucs))} to {fixed(max(aucs))}"
        style.legend_below(axes, [folds[0], mean], [spread, f"Mean {interval(result.auc)}"], _AUC)
    return figure


def calibration(results: Mapping[str, Result]) -> Figure:
    figure, panels = style.panels(list(results), legend=True)
    for axes, result in zip(panels, results.values(), strict=True):
        assert result.calibration is not None
        style.unit_square(axes, "Predicted probability", "Observed share of cases")
        predicted = [each.predicted for each in result.calibration.bins]
        observed, low, high = np.transpose([each.observed for each in result.calibration.bins])
        axes.vlines(predicted, low, high, color=style.SKY, linewidth=0.8)
        axes.plot(predicted, observed, "o", color=style.BLUE, markersize=3)
        axes.plot(result.calibration.predicted, np.clip(result.calibration.observed, 0, 1), color=style.VERMILION)
    figure.legend(panels[0].lines, ["Ideal", "Tenths of risk, with 95% CI", "Smoothed"], loc=style.UNDER, ncols=3)
    return figure


def decision_curves(grid: Grid, thresholds: Floats, treat_all: Sequence[Floats]) -> Figure:
    figure, panels = style.panels(list(grid), shape=0.9, legend=True)
    for axes, results, everyone in zip(panels, grid.values(), treat_all, strict=True):
        for i, result in enumerate(results.values()):
            assert result.net_benefit is not None
            axes.plot(thresholds, result.net_benefit, **style.line(i), zorder=3)
        axes.plot(thresholds, everyone, color=style.GREY, linewidth=1.6)
        axes.axhline(0, color=style.INK, linewidth=0.7)
        top = 1.1 * max(result.events / result.n, 0.05)
        axes.set(xlim=(0, 1), ylim=(-0.15 * top, top), xlabel="Threshold probability", ylabel="Net benefit")
        axes.xaxis.set_major_locator(MaxNLocator(5))
    names = [*(wrap(name, 1.0, SMALL, lines=1) for name in results), "Treat all", "Treat none"]
    figure.legend(panels[0].lines, names, loc=style.UNDER, ncols=5 if len(grid) > 1 else 2)
    return figure


def score_boxes(grid: Grid, classes: tuple[str, str]) -> Figure:
    """In each panel, a pair of boxes for each cohort."""
    cohorts = max(map(len, grid.values()))
    figure, panels = style.panels(list(grid), shape=0.55 * cohorts / (style.panel_width(len(grid)) - 0.6), legend=True)
    for axes, results in zip(panels, grid.values(), strict=True):
        names = []
        leftmost = axes.get_position().x0 == panels[0].get_position().x0
        for row, (name, result) in enumerate(results.items()):
            for side, box in enumerate(result.boxes):
                _box(axes, box, row + 0.36 * side - 0.18, 0.28, _CLASS_COLOURS[side])
            cohort = f"{wrap(name, 1.0, SMALL, lines=2)}\n" if leftmost else ""
            names.append(cohort + p_is(result.permutation_p))
        _name_rows(axes, names, "Score (log-odds)")
    handles = [Patch(facecolor=colour) for colour in _CLASS_COLOURS]
    figure.legend(handles, [wrap(name, 1.2, SMALL, lines=2) for name in classes], loc=style.UNDER, ncols=2)
    return figure


def harmonisation(features: Sequence[Harmonisation]) -> Figure:
    sizes = features[0].before
    largest = sorted(sizes, key=lambda batch: -sizes[batch].n)[:MOST_BATCHES]
    batches = [batch for batch in sizes if batch in largest]
    titles = [each.feature for each in features]
    figure, panels = style.panels(titles, shape=0.13 * max(len(batches), 3), columns=min(len(titles), 2), legend=True)
    for axes, each in zip(panels, features, strict=True):
        for row, batch in enumerate(batches):
            _box(axes, each.before[batch], row - 0.18, 0.28, style.PALE)
            _box(axes, each.after[batch], row + 0.18, 0.28, style.SKY)
        tests = f"Standard deviations\nBefore: {p_is(each.p_before)}; after: {p_is(each.p_after)}"
        _name_rows(axes, [wrap(batch, 0.9, SMALL, lines=2) for batch in batches], tests)
    handles = [Patch(facecolor=colour) for colour in (style.PALE, style.SKY)]
    figure.legend(handles, ["Before ComBat", "After ComBat"], loc=style.UNDER, ncols=2)
    return figure


def _box(axes: Axes, box: Box, y: float, height: float, colour: str) -> None:
    if not box.n:
        return
    outline = Rectangle((box.q1, y - height / 2), box.q3 - box.q1, height, facecolor=colour, edgecolor=style.INK)
    outline.set_linewidth(0.6)
    axes.add_artist(outline)
    xs = [box.low, box.q1, np.nan, box.q3, box.high, np.nan, box.median, box.median]
    axes.add_line(Line2D(xs, [*[y] * 6, y - height / 2, y + height / 2], color=style.INK, linewidth=0.8))


def _name_rows(axes: Axes, names: Sequence[str], measure: str) -> None:
    axes.update_datalim([(-0.5, 0), (0.5, 0)])  # a narrower axis would need labels too long to fit
    axes.autoscale_view()
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0)
    axes.set(ylim=(len(names) - 0.5, -0.5), xlabel=measure)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))


def confusions(grid: Grid) -> Figure:
    """A row of matrices for each entry of `grid`. Past four cohorts, the rest go underneath."""
    cohorts = list(next(iter(grid.values())))
    across = math.ceil(len(cohorts) / math.ceil(len(cohorts) / 4))
    left, high = 1.05, 0.36
    pitch = min((style.WIDTH - left) / across, 1.8)
    cell = (pitch - 0.55) / 2
    headings = [wrap(name, min(pitch - 0.1, 2 * cell + 0.25), bold=True) for name in cohorts]
    above = 0.45 + 0.14 * max(map(line_count, headings))
    band = above + len(grid) * (2 * high + 0.15)
    figure, sheet = style.canvas(band * math.ceil(len(cohorts) / across), left + pitch * across)
    for i, (cohort, heading) in enumerate(zip(cohorts, headings, strict=True)):
        x, top = left + i % across * pitch + 0.45, i // across * band + above
        sheet.text(x + cell - 0.05, top - 0.36, heading, ha="center", va="bottom", weight="bold")
        for side, called in enumerate(("Called\ncase", "Called\ncontrol")):
            sheet.text(x + (side + 0.5) * cell, top - 0.03, called, ha="center", va="bottom", size=SMALL)
        for row, (name, results) in enumerate(grid.items()):
            y = top + row * (2 * high + 0.15)
            _matrix(sheet, results[cohort], x, y, cell, high)
            if i % across == 0:
                sheet.text(0.05, y + high, wrap(name, left - 0.15, lines=4, bold=True), va="center", weight="bold")
    return figure


def _matrix(sheet: Axes, result: Result, x: float, y: float, wide: float, high: float) -> None:
    counts = result.confusion
    for i, (truth, cells) in enumerate((("Case", (counts.tp, counts.fn)), ("Control", (counts.fp, counts.tn)))):
        sheet.text(x - 0.04, y + (i + 0.5) * high, truth, ha="right", va="center", size=SMALL)
        for j, count in enumerate(cells):
            share = count / sum(cells) if sum(cells) else np.nan
            shade = (style.SKY, 0.08 + 0.85 * np.nan_to_num(share))
            sheet.add_artist(Rectangle((x + j * wide, y + i * high), wide, high, facecolor=shade, edgecolor="white"))
            text = f"{round(count, 1):g}\n{percent(share)}"
            sheet.text(x + (j + 0.5) * wide, y + (i + 0.5) * high, text, ha="center", va="center", size=SMALL)
