from dataclasses import replace

import highdicom
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib.path import Path as Polygon
from pydicom.sr.codedict import codes

from radstudy.base.errors import InputError
from radstudy.io.dicom.polygons import fill_outlines
from radstudy.io.images import read_image
from radstudy.io.masks import check_mask, read_mask
from radstudy.io.volume import Geometry, Image
from tests.io import synthetic_scans as scans
from tests.io.synthetic_scans import OBLIQUE, STRAIGHT, lesion, noise, rectangle, rtstruct, seg, whole, write

IMAGE = Image(noise(), OBLIQUE, series=scans.SERIES, frame=scans.FRAME_OF_REFERENCE)


@pytest.fixture
def read(tmp_path):
    def written_and_read(dataset, label=None, image=IMAGE):
        mask = read_mask(write(tmp_path / "outlines.dcm", dataset), image, label)
        return whole(mask, image), " ".join(mask.notes)

    return written_and_read


def boxes(*places, shape=OBLIQUE.shape):
    inside = np.zeros(shape, bool)
    for place in places:
        inside[place] = True
    return inside


@given(st.integers(0, 10_000))
def test_a_polygon_holds_the_centres_inside_it(seed):
    points = np.random.default_rng(seed).uniform(0, 19, (7, 2))
    expected = Polygon(points).contains_points(np.argwhere(np.ones((20, 20)))[:, ::-1]).reshape(20, 20)
    np.testing.assert_array_equal(fill_outlines([points], (20, 20), exclusive=False), expected)


@pytest.mark.parametrize("image", [IMAGE, Image(noise(), OBLIQUE)], ids=["its series", "converted"])
def test_holes_and_islands_stay(read, image):
    island, outer, hole = rectangle(3, (6, 8), (6, 8)), rectangle(3, (1, 13), (1, 13)), rectangle(3, (4, 10), (4, 10))
    others = [rectangle(3, (1, 4), (15, 19)), rectangle(4, (2, 5), (2, 9))]
    inside, notes = read(rtstruct({"GTV": [island, outer, hole, *others]}, OBLIQUE), image=image)
    ring = boxes(np.s_[3, 1:13, 1:13]) & ~boxes(np.s_[3, 4:10, 4:10])
    np.testing.assert_array_equal(inside, ring | boxes(np.s_[3, 6:8, 6:8], np.s_[3, 1:4, 15:19], np.s_[4, 2:5, 2:9]))
    assert not notes


def test_a_keyhole_outline_has_a_hole(read):
    outer, inner = rectangle(3, (1, 13), (1, 13)), rectangle(3, (4, 10), (4, 10))
    inside, _ = read(rtstruct({"GTV": [np.vstack([outer, outer[:1], inner[:1], inner[::-1]])]}, OBLIQUE))
    np.testing.assert_array_equal(inside, boxes(np.s_[3, 1:13, 1:13]) & ~boxes(np.s_[3, 4:10, 4:10]))


def test_overlapping_or_repeated_outlines_join_unless_the_file_says_otherwise(read):
    outlines = [rectangle(3, (1, 8), (1, 8)), rectangle(3, (5, 11), (5, 11))]
    first, second = boxes(np.s_[3, 1:8, 1:8]), boxes(np.s_[3, 5:11, 5:11])
    repeated = [*outlines, outlines[0][::-1]]
    np.testing.assert_array_equal(read(rtstruct({"GTV": repeated}, OBLIQUE))[0], first | second)
    np.testing.assert_array_equal(
        read(rtstruct({"GTV": outlines}, OBLIQUE, kind="CLOSEDPLANAR_XOR"))[0], first ^ second
    )


def test_structures_by_name_or_number(read, tmp_path):
    structures = {"Body": [rectangle(3, (1, 15), (1, 19))], "肿瘤": [rectangle(3, (4, 8), (4, 8))]}
    dataset = rtstruct(structures | {"Marker": [np.ones((1, 3))], "Unused": []}, OBLIQUE)
    for label in ("肿瘤", 20):
        np.testing.assert_array_equal(read(dataset, label)[0], boxes(np.s_[3, 4:8, 4:8]))
    np.testing.assert_array_equal(read(dataset, "body+肿瘤")[0], boxes(np.s_[3, 1:15, 1:19]))
    with pytest.raises(InputError, match="holds 2 regions: 10 'Body', 20 '肿瘤'"):
        check_mask(tmp_path)


@pytest.mark.parametrize("image", [IMAGE, Image(noise(), OBLIQUE)], ids=["its series", "converted"])
def test_slices_without_an_outline_stay_empty(read, image):
    outlines = [rectangle(z, (2, 6), (2, 6)) for z in ((2, 4, 6) if image.series else (2, 3, 6))]
    inside, notes = read(rtstruct({"GTV": outlines}, OBLIQUE), image=image)
    assert inside.sum() == 3 * 16 and "no outline on 2 slices" in notes


