"""Tables of methods' scores on data sets, as papers and experiments lay them out."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unfool.errors import InputError, listing

_NO_SCORE = r"(?i)|-+|\u2013|\u2014|\?|n/?a|nan"
_REMARK = r"\s*%?\s*(?:\(.*\)|(?:±|\+/?-).*)?$"


def score_table(table: pd.DataFrame, source: str, dataset: str | None, methods: Sequence[str] | None) -> pd.DataFrame:
    """Numbers by (data set, method), with NaN where there is no score. `source` names the table in messages.

    `table` has a column per method, or the columns `method` and `score`, whose repeats are averaged.
    """
    table = _named_rows(table.rename(columns=_tidy), source, dataset)
    headings = {name.casefold(): name for name in table.columns}
    long = {"method", "score"} <= set(headings)
    if long:
        scores = _numbers(table[headings["score"]], source)
        levels = [table.index, table[headings["method"]].map(_tidy).to_numpy()]
        table = scores.groupby(levels, sort=False).mean().unstack().reindex(index=pd.unique(table.index))
    for what, names in (("data sets", table.index), ("methods", table.columns)):
        if names.has_duplicates:
            raise InputError(
                f"In {source}, these {what} occur twice: {listing(names[names.duplicated()].unique())}. "
                "Repeats are not independent evidence: average them, or use the columns dataset, method and score."
            )
    chosen = list(table.columns if methods is None else dict.fromkeys(map(_tidy, methods)))
    if unknown := [name for name in chosen if name not in table.columns]:
        raise InputError(f"{source} has no scores for {listing(unknown)}. It has {listing(table.columns, 20)}.")
    return pd.DataFrame({name: _numbers(table[name], source) for name in chosen}, index=table.index)


def _named_rows(table: pd.DataFrame, source: str, dataset: str | None) -> pd.DataFrame:
    """Indexed by data set: the column so named, else the first, unless a frame holds only numbers."""
    if table.empty:
        raise InputError(f"{source} holds no scores. Give a line per data set and a column per method.")
    if dataset is not None and _tidy(dataset) not in table.columns:
        raise InputError(f"{source} has no column {dataset!r}. It has {listing(table.columns, 20)}.")
    named = [name for name in table.columns if name.casefold().replace(" ", "").replace("_", "") == "dataset"]
    if dataset is not None or named:
        table = table.set_index(named[0] if dataset is None else _tidy(dataset))
    elif isinstance(table.index, pd.RangeIndex) and not pd.api.types.is_numeric_dtype(table.iloc[:, 0]):
        if table.iloc[:, 0].astype(str).str.fullmatch(r"\s*\d*\.\d+\s*").all():
            raise InputError(
                f"The first column of {source}, {table.columns[0]!r}, holds scores and not names of data sets. "
                "Add a column of names, or say which it is with --dataset."
            )
        table = table.set_index(table.columns[0])
    return table.set_axis(table.index.map(_tidy))


def _numbers(cells: pd.Series, source: str) -> pd.Series:
    """A remark after a number is dropped, as in `0.39 (3)` or `91.2% ± 0.4`."""
    text = cells.map(_tidy, na_action="ignore").astype(object).where(cells.notna(), "").astype(str)
    values = pd.to_numeric(text.str.replace(_REMARK, "", regex=True), errors="coerce")
    if (bad := (~np.isfinite(values) & ~text.str.fullmatch(_NO_SCORE)).to_numpy(dtype=bool)).any():
        raise InputError(
            f"In {source}, {cells.name!r} has {text.iloc[bad.argmax()]!r} for {cells.index[bad.argmax()]!r}, which is "
            "not a score. Correct it, or name the columns of scores with --methods."
        )
    return values.astype(float)


def _tidy(name: object) -> str:
    return " ".join(str(name).split())
