"""The DTW band under which one nearest neighbour does best, found without a matrix for each band."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.learners.neighbours import smallest
from unfool.distances.elastic import nearest, radius_of, totals
from unfool.distances.finder import barred
from unfool.distances.series import Packed, pack
from unfool.errors import InputError

_BLOCK_VALUES = 1 << 22


@dataclass(frozen=True, eq=False)
class WindowSearch:
    """Leave-one-out results for bands of 0, 1, ... percent of the longest series.

    Attributes
    ----------
    percent, radius : int
        The narrowest band with the least error, in percent and in samples.
    error : float
        Its error. That is too hopeful to report, since it chose the band.
    radii, errors : ndarray of shape (101,)
        Each band in samples, and the share of series that it misclassifies.
    neighbours : ndarray of shape (101, series)
        The nearest series from another subject.
    """

    radii: np.ndarray  # (percent,) in samples
    errors: np.ndarray  # (percent,): the share of series misclassified
    neighbours: np.ndarray  # (percent, series): the nearest series from another subject

    @property
    def percent(self) -> int:
        """The narrowest band with the least error."""
        return int(self.errors.argmin())

    @property
    def radius(self) -> int:
        return int(self.radii[self.percent])

    @property
    def error(self) -> float:
        """Too hopeful to report, since it chose the band."""
        return float(self.errors.min())

    def __repr__(self) -> str:
        return f"WindowSearch(percent={self.percent}, radius={self.radius}, error={self.error:.4f})"


def search_window(
    X: Any, labels: Any, subjects: Any = None, *, normalise: bool = False, n_jobs: int | None = None
) -> WindowSearch:
    """The error of one nearest neighbour under DTW, in every band from 0 to 100 percent.

    The answer is that of 101 full matrices. Of equally near series the earlier is the neighbour.

    Parameters
    ----------
    X : array-like
        Series, as for `pairwise`.
    labels, subjects : array-like
        One per series. One subject is left out at a time or, without `subjects`, one series.
    normalise, n_jobs
        As for `pairwise`.

    Returns
    -------
    WindowSearch

    Examples
    --------
    >>> search_window([[0, 3, 0, 0], [0, 0, 3, 0], [1, 1, 1, 1], [1, 1, 1, 2]], ["peak", "peak", "flat", "flat"])
    WindowSearch(percent=1, radius=1, error=0.0000)
    """
    series = pack(X, normalise)
    n, _, length = series.values.shape
    classes = _codes(labels, "label", n)
    groups = np.arange(n) if subjects is None else _codes(subjects, "subject", n)
    if not groups.any():
        raise InputError("Leaving one out needs series from at least two subjects. Add some.")
    radii = np.array([radius_of(percent, length) for percent in range(101)])
    distinct, position = np.unique(np.minimum(radii, length - 1), return_inverse=True)
    blocks = np.array_split(np.arange(n), min(n, 1 + n * n // _BLOCK_VALUES))
    found = [_neighbours(series, rows, groups, distinct.tolist(), n_jobs) for rows in blocks]
    neighbours = np.hstack(found)[position]
    return WindowSearch(radii, np.mean(classes[neighbours] != classes, axis=1), neighbours)


def _codes(names: Any, what: str, n: int) -> np.ndarray:
    names = np.asarray(names, dtype=object)
    if names.shape != (n,):
        raise InputError(f"There are {names.size} {what}s for {n} series. Give one for each.")
    codes = pd.factorize(names)[0]
    if codes.min() < 0:
        raise InputError(f"Series {codes.argmin() + 1} has no {what}. Give it one, or leave it out.")
    return codes


def _neighbours(
    series: Packed, rows: np.ndarray, groups: np.ndarray, radii: list[int], n_jobs: int | None
) -> np.ndarray:
    """(radius, row) nearest series.

    A distance never grows with the band. So distances in a wide band are lower bounds in all narrower ones, and a
    neighbour that is equally near in two bands is the neighbour in every band between. Ranges of bands are halved
    until that holds.
    """
    index, least = np.empty((len(radii), len(rows)), dtype=np.intp), np.empty((len(radii), len(rows)))

    def matrix(band: int) -> np.ndarray:
        X, Y = (series, None) if len(rows) == len(groups) else (series.take(rows), series)
        exact = barred(totals(X, Y, radii[band], None, n_jobs), (groups[rows], groups))
        index[band], least[band] = (column[:, 0] for column in smallest(exact, 1))
        return exact

    def fill(narrow: int, wide: int, queries: np.ndarray, bounds: np.ndarray) -> None:
        index[narrow + 1 : wide, queries] = index[wide, queries]
        differs = (least[narrow, queries] != least[wide, queries]) | (index[narrow, queries] != index[wide, queries])
        if wide - narrow < 2 or not differs.any():
            return
        middle, queries, bounds = (narrow + wide) // 2, queries[differs], bounds[differs]
        X, tighter = series.take(rows[queries]), bounds.copy()
        found = nearest(X, series, radii[middle], None, tighter, 1, least[narrow, queries], n_jobs)
        index[middle, queries], least[middle, queries] = (column[:, 0] for column in found)
        fill(middle, wide, queries, bounds)
        fill(narrow, middle, queries, tighter)

    matrix(0)
    fill(0, len(radii) - 1, np.arange(len(rows)), matrix(len(radii) - 1))
    return index
