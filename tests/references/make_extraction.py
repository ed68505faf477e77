"""Write extraction.json. Run from the project's root, with a Python that has PyRadiomics 3.0.1:

python -m tests.references.make_extraction
"""

import copy
import json
from pathlib import Path

import radiomics
from radiomics.featureextractor import RadiomicsFeatureExtractor

from tests.imaging.lesions import itk_pair

# Between them, these notice a changed value, voxel, bin or neighbour. The formulas have references of their own.
FEW = {"firstorder": ["Mean", "Energy"], "glcm": ["Contrast"], "gldm": ["DependenceEntropy"]}
SHAPE = {"shape": ["VoxelVolume", "MeshVolume"]}
POINTWISE = {name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential")}
EVERY = {"Original": {}, "Wavelet": {}, "LoG": {"sigma": [1, 2.5]}, **POINTWISE, "Gradient": {}}
FINE = {"resampledPixelSpacing": [1, 1, 1]}
TIGHT = {"shape": (5, 15, 16), "radii": (3, 8, 9)}
PICTURE = {"shape": (31, 36), "radii": (9, 12)}


def case(scan, setting, types=None, classes=None):
    parameters = {"setting": setting | {"additionalInfo": False}, "imageType": types or {"Original": {}}}
    return {"scan": scan, "parameters": parameters | {"featureClass": classes or FEW | SHAPE}}


CASES = {
    "defaults": {"scan": {}, "parameters": {"setting": {"additionalInfo": False}}},
    "filters on the whole image": case({}, {}, EVERY),
    "filters after resampling": case({}, FINE, EVERY),
    "float32, tight and tilted": case(TIGHT | {"dtype": "float32", "tilt": 0.3}, FINE | {"binWidth": 1}, EVERY),
    "pre-cropped": case({}, {"preCrop": True, "padDistance": 2}, {"LoG": {"sigma": [2.0]}, "Square": {}}),
    "matching spacing": case({"spacing": (1, 1, 1)}, FINE, {"LoG": {"sigma": [3.0]}}),
    "too thin for LoG": case(TIGHT, {}, {"LoG": {"sigma": [1.0, 9.0]}}),
    "samples on old voxels": case({"spacing": (1, 1, 3)}, FINE),
    "samples between old voxels": case({"spacing": (0.5, 0.75, 2.5)}, FINE),
    "tilted, between old voxels": case({"spacing": (0.5, 0.75, 2.5), "tilt": 0.2}, FINE),
    "spline beyond uint8": case({"dtype": "uint8"}, {"resampledPixelSpacing": [0.6, 0.6, 0]}),
    "one slice thick": case({"radii": (0.6, 8, 9), "centre": (6, 15, 15)}, FINE),
    "normalised": case({}, FINE | {"normalize": True, "normalizeScale": 100, "removeOutliers": 2}, POINTWISE),
    "normalised to 1": case({}, {"normalize": True, "binCount": 16, "voxelArrayShift": 3}),
    "range": case({}, {"resegmentRange": [0, 150]}),
    "lower bound, with shape": case({}, {"resegmentRange": [20], "resegmentShape": True}),
    "relative": case({}, {"resegmentRange": [0.1, 0.8], "resegmentMode": "relative"}),
    "sigma": case({}, FINE | {"resegmentRange": [-1, 2], "resegmentMode": "sigma"}),
    "deep wavelet": case(TIGHT, {}, {"Wavelet": {"wavelet": "db3", "level": 2, "start_level": 1}}),
    "width for one filter": case({}, {}, {"Gradient": {"binWidth": 3}, "Original": {}}),
    "in-plane": case({}, {"force2D": True, "force2Ddimension": 1}, {"Wavelet": {"wavelet": "haar"}}),
    "texture": case({}, {"distances": [1, 2], "weightingNorm": "euclidean", "gldm_a": 1, "symmetricalGLCM": False}),
    "picture": case(PICTURE, {"resampledPixelSpacing": [1.1, 1.1]}, EVERY, FEW | SHAPE | {"shape2D": []}),
    "picture with force2D": case(PICTURE, {"force2D": True}, {"Original": {}, "Wavelet": {}}),
    "volume of one slice": case({"shape": (1, 30, 33)}, {"force2D": True}, EVERY, FEW | SHAPE | {"shape2D": []}),
} | {
    name: case(TIGHT, FINE | {"interpolator": name})
    for name in ("sitkNearestNeighbor", "sitkLinear", "sitkGaussian", "sitkLanczosWindowedSinc")
}

if __name__ == "__main__":
    radiomics.setVerbosity(60)
    lines = []
    for name, given in CASES.items():
        features = RadiomicsFeatureExtractor(copy.deepcopy(given["parameters"])).execute(*itk_pair(**given["scan"]))
        rounded = {key: float(f"{float(value):.10g}") for key, value in features.items()}
        lines.append(f"{json.dumps(name)}: {json.dumps(given | {'features': rounded})}")
    Path(__file__).with_name("extraction.json").write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
