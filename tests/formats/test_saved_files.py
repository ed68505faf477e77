"""Files saved by a release open, whole, in every later one. Never rewrite those in the numbered folders."""

import json
import tomllib
from pathlib import Path

import pytest

import radstudy
from radstudy.study.file import load_study, study_toml

FORMAT_1 = Path(__file__).parent / "1"


def assert_holds(now, saved, place="the file"):
    """A later version may add keys, and may lose or change none."""
    if isinstance(saved, dict):
        for key, value in saved.items():
            assert_holds(now[key], value, key)
    elif isinstance(saved, list):
        for pair in zip(now, saved, strict=True):
            assert_holds(*pair, place)
    else:
        assert now == saved, place


def test_a_model_file_of_format_1_opens_whole_and_scores_as_it_did():
    model = radstudy.load_model(FORMAT_1 / "model.json")
    assert_holds(model.file.model_dump(mode="json"), json.loads((FORMAT_1 / "model.json").read_bytes()))
    files = {"ct": FORMAT_1 / "synthetic_ct.nii.gz"}, {"ct": FORMAT_1 / "synthetic_first.nii.gz"}
    assert model.predict_one(*files, {"Age": 41, "K+": 4.4}).score == pytest.approx(-2.420682173556974, abs=1e-8)


def test_a_study_file_of_format_1_opens_whole():
    path = FORMAT_1 / "study.toml"
    assert_holds(tomllib.loads(study_toml(load_study(path), FORMAT_1)), tomllib.loads(path.read_text(encoding="utf-8")))


def test_a_study_file_of_a_newer_format_is_refused(tmp_path):
    (tmp_path / "study.toml").write_text('format = 2\nnew_key = "unknown today"')
    with pytest.raises(radstudy.InputError, match=r"format 2.*up to format 1"):
        load_study(tmp_path / "study.toml")
