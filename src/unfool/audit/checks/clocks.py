"""Columns and channels that tell the time. A model could read the label off them, so none is a feature."""

import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd

from unfool.audit.checks.columns import Column, describing_columns
from unfool.core.sampling import evenly
from unfool.data.dataset import Dataset, groups
from unfool.io import names

_TIMES = re.compile(
    r"((start|acquisition|collection|scan|visit|test|recording|measurement|enrol\w*|run|trial|injection|session) )?"
    r"(time ?stamps?|(date ?)?time|time ?point|date|zeit|uhrzeit|datum|temps|tiempo|fecha|tijd|t|ts|start|onset|"
    r"elapsed|order|visit|session|trial|run|period|day|week|month|year|jahr)"
    r"( (s|sec|seconds|ms|min|h|days|utc|no|nr|number|index))?"
)
DATE = r"\s*(\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\d{1,2}:\d\d)"
_BIRTH = re.compile("birth|born|dob|yob|geburt", re.IGNORECASE)
_FEWEST_COUNTED, _FEWEST_STEPS, _MOST_LOOKED_AT = 12, 20, 2000


def row_counters(data: Dataset) -> list[Column]:
    """A table's columns that number its rows. More than two are ranks, which are features."""
    if data.kind != "table" or len(data) < _FEWEST_COUNTED:
        return []
    steps = np.diff(np.sort(data.X[:_FEWEST_COUNTED], axis=0), axis=0)
    suspects = np.flatnonzero(np.all((steps > 0) & (steps % 1 == 0), axis=0))
    found = [_feature(data, j) for j in suspects.tolist() if counts_rows(data.X[:, j])]
    return found if len(found) < min(3, len(data.columns)) else []


def counts_rows(values: np.ndarray) -> bool:
    """Whether these are distinct whole numbers that mostly follow on, since rows may have been moved or deleted."""
    steps = np.diff(np.sort(values))
    return bool(np.all((steps > 0) & (steps % 1 == 0)) and np.mean(steps == 1) > 0.8)


def clocks(data: Dataset) -> list[Column]:
    """Features that rise like a clock within each subject, or channels that rise evenly in every recording."""
    if data.kind == "table":
        found = [_feature(data, j) for j in np.flatnonzero(_rising(data.X[:_MOST_LOOKED_AT], data)).tolist()]
    elif data.is_signal and {"signal", "other"} & set(data.sorts):  # A high-pass leaves nothing of a clock.
        ticking = np.all([_ticks(data.X[row]) for row in evenly(len(data), 1 if data.on_disk else 20)], axis=0)
        found = [
            Column(data.columns[j], pd.Series([series[j, 0] for series in data.X]), [data.columns[j]])
            for j in np.flatnonzero(ticking).tolist()
        ]
    else:
        return []
    return found if len(found) < len(data.columns) else []


def times(data: Dataset, known: set[str]) -> Iterator[tuple[str, np.ndarray]]:
    """By name, each row's place in time according to every column that may tell it. The `known` ones do."""
    features = [_feature(data, j) for j in _telling_time(data)]
    known = known | {column.name for column in features}
    for column in (*describing_columns(data), *features):
        named, numbers = column.name in known or _names_time(column.name), column.numbers
        if numbers is None:
            text = column.values.dropna().astype(str)
            if text.iloc[:20].str.match(DATE).all() and not _BIRTH.search(column.name):
                yield column.name, _dates(text).reindex(column.values.index).to_numpy(dtype=float)
            elif named:
                yield column.name, column.values.str.extract(r"(\d+)")[0].to_numpy(dtype=float, na_value=np.nan)
        elif named:
            yield column.name, numbers


def date_readings(text: pd.Series) -> list[pd.Series]:
    """With the month first and with the day first, as far as their form allows either."""
    orders = (
        (False,)
        if text.str.match(r"\s*\d{4}").all()
        else (True,)
        if text.str.match(r"\s*\d+\.").all()
        else (False, True)
    )
    form = "ISO8601" if text.str.match(r"\s*\d{4}-\d\d-\d\d").all() else None
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return [pd.to_datetime(text, errors="coerce", dayfirst=first, utc=True, format=form) for first in orders]


def _telling_time(data: Dataset) -> list[int]:
    """The features with a name of time, or that hold calendar years."""
    if data.kind != "table":
        return []
    X = data.X[evenly(len(data), _FEWEST_STEPS)]
    years = ((X >= 1970) & (X <= 2050) & (X % 1 == 0)).all(axis=0)
    return [j for j, name in enumerate(data.columns) if _names_time(name) or (years[j] and not _BIRTH.search(name))]


def _dates(text: pd.Series) -> pd.Series:
    """Day or month first, whichever reads them all."""
    return max(date_readings(text), key=pd.Series.count).rank()


def _names_time(name: str) -> bool:
    return names.says(_TIMES, name)


def _feature(data: Dataset, j: int) -> Column:
    return Column(data.columns[j], pd.Series(data.X[:, j]), [data.columns[j]])


def _rising(X: np.ndarray, data: Dataset) -> np.ndarray:
    """A marker can rise from one class to the next, but not also from each row of a class to the next."""
    subject = np.zeros(len(X), dtype=int) if data.independent else groups(data.subjects[: len(X)])
    order = np.argsort(subject, kind="stable")
    follows = np.diff(subject[order]) == 0
    labels = groups(data.labels[order]) if data.outcome == "class" else 0 * order
    steps, same_class = np.diff(X[order], axis=0)[follows], (np.diff(labels) == 0)[follows]
    rising = (steps > 0).all(axis=0) & (same_class.sum() >= _FEWEST_STEPS)
    if not rising.any():
        return rising
    # Body weight rises too, but in uneven steps that are not dwarfed by the differences between subjects.
    step = np.median(steps, axis=0)
    even = np.median(np.abs(steps - step), axis=0) < 0.02 * step
    far_apart = X.std(axis=0) > 20 * steps.sum(axis=0) / (subject.max() + 1)
    # Among independent rows, one column may just be what the file was sorted by.
    clocklike = (even | far_apart | (not same_class.all())) & (not data.independent)
    return rising & (clocklike | [*map(_names_time, data.columns)])


def _ticks(series: np.ndarray) -> np.ndarray:
    steps = np.diff(series[:, :_MOST_LOOKED_AT], axis=1)
    if steps.shape[1] < _FEWEST_STEPS:
        return np.zeros(len(series), dtype=bool)
    # Stamps may come in bursts, and a counter may wrap round.
    halves = np.array([np.where(half > 0, half, 0).mean(axis=1) for half in np.array_split(steps, 2, axis=1)])
    return (np.mean(steps >= 0, axis=1) > 0.99) & (halves.min(axis=0) > 0.7 * halves.max(axis=0))
