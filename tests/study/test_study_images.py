"""Studies with images: measuring, the cache, and what only shows across a cohort."""

import os
import shutil
from dataclasses import replace

import numpy as np
import pytest

from radstudy.base.workers import Workers
from radstudy.imaging.extraction import extract_region
from radstudy.io.masks import read_pair
from radstudy.io.volume import Geometry, Image, Mask
from radstudy.study.checks import check_study
from radstudy.study.images import cases, measurement
from radstudy.study.images.thumbnail import thumbnail
from tests.study.cohorts import CT, ball, checked, errors, patients, write, write_scans

FRAME = patients(10)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("RADSTUDY_CACHE", str(tmp_path / "cache"))
    write_scans(tmp_path, FRAME.ID)
    return tmp_path


@pytest.fixture
def extractions(monkeypatch):
    calls = []
    monkeypatch.setattr(measurement, "extract_region", lambda *args: calls.append(args) or extract_region(*args))
    return calls


def test_features_repeats_and_a_second_region(folder):
    for patient in ("P2", "P5"):
        write(folder / f"scans/{patient}/second.nii", ball(2.5))
    images = {"ct": CT | {"repeats": {"second": "scans/{ID}/second.nii"}}, "ring": CT | {"measure_only": True}}
    images["ring"]["features"] = {"ring_mm": 1}
    derived = {"contrast": "ct_original_firstorder_Mean - ring_original_firstorder_Mean"}
    result = checked(folder, FRAME, {"clinical": ["contrast"]}, images=images, derived=derived)
    data = result.require()
    pair = read_pair(folder / "scans/P3/ct.nii", folder / "scans/P3/mask.nii")
    ct, ring = (extract_region(*pair, block.settings).features for block in result.study.images.values())
    assert data.table.names == ("contrast", *(f"ct_{name}" for name in ct))
    mean = "original_firstorder_Mean"
    assert data.table.values[2].tolist() == [ct[mean] - ring[mean], *ct.values()]
    assert np.flatnonzero(~np.isnan(data.repeats["second"][f"ct_{mean}"])).tolist() == [1, 4]


def test_a_mask_is_carried_only_where_a_patient_has_none(folder, monkeypatch):
    carried = []
    monkeypatch.setattr("radstudy.imaging.registration.carry_mask", lambda m, *images: carried.append(images) or m)
    for patient in FRAME.ID:
        shutil.copy(folder / f"scans/{patient}/ct.nii", folder / f"scans/{patient}/late.nii")
    write(folder / "scans/P1/own.nii", ball(2.5))
    late = {"modality": "ct", "image": "scans/{ID}/late.nii", "mask": "scans/{ID}/own.nii", "mask_from": "ct"}
    scans = checked(folder, FRAME, images={"ct": CT, "late": late}).require().scans["late"]
    assert [scans[patient].voxels for patient in ("P1", "P2")] == [ball(2.5).sum(), ball().sum()]
    assert len(carried) == 9
    assert [image.source.rpartition("P2")[2][1:] for image in carried[0]] == ["ct.nii", "late.nii"]


def test_files_and_masks_are_checked_before_any_extraction(folder, extractions):
    (folder / "scans/P2").rename(folder / "scans/P002")
    write(folder / "scans/P4/mask.nii", np.zeros((10, 10, 10), np.uint8))
    (folder / "scans/P6/ct.nii").write_bytes((folder / "scans/P6/ct.nii").read_bytes()[:900])
    early = checked(folder, FRAME, stop_early=True, images={"ct": CT})
    assert ([error.patient for error in early.errors], extractions) == (["P2", "P4"], [])
    assert "Is 'P002' meant for 'P2'" in errors(early)
    thorough = checked(folder, FRAME, images={"ct": CT})
    assert ([error.patient for error in thorough.errors], len(thorough.scans["ct"])) == (["P2", "P4", "P6"], 7)


def test_a_wrong_pattern_is_one_error(folder):
    assert len(checked(folder, FRAME, images={"ct": CT | {"image": "{ID}.nii"}}).errors) == 1
    assert "no patient has" in errors(checked(folder, FRAME, images={"ct": CT | {"repeats": {"r": "{ID}.nii"}}}))


def test_a_misspelt_feature_in_a_formula_is_found_early(folder, extractions):
    result = checked(folder, FRAME, stop_early=True, images={"ct": CT}, derived={"x": "ct_original_firstorder_mean"})
    assert ("Did you mean 'ct_original_firstorder_Mean'" in errors(result), extractions) == (True, [])


def test_the_same_scan_under_two_ids(folder):
    image, _ = read_pair(folder / "scans/P1/ct.nii", folder / "scans/P1/mask.nii")
    write(folder / "scans/P8/ct.nii", image.values[::-1].astype(np.float64))
    assert "Patient P8: the 'ct' image is the same scan as patient P1's" in errors(
        checked(folder, FRAME, images={"ct": CT})
    )
    assert not checked(folder, FRAME.assign(Who=[*"abcdefgaij"]), {"group": "Who"}, images={"ct": CT}).errors


