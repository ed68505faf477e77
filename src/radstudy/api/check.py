"""Finds every problem in a study's data, without fitting anything."""

from pathlib import Path

from radstudy.base.terminal import progress_bars
from radstudy.base.workers import Workers
from radstudy.study.checked import Checked
from radstudy.study.checks import check_study
from radstudy.study.file import load_study


def check(study: Path | str, out: Path | str | None = None, *, jobs: int | None = None) -> Checked:
    """Read and measure everything that the study file names. Print the result, or look at its `errors`.

    `out` is an HTML page to write, with every mask on its image. The features are cached for the run that follows.
    """
    loaded = load_study(study)
    with progress_bars(), Workers(jobs) as workers:
        checked = check_study(loaded, workers)
    if out is not None:
        from radstudy.report.review import write_check_page

        write_check_page(checked, Path(out))
    return checked
