"""Rows of any kind as plain numbers, and samples of them that keep the checks cheap."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from unfool.evaluation.cross_validate import chunks
from unfool.evaluation.results import Evaluation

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


def leading_features(result: Evaluation) -> np.ndarray:
    """(row, feature): the table of features that the final model leans on most, else any, else the samples."""
    candidates = result.candidates
    picked = [candidates.matrices[candidates.specs[pick.entry].features] for pick in result.nested.outer.members]
    matrices = [*picked, *candidates.matrices.values()]
    return as_table(next((pool for pool in matrices if pool.X.ndim == 2), matrices[0]).X)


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


def evenly(n: int, most: int) -> np.ndarray:
    """Up to `most` of the positions below `n`."""
    return np.arange(min(n, most)) * n // min(n, most)


def sample(labels: np.ndarray, most: int) -> np.ndarray:
    """The positions, in order, of all rows or of about `most`, shared equally between the class codes."""
    if len(labels) <= most:
        return np.arange(len(labels))
    rng, quota = np.random.default_rng(0), max(4, most // (labels.max() + 1))
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return np.sort(np.concatenate([rng.choice(rows, min(quota, len(rows)), replace=False) for rows in members]))


def places(group: np.ndarray) -> np.ndarray:
    """Each row's place within its group, from 0."""
    return pd.Series(group).groupby(group).cumcount().to_numpy()


def _bits(values: np.ndarray) -> np.ndarray:
    # Adding 0 turns -0 into 0. The shift brings the telling high bits down, where a product keeps them.
    values = values + 0.0
    values[np.isnan(values)] = np.nan
    bits = values.view(np.uint64)
    bits ^= bits >> np.uint64(32)
    return bits


def _odd_numbers(n: int) -> np.ndarray:
    return np.random.PCG64(0).random_raw(n) | np.uint64(1)
