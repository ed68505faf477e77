"""Times stability selection and one cross-validated lasso beside R, in CPU time on one thread.

python benchmarks/selection.py SCRIPT.R TABLE.csv [TABLE.csv ...] [--r-iterations 100]

SCRIPT.R is the R loop: it takes TABLE OUTCOME ITERATIONS OUT.json and, with TRACE=1, lists every fit. R's time is
scaled up from its iterations to 1,000. Each table has the outcome `y`.
"""

import argparse
import json
import os
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd
from threadpoolctl import threadpool_limits

from radstudy.modelling import penalised
from radstudy.modelling.penalised.path import best_lassos, cross_validate
from radstudy.modelling.steps.stability import StabilitySelection
from radstudy.modelling.table import Table, Training

PATH_REPEATS = 10
CV_GLMNET = f"""
suppressPackageStartupMessages(library(glmnet))
d <- as.matrix(read.csv(commandArgs(TRUE)[1], header = FALSE))
once <- function() system.time(cv.glmnet(d[, -(1:2)], d[, 1], family = "binomial", foldid = d[, 2] + 1))
cat(min(replicate({PATH_REPEATS}, sum(once()[1:2]))))
"""


def cpu_seconds(work) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def run_r(script: Path, table: Path, iterations: int, folder: Path) -> dict:
    out = folder / "trace.json"
    subprocess.run(["Rscript", script, table, "y", str(iterations), out], env=os.environ | {"TRACE": "1"}, check=True)
    return json.loads(out.read_text(encoding="utf-8"))


def agreement(x, y, trace: list[dict]) -> str:
    """How often our lasso selects R's set, given R's split, folds and screened columns."""
    fits = [fit for fit in trace if "selected" in fit]
    folds = np.full((len(fits), len(y)), -1)
    screened, selected = np.zeros((2, len(fits), x.shape[1]), dtype=bool)
    for k, fit in enumerate(fits):
        at = {key: np.array(fit[key], dtype=int) - 1 for key in ("train", "folds", "screened", "selected")}
        folds[k, at["train"]], screened[k, at["screened"]], selected[k, at["selected"]] = at["folds"], True, True
    ours = best_lassos(x, y, folds, screened, "binomial", "mse", whole_path=False) != 0
    return f"{(ours == selected).all(axis=1).mean():.1%} of {len(fits)}"


def one_path(x, y, folder: Path) -> str:
    """The whole path, with no early stop."""
    rows = np.random.default_rng(0).permutation(len(y))[: 80 if x.shape[1] < 1000 else 110]
    x, y, folds = x[rows], y[rows], np.arange(len(rows)) % 10
    np.savetxt(folder / "path.csv", np.column_stack([y, folds, x]), delimiter=",")
    theirs = float(subprocess.check_output(["Rscript", "-e", CV_GLMNET, folder / "path.csv"]))
    ours = min(cpu_seconds(lambda: cross_validate(x, y, folds)) for _ in range(PATH_REPEATS))
    return f"| One 10-fold path, {len(x)} × {x.shape[1]:,} | {ours:.4f} | {theirs:.3f} | {theirs / ours:.0f} | |"


def compare(script: Path, path: Path, iterations: int, folder: Path) -> None:
    frame = pd.read_csv(path)
    y = (frame["y"] == frame["y"].max()).to_numpy(dtype=int)
    x = frame.drop(columns="y").select_dtypes("number").to_numpy(dtype=float)
    result = run_r(script, path, iterations, folder)
    theirs = result["cpu_seconds"] * 1000 / iterations
    ours = cpu_seconds(lambda: StabilitySelection().fit(Training.of(Table.of(x), y)))
    same = agreement(x, y, result["trace"])
    print(f"| 7,000 fits, {len(x)} × {x.shape[1]:,} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.0f} | {same} |")
    print(one_path(x, y, folder), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("script", type=Path)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--r-iterations", type=int, default=100)
    arguments = parser.parse_args()
    penalised.compile_kernels()
    print("| Case | radstudy, s | R, s | Times as fast | Fits that select R's set |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder, threadpool_limits(1):
        for table in arguments.tables:
            compare(arguments.script, table, arguments.r_iterations, Path(folder))


if __name__ == "__main__":
    main()
