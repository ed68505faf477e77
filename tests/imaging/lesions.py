"""Seeded synthetic scans with a lesion. PyRadiomics' Python imports this too, so it needs only NumPy and SimpleITK."""

import numpy as np
import SimpleITK as sitk


def lesion(shape=(14, 30, 33), radii=(4, 8, 9), dtype="int16", seed=0, centre=None):
    """Values and a lumpy region, indexed [z, y, x]."""
    random = np.random.RandomState(seed)
    centre = centre or [(length - 1) / 2 for length in shape]
    distance = np.sqrt(sum(((at - mid) / r) ** 2 for at, mid, r in zip(np.indices(shape), centre, radii, strict=True)))
    values = 60 * random.standard_normal(shape) + 200 * np.exp(-(distance**2)) - 40
    if np.dtype(dtype).kind == "u":
        values = np.clip(values + 60, 0, 255)
    return values.astype(dtype), distance + 0.1 * random.random_sample(shape) < 1


def itk_pair(spacing=(0.8, 0.7, 2.1), tilt=0.0, **options):
    images = []
    for array in lesion(**options):
        image = sitk.GetImageFromArray(array.astype(np.uint8) if array.dtype == bool else array)
        image.SetSpacing(spacing[: array.ndim])
        image.SetOrigin((-101.3, 40.7, -333.1)[: array.ndim])
        if tilt:
            image.SetDirection(sitk.VersorTransform((1, 2, 3), tilt).GetMatrix())
        images.append(image)
    return images
