"""Pairing values with rows. Where both have a pandas index, that decides."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from unfool.errors import InputError, listing

_REMEDY = "Give them the same index, or pair them by position with .to_numpy()."


def index_of(values: Any) -> pd.Index | None:
    return values.index if isinstance(values, pd.Series | pd.DataFrame) else None


def aligned(values: Any, index: pd.Index | None, what: str) -> Any:
    """The values in the order of `index`. They may cover more rows, unless `index` merely counts.

    >>> aligned(pd.Series([1, 2, 3], list("abc")), pd.Index(["c", "a"]), "labels").tolist()
    [3, 1]
    """
    if index is None or (own := index_of(values)) is None or own.equals(index):
        return values
    if not own.is_unique:
        raise InputError(f"The index of `{what}` differs from that of the rows, and has repeats. {_REMEDY}")
    positions = own.get_indexer(index) if own.nlevels == index.nlevels else np.full(len(index), -1)
    if (positions < 0).any():
        raise InputError(f"The index of `{what}` lacks the rows {listing(index[positions < 0][:6], 5)}. {_REMEDY}")
    # Frames that were joined or renumbered repeat or reuse the labels of other rows.
    if len(own) != len(index) and _counts(index):
        raise InputError(f"There are {len(index)} rows, but `{what}` has {len(own)}. Give one each.")
    if len(own) == len(index) and not index.is_unique:
        raise InputError(f"The index of the rows has repeats, and differs from that of `{what}`. {_REMEDY}")
    return values.iloc[positions]


def shared_index(given: Mapping[str, Any]) -> pd.Index | None:
    """For rows that have no index: that of the values which describe them, which must agree."""
    indexes = [(what, index) for what, values in given.items() if (index := index_of(values)) is not None]
    for what, index in indexes[1:]:
        if len(index) == len(indexes[0][1]) and not index.equals(indexes[0][1]):
            raise InputError(
                f"`{indexes[0][0]}` and `{what}` differ in their index, and X has none to say which order is its own. "
                f"{_REMEDY}"
            )
    return indexes[0][1] if indexes else None


def for_rows(values: Any, index: pd.Index | None, meta: pd.DataFrame, what: str) -> Any:
    """As `aligned`, for a Dataset. Its rows go by two indexes: the one they came with, and that of `meta` from 0."""
    if not isinstance(values, pd.Series) or (index is not None and values.index.equals(index)):
        return values
    if index is None:
        if _counts(values.index) or not _counts(values.index.sort_values()):
            return values
        raise InputError(
            f"The index of `{what}` is shuffled, and the rows have none to match it with. Use .sort_index(), or pair "
            "them by position with .to_numpy()."
        )
    if len(meta.columns) and values.index.equals(meta.index):
        if (values.name in meta and values.equals(meta[values.name])) or not index.isin(values.index).all():
            return values
        raise InputError(
            f"The index of `{what}` may be that of `meta`, or that of the data frame, whose order differs. {_REMEDY}"
        )
    return aligned(values, index, what)


def _counts(index: pd.Index) -> bool:
    return index.equals(pd.RangeIndex(len(index)))
