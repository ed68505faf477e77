"""What the report's files say, and what they must never hold."""

import csv
import html
import io
import re
import zipfile
from dataclasses import replace

import docx
import numpy as np
import pandas as pd
import pytest
from PIL import Image

from radstudy.evaluation.evaluate import evaluate_saved
from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Patients
from radstudy.evaluation.results import VOLUME, AddedValue
from radstudy.report import wording
from radstudy.report.contents import compose
from radstudy.report.document import Document, Section
from radstudy.report.material import Material
from radstudy.report.outlines import outline_png
from radstudy.report.pages import write_html
from radstudy.report.review import write_check_page
from radstudy.report.sections import models
from radstudy.stats.estimate import Difference
from radstudy.study.checked import Scan
from radstudy.study.images.thumbnail import Thumbnail
from radstudy.study.problems import Problem
from tests.report.models import radiomic
from tests.report.studies import CHINESE, FORMULA, LEVELS, MATHS, SCRIPT, SECRET, analysed


class Undrawn(dict):
    """Stands for the pictures where only the words matter."""

    def __missing__(self, key):
        return {"svg": "", "width": 1, "lacks_glyphs": False}


def words(document, folder):
    write_html(document, Undrawn(), folder / "words.html")
    return html.unescape(re.sub(r"<[^>]*>", "", (folder / "words.html").read_text(encoding="utf-8")))


def document_of(analysis):
    return compose(Material.of(analysis.checked, analysis.trained, analysis.evaluation, analysis.left_out))


def test_every_table_and_figure_has_its_files(written, analysis):
    document = document_of(analysis)
    tables, figures = {table.key for table in document.tables}, {figure.key for figure in document.figures}
    assert {"performance", "odds_ratios", "readers", "subgroups", "metrics", "tripod_ai", "formula_combined"} <= tables
    assert {"roc", "calibration", "decision_curves", "nomogram", "combat", "roc_folds", "roc_learners"} <= figures
    assert tables <= {path.stem for path in (written / "tables").iterdir()}
    assert {path.name for path in (written / "figures").iterdir()} == {
        f"{k}.{x}" for k in figures for x in ("svg", "png")
    }
    performance = pd.read_csv(written / "tables" / "performance.csv")
    assert list(performance)[:7] == ["model", "cohort", "n", "events", "auc", "auc_low", "auc_high"]
    assert performance.auc.tolist() == pytest.approx(analysis.evaluation.performance.auc.tolist(), abs=1e-14)


def test_word_has_the_same_tables_as_the_page(written):
    page = (written / "report.html").read_text(encoding="utf-8")
    on_page = [
        [
            html.unescape(re.sub(r"<[^>]*>", "", cell))
            for cell in re.findall(r"<t[hd]\b[^>]*>(.*?)</t[hd]>", table, re.S)
        ]
        for table in re.findall(r"<table>.*?</table>", page, re.S)
    ]
    file = docx.Document(written / "report.docx")
    in_word = [[cell.p_lst[0].text for cell in table._tbl.iter_tcs()] for table in file.tables]
    assert in_word == on_page
    assert {SCRIPT, MATHS, FORMULA, CHINESE} <= {cell for table in in_word for cell in table}
    assert len(file.inline_shapes) == page.count("<img ")
    assert wording.RESEARCH_ONLY in [paragraph.text for paragraph in file.paragraphs]


def test_no_cell_of_a_csv_file_is_a_formula(written):
    cells = set()
    for path in (written / "tables").iterdir():
        with path.open(encoding="utf-8-sig", newline="") as file:
            cells.update(cell for row in csv.reader(file) for cell in row)
    assert {f"'{FORMULA}", f"'{LEVELS[0]}", CHINESE} <= cells
    assert not [cell for cell in cells if cell.lstrip().startswith(("=", "@"))]


def test_only_the_review_page_names_patients(written, analysis):
    with zipfile.ZipFile(written / "report.docx") as word:
        shared = [word.read(name) for name in word.namelist() if name.endswith(".xml")]
    shared += [
        p.read_bytes() for p in written.rglob("*") if p.suffix in (".html", ".csv", ".svg") and p.stem != "review"
    ]
    for content in (re.sub(rb"base64,[^\"]*", b"", content) for content in shared):
        assert SECRET.encode() not in content
        assert analysis.checked.study.folder.name.encode() not in content
    predictions, model = analysis.evaluation.predictions, analysis.trained["combined"].model
    held_out = predictions[(predictions.model == "combined") & (predictions.cohort == "外部_test")]
    wrong = (held_out.probability >= model.cutoff) != held_out.outcome
    named = set(re.findall(rf"{SECRET}-\d+", (written / "review.html").read_text(encoding="utf-8")))
    assert wrong.any() and named & set(held_out.id) == set(held_out.id[wrong])


def test_it_says_what_is_synthetic_apparent_and_left_out(analysis, tmp_path):
    summary = words(document_of(analysis), tmp_path).partition("were analysed")[0]
    assert all(text in summary for text in ("Synthetic cohort", "For research only", "Training (apparent)"))
    assert "'icc' was left out" in summary


def test_a_study_with_no_signature_and_no_validation(tmp_path):
    found = analysed(tmp_path, 0.0, holdout={}, validation={"method": "none"})
    document = document_of(found)
    text = words(document, tmp_path)
    assert "No signature." in text and "Apparent figure only" in text and "The figure to quote" not in text
    assert "nomogram" not in document.labels
    assert "no cut-off was estimated" in text and "Univariate logistic regression." in text


