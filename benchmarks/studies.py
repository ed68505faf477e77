"""Whole studies by the clock, on every core, and the same work by PyRadiomics and R.

python benchmarks/studies.py PEER_PYTHON SCRIPT.R DATA [--parts interfaces demo selection filtered]

The peers use one core, as they do for their users. Their times are scaled up from a sample: every eighth patient for
PyRadiomics, and --r-iterations of the 1,000 for R.
"""

import argparse
import json
import shutil
import tempfile
import time
from pathlib import Path

import pandas as pd
from processes import RADSTUDY, cost
from pyradiomics_peer import FILTERED, Peer
from selection import run_r

import radstudy

LIDC = """
[patients]
table = "patients.csv"
id = "patient_id"
outcome = "malignant"
positive = 1
clinical = ["subtlety", "sphericity", "margin", "lobulation", "spiculation", "texture"]
[holdout.test]
fraction = 0.3
[images.ct]
modality = "ct"
image = "{patient_id}/ct.nii.gz"
mask = "{patient_id}/mask.nii.gz"
"""
SELECTION = """
recipe = "aldosteronism"
patients = { table = "120x100.csv", outcome = "y", positive = 1 }
tables.features = { table = "120x100.csv", columns = ["*"] }
"""
FILTERED_STUDIES = {
    "default": "",
    "aldosteronism, one repeat of validation": 'recipe = "aldosteronism"\nvalidation.repeats = 1',
    "aldosteronism": 'recipe = "aldosteronism"',
}


def write_study(folder, text):
    (folder / "study.toml").write_text(text, encoding="utf-8")
    return folder / "study.toml"


def lidc(given, folder):
    return Path(shutil.copytree(given.data / "cohorts/lidc_nodules", folder / "lidc", copy_function=shutil.copyfile))


def r_seconds(given, table, folder):
    return run_r(given.script, table, given.r_iterations, folder)["seconds"] * 1000 / given.r_iterations


def interfaces(given, folder):
    cohort = lidc(given, folder)
    study = write_study(cohort, LIDC + 'repeats = { reader1 = "{patient_id}/reader1.nii.gz" }')
    model, table, one = cohort / "results/models/combined.json", cohort / "patients.csv", cohort / "LIDC-IDRI-0001"
    values = pd.read_csv(table).iloc[0].to_dict()
    files = {"ct": one / "ct.nii.gz"}, {"ct": one / "mask.nii.gz"}
    typed = [part for pair in values.items() for part in ("--set", "{}={}".format(*pair))]
    calls = {
        "init": (
            ["init", table, "--out", folder / "a.toml"],
            lambda: radstudy.init(table, folder / f"{time.time()}.toml"),
        ),
        "check": (["check", study], lambda: radstudy.check(study)),
        "run": (["run", study], lambda: radstudy.run(study, folder / "again")),
        "predict, 323 patients": (["predict", model, table], lambda: radstudy.predict(model, table)),
        "predict, one patient": (
            ["predict", model, "--image", f"ct={files[0]['ct']}", "--mask", f"ct={files[1]['ct']}", *typed],
            lambda: radstudy.load_model(model).predict_one(*files, values),
        ),
        "evaluate": (
            ["evaluate", model, table, "--out", folder / "tested"],
            lambda: radstudy.evaluate(model, table, folder / "tested"),
        ),
    }
    for name, (arguments, call) in calls.items():
        process = cost(*RADSTUDY, *arguments)
        call()
        start = time.perf_counter()
        call()
        print(f"{name}: command line {process}; Python, second call {time.perf_counter() - start:.2f} s", flush=True)
    print(pd.read_csv(cohort / "results/tables/performance.csv").iloc[:, :7].round(3).to_string(index=False))


def demo(given, folder):
    for state in ("with nothing compiled", "once compiled"):
        print(f"demo, {state}: {cost(*RADSTUDY, 'demo', '--out', folder / 'demo', NUMBA_CACHE_DIR=folder / 'numba')}")


def selection(given, folder):
    table = Path(shutil.copyfile(given.data / "tables/selection/120x100.csv", folder / "120x100.csv"))
    ours, theirs = cost(*RADSTUDY, "run", write_study(folder, SELECTION)), r_seconds(given, table, folder)
    print(f"aldosteronism on 120 × 100: {ours}; R's selection alone {theirs:.0f} s; share {ours.seconds / theirs:.2f}")


def filtered(given, folder):
    cohort = lidc(given, folder)
    (cohort / "filtered.json").write_text(json.dumps(FILTERED), encoding="utf-8")
    ours = {}
    for name, choice in FILTERED_STUDIES.items():
        ours[name] = cost(*RADSTUDY, "run", write_study(cohort, f'{choice}{LIDC}parameters = "filtered.json"'))
    features = pd.read_csv(cohort / "results/features.csv", index_col="id").filter(like="ct_")
    peer, sample = Peer(given.peer), features.index[::8]
    times = [peer.extract(cohort / name / "ct.nii.gz", cohort / name / "mask.nii.gz", FILTERED) for name in sample]
    extraction = sum(answer["seconds"] for answer in times) * len(features) / len(sample)
    training = pd.read_csv(cohort / "results/predictions.csv").query("cohort == 'training' and model == 'radiomic'")
    table = features.loc[training["id"]].fillna(features.median()).copy()  # R takes no gap; two thin images lack LoG
    table.assign(y=training["outcome"].to_numpy()).to_csv(folder / "training.csv", index=False)
    selecting = r_seconds(given, folder / "training.csv", folder)
    print(f"lidc_nodules, {features.shape[1]} features: PyRadiomics {extraction:.0f} s and R {selecting:.0f} s")
    for name, spent in ours.items():
        print(f"{name}: {spent}; {(extraction + selecting) / spent.seconds:.1f} times as fast")


PARTS = {part.__name__: part for part in (interfaces, demo, selection, filtered)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("peer", "script", "data"):
        parser.add_argument(name, type=Path)
    parser.add_argument("--parts", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--r-iterations", type=int, default=10)
    given = parser.parse_args()
    for part in given.parts:
        with tempfile.TemporaryDirectory() as name:
            PARTS[part](given, Path(name))
