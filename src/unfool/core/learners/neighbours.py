"""Picking the nearest rows, and counting their votes. Of equally near rows, the earlier comes first."""

import numpy as np

from unfool.core.linear.discriminant import ABSENT
from unfool.jit import compiled

# Far below any real difference in vote shares, and far above their rounding error.
_TIE_BREAK = 1e-10


@compiled()
def admit(index: np.ndarray, least: np.ndarray, j: int, distance: float) -> None:
    """Put row `j` in its place among the nearest so far, if it has one. Free places hold -1 and infinity."""
    place = len(index)
    while place and (distance < least[place - 1] or (distance == least[place - 1] and not 0 <= index[place - 1] < j)):
        if place < len(index):
            index[place], least[place] = index[place - 1], least[place - 1]
        place -= 1
    if place < len(index):
        index[place], least[place] = j, distance


def no_neighbours(n_rows: int, k: int) -> tuple[np.ndarray, np.ndarray]:
    return np.full((n_rows, k), -1), np.full((n_rows, k), np.inf)


def smallest(distances: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The columns and values of each row's `k` smallest, in order. NaN marks a column that is not allowed."""
    index, least = no_neighbours(len(distances), k)
    _smallest(np.ascontiguousarray(distances), index, least)
    return index, least


@compiled()
def _smallest(distances: np.ndarray, index: np.ndarray, least: np.ndarray) -> None:
    for i in range(len(distances)):
        row, found, values, worst = distances[i], index[i], least[i], np.inf
        for j in range(len(row)):
            if row[j] <= worst:
                admit(found, values, j, row[j])
                worst = values[-1]


@compiled()
def nearest_within(
    A: np.ndarray, B: np.ndarray, rough: np.ndarray, limit: np.ndarray, index: np.ndarray, least: np.ndarray
) -> None:
    """Rank by exact squared Euclidean distance the rows of B whose `rough` distance is within each row's `limit`."""
    for i in range(len(A)):
        row, found, values, most = rough[i], index[i], least[i], limit[i]
        for j in range(len(row)):
            if row[j] <= most:
                total = 0.0
                for feature in range(A.shape[1]):
                    total += (A[i, feature] - B[j, feature]) ** 2
                admit(found, values, j, total)


def vote_shares(
    neighbours: np.ndarray, ks: np.ndarray, labels: np.ndarray, votes: np.ndarray, present: np.ndarray
) -> np.ndarray:
    """Each class's share of the first k neighbours' votes: (labelling, k, row, class).

    `neighbours` is (row, rank), `labels` and `votes` are (labelling, training row), and `present` is
    (labelling, class). Of classes with equal shares, the one with the nearest member gets a trace more.
    """
    shares = np.empty((len(labels), len(ks), len(neighbours), present.shape[1]))
    _vote_shares(neighbours, ks, np.argsort(ks), labels, votes, np.where(present, 0.0, ABSENT), shares)
    return shares


@compiled()
def _vote_shares(
    neighbours: np.ndarray,
    ks: np.ndarray,
    rising: np.ndarray,
    labels: np.ndarray,
    votes: np.ndarray,
    floor: np.ndarray,
    shares: np.ndarray,
) -> None:
    n_classes = shares.shape[3]
    tally, bonus = np.empty(n_classes), np.empty(n_classes)
    for labelling in range(len(labels)):
        for i in range(len(neighbours)):
            for label in range(n_classes):
                tally[label], bonus[label] = 0.0, floor[labelling, label]
            rank, total = 0, 0.0
            for setting in rising:
                while rank < min(ks[setting], neighbours.shape[1]) and neighbours[i, rank] >= 0:
                    label, vote = labels[labelling, neighbours[i, rank]], votes[labelling, neighbours[i, rank]]
                    rank += 1
                    if tally[label] == 0:
                        bonus[label] = _TIE_BREAK / rank
                    tally[label] += vote
                    total += vote
                unit = 1 / total if total else 0.0
                for label in range(n_classes):
                    shares[labelling, setting, i, label] = tally[label] * unit + bonus[label]
