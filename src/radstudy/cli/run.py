from pathlib import Path


def run(study: Path, /, *, out: Path | None = None, jobs: int | None = None, scheduler: str | None = None) -> None:
    """Run a whole study: features, models, validation, report and model files.

    Parameters
    ----------
    study
        The study file.
    out
        The folder for the results. By default, "results" beside the study file.
    jobs
        How many cores to use. By default, all.
    scheduler
        The address of a Dask scheduler, to extract and resample on a cluster.
    """
    import radstudy

    print(radstudy.run(study, out or study.parent / "results", jobs=jobs, scheduler=scheduler))
