"""From pandas frames to the tables that models see, and back."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from radstudy.base.errors import InputError, listing, suggestion
from radstudy.modelling.table import CLINICAL, Column, Floats, Table

FEATURES = "radiomics"


def as_frame(data: Any) -> pd.DataFrame:
    """A frame whose columns have text names, each used once. An array's are x0, x1 and so on."""
    if isinstance(data, pd.DataFrame):
        frame = data.rename(columns=str)
    elif np.ndim(data) == 2:
        frame = pd.DataFrame(data).infer_objects().add_prefix("x")
    else:
        raise InputError("X must be a table with a row for each patient, such as a pandas DataFrame.")
    if frame.columns.has_duplicates:
        raise InputError(f"X has several columns named {listing(frame.columns[frame.columns.duplicated()])}.")
    return frame


def columns_of(frame: pd.DataFrame, clinical: Collection[str], batch: str | None) -> tuple[Column, ...]:
    """Numbers and booleans are numeric; text and pandas categories are categories."""
    _require(frame, clinical)
    return tuple(
        Column(name, CLINICAL if name in clinical else FEATURES, () if _is_numeric(kind) else _levels(frame[name]))
        for name, kind in frame.dtypes.items()
        if name != batch
    )


def to_table(frame: pd.DataFrame, columns: Sequence[Column], batch: str | None = None) -> Table:
    _require(frame, [*(column.name for column in columns), *([batch] if batch else [])])
    values = np.empty((len(frame), len(columns)))
    numeric = [j for j, column in enumerate(columns) if not column.levels]
    values[:, numeric] = _numbers(frame[[columns[j].name for j in numeric]])
    for j, column in enumerate(columns):
        if column.levels:
            values[:, j] = _codes(frame[column.name], column.levels)
    if batch and frame[batch].isna().any():
        raise InputError(f"The batch column '{batch}' is empty for {listing(frame.index[frame[batch].isna()])}.")
    return Table(values, tuple(columns), frame[batch].to_numpy(dtype=str) if batch else None)


def repeat_tables(repeats: Mapping[str, pd.DataFrame], index: pd.Index, table: Table) -> dict[str, Table]:
    """Each repeat's rows for the patients in `index`, and for no one else."""
    tables = {}
    for name, given in repeats.items():
        frame = as_frame(given)
        if frame.index.has_duplicates or not frame.index.isin(index).any():
            raise InputError(f"The repeat '{name}' must be indexed like X, with one row for each patient that it has.")
        shared = [column for column in table.columns if column.name in frame.columns and not column.levels]
        tables[name] = to_table(frame.reindex(index), shared)
    return tables


def to_frame(table: Table, index: pd.Index) -> pd.DataFrame:
    frame = pd.DataFrame(table.values, index=index, columns=list(table.names), copy=True)
    for name, _, levels in table.columns:
        if levels:
            frame[name] = pd.Categorical.from_codes(np.nan_to_num(table[name], nan=-1).astype(int), list(levels))
    return frame


def _require(frame: pd.DataFrame, names: Iterable[str]) -> None:
    if missing := [name for name in names if name not in frame.columns]:
        raise InputError(f"X has no column {listing(missing)}. {suggestion(missing[0], frame.columns)}")


def _is_numeric(kind: Any) -> bool:
    return kind.kind in "biuf"


def _levels(values: pd.Series) -> tuple[str, ...]:
    if isinstance(values.dtype, pd.CategoricalDtype):
        return tuple(map(str, values.cat.categories))
    if values.dtype.kind != "O":
        raise InputError(f"The column '{values.name}' holds {values.dtype}. Turn it into numbers, or leave it out.")
    if pd.to_numeric(values, errors="coerce").notna().sum() > values.count() / 2:
        raise InputError(
            f"The column '{values.name}' is mostly numbers, but is not numeric. "
            'Convert it with pandas.to_numeric, or mark it with astype("category").'
        )
    return tuple(sorted(set(map(str, values.dropna()))))


def _numbers(frame: pd.DataFrame) -> Floats:
    if text := [name for name, kind in frame.dtypes.items() if not _is_numeric(kind) and frame[name].count()]:
        raise InputError(f"The column {listing(text)} must hold numbers, as it did in training.")
    values = frame.to_numpy(dtype=np.float64, na_value=np.nan)
    if (infinite := np.isinf(values).any(axis=0)).any():
        raise InputError(f"The column {listing(frame.columns[infinite])} holds an infinite value. Use NaN for a gap.")
    return values


def _codes(values: pd.Series, levels: tuple[str, ...]) -> Floats:
    known = values.notna().to_numpy()
    text = values.astype(str)
    codes = pd.Index(levels).get_indexer(text)
    if unseen := sorted(set(text[known & (codes < 0)])):
        raise InputError(
            f"The column '{values.name}' has the level {listing(unseen)}, and training had only {listing(levels)}. "
            'If a fold may lack a rare level, mark the column with astype("category") before splitting.'
        )
    return np.where(known, codes, np.nan)
