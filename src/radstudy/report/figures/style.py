"""The one look of every figure, and its way to SVG and PNG."""

import io
import math
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from typing import Any, Final

import matplotlib
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.transforms import ScaledTranslation

from radstudy.report.figures.labels import SIZE, SMALL, line_count, wrap

WIDTH = 6.7  # inches: two journal columns, and the text width of the Word file
DPI = 300
UNDER: Final = "outside lower center"  # the place of a legend that all panels share

# Okabe and Ito's colours. Lines also differ in their dashes, for print in grey.
BLUE, VERMILION, GREEN, PURPLE, ORANGE, SKY = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
INK, GREY, PALE = "#1A1A1A", "#ADADAD", "#D4D4D4"
COLOURS = (VERMILION, BLUE, GREEN, PURPLE, ORANGE, SKY, INK)
_DASHES = ("-", (0, (5, 1.5)), (0, (1.2, 1.2)), (0, (5, 1.2, 1.2, 1.2)))

# The first three share their metrics. The rest supply other scripts on Windows, macOS and Linux.
_FONTS = (
    *("Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"),
    *("Microsoft YaHei", "Yu Gothic", "Malgun Gothic", "Leelawadee UI", "Nirmala UI"),
    *("PingFang SC", "Hiragino Sans GB", "Apple SD Gothic Neo", "Arial Unicode MS"),
    *("Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Zen Hei", "Noto Sans Thai", "Noto Sans Devanagari"),
)

_drawing = threading.RLock()  # matplotlib's settings are global


@dataclass(frozen=True)
class Picture:
    svg: str
    png: bytes
    width: float  # inches
    lacks_glyphs: bool  # no installed font has some character, so the PNG shows a box for it


@cache
def _settings() -> dict[Any, Any]:
    installed = {font.name for font in fontManager.ttflist}
    return {
        **{key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"},
        "font.family": [*(name for name in _FONTS if name in installed), "sans-serif"],
        "font.sans-serif": ["Arial", "Liberation Sans", "Helvetica", "DejaVu Sans"],
        "font.size": SIZE,
        "text.parse_math": False,
        "text.hinting": "no_hinting",
        "svg.fonttype": "none",
        "svg.hashsalt": "radstudy",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.titlesize": SIZE,
        "axes.titleweight": "bold",
        "axes.titlelocation": "left",
        "axes.formatter.useoffset": False,
        "lines.linewidth": 1.3,
        "lines.markersize": 4,
        "legend.fontsize": SMALL,
        "legend.frameon": False,
        **dict.fromkeys(("xtick.labelsize", "ytick.labelsize"), SMALL),
        **dict.fromkeys(("xtick.major.width", "ytick.major.width"), 0.6),
        **dict.fromkeys(("text.color", "axes.edgecolor", "axes.labelcolor", "xtick.color", "ytick.color"), INK),
    }


@contextmanager
def laid_out(draw: Callable[[], Figure]) -> Iterator[Figure]:
    """The figure in our style, with its layout worked out once for every format."""
    with _drawing, matplotlib.rc_context(_settings()):
        figure = draw()
        FigureCanvasAgg(figure)
        if engine := figure.get_layout_engine():
            engine.execute(figure)
            figure.set_layout_engine(None)
        yield figure


def render(draw: Callable[[], Figure]) -> Picture:
    with warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph")
        with laid_out(draw) as figure:
            png = io.BytesIO()
            figure.savefig(png, format="png", dpi=DPI, metadata={"Software": None}, pil_kwargs={"compress_level": 2})
            svg = svg_of(figure)
    return Picture(svg, png.getvalue(), figure.get_figwidth(), any("Glyph" in str(w.message) for w in caught))


def svg_of(figure: Figure) -> str:
    text = io.StringIO()
    figure.savefig(text, format="svg", metadata=dict.fromkeys(("Creator", "Date", "Format", "Type")))
    return text.getvalue()


def line(index: int) -> dict[str, Any]:
    """The colour and dashes of a series."""
    return {"color": COLOURS[index % len(COLOURS)], "linestyle": _DASHES[index % len(_DASHES)]}


def canvas(height: float, width: float = WIDTH) -> tuple[Figure, Axes]:
    """A blank figure whose coordinates are inches from its top left corner."""
    figure = Figure(figsize=(width, height))
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(height, 0))
    axes.set_axis_off()
    return figure, axes


def panel_width(count: int, columns: int = 0) -> float:
    return min(WIDTH / (columns or _columns_for(count)), 2.9 if count == 4 and not columns else 3.6)


def _columns_for(count: int) -> int:
    return 2 if count == 4 else min(count, 3)


def panels(
    titles: Sequence[str], shape: float = 1.0, below: float = 0.0, columns: int = 0, legend: bool = False
) -> tuple[Figure, list[Axes]]:
    """A grid of lettered panels, each `shape` times as high as wide, with `below` inches under it.

    `legend` leaves room for one that all panels share.
    """
    columns, width = columns or _columns_for(len(titles)), panel_width(len(titles), columns)
    rows = math.ceil(len(titles) / columns)
    letters = [f"({chr(ord('A') + i)}) " if 1 < len(titles) <= 26 else "" for i in range(len(titles))]
    headings = [wrap(letter + title, width - 0.75, bold=True) for letter, title in zip(letters, titles, strict=True)]
    heading = 0.14 * max(map(line_count, headings))
    figure = Figure(figsize=(columns * width, rows * ((width - 0.6) * shape + 0.6 + heading + below) + 0.3 * legend))
    figure.set_layout_engine("constrained", w_pad=0.06, h_pad=0.05)
    grid = figure.add_gridspec(rows, columns)
    axes = [figure.add_subplot(grid[divmod(i, columns)]) for i in range(len(titles))]
    for panel, text in zip(axes, headings, strict=True):
        panel.set_title(text, y=1.0)  # a given height spares matplotlib a search at every draw
    return figure, axes


def legend_height(labels: Sequence[str]) -> float:
    return 0.25 + sum(0.04 + 0.115 * line_count(label) for label in labels)


def legend_below(axes: Axes, handles: Sequence[Artist], labels: Sequence[str], title: str) -> None:
    """Under the axis label, where it hides no curve."""
    place = axes.transAxes + ScaledTranslation(-0.3, -0.4, axes.figure.dpi_scale_trans)
    spot: dict[str, Any] = {"loc": "upper left", "bbox_to_anchor": (0, 0), "bbox_transform": place, "borderaxespad": 0}
    axes.legend(handles, labels, title=title, title_fontsize=SMALL, alignment="left", **spot)


def unit_square(axes: Axes, x: str, y: str) -> None:
    """Axes from 0 to 1 with their diagonal."""
    ticks = (0, 0.2, 0.4, 0.6, 0.8, 1)
    axes.plot([0, 1], [0, 1], color=GREY, linewidth=0.7)
    axes.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02), xticks=ticks, yticks=ticks, xlabel=x, ylabel=y)
