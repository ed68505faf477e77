"""Compare radstudy's features with PyRadiomics' on real cohorts.

python benchmarks/agreement.py PEER_PYTHON WORKLOADS DATA --cache FOLDER
"""

import argparse
import json
import warnings
from pathlib import Path

import numpy as np
from pyradiomics_peer import FILTERED, PLAIN, Peer, with_settings

from radstudy import extract
from radstudy.io.images import read_image

TOLERANCE = 1e-6


def cohorts(data, workloads):
    """Name, parameters, and (name, image, mask) for each case. PyRadiomics is slow, so some sets are samples."""

    def pairs(images, mask_of):
        return [(f"{image.parent.name}-{image.name}", image, mask_of(image)) for image in sorted(images)]

    def twins(folder, pattern, mask="mask"):
        return pairs(folder.glob(pattern), lambda image: image.with_name(image.name.replace("image", mask)))

    ct = pairs(data.glob("cohorts/lidc_nodules/*/ct.nii.gz"), lambda image: image.with_name("mask.nii.gz"))
    mr = twins(data / "cohorts/sts_sarcoma", "*/MR_T1_image.nii.gz")
    pet = twins(data / "cohorts/sts_sarcoma", "*/PET_image.nii.gz")
    pictures = pairs(data.glob("cohorts/breast_us_2d/images/*"), lambda image: image.parents[1] / "masks" / image.name)
    baseline = twins(data / "reference/pyradiomics_baseline", "*_image.nrrd", "label")
    smallest_mr, smallest_pet = (sorted(cases, key=lambda case: case[1].stat().st_size) for cases in (mr, pet))
    two_slices = [case for case in ct if len(read_image(case[1]).values) == 2]
    return [
        ("CT nodules, plain", PLAIN, ct),
        ("PyRadiomics' test images, plain", PLAIN, baseline),
        ("PET, plain", with_settings(PLAIN, binWidth=0.25), pet),
        ("MR, plain", PLAIN, smallest_mr[:30:3]),
        ("2D ultrasound, plain", with_settings(PLAIN, label=255), pictures[::4]),
        ("Workloads, filtered", FILTERED, twins(workloads, "*_image.nii.gz")),
        ("CT nodules, filtered", FILTERED, [case for case in ct if case not in two_slices]),
        ("CT nodules cropped to two slices, filtered", FILTERED, two_slices),
        ("MR, filtered", FILTERED, smallest_mr[:8:2]),
        ("MR, normalised, filtered", with_settings(FILTERED, normalize=True, normalizeScale=100), smallest_mr[1:6:2]),
        ("PET, filtered", with_settings(FILTERED, binWidth=0.25), smallest_pet[:12:2]),
        (
            "2D ultrasound, filtered",
            with_settings(FILTERED, label=255, resampledPixelSpacing=[1.3, 1.3]),
            pictures[::12],
        ),
    ]


def reference(peer, cache, key, image, mask, parameters):
    path = cache / f"{key}.json"
    if not path.exists():
        path.write_text(json.dumps(peer.extract(image, mask, parameters)), encoding="utf-8")
    return json.loads(path.read_text(encoding="utf-8"))


def differing(ours, theirs):
    """Relative, except around 0, where PyRadiomics leaves rounding noise such as an entropy of -3e-16."""
    return [
        name
        for name, value in theirs.items()
        if not (name in ours and np.isclose(ours[name], value, rtol=TOLERANCE, atol=1e-12, equal_nan=True))
    ]


def explain(peer, name, image, mask, parameters, theirs, misses):
    """On an image of two slices ITK's spline reads outside its memory, so PyRadiomics disagrees with itself."""
    reruns = [peer.extract(image, mask, parameters).get("features", {}) for _ in range(5)]
    unstable = {feature for rerun in reruns for feature in differing(rerun, theirs)}
    return (
        f"{name}, {len(read_image(image).values)} slices: {len(misses)} values differ, such as {misses[0]}. "
        f"In five more runs, PyRadiomics differs from itself in {len(unstable.intersection(misses))} of them."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", help="the Python that has PyRadiomics 3.0.1")
    parser.add_argument("workloads", type=Path, help="the folder of the small, medium and large cases")
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--cache", type=Path, required=True, help="a folder that keeps PyRadiomics' values")
    arguments = parser.parse_args()
    arguments.cache.mkdir(parents=True, exist_ok=True)
    warnings.simplefilter("ignore", UserWarning)
    peer, remarks = Peer(arguments.peer), []
    print("| Cohort | Cases | Values | Within 1e-6 |\n|---|---|---|---|")
    for cohort, parameters, cases in cohorts(arguments.data, arguments.workloads):
        values = matched = 0
        for name, image, mask in cases:
            theirs = reference(peer, arguments.cache, f"{cohort} {name}", image, mask, parameters)["features"]
            ours = extract(image, mask, param=parameters)
            if list(ours) != list(theirs):
                remarks.append(f"{name}: the columns or their order differ.")
            if misses := differing(ours, theirs):
                remarks.append(explain(peer, name, image, mask, parameters, theirs, misses))
            values, matched = values + len(theirs), matched + len(theirs) - len(misses)
        print(f"| {cohort} | {len(cases)} | {values:,} | {matched:,} |", flush=True)
    print("", *remarks, sep="\n")


if __name__ == "__main__":
    main()
