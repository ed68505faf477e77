"""No label is cut off or overlaps another, whatever the names."""

import io
from dataclasses import replace
from functools import partial
from xml.etree import ElementTree

import numpy as np
import pytest
from PIL import Image

from radstudy.evaluation.results import CohortSize, Flow
from radstudy.modelling.evidence import Agreement, PenaltyPath, Stability, Tuning
from radstudy.modelling.learners.learner import Linear
from radstudy.modelling.model import Input, Model
from radstudy.modelling.transforms import Indicators
from radstudy.report.contents import compose
from radstudy.report.figures import fitting, performance, style
from radstudy.report.figures.flow import flow_chart
from radstudy.report.figures.nomogram import nomogram
from radstudy.report.material import Material
from tests.report.layout import layout_faults
from tests.report.studies import CHINESE, LONG, MATHS

pytestmark = pytest.mark.filterwarnings("ignore:Glyph")  # a machine may have no Chinese font

NAMES = (LONG, CHINESE * 3, MATHS, "_hidden", "bell\x07\nnext line")
RANDOM = np.random.default_rng(1)


def crowded_model():
    """Axes from very long to very short, and levels that nearly coincide."""
    levels = (*NAMES, "a", "b", "c")
    weights = {name: 0.1**j * 1e-7 for j, name in enumerate(NAMES)}
    weights |= {f"Site: {level}": 0.01 * j for j, level in enumerate(levels[1:])}
    return Model(
        name="combined",
        learner="logistic",
        inputs=(
            *(Input(name=name, source="clinical", low=-1.2e7, high=3.3e7) for name in NAMES),
            Input(name="Site", source="clinical", levels=levels),
        ),
        transforms=(Indicators(columns={"Site": levels[1:]}),),
        scorer=Linear(intercept=0.0, weights=weights),
        prevalence=0.5,
    )


PATH = PenaltyPath(
    "lasso", NAMES, np.geomspace(1, 0.01, 9), RANDOM.normal(size=(9, 5)), "deviance", RANDOM.random(9), np.ones(9), 4
)
FITS = Stability(NAMES, np.arange(5), 2, np.arange(30) % 7, np.arange(30) < 9, *RANDOM.random((3, 30)))
FIGURES = {
    "nomogram": partial(nomogram, crowded_model(), None, LONG),
    "bars": partial(fitting.bars, NAMES, [3, -2, 1, 0.5, 0], "Weight"),
    "agreement": partial(fitting.agreement, [Agreement(name, 30, NAMES, RANDOM.random(5), 0.75) for name in NAMES[:3]]),
    "paths": partial(fitting.penalty_paths, [PATH]),
    "stability": partial(fitting.stability_fits, FITS),
    "tuning": partial(
        fitting.tuning,
        [
            Tuning("knn", "k", (1, 2, 3), "AUC", RANDOM.random(3), 1),
            Tuning("svm", "kernel", NAMES, "AUC", RANDOM.random(5), 0),
        ],
    ),
    "flow": partial(
        flow_chart,
        Flow(99, {f"{name} {j}": 1 for name in NAMES for j in (1, 2)}, 89, (CohortSize("x", 9, 4),) * 5),
        NAMES,
    ),
}


@pytest.mark.parametrize("name", FIGURES)
def test_hard_names_fit(name):
    assert layout_faults(FIGURES[name]) == []


def test_every_figure_of_a_study_fits(analysis):
    figures = compose(Material.of(analysis.checked, analysis.trained, analysis.evaluation, {})).figures
    assert len(figures) > 10
    assert {figure.key: faults for figure in figures if (faults := layout_faults(figure.draw))} == {}


def test_confusion_matrices_of_many_cohorts_fit(analysis):
    result = analysis.evaluation.summary.quoted
    grid = {name: dict.fromkeys((*NAMES, "Training (apparent)", "Test"), result) for name in NAMES[:2]}
    assert layout_faults(partial(performance.confusions, grid)) == []


def test_the_nearly_equal_scores_of_a_model_with_no_signature_fit(analysis):
    result = analysis.evaluation.summary.quoted
    narrow = result.boxes[0]._replace(low=-0.2232, q1=-0.2232, median=-0.2231, q3=-0.223, high=-0.223)
    grid = {name: {"Training (apparent)": replace(result, boxes=(narrow, narrow))} for name in "ABC"}
    assert layout_faults(partial(performance.score_boxes, grid, ("no", "yes"))) == []


def test_the_check_of_the_layout_can_fail():
    def careless():
        figure, sheet = style.canvas(1)
        for x in (1, 1.1, style.WIDTH - 0.1):
            sheet.text(x, 0.5, "A label")
        return figure

    assert layout_faults(careless) == ["cut off: A label", "A label overlaps A label"]


def test_names_stay_text_and_the_png_has_300_dpi():
    picture = style.render(FIGURES["bars"])
    texts = [element.text for element in ElementTree.fromstring(picture.svg).iter("{http://www.w3.org/2000/svg}text")]
    assert MATHS in texts
    png = Image.open(io.BytesIO(picture.png))
    assert png.width == round(300 * style.WIDTH) and round(png.info["dpi"][0]) == 300
