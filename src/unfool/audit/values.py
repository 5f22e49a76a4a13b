"""Rows of any kind as plain numbers."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np

from unfool.core.sampling import chunks, evenly

if TYPE_CHECKING:
    from unfool.evaluation.nested import Run

_MOST_SAMPLES = 256


def as_table(X: np.ndarray) -> np.ndarray:
    """(row, value). Series of unequal length give evenly spaced samples, and short ones end in NaN."""
    if X.dtype != object:
        return X.reshape(len(X), -1)
    table = np.full((len(X), min(_MOST_SAMPLES, int(np.median([series.size for series in X])))), np.nan)
    for line, series in zip(table, X, strict=True):
        values = series.ravel()[evenly(series.size, len(line))]
        line[: len(values)] = values
    return table


def leading_features(run: "Run") -> np.ndarray:
    """(row, feature): the table of features that the final model leans on most, else any, else the samples."""
    specs, pipelines = run.context.specs, run.context.pipelines
    ranked = [*(pipelines[specs[member.spec].features] for member in run.result.final.members), *pipelines.values()]
    return as_table(next((one for one in ranked if one.measured.X.ndim == 2), ranked[0]).values())


def row_hashes(X: np.ndarray) -> np.ndarray:
    """64 bits a row, equal for rows of equal values on any machine."""
    if X.dtype == object:
        factors = _odd_numbers(max(series.size for series in X))
        return np.concatenate([_bits(series.reshape(1, -1)) @ factors[: series.size] for series in X])
    factors = _odd_numbers(X[0].size)
    return np.concatenate([_bits(part) @ factors for part in in_parts(as_table(X))])


def in_parts(table: np.ndarray) -> Iterator[np.ndarray]:
    """Consecutive rows, few enough at a time to stay in the cache."""
    return (table[rows[0] : rows[-1] + 1] for rows in chunks(np.arange(len(table)), 32 * table.shape[1]))


def centre_and_spread(table: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Per column, the mean and sd of the values present. A constant column's spread is 1."""
    present = ~np.isnan(table)
    n = np.maximum(present.sum(axis=0), 1)
    centre = np.sum(table, axis=0, where=present) / n
    spread = np.sqrt(np.sum((table - centre) ** 2, axis=0, where=present) / n)
    return centre, np.where(spread > 1e-12 * np.abs(centre), spread, 1)


def standardised(table: np.ndarray, frame: tuple[np.ndarray, np.ndarray] | None = None) -> np.ndarray:
    """In sds from the mean, those of `frame` if given. A missing value becomes 0."""
    centre, spread = frame or centre_and_spread(table)
    standard = (table - centre) / spread
    standard[np.isnan(standard)] = 0
    return standard


def _bits(values: np.ndarray) -> np.ndarray:
    # Adding 0 turns -0 into 0. The shift brings the telling high bits down, where a product keeps them.
    values = values + 0.0
    values[np.isnan(values)] = np.nan
    bits = values.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    return bits


def _odd_numbers(n: int) -> np.ndarray:
    return np.random.PCG64(0).random_raw(n) | np.uint64(1)
