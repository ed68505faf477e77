"""Write families.json: PyRadiomics 3.0.1's features for small synthetic regions. Run with PyRadiomics' Python."""

import json
from pathlib import Path

import numpy as np

# name: (shape [z, y, x], share of voxels in the region, stored type, SD of the values, PyRadiomics' settings)
CASES = {
    "integer": ((7, 8, 9), 0.7, "int16", 60, {}),
    "float32": ((6, 9, 7), 0.8, "float32", 60, {"binWidth": 7.3, "voxelArrayShift": 1000}),
    "float32 in 10 bins": ((5, 6, 7), 0.8, "float32", 60, {"binCount": 10}),
    "256 bins": ((8, 9, 10), 0.9, "float64", 60, {"binCount": 256}),
    "large": ((14, 24, 30), 0.9, "int16", 20, {}),
    "long zones": ((12, 20, 22), 1.0, "float64", 8, {}),
    "flat": ((4, 5, 6), 0.8, "int16", 0, {}),
    "flat in 8 bins": ((4, 5, 6), 0.8, "int16", 0, {"binCount": 8}),
    "scattered": ((6, 7, 8), 0.12, "int16", 40, {}),
    "one slice": ((1, 14, 15), 0.7, "int16", 40, {}),
    "2D picture": ((1, 14, 15), 0.7, "uint8", 30, {"force2D": True}),
    "2D coronal": ((9, 1, 11), 0.7, "int16", 40, {"force2D": True, "force2Ddimension": 1}),
    "2D sagittal": ((9, 11, 1), 0.7, "int16", 40, {"force2D": True, "force2Ddimension": 2}),
    "slice by slice": ((5, 8, 9), 0.7, "int16", 40, {"force2D": True, "force2Ddimension": 1}),
    "distances": ((4, 8, 9), 0.8, "int16", 40, {"distances": [1, 4]}),
    "distance 2 alone": ((6, 8, 9), 0.8, "int16", 40, {"distances": [2], "gldm_a": 2}),
    "many levels and neighbours": ((6, 7, 8), 0.9, "float64", 10, {"binWidth": 0.1, "distances": [1, 2, 3]}),
    "asymmetric": ((6, 7, 8), 0.8, "int16", 40, {"symmetricalGLCM": False}),
    **{
        norm: ((6, 7, 8), 0.8, "int16", 40, {"weightingNorm": norm})
        for norm in ("manhattan", "euclidean", "infinity", "no_weighting")
    },
}
SPACING = (0.7, 0.9, 1.3)


def synthetic_case(name):
    """Values, region and settings. RandomState gives the same numbers in every version of NumPy."""
    shape, share, stored_as, sd, settings = CASES[name]
    random = np.random.RandomState(list(name.encode()))
    noise = random.normal(size=shape)
    values = 130 + sd * (noise + np.roll(noise, 1, axis=2) + np.roll(noise, 1, axis=1)) / np.sqrt(3)
    return values.astype(stored_as), random.random_sample(shape) < share, settings


def pyradiomics_features(values, inside, settings):
    import SimpleITK as sitk
    from radiomics import featureextractor, getFeatureClasses

    image, mask = (sitk.GetImageFromArray(np.pad(array, 1)) for array in (values, inside.astype(np.uint8)))
    image.SetSpacing(SPACING)
    mask.SetSpacing(SPACING)
    extractor = featureextractor.RadiomicsFeatureExtractor(additionalInfo=False, **settings)
    features = extractor.execute(image, mask)

    classes = ["shape", "firstorder"] + (["shape2D"] if settings.get("force2D") and 1 in inside.shape else [])
    extractor.disableAllFeatures()
    extractor.enableFeaturesByName(**{name: list(getFeatureClasses()[name].getFeatureNames()) for name in classes})
    features.update(extractor.execute(image, mask))  # adds 2D shape and the optional features
    return {name.removeprefix("original_"): float(f"{np.real(value):.10g}") for name, value in features.items()}


if __name__ == "__main__":
    found = {name: pyradiomics_features(*synthetic_case(name)) for name in CASES}
    columns = list(dict.fromkeys(column for features in found.values() for column in features))
    rows = {"columns": columns} | {name: [features.get(c) for c in columns] for name, features in found.items()}
    lines = ",\n".join(f"{json.dumps(name)}: {json.dumps(row)}" for name, row in rows.items())
    Path(__file__).with_name("families.json").write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
