"""The threshold distance TQuEST."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from unfool.core.elastic.tquest import add_mean_gaps, intervals_above
from unfool.core.threads import share_rows
from unfool.distances.finder import Finder
from unfool.distances.series import Packed, pack
from unfool.stored import stored

# Placing one interval takes about as long as this many cells of a DTW table.
_CELLS_PER_INTERVAL = 100


@stored("tquest")
@dataclass(frozen=True)
class TQuEST:
    """How far the intervals above `threshold` lie from the other series' nearest, added over the channels.

    It is 0 if neither series rises above the threshold, and infinite if only one does.
    """

    threshold: float = 0.0
    interpolate: bool = False
    normalise: bool = False

    def __call__(self, A: Any, B: Any = None, n_jobs: int | None = None) -> np.ndarray:
        X = pack(A, self.normalise)
        Y = X if B is None else pack(B, self.normalise, "Y", X)
        forward = self._one_way(X, Y, n_jobs)
        return forward + (forward if B is None else self._one_way(Y, X, n_jobs)).T

    def finder(self, references: np.ndarray) -> Finder:
        return Finder(self, references)

    def _one_way(self, X: Packed, Y: Packed, n_jobs: int | None) -> np.ndarray:
        totals = np.zeros((len(X.values), len(Y.values)))
        channels = [(self._intervals(X, channel), self._intervals(Y, channel)) for channel in range(X.values.shape[1])]

        def add(rows: np.ndarray) -> None:
            for of_x, of_y in channels:
                add_mean_gaps(*of_x, rows, *of_y, totals)

        n_intervals = sum(len(of_x[0]) for of_x, _ in channels)
        share_rows(add, len(totals), _CELLS_PER_INTERVAL * n_intervals * len(Y.values), n_jobs)
        return totals

    def _intervals(self, X: Packed, channel: int) -> tuple[np.ndarray, np.ndarray]:
        return intervals_above(X.values[:, channel], X.lengths, self.threshold, self.interpolate)
