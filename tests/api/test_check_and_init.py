import tomllib

import numpy as np
import pytest

import radstudy
from radstudy.cli import main
from radstudy.study.survey import survey
from tests.study.cohorts import CT, ball, patients, write, write_scans, write_study


def status(*arguments):
    with pytest.raises(SystemExit) as stop:
        main([str(argument) for argument in arguments])
    return stop.value.code


def test_init_then_one_edit_then_check(tmp_path, capsys):
    frame = patients(10, ID=[str(number) for number in range(6, 16)])
    write_scans(tmp_path, [patient.zfill(3) for patient in frame.ID])
    for patient in ("006", "009", "012"):
        write(tmp_path / f"scans/{patient}/reader2.nii", ball(2.5))
    frame.to_csv(tmp_path / "patients.csv", index=False)
    study = tmp_path / "study.toml"
    assert status("init", tmp_path / "patients.csv") == 0
    text = study.read_text(encoding="utf-8")
    expected = {key: path.replace("ID", "ID:03") for key, path in CT.items()}
    assert tomllib.loads(text)["images"] == {"ct": expected | {"repeats": {"reader2": "scans/{ID:03}/reader2.nii"}}}
    assert status("check", study, "--jobs", 1) == 1
    assert "Say which value marks a case" in capsys.readouterr().out
    study.write_text(text.replace('positive = ""', 'positive = "yes"'), encoding="utf-8")
    assert status("check", study, "--jobs", 1) == 0
    assert "Ready to run: 10 patients, 5 cases, 109 predictors." in capsys.readouterr().out
    assert (tmp_path / "study.check.html").read_text(encoding="utf-8").count("<img") == 10
    with pytest.raises(radstudy.InputError, match="exists"):
        radstudy.init(tmp_path / "patients.csv")


def test_init_lists_no_name_record_number_date_or_giveaway(tmp_path):
    random = np.random.default_rng(1)
    columns = {
        "Surname": ["Aa", "Bb", "Cc"] * 8,
        "姓名": ["甲", "乙", "丙"] * 8,
        "MRN": random.integers(1, 999, 24),
        "X1": random.integers(2_000_000, 9_000_000, 24),
        "Seen": ["03/04/2021", "25/12/2020", "01/01/2022"] * 8,
        "Scanned": random.integers(43_000, 45_000, 24),
        "Row": range(24),
        "Plan": ["operate", "watch"] * 12,
        "Survival (days)": random.integers(1, 999, 24),
        'Uric acid "#1"\n(µM)': random.integers(200, 500, 24),
        "original_glcm_Contrast": random.normal(size=24),
    }
    patients(**columns).to_csv(tmp_path / "patients.csv", index=False)
    path = radstudy.init(tmp_path / "patients.csv", tmp_path / "elsewhere", positive="yes")
    names = radstudy.check(path, jobs=1).require().table.names
    assert names == ("Age", "Sex", 'Uric acid "#1" (µM)', "original_glcm_Contrast")
    assert "Aa" not in path.read_text(encoding="utf-8")


def test_a_column_taken_off_the_clinical_list_does_not_return_as_a_feature(tmp_path):
    strong = np.tile([9.0, 1.0], 12) + np.random.default_rng(1).normal(size=24)
    patients(original_firstorder_Mean=strong).to_csv(tmp_path / "patients.csv", index=False)
    path = radstudy.init(tmp_path / "patients.csv", positive="yes")
    path.write_text(path.read_text(encoding="utf-8").replace('    "Age",  #', "#"), encoding="utf-8")
    assert radstudy.check(path, jobs=1).require().table.names == ("Sex", "original_firstorder_Mean")


def test_each_sequence_gets_its_own_mask(tmp_path):
    frame = patients(4)
    frame.to_csv(tmp_path / "patients.csv", index=False)
    for patient in frame.ID:
        for name in ("images/{}_T1.nii", "images/{}_T2.nii", "labels/{}_T1.nii", "labels/{}_T2.nii"):
            write(tmp_path / name.format(patient), np.arange(64, dtype=np.int16).reshape(4, 4, 4))
    found = [(each.name, each.modality, each.mask) for each in survey(tmp_path / "patients.csv").images]
    assert found == [("t1", "mr", "labels/{ID}_T1.nii"), ("t2", "mr", "labels/{ID}_T2.nii")]
    assert not survey(tmp_path / "patients.csv", usable=lambda path: False).images


def test_check_reports_a_missing_table_without_a_traceback(tmp_path, capsys):
    assert status("check", write_study(tmp_path)) == 1
    assert "patients.csv cannot be opened" in capsys.readouterr().out


def test_init_finds_the_nodules(data):
    found = survey(data / "cohorts/lidc_nodules/patients.csv")
    (block,) = found.images
    assert (found.id, found.outcome, block.mask, block.found) == (
        "patient_id",
        "malignant",
        "{patient_id}/mask.nii.gz",
        323,
    )
    assert [name for name, _ in block.repeats] == ["reader1", "reader2"]
