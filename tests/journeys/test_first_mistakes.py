"""What a first-time user gets wrong, and the layouts that they bring."""

import pandas as pd
import pytest

import radstudy
from radstudy.cli import main
from radstudy.io.images import read_image
from radstudy.study.survey import survey
from tests.io.synthetic_scans import lesion, save, slices
from tests.journeys.studies import files_in, patients

MODEL = "out/models/radiomic.json"
CT, MASK = "scans/SYN001/ct.nii.gz", "scans/SYN001/first.nii.gz"


@pytest.fixture
def call(finished, monkeypatch, capsys):
    monkeypatch.chdir(finished)

    def call(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(list(map(str, arguments)))
        code = stop.value.code
        return (1, code) if isinstance(code, str) else (code, "".join(capsys.readouterr()))

    return call


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["--help"], 0, "Run a whole study"),
        (["run", "absent.toml"], 1, "does not exist in the current folder"),
        (["run", "out"], 1, "is a folder. Name the study file"),
        (["check", "patients.csv"], 1, 'radstudy init "patients.csv"'),
        (["predict", "out"], 1, "radiomic.json"),
        (["predict", "out/models/radiomic"], 1, "radiomic.json"),
        (["predict", MODEL, CT], 2, "with --image and --mask"),
        (["predict", MODEL, "--out", "one.csv"], 2, "Give a table with --out"),
        (["predict", MODEL, "--set", "Age"], 2, "has no '='"),
        (["predict", MODEL, "--image", CT, "--image", CT], 2, "The model's are 'ct'"),
        (["predict", MODEL, "--image", f"lung={CT}"], 1, "no image called 'lung'. Give --image ct=FILE"),
        (["predict", MODEL, "patients.csv", "--out", "scores.xlsx"], 1, "Excel opens CSV"),
        (["predict", MODEL, "patients.csv", "--out", "out"], 1, "is a folder"),
    ],
)
def test_a_wrong_call_says_what_to_do(call, arguments, status, message):
    code, text = call(*arguments)
    assert code == status and message in text


def test_a_models_only_image_needs_no_name(call):
    bare = call("predict", MODEL, "--image", CT, "--mask", MASK)
    named = call("predict", MODEL, "--image", f"CT={CT}", "--mask", f"ct={MASK}")
    assert bare[0] == named[0] == 0
    assert bare[1].startswith("Probability") and bare[1].splitlines()[:3] == named[1].splitlines()[:3]


def test_flags_are_printed_below_the_table(call):
    _, text = call("predict", "out/models/clinical.json", "patients.csv", "--jobs", 1)
    assert text.splitlines()[0].split() == ["id", "score", "probability", "class"] and "Flag for patient SYN" in text


def test_testing_a_model_never_replaces_its_study(copy):
    before = files_in(copy / "out")
    with pytest.raises(radstudy.InputError, match="holds a study's models"):
        radstudy.evaluate(copy / MODEL, copy / "patients.csv", copy / "out", jobs=1)
    assert files_in(copy / "out") == before


def export(folder, **fields):
    folder.mkdir(parents=True)
    for number, dataset in enumerate(slices(**fields)[: 1 if "ImageType" in fields else None]):
        dataset.save_as(folder / f"IM{number:05}", enforce_file_format=True)


@pytest.mark.parametrize(("series", "pattern"), [("SE2", "CT 图像/{ID:03}/ST0/SE2"), ("SE{}0", "CT 图像/{ID:03}")])
def test_init_reads_a_pacs_export_with_scouts(tmp_path, series, pattern):
    patients(4).assign(ID=[5, 6, 7, 8]).to_csv(tmp_path / "patients.csv", index=False)
    (tmp_path / "ROI").mkdir()
    for number in range(5, 9):
        home = tmp_path / f"CT 图像/00{number}"
        export(home / "ST0" / series.format(number))
        export(home / "ST0/SE1", ImageType=["ORIGINAL", "PRIMARY", "LOCALIZER"], SeriesInstanceUID="1.2.9")
        save(tmp_path / f"ROI/00{number}.nrrd", lesion())
    found = [(each.name, each.image, each.mask, each.found) for each in survey(tmp_path / "patients.csv").images]
    assert found == [("ct", pattern, "ROI/{ID:03}.nrrd", 4)]
    assert not read_image(home).notes  # a note would flag every prediction


def test_init_reads_the_modality_and_counts_patients_rather_than_series(tmp_path):
    patients(4).to_csv(tmp_path / "patients.csv", index=False)
    for number in range(4):
        home = tmp_path / f"pacs/SYN00{number}"
        for series, name in enumerate(("Axial", "Coronal"), 1):
            uid = f"1.2.{number}.{series}"
            export(home / uid, Modality="MR", SeriesDescription=name, SeriesInstanceUID=uid)
        save(home / "mask.nrrd", lesion())
    (block,) = survey(tmp_path / "patients.csv").images
    assert (block.modality, block.image, block.mask, block.found) == ("mr", "pacs/{ID}", "pacs/{ID}/mask.nrrd", 4)
    assert "holds 2 series" in read_image(home, series="axial").notes[0]


WORKBOOK_STUDY = """
[patients]
table = "patients.xlsx"
id = "No."
outcome = "Outcome"
positive = "YES"
clinical = ["Age", "K+"]
join = { sheet = "Results" }
"""


def workbook(path, sheet="Results"):
    frame = patients(60).assign(**{"No.": range(1, 61)})
    with pd.ExcelWriter(path) as book:
        frame[["No.", "Age"]].to_excel(book, sheet_name="Patients", index=False)
        frame[["No.", "K+", "Outcome"]][::-1].to_excel(book, sheet_name=sheet, index=False)
    return path


def test_a_joined_sheet_is_joined_for_new_patients_too(tmp_path):
    workbook(tmp_path / "patients.xlsx")
    (tmp_path / "study.toml").write_text(WORKBOOK_STUDY + '[validation]\nmethod = "none"', encoding="utf-8")
    run = radstudy.run(tmp_path / "study.toml", tmp_path / "out", jobs=1)
    model, new = tmp_path / "out/models/clinical.json", workbook(tmp_path / "new.xlsx")
    trained = run.predictions.query("model == 'clinical'")["score"].tolist()
    scored = radstudy.predict(model, new, jobs=1)
    assert scored["score"].tolist() == pytest.approx(trained)
    assert set(scored["class"]) == {"yes", "no"}  # as the table spells them
    tested = radstudy.evaluate(model, new, tmp_path / "tested", jobs=1)
    assert tested.performance["auc"].tolist() == pytest.approx(run.performance.query("model == 'clinical'")["auc"])
    with pytest.raises(radstudy.InputError, match=r"The sheet 'Labs' has it.*copy the column"):
        radstudy.predict(model, workbook(tmp_path / "other.xlsx", "Labs"), jobs=1)


def test_hints_for_ids_that_lost_their_zeros(tmp_path):
    workbook(tmp_path / "patients.xlsx")
    save(tmp_path / "001.nrrd", lesion())
    more = 'exclude = { "006" = "motion" }\n[images.ct]\nmodality = "ct"\nimage = "{No.}.nii"\nmask = "{No.}.nrrd"'
    (tmp_path / "study.toml").write_text(WORKBOOK_STUDY + more, encoding="utf-8")
    text = str(radstudy.check(tmp_path / "study.toml", jobs=1))
    assert "Did you mean '6'?" in text and "{No.:03}" in text
