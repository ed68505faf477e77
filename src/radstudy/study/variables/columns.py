"""The predictors that come from tables: clinical columns, [tables] features and [derived] columns."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import numpy as np

from radstudy.base.errors import InputError, listing, suggestion
from radstudy.io.tables.cells import Cells, Floats, codes, folded, sorted_levels
from radstudy.io.tables.dates import looks_like_dates
from radstudy.study.patients.cohort import Cohort, is_patients_table
from radstudy.study.patients.register import Register
from radstudy.study.problems import Problems
from radstudy.study.settings import Study
from radstudy.study.variables.arithmetic import Formula

MAX_LEVELS = 30

METADATA = ("diagnostics_*", "general_info_*", "Unnamed: *")  # from PyRadiomics, old and new, and from pandas
IMAGE_FEATURE = re.compile(
    r"(?:^|_)(?:shape|shape2D|firstorder|glcm|gldm|glrlm|glszm|gldzm|ngtdm|ngldm)_", re.IGNORECASE
)
_MISSING_CODES = (-9, -99, -999, -9999, 999, 9999)
_AS_CATEGORY = "Correct it, list it in 'missing', or name the column in 'categories'."


class Values(NamedTuple):
    numbers: Floats  # of a category, positions in `levels`
    levels: tuple[str, ...] = ()


def matcher(patterns: Iterable[str]) -> Callable[[str], bool]:
    """Whether a header fits one of these patterns, in which only "*" is special."""
    expression = re.compile("|".join(".*".join(map(re.escape, re.split(r"\*+", folded(each)))) for each in patterns))
    return lambda header: bool(expression.pattern and expression.fullmatch(folded(header)))


def read_numbers(cells: Cells, problems: Problems, advice: str = _AS_CATEGORY) -> Floats:
    """The numbers, with a warning on what was done with any cell that is not just a number."""
    read = cells.numbers(advice)
    words = listing(sorted({cells.texts[row] for row in read.worded_gaps}))
    done = {
        "below a limit ('<') taken as half the limit": read.below,
        "above a limit ('>') taken as the limit": read.above,
        f"written as {words} taken as missing": read.worded_gaps,
    }
    if said := [f"{len(rows)} {what}" for what, rows in done.items() if rows]:
        problems.warn(f"Values of '{cells.name}': {'; '.join(said)}.")
    return read.values


def read_values(cells: Cells, category: bool, problems: Problems) -> Values:
    """A clinical column as numbers or, if it holds words or `category` says so, as a category."""
    if not category and cells.is_numeric:
        values = Values(read_numbers(cells, problems))
    else:
        labels = cells.labels()
        levels = sorted_levels(labels)
        values = Values(codes(labels, levels), levels)
        if not category and looks_like_dates(cells):
            raise InputError(f"The column '{cells.name}' holds dates, which are no predictor. Take it off the list.")
        if not category and len(levels) > min(MAX_LEVELS, max(5, len(labels) // 2)):
            raise InputError(
                f"The column '{cells.name}' holds {len(levels)} different texts, such as {listing(levels[:3])}. "
                "If they are numbers, remove the units from the cells. If they are names or free text, take the "
                "column off the list. If they are levels, name it in 'categories'."
            )
    if np.isnan(values.numbers).all():
        raise InputError(f"The column '{cells.name}' is empty. Fill it in, or take it off the list.")
    return values


def is_two_codes(cells: Cells) -> bool:
    """Whether the training patients have just 0 and 1, or 1 and 2, as for sex."""
    read = cells.numbers(_AS_CATEGORY)
    values = read.values if cells.training is None else read.values[cells.training]
    return set(values[~np.isnan(values)].tolist()) in ({0, 1}, {1, 2}) and not (read.below or read.above)


def missing_code(values: Floats) -> int | None:
    """A value such as -9 or 999 that recurs, and lies beyond all others in a column that is otherwise not negative."""
    for code in _MISSING_CODES:
        others = values[(values != code) & ~np.isnan(values)]
        apart = others.size and others.min() >= 0 and (code < 0 or others.max() < code / 3)
        if apart and np.count_nonzero(values == code) >= 3:
            return code
    return None


def read_feature_table(name: str, study: Study, cohort: Cohort, problems: Problems) -> dict[str, Floats]:
    """A [tables] block's numeric columns, by header."""
    features, worded = {}, []
    tidied = Problems()
    headers = _feature_headers(name, study, cohort)
    for source in cohort.tables[name].sources:
        if len(absent := [header for header in headers if not cohort.tables[name].positions(source, header)]) > 5:
            raise InputError(
                f"{source.sheet.source} lacks {len(absent)} columns that another file has: {listing(absent, 5)}. "
                f"Exclude them in [tables.{name}], or extract the features again with the same settings."
            )
    for header in headers:
        with problems.collecting():
            cells = cohort.cells(header, name)
            if not cells.is_numeric:
                worded.append(header)
            elif not np.isnan(values := read_numbers(cells, tidied, "Correct it, or exclude the column.")).all():
                features[header] = values
    if changed := list(tidied):
        others = f" Likewise in {len(changed) - 1} more columns of '{name}'." if len(changed) > 1 else ""
        problems.warn(changed[0].text + others)
    if worded:
        problems.note(f"tables.{name}: these columns hold text and are left out: {listing(worded)}.")
    if not features and not problems.failed:
        raise InputError(f"tables.{name} has no column of numbers. Check 'columns', 'exclude' and 'sheet'.")
    return features


