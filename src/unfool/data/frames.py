"""Data frames of any library: as pandas, as a table like that of a file, and as features."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from unfool.data import categories
from unfool.data.notes import ColumnsLeftOut
from unfool.data.table import Table
from unfool.errors import InputError, listing

FRAME = Path("<data frame>")  # in messages, where a file's name would be


def as_pandas(X: Any) -> Any:
    """A frame of polars, pyarrow or the like, lazy or not, as one of pandas. Anything else stays as it is."""
    if isinstance(X, np.ndarray | pd.DataFrame | list | tuple | str | Path):
        return X
    import narwhals as nw

    frame = nw.from_native(X, pass_through=True)
    frame = frame.collect() if isinstance(frame, nw.LazyFrame) else frame
    return frame.to_pandas() if isinstance(frame, nw.DataFrame) else X


def with_index_columns(frame: pd.DataFrame) -> pd.DataFrame:
    """An index that has a name, as after `set_index("subject")`, is a column too."""
    named = [name for name in frame.index.names if name is not None and name not in frame.columns]
    return frame.reset_index(named).set_axis(frame.index) if named else frame


def headers(frame: pd.DataFrame) -> list[str]:
    """The names as a file's header gives them: without stray spaces, and by position where there is none."""
    names = (" ".join(str(name).removeprefix("\ufeff").split()) for name in frame.columns)
    return [f"column {j + 1}" if re.fullmatch(r"(Unnamed: [0-9]+)?", name) else name for j, name in enumerate(names)]


def as_table(frame: pd.DataFrame, names: list[str], index: pd.Index | None = None) -> Table:
    if frame.empty:
        raise InputError("The data frame has no rows or no columns. Check the data that you passed.")
    columns = [_cells(name, column) for name, (_, column) in zip(names, frame.items(), strict=True)]
    units = ["s" * (dtype.kind == "m") for dtype in frame.dtypes]
    return Table.of(FRAME, names, columns, units, decimal=None, index=index)


def check_column_order(estimator: Any, X: Any, reset: bool) -> None:
    """scikit-learn compares the names of columns only if they are text, and wavelengths often are numbers."""
    names = list(map(str, getattr(X, "column_names", None) or getattr(X, "columns", ())))
    if reset:
        vars(estimator).pop("_column_order", None)
        vars(estimator).update({"_column_order": names} if names else {})
    elif names != (fitted := getattr(estimator, "_column_order", names)) and sorted(names) == sorted(fitted):
        raise InputError(
            "The feature names should match those that were passed during fit.\n"
            "Feature names must be in the same order as they were in fit.\n"
            f"Put the columns in that order: {listing(fitted, 4)}."
        )


def is_numeric(frame: pd.DataFrame) -> bool:
    return all(dtype.kind in "biuf" for dtype in set(frame.dtypes))


def features_of(frame: pd.DataFrame, kind: str) -> tuple[pd.DataFrame, pd.DataFrame, list[str]]:
    """Columns of numbers, with a table's categories encoded; the columns that are neither; and notes on both."""
    if is_numeric(frame):
        return frame, frame.iloc[:, :0], []
    table = as_table(frame, names := list(map(str, frame.columns)))
    table.require_single(names)
    features: categories.Features = {}
    aside = []
    for j, (name, (_, column)) in enumerate(zip(names, frame.items(), strict=True)):
        declared = isinstance(column.dtype, pd.CategoricalDtype)
        if pd.api.types.infer_dtype(column) == "boolean":
            features[name] = column.astype("boolean").to_numpy(dtype=float, na_value=np.nan)
        elif not declared and (values := table.numbers_unless_text(name)) is not None:
            features[name] = values
        else:
            reason, indicators = (
                categories.encoded(table, name, None)
                if kind == "table" and (declared or not column.is_unique)
                else ("a name for each row" if kind == "table" else "text", {})
            )
            features |= indicators
            if reason:
                aside.append(j)
                table.notes.append(ColumnsLeftOut(f"Not a feature, being {reason}: {name!r}."))
    if not features:
        raise InputError(f"None of these columns holds numbers or categories: {listing(names)}. Add some that do.")
    return pd.DataFrame(features), frame.iloc[:, aside], table.notes


def _cells(name: str, column: pd.Series) -> pa.Array:
    """Numbers stay numbers, durations become seconds, and the rest is the text that a CSV file would have."""
    if isinstance(column.dtype, pd.CategoricalDtype | pd.SparseDtype) or column.dtype == np.float16:
        column = column.astype(object)
    if (column := column.infer_objects()).dtype.kind == "m":
        column = column.dt.total_seconds()
    if column.dtype.kind in "iuf":
        return pa.array(column)
    if column.dtype == object and not all(map(pd.api.types.is_scalar, column.dropna().iloc[:100])):
        raise InputError(f"The column {name!r} holds lists or other objects. Give each value its own column.")
    return pa.array(column.astype(str).to_numpy(dtype=object), pa.string(), mask=column.isna().to_numpy())
