"""Gathers a study's predictors: first those in tables, then, once images are measured, the whole table."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from radstudy.base.errors import InputError, listing, suggestion
from radstudy.io.tables.cells import Floats
from radstudy.modelling.table import CLINICAL, Column, Table
from radstudy.study.checked import Labels
from radstudy.study.images.scans import Scans
from radstudy.study.patients.cohort import Cohort
from radstudy.study.problems import Problems
from radstudy.study.settings import Study
from radstudy.study.variables.arithmetic import Formula
from radstudy.study.variables.columns import (
    IMAGE_FEATURE,
    Values,
    as_cells,
    derive,
    is_two_codes,
    read_feature_table,
    read_numbers,
    read_values,
)


@dataclass(eq=False)
class Predictors:
    clinical: dict[str, Values] = field(default_factory=dict)  # without the derived ones
    features: dict[str, dict[str, Floats]] = field(default_factory=dict)  # by [tables] block, then by name
    headers: dict[str, dict[str, str]] = field(default_factory=dict)  # likewise
    operands: dict[str, Floats] = field(default_factory=dict)  # the tables' columns that formulas use
    image_operands: dict[str, list[str]] = field(default_factory=dict)  # by block: the features that formulas use

    def every_column(self) -> dict[str, Values]:
        features = {name: Values(values) for block in self.features.values() for name, values in block.items()}
        return self.clinical | features

    def exported_from_images(self) -> set[str]:
        """The tables' features that are named as an extractor names them."""
        return {name for block in self.headers.values() for name in block if IMAGE_FEATURE.search(block[name])}


def read_features(study: Study, cohort: Cohort, problems: Problems) -> Predictors:
    """The [tables] blocks alone. They are read before the random hold-outs are drawn, as equal rows stay together."""
    found = Predictors()
    for block in cohort.tables:
        with problems.collecting():
            by_header = read_feature_table(block, study, cohort, problems)
            prefix = f"{block}_" if len(study.tables) > 1 else ""
            found.features[block] = {prefix + header: values for header, values in by_header.items()}
            found.headers[block] = {prefix + header: header for header in by_header}
    return found


def add_clinical(found: Predictors, study: Study, cohort: Cohort, problems: Problems) -> None:
    """The clinical columns, and whatever the formulas need."""
    patients = study.patients
    for name in dict.fromkeys(patients.clinical):
        with problems.collecting():
            _refuse_outcome(name, "clinical", study, cohort)
            if patients.id and cohort.register.same_column(name, patients.id):
                raise InputError(f"clinical: '{name}' is the id, which is no predictor. Take it off the list.")
            if name not in study.derived:
                found.clinical[name] = _read_clinical(name, study, cohort, problems)
    for name in patients.categories:
        if name not in study.derived:
            with problems.collecting():
                cohort.cells(name)
    for name in study.derived:
        try:
            _read_operands(name, study, cohort, found, problems)
        except InputError as error:
            problems.error(f"derived.{name}: {error}")
    names = [*found.clinical, *study.derived, *(name for block in found.features.values() for name in block)]
    if clashes := [name for name in names if name in study.plans]:
        problems.error(f"A column and a model are both called {listing(clashes)}. Give the column one of 'aliases'.")


def is_category(name: str, study: Study, cohort: Cohort) -> bool:
    return any(cohort.register.same_column(name, other) for other in study.patients.categories)


def derived_columns(study: Study, found: Predictors, scans: Scans, problems: Problems) -> dict[str, Floats]:
    measured = {name: values for block in found.image_operands for name, values in scans.named(block).items()}
    return derive(study.derived, found.operands | measured, problems)


def derived_from_images(study: Study, found: Predictors) -> set[str]:
    """The [derived] columns that owe nothing to a clinical column."""
    clinical = set(found.operands) - found.exported_from_images()
    for name, text in study.derived.items():
        if clinical.intersection(Formula(text).names):
            clinical.add(name)
    return set(study.derived) - clinical


def predictor_table(
    study: Study, cohort: Cohort, found: Predictors, scans: Scans, derived: Mapping[str, Floats], batch: Labels | None
) -> Table:
    """The clinical columns, then each block's features."""
    columns: list[tuple[Column, Floats]] = []
    for name in dict.fromkeys(study.patients.clinical):
        values = found.clinical.get(name) or Values(derived[name])
        if name in derived and is_category(name, study, cohort):
            values = read_values(as_cells(name, derived[name], cohort.register), True, Problems())
        columns.append((Column(name, CLINICAL, values.levels), values.numbers))
    for block in study.blocks:
        features = scans.named(block) if block in study.images else found.features[block]
        columns += [(Column(name, block), values) for name, values in features.items()]
    if twice := [name for name, count in Counter(column.name for column, _ in columns).items() if count > 1]:
        raise InputError(f"Two predictors are called {listing(twice, 4)}. Rename a block, or exclude one column.")
    return table_of(columns, len(cohort.ids), batch)


def repeat_tables(scans: Scans, patients: int) -> dict[str, Table]:
    columns: dict[str, list[tuple[Column, Floats]]] = {}
    for block, repeat in scans.features:
        if repeat is not None:
            named = scans.named(block, repeat).items()
            columns.setdefault(repeat, []).extend((Column(name, block), values) for name, values in named)
    return {repeat: table_of(each, patients) for repeat, each in columns.items()}


def table_of(columns: list[tuple[Column, Floats]], patients: int, batch: Labels | None = None) -> Table:
    values = np.column_stack([numbers for _, numbers in columns]) if columns else np.empty((patients, 0))
    return Table(values, tuple(column for column, _ in columns), batch)


def _read_clinical(name: str, study: Study, cohort: Cohort, problems: Problems) -> Values:
    cells = cohort.cells(name)
    values = read_values(cells, is_category(name, study, cohort), problems)
    return read_values(cells, True, problems) if not values.levels and is_two_codes(cells) else values


def _refuse_outcome(name: str, place: str, study: Study, cohort: Cohort) -> None:
    if cohort.register.same_column(name, study.patients.outcome):
        raise InputError(f"{place}: '{name}' is the outcome, so it cannot help to predict it. Take it out.")


def _read_operands(name: str, study: Study, cohort: Cohort, found: Predictors, problems: Problems) -> None:
    if name in cohort.register:
        raise InputError("the table has a column of this name. Call the derived one something else.")
    earlier = list(study.derived)[: list(study.derived).index(name)]
    features = {key: values for block in found.features.values() for key, values in block.items()}
    for operand in Formula(study.derived[name]).names:
        _refuse_outcome(operand, "the formula", study, cohort)
        if operand in earlier:
            continue
        if operand in features:
            found.operands[operand] = features[operand]
        elif operand in cohort.register:
            found.operands[operand] = read_numbers(cohort.register.cells(operand), problems, "Correct it.")
        elif operand in (measurable := _image_features(study)):
            block, feature = measurable[operand]
            found.image_operands.setdefault(block, []).append(feature)
        else:
            known = [*earlier, *features, *cohort.register.headers, *measurable]
            raise InputError(f"'{operand}' is no column, feature or earlier formula. {suggestion(operand, known)}")


def _image_features(study: Study) -> dict[str, tuple[str, str]]:
    """The block and feature behind each name that images can yield, whether they turn out to be 2D or 3D."""
    from radstudy.imaging.columns import feature_names

    return {
        f"{name}_{feature}": (name, feature)
        for name, block in study.images.items()
        for flat in (False, True)
        for feature in feature_names(block.settings, flat)
    }
