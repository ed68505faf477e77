"""Runs a study and writes its results."""

from contextlib import nullcontext
from pathlib import Path

from radstudy.api.analysis import Analysis, analyse
from radstudy.api.results import OUTPUTS, Results, write_patient_files
from radstudy.base.files import PathText
from radstudy.base.results_folder import replacing
from radstudy.base.terminal import progress_bars
from radstudy.base.workers import Workers
from radstudy.report.write import write_report
from radstudy.study.file import load_study, study_toml


def run(study: PathText, out: PathText, *, jobs: int | None = None, scheduler: str | None = None) -> Results:
    """Run the study file `study` and write everything to the folder `out`.

    `jobs` is the number of cores to use, by default all. `scheduler` is the address of a Dask cluster, for
    extraction and resampling. Neither changes a result.
    """
    with progress_bars(), Workers(jobs) as local:
        return run_on(local, Path(study), Path(out), scheduler)


def run_on(local: Workers, study: Path, out: Path, scheduler: str | None = None) -> Results:
    loaded = load_study(study)
    with replacing(out, OUTPUTS) as draft:
        with Workers(scheduler=scheduler) if scheduler else nullcontext(local) as workers:
            analysis = analyse(loaded, workers)
        _write(analysis, draft, local)
        (draft / "study.toml").write_text(study_toml(loaded, out), encoding="utf-8")
    empty = [name for name, file in analysis.files.items() if not file.model.inputs]
    notes = (f"The model '{name}' has no signature: it kept no predictor." for name in empty)
    return Results(out, analysis.evaluation, (*analysis.checked.warnings, *notes), loaded.synthetic)


def _write(analysis: Analysis, folder: Path, workers: Workers) -> None:
    write_report(analysis.checked, analysis.trained, analysis.evaluation, folder, workers, left_out=analysis.left_out)
    write_patient_files(analysis.checked.require(), analysis.evaluation, folder)
    (folder / "models").mkdir()
    for name, file in analysis.files.items():
        file.write(folder / "models" / f"{name}.json")
