import json

import numpy as np
import pandas as pd
import pytest
from scipy.special import logit

import radstudy
from radstudy import InputError
from tests.journeys.studies import command, write_scans

VALUES = {"Age": 54, "Sex": "female", "K+": 3.5}


def probabilities_of_the_run(folder, model):
    frame = pd.read_csv(folder / "out/predictions.csv")
    return frame[(frame["model"] == model) & (frame["cohort"] != "resampled")].set_index("id")["probability"]


def files_of(folder):
    return {"ct": folder / "ct.nii.gz"}, {"ct": folder / "first.nii.gz"}


@pytest.fixture
def combined(finished):
    return radstudy.load_model(finished / "out/models/combined.json")


@pytest.mark.parametrize("model", ["radiomic", "combined"])
def test_a_batch_in_a_new_process_gives_the_runs_probabilities(finished, tmp_path, model):
    command("predict", finished / f"out/models/{model}.json", finished / "patients.csv", "--out", tmp_path / "p.csv")
    predicted = pd.read_csv(tmp_path / "p.csv")
    assert list(predicted)[:3] == ["id", "score", "probability"]
    assert predicted["probability"].tolist() == probabilities_of_the_run(finished, model)[predicted["id"]].tolist()


def test_one_patient_alone_gives_the_runs_probability(finished, combined):
    row = pd.read_csv(finished / "patients.csv").dropna().iloc[-1]
    images, masks = files_of(finished / "scans" / row["ID"])
    expected = probabilities_of_the_run(finished, "combined")[row["ID"]]
    alone = combined.predict_one(images, masks, row.to_dict())
    assert alone.probability == expected
    assert "Rad-score" in alone.contributions["input"].tolist()
    assert alone.contributions["contribution"].sum() + combined.file.model.scorer.intercept == pytest.approx(
        alone.score
    )
    arguments = ["--image", f"ct={images['ct']}", "--mask", f"ct={masks['ct']}"]
    arguments += [part for name in VALUES for part in ("--set", f"{name}={row[name]}")]
    assert f"{expected:.4f}" in command("predict", finished / "out/models/combined.json", *arguments).stdout


def test_a_frame_goes_in_and_comes_out(finished):
    predicted = radstudy.predict(finished / "out/models/clinical.json", pd.read_csv(finished / "patients.csv"))
    assert predicted["probability"].tolist() == probabilities_of_the_run(finished, "clinical")[predicted["id"]].tolist()


def test_a_prevalence_moves_the_odds_and_keeps_the_class(finished, combined):
    files = files_of(finished / "scans/SYN001")
    plain, rare = (combined.predict_one(*files, VALUES, prevalence=share) for share in (None, 0.1))
    assert logit(rare.probability) - logit(plain.probability) == pytest.approx(np.log(1 / 9))
    assert rare.predicted == plain.predicted and (rare.probability > rare.cutoff) == (plain.probability > plain.cutoff)
    with pytest.raises(InputError, match="between 0 and 1"):
        combined.predict_one(*files, VALUES, prevalence=15)


def test_a_patient_unlike_training_is_flagged(combined, tmp_path):
    write_scans(tmp_path, 1, np.random.default_rng(0), spacing=(1.0, 1.0, 3.0))
    flags = " ".join(combined.predict_one(*files_of(tmp_path), {**VALUES, "K+": 35}).flags)
    assert "'K+' is 35, far outside" in flags and "voxels measure" in flags


def test_a_missing_column_or_file_is_an_error(finished, combined):
    with pytest.raises(InputError, match=r"needs a value for .*'K\+'"):
        combined.predict_one(*files_of(finished / "scans/SYN001"), {"Age": 50})
    with pytest.raises(InputError, match="needs the image and the mask of 'ct'"):
        combined.predict_one(values=VALUES)


def test_predict_never_overwrites_its_table(copy):
    table = copy / "patients.csv"
    before = table.read_bytes()
    command("predict", copy / "out/models/clinical.json", table, "--out", table, status=1)
    assert table.read_bytes() == before


def test_a_saved_model_is_tested_on_a_new_cohort_without_refitting(copy):
    pd.read_csv(copy / "patients.csv").query("Centre == 'B'").to_csv(copy / "new.csv", index=False)
    results = radstudy.evaluate(copy / "out/models/combined.json", copy / "new.csv", copy / "tested", jobs=1)
    held = pd.read_csv(copy / "out/tables/performance.csv").query("model == 'combined' and cohort == 'external'")
    measures = ["n", "auc", "auc_low", "sensitivity", "specificity", "brier"]
    tested = results.performance.query("model == 'combined'")
    assert tested[measures].to_numpy() == pytest.approx(held[measures].to_numpy())
    assert results.report.is_file() and (copy / "tested/report.docx").is_file()


@pytest.mark.parametrize(
    ("spoil", "message"),
    [
        (lambda text: text[:100], "damaged"),
        (lambda text: "[]", "not a model file"),
        (lambda text: json.dumps(json.loads(text) | {"format": 2}), "format 2.*Upgrade"),
        (lambda text: text.replace('"intercept":', '"intercept":"x","_":', 1), "unknown key"),
        (lambda text: text.replace('"weights":{', '"weights":{"ghost":1,', 1), "'ghost'"),
    ],
)
def test_a_damaged_or_newer_model_file_is_refused(finished, tmp_path, spoil, message):
    text = (finished / "out/models/combined.json").read_text(encoding="utf-8")
    (tmp_path / "model.json").write_text(spoil(text), encoding="utf-8")
    with pytest.raises(InputError, match=message):
        radstudy.load_model(tmp_path / "model.json")