def test_outlines_from_thicker_slices_fill_a_finer_image(read):
    fine = Image(noise((36, 16, 20)), Geometry((20, 16, 36), (0.75, 0.5, 2.5 / 3), STRAIGHT.origin), series="1.9")
    inside, notes = read(rtstruct({"GTV": [rectangle(z, (2, 6), (2, 6)) for z in (2, 3)]}), image=fine)
    np.testing.assert_array_equal(inside, boxes(np.s_[5:11, 2:6, 2:6], shape=(36, 16, 20)))
    assert "resampled" in notes and "another series" in notes


def test_outlines_oblique_to_the_image_keep_their_volume_and_place(read):
    grid = Geometry((80, 80, 80), (0.5, 0.5, 0.5), (-25.0, 5.0, 20.0))
    dataset = rtstruct({"GTV": [rectangle(z, (2, 14), (2, 14)) for z in range(2, 6)]}, OBLIQUE)
    inside, _ = read(dataset, image=Image(np.zeros(grid.shape), grid))
    assert inside.sum() * 0.5**3 == pytest.approx(12 * 12 * 4 * np.prod(OBLIQUE.spacing), rel=0.02)
    centre = grid.affine @ (*np.argwhere(inside).mean(axis=0)[::-1], 1)
    np.testing.assert_allclose(centre, OBLIQUE.affine @ (7.5, 7.5, 3.5, 1), atol=0.125)


def test_sagittal_outlines_on_an_axial_series(read):
    outlines = [rectangle(x, (2, 5), (3, 9))[:, [2, 0, 1]] for x in (6, 7)]
    np.testing.assert_array_equal(read(rtstruct({"GTV": outlines}, OBLIQUE))[0], boxes(np.s_[2:5, 3:9, 6:8]))


def test_outlines_beyond_the_image_are_refused(read):
    with pytest.raises(InputError, match=r"partly .* outside"):
        read(rtstruct({"GTV": [rectangle(z, (2, 6), (2, 6)) for z in (11, 12)]}, OBLIQUE))


def test_outlines_of_another_scan_are_refused(read):
    with pytest.raises(InputError, match="drawn on another scan"):
        read(rtstruct({"GTV": [rectangle(3, (2, 6), (2, 6))]}, OBLIQUE, series="1.8", frame="1.9"))


def test_outlines_given_as_the_image(tmp_path):
    with pytest.raises(InputError, match=r"RTSTRUCT, but no image.*swapped"):
        read_image(write(tmp_path / "x.dcm", rtstruct({"GTV": [rectangle(3, (2, 6), (2, 6))]})))


def test_a_series_given_as_the_mask(tmp_path):
    with pytest.raises(InputError, match="This looks like an image"):
        read_mask(scans.write_folder(tmp_path / "ct", scans.slices(geometry=OBLIQUE)), IMAGE)
    mask = read_mask(scans.write_folder(tmp_path / "marks", scans.slices(lesion(), OBLIQUE)), IMAGE)
    np.testing.assert_array_equal(whole(mask, IMAGE), lesion())


def test_overlapping_segments_whose_frames_start_inside_a_byte(read):
    grid = replace(OBLIQUE, size=(15, 11, 12))
    segments = {"Tumour": lesion()[:, :11, :15], "Islands": boxes(np.s_[1:10:4, 2:6, 5:9], shape=grid.shape)}
    for name, expected in segments.items():
        inside, notes = read(seg(segments, grid), name)
        np.testing.assert_array_equal(inside, np.pad(expected, ((0, 0), (0, 5), (0, 5))))
        assert not notes
    with pytest.raises(InputError, match="2 regions: 1 'Tumour', 2 'Islands'"):
        read(seg(segments, grid))


def test_a_fractional_segment_is_cut_at_one_half(read):
    fractions = np.where(lesion(), 60, np.roll(lesion(), 2, axis=1) * 40)
    inside, notes = read(seg({"GTV": fractions}, OBLIQUE, SegmentationType="FRACTIONAL", MaximumFractionalValue=100))
    np.testing.assert_array_equal(inside, lesion())
    assert "one half" in notes


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", ["BINARY", "FRACTIONAL", "LABELMAP"])
def test_segments_written_by_highdicom(read, kind):
    patient = dict.fromkeys(["PatientID", "PatientName", "PatientBirthDate", "PatientSex", "AccessionNumber"], "")
    study = dict.fromkeys(["StudyID", "StudyDate", "StudyTime"], "") | {"StudyInstanceUID": "1.2"}
    values = lesion() + 2 * boxes(np.s_[7:11:3, 2:6, 5:9]).astype(np.uint8)
    described = [
        highdicom.seg.SegmentDescription(number, name, codes.SCT.Tissue, codes.SCT.Tissue, "MANUAL")
        for number, name in enumerate(["Tumour", "Nodes"], 1)
    ]
    sources = scans.slices(geometry=OBLIQUE, **patient, **study)
    dataset = highdicom.seg.Segmentation(sources, values, kind, described, "1.5", 1, "1.6", 1, "-", "-", "-", "-")
    np.testing.assert_array_equal(read(dataset, "nodes")[0], values == 2)