def test_it_explains_what_would_look_like_a_contradiction(tmp_path):
    plan = {"inputs": ["ct"], "steps": ["zscore"]}
    plans = {
        "first_try": plan | {"learner": ["lda", "knn"]},
        "second_try": plan | {"learner": "lasso"},
        "radiomic": {"choose": ["first_try", "second_try"]},
    }
    found = analysed(tmp_path, models=plans)
    text, same = words(document_of(found), tmp_path), found.trained["radiomic"].same_as.replace("_", "-")
    assert "KNN could not be chosen" in text and "Each resample chose afresh" in text
    assert f"The radiomic model is the {same} model." in text
    assert f"Radiomic against {same}" not in text and f"{wording.capital(same)} against radiomic" not in text
    assert "First-try model." in text and "First_try" not in text
    assert f"Lasso: {len(found.trained['second_try'].model.inputs)}" in text


@pytest.mark.parametrize(("volume_auc", "warned"), [(0.31, True), (0.61, False)])
def test_beating_a_baseline_that_runs_backwards_is_qualified(volume_auc, warned, analysis, tmp_path):
    added = AddedValue("radiomic", VOLUME, 0.83, volume_auc, Difference(0.83 - volume_auc, 0.1, 0.7, 0.001), "better")
    evaluation = replace(analysis.evaluation, summary=replace(analysis.evaluation.summary, added_value=(added,)))
    text = words(compose(Material.of(analysis.checked, analysis.trained, evaluation, {})), tmp_path)
    assert ("worse than guessing" in text) == warned


@pytest.mark.parametrize(
    ("changes", "missing"), [({"patients": {"clinical": []}}, "clinical"), ({"tables": {}}, "radiomic")]
)
def test_a_study_with_one_kind_of_predictor_still_has_a_nomogram(changes, missing, tmp_path):
    plan = {"steps": ["zscore"], "learner": "logistic"}
    inputs = {"radiomic": ["radiomics"], "clinical": ["clinical"], "combined": ["radiomic", "clinical"]}
    plans = {name: plan | {"inputs": own} for name, own in inputs.items()}
    document = document_of(analysed(tmp_path, validation={"method": "none"}, models=plans, **changes))
    assert f"The {missing} model was left out" in words(document, tmp_path)
    assert "nomogram" in document.labels


def test_a_saved_model_gets_the_same_report(analysis, tmp_path):
    data, saved = analysis.checked.require(), {name: each.model for name, each in analysis.trained.items()}
    cohort = HeldOut("new", data.table, data.outcome, np.arange(len(data.ids)))
    evaluation = evaluate_saved(saved, [cohort], Patients(data.ids))
    document = compose(Material.of(analysis.checked, saved, evaluation, {}))
    text = words(document, tmp_path)
    assert "in the new cohort" in text and "Nothing was refitted" in text and "(apparent)" not in text
    assert {"roc", "calibration", "nomogram", "performance"} <= document.labels.keys()


def test_a_formula_of_a_thousand_terms_is_brief_on_the_page_and_whole_in_its_file(analysis, tmp_path):
    material = Material.of(analysis.checked, analysis.trained, analysis.evaluation, {})
    material = replace(material, models={**material.models, "radiomic": radiomic(1000)})
    document = Document("", "", [Section("", [*models.scores(material), models.formulas(material)])])
    table = next(table for table in document.tables if table.key == "formula_radiomic")
    assert (len(table.rows), len(table.data)) == (12, 1001)
    assert "+ 988 weaker terms, all in tables/formula_radiomic.csv" in words(document, tmp_path)


def thumbnail():
    inside = np.zeros((8, 8), dtype=bool)
    inside[2:6, 1:5] = True
    return Thumbnail(np.full((8, 8), 100, dtype=np.uint8), inside)


def test_an_outline_follows_the_edge_of_its_mask():
    pixels = np.array(Image.open(io.BytesIO(outline_png(thumbnail()))).convert("RGB"))
    expected = np.zeros((16, 16), dtype=bool)
    expected[4:12, 2:10], expected[5:11, 3:9] = True, False
    assert np.array_equal((pixels != 100).any(axis=2), expected)


def test_the_check_page_lists_problems_by_patient_and_every_mask(analysis, tmp_path):
    scan = Scan((0.7, 0.7, 2.5), False, None, None, 1234, 17, "", thumbnail())
    problems = (
        Problem("error", "No mask.", "<b>7</b>"),
        Problem("error", "No table."),
        Problem("error", "Empty.", "<b>7</b>"),
    )
    checked = replace(analysis.checked, problems=problems, measured=None, scans={"ct": {"A": scan, "B": scan}})
    write_check_page(checked, tmp_path / "check.html")
    page = (tmp_path / "check.html").read_text(encoding="utf-8")
    assert ">&lt;b&gt;7&lt;/b&gt;</td><td>No mask.\nEmpty.</td>" in page
    assert page.count("<img ") == 2
    assert all(text in page for text in ("cannot run", "0.7 × 0.7 × 2.5 mm", "1,234 voxels\n17 grey levels", CHINESE))


def test_numbers_are_printed_without_misleading():
    assert [wording.p_value(p) for p in (0.04996, 0.05, 0.0004, np.nan)] == ["0.0499", "0.050", "<0.001", "–"]
    assert wording.interval((-0.001, -0.2, 0.1)) == "0.00 (−0.20 to 0.10)"
    assert len({wording.key("formula", name) for name in ("a", "A", "模型", "型模", "../a")}) == 5
