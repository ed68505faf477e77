"""The report's table of contents: what is shown, and in which order."""

import radstudy
from radstudy.report.document import Document, section
from radstudy.report.material import Material
from radstudy.report.sections import detail, learners, models, patients, performance
from radstudy.report.sections.agreement import agreement
from radstudy.report.sections.checklists import checklists
from radstudy.report.sections.frames import records
from radstudy.report.sections.methods import methods
from radstudy.report.sections.sample_size import sample_size
from radstudy.report.sections.selection import selection
from radstudy.report.sections.summary import summary


def compose(material: Material) -> Document:
    results = section(
        "Results",
        patients.patients(material),
        performance.discrimination(material),
        performance.calibration(material),
        models.final_model(material),
        *models.scores(material),
    )
    supplement = section(
        "Supplement",
        patients.more_on_patients(material),
        selection(material),
        learners.feature_sets(material),
        learners.learners(material),
        detail.performance_in_detail(material),
        detail.subgroups(material),
        agreement(material),
        sample_size(material),
        models.formulas(material),
        supplementary=True,
    )
    sections = (summary(material), results, methods(material), supplement, checklists(material))
    work = "Development and validation of a prediction model" if material.trained else "A saved model on a new cohort"
    return Document(
        material.study.title or f"Predicting {material.event}",
        f"{work}. Written by radstudy {radstudy.__version__}.",
        [part for part in sections if part],
        {"top_features": records(material.evaluation.top_features)},
    )
