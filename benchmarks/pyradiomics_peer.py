"""PyRadiomics as a peer. It needs its own Python, so it runs as a child that answers one JSON request a line."""

import json
import subprocess
import sys
import time

MARGIN = 12  # voxels left around the region in the "cropped" workloads

PLAIN = {"setting": {"binWidth": 25, "additionalInfo": False}, "imageType": {"Original": {}}}
FILTERED = {
    "setting": {**PLAIN["setting"], "resampledPixelSpacing": [1, 1, 1], "interpolator": "sitkBSpline"},
    "imageType": {
        "Original": {},
        "Wavelet": {},
        "LoG": {"sigma": [2.0, 3.0]},
        **{name: {} for name in ("Square", "SquareRoot", "Logarithm", "Exponential", "Gradient")},
    },
}


def with_settings(parameters, **settings):
    return {**parameters, "setting": {**parameters["setting"], **settings}}


class Peer:
    def __init__(self, python):
        self._child = subprocess.Popen(
            [python, __file__], stdin=subprocess.PIPE, stdout=subprocess.PIPE, encoding="utf-8"
        )

    def extract(self, image, mask, parameters, cropped=False):
        """{"features", "seconds" of CPU}, or {"refused": why}."""
        request = {"image": str(image), "mask": str(mask), "parameters": parameters, "cropped": cropped}
        print(json.dumps(request), file=self._child.stdin, flush=True)
        return json.loads(self._child.stdout.readline())


def read_cropped(image_path, mask_path):
    """The pair as SimpleITK images, cut to the region's box and a margin."""
    import SimpleITK as sitk

    image, mask = sitk.ReadImage(str(image_path)), sitk.ReadImage(str(mask_path))
    indices = sitk.GetArrayViewFromImage(mask).nonzero()[::-1]
    box = tuple(slice(max(int(along.min()) - MARGIN, 0), int(along.max()) + MARGIN + 1) for along in indices)
    return image[box], mask[box]


def _answer(image, mask, parameters, cropped):
    from radiomics.featureextractor import RadiomicsFeatureExtractor

    extractor = RadiomicsFeatureExtractor(parameters)
    pair = read_cropped(image, mask) if cropped else (image, mask)
    start = time.process_time()
    try:
        features = extractor.execute(*pair)
    except ValueError as error:
        return {"refused": str(error)}
    seconds = time.process_time() - start
    return {"features": {name: float(value.real) for name, value in features.items()}, "seconds": seconds}


if __name__ == "__main__":
    import radiomics

    radiomics.setVerbosity(60)
    for line in sys.stdin:
        print(json.dumps(_answer(**json.loads(line))), flush=True)
