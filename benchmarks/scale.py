"""Time and memory of whole runs at the usual size and at ten times it, on synthetic data.

python benchmarks/scale.py [--parts images table]
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from processes import RADSTUDY, cost

from radstudy.base import seeds
from radstudy.io.images import write_nifti
from radstudy.synthetic.cohorts.aldosteronism import patient

PATIENTS = """
synthetic = true
patients = { table = "patients.csv", id = "ID", outcome = "Dominant side", positive = "yes", clinical = ["Age"] }
holdout.test.fraction = 0.3
"""


def image_study(folder, count):
    rows = []
    for index in range(count):
        made = patient(seeds.stream(2, index), index)
        rows.append({"ID": f"SYN{index}", **made.row})
        for stem in ("ct", "reader1"):
            write_nifti(made.volumes[stem].values, made.volumes[stem].geometry, folder / f"SYN{index}_{stem}.nii.gz")
    pd.DataFrame(rows).to_csv(folder / "patients.csv", index=False)
    return 'images.ct = { modality = "ct", image = "{ID}_ct.nii.gz", mask = "{ID}_reader1.nii.gz" }'


def table_study(folder, count, features):
    """Columns correlate through 50 hidden factors, as radiomic features do, and five of those carry the signal."""
    random = np.random.default_rng(2)
    factors = random.normal(size=(count, 50))
    values = factors @ (random.normal(size=(50, features)) * (random.random((50, features)) < 0.06))
    ids = pd.Index([f"SYN{index}" for index in range(count)], name="ID")
    table = pd.DataFrame(values + random.normal(size=values.shape), ids).add_prefix("f")
    table.to_csv(folder / "features.csv", float_format="%.6g")
    case = 0.6 * factors[:, :5].sum(axis=1) + random.logistic(size=count) > 0
    columns = {"Dominant side": np.where(case, "yes", "no"), "Age": random.normal(50 + 4 * case, 10).round()}
    pd.DataFrame(columns, ids).to_csv(folder / "patients.csv")
    return 'tables.exported.table = "features.csv"'


SIZES = {
    "images": (image_study, [(200,), (2000,)]),
    "table": (table_study, [(500, 500), (500, 5000), (5000, 5000)]),
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--parts", nargs="+", choices=SIZES, default=list(SIZES))
    for part in parser.parse_args().parts:
        write, sizes = SIZES[part]
        for size in sizes:
            with tempfile.TemporaryDirectory() as name:
                study = Path(name) / "study.toml"
                study.write_text(PATIENTS + write(study.parent, *size), encoding="utf-8")
                for command in ("check", "run") if part == "images" else ("run",):
                    print(
                        f"{command}, {part} {' × '.join(map(str, size))}: {cost(*RADSTUDY, command, study)}", flush=True
                    )
