"""A whole study on a synthetic cohort."""

from os import PathLike
from pathlib import Path

from radstudy.api.results import OUTPUTS, Results
from radstudy.api.run import run_into
from radstudy.base.results_folder import replacing
from radstudy.base.terminal import progress_bars
from radstudy.base.workers import Workers
from radstudy.study.file import load_study
from radstudy.synthetic.write import write_cohort


def demo(
    recipe: str = "aldosteronism", out: str | PathLike[str] = "radstudy-demo", *, jobs: int | None = None
) -> Results:
    """Write a synthetic cohort like that of the recipe's paper to `out`/cohort, and its results to `out`."""
    with progress_bars(), Workers(jobs) as workers:
        study = load_study(write_cohort(recipe, Path(out) / "cohort", workers))
        with replacing(Path(out), OUTPUTS) as draft:
            return run_into(study, Path(out), draft, workers, workers)
