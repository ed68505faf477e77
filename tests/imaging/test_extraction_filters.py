"""The default standard's preprocessing and filters, against SciPy, PyWavelets and SimpleITK."""

import numpy as np
import pytest
import pywt
import SimpleITK as sitk
from scipy import ndimage

from radstudy.imaging.columns import ALL_AXES
from radstudy.imaging.filters import filters_for
from radstudy.imaging.interpolation import interpolator
from radstudy.imaging.itk import INTERPOLATORS, to_itk
from radstudy.imaging.preparation import prepare
from radstudy.imaging.settings import FeatureSettings
from radstudy.io.masks import from_memory
from tests.imaging.lesions import lesion
from tests.imaging.measuring import measure

VALUES, INSIDE = lesion((32, 48, 48), dtype="float64")
IMAGE, MASK = from_memory(VALUES, INSIDE, spacing=(0.8, 0.7, 2.1))


def derived(**options):
    settings = FeatureSettings(**options)
    (kind,) = filters_for(settings, ALL_AXES).values()
    return dict(kind.images(prepare(IMAGE, MASK, settings, [kind]).scene, kind.names))


@pytest.mark.parametrize("wavelet", ["haar", "coif1", "bior2.2", "sym4"])
def test_two_wavelet_levels_equal_the_stationary_transform(wavelet):
    second, first = pywt.swtn(VALUES, wavelet, 2, axes=(2, 1, 0))
    images = derived(filters="wavelet", wavelet=wavelet, wavelet_levels=2)
    assert len(images) == 15
    for name, values in images.items():
        level, band = name.split("-")
        expected = (first if level == "wavelet" else second)[band.replace("L", "a").replace("H", "d")]
        np.testing.assert_allclose(values, expected[MASK.box], atol=1e-6)


def test_log_equals_itks_on_the_whole_image():
    expected = sitk.LaplacianRecursiveGaussian(to_itk(VALUES, IMAGE.geometry), 3, normalizeAcrossScale=True)
    expected = sitk.GetArrayFromImage(expected)[MASK.box]
    values = derived(filters="log", log_sigmas=3)["log-sigma-3-mm-3D"]
    np.testing.assert_allclose(values, expected, atol=0.002 * np.abs(expected).max())


def test_the_window_comes_before_normalisation_and_denoising():
    windowed = np.clip(VALUES, -110, 190)
    normalised = np.clip((windowed - windowed.mean()) / windowed.std(ddof=1), -2, 2) * 100
    expected = ndimage.gaussian_filter(normalised, 1.5 / np.array([2.1, 0.7, 0.8]), mode="mirror")
    images = derived(window_level=40, window_width=300, normalise=True, normalise_clip=2, denoise_mm=1.5)
    np.testing.assert_allclose(images["original"], expected[MASK.box], atol=1e-7)


@pytest.mark.parametrize("length", [2, 3, 7, 150])
@pytest.mark.parametrize(("method", "order", "mode"), [("bspline", 3, "mirror"), ("linear", 1, "nearest")])
def test_interpolation_equals_scipys(method, order, mode, length):
    line, positions = VALUES.ravel()[:length], np.linspace(-0.4, length - 0.6, 2 * length + 1)
    along = interpolator(method, positions, length)
    expected = ndimage.map_coordinates(line, [positions], order=order, mode=mode)
    np.testing.assert_allclose(along.apply(line[None, None, along.reads], 2).ravel(), expected, atol=1e-9)


@pytest.mark.parametrize("method", INTERPOLATORS)
def test_interpolators_weigh_as_itks_but_keep_the_mean(method):
    impulse = np.zeros((1, 41))
    impulse[0, 20] = 1
    shift = sitk.TranslationTransform(2, (0.3, 0))
    theirs = sitk.Resample(sitk.GetImageFromArray(impulse), shift, getattr(sitk, INTERPOLATORS[method]))
    expected = sitk.GetArrayFromImage(theirs)[0]
    ours = interpolator(method, np.arange(41) + 0.3, 41).apply(impulse[None], 2).ravel()
    np.testing.assert_allclose(ours, expected / expected.sum(), atol=1e-4)


def test_resampling_equals_pyradiomics_where_its_faults_do_not_show():
    options = {"spacing": 1.13, "families": ["firstorder", "glcm", "shape_VoxelVolume"]}
    expected = measure(VALUES, INSIDE, standard="pyradiomics", **options).features
    assert measure(VALUES, INSIDE, **options).features == pytest.approx(expected, rel=1e-8)
