"""Small synthetic studies on disk."""

import numpy as np
import pandas as pd
import tomlkit

from radstudy.base.workers import Workers
from radstudy.io.images import write_nifti
from radstudy.io.volume import Geometry
from radstudy.study.checks import check_study
from radstudy.study.file import load_study

CT = {"modality": "ct", "image": "scans/{ID}/ct.nii", "mask": "scans/{ID}/mask.nii"}


def patients(count=24, **columns):
    random = np.random.default_rng(0)
    frame = {
        "ID": [f"P{number}" for number in range(1, count + 1)],
        "Outcome": ["yes", "no"] * (count // 2),
        "Age": random.integers(30, 80, count),
        "Sex": np.resize(["Male", "Female", "Female"], count),
    }
    return pd.DataFrame(frame | columns)


def ball(radius=3.2, shape=(10, 10, 10)):
    grid = np.indices(shape).T - (np.array(shape) - 1) / 2
    return np.linalg.norm(grid, axis=-1).transpose() <= radius


def write(path, values, spacing=(1.0, 1.0, 1.0)):
    path.parent.mkdir(parents=True, exist_ok=True)
    write_nifti(values, Geometry(values.shape[::-1], spacing), path)


def write_scans(folder, ids, scale=1.0, spacing=(1.0, 1.0, 1.0), shape=(10, 10, 10)):
    for patient in ids:
        values = np.random.default_rng(list(patient.encode())).normal(40, 60, shape) * scale
        write(folder / "scans" / patient / "ct.nii", values.astype(np.float32), spacing)
        write(folder / "scans" / patient / "mask.nii", ball(shape=shape), spacing)


def write_study(folder, frame=None, patients=None, **blocks):
    if frame is not None:
        frame.to_csv(folder / "patients.csv", index=False)
    usual = {"table": "patients.csv", "id": "ID", "outcome": "Outcome", "positive": "yes", "clinical": ["Age", "Sex"]}
    keys = {key: value for key, value in (usual | (patients or {})).items() if value is not None}
    path = folder / "study.toml"
    path.write_text(tomlkit.dumps({"patients": keys, **blocks}), encoding="utf-8")
    return path


def checked(folder, frame=None, patients=None, stop_early=False, **blocks):
    return check_study(load_study(write_study(folder, frame, patients, **blocks)), Workers(1), stop_early)


def errors(result):
    return "\n".join(map(str, result.errors))
