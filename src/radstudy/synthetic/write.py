"""Writes a synthetic cohort as users keep a real one: scans in folders, a spreadsheet and a study file."""

from functools import partial
from importlib import import_module, resources
from pathlib import Path

import pandas as pd
import tomlkit

from radstudy.base import seeds
from radstudy.base.errors import InputError, suggestion
from radstudy.base.results_folder import replacing
from radstudy.base.workers import Workers
from radstudy.io.images import write_nifti
from radstudy.io.tables import write_csv

COHORTS = {
    "aldosteronism": "aldosteronism",
    "adenoma": "adenoma",
    "bone-density": "bone_density",
    "pituitary": "pituitary",
    "renal": "renal",
    "default": "aldosteronism",
}
"""The cohort on which each recipe is shown."""

_PACKAGE = "radstudy.synthetic.cohorts"
_SEED = 1


def write_cohort(recipe: str, folder: Path, workers: Workers) -> Path:
    """Write the demo of `recipe` into `folder`, and return its study file."""
    if recipe not in COHORTS:
        raise InputError(f"There is no demo of the recipe '{recipe}'. {suggestion(recipe, COHORTS)}")
    study = tomlkit.parse((resources.files(_PACKAGE) / f"{COHORTS[recipe]}.toml").read_text(encoding="utf-8"))
    study["recipe"] = recipe
    module = f"{_PACKAGE}.{COHORTS[recipe]}"
    indices = range(import_module(module).PATIENTS)
    with replacing(folder, ["patients.csv", "study.toml"]) as draft:
        rows = workers.map(partial(_write_patient, module, draft), indices, "Writing a synthetic cohort")
        write_csv(pd.DataFrame(rows, dtype=object), draft / "patients.csv")
        (draft / "study.toml").write_text(tomlkit.dumps(study), encoding="utf-8")
    return folder / "study.toml"


def _write_patient(module: str, folder: Path, index: int) -> dict[str, object]:
    patient = import_module(module).patient(seeds.stream(_SEED, module.rpartition(".")[2], index), index)
    identifier = f"SYN{index + 1:03}"
    scans = folder / "scans" / identifier
    scans.mkdir(parents=True)
    for stem, volume in patient.volumes.items():
        write_nifti(volume.values, volume.geometry, scans / f"{stem}.nii.gz")
    return {"ID": identifier, **patient.row}
