"""Walks through feature subsets. Each yields the best subset of one size after another, with its score."""

from collections.abc import Iterator
from itertools import combinations

import numpy as np

from unfool.core.learners.subset_scores import Scorer

Step = tuple[np.ndarray, float]


def best(score: Scorer, subsets: np.ndarray) -> Step:
    scores = score(subsets).round(10)
    winner = np.lexsort(-scores.T[::-1])[0]
    return np.sort(subsets[winner]), float(scores[winner, 0])


def exhaustive(score: Scorer, n_features: int, sizes: range) -> Iterator[Step]:
    for size in sizes:
        yield best(score, np.array(list(combinations(range(n_features), size))))


def forward(score: Scorer, n_features: int, chosen: np.ndarray, most: int) -> Iterator[Step]:
    while len(chosen) < most:
        others = np.delete(np.arange(n_features), chosen)
        chosen, merit = best(score, np.column_stack([np.tile(chosen, (len(others), 1)), others]))
        yield chosen, merit


def backward(score: Scorer, n_features: int, least: int) -> Iterator[Step]:
    subsets = np.arange(n_features)[None]
    while subsets.shape[1] >= least:
        chosen, merit = best(score, subsets)
        yield chosen, merit
        subsets = np.array([np.delete(chosen, i) for i in range(len(chosen))])
