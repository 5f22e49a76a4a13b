"""Rows that are copies of one another, exact or near, and that coincidence cannot explain."""

import numpy as np
import pandas as pd
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from unfool.audit.values import as_table, centre_and_spread, evenly, in_parts, row_hashes, standardised

_REFERENCE_ROWS, _MOST_COLUMNS, _MOST_JUDGED = 500, 128, 300
_ODDS = 100  # against coincidence anywhere in the data
_SKETCH, _FEWEST_FINE_COLUMNS, _NEIGHBOURS = 12, 4, 4
_NEAR = 0.15  # the most that a copy lies away, as a share of the distance to the other neighbours


def copy_pairs(X: np.ndarray, subject: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(2, pair) row numbers of exact copies, and of near copies that belong to different subjects."""
    table = as_table(X)
    pattern = pd.factorize(row_hashes(X))[0]
    first = np.unique(pattern, return_index=True)[1]
    repeated = np.flatnonzero(np.bincount(pattern) > 1)
    copied = repeated[_beyond_coincidence(table, first, repeated)]
    later = np.flatnonzero(np.isin(pattern, copied) & (first[pattern] != np.arange(len(X))))
    return np.array([first[pattern[later]], later]), first[_near_pairs(table, first, subject[first])]


def linked(pairs: np.ndarray, n: int) -> np.ndarray:
    """For each of `n` things, a number that it shares with all that the (2, pair) links join it to."""
    return connected_components(coo_array((np.ones(pairs.shape[1]), tuple(pairs)), shape=(n, n)), directed=False)[1]


def _beyond_coincidence(table: np.ndarray, first: np.ndarray, repeated: np.ndarray) -> np.ndarray:
    """Per repeated pattern of values: is it too unlikely that a second row should hit on it?

    Where rows repeat by chance, they more often just miss each other. So a pattern counts only the
    values in which it differs from the most similar other row, and half of their surprise, since
    columns depend on each other.
    """
    if not len(repeated) or len(first) < 3:
        return np.zeros(len(repeated), dtype=bool)
    judged, columns = evenly(len(repeated), _MOST_JUDGED), evenly(table.shape[1], _MOST_COLUMNS)
    others = evenly(len(first), _REFERENCE_ROWS)
    reference, rows = (
        np.nan_to_num(table[np.ix_(first[some], columns)], nan=np.inf) for some in (others, repeated[judged])
    )
    ordered = np.sort(reference, axis=0)
    ties = ((ordered[1:] == ordered[:-1]).sum(axis=0) + 1) / len(others)
    rare = np.zeros(len(judged), dtype=bool)
    for number, (row, pattern) in enumerate(zip(rows, repeated[judged], strict=True)):
        same = reference[others != pattern] == row
        surprise = -np.log(np.minimum(1, (same.sum(axis=0) + ties) / len(same)))
        # A flat row is a dead sensor or an empty line, which two subjects can well share.
        flat = len(np.unique(row[np.isfinite(row)])) < 2
        rare[number] = not flat and (~same @ surprise).min() / 2 > np.log(_ODDS * len(table))
    verdicts = np.full(len(repeated), rare.mean() > 0.5)
    verdicts[judged] = rare
    return verdicts


def _near_pairs(table: np.ndarray, rows: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """(2, pair) positions in `rows`, of neighbours far closer than the data's own dimension makes likely."""
    none = np.empty((2, 0), dtype=int)
    if len(rows) < 3 * _NEIGHBOURS or (sketch := _sketch(table, rows)) is None:
        return none
    tree = KDTree(sketch, balanced_tree=False, compact_nodes=False)
    probed = tree.query(sketch[evenly(len(rows), 200)], _NEIGHBOURS + 2, eps=1)[0][:, 2:]
    probed = probed[probed[:, 0] > 0]
    if not len(probed):
        return none
    # Levina and Bickel's estimate, without the first neighbour, which may be a copy.
    logs = np.log(probed[:, -1:] / probed[:, :-1]).mean() * (_NEIGHBOURS / 2 + 0.5)
    dimension = min(sketch.shape[1], 1.4 / max(logs, 1e-9))
    share = min(_NEAR, (_ODDS * _NEIGHBOURS * len(rows)) ** (-1 / (0.75 * dimension)))
    reach = share * np.median(probed[:, -2])
    # In the tree's own order, one query after another finds its leaves in the cache.
    order = tree.indices
    nearest = tree.query(sketch[order], 2, eps=1, distance_upper_bound=reach)[1][:, 1]
    suspects = order[nearest < len(rows)]
    distances, neighbours = tree.query(sketch[suspects], _NEIGHBOURS + 1, eps=1)
    near = (distances < share * distances[:, -1:]) & (subject[neighbours] != subject[suspects, None])
    pairs = np.array([np.repeat(suspects, near.sum(axis=1)), neighbours[near]])
    return np.unique(np.sort(pairs, axis=0), axis=1)


def _sketch(table: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
    """A few random mixtures of the standardised columns. Columns of few values have no nearness to measure."""
    reference = table[rows[evenly(len(rows), min(_REFERENCE_ROWS, max(50, (1 << 20) // table.shape[1])))]]
    n_values = (np.diff(np.sort(reference, axis=0), axis=0) > 0).sum(axis=0) + 1
    fine = n_values > min(20, len(reference) // 2)
    if fine.sum() < _FEWEST_FINE_COLUMNS:
        return None
    width = table.shape[1]
    mixing = (
        np.random.default_rng(0).standard_normal((width, _SKETCH)) if fine.sum() > _SKETCH else np.eye(width)[:, fine]
    )
    frame = centre_and_spread(reference)
    return np.concatenate([standardised(part, frame) @ (mixing * fine[:, None]) for part in in_parts(table)])[rows]
