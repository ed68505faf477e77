"""Time feature extraction beside PyRadiomics, in one run.

python benchmarks/extraction.py PEER_PYTHON WORKLOADS DATA [--parts targets real process batch compile]

Times are CPU seconds on one thread, the best of several, except where whole processes are timed by the clock.
"""

import argparse
import csv
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

from pyradiomics_peer import FILTERED, PLAIN, Peer, read_cropped, with_settings
from threadpoolctl import threadpool_limits

from radstudy import extract

SIZES = ("small", "medium", "large")
TARGETS = {  # multiples of PyRadiomics' speed: twice those of the fastest other package
    ("plain", "cropped"): (15, 16, 35),
    ("plain", "files"): (10, 10, 15),
    ("filtered", "cropped"): (13, 12, 12),
    ("filtered", "files"): (12, 10, 10),
}
PARAMETERS = {"plain": PLAIN, "filtered": FILTERED}
RADSTUDY = (sys.executable, "-m", "radstudy", "extract")


def best(measure, seconds, least=2):
    """The least of the times that `measure` returns within a budget."""
    times = []
    while len(times) < least or sum(times) < seconds:
        times.append(measure())
    return min(times)


def cpu_seconds(work):
    start = time.process_time()
    work()
    return time.process_time() - start


def compare(peer, image, mask, parameters, cropped=False):
    """Seconds for PyRadiomics, and for our pyradiomics and default standards."""
    pair = read_cropped(image, mask) if cropped else (image, mask)
    theirs = best(lambda: peer.extract(image, mask, parameters, cropped)["seconds"], 2, least=1)
    ours = [
        best(partial(cpu_seconds, partial(extract, *pair, param=parameters, standard=standard)), 0.7, least=3)
        for standard in ("pyradiomics", "default")
    ]
    return theirs, *ours


def row(name, theirs, ours, default, target=None):
    verdict = "" if target is None else f"{target}{'' if theirs / ours >= target else ', MISSED'}"
    times = f"{theirs * 1e3:,.0f} | {ours * 1e3:,.1f}"
    print(f"| {name} | {times} | {theirs / ours:.1f} | {verdict} | {default / ours:.2f} |", flush=True)


def header():
    print("\n| Case | PyRadiomics, ms | radstudy, ms | Times as fast | Target | default / pyradiomics |")
    print("|---|---|---|---|---|---|")


def workload(arguments, size):
    return [arguments.workloads / f"{size}_{kind}.nii.gz" for kind in ("image", "mask")]


def targets(arguments, peer, folder):
    header()
    for (kind, given), multiples in TARGETS.items():
        for size, target in zip(SIZES, multiples, strict=True):
            times = compare(peer, *workload(arguments, size), PARAMETERS[kind], given == "cropped")
            row(f"{kind}, {given}, {size}", *times, target)


def real(arguments, peer, folder):
    """Cases of other kinds than the workloads, from their files."""
    cohorts = arguments.data / "cohorts"
    nodule = [cohorts / "lidc_nodules/LIDC-IDRI-0005" / name for name in ("ct.nii.gz", "mask.nii.gz")]
    mr, pet = (
        [cohorts / f"sts_sarcoma/STS_002/{scan}_{kind}.nii.gz" for kind in ("image", "mask")]
        for scan in ("MR_T1", "PET")
    )
    picture = [cohorts / "breast_us_2d" / kind / "case001.png" for kind in ("images", "masks")]
    header()
    for kind, parameters in PARAMETERS.items():
        in_plane = {"resampledPixelSpacing": [1.3, 1.3]} if kind == "filtered" else {}
        for name, pair, settings in (
            ("nodule of 197 voxels", nodule, {}),
            ("MR, normalised", mr, {"normalize": True, "normalizeScale": 100, "binWidth": 5}),
            ("MR, 256 grey levels", mr, {"binCount": 256}),
            ("PET", pet, {"binWidth": 0.25}),
            ("2D ultrasound", picture, {"label": 255, **in_plane}),
        ):
            row(f"{kind}, {name}", *compare(peer, *pair, with_settings(parameters, **settings)))


def clock_seconds(*command, **environment):
    start = time.perf_counter()
    subprocess.run(list(map(str, command)), check=True, capture_output=True, env=os.environ | environment)
    return time.perf_counter() - start


def peak_megabytes(*command):
    """Through a fresh parent, since the peak is kept over all of a process's children. Not on Windows."""
    script = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True, capture_output=True);"
        "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    peak = int(subprocess.check_output([sys.executable, "-c", script, *map(str, command)]))
    return peak / 1e6 if sys.platform == "darwin" else peak * 1024 / 1e6


def process(arguments, peer, folder):
    small, out = workload(arguments, "small"), ("--format", "csv", "--out", folder / "features.csv")
    theirs = best(partial(clock_seconds, arguments.peer.with_name("pyradiomics"), *small, *out), 0, least=3)
    ours = best(partial(clock_seconds, *RADSTUDY, *small, *out), 0, least=3)
    print(f"\nWhole process, small case: pyradiomics {theirs:.2f} s, radstudy {ours:.2f} s")
    print(f"radstudy --help: {best(partial(clock_seconds, *RADSTUDY[:-1], '--help'), 0, least=5):.2f} s")
    for standard in ("pyradiomics", "default") if sys.platform != "win32" else ():
        options = ("--param", folder / "filtered.json", "--standard", standard, *out)
        first, later = (peak_megabytes(*RADSTUDY, *workload(arguments, "large"), *options) for _ in range(2))
        print(f"Peak memory, large filtered case, {standard} standard: {later:.0f} MB ({first:.0f} on the first run)")


def batch(arguments, peer, folder):
    cases = [[path.absolute() for path in workload(arguments, size)] for size in SIZES] * 30
    with (folder / "cases.csv").open("w", encoding="utf-8", newline="") as file:
        csv.writer(file).writerows([("Image", "Mask"), *cases])
    command = (*RADSTUDY, folder / "cases.csv", "--param", folder / "filtered.json", "--out", folder / "batch.csv")
    one, two = (clock_seconds(*command, "--jobs", jobs) for jobs in (1, 2))
    print(f"\nBatch of {len(cases)} filtered cases: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f} times")


def compile(arguments, peer, folder):
    script = "from radstudy.imaging.extraction import compile_kernels; compile_kernels()"
    seconds = clock_seconds(sys.executable, "-c", script, NUMBA_CACHE_DIR=str(folder / "empty cache"))
    print(f"\nFirst compile of the extractor: {seconds:.1f} s")


def main():
    parts = {part.__name__: part for part in (targets, real, process, batch, compile)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peer", type=Path, help="the Python that has PyRadiomics 3.0.1")
    parser.add_argument("workloads", type=Path, help="the folder of the small, medium and large cases")
    parser.add_argument("data", type=Path, help="the folder of public data")
    parser.add_argument("--parts", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    os.environ |= dict.fromkeys(
        ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "ITK_GLOBAL_DEFAULT_NUMBER_OF_THREADS"), "1"
    )
    warnings.simplefilter("ignore", UserWarning)
    peer = Peer(arguments.peer)
    with tempfile.TemporaryDirectory() as name, threadpool_limits(1):
        # Both programs get compiled Python files, as after an ordinary install.
        os.environ |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(Path(name, "bytecode"))}
        Path(name, "filtered.json").write_text(json.dumps(FILTERED), encoding="utf-8")
        for part in arguments.parts:
            parts[part](arguments, peer, Path(name))


if __name__ == "__main__":
    main()
