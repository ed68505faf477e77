"""The flow chart of patients."""

from collections.abc import Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from radstudy.evaluation.results import Flow
from radstudy.report.figures import style
from radstudy.report.figures.labels import SMALL, line_count, width_of, wrap
from radstudy.report.wording import count

_MOST_REASONS = 8
_LINE = 0.145  # inches


def flow_chart(flow: Flow, cohort_names: Sequence[str]) -> Figure:
    width = max(style.WIDTH, 1.1 * len(flow.cohorts))
    middle, pitch = width / 2, min((width - 0.1) / len(flow.cohorts), 2.2)
    excluded = _exclusions(flow)
    cohorts = [
        f"{wrap(name, pitch - 0.25)}\nn = {size.n:,}\n"
        f"{count(size.events, 'case')}\n{count(size.n - size.events, 'control')}"
        for name, size in zip(cohort_names, flow.cohorts, strict=True)
    ]
    listed_end = 0.05 + _height("")
    analysed = listed_end + _height(excluded) + 0.3
    fork = analysed + _height("") + 0.18
    last = max(map(_height, cohorts))
    figure, sheet = style.canvas(fork + 0.25 + last + 0.05, width)
    _box(sheet, f"Patients listed: {flow.listed:,}", middle, 0.05, 2.2)
    _box(sheet, f"Patients analysed: {flow.analysed:,}", middle, analysed, 2.2)
    aside = width_of(excluded, SMALL) + 0.22
    _box(sheet, excluded, middle + 0.45 + aside / 2, listed_end + 0.15, aside, aside=True)
    _arrow(sheet, middle, listed_end, middle, analysed)
    _arrow(sheet, middle, (listed_end + analysed) / 2, middle + 0.45, (listed_end + analysed) / 2)
    xs = [middle + pitch * (i - (len(cohorts) - 1) / 2) for i in range(len(cohorts))]
    sheet.plot([middle, middle, xs[0], xs[-1]], [fork - 0.18, fork, fork, fork], color=style.INK, linewidth=0.8)
    for x, text in zip(xs, cohorts, strict=True):
        _arrow(sheet, x, fork, x, fork + 0.25)
        _box(sheet, text, x, fork + 0.25, pitch - 0.15, height=last)
    return figure


def _exclusions(flow: Flow) -> str:
    reasons = sorted(flow.exclusions.items(), key=lambda reason: -reason[1])
    if len(reasons) > _MOST_REASONS:
        reasons[_MOST_REASONS - 1 :] = [("other reasons", sum(n for _, n in reasons[_MOST_REASONS - 1 :]))]
    lines = [wrap(f"• {reason} (n = {n:,})", 2.6, SMALL) for reason, n in reasons]
    return "\n".join([f"Excluded: {flow.listed - flow.analysed:,}", *lines])


def _height(text: str) -> float:
    return 0.18 + _LINE * line_count(text)


def _box(sheet: Axes, text: str, x: float, top: float, width: float, height: float = 0, aside: bool = False) -> None:
    height = height or _height(text)
    fill = "white" if aside else "#E8F3FA"
    sheet.add_artist(Rectangle((x - width / 2, top), width, height, facecolor=fill, edgecolor=style.INK, linewidth=0.7))
    if aside:
        sheet.text(x - width / 2 + 0.1, top + height / 2, text, va="center", size=SMALL, linespacing=1.3)
    else:
        sheet.text(x, top + height / 2, text, ha="center", va="center")


def _arrow(sheet: Axes, x: float, y: float, to_x: float, to_y: float) -> None:
    look = {"arrowstyle": "-|>", "color": style.INK, "linewidth": 0.8, "shrinkA": 0, "shrinkB": 0}
    sheet.annotate("", (to_x, to_y), (x, y), arrowprops=look)
