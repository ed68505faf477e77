"""Times reading beside SimpleITK, in CPU time on one thread.

python benchmarks/reading.py SLICE.dcm [--pairs FOLDER] [--crops FOLDER]
"""

import argparse
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
import pydicom
import SimpleITK
from pydicom.uid import generate_uid

from radstudy.io.images import read_image
from radstudy.io.masks import read_pair

SLICES = 300


def write_series(template: Path, folder: Path) -> None:
    """Repeat a real slice, with its whole header, along its normal."""
    dataset = pydicom.dcmread(template)
    normal = np.cross(*np.reshape(np.array(dataset.ImageOrientationPatient, float), (2, 3)))
    first = np.array(dataset.ImagePositionPatient, float)
    for name, z in enumerate(np.random.default_rng(0).permutation(SLICES).tolist()):
        dataset.SOPInstanceUID = dataset.file_meta.MediaStorageSOPInstanceUID = generate_uid()
        dataset.InstanceNumber = z + 1
        dataset.ImagePositionPatient = [f"{x:.4f}" for x in first + 1.25 * z * normal]
        dataset.save_as(folder / f"{name:04}.dcm")


def itk_series(folder: Path) -> SimpleITK.Image:
    return SimpleITK.ReadImage(SimpleITK.ImageSeriesReader.GetGDCMSeriesFileNames(folder))


def our_pairs(pairs: list[tuple[Path, Path]]) -> None:
    for pair in pairs:
        read_pair(*pair)


def itk_pairs(pairs: list[tuple[Path, Path]]) -> None:
    for pair in pairs:
        for path in pair:
            SimpleITK.ReadImage(path)


def compare(case: str, ours, theirs, what, repeats: int) -> None:
    best = [np.inf, np.inf]
    for _ in range(repeats):
        for side, read in enumerate((partial(ours, what), partial(theirs, what))):
            start = time.process_time()
            read()
            best[side] = min(best[side], time.process_time() - start)
    print(f"| {case} | {best[0] * 1000:.0f} | {best[1] * 1000:.0f} | {best[1] / best[0]:.1f} |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("slices", type=Path, nargs="+", help="DICOM slices, each repeated into a series of 300")
    parser.add_argument("--pairs", type=Path, help="a folder of NAME_image.nii.gz and NAME_mask.nii.gz")
    parser.add_argument("--crops", type=Path, help="a folder of patients, each with ct.nii.gz and mask.nii.gz")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    SimpleITK.ProcessObject.SetGlobalDefaultNumberOfThreads(1)
    print("| Case | radstudy, ms | SimpleITK, ms | Times as fast |\n|---|---|---|---|")
    for template in arguments.slices:
        with tempfile.TemporaryDirectory() as name:
            folder = Path(name)
            write_series(template, folder)
            values = read_image(folder).values
            np.testing.assert_array_equal(values, SimpleITK.GetArrayFromImage(itk_series(folder)))
            syntax = pydicom.dcmread(template).file_meta.TransferSyntaxUID.name
            case = f"DICOM, {' × '.join(map(str, values.shape[::-1]))}, {syntax}"
            compare(case, read_image, itk_series, folder, arguments.repeats)
    for image in sorted(arguments.pairs.glob("*_image.nii.gz")) if arguments.pairs else ():
        pair = (image, image.with_name(image.name.replace("_image", "_mask")))
        compare(f"{image.name} and its mask", our_pairs, itk_pairs, [pair], arguments.repeats)
    if arguments.crops:
        pairs = [(image, image.with_name("mask.nii.gz")) for image in arguments.crops.glob("*/ct.nii.gz")]
        compare(f"{len(pairs)} small pairs", our_pairs, itk_pairs, pairs, arguments.repeats)


if __name__ == "__main__":
    main()
