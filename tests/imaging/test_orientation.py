import numpy as np
import pytest
import SimpleITK as sitk

from radstudy.imaging.extraction import extract_region
from radstudy.imaging.settings import settings_for
from radstudy.io.masks import from_memory
from radstudy.synthetic.scene import Scene

FILTERS = {"filters": ["original", "wavelet", "log", "gradient"], "glcm_by_direction": [1]}


def features(order, settings):
    """Of one slightly tilted scan, stored in this order."""
    scene = Scene((27, 24, 15), (0.7, 0.8, 1.7), np.random.default_rng(0))
    lump = scene.lump(6, centre=(1, -2, 1))
    pair = []
    for volume in (scene.image(scene.fat(), (lump, 40 * scene.texture(3)), noise=10), scene.outline(lump)):
        image = sitk.GetImageFromArray(volume.values)
        image.SetSpacing(scene.spacing)
        image.SetDirection(sitk.VersorTransform((1, 0, 0), 0.2).GetMatrix())
        pair.append(sitk.DICOMOrient(image, order))
    return extract_region(*from_memory(*pair), settings).features


@pytest.mark.parametrize("modality", ["ct", "mr"])
@pytest.mark.parametrize("order", ["LAS", "RAI", "PIL", "ASR", "RSP"])
def test_a_study_gets_the_same_features_however_the_scan_is_stored(modality, order):
    settings = settings_for(modality, FILTERS)
    assert features(order, settings) == pytest.approx(features("LPS", settings), rel=1e-9)


def test_the_largest_slice_is_the_same_in_a_reversed_scan():
    settings = settings_for("ct", FILTERS, {"largest_slice": True})
    assert features("RAI", settings) == pytest.approx(features("LPS", settings), rel=1e-9)


@pytest.mark.parametrize("override", [{"reorient": False}, {"standard": "pyradiomics"}])
def test_otherwise_the_stored_order_counts_as_in_pyradiomics(override):
    settings = settings_for("ct", override)
    assert features("RAI", settings) != pytest.approx(features("LPS", settings), rel=1e-3)
