"""Small synthetic studies on disk, and the command line in a new process."""

import subprocess
import sys

import numpy as np
import pandas as pd

from radstudy.api.analysis import analyse
from radstudy.base import seeds
from radstudy.base.workers import Workers
from radstudy.io.images import write_nifti
from radstudy.study.file import load_study
from radstudy.synthetic.scene import Scene

COMMAND = [sys.executable, "-m", "radstudy"]

PATIENTS = """
synthetic = true
[patients]
table = "patients.csv"
id = "ID"
outcome = "Outcome"
positive = "yes"
clinical = ["Age", "Sex", "K+"]
batch = "Scanner"
[holdout.external]
column = "Centre"
values = ["B"]
"""
TABLE = """
[tables.exported]
table = "features.csv"
id = "ID"
"""
IMAGES = """
[images.ct]
modality = "ct"
image = "scans/{ID}/ct.nii.gz"
mask = "scans/{ID}/first.nii.gz"
repeats = { second = "scans/{ID}/second.nii.gz" }
"""
ONE_REPEAT = '[validation]\nmethod = "cv"\nfolds = 4\nrepeats = 1\n'


def command(*arguments, status=0, **options):
    done = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, **options)
    assert done.returncode == status, done.stderr
    assert "Traceback" not in done.stderr
    return done


def analysed(study, jobs=1):
    with Workers(jobs) as workers:
        return analyse(load_study(study), workers)


def patients(count, seed=0):
    """The last quarter come from centre B."""
    random, case = np.random.default_rng(seed), np.arange(count) % 2
    return pd.DataFrame(
        {
            "ID": [f"SYN{row:03}" for row in range(count)],
            "Outcome": np.where(case, "yes", "no"),
            "Centre": np.where(np.arange(count) < 0.75 * count, "A", "B"),
            "Scanner": random.choice(["north", "south"], count),
            "Age": random.normal(50 + 9 * case, 10).round(),
            "Sex": random.choice(["female", "male"], count),
            "K+": np.where(random.random(count) < 0.1, np.nan, random.normal(4 - 0.5 * case, 0.5).round(2)),
        }
    )


def table_study(folder, count=80, features=30, signal=1.0, head="", tail=ONE_REPEAT):
    table = patients(count)
    values = np.random.default_rng(1).normal(size=(count, features))
    values[:, :3] += signal * (table["Outcome"] == "yes").to_numpy()[:, None]
    exported = pd.DataFrame(values, index=table["ID"], columns=[f"f{j}" for j in range(features)])
    folder.mkdir(parents=True, exist_ok=True)
    exported.to_csv(folder / "features.csv")
    return _write(folder, table, head + PATIENTS + TABLE + tail)


def image_study(folder, count=48, head="", tail=ONE_REPEAT):
    table = patients(count)
    for name, outcome in zip(table["ID"], table["Outcome"], strict=True):
        write_scans(folder / "scans" / name, outcome == "yes", seeds.stream(0, name))
    return _write(folder, table, head + PATIENTS + IMAGES + tail)


def write_scans(folder, case, random, spacing=(1.0, 1.0, 1.5)):
    scene = Scene((24, 24, 16), spacing, random)
    lump = scene.lump(random.uniform(5, 7) + 1.2 * case)
    volumes = {
        "ct": scene.image(scene.fat(), (lump, random.normal(30 + 30 * case, 12) + 25 * scene.texture(3)), noise=10),
        "first": scene.outline(lump),
        "second": scene.outline(lump),
    }
    folder.mkdir(parents=True, exist_ok=True)
    for stem, volume in volumes.items():
        write_nifti(volume.values, volume.geometry, folder / f"{stem}.nii.gz")


def _write(folder, table, study):
    table.to_csv(folder / "patients.csv", index=False)
    (folder / "study.toml").write_text(study, encoding="utf-8")
    return folder / "study.toml"


def files_in(folder):
    paths = (path for path in folder.rglob("*") if path.is_file() and ".radstudy" not in path.parts)
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
