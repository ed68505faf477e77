import csv
import json
import weakref

import numpy as np
import pytest
import SimpleITK as sitk

from radstudy import InputError, extract
from radstudy.cli import main
from radstudy.imaging import batch, extraction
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


@pytest.mark.parametrize("out", ["two.nii.gz", "features.xlsx", "."])
def test_out_is_no_scan_workbook_or_folder(folder, out):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert command(*PAIR, "--out", out) == 1
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_replacing_an_earlier_output_is_said(folder, capsys):
    for replaced in (False, True):
        assert command(*PAIR, "--out", "a.csv") == 0
        assert ("a.csv was replaced" in capsys.readouterr().err) == replaced
    assert len(rows_of(folder / "a.csv")) == 1


def test_a_batch_file_as_windows_and_pandas_write_it(folder):
    (folder / "lists").mkdir()
    lines = ["Image;Mask;Label;Label_channel", f'..\\{PAIR[0]};"""{folder / "two.nii.gz"}""";1.0;0']
    (folder / "lists/cases.csv").write_bytes("\r\n".join(lines).encode("utf-8-sig"))
    assert extract("lists/cases.csv").iloc[0, 4:].to_dict() == extract(*PAIR)


def test_the_notes_of_reading_and_measuring_are_shown(folder, capsys):
    mask = sitk.ReadImage("two.nii.gz") > 0
    mask.SetOrigin(np.add(mask.GetOrigin(), 0.2))
    sitk.WriteImage(mask, "shifted.nii.gz")
    assert command(PAIR[0], "shifted.nii.gz") == 0
    notes = capsys.readouterr().err
    assert "lies on another grid" in notes
    assert "2 separate pieces" in notes


def test_the_whole_image_is_freed_before_the_filters_run(folder, monkeypatch):
    images, alive = [], []
    prepare, shape = extraction.prepare, extraction._shape
    monkeypatch.setattr(extraction, "prepare", lambda *a: images.append(weakref.ref(a[0].values)) or prepare(*a))
    monkeypatch.setattr(extraction, "_shape", lambda *a: alive.append(images[-1]() is not None) or shape(*a))
    extract(*PAIR, settings={"spacing": 1}, standard="pyradiomics")
    assert alive == [False]


def test_settings_and_labels_as_python_code_holds_them(folder):
    typed = {"resampledPixelSpacing": np.ones(3), "interpolator": sitk.sitkBSpline, "binCount": np.int64(8)}
    assert extract(*PAIR, settings=typed) == extract(*PAIR, settings={"spacing": 1, "bin_count": 8})
    assert list(extract(PAIR[0], "two.nii.gz", label=np.array([1, 2]))["Label"]) == ["1", "2"]
    with pytest.raises(InputError, match=r"two\.nii\.gz"):
        extract(PAIR[0], "two.nii.gz", label=np.int64(3))


@pytest.mark.parametrize(
    ("parameters", "note"),
    [({"shape2D": None}, "shape2D needs force_2d"), ({"shape": ["Sphericity"]}, "no 3D shape")],
)
def test_shape_is_never_left_out_silently(parameters, note):
    pair = itk_pair() if "shape2D" in parameters else itk_pair(shape=(31, 36), radii=(9, 12))
    with pytest.warns(UserWarning, match=note):
        assert len(extract(*pair, param={"featureClass": parameters | {"ngtdm": None}})) == 5
    with pytest.raises(InputError, match=f"give no feature.*{note}"):
        extract(*pair, param={"featureClass": parameters})


def test_a_setting_without_effect_is_named(folder, capsys):
    assert command(*PAIR, "-s", "sigma:3", "-s", "normalise_clip:2") == 0
    assert capsys.readouterr().err.splitlines() == [
        "Note: The settings: sigma has no effect without the log filter.",
        "Note: The settings: normalise_clip has no effect without normalisation.",
    ]


def test_one_grey_level_is_reported_and_a_modality_avoids_it():
    values, inside = lesion(dtype="float32")
    with pytest.warns(UserWarning, match="one grey level"):
        extract(np.abs(values) / 1e5, inside, spacing=(1, 1, 1))
    assert extract(values / 1e5, inside, spacing=(1, 1, 1), modality="mr")["original_firstorder_Entropy"] > 3


def test_additional_info_adds_diagnostics():
    features = extract(*itk_pair(), param={"setting": {"additionalInfo": True}})
    assert features["diagnostics_Mask-original_VoxelNum"] == lesion()[1].sum()
