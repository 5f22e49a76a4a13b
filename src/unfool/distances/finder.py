"""Finding the nearest rows exactly, a few queries at a time, so that no full matrix is ever held."""

from typing import Any

import numpy as np

from unfool.core.learners.neighbours import smallest

# The groups of the queries and of the references. No row is a neighbour of one in its own group.
Apart = tuple[np.ndarray, np.ndarray] | None

_CHUNK_VALUES = 1 << 18
_FEWEST_QUERIES, _MOST_QUERIES = 32, 2048


class Finder:
    """Computes every distance. Subclasses start from cheaper estimates, and settle only those that matter."""

    def __init__(self, metric: Any, references: np.ndarray) -> None:
        self.metric = metric
        self.references = references

    def __call__(self, queries: np.ndarray, k: int, apart: Apart = None) -> np.ndarray:
        """(query, k) indices of references, nearest first, and -1 where too few are allowed."""
        step = min(max(_FEWEST_QUERIES, _CHUNK_VALUES // len(self.references)), _MOST_QUERIES)
        found = np.empty((len(queries), k), dtype=np.intp)
        for start in range(0, len(queries), step):
            rows = slice(start, start + step)
            found[rows] = self.among(queries[rows], k, apart and (apart[0][rows], apart[1]))
        return found

    def among(self, queries: np.ndarray, k: int, apart: Apart) -> np.ndarray:
        return smallest(barred(self.metric(queries, self.references), apart), k)[0]


def barred(distances: np.ndarray, apart: Apart) -> np.ndarray:
    """`distances`, changed in place to NaN between rows of one group."""
    if apart:
        distances[apart[0][:, None] == apart[1]] = np.nan
    return distances
