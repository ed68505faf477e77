"""Turns a study into the `Sources` that its model files carry."""

from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import Any

from radstudy.study import patterns
from radstudy.study.images.scans import Scans
from radstudy.study.patients.cohort import is_patients_table
from radstudy.study.patients.outcome import Outcome
from radstudy.study.saved.sources import ImageSource, Sources, TableSource
from radstudy.study.settings import FeatureTable, Files, JoinedTable, Patients, Study, TableBlock, Threshold
from radstudy.study.variables.predictors import Predictors


def image_sources(study: Study, operands: Mapping[str, Sequence[str]]) -> dict[str, ImageSource]:
    """The blocks as the study has them. One that is only for measuring yields just what formulas use."""
    return {
        name: ImageSource(
            **{key: getattr(block, key) for key in Files.model_fields},
            modality=block.modality,
            settings=block.settings,
            features=tuple(sorted(set(operands.get(name, ())))) if block.measure_only else None,
        )
        for name, block in study.images.items()
    }


def study_sources(study: Study, outcome: Outcome, predictors: Predictors, scans: Scans) -> Sources:
    patients = study.patients
    beside_table = patterns.resolve(study.folder, patients.table[0].path).parent
    images = {}
    for name, source in image_sources(study, predictors.image_operands).items():
        paths = {"image": source.image, "mask": source.mask}
        moved = {key: path and patterns.portable(path, study.folder, beside_table) for key, path in paths.items()}
        images[name] = source.model_copy(update={**moved, "features": tuple(scans.features.get((name, None), ()))})
    return Sources(
        id=patients.id,
        outcome=patients.outcome,
        positive=patients.positive,
        negative=() if isinstance(patients.positive, Threshold) else outcome.words[0],
        group=patients.group,
        batch=patients.batch,
        missing=_missing_codes(patients, *patients.join),
        aliases=patients.aliases,
        joins=_joined_sheets(patients),
        derived=study.derived,
        images=images,
        tables={
            name: TableSource(
                columns=predictors.headers[name],
                missing=_missing_codes(block),
                aliases=block.aliases,
                beside=None if is_patients_table(block, study) else _by_name_only(block),
            )
            for name, block in study.tables.items()
        },
    )


def _missing_codes(*blocks: TableBlock) -> tuple[str, ...]:
    """New patients come in one table, which may use the codes of any of the study's files."""
    return tuple(dict.fromkeys(code for block in blocks for owner in (block, *block.table) for code in owner.missing))


def _joined_sheets(patients: Patients) -> tuple[dict[str, Any], ...]:
    """Not joins to other files: one of the same name beside the new table may be about other people with these ids."""
    own = {file.path for file in patients.table}
    return tuple(
        block.model_dump(mode="json", exclude={"table"}, exclude_defaults=True)
        for block in patients.join
        if block.sheet and {file.path for file in block.table} <= own
    )


def _by_name_only(block: FeatureTable) -> JoinedTable:
    files = [f.model_copy(update={"path": PurePosixPath(f.path.replace("\\", "/")).name}) for f in block.table]
    return JoinedTable(**{key: getattr(block, key) for key in JoinedTable.model_fields} | {"table": files})
