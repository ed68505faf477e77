"""A study's data flow, from its files to every number: check, extract, split, train, validate and evaluate."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

from threadpoolctl import threadpool_limits

from radstudy.base import progress
from radstudy.base.workers import Workers
from radstudy.evaluation.evaluate import evaluate
from radstudy.evaluation.holdout import split
from radstudy.evaluation.inputs import Development, Patients
from radstudy.evaluation.results import Evaluation
from radstudy.evaluation.validation import train_and_validate
from radstudy.modelling.train import usable
from radstudy.modelling.trained import Trained
from radstudy.study.checked import Checked
from radstudy.study.checks import check_study
from radstudy.study.problems import Problem
from radstudy.study.saved.model_file import ModelFile
from radstudy.study.settings import Study


@dataclass(frozen=True, eq=False)
class Analysis:
    checked: Checked
    trained: Mapping[str, Trained]
    left_out: Mapping[str, str]  # why, for each model that the study has no data for
    files: Mapping[str, ModelFile]
    evaluation: Evaluation


def analyse(study: Study, workers: Workers) -> Analysis:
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
    files = {name: ModelFile.of(result.model, study, data, parts.rows) for name, result in trained.items()}
    return Analysis(checked, trained, left_out, files, evaluation)
