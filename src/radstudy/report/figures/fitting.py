"""Figures of what fitting found: agreement, penalty paths, stability selection, tuning and weights."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from radstudy.modelling.evidence import Agreement, PenaltyPath, Stability, Tuning
from radstudy.modelling.table import Floats
from radstudy.report.figures import style
from radstudy.report.figures.labels import SMALL, line_count, wrap
from radstudy.report.wording import capital, learner_name

MOST_PATHS = 60  # more would only blacken the panel and swell the file
_THRESHOLD: dict[str, Any] = {"color": style.VERMILION, "linestyle": "--", "linewidth": 1}


def agreement(repeats: Sequence[Agreement]) -> Figure:
    figure, panels = style.panels([f"{each.repeat} (n = {each.patients})" for each in repeats], shape=0.7)
    for axes, each in zip(panels, repeats, strict=True):
        values = np.sort(each.icc[np.isfinite(each.icc)])[::-1]
        axes.plot(np.arange(1, len(values) + 1), values, color=style.BLUE, marker="." if len(values) < 60 else "")
        axes.axhline(each.threshold, **_THRESHOLD)
        axes.set(xlabel="Features, by falling ICC", ylabel="ICC", ylim=(min(0, values.min(initial=0) - 0.03), 1.03))
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))
    return figure


def penalty_paths(paths: Sequence[PenaltyPath]) -> Figure:
    """A row for each path: its cross-validation curve, then its coefficients."""
    titles = [f"{learner_name(path.method)}: {what}" for path in paths for what in ("cross-validation", "coefficients")]
    figure, panels = style.panels(titles, shape=0.62, columns=2)
    for path, curve, trace in zip(paths, panels[::2], panels[1::2], strict=True):
        x = np.log(path.lambdas)
        spread = path.error - path.standard_error, path.error + path.standard_error
        curve.fill_between(x, *spread, color=style.SKY, alpha=0.3, linewidth=0)
        curve.plot(x, path.error, color=style.BLUE)
        curve.set_ylabel(wrap(capital(path.measure), 1.7))
        _trace_coefficients(trace, x, path)
        for axes in (curve, trace):
            axes.axvline(x[path.chosen], **_THRESHOLD)
            axes.set_xlabel("ln λ")
    return figure


def _trace_coefficients(axes: Axes, x: Floats, path: PenaltyPath) -> None:
    size = np.abs(path.coefficients)
    shown = np.lexsort((size.max(axis=0), size[path.chosen]))[-MOST_PATHS:]
    colours = [style.BLUE if size[path.chosen, j] else style.PALE for j in shown]
    lines = [np.column_stack([x, path.coefficients[:, j]]) for j in shown]
    axes.add_collection(LineCollection(lines, colors=colours, linewidths=0.7))
    axes.autoscale_view()
    if reach := 4 * size[path.chosen].max():  # a barely penalised fit would flatten the part that matters
        axes.set_ylim(np.clip(axes.get_ylim(), -reach, reach).tolist())
    axes.set_ylabel("Standardised coefficient")


def stability_fits(found: Stability) -> Figure:
    """Over the fits: three p-values and the number of features."""
    titles = ["DeLong test, training against test", "Score in the training part", "Score in the test part"]
    figure, panels = style.panels([*titles, "Size of each fit"], shape=0.5, columns=2, legend=True)
    _stacked_histogram(panels[0], found.delong_p, found.accepted, np.linspace(0, 1, 21))
    panels[0].axvline(0.05, **_THRESHOLD)
    panels[0].set_xlabel("p-value")
    for axes, p in zip(panels[1:], (found.training_score_p, found.test_score_p), strict=False):
        powers, limit = np.log10(np.maximum(p, 1e-20)), np.log10(0.05)
        lowest = np.nanmin(powers, initial=-3)
        _stacked_histogram(axes, powers, found.accepted, -np.arange(0, 0.4 - lowest, -limit / 4)[::-1])
        axes.axvline(limit, **_THRESHOLD)
        axes.set_xlabel("log10 of the permutation p-value")
    sizes = found.selected_per_fit
    _stacked_histogram(panels[3], sizes, found.accepted, np.arange(sizes.max(initial=0) + 2) - 0.5)
    panels[3].set_xlabel("Features selected")
    panels[3].xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
    figure.legend(panels[3].patches[::-1], ["Accepted fits", "Other fits"], loc=style.UNDER, ncols=2)
    return figure


def _stacked_histogram(axes: Axes, values: Floats, accepted: np.ndarray, edges: Floats) -> None:
    known = np.isfinite(values)
    for among, colour in ((known, style.PALE), (known & accepted.astype(bool), style.BLUE)):
        axes.stairs(np.histogram(values[among], edges)[0], edges, fill=True, color=colour)
    axes.set(ylabel="Fits", ylim=(0, max(axes.get_ylim()[1], 1)))
    axes.yaxis.set_major_locator(MaxNLocator(5, integer=True, steps=[1, 2, 5, 10]))


def tuning(curves: Sequence[Tuning]) -> Figure:
    figure, panels = style.panels([learner_name(curve.learner) for curve in curves], shape=0.7)
    for axes, curve in zip(panels, curves, strict=True):
        measure = f"Cross-validated {curve.measure}"
        if any(isinstance(setting, str) for setting in curve.settings):
            _tuning_by_name(axes, curve)
            axes.set_xlabel(measure)
            continue
        x = np.array(curve.settings, dtype=float)
        axes.plot(x, curve.values, ".-", color=style.BLUE)
        axes.plot(x[curve.chosen], curve.values[curve.chosen], "D", color=style.VERMILION, markersize=6)
        axes.set(xlabel=curve.parameter, ylabel=wrap(measure, 1.3))
    return figure


def _tuning_by_name(axes: Axes, curve: Tuning, most: int = 9) -> None:
    others = [i for i in np.argsort(np.abs(curve.values - curve.values[curve.chosen])) if i != curve.chosen]
    shown = sorted([curve.chosen, *others[: most - 1]])
    axes.plot(curve.values[shown], range(len(shown)), "o", color=style.BLUE)
    axes.plot(curve.values[curve.chosen], shown.index(curve.chosen), "D", color=style.VERMILION, markersize=6)
    names = (re.sub("rbf|anova", lambda acronym: acronym[0].upper(), str(curve.settings[i])) for i in shown)
    axes.set_yticks(range(len(shown)), [wrap(capital(name), 1.1, SMALL, lines=1) for name in names])
    axes.set_ylim(len(shown) - 0.5, -0.5)
    axes.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5, 10]))
    axes.grid(axis="y", color="#EBEBEB")


def bars(names: Sequence[str], values: Sequence[float], measure: str, threshold: float | None = None) -> Figure:
    """A bar for each name, top to bottom."""
    labels = [wrap(name, 3.2, SMALL, lines=2) for name in names]
    row = 0.06 + 0.125 * max(map(line_count, labels))
    figure = Figure(figsize=(style.WIDTH, 0.6 + row * len(labels)), layout="constrained")
    axes = figure.add_subplot()
    colours = [style.BLUE if value >= 0 else style.ORANGE for value in values]
    axes.barh(range(len(labels)), values, height=0.13 / row, color=colours)
    axes.set_yticks(range(len(labels)), labels)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color=style.INK, linewidth=0.6)
    if threshold is not None:
        axes.axvline(threshold, **_THRESHOLD)
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    axes.set(ylim=(len(labels) - 0.5, -0.5), xlabel=wrap(measure, 3, lines=1))
    return figure
