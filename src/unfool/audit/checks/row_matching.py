"""Rows that are copies of one another, exact or near, and that coincidence cannot explain."""

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from unfool.audit.values import as_table, centre_and_spread, in_parts, row_hashes, standardised
from unfool.core.sampling import chunks, evenly

_REFERENCE_ROWS, _MOST_COLUMNS, _MOST_JUDGED, _MOST_SUSPECTS = 500, 128, 300, 5000
_ODDS = 100  # against coincidence anywhere in the data
_SKETCH, _FEWEST_FINE_COLUMNS, _NEIGHBOURS, _MANY = 12, 4, 12, 10
_FAINTEST = 1e-3  # the least spread, as a share of the largest, that a direction is scaled up from
_PROBED, _WIDEST_ANGLE = 100, 0.3  # in radians; rounding the values bends a line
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


def interpolated(table: np.ndarray, subject: np.ndarray) -> tuple[np.ndarray, bool]:
    """A mask of the rows that lie on the line between two others, as SMOTE's do; and whether rounding hides more.

    A line within one subject, such as a dilution series, crosses no split and does not count.
    """
    found, (filled, sketch) = np.zeros(len(table), dtype=bool), _sketch(table, np.arange(len(table)), 2)
    subject = subject[filled]
    bends = _bends(sketch, subject, evenly(len(sketch), _PROBED)) if len(sketch) >= 3 * _MANY // 2 else np.empty(0)
    # Rows that line up by coincidence far more often just miss doing so.
    hits, near_misses = np.histogram(bends, [0, 1, 1.5])[0]
    if hits < max(_MANY // 2, near_misses / 3) or _follow_on(sketch):
        return found, False
    # With the first ones gone, the ends of the longer lines come into view.
    left = np.arange(len(sketch))
    while (between := _bends(sketch[left], subject[left], np.arange(len(left))) < 1).any():
        left = left[~between]
    if len(sketch) - len(left) >= _MANY // 2:
        found[np.delete(filled, left[~_beside_an_end(sketch[left], np.delete(sketch, left, axis=0))])] = True
    return found, bool(near_misses > hits / 4 or sketch.shape[1] < _FEWEST_FINE_COLUMNS)


def _follow_on(points: np.ndarray) -> bool:
    """Whether the rows lie on lines for a harmless reason.

    Along a smooth path, neighbours are next to each other in the file. Replicates that differ mostly in one way, such
    as a baseline, lie on parallel lines.
    """
    probes = evenly(len(points), _PROBED)
    nearest = KDTree(points).query(points[probes], [2])[1][:, 0]
    steps = points[nearest] - points[probes]
    shares = np.linalg.svd(steps / np.linalg.norm(steps, axis=1, keepdims=True).clip(1e-300), compute_uv=False) ** 2
    return bool(np.mean(np.abs(nearest - probes) <= 2) > 0.7 or shares[0] >= shares.sum() * max(0.5, 1.7 / len(shares)))


def _beside_an_end(rest: np.ndarray, made: np.ndarray) -> np.ndarray:
    """A mask of the `rest`. Rounding hides the line of a row close to one of its ends, so one of the two has to go."""
    tree, beside = KDTree(rest), np.zeros(len(rest), dtype=bool)
    ends = np.unique(tree.query(made, min(len(rest), _NEIGHBOURS // 2))[1])
    reach = min(0.5, _ODDS ** (-1 / rest.shape[1])) * np.quantile(tree.query(rest[ends], 2)[0][:, 1], 0.75)
    beside[ends[KDTree(rest[ends]).query_pairs(reach, output_type="ndarray").max(axis=1)]] = True
    return beside


def _bends(points: np.ndarray, subject: np.ndarray, asked: np.ndarray) -> np.ndarray:
    """How far a near neighbour of each point is from having another exactly opposite; under 1 is rare by chance.

    In d dimensions two directions lie within a small angle of each other with a chance of about angle^(d - 1).
    """
    k, tree = min(len(points) - 1, 256 if len(points) < 5000 else 64), KDTree(points, balanced_tree=False)
    sizes = np.linalg.svd(np.diff(points[evenly(len(points), _REFERENCE_ROWS)], axis=0), compute_uv=False)
    if k < 2 or (dimension := np.sum(sizes > 0.1 * sizes[0])) < min(_FEWEST_FINE_COLUMNS, len(sizes)):
        return np.full(len(asked), np.inf)
    angle, found = min(_WIDEST_ANGLE, (_ODDS * 3 * k) ** (-1 / (dimension - 1))), []
    for some in chunks(asked, k * points.shape[1]):
        distances, neighbours = tree.query(points[some], k + 1, eps=1)
        directions = (points[neighbours[:, 1:]] - points[some, None]) / np.maximum(distances[:, 1:, None], 1e-300)
        other = subject[neighbours[:, 1:]] != subject[some, None]
        cosines = (directions[:, :3] @ directions.mT) * (other[:, :3, None] | other[:, None])
        found.append(np.arccos(-cosines.min(axis=(1, 2)).clip(-1, 1)) / angle)
    return np.concatenate(found)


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
    # The average over columns, since one of fine values may only be derived from coarse ones.
    ties = ((ordered[1:] == ordered[:-1]).sum(axis=0).mean() + 1) / len(others)
    rare = np.zeros(len(judged), dtype=bool)
    for number, (row, pattern) in enumerate(zip(rows, repeated[judged], strict=True)):
        same = reference[others != pattern] == row
        surprise = -np.log(np.minimum(1, (same.sum(axis=0) + ties) / len(same))) * np.isfinite(row)
        # A flat row is a dead sensor or an empty line, which two subjects can well share.
        flat = len(np.unique(row[np.isfinite(row)])) < 2
        rare[number] = not flat and (~same @ surprise).min() / 2 > np.log(_ODDS * len(table))
    verdicts = np.full(len(repeated), rare.mean() > 0.5)
    verdicts[judged] = rare
    return verdicts


def _near_pairs(table: np.ndarray, rows: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """(2, pair) positions in `rows`, of neighbours far closer than the data's own dimension makes likely.

    In d dimensions, a row has one of its k neighbours within a share r of the k-th's distance with
    chance k r^d.
    """
    filled, sketch = _sketch(table, rows)
    rows, subject = rows[filled], subject[filled]
    if (k := min(_NEIGHBOURS, len(rows) // 5)) < 2:
        return np.empty((2, 0), dtype=int)
    tree = KDTree(sketch, balanced_tree=False, compact_nodes=False)

    def around(some: np.ndarray) -> tuple[np.ndarray, ...]:
        distances, neighbours = tree.query(sketch[some], 2 * k + 1, eps=1)
        # Twice as many neighbours lie 2^(1/d) times as far.
        growth = np.log2(distances[:, -1].clip(1e-300) / distances[:, k].clip(1e-300))
        return distances[:, : k + 1], neighbours[:, : k + 1], 1 / np.maximum(growth, 1 / sketch.shape[1])

    def closeness(dimension: np.ndarray) -> np.ndarray:
        return np.minimum(_NEAR, (_ODDS * k * len(rows)) ** (-1 / dimension))

    distances, _, dimensions = around(evenly(len(rows), 200))
    typical = np.median(dimensions)
    reach = closeness(typical) * np.quantile(distances[:, k], 0.75)
    # In the tree's own order, one query after another finds its leaves in the cache.
    gaps, nearest = (found[:, 1] for found in tree.query(sketch[tree.indices], 2, eps=1, distance_upper_bound=reach))
    close = np.argsort(gaps, kind="stable")[: np.isfinite(gaps).sum()]
    close = close[subject[tree.indices[close]] != subject[nearest[close]]]
    judged, rest = tree.indices[close[:_MOST_SUSPECTS]], close[_MOST_SUSPECTS:]
    distances, neighbours, dimensions = around(judged)
    others = subject[neighbours] != subject[judged, None]
    near = others & (distances < (closeness(np.minimum(typical, dimensions)) * distances[:, k])[:, None])
    # Once many copies are proven, whatever lies about as close as they do is taken for a copy too.
    proven = 2 * distances[near].max() if near.sum() >= _MANY else 0
    near |= others & (distances < np.minimum(proven, 2 * _NEAR * distances[:, k:]))
    rest = rest[gaps[rest] < proven]
    pairs = [np.repeat(judged, near.sum(axis=1)), neighbours[near]], [tree.indices[rest], nearest[rest]]
    return filled[np.unique(np.sort(np.hstack(pairs), axis=0), axis=1)]


def _sketch(table: np.ndarray, rows: np.ndarray, fewest: int = _FEWEST_FINE_COLUMNS) -> tuple[np.ndarray, np.ndarray]:
    """The positions of the `rows` that have enough values, and a few mixtures of their columns.

    Columns of few values, or mostly one, have no nearness to measure. Nor have mostly empty rows.
    """
    reference = table[rows[evenly(len(rows), min(_REFERENCE_ROWS, max(50, (1 << 20) // table.shape[1])))]]
    ordered, quarter = np.sort(reference, axis=0), max(1, len(reference) // 4)
    varied = (np.diff(ordered, axis=0) > 0).sum(axis=0) >= min(20, len(reference) // 2)
    fine = np.flatnonzero(varied & ~np.any(ordered[quarter:] == ordered[:-quarter], axis=0))
    if len(fine) < fewest:
        return rows[:0], np.empty((0, 0))
    mixing = np.zeros((table.shape[1], min(len(fine), _SKETCH)))
    mixing[fine] = np.linalg.qr(np.random.default_rng(0).standard_normal((len(fine), mixing.shape[1])))[0]
    frame = centre_and_spread(reference)
    # Spectra vary mostly along a line or two, where close neighbours are common. Shrinking those lets the rest tell.
    _, sizes, axes = np.linalg.svd(standardised(reference, frame) @ mixing, full_matrices=False)
    mixing = mixing @ axes.T / np.maximum(sizes, _FAINTEST * sizes[0])
    sketch = np.concatenate([standardised(part, frame) @ mixing for part in in_parts(table)])[rows]
    if len(fine) < _SKETCH:
        # In a few rounded columns rows meet or line up by coincidence, unless the rounding is undone.
        steps = np.diff(ordered, axis=0)
        step = (
            np.where(varied & (steps == 0).any(axis=0), np.min(steps, axis=0, where=steps > 0, initial=np.inf), 0)
            / frame[1]
        )
        sketch += np.random.default_rng(0).uniform(-0.5, 0.5, (len(rows), len(fine))) * step[fine] @ mixing[fine]
    n_values = np.concatenate([np.sum(~np.isnan(part[:, fine]), axis=1) for part in in_parts(table)])[rows]
    filled = np.flatnonzero(n_values >= max(mixing.shape[1], len(fine) / 2))
    return filled, sketch[filled]
