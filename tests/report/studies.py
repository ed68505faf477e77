"""Small synthetic studies from tables, with names that are hard to print."""

import numpy as np
import pandas as pd
import tomlkit

from radstudy.api.analysis import analyse
from radstudy.base.workers import Workers
from radstudy.study.file import load_study

SCRIPT = "</script><img src=x onerror=alert(1)>"
MATHS = "$x^{2$ & <b>cost</b>"
FORMULA = "=1+1"
CHINESE = "术前血清醛固酮与肾素浓度比值（卧位，清晨空腹采血）"
LONG = "W" * 45 + " a very long header" * 6
LEVELS = ("@SUM(A1)", "<i>轻度</i>", "_" + "a level with a long name " * 3 + "!")
SECRET = "ZQ77"  # in every id


def write_study(folder, signal=1.0, **changes):
    random = np.random.default_rng(3)
    n = 150
    case = np.arange(n) % 2
    columns = {name: random.normal(signal * case, 1.0).round(3) for name in (SCRIPT, MATHS, FORMULA, CHINESE, LONG)}
    columns["分级"] = np.take(LEVELS, np.minimum(random.choice(3, n) + (random.random(n) < signal * case / 2), 2))
    features = {f"wavelet-LLH_glszm_LargeAreaHighGrayLevelEmphasis_{j}": j < 3 for j in range(8)}
    table = pd.DataFrame(
        {
            "ID": [f"{SECRET}-{row}" for row in range(n)],
            "结局": np.where(case, "<b>恶性</b>", "良性 $"),
            "Scanner": random.choice(["西门子 <A>", "GE $B$"], n),
            "Reader": np.where((random.random(n) < 0.75) == case, "<b>恶性</b>", "良性 $"),
            **columns,
            **{name: random.normal(signal * case * real, 1.0) for name, real in features.items()},
        }
    )
    table.to_csv(folder / "patients.csv", index=False, encoding="utf-8-sig")
    selection = {"use": "univariate", "test": "t", "p": 0.05 if signal else 1e-6}
    study = {
        "title": f"肾上腺 {SCRIPT}",
        "synthetic": True,
        "patients": {
            "table": "patients.csv",
            "id": "ID",
            "outcome": "结局",
            "positive": "<b>恶性</b>",
            "clinical": list(columns),
            "batch": "Scanner",
            "subgroups": ["分级"],
            "readers": ["Reader"],
            "exclude": {f"{SECRET}-0": f"{FORMULA} 运动伪影", f"{SECRET}-1": LONG},
        },
        "tables": {"ct": {"table": "patients.csv", "id": "ID", "columns": ["wavelet*"]}},
        "holdout": {"外部_test": {"fraction": 0.3}},
        "validation": {"repeats": 1},
        "models": {
            "radiomic": {
                "inputs": ["ct"],
                "steps": ["icc", "combat", "zscore", selection],
                "learner": ["logistic", "lda"],
            },
            "clinical": {"inputs": ["clinical"], "steps": ["impute", selection], "learner": "logistic"},
            "combined": {
                "inputs": ["radiomic", "clinical"],
                "steps": ["impute"] if signal else [selection],
                "learner": "logistic",
            },
        },
    }
    study["patients"] |= changes.pop("patients", {})
    path = folder / "study.toml"
    path.write_text(tomlkit.dumps(study | changes), encoding="utf-8")
    return path


def analysed(folder, signal=1.0, **changes):
    return analyse(load_study(write_study(folder, signal, **changes)), Workers(1))
