"""In real Chromium. `tab` also fails on any script error, and on any request to another address."""

import csv
import os
import re
import shutil
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from radstudy.study.file import load_study
from radstudy.web import editing
from tests.io.synthetic_scans import slices, write_folder
from tests.web.browsing import serving, tab
from tests.web.sites import MARKUP, scan

LONG = 900_000  # milliseconds

expect.set_options(timeout=60_000)


def press(page, name):
    page.get_by_role("button", name=name, exact=True).or_(page.get_by_role("link", name=name, exact=True)).first.click()


def tab_to(page, target):
    """By the keyboard alone."""
    for _ in range(200):
        if target.evaluate("element => element === document.activeElement"):
            return
        page.keyboard.press("Tab")
    raise AssertionError("Tab never gets there")


def test_every_page_fits_and_labels_its_controls(finished, browser):
    unnamed = """[...document.querySelectorAll('input:not([type=hidden]), select')]
        .filter(control => !control.labels.length && !control.ariaLabel).map(control => control.name)"""
    with tab(browser, finished.address, width=820) as page:
        for name in ("setup?start=yes", "setup", "check", "run", "results", "predict"):
            page.goto(f"{finished.base_url}{name}")
            expect(page.get_by_role("slider")).to_have_count(int(name == "check"))  # the viewer comes later
            assert page.evaluate("document.documentElement.scrollWidth") <= 820
            assert page.evaluate(unnamed) == []
        expect(page.get_by_label(MARKUP)).to_be_visible()
        press(page, "Results")
        expect(page.frame_locator("iframe").get_by_role("heading", name="Summary").first).to_be_visible()


def test_setting_up_viewing_and_excluding_by_keyboard(site, browser):
    with tab(browser, site.address) as page:
        tab_to(page, page.get_by_label("Outcome"))
        page.keyboard.type("Centre")
        tab_to(page, page.get_by_label("Title"))
        page.keyboard.type("Typed")
        tab_to(page, page.get_by_role("button", name="Save", exact=True))
        page.keyboard.press("Enter")
        expect(page.get_by_role("group", name="Positive class")).to_be_focused()
        expect(page.get_by_label("Title")).to_have_value("Typed")
        tab_to(page, page.get_by_label("B (6 patients)").first)
        page.keyboard.press("Space")
        tab_to(page, page.get_by_role("button", name="Save", exact=True))
        page.keyboard.press("Enter")
        expect(page.get_by_text("Saved in")).to_be_visible()

        press(page, "Check")
        tab_to(page, page.get_by_label("Window"))
        page.keyboard.type("Lung")
        page.get_by_role("button", name="Next").press("Enter")
        screen = page.get_by_role("img", name="P01, ct")
        tab_to(page, screen)
        page.keyboard.press("ArrowUp")
        expect(screen.locator("img")).to_have_attribute("src", re.compile("index=4&level=-600&width=1500"))
        screen.hover()
        page.mouse.wheel(0, 100)
        expect(screen.locator("img")).to_have_attribute("src", re.compile("index=3&"))
        page.get_by_role("slider").press("End")
        expect(screen.locator("img")).to_have_attribute("src", re.compile("index=11&"))
        tab_to(page, page.get_by_label("Reason to exclude"))
        page.keyboard.type("motion\n")
        expect(page.get_by_role("button", name="Include P01 again")).to_be_visible()
    patients = load_study(site.root / "study.toml").patients
    assert (patients.outcome, patients.positive, patients.exclude) == ("Centre", ("B",), {"P01": "motion"})


def test_a_second_click_saves_no_second_study(site, browser):
    with tab(browser, site.address) as page:
        page.goto(f"{site.base_url}setup?table=patients.csv")
        page.get_by_label("1 (15 patients)").check()
        with editing.LOCK:  # so that the first save is still under way
            twice = "async save => { save.click(); await new Promise(go => setTimeout(go, 200)); save.click() }"
            page.get_by_role("button", name="Save", exact=True).evaluate(twice)
        expect(page.get_by_text("Saved in study-2.toml")).to_be_visible()
    assert {path.name for path in site.root.glob("*.toml")} == {"study.toml", "study-2.toml"}


