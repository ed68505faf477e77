import json
import re

import numpy as np
import pandas as pd
import pytest

import radstudy
from radstudy.api.results import OUTPUTS
from radstudy.io.images import read_image, write_nifti
from tests.journeys.studies import analysed, command, files_in, table_study


def test_a_run_writes_every_output(finished):
    out = finished / "out"
    assert {*OUTPUTS, "models/radiomic.json", "models/clinical.json"} <= files_in(out).keys()
    assert {p.stem for p in out.glob("figures/*.svg")} == {p.stem for p in out.glob("figures/*.png")} >= {"nomogram"}
    performance = pd.read_csv(out / "tables/performance.csv")
    assert list(performance)[:7] == ["model", "cohort", "n", "events", "auc", "auc_low", "auc_high"]
    assert dict(performance[["cohort", "n"]].to_numpy()) == {"training": 36, "resampled": 36, "external": 12}
    assert list(pd.read_csv(out / "predictions.csv")) == ["id", "cohort", "model", "outcome", "score", "probability"]
    assert pd.read_csv(out / "features.csv").filter(like="ct_original").shape == (48, 107)
    assert "synthetic" in (out / "report.html").read_text(encoding="utf-8")


def test_what_gets_shared_holds_no_id_or_path(finished):
    out = finished / "out"
    for path in (out / "report.html", out / "calculator.html", *out.glob("models/*"), *out.glob("tables/*")):
        text = path.read_text(encoding="utf-8")
        assert not re.search(r"\bSYN\d{3}\b", text), path
        assert finished.name not in text, path


def test_one_worker_repeats_two_from_the_saved_study_file(finished, monkeypatch, tmp_path):
    monkeypatch.setenv("RADSTUDY_CACHE", str(tmp_path))
    again = analysed(finished / "out/study.toml", jobs=1)
    for name, file in again.files.items():
        assert file.model_dump_json() == (finished / f"out/models/{name}.json").read_text(encoding="utf-8")
    written = pd.read_csv(finished / "out/predictions.csv")
    assert np.array_equal(written["probability"], again.evaluation.predictions["probability"])


@pytest.mark.parametrize("method", ["splits", "bootstrap"])
def test_other_validations_do_not_depend_on_the_workers(tmp_path, method):
    study = table_study(tmp_path, tail=f'[validation]\nmethod = "{method}"\nrepeats = 6')
    one, two = (analysed(study, jobs).evaluation.performance for jobs in (1, 2))
    pd.testing.assert_frame_equal(one, two, check_exact=True)
    assert one.query("cohort == 'resampled'")["auc"].min() > 0.6


def test_a_study_with_no_signature_finishes(tmp_path):
    nothing = '[models.radiomic]\nsteps = [{ use = "univariate", p = 1e-12 }]\nlearner = "lasso"'
    results = radstudy.run(table_study(tmp_path, signal=0, tail=nothing), tmp_path / "out", jobs=1)
    assert results.performance.query("model == 'radiomic'")["auc"].tolist() == [0.5] * 3
    assert json.loads((tmp_path / "out/models/radiomic.json").read_bytes())["model"]["inputs"] == []
    assert "no signature" in results.report.read_text(encoding="utf-8").lower()
    assert "'radiomic' has no signature" in repr(results) and "<table" in results._repr_html_()


def edit(old, new):
    def change(folder):
        study = folder / "study.toml"
        study.write_text(study.read_text().replace(old, new))

    return change


def empty_a_mask(folder):
    image = read_image(folder / "scans/SYN040/ct.nii.gz")
    write_nifti(np.zeros(image.values.shape, np.uint8), image.geometry, folder / "scans/SYN040/first.nii.gz")


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda folder: (folder / "scans/SYN040/ct.nii.gz").unlink(), r"SYN040.*ct\.nii\.gz does not exist"),
        (edit("outcome =", "outcom ="), "unknown key 'outcom'. Did you mean 'outcome'"),
        (edit('"Age"', '"Ages"'), "'Ages'.*Did you mean 'Age'"),
        (empty_a_mask, r"SYN040.*first\.nii\.gz.*empty"),
    ],
)
def test_a_mistake_is_named_before_the_long_work_and_results_stay_whole(copy, spoil, message, monkeypatch):
    before = files_in(copy / "out")
    monkeypatch.setenv("RADSTUDY_CACHE", str(copy / "cache"))
    spoil(copy)
    assert re.search(message, command("run", copy / "study.toml", "--out", copy / "out", status=1).stderr)
    assert not files_in(copy / "cache"), "nothing was extracted"
    assert files_in(copy / "out") == before


def test_the_users_study_file_is_never_overwritten(copy):
    before = files_in(copy)
    assert "'study.toml'" in command("run", copy / "study.toml", "--out", copy, status=1).stderr
    assert files_in(copy) == before


@pytest.mark.parametrize("arguments", [["run"], ["rnu"], ["run", "study.toml", "--jobs", "many"]])
def test_a_wrong_call_exits_with_two(arguments):
    command(*arguments, status=2)
