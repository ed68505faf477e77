"""The whole study: check, extract, split, train, validate, evaluate and write."""

from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path

from threadpoolctl import threadpool_limits

from radstudy.api.results import OUTPUTS, Results, write_patient_files
from radstudy.base import progress
from radstudy.base.results_folder import replacing
from radstudy.base.terminal import progress_bars
from radstudy.base.workers import Workers
from radstudy.evaluation.evaluate import evaluate
from radstudy.evaluation.holdout import split
from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.validation import train_and_validate
from radstudy.modelling.train import usable
from radstudy.report.write import write_report
from radstudy.study.checks import check_study
from radstudy.study.file import load_study, study_toml
from radstudy.study.model_file import ModelFile
from radstudy.study.problems import Problem
from radstudy.study.settings import Study


def run(
    study: str | PathLike[str], out: str | PathLike[str], *, jobs: int | None = None, scheduler: str | None = None
) -> Results:
    """Run the study file `study` and write everything to the folder `out`.

    `jobs` is the number of cores to use, by default all. `scheduler` is the address of a Dask cluster, for
    extraction and resampling. Neither changes a result.
    """
    loaded = load_study(Path(study))
    with (
        progress_bars(),
        replacing(Path(out), OUTPUTS) as draft,
        Workers(jobs) as local,
        Workers(scheduler=scheduler) if scheduler else nullcontext(local) as workers,
    ):
        return run_into(loaded, Path(out), draft, workers, local)


def run_into(study: Study, out: Path, draft: Path, workers: Workers, local: Workers) -> Results:
    """Write to `draft` the results that are bound for `out`."""
    checked = check_study(study, workers, stop_early=True)
    data = checked.require()
    parts = split(data, study.holdout, study.seed)
    checked = replace(checked, problems=(*checked.problems, *(Problem("warning", text) for text in parts.warnings)))
    plans, left_out = usable(study.plans, parts.training.table)
    with threadpool_limits(1):  # threads would add up sums in another order
        trained, resamples = train_and_validate(parts.training, plans, study.validation, workers)
        progress.report("Evaluating the models")
        development = Development(parts.training, parts.rows, plans, trained, study.validation.method, resamples)
        evaluation = evaluate(development, parts.held_out, Patients.of(checked))

    write_report(checked, trained, evaluation, draft, local, left_out=left_out)
    write_patient_files(data, evaluation, draft)
    (draft / "models").mkdir()
    for name, result in trained.items():
        ModelFile.of(result.model, study, data, parts.rows).write(draft / "models" / f"{name}.json")
    (draft / "study.toml").write_text(study_toml(study, out), encoding="utf-8")
    return Results(out, evaluation, checked.warnings, study.synthetic)
