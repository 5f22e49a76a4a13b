"""Series as users give them, checked, and laid out for the kernels."""

from math import isfinite
from typing import Any, NamedTuple

import numpy as np

from unfool.data.arrays import stack
from unfool.errors import GapError, InputError, count


class Packed(NamedTuple):
    values: np.ndarray  # (series, channel, sample); a short series repeats its last sample
    lengths: np.ndarray

    def take(self, rows: np.ndarray) -> "Packed":
        return Packed(self.values[rows], self.lengths[rows])


def as_series(X: Any, name: str = "X") -> np.ndarray:
    """Rows of shape (channels, samples), in one array, or in an object array if their lengths differ.

    `X` is (samples,), (series, samples), (series, channels, samples), or a list of series.
    """
    listed = isinstance(X, list | tuple) or (getattr(X, "ndim", 0) == 1 and X.dtype == object)
    try:
        if listed and len(X) and np.ndim(next(iter(X))):
            series = stack([np.atleast_2d(np.asarray(one, dtype=float)) for one in X])
        else:
            series = np.atleast_2d(np.asarray(X, dtype=float))
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} holds something other than numbers ({error}). Give numeric series.") from None
    if series.dtype != object:
        series = series[:, None] if series.ndim == 2 else series
        if series.ndim == 3 and series.size and np.isfinite(series).all():
            return series
    if not len(series):
        raise InputError(f"{name} has no series. Give at least one.")
    for number, one in enumerate(series):
        _check(one, len(series[0]), number, name)
    return series


def _check(one: np.ndarray, n_channels: int, number: int, name: str) -> None:
    where = f"Series {number + 1} of {name} (index {number})"
    if one.ndim != 2:
        raise InputError(f"{where} has shape {one.shape}. Give each series as (samples,) or (channels, samples).")
    if not one.size:
        raise InputError(f"{where} is empty, so it has no distance. Leave it out.")
    if len(one) != n_channels:
        raise InputError(
            f"{where} has {count(len(one), 'channel')}, and the first has {n_channels}. "
            "Give each series as (channels, samples), with the same channels."
        )
    if not np.isfinite(one).all():
        position, channel = np.argwhere(~np.isfinite(one.T))[0]
        what = "a missing value (NaN)" if np.isnan(one[channel, position]) else "an infinite value"
        raise GapError(
            f"{where} has {what} at position {position + 1} (index {position})"
            f"{f' of channel {channel + 1}' if n_channels > 1 else ''}, so it has no distance. Fill it in or leave "
            "the series out. If it is padding, pass a list of series of their own lengths."
        )


def as_table(series: np.ndarray, name: str = "X") -> np.ndarray:
    """Equally long series as rows, one channel after another."""
    if series.dtype == object:
        raise InputError(
            f"The series of {name} differ in length, so their values do not line up. "
            "Use metric='dtw', 'erp' or 'tquest', or cut them to one length."
        )
    return series.reshape(len(series), -1)


def longest(series: np.ndarray) -> int:
    return max(one.shape[1] for one in series) if series.dtype == object else series.shape[-1]


def pack(X: Any, normalise: bool = False, name: str = "X", against: Packed | None = None) -> Packed:
    """With `normalise`, each channel of each series gets mean 0 and sd 1; a constant one becomes 0."""
    series = as_series(X, name)
    if against and len(series[0]) != against.values.shape[1]:
        raise InputError(
            f"The series of {name} have {count(len(series[0]), 'channel')}, and those they are compared with have "
            f"{against.values.shape[1]}. Give each series as (channels, samples), with the same channels."
        )
    if series.dtype != object:
        values = _normalised(series) if normalise else series
        return Packed(np.require(values, float, requirements=["C", "W"]), np.full(len(series), series.shape[2]))
    lengths = np.array([one.shape[1] for one in series])
    values = np.empty((len(series), len(series[0]), lengths.max()))
    for padded, one in zip(values, map(_normalised, series) if normalise else series, strict=True):
        padded[:, : one.shape[1]], padded[:, one.shape[1] :] = one, one[:, -1:]
    return Packed(values, lengths)


def _normalised(values: np.ndarray) -> np.ndarray:
    centred = np.subtract(values, values[..., :1], order="C")  # so that a constant leaves exactly 0
    centred -= centred.mean(axis=-1, keepdims=True)
    spread = centred.std(axis=-1, keepdims=True)
    return centred / np.where(spread > 0, spread, 1)


def finite_number(value: float, name: str) -> float:
    if not isfinite(value):
        raise InputError(f"{name} must be a finite number, not {value}.")
    return float(value)