def test_2d_among_3d_is_refused_but_a_thin_lesion_is_not(folder):
    write(folder / "scans/P2/mask.nii", ball() & (np.arange(10) == 5)[:, None, None])
    assert not checked(folder, FRAME, images={"ct": CT}).errors
    write_scans(folder, ["P3"], shape=(1, 10, 10))
    assert "9 patients have 3D, but these have 2D: 'P3'" in errors(checked(folder, FRAME, images={"ct": CT}))


def test_mixed_units_are_refused(folder, monkeypatch):
    read = cases.read_image

    def with_units(path, **options):
        return replace(read(path, **options), units="Bq/mL" if path.parent.name == "P7" else "SUV")

    monkeypatch.setattr(cases, "read_image", with_units)
    assert "Bq/mL: 'P7'" in errors(checked(folder, FRAME, images={"pet": CT | {"modality": "pet"}}))


@pytest.mark.parametrize(("scale", "width"), [(1e-5, 25), (3, 0.5)])
def test_collapsed_or_exploding_grey_levels_name_the_setting(folder, scale, width):
    write_scans(folder, FRAME.ID, scale)
    assert "bin_width" in errors(checked(folder, FRAME, images={"ct": CT}, features={"bin_width": width}))
    assert not checked(folder, FRAME, images={"ct": CT}, features={"bin_count": 32}).errors


def test_values_to_50000_in_narrow_bins_stop_the_study(folder):
    write_scans(folder, FRAME.ID, 200)
    assert "bins" in errors(checked(folder, FRAME, images={"ct": CT}, features={"bin_width": 0.5}))


def test_the_cache_extracts_only_what_changed(folder, extractions, monkeypatch):
    def extracted(**blocks):
        extractions.clear()
        table = checked(folder, FRAME, images={"ct": CT}, **blocks).require().table
        return len(extractions), table.values.tobytes()

    count, first = extracted()
    assert (count, extracted(recipe="aldosteronism")) == (10, (0, first))
    cut, altered, *_ = (path for path in (folder / "cache").rglob("*") if path.is_file())
    cut.write_bytes(cut.read_bytes()[:200])
    altered.write_bytes(altered.read_bytes().replace(b"0.", b"1.", 1))
    assert extracted() == (2, first)
    write(folder / "scans/P4/mask.nii", ball(2.5))
    assert extracted()[0] == 1
    assert extracted(features={"bin_width": 20})[0] == 10
    monkeypatch.setattr(measurement, "ENGINE_VERSION", "next")
    assert extracted()[0] == 10


def test_the_cache_forgets_only_what_has_long_been_unused(folder, extractions):
    checked(folder, FRAME, images={"ct": CT})
    for path in (folder / "cache").rglob("*"):
        os.utime(path, (0, 0))
    checked(folder, FRAME[:6], images={"ct": CT})
    extractions.clear()
    checked(folder, FRAME, images={"ct": CT})
    assert len(extractions) == 4


def test_a_pixel_size_never_overrides_a_scans_own(folder):
    assert "states its own voxel size" in errors(checked(folder, FRAME, images={"ct": CT | {"pixel_mm": 0.5}}))


def test_a_setting_with_no_effect_is_pointed_out(folder):
    (note,) = checked(folder, FRAME, images={"ct": CT}, features={"log_sigmas": [1.5]}).notes
    assert "log_sigmas has no effect without the log filter" in note.text


def test_an_unwritable_cache_is_no_error(folder):
    (folder / "cache").write_bytes(b"a file where the folder should be")
    assert not checked(folder, FRAME, images={"ct": CT}).errors


@pytest.mark.slow
def test_two_workers_measure_as_one_does(folder):
    alone = checked(folder, FRAME, images={"ct": CT})
    shutil.rmtree(folder / "cache")
    with Workers(2) as workers:
        together = check_study(alone.study, workers, stop_early=True)
    np.testing.assert_array_equal(together.require().table.values, alone.require().table.values)


def test_a_thumbnail_hangs_the_same_however_the_scan_is_stored():
    values = np.random.default_rng(0).normal(size=(9, 40, 40))
    inside = np.triu(np.ones((3, 7, 7), bool))
    geometry = Geometry((40, 40, 9), (1.0, 1.0, 3.0))
    upright = thumbnail(Image(values, geometry), Mask(inside, (2, 10, 12)))
    turned = replace(geometry, direction=(0.0, 1.0, 0.0, -1.0, 0.0, 0.0, 0.0, 0.0, 1.0))
    stored = [volume[:, ::-1].transpose(0, 2, 1) for volume in (values, inside)]
    other = thumbnail(Image(stored[0], turned), Mask(stored[1], (2, 12, 23)))
    np.testing.assert_array_equal(other.grey, upright.grey)
    np.testing.assert_array_equal(other.inside, upright.inside)
    assert upright.inside[25, 54] and not upright.inside[54, 25]
