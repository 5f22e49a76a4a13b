"""A data frame's rows with the columns of earlier data."""

import re
import warnings
from collections import Counter
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from unfool.data import frames
from unfool.data.dataset import Measurements
from unfool.data.notes import ValuesLeftOut
from unfool.errors import InputError, listing
from unfool.io import names
from unfool.io.layouts.features import Origin, match_features, sources_of


def named_like(frame: pd.DataFrame, wanted: Sequence[str]) -> pd.DataFrame:
    """With text for names. The columns of a file without a header count from 1, and a frame's from 0."""
    known, given = set(wanted), list(map(str, frame.columns))
    if all(re.fullmatch(r"column [0-9]+(=.*)?", name) for name in wanted):
        numbers = [name.removeprefix("column_") for name in given] if "column_0" in given else given
        if numbers == [str(j) for j in range(len(wanted))] and not any("=" in name for name in wanted):
            return frame.set_axis(list(wanted), axis=1)
        if all(map(str.isdecimal, numbers)):
            return frame.set_axis([names.unnamed(int(number)) for number in numbers], axis=1)
    tidy = frames.headers(frame)
    return frame.set_axis([own if own in known else other for own, other in zip(given, tidy, strict=True)], axis=1)


def in_columns(
    frame: pd.DataFrame, wanted: Sequence[str], kind: str, of_pandas: bool = False, most_new: int | None = 1
) -> Measurements:
    """The `wanted` features, by name. The frame's other columns become `meta`.

    One new site is a new site, but "male" and "female" for "M" and "F" are a slip; see `match_features`.
    """
    sources, missing = sources_of(list(frame.columns), wanted)
    if missing:
        raise InputError(f"The model needs these columns, which are missing: {listing(missing)}. Add them.")
    used = list(dict.fromkeys(column for column, _ in sources.values()))
    n_called = Counter(frame.columns)
    if twice := [name for name in used if n_called[name] > 1]:
        raise InputError(f"Several columns are called {listing(twice)}. Give each its own name.")
    own, meta = frame[used], frame.loc[:, ~(frame.columns.isin(used) | frame.columns.duplicated())]
    if frames.is_numeric(own) and all(level is None for _, level in sources.values()):
        X = own[[sources[name][0] for name in wanted]].to_numpy(dtype=float, na_value=np.nan)
        if not np.isinf(X).any():
            return Measurements(X, kind=kind, columns=wanted, meta=meta)
    notes: list[str] = []
    table = frames.as_table(_with_none(own, sources.values(), notes) if of_pandas else own, used)
    X = table.matrix(list(match_features(table, wanted, most_new)[0].values()))
    notes += table.notes
    if said := [
        note for note in notes if not isinstance(note, ValuesLeftOut)
    ]:  # The model tells of rows without values.
        warnings.warn(" ".join(said), stacklevel=2)
    return Measurements(X, kind=kind, columns=wanted, meta=meta, notes=tuple(notes))


def as_written(data: Measurements) -> pd.DataFrame:
    """A table with its indicators as text again, and the columns that were no features in it."""
    frame = pd.DataFrame(data.X, columns=list(data.columns))
    indicators: dict[str, list[str]] = {}
    for name in data.columns:
        if "=" in name:
            indicators.setdefault(name.partition("=")[0], []).append(name)
    for column, own in indicators.items():
        if column not in frame:
            is_set, levels = frame[own].to_numpy() == 1, np.array([name.partition("=")[2] for name in own])
            frame = frame.drop(columns=own).assign(**{column: np.where(is_set.any(1), levels[is_set.argmax(1)], "")})
    meta = data.meta.rename(columns=str)
    return frame.join(meta.loc[:, ~meta.columns.isin(frame.columns)])


def _with_none(frame: pd.DataFrame, sources: Collection[Origin], notes: list[str]) -> pd.DataFrame:
    """`pandas.read_csv` takes the answer "None" for a missing value, where the file's reader saw a category."""
    for column in (column for column, level in sources if level == "none"):
        cells = frame[column].astype(object)
        if (absent := cells.isna()).any() and not cells[~absent].astype(str).str.strip().str.lower().eq("none").any():
            frame = frame.assign(**{column: cells.mask(absent, "None")})
            notes.append(
                f"Missing values of {column!r} were taken for its category 'None', which pandas reads as missing. "
                "Write '' for those that are unknown."
            )
    return frame
