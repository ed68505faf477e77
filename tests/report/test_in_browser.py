"""The pages in Chromium. `visit` fails a test on any network request or console error."""

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit, logit

from radstudy import load_model
from radstudy.modelling.formula import Formula
from radstudy.report.calculator import write_calculator
from tests.report.models import combined, patients
from tests.report.studies import CHINESE, LEVELS, MATHS, SCRIPT


def calculator(model, folder, prevalence=None):
    path = folder / "calculator.html"
    write_calculator(
        model, path, classes=("no", "yes"), event="it", synthetic=False, prevalence=prevalence, nomogram=None
    )
    return path


def fill_in(page, model, patient):
    values = Formula.of(model).values(patient)
    for j, (column, value) in enumerate(zip(values.columns, values.values[0].tolist(), strict=True)):
        if (unknown := page.locator(f"#input-{j}-unknown")).count():
            unknown.set_checked(bool(np.isnan(value)), force=True)
        if np.isnan(value):
            continue
        if column.levels:
            page.select_option(f"#input-{j}", label=column.levels[int(value)])
        else:
            page.fill(f"#input-{j}", repr(value))


def shown(page):
    return float(page.get_attribute("#probability", "data-value"))


def test_the_calculator_gives_the_models_probability(visit, tmp_path):
    model, table = combined(), patients()
    page = visit(calculator(model, tmp_path))
    for row, expected in enumerate(model.probability(table)[:10]):
        patient = table.rows(np.array([row]))
        fill_in(page, model, patient)
        assert shown(page) == pytest.approx(expected, abs=1e-9)
        assert page.inner_text("#probability") == f"{expected:.1%}"
        verdict = page.inner_text("#verdict")
        assert verdict.startswith(f"{Formula.of(model).points(patient).sum():.0f} points")
        assert verdict.endswith("yes." if expected >= model.cutoff else "no.")


def test_a_stated_prevalence_recalibrates(visit, tmp_path):
    model, patient = combined(), patients().rows(np.array([3]))
    page = visit(calculator(model, tmp_path, prevalence=0.07))
    fill_in(page, model, patient)
    assert shown(page) == pytest.approx(expit(model.score(patient)[0] + logit(0.07) - logit(0.4)))
    page.fill("#prevalence", "")
    assert shown(page) == pytest.approx(model.probability(patient)[0])


def test_a_doubtful_entry_gives_no_probability_or_a_flag(visit, tmp_path):
    model = combined()
    page = visit(calculator(model, tmp_path))
    fill_in(page, model, patients().rows(np.array([3])))
    for typed in ("", "1,250", "54 years", "0x10"):
        page.fill("#input-0", typed)
        assert np.isnan(shown(page))
    page.fill("#input-0", "５４０")
    assert 0 < shown(page) <= 1
    assert "Outside the training range" in page.inner_text("#input-0-flag")


def test_calculator_run_and_predict_agree(visit, written, analysis, tmp_path):
    data, predictions = analysis.checked.require(), analysis.evaluation.predictions
    held_out = predictions[(predictions.model == "combined") & (predictions.cohort == "外部_test")].iloc[0]
    page = visit(written / "calculator.html")
    fill_in(page, analysis.trained["combined"].model, data.table.rows(np.array([data.ids.index(held_out.id)])))
    assert shown(page) == pytest.approx(held_out.probability, abs=1e-9)
    analysis.files["combined"].write(tmp_path / "model.json")
    predicted = load_model(tmp_path / "model.json").predict(analysis.checked.study.folder / "patients.csv")
    assert shown(page) == pytest.approx(predicted.set_index("id").probability[held_out.id], abs=1e-9)
    assert all(text in page.inner_text("body") for text in (SCRIPT, MATHS, "For research only", "Synthetic cohort"))


def test_the_report_shows_its_figures_and_keeps_names_as_text(visit, written):
    page = visit(written / "report.html")
    text = page.inner_text("body")
    assert all(name in text for name in (SCRIPT, MATHS, CHINESE, *LEVELS))
    assert page.locator("b, i, script").count() == 0
    widths = page.evaluate("[...document.images].map(image => image.naturalWidth)")
    assert len(widths) == len(list((written / "figures").glob("*.svg"))) and min(widths) > 0
    assert page.evaluate("[...document.links].every(a => document.getElementById(a.hash.slice(1)))")
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    quoted = pd.read_csv(written / "tables" / "performance.csv").query("model == 'combined' and cohort == '外部_test'")
    auc, low, high = quoted[["auc", "auc_low", "auc_high"]].iloc[0]
    assert f"The figure to quote: AUC {auc:.2f} (95% CI {low:.2f}–{high:.2f})" in text


def test_the_review_page_opens(visit, written):
    assert "Misclassified patients" in visit(written / "review.html").inner_text("body")
