"""Compares the default recipe's radiomic model with ANOVA + lasso, on the same folds of many feature tables.

python benchmarks/accuracy.py FOLDER [--repeats 3] [--seed 1] [--jobs N]

FOLDER holds radMLBench tables (*.csv.gz, with `ID` and the outcome `Target`). Each interval is Student's over the
tables, so it says how the difference would carry to others like them.
"""

import argparse
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import expit
from scipy.stats import ttest_1samp

from radstudy.base.workers import Workers
from radstudy.modelling import penalised
from radstudy.modelling.fit import fit
from radstudy.modelling.plan import Plan
from radstudy.modelling.table import Table, Training
from radstudy.stats.roc import auc
from radstudy.study.file import recipe_plans

FOLDS = 5
PLANS = {
    "default": recipe_plans("default", ["features"])["radiomic"],
    "ANOVA + lasso": Plan.model_validate(
        {"inputs": ["features"], "steps": ["zscore", {"use": "univariate", "test": "anova"}], "learner": "lasso"}
    ),
}


def measures(plan: Plan, training: Training, unseen: np.ndarray) -> tuple[float, float]:
    (model,) = fit(plan, training.rows(np.flatnonzero(~unseen))).models.values()
    held_out = training.rows(np.flatnonzero(unseen))
    scores = model.score(held_out.table)
    return auc(scores, held_out.outcome), np.mean((expit(scores) - held_out.outcome) ** 2)


def resampled(repeats: int, seed: int, path: Path) -> np.ndarray:
    """[plan, AUC or Brier score], as means over the folds."""
    frame = pd.read_csv(path)
    features = frame.drop(columns=["ID", "Target"])
    training = Training.of(Table.of(features.to_numpy(dtype=float), features.columns), frame["Target"].to_numpy(), seed)
    parts = [training.folds(FOLDS, "repeat", repeat) == fold for repeat in range(repeats) for fold in range(FOLDS)]
    each = [[measures(plan, training.reseeded(k), part) for plan in PLANS.values()] for k, part in enumerate(parts)]
    return np.mean(each, axis=0)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    arguments = parser.parse_args()
    paths = sorted(arguments.folder.glob("*.csv.gz"))
    penalised.compile_kernels()
    with Workers(arguments.jobs) as workers:
        results = np.array(workers.map(partial(resampled, arguments.repeats, arguments.seed), paths, "Tables"))

    print("| Table |", " | ".join(f"{measure}, {plan}" for measure in ("AUC", "Brier") for plan in PLANS), "|")
    print("|---" * 5 + "|")
    names = [path.name.removesuffix(".csv.gz") for path in paths]
    for name, row in zip([*names, "Mean"], [*results, results.mean(axis=0)], strict=True):
        print(f"| {name} |", " | ".join(f"{value:.3f}" for value in row.T.flat), "|")
    print()
    for measure, differences in zip(("AUC", "Brier score"), (results[:, 0] - results[:, 1]).T, strict=True):
        low, high = ttest_1samp(differences, 0).confidence_interval()
        print(f"{measure}, default less ANOVA + lasso: {differences.mean():+.4f} (95%: {low:+.4f} to {high:+.4f})")


if __name__ == "__main__":
    main()
