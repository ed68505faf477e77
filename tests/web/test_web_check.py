import base64
import io
import re
from dataclasses import replace

import numpy as np
import PIL.Image
import pytest

from radstudy.io.images import write_nifti
from radstudy.io.masks import from_memory
from radstudy.study.file import load_study
from radstudy.web.stacks import hang
from tests.io.synthetic_scans import STRAIGHT, itk_image, lesion, noise
from tests.web.sites import STUDY, errors_in, scan


def picture_in(svg):
    return np.array(PIL.Image.open(io.BytesIO(base64.b64decode(re.search(r"base64,([^\"]+)", svg)[1]))))


def filled(path, shape):
    """The pixels that a path encloses: those with an odd number of upright edges to their left."""
    edges = np.zeros((shape[0], shape[1] + 1), int)
    for x, y in re.findall(r"M(\d+) (\d+)v1", path):
        edges[int(y), int(x)] = 1
    return edges.cumsum(axis=1)[:, :-1] % 2


def test_problems_are_listed_by_patient_until_the_patient_is_excluded(site):
    (site.root / "scans/P03/ct.nii.gz").write_bytes(b"cut short")
    write_nifti(0 * lesion(), STRAIGHT, site.root / "scans/P04/mask.nii.gz")
    site.post("check")
    page = site.finish("check")
    assert "errors must be put right" in page and re.findall(r'data-patient="(\w+)"', page)[:2] == ["P03", "P04"]
    assert "sandbox" in site.get("check/outlines").headers["content-security-policy"]
    assert list(site.root.glob(".radstudy/web/cache/features/*/*"))
    page = site.post("check/exclude", data={"patient": "P03", "reason": "<i>damaged</i>"}).text
    assert 'data-patient="P03"' not in page and "changed since this check" in page
    assert "&lt;i&gt;damaged" in page and "<i>" not in page
    viewer = site.get("viewer?patient=P04&block=ct").text
    assert "Slice" in viewer and "P04/mask.nii.gz" in viewer  # the image shows although its mask is at fault


def test_an_exclusion_needs_a_reason_and_can_be_undone(site):
    answer = site.post("check/exclude", data={"patient": "P05", "reason": " "})
    assert errors_in(answer.text).keys() == {"reason"} and 'value="P05" selected' in answer.text
    reasons = {"P05": 'motion "artefact"', "P06": "伪影", "P07": "x"}
    for patient, reason in reasons.items():
        site.post("check/exclude", data={"patient": patient, "reason": reason})
    assert load_study(site.root / "study.toml").patients.exclude == reasons
    assert "Slice" in site.get("viewer?patient=P05&block=ct").text
    for patient in ("P06", "P07", "P05"):
        site.post("check/include", data={"patient": patient})
    assert (site.root / "study.toml").read_text(encoding="utf-8") == STUDY


def test_a_slice_has_the_chosen_window_and_exactly_its_outlines(site):
    key = re.search(r'name="key" value="(\w+)"', site.get("viewer?patient=P01&block=ct").text)[1]
    svg = site.get(f"slice?key={key}&index=2&level=100&width=50&outline=0&outline=1").text
    np.testing.assert_allclose(picture_in(svg), 255 * np.clip((scan(1)[2] - 75) / 50, 0, 1), atol=0.51)
    repeat, main = re.findall(r'<path d="([^"]*)"', svg)
    np.testing.assert_array_equal(filled(main, (16, 20)), lesion()[2])
    np.testing.assert_array_equal(filled(repeat, (16, 20)), np.roll(lesion(), 1, 2)[2])
    assert 'viewBox="0 0 15 8"' in svg  # in millimetres, so that nothing is stretched
    assert "M" not in "".join(
        re.findall(r'<path d="([^"]*)"', site.get(f"slice?key={key}&index=9&level=0&width=1&outline=0").text)
    )
    assert site.get(f"slice?key={key}&index=12&level=0&width=1").status_code == 404


@pytest.mark.parametrize("order", ["RAS", "LPI", "ASL", "IRP", "PLS"])
def test_a_scan_hangs_the_same_however_it_is_stored(order):
    import SimpleITK as sitk

    image, mask = from_memory(*(sitk.DICOMOrient(itk_image(values), order) for values in (noise(), lesion())))
    stack = hang(image, {"main": mask})
    assert (stack.sides, stack.pixel) == ("RLAP", (0.5, 0.75))
    np.testing.assert_array_equal(stack.values, noise())
    for index in range(12):
        np.testing.assert_array_equal(filled(stack.outlines[0].path(index), (16, 20)), lesion()[index])


def test_sagittal_slices_stay_sagittal_and_pictures_get_no_sides():
    sagittal = replace(STRAIGHT, direction=(0.0, 0.0, 1.0, 1.0, 0.0, 0.0, 0.0, 1.0, 0.0))
    image, _ = from_memory(itk_image(noise(), sagittal), itk_image(lesion(), sagittal))
    assert hang(image, {}).sides == "APSI"
    picture, mask = from_memory(noise()[0], lesion()[2], spacing=(1, 1))
    assert hang(picture, {"main": mask}).sides == ""
    np.testing.assert_array_equal(hang(picture, {"main": mask}).values[0], noise()[0])
