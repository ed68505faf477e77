"""Tests a saved model on a new cohort whose outcomes are known. Nothing is fitted again."""

from pathlib import Path
from typing import Any

import numpy as np

from radstudy.api.results import OUTPUTS, Results, write_patient_files
from radstudy.base.errors import InputError
from radstudy.base.files import PathText
from radstudy.base.results_folder import replacing
from radstudy.base.terminal import progress_bars
from radstudy.base.workers import Workers
from radstudy.evaluation.evaluate import evaluate_saved
from radstudy.evaluation.holdout import HeldOut
from radstudy.evaluation.inputs import Patients
from radstudy.report.write import write_report
from radstudy.study.checked import Checked, Measured
from radstudy.study.problems import Problem
from radstudy.study.saved import new_patients
from radstudy.study.saved.model_file import ModelFile
from radstudy.study.saved.new_patients import NewPatients
from radstudy.study.settings import ImageBlock, Study, Validation
from radstudy.study.settings import Patients as PatientsBlock

COHORT = "new"


def evaluate(model: PathText, table: PathText, out: PathText, *, jobs: int | None = None, **reading: Any) -> Results:
    """Write to `out` the report of the model file `model` on the patients of `table`.

    The table has the study's outcome column; the rest is as for `predict`.
    """
    file = ModelFile.read(Path(model))
    if any(Path(out).glob("models/*.json")):
        raise InputError(
            f"{out} holds a study's models and report, which this report would replace. Name another folder."
        )
    with progress_bars(), replacing(Path(out), OUTPUTS) as draft, Workers(jobs) as workers:
        patients = new_patients.from_table(
            file.sources, file.model.columns, Path(table), workers, outcome=True, **reading
        )
        checked = _as_checked(file, patients, Path(table))
        data = checked.require()
        models = {each.name: each for each in (*file.model.parts, file.model)}
        cohort = HeldOut(COHORT, data.table, data.outcome, np.arange(len(data.ids)))
        evaluation = evaluate_saved(models, [cohort], Patients.of(checked))
        write_report(checked, models, evaluation, draft, workers)
        write_patient_files(data, evaluation, draft)
    return Results(Path(out), evaluation, checked.warnings, file.synthetic)


def _as_checked(file: ModelFile, patients: NewPatients, table: Path) -> Checked:
    """The new cohort in the terms of a study, so that it gets a study's report."""
    sources, count = file.sources, len(patients.ids)
    assert patients.outcome is not None and patients.classes is not None and patients.groups is not None
    images = {
        name: ImageBlock(image=s.image, mask=s.mask, mask_from=s.mask_from, modality=s.modality)
        for name, s in sources.images.items()
    }
    study = Study.model_construct(
        title=file.title,
        synthetic=file.synthetic,
        patients=PatientsBlock.model_validate(
            {
                "table": table.name,
                "outcome": sources.outcome,
                "positive": sources.positive,
                "group": sources.group,
                "prevalence": file.prevalence,
            }
        ),
        images=images,
        validation=Validation(method="none"),
    )
    measured = Measured(
        ids=patients.ids,
        outcome=patients.outcome,
        classes=patients.classes,
        groups=patients.groups,
        holdout=np.full(count, COHORT),
        table=patients.table,
        repeats={},
        centre=None,
        subgroups={},
        readers={},
        agreement={},
        scans=patients.scans,
        sources=sources,
    )
    flags = [
        Problem("note", flag, name) for name, own in zip(patients.ids, patients.flags, strict=True) for flag in own
    ]
    if flagged := sum(map(bool, patients.flags)):
        why = "a gap, or a value, voxel size or scanner unlike those of training"
        flags.append(Problem("warning", f"{flagged} of the {count} patients have {why}. review.html lists them."))
    problems = (*patients.problems, *flags)
    return Checked(study, problems, count + len(patients.exclusions), patients.exclusions, (), patients.scans, measured)
