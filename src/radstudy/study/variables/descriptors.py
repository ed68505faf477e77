"""The columns that describe patients without predicting: groups, batches, centres, subgroups and readers."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from radstudy.base.errors import InputError
from radstudy.io.tables.cells import Cells, Floats, codes, level_key, sorted_levels
from radstudy.io.tables.dates import looks_like_dates
from radstudy.study.checked import ColumnSummary, Labels, ReaderPair
from radstudy.study.patients.cohort import Cohort
from radstudy.study.patients.ids import id_texts
from radstudy.study.patients.outcome import read_calls
from radstudy.study.problems import Problems
from radstudy.study.settings import Study
from radstudy.study.variables.columns import MAX_LEVELS, Values, as_cells, read_numbers
from radstudy.study.variables.predictors import is_category


@dataclass(eq=False)
class Descriptors:
    groups: NDArray[np.int64]
    batch: Labels | None = None
    centre: Labels | None = None
    subgroups: dict[str, Labels] = field(default_factory=dict)
    readers: dict[str, Floats] = field(default_factory=dict)
    agreement: dict[str, ReaderPair] = field(default_factory=dict)


def read_groups(column: str | None, cohort: Cohort, problems: Problems) -> NDArray[np.int64]:
    """A number for each group. A row with no group stands alone."""
    texts = [""] * len(cohort.ids)
    with problems.collecting():
        texts = id_texts(cohort.register, column) if column else texts
    first: dict[str, int] = {}
    return np.array([first.setdefault(text.casefold(), row) if text else row for row, text in enumerate(texts)])


def read_descriptors(study: Study, cohort: Cohort, groups: NDArray[np.int64], problems: Problems) -> Descriptors:
    patients, cells = study.patients, cohort.cells
    found = Descriptors(groups)
    with problems.collecting():
        found.batch = read_batches(cells(patients.batch)) if patients.batch else None
    with problems.collecting():
        found.centre = np.array(cells(patients.centre).labels()) if patients.centre else None
    for name in (name for name in patients.subgroups if name not in study.derived):
        with problems.collecting():
            found.subgroups[name] = _subgroup(cells(name))
    for name in patients.readers:
        with problems.collecting():
            column = cells(name)
            if cohort.outcome:
                advice = "Write a reader's diagnosis in these words, or leave the cell empty."
                found.readers[name] = read_calls(column, cohort.outcome.words, advice)
    for name, pair in patients.agreement.items():
        with problems.collecting():
            category = any(is_category(column, study, cohort) for column in pair)
            found.agreement[name] = _reader_pair(cells(pair[0]), cells(pair[1]), category, problems)
    return found


def derived_subgroups(study: Study, cohort: Cohort, derived: Mapping[str, Floats]) -> dict[str, Labels]:
    names = (name for name in study.patients.subgroups if name in derived)
    return {name: _subgroup(as_cells(name, derived[name], cohort.register)) for name in names}


def read_batches(cells: Cells, known: Sequence[str] = ()) -> Labels:
    """Spelt as in `known`, where they are among those."""
    spelling = {level_key(batch): batch for batch in known}
    labels = [spelling.get(level_key(label), label) for label in cells.labels()]
    if gaps := [row for row, label in enumerate(labels) if not label]:
        raise cells.refuse(gaps, "names no batch. Fill in the scanner or site.")
    return np.array(labels)


def summarise_columns(study: Study, cohort: Cohort, clinical: Mapping[str, Values]) -> tuple[ColumnSummary, ...]:
    roles = {rule.column: "hold-out" for rule in study.holdout.values() if rule.column}
    roles = study.patients.roles | roles | dict.fromkeys(study.patients.clinical, "clinical")
    summaries = []
    for name in sorted(roles, key=lambda name: name != study.patients.outcome):
        with Problems().collecting():  # whatever reads the column reports its faults
            if roles[name] not in ("id", "group"):
                named_levels = roles[name] in ("batch", "centre", "subgroup", "reader")
                category = named_levels or bool(name in clinical and clinical[name].levels)
                summaries.append(summarise(cohort.cells(name), roles[name], category))
    return tuple(summaries)


def summarise(cells: Cells, role: str, category: bool = False) -> ColumnSummary:
    labels = cells.labels()
    counts = Counter(filter(None, labels))
    gaps = len(labels) - counts.total()
    if looks_like_dates(cells):
        return ColumnSummary(cells.name, role, "date", gaps, f"{len(counts)} different dates")
    levels = sorted_levels(labels) if len(counts) <= 8 else [label for label, _ in counts.most_common(8)]
    listed = ", ".join(f"{level:.30} ({counts[level]})" for level in levels) + (", ..." if len(counts) > 8 else "")
    if category or not cells.is_numeric or (role == "outcome" and len(counts) <= 8):
        return ColumnSummary(cells.name, role, "category", gaps, listed)
    if len(counts) > 4:
        low, median, high = np.nanpercentile(cells.numbers().values, (0, 50, 100))
        listed = f"{low:.4g} to {high:.4g}, median {median:.4g}"
    return ColumnSummary(cells.name, role, "number", gaps, listed)


def _subgroup(cells: Cells) -> Labels:
    labels = cells.labels()
    if (count := len(sorted_levels(labels))) > (10 if cells.is_numeric else MAX_LEVELS):
        raise InputError(
            f"subgroups: '{cells.name}' has {count} different values. Name a column with a few levels, "
            'or one from [derived] such as older = "Age >= 65".'
        )
    return np.array(labels)


def _reader_pair(first: Cells, second: Cells, category: bool, problems: Problems) -> ReaderPair:
    both = Cells(first.name, [*first.texts, *second.texts], [*first.origins, *second.origins])
    labels = both.labels()
    levels = sorted_levels(labels)
    if category or not both.is_numeric or len(levels) <= 2:
        own, other = np.split(codes(labels, levels), 2)
        return ReaderPair(own, other, levels)
    return ReaderPair(read_numbers(first, problems), read_numbers(second, problems), ())
