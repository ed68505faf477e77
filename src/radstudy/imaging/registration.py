"""Carries a mask from one sequence to another of the same patient, by rigid registration."""

from dataclasses import replace

import numpy as np
import SimpleITK as sitk
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

from radstudy.base.errors import InputError
from radstudy.imaging.itk import to_itk
from radstudy.imaging.separable import widened
from radstudy.io.alignment import Region, align, corners
from radstudy.io.volume import Geometry, Image, Mask

_SURROUNDINGS = 50  # mm around the region that are matched: anatomy farther off may have moved on its own
_SEARCH = 30  # mm more of the target, in which they are sought
_BLURS = (3.0, 1.5, 0.0)  # mm, from coarse to fine
_SAMPLES = 20_000
_MOST_DEGREES = 30

# A match is trusted when moving it this far, in any direction, loses this share of the mutual information.
_NUDGE = 5  # mm
_LEAST_LOSS = 0.05
_LEAST_INFORMATION = 0.1  # nats; unrelated images give about 0.03


def carry_mask(mask: Mask, source_image: Image, target_image: Image) -> Mask:
    """The region on the target's grid. The same inputs always give the same result."""
    failure = f"{target_image.source} could not be registered to {source_image.source}"
    if source_image.is_2d or target_image.is_2d:
        raise InputError(f"{failure}: registration needs 3D images. Draw a mask on each.")
    source, target = source_image.geometry, target_image.geometry
    region = source.part(mask.start, mask.inside.shape)
    centre = _centre(region)
    # The headers' positions are right within one examination; between two, the middles are the better guess.
    for shift in (np.zeros(3), _centre(target) - _centre(source)):
        if motion := _match(source_image, target_image, region, shift):
            break
    else:
        raise InputError(
            f"{failure}: no position makes them match. Check that both show the same part of the same patient, "
            "or draw a mask on each."
        )
    rotation = np.reshape(motion.GetMatrix(), (3, 3))
    direction = tuple((rotation @ np.reshape(source.direction, (3, 3))).ravel().tolist())
    moved = replace(source, origin=motion.TransformPoint(source.origin), direction=direction)
    carried = align(Region(mask.inside, mask.start, moved), target_image, f"{mask.source}, after registration,")
    distance = np.linalg.norm(motion.TransformPoint(centre.tolist()) - centre)
    note = f"The mask was carried over by rigid registration ({distance:.1f} mm, {_degrees(motion):.1f} degrees)."
    return replace(carried, source=mask.source, notes=(note,))


def _match(source: Image, target: Image, region: Geometry, shift: NDArray) -> sitk.Euler3DTransform | None:
    """The motion from source to target that is found from this first shift, if it can be trusted."""
    fixed = _around(source, corners(region), _SURROUNDINGS)
    moving = _around(target, corners(region) + shift, _SURROUNDINGS + _SEARCH)
    if fixed is None or moving is None:
        return None
    motion = sitk.Euler3DTransform(_centre(region).tolist(), 0, 0, 0, shift.tolist())
    try:
        for blur in _BLURS:
            pair = _blurred(fixed, blur), _blurred(moving, blur)
            method = _method(motion, fixed.values.size)
            method.SetOptimizerAsRegularStepGradientDescent(max(blur, 0.5), 0.01, 200, gradientMagnitudeTolerance=1e-9)
            method.SetOptimizerScalesFromPhysicalShift()
            method.Execute(*pair)
        trusted = _degrees(motion) <= _MOST_DEGREES and _is_peak(motion, *pair)
    except RuntimeError:  # how ITK says that the images have drifted apart
        return None
    return motion if trusted else None


def _method(motion: sitk.Euler3DTransform, voxels: int) -> sitk.ImageRegistrationMethod:
    method = sitk.ImageRegistrationMethod()
    method.SetNumberOfThreads(1)  # threads would add up the histogram in a varying order
    method.SetNumberOfWorkUnits(1)
    method.SetMetricAsMattesMutualInformation(32)
    method.SetMetricSamplingStrategy(method.RANDOM)
    method.SetMetricSamplingPercentage(min(_SAMPLES / voxels, 1), seed=1)
    method.MetricUseFixedImageGradientFilterOff()
    method.MetricUseMovingImageGradientFilterOff()
    method.SetInterpolator(sitk.sitkLinear)
    method.SetInitialTransform(motion, inPlace=True)
    return method


def _is_peak(motion: sitk.Euler3DTransform, fixed: sitk.Image, moving: sitk.Image) -> bool:
    def information(nudge: NDArray) -> float:
        nudged = sitk.Euler3DTransform(motion)
        nudged.SetTranslation((motion.GetTranslation() + nudge).tolist())
        return -_method(nudged, fixed.GetNumberOfPixels()).MetricEvaluate(fixed, moving)

    best = information(np.zeros(3))
    nearby = max(information(nudge) for nudge in _NUDGE * np.vstack([np.eye(3), -np.eye(3)]))
    return best >= _LEAST_INFORMATION and nearby <= best * (1 - _LEAST_LOSS)


def _around(image: Image, points: NDArray, margin: float) -> Image | None:
    """The part within the margin of the points, with gaps and extreme values tamed. None if it shows nothing."""
    grid = image.geometry
    indices = np.linalg.solve(grid.affine[:3, :3], (points - grid.origin).T)[::-1]
    box = tuple(slice(int(along.min()), int(along.max()) + 1) for along in indices)
    box = widened(box, [int(margin / step) for step in grid.spacing[::-1]], grid.shape)
    if any(side.stop - side.start < 2 for side in box):
        return None
    values = image.values[box].astype(np.float32)
    finite = values[np.isfinite(values)]
    low, high = np.percentile(finite, (0.1, 99.9)) if finite.size else (0, 0)
    if low == high:
        return None
    scaled = np.nan_to_num(np.clip((values - low) / (high - low), 0, 1)).astype(np.float32)
    return Image(scaled, grid.part(tuple(side.start for side in box), values.shape))


def _blurred(image: Image, millimetres: float) -> sitk.Image:
    sigmas = millimetres / np.array(image.geometry.spacing[::-1])
    return to_itk(gaussian_filter(image.values, sigmas, truncate=3), image.geometry)


def _centre(grid: Geometry) -> NDArray:
    return corners(grid).mean(axis=0)


def _degrees(motion: sitk.Euler3DTransform) -> float:
    cosine = (np.trace(np.reshape(motion.GetMatrix(), (3, 3))) - 1) / 2
    return float(np.degrees(np.arccos(min(cosine, 1))))
