"""The arrays that a Dataset is given, checked and in the form that it holds."""

from typing import Any

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.data.arrays import stack
from unfool.data.kinds import SERIES_KINDS, SIGNAL_KINDS, VECTOR_KINDS
from unfool.data.on_disk import RowsOnDisk
from unfool.errors import InputError, listing


def guess_kind(X: Any) -> str:
    if getattr(X, "ndim", None) == 2:
        return "table"
    shapes = {np.shape(row) for row in X}
    return "table" if len(shapes) <= 1 and all(len(shape) <= 1 for shape in shapes) else "signal"


def as_rows(X: Any, kind: str) -> np.ndarray:
    if kind not in VECTOR_KINDS + SERIES_KINDS:
        raise InputError(f"The kind {kind!r} is unknown. Use one of {listing(VECTOR_KINDS + SERIES_KINDS)}.")
    if len(X) == 0:
        raise InputError("There are no rows. Check the data that you passed.")
    if isinstance(X, RowsOnDisk):
        return X  # type: ignore[return-value]
    if kind in VECTOR_KINDS:
        table = as_floats(X, "X")
        if table.ndim != 2 or table.size == 0:
            raise InputError(f"X must be (rows, columns) for kind={kind!r}, but its shape is {table.shape}.")
        return table
    if kind in SIGNAL_KINDS and getattr(X, "ndim", 1) in (2, 3) and X.size:
        return as_floats(X, "X").reshape(len(X), -1, X.shape[-1])
    series = [as_floats(one, f"Recording {row + 1}") for row, one in enumerate(X)]
    for row, one in enumerate(series):
        if one.size == 0 or not 1 <= one.ndim <= (1 if kind == "rr" else 2):
            wanted = "(intervals,)" if kind == "rr" else "(samples,) or (channels, samples)"
            raise InputError(f"Recording {row + 1} has shape {one.shape}. Give each one as {wanted}.")
    if kind == "rr":
        return stack([beats.in_ms(one) for one in series])
    series = [np.atleast_2d(one) for one in series]
    if len(channels := {len(one) for one in series}) > 1:
        raise InputError(
            f"The recordings differ in their number of channels ({listing(sorted(channels))}). "
            "Give each as (channels, samples), with the same channels."
        )
    return stack(series)


def as_codes(coded_normal: Any, X: np.ndarray, kind: str) -> np.ndarray | None:
    """An object array of a mask or None for each row; None if no row has a mask."""
    if kind != "rr":
        raise InputError(f"`coded_normal` describes beat intervals, and these data are {kind!r}. Give kind='rr'.")
    if not np.iterable(coded_normal) or len(coded_normal := list(coded_normal)) != len(X):
        raise InputError(
            f"`coded_normal` must hold a mask for each of the {len(X)} rows. Give None where one has none."
        )
    masks = np.full(len(X), None)
    for row, (given, rr_ms) in enumerate(zip(coded_normal, X, strict=True)):
        if given is None:
            continue
        if (mask := np.asarray(given)).shape != rr_ms.shape or not np.isin(mask, (0, 1)).all():
            raise InputError(
                f"`coded_normal` of row {row + 1} must be True or False for each of its {len(rr_ms)} intervals. From "
                "a mask of the normal beats, that is normal[:-1] & normal[1:]."
            )
        masks[row] = mask.astype(bool)
    return masks if any(mask is not None for mask in masks) else None


def as_floats(values: Any, what: str) -> np.ndarray:
    try:
        numbers = np.ascontiguousarray(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise InputError(f"{what} must be an array of numbers ({error}).") from None
    flat = numbers.ravel()
    if any(np.isinf(flat[start : start + 2**16]).any() for start in range(0, len(flat), 2**16)):
        place = tuple(np.argwhere(np.isinf(numbers))[0].tolist())
        raise InputError(f"{what} is infinite at index {place}. Correct it, or use NaN for a missing value.")
    return numbers


def as_names(values: Any, what: str, n_rows: int) -> np.ndarray:
    # A plain list goes through pandas, since numpy would turn a NaN among text into the text "nan".
    flat = isinstance(values, list | tuple) and np.ndim(values) == 1
    names = np.asarray(pd.Series(values) if flat else values)
    if names.shape != (n_rows,):
        raise InputError(f"There are {n_rows} rows, but the {what}s have shape {names.shape}. Give one each.")
    if names.dtype == object and pd.api.types.infer_dtype(names, skipna=False) == "string":
        return names
    if (missing := pd.isna(names)).any():
        raise InputError(f"Row {missing.argmax() + 1} has no {what}. Fill it in, or drop the row.")
    return np.array(names.tolist()) if names.dtype == object else names
