import tomllib
from datetime import date

import openpyxl
import pytest

from radstudy.study.file import load_study
from tests.web.sites import MARKUP, STUDY, errors_in


def text_of(site, name="study.toml"):
    return (site.root / name).read_bytes().decode()


def save(site, page="setup", **changes):
    return site.post(page, data=site.form(page) | {key.replace("_", "."): value for key, value in changes.items()})


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_save_with_no_change_changes_no_byte(site, ending):
    (site.root / "study.toml").write_bytes(STUDY.replace("\n", ending).encode())
    assert "Saved in study.toml" in save(site).text
    assert text_of(site) == STUDY.replace("\n", ending)


def test_comments_and_keys_typed_by_hand_survive_changes(site):
    changes = {"holdouts_0_used": "yes", "holdouts_1_used": "yes", "holdouts_1_after": "2020-09-30"}
    save(site, title='My "first"\\study', recipe="renal", clinical=["Age", "Sex", "Stage"], images_0_used=[], **changes)
    expected = tomllib.loads(STUDY) | {"title": 'My "first"\\study', "recipe": "renal"}
    expected["patients"]["clinical"] = ["Age", "Sex", "Stage"]
    expected["holdout"] = {"test": {"fraction": 0.3}, "temporal": {"column": "CT date", "after": date(2020, 9, 30)}}
    del expected["images"]
    assert tomllib.loads(text_of(site)) == expected
    for comment in ("Typed by hand", "lucky", "by biopsy", "in years", "at birth", "Few features"):
        assert f"# {comment}" in text_of(site)


def test_what_the_form_cannot_offer_is_kept(site):
    odd = STUDY.replace('"Age",', '"AGE", "Older", "Typo",').replace("positive = 1", "positive = { at_least = 1 }")
    odd = odd.replace('"scans/{ID}/reader2.nii.gz"', '{ mask = "scans/{ID}/reader2.nii.gz", label = 1 }')
    odd += '[derived]\nOlder = "Age >= 65"\n[holdout]\nb = { column = "centre", values = "b" }\nc.fraction = 0.125\n'
    (site.root / "study.toml").write_text(odd, encoding="utf-8")
    assert save(site).status_code == 200
    assert text_of(site) == odd


def test_a_file_changed_meanwhile_is_overwritten_only_when_asked_twice(site):
    form = site.form("setup") | {"title": "From the browser"}
    edited = STUDY.replace("seed = 7", "seed = 8")
    (site.root / "study.toml").write_text(edited, encoding="utf-8")
    answer = site.post("setup", data=form)
    assert answer.status_code == 409 and 'value="From the browser"' in answer.text
    assert text_of(site) == edited
    site.post("setup", data=form | {"version": site.form("setup")["version"]})
    assert (study := load_study(site.root / "study.toml")).seed == 8 and study.title == "From the browser"


def test_each_error_stands_beside_its_field_and_the_input_is_kept(site):
    typed = {"images.0.image": "scans/{Id}/cct.nii.gz", "images.0.mask": "{Name}.nii", "images.1.name": "two words"}
    typed |= {"images.1.image": "one.nii", "holdouts.0.fraction": "0.3", "holdouts.1.after": "31/12/2020"}
    ticked = dict.fromkeys(["images.1.used", "holdouts.0.used", "holdouts.1.used", "holdouts.2.used"], "yes")
    answer = site.post("setup", data=site.form("setup") | typed | ticked | {"positive": [], "clinical": "Sick"})
    errors = errors_in(answer.text)
    assert errors.keys() == {*typed, "positive", "clinical", "images.1.mask", "holdouts.2.values"}
    assert "scans/P00/cct.nii.gz" in errors["images.0.image"]
    assert all(f'value="{text}"' in answer.text for text in typed.values())
    assert text_of(site) == STUDY


def test_a_new_study_offers_what_init_finds_but_no_positive_class(site):
    page = "setup?table=patients.csv"
    assert errors_in(save(site, page).text).keys() == {"positive"}
    save(site, page, positive="1")
    study = load_study(site.root / "study-2.toml")
    assert (study.patients.id, study.patients.outcome, study.patients.positive) == ("ID", "Sick", ("1",))
    assert MARKUP in study.patients.clinical and list(study.images["ct"].repeats) == ["reader2"]
    assert "FILL IN" not in text_of(site, "study-2.toml") and text_of(site) == STUDY


def test_outcomes_with_several_values_and_thresholds(site):
    save(site, outcome="Stage", positive="III")
    assert load_study(site.root / "study.toml").patients.negative == ("I", "II")
    save(site, outcome="Age", positive=[], side="below", limit="60.5", clinical="Sex")
    patients = load_study(site.root / "study.toml").patients
    assert (patients.positive.below, patients.negative) == (60.5, ())


def test_an_unticked_column_does_not_become_a_feature(site):
    block = '[tables.own]\ntable = "patients.csv"\ncolumns = ["*"]\n'
    (site.root / "study.toml").write_text(STUDY + block, encoding="utf-8")
    save(site, outcome="Centre", positive="B", clinical=["Sex", MARKUP])
    assert load_study(site.root / "study.toml").tables["own"].exclude == ("Age", "Sick")


def test_the_outcome_may_be_on_another_sheet(site):
    book = openpyxl.Workbook()
    results = book.create_sheet("Results")
    for row in range(21):
        book.active.append((f"P{row}", 40 + row * 7 % 20) if row else ("ID", "Age"))
        results.append((f"P{row}", ("no", "yes")[row % 2]) if row else ("ID", "Relapse"))
    book.save(site.root / "book.xlsx")
    save(site, "setup?table=book.xlsx&join=Results", outcome="Relapse", positive="yes")
    patients = load_study(site.root / "study-2.toml").patients
    assert (patients.outcome, patients.join[0].table[0].sheet or patients.join[0].sheet) == ("Relapse", "Results")


@pytest.mark.parametrize(
    ("content", "said"),
    [("[patients]\ntable = patients.csv", "line 2"), ("patients = 3", "no [patients]"), ("[patients]", "table")],
)
def test_a_broken_study_file_is_explained_on_every_page(site, content, said):
    (site.root / "study.toml").write_text(content, encoding="utf-8")
    assert said in site.get("setup").text
    for page in ("check", "run", "results", "predict"):
        assert site.get(page).status_code < 500


def test_a_star_in_a_header_is_no_wildcard(site):
    table = site.root / "patients.csv"
    table.write_text(text_of(site, table.name).replace("ID,", "住院号*,"), encoding="utf-8")
    study = STUDY.replace("ID", "住院号*").replace("/ct.nii", "/c*.nii")
    (site.root / "study.toml").write_text(study, encoding="utf-8")
    assert "Slice" in site.get("viewer?patient=P01&block=ct").text


def test_going_back_to_the_guesses_points_to_the_saved_study(site):
    assert 'setup?study=study.toml">study.toml</a>.' in site.get("setup?table=patients.csv").text
    assert "another study" not in site.get("setup").text