def test_an_error_keeps_the_chosen_folder_and_an_edit_withdraws_the_result(finished, browser, tmp_path):
    with tab(browser, finished.address) as page:
        press(page, "Predict")
        page.get_by_label("DICOM folder of ct").set_input_files(write_folder(tmp_path / "CT", slices(scan(1))))
        page.get_by_label("Mask (ct)").set_input_files(finished.root / "scans/P01/mask.nii.gz")
        age = page.get_by_label("Age", exact=True)
        age.fill("old")
        age.press("Enter")
        expect(age).to_have_accessible_description(re.compile("'old' is not a number"))
        expect(age).to_be_focused()
        age.fill("61")
        age.press("Enter")
        expect(page.locator("#probability")).to_be_visible()
        page.wait_for_function("() => [...document.images].filter(image => image.naturalWidth).length === 2")
        age.fill("62")
        expect(page.locator("#probability")).to_have_count(0)


@pytest.mark.slow
def test_from_an_empty_folder_through_the_demo_to_the_command_lines_prediction(browser, tmp_path):
    folder, elsewhere = tmp_path / "empty", tmp_path / "elsewhere"
    for place in (folder, elsewhere):
        place.mkdir()
    usual_places = dict.fromkeys(
        ("HOME", "TMPDIR", "XDG_CACHE_HOME", "XDG_CONFIG_HOME", "RADSTUDY_CACHE"), str(elsewhere)
    )
    with serving(folder, env=os.environ | usual_places) as address:
        with tab(browser, address) as page:
            press(page, "Load the demo")
            page.get_by_role("button", name="Save and check").click(timeout=LONG)
            page.get_by_role("link", name="Go on to the run").click(timeout=LONG)
            press(page, "Run the study")
            page.get_by_text("so far").wait_for()
            page.reload()
            expect(page.get_by_role("progressbar")).to_be_visible()
        with tab(browser, address) as page:
            page.get_by_role("link", name="See the results").click(timeout=LONG)
            expect(page.frame_locator("iframe").get_by_text("Synthetic cohort").first).to_be_visible()
            press(page, "Predict")
            scans = folder / "synthetic-demo/scans/SYN002"
            page.get_by_label("Image (ct)").set_input_files(scans / "ct.nii.gz")
            page.get_by_label("Mask (ct)").set_input_files(scans / "reader1.nii.gz")
            with (folder / "synthetic-demo/patients.csv").open(encoding="utf-8") as file:
                row = list(csv.DictReader(file))[1]
            for name, value in row.items():
                for control in page.get_by_label(name, exact=True).all():
                    control.focus()
                    page.keyboard.type(value)
            page.get_by_role("button", name="Predict").click()
            shown, exact = page.inner_text("#probability"), page.get_attribute("#probability", "value")
    assert not list(elsewhere.iterdir())

    def command(*arguments):
        (model,) = folder.glob("synthetic-demo/runs/*/models/combined.json")
        start = [sys.executable, "-m", "radstudy", "predict", model]
        return subprocess.run([*start, *arguments], check=True, capture_output=True, text=True).stdout

    values = [f"--set={name}={value}" for name, value in row.items()]
    printed = command(f"--image=ct={scans / 'ct.nii.gz'}", f"--mask=ct={scans / 'reader1.nii.gz'}", *values)
    assert f"Probability: {shown}" in printed
    table = folder / "synthetic-demo/one.csv"
    table.write_text("\n".join([",".join(row), ",".join(row.values())]), encoding="utf-8")
    command(table, "--out", tmp_path / "one.csv")
    with (tmp_path / "one.csv").open(encoding="utf-8-sig") as file:
        assert float(next(csv.DictReader(file))["probability"]) == float(exact)


@pytest.mark.slow
def test_the_lung_nodules_are_set_up_by_clicking_alone(browser, data, tmp_path):
    folder = tmp_path / "lidc"
    shutil.copytree(data / "cohorts/lidc_nodules", folder, copy_function=shutil.copyfile)
    folder.chmod(0o700)
    with serving(folder) as address, tab(browser, address) as page:
        press(page, "Open")
        page.get_by_label("1 (152 patients)").check()
        page.get_by_label("A random part").check()
        page.get_by_label("subtlety", exact=True).uncheck()
        press(page, "Save and check")
        page.get_by_text("Ready to run: 323 patients, 152 cases").wait_for(timeout=LONG)
        expect(page.get_by_label("reader2")).to_be_checked()
    study = load_study(folder / "study.toml")
    assert (study.patients.id, study.patients.outcome, study.holdout["test"].fraction) == (
        "patient_id",
        "malignant",
        0.3,
    )
    assert "spiculation" in study.patients.clinical and "subtlety" not in study.patients.clinical
    block = study.images["ct"]
    assert (block.modality, block.mask, list(block.repeats)) == (
        "ct",
        "{patient_id}/mask.nii.gz",
        ["reader1", "reader2"],
    )
