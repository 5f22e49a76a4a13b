"""Dividing rows: into groups and folds, chunks that bound memory, and samples that keep a check cheap."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from unfool.data.dataset import groups

_CHUNK_VALUES = 1 << 21


def assign_folds(
    unit: np.ndarray, n_folds: int, stratum: np.ndarray | int = 0, rng: np.random.Generator | None = None
) -> np.ndarray:
    """Each item's fold. The items of a unit stay together, and each stratum is spread over the folds.

    Units are shuffled if there is an `rng`, sorted stably by their strata, and given to the folds in turn.
    """
    unit = np.unique(unit, return_inverse=True)[1]
    has = np.zeros((unit.max() + 1, np.max(stratum) + 1), dtype=bool)
    has[unit, stratum] = True
    order = rng.permutation(len(has)) if rng else np.arange(len(has))
    # The rarest stratum leads, so that it spreads best. The strata's numbers play no part.
    columns = sorted(has[order].T, key=lambda column: (column.sum(), column.tobytes()))
    return (np.argsort(order[np.lexsort(columns[::-1])]) % n_folds)[unit]


def chunks(rows: np.ndarray, values_per_row: int) -> Iterator[np.ndarray]:
    step = max(64, _CHUNK_VALUES // max(values_per_row, 1))
    return (rows[start : start + step] for start in range(0, len(rows), step))


def subsample(n: int, about: int) -> np.ndarray:
    """A mask of about so many of `n` rows, spread through them all."""
    mask = np.zeros(n, dtype=bool)
    # The golden ratio's multiples never fall into step with a period in the rows.
    mask[(np.arange(about) * 0.6180339887498949 % 1 * n).astype(int) if about < n else slice(None)] = True
    return mask


def stratified_sample(labels: np.ndarray, most: int) -> np.ndarray:
    """The positions, in order, of all rows or of about `most`, shared equally between the class codes."""
    if len(labels) <= most:
        return np.arange(len(labels))
    rng, quota = np.random.default_rng(0), max(4, most // (labels.max() + 1))
    members = np.split(np.argsort(labels, kind="stable"), np.cumsum(np.bincount(labels))[:-1])
    return np.sort(np.concatenate([rng.choice(rows, min(quota, len(rows)), replace=False) for rows in members]))


def sampled(weights: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """Up to `most` rows, heavy ones more likely, and their weights.

    In a sample, these average 1 and make up for the draw. Priority sampling (Duffield, Lund & Thorup 2007),
    always from the same random numbers.
    """
    if len(weights) <= most:
        return np.arange(len(weights)), weights
    priority = weights / (1 - np.random.default_rng(0).random(len(weights)))
    order = np.argsort(-priority)
    rows = np.sort(order[:most])
    weights = np.maximum(weights[rows], priority[order[most]])
    return rows, weights / weights.mean()


def evenly(n: int, most: int) -> np.ndarray:
    """Up to `most` of the positions below `n`."""
    return np.arange(min(n, most)) * n // min(n, most)


def places(group: np.ndarray) -> np.ndarray:
    """Each row's place within its group, from 0."""
    return pd.Series(group).groupby(group).cumcount().to_numpy()


def runs(order: np.ndarray, *values: np.ndarray) -> np.ndarray:
    """Per row, the number of its run: rows that follow each other in this order, and agree in all `values`."""
    run = np.zeros(len(order), dtype=int)
    run[order[1:]] = np.any([np.diff(one[order]) != 0 for one in values], axis=0).cumsum()
    return groups(run)


def linked(pairs: np.ndarray, n: int) -> np.ndarray:
    """For each of `n` things, a number that it shares with all that the (2, pair) links join it to."""
    return connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(n, n)), directed=False)[1]


def n_distinct(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    """Per numbered group, how many different values it has."""
    return np.bincount(group[representatives(groups(group, values))])


def representatives(group: np.ndarray) -> np.ndarray:
    """The first row of each group, where groups are numbered from 0 without gaps."""
    first = np.empty(group.max() + 1, dtype=np.intp)
    first[group[::-1]] = np.arange(len(group))[::-1]
    return first