def _feature_headers(name: str, study: Study, cohort: Cohort) -> list[str]:
    block, register, patients = study.tables[name], cohort.tables[name], study.patients
    if not block.columns and is_patients_table(block, study):
        raise InputError(
            f"tables.{name} is also the patients' table, so say which columns are features, "
            'as in columns = ["original_*"]. With columns = ["*"], list any others in \'exclude\'.'
        )
    for pattern in (*block.columns, *block.exclude):
        if not any(map(matcher([pattern]), register.headers)):
            raise InputError(f"tables.{name}: no column fits '{pattern}'. {suggestion(pattern, register.headers)}")
    named = [block.id, *patients.roles, *patients.clinical, *(rule.column for rule in study.holdout.values())]
    taken = {folded(column) for column in named if column}
    groups = ({folded(main), *map(folded, others)} for main, others in (patients.aliases | block.aliases).items())
    taken = taken.union(*(group for group in groups if group & taken))
    wanted, unwanted = matcher(block.columns or ["*"]), matcher([*block.exclude, *METADATA])
    return [
        header for header in register.headers if wanted(header) and not unwanted(header) and folded(header) not in taken
    ]


def derive(formulas: Mapping[str, str], known: Mapping[str, Floats], problems: Problems) -> dict[str, Floats]:
    """Each [derived] column, from `known` and the earlier ones."""
    values = dict(known)
    for name, text in formulas.items():
        formula = Formula(text)
        if absent := [each for each in formula.names if each not in values]:
            raise InputError(f"derived.{name}: there is no '{absent[0]}'. {suggestion(absent[0], values)}")
        values[name] = formula.evaluate(values)
        complete = np.isfinite([values[each] for each in formula.names]).all(axis=0)
        if undefined := np.count_nonzero(complete & np.isnan(values[name])):
            problems.warn(f"'{name}' is undefined, as after a division by zero, for {undefined} of the patients.")
    return {name: values[name] for name in formulas}


def operands(formulas: Mapping[str, str]) -> list[str]:
    """What the formulas need besides one another."""
    return list(
        dict.fromkeys(name for text in formulas.values() for name in Formula(text).names if name not in formulas)
    )


def as_cells(name: str, values: Floats, register: Register) -> Cells:
    """A derived column as if it had been typed, so that it can be read as a category."""
    return Cells(name, ["" if np.isnan(value) else f"{value:g}" for value in values], register.origins)
