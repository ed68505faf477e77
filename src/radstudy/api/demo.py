"""A whole study on a synthetic cohort."""

from pathlib import Path

from radstudy.api.results import Results
from radstudy.api.run import run_on
from radstudy.base.files import PathText
from radstudy.base.terminal import progress_bars
from radstudy.base.workers import Workers
from radstudy.synthetic.write import write_cohort


def demo(recipe: str = "aldosteronism", out: PathText = "radstudy-demo", *, jobs: int | None = None) -> Results:
    """Write a synthetic cohort like that of the recipe's paper to `out`/cohort, and its results to `out`."""
    with progress_bars(), Workers(jobs) as workers:
        return run_on(workers, write_cohort(recipe, Path(out) / "cohort", workers), Path(out))
