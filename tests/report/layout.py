"""Finds labels that are cut off or that overlap."""

from itertools import combinations

from matplotlib.text import Text

from radstudy.report.figures import style


def layout_faults(draw):
    with style.laid_out(draw) as figure:
        drawn, original = [], Text.draw
        Text.draw = lambda text, renderer: (drawn.append(text), original(text, renderer))
        try:
            figure.draw_without_rendering()  # only drawing tells which tick labels are in view
        finally:
            Text.draw = original
        boxes = {text: text.get_window_extent().padded(-1) for text in drawn if text.get_visible() and text.get_text()}
    inside = figure.bbox.contains
    faults = [f"cut off: {t.get_text()}" for t, box in boxes.items() if not (inside(*box.min) and inside(*box.max))]
    pairs = combinations(boxes, 2)
    return faults + [f"{a.get_text()} overlaps {b.get_text()}" for a, b in pairs if boxes[a].overlaps(boxes[b])]
