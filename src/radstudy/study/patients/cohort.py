"""Who is in the study: the table's rows, less those excluded, with their outcomes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from radstudy.base.errors import listing, suggestion
from radstudy.io.tables.cells import Cells, Marks
from radstudy.io.tables.options import TableOptions
from radstudy.study.checked import Exclusion
from radstudy.study.patients.ids import id_texts, loosely, match_rows, name_patients, refuse_repeated
from radstudy.study.patients.outcome import Outcome, read_outcome
from radstudy.study.patients.register import NO_ROW, Register, Shelf
from radstudy.study.problems import Problems
from radstudy.study.settings import FeatureTable, Patients, Study

NO_OUTCOME = "No outcome recorded"


@dataclass(frozen=True, eq=False)
class Cohort:
    register: Register
    ids: tuple[str, ...]
    tables: Mapping[str, Register]  # each [tables] block's rows for the same patients
    outcome: Outcome | None = None  # None when it was not asked for, or is at fault
    exclusions: tuple[Exclusion, ...] = ()
    training: Marks | None = None  # once the hold-outs are known

    def cells(self, name: str, table: str | None = None) -> Cells:
        """A column of the patients' table or of a [tables] block, to be typed and spelt as in training."""
        register = self.register if table is None else self.tables[table]
        return replace(register.cells(name), training=self.training)

    def trained_on(self, training: Marks, patients: Patients) -> "Cohort":
        """With the outcome read again, because model files spell the classes as the training patients do."""
        cohort = replace(self, training=training)
        outcome = self.outcome and read_outcome(cohort.cells(patients.outcome), patients.positive, patients.negative)
        return replace(cohort, outcome=outcome)

    def without(self, reasons: Mapping[int, str]) -> "Cohort":
        kept = [row for row in range(len(self.ids)) if row not in reasons]
        return Cohort(
            self.register.take(kept),
            tuple(self.ids[row] for row in kept),
            {name: table.take(kept) for name, table in self.tables.items()},
            self.outcome and self.outcome._replace(values=self.outcome.values[kept]),
            (*self.exclusions, *(Exclusion(self.ids[row], reason) for row, reason in reasons.items())),
        )

    def with_outcome(self, outcome: Outcome) -> "Cohort":
        gaps = np.flatnonzero(np.isnan(outcome.values)).tolist()
        return replace(self, outcome=outcome).without(dict.fromkeys(gaps, NO_OUTCOME))


def read_cohort(study: Study, problems: Problems) -> Cohort:
    """Raises when the patients cannot even be listed. Any other fault joins `problems`."""
    patients, shelf = study.patients, Shelf(study.folder, problems)
    register = shelf.open(patients)
    ids = name_patients(register, patients.id)
    for block in patients.join:
        other = shelf.open(block)
        register = register.beside(other.take(match_rows(register, patients.id, other, block, problems)))
    tables = {}
    for name, features in study.tables.items():
        with problems.collecting():
            tables[name] = _feature_rows(features, study, register, shelf, problems)
    cohort = Cohort(register, tuple(ids), tables).without(_excluded(patients, register, ids, problems))
    with problems.collecting():
        cells = cohort.register.cells(patients.outcome)
        cohort = cohort.with_outcome(read_outcome(cells, patients.positive, patients.negative))
    for name in tables:
        absent = [row for row, found in enumerate(cohort.tables[name].rows) if found == NO_ROW]
        cohort = cohort.without(dict.fromkeys(absent, f"No row in the feature table '{name}'"))
    refuse_repeated(cohort.register, cohort.ids, problems)
    if not cohort.ids:
        problems.error("Every patient is excluded. Check the outcome column and the ids.")
    return cohort


def is_patients_table(block: FeatureTable, study: Study) -> bool:
    shelf, patients = Shelf(study.folder, Problems()), study.patients
    same_files = {shelf.path(file) for file in block.table} == {shelf.path(file) for file in patients.table}
    sheets = [{(file.sheet or owner.sheet or "").casefold() for file in owner.table} for owner in (block, patients)]
    return same_files and sheets[0] in ({""}, sheets[1])


def _feature_rows(block: FeatureTable, study: Study, register: Register, shelf: Shelf, problems: Problems) -> Register:
    patients = study.patients
    if is_patients_table(block, study):
        own = {key: value for key in TableOptions.model_fields.keys() - {"header"} if (value := getattr(block, key))}
        return shelf.open(patients.model_copy(update={**own, "aliases": patients.aliases | block.aliases}))
    other = shelf.open(block)
    return other.take(match_rows(register, patients.id, other, block, problems))


def _excluded(patients: Patients, register: Register, ids: Sequence[str], problems: Problems) -> dict[int, str]:
    given = id_texts(register, patients.id) if patients.id else ids
    rows_of: dict[str, set[int]] = {}
    for row, names in enumerate(zip(ids, given, strict=True)):
        for name in names:
            rows_of.setdefault(name.casefold(), set()).add(row)
    reasons: dict[int, str] = {}
    for name, reason in patients.exclude.items():
        rows = sorted(rows_of.get(name.strip().casefold(), ()))
        meant = list(dict.fromkeys(ids[row] for row in rows))
        if not rows:
            alike = [each for each in ids if loosely(each) == loosely(name)]
            hint = f"Did you mean '{alike[0]}'?" if alike else suggestion(name, ids)
            problems.error(f"patients.exclude: no patient has the id '{name}'. {hint}")
        elif len({each.casefold() for each in meant}) > 1:
            problems.error(f"patients.exclude: several files have the id '{name}'. Write one of {listing(meant)}.")
        else:
            reasons |= dict.fromkeys(rows, reason.strip() or "Excluded in the study file")
    return reasons
