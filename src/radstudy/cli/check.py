import os
from pathlib import Path


def check(study: Path, /, *, out: Path | None = None, jobs: int | None = None) -> int:
    """List every problem in a study's data at once. Exit with 1 if any would stop a run.

    Parameters
    ----------
    study
        The study file.
    out
        The page to write, with every mask on its image. By default, STUDY.check.html beside the study file.
    jobs
        How many cores to use. By default, all.
    """
    import radstudy

    if out is None and os.access(study.parent, os.W_OK):
        out = study.parent / f"{study.stem}.check.html"
    checked = radstudy.check(study, out, jobs=jobs)
    print(checked)
    if out:
        print(f"All of this, with every mask on its image, is in {out}")
    return 1 if checked.errors else 0
