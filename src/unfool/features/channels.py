"""Measuring each channel of each recording by itself, whatever its length and gaps."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from unfool.data.arrays import stack
from unfool.data.dataset import Measurements
from unfool.errors import InputError

_BATCH_VALUES = 1 << 16  # small enough to stay in the processor's cache
_LONGEST_BRIDGE = 4


def as_series(X: Any) -> np.ndarray:
    """A caller's series as floats, with samples on the last axis; if they differ in length, as an object array."""
    try:
        listed = isinstance(X, list | tuple) or getattr(X, "dtype", None) == np.dtype(object)
        nested = listed and len(X) > 0 and np.ndim(next(iter(X))) > 0
        parts = [np.asarray(one, dtype=float) for one in (X if nested else [X])]
    except (TypeError, ValueError) as error:
        raise InputError(f"A series must be an array of numbers ({error}).") from None
    if any(one.ndim == 0 or one.size == 0 or one.shape[:-1] != parts[0].shape[:-1] for one in parts):
        raise InputError("A series is empty, or has other channels than the rest. Give each as (..., samples).")
    if any(np.isinf(one).any() for one in parts):
        raise InputError("A series holds an infinite value. Correct it, or use NaN for a missing value.")
    return stack(parts) if nested else parts[0]


def as_signals(data: Measurements) -> Measurements:
    """RR series become one channel, `rr`, counted in beats, with a gap for each beat that is not normal."""
    if data.kind != "rr":
        return data
    X = stack([beats.nn_ms[None] for beats in data.judged_beats()])
    return data.changed(X=X, kind="signal", columns=("rr",), rate=None)


def channel_names(data: Measurements, measures: Iterable[str]) -> list[str]:
    """Names for the values of `per_channel`: each channel's name, then the measure's."""
    measures = list(measures)
    return [f"{channel} {name}" for channel in (("rr",) if data.kind == "rr" else data.columns) for name in measures]


def per_channel(X: np.ndarray, measure: Callable[[np.ndarray], np.ndarray], width: int) -> np.ndarray:
    """(row, channel, value) of signals, where `measure` turns complete (series, sample) into (series, `width`)."""
    values = np.empty((len(X), len(X[0]), width))
    for rows, batch in batches(X):
        series = batch.reshape(-1, batch.shape[-1])
        found = np.empty((len(series), width))
        if np.isnan(series.sum()):
            series = stack([without_gaps(one) for one in series])
        for chosen, part in batches(series):
            found[chosen] = measure(part)
        values[rows] = found.reshape(len(batch), -1, width)
    return values


def per_row(X: np.ndarray, measure: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """(row, value) of signals, where `measure` takes a few (row, channel, sample) of one length, gaps and all."""
    found = [(rows, measure(batch).reshape(len(batch), -1)) for rows, batch in batches(X)]
    values = np.empty((len(X), found[0][1].shape[1]))
    for rows, own in found:
        values[rows] = own
    return values


def batches(X: np.ndarray) -> Iterator[tuple[slice | list[int], np.ndarray]]:
    """A few rows of one length at a time: where they are in `X`, and their values as one array."""
    if X.dtype != object:
        step = max(1, _BATCH_VALUES // X[0].size)
        for start in range(0, len(X), step):
            yield slice(start, start + step), X[start : start + step]
        return
    by_size = defaultdict(list)
    for row, one in enumerate(X):
        by_size[one.size].append(row)
    for size, rows in by_size.items():
        step = max(1, _BATCH_VALUES // size)
        for start in range(0, len(rows), step):
            yield rows[start : start + step], np.stack(list(X[rows[start : start + step]]))


def without_gaps(x: np.ndarray) -> np.ndarray:
    """Bridge gaps of up to four samples with a line, and cut longer ones out. If nothing is left, one zero.

    >>> without_gaps(np.array([np.nan, 1.0, np.nan, 3.0]))
    array([1., 2., 3.])
    """
    known = np.flatnonzero(~np.isnan(x))
    if len(known) in (0, len(x)):
        return x if len(known) else np.zeros(1)
    steps = np.diff(known, prepend=known[0])
    places = np.cumsum(np.where(steps > _LONGEST_BRIDGE + 1, 1, steps))
    return np.interp(np.arange(places[-1] + 1), places, x[known])
