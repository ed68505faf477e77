import csv
import json

import numpy as np
import pytest
import SimpleITK as sitk

from radstudy import InputError, extract
from radstudy.cli import main
from radstudy.imaging import batch
from radstudy.imaging.parameters import read_parameter_file
from tests.imaging.lesions import itk_pair, lesion


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A scan, its mask, a mask with two labels, and an empty one."""
    image, mask = itk_pair()
    two = sitk.Image(mask)
    two[:3, :3, :3] = 2
    for name, volume in {"扫描 1": image, "mask": mask, "two": two, "empty": mask * 0}.items():
        sitk.WriteImage(volume, tmp_path / "draft.nii.gz")
        (tmp_path / "draft.nii.gz").rename(tmp_path / f"{name}.nii.gz")
    monkeypatch.chdir(tmp_path)
    return tmp_path


PAIR = ("扫描 1.nii.gz", "mask.nii.gz")


def command(*arguments):
    with pytest.raises(SystemExit) as stop:
        main(["extract", *arguments])
    return 1 if isinstance(stop.value.code, str) else stop.value.code


def rows_of(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def test_paths_simpleitk_images_and_arrays_agree(folder):
    expected = extract(*itk_pair())
    assert extract(*lesion(), spacing=(0.8, 0.7, 2.1)) == expected
    assert extract(*PAIR) == pytest.approx(expected)
    with pytest.raises(InputError, match="give the voxel's size"):
        extract(*lesion())
    with pytest.raises(InputError, match="To resample"):
        extract(*PAIR, spacing=(1, 1, 1))


def test_each_format_holds_the_exact_values(folder, capsys):
    expected = {"Image": PAIR[0], "Mask": PAIR[1], **extract(*PAIR)}
    assert command(*PAIR, "--out", "a.csv") == command(*PAIR, "-o", "a.json") == command(*PAIR) == 0
    assert list(rows_of(folder / "a.csv")[0].items()) == [(name, str(value)) for name, value in expected.items()]
    assert json.loads((folder / "a.json").read_bytes()) == expected
    assert capsys.readouterr().out.splitlines() == [f"Case-1_{name}: {value}" for name, value in expected.items()]


def test_settings_lie_over_the_parameter_file(folder):
    (folder / "p.yaml").write_text("setting:\n  binCount: 8\n  label: 2\n  normalize: true\n", encoding="utf-8-sig")
    given = ("-s", "binWidth:0.2", "-s", "resampledPixelSpacing:1,1,1", "-s", "grow_mm:1", "-s", "resegmentRange:-1")
    assert command(PAIR[0], "two.nii.gz", "--param", "p.yaml", *given, "--out", "a.json") == 0
    ours = {"bin_width": 0.2, "spacing": 1, "grow_mm": 1, "keep_range": [-1], "normalise": True, "normalise_scale": 1}
    with pytest.warns(UserWarning, match="edge cuts off"):
        expected = extract(PAIR[0], "two.nii.gz", label=2, settings=ours, standard="pyradiomics")
    assert json.loads((folder / "a.json").read_bytes()).items() > expected.items()


def test_several_labels_give_a_row_each(folder):
    frame = extract(PAIR[0], "two.nii.gz", label=[2, 1])
    assert list(frame["Label"]) == ["2", "1"]
    assert list(frame["original_shape_VoxelVolume"] / (0.8 * 0.7 * 2.1)) == pytest.approx([27, lesion()[1].sum()])


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_bad_case_costs_only_its_own_row(folder, capsys, monkeypatch, jobs):
    monkeypatch.setattr(batch, "_TRIAL_SECONDS", 0)
    monkeypatch.setattr(batch, "_WORKER_START_SECONDS", 0)
    (folder / "lists").mkdir()
    masks = [("001", "empty", ""), ("002", "mask", ""), ("003", "gone", ""), ("004", "two", "1"), ("005", "two", "")]
    lines = [f"{case},../{PAIR[0]},../{mask}.nii.gz,{label}" for case, mask, label in masks]
    (folder / "lists/cases.csv").write_text("\n".join(["ID,Image,Mask,Label", *lines, "006,,,"]), encoding="utf-8")
    assert command("lists/cases.csv", "--out", "a.csv", "--jobs", str(jobs)) == 1
    rows, errors, expected = rows_of(folder / "a.csv"), capsys.readouterr().err, extract(*PAIR)
    assert [row["ID"] for row in rows] == ["001", "002", "003", "004", "005", "006"]
    assert list(rows[0]) == ["ID", "Image", "Mask", "Label", *expected]
    for row in rows:
        good = row["ID"] in ("002", "004")
        assert [row[name] for name in expected] == [str(value) if good else "" for value in expected.values()]
        assert (f"({row['ID']})" in errors) != good
    assert "4 of 6 cases failed" in errors


def test_a_volume_of_a_4d_image_is_chosen_by_flag_or_column(folder):
    image = sitk.ReadImage("mask.nii.gz", sitk.sitkInt16)
    sitk.WriteImage(sitk.JoinSeries([image * 7, image * 9]), "4d.nii.gz")
    assert command("4d.nii.gz", "mask.nii.gz", "--volume", "2", "--out", "a.csv") == 0
    assert rows_of(folder / "a.csv")[0]["original_firstorder_Mean"] == "9.0"
    text = "Image,Mask,Image_volume\n4d.nii.gz,mask.nii.gz,1\n4d.nii.gz,mask.nii.gz,\n"
    (folder / "cases.csv").write_text(text, encoding="utf-8")
    with pytest.warns(UserWarning, match="one grey level"):
        assert list(extract("cases.csv", volume=2)["original_firstorder_Mean"]) == [7, 9]


def test_an_input_is_never_overwritten(folder):
    (folder / "cases.csv").write_text(text := f"Image,Mask\n{','.join(PAIR)}\n", encoding="utf-8")
    assert command("cases.csv", "--out", "./cases.csv") == 1
    assert (folder / "cases.csv").read_text(encoding="utf-8") == text


def test_one_grey_level_is_reported_and_a_modality_avoids_it():
    values, inside = lesion(dtype="float32")
    with pytest.warns(UserWarning, match="one grey level"):
        extract(np.abs(values) / 1e5, inside, spacing=(1, 1, 1))
    assert extract(values / 1e5, inside, spacing=(1, 1, 1), modality="mr")["original_firstorder_Entropy"] > 3


def test_additional_info_adds_diagnostics():
    features = extract(*itk_pair(), param={"setting": {"additionalInfo": True}})
    assert features["diagnostics_Mask-original_VoxelNum"] == lesion()[1].sum()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("setting: {binwidth: 5}", "setting 'binwidth' is not supported. Did you mean 'binWidth'"),
        ("setting: {gradientUseSpacing: false}", "'gradientUseSpacing' is only supported as True"),
        ("setting: {interpolator: sitkLabelGaussian}", "interpolator 'sitkLabelGaussian' is not supported"),
        ("setting: {binWidth: -1}", "binWidth"),
        ("setting: {label: 2}", "sets label to 2"),
        ("imageType: {LBP3D: {}}", "image type 'LBP3D' is not supported"),
        ("imageType: {LoG: {}}", "LoG needs its widths"),
        ("imageType: {Wavelet: {force2D: true}}", "Wavelet setting 'force2D' is not supported"),
        ("imageType: {Wavelet: {wavelet: coif99}}", "'coif99' is not a wavelet"),
        ("featureClass: {glcm: [Contrat]}", "Did you mean 'Contrast'"),
        ("featureClass: {firstOrder: }", "Did you mean 'firstorder'"),
        ("voxelSetting: {kernelRadius: 2}", "section 'voxelSetting' is not supported"),
        ("setting: [1", "not valid YAML"),
        ("just words", "must hold names with their values"),
    ],
)
def test_what_is_not_supported_is_refused_by_name(tmp_path, text, message):
    (path := tmp_path / "p.yaml").write_text(text, encoding="utf-8")
    with pytest.raises(InputError, match=f"p.yaml.*{message}"):
        read_parameter_file(path)


def test_json_and_yaml_files_agree(tmp_path):
    (tmp_path / "p.json").write_text('{"setting": {"binWidth": 1e-3, "resampledPixelSpacing": null}}', encoding="utf-8")
    (tmp_path / "p.yaml").write_text("setting:\n  binWidth: 1e-3\n  resampledPixelSpacing:\n", encoding="utf-16")
    chosen = read_parameter_file(tmp_path / "p.json")
    assert chosen == read_parameter_file(tmp_path / "p.yaml")
    assert (chosen.standard, chosen.bin_width) == ("pyradiomics", 0.001)
