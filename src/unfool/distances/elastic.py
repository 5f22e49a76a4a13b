"""Dynamic time warping and the edit distance with real penalty."""

from dataclasses import dataclass
from fractions import Fraction
from math import ceil, inf, sqrt
from typing import Any, ClassVar

import numpy as np
from scipy.ndimage import maximum_filter1d, minimum_filter1d

from unfool.core.elastic.alignment import alignment
from unfool.core.elastic.kernels import fill_matrix
from unfool.core.elastic.lower_bounds import keogh_bounds, settle
from unfool.core.elastic.narrow_band import fill_narrow
from unfool.core.learners.neighbours import no_neighbours, smallest
from unfool.core.simd import WIDTH
from unfool.core.threads import share_rows
from unfool.distances.finder import Apart, Finder, barred
from unfool.distances.series import Packed, as_series, finite_number, pack
from unfool.errors import InputError
from unfool.stored import stored

NO_BAND = 1 << 40
_NARROW = 32
# With fewer cells than this for each query, a narrow band is faster to compute than to bound.
_WORTH_BOUNDING = 250_000


def band(radius: Any) -> int:
    """A radius as the kernels take it."""
    if radius is None or radius >= NO_BAND:
        return NO_BAND
    if not (radius >= 0 and radius == int(radius)):
        raise InputError(
            f"radius counts samples, so it must be a whole number, 0 or more, not {radius}. "
            "For a share of the length use percent, and for no band None."
        )
    return int(radius)


def radius_of(percent: float, length: int) -> int:
    """Rounded up, as in the UCR archive's tables, and in exact arithmetic: as floats, 0.07 x 100 exceeds 7."""
    if not 0 <= percent <= 100:
        raise InputError(f"percent must lie between 0 and 100, not {percent}.")
    return ceil(Fraction(str(percent)) * length / 100)


class Elastic:
    """What DTW and ERP share. The band widens to the difference in length where that is more than `radius`."""

    radius: int | None
    gap: float | None
    normalise: bool

    def __call__(self, A: Any, B: Any = None, n_jobs: int | None = None) -> np.ndarray:
        X = pack(A, self.normalise)
        Y = None if B is None else pack(B, self.normalise, "Y", X)
        distances = totals(X, Y, band(self.radius), self.gap, n_jobs)
        return np.sqrt(distances, out=distances) if self.gap is None else distances

    def finder(self, references: np.ndarray) -> Finder:
        return _LowerBoundFinder(self, references)


@stored("dtw")
@dataclass(frozen=True)
class DTW(Elastic):
    """The root of the least sum of squared differences along a warping path (Sakoe & Chiba 1978)."""

    radius: int | None = None
    normalise: bool = False
    gap: ClassVar[None] = None  # type: ignore[misc]
    p: ClassVar[float] = 2.0


@stored("erp")
@dataclass(frozen=True)
class ERP(Elastic):
    """The least sum of absolute differences, where a skipped sample is compared with `gap` (Chen & Ng 2004)."""

    radius: int | None = None
    gap: float = 0.0
    normalise: bool = False
    p: ClassVar[float] = 1.0


def totals(X: Packed, Y: Packed | None, radius: int, gap: float | None, n_jobs: int | None) -> np.ndarray:
    """The unrooted matrix, of X against itself if Y is None."""
    if Y is not None and len(Y.values) < min(len(X.values), 4 * WIDTH):
        return np.ascontiguousarray(totals(Y, X, radius, gap, n_jobs).T)  # the longer list fills the lanes
    mirror, Y = Y is None, Y or X
    matrix, columns = np.zeros((len(X.values), len(Y.values))), Y.lengths.argsort()
    narrow = _is_narrow(X, Y, radius)

    def fill(rows: np.ndarray) -> None:
        if narrow:
            fill_narrow(X.values, rows, *Y, min(radius, X.values.shape[2]), gap, mirror, matrix)
        else:
            fill_matrix(*X, rows, *Y, columns, radius, gap, mirror, matrix)

    share_rows(fill, len(matrix), _cells(X, Y, radius), n_jobs)
    return matrix


def nearest(
    X: Packed,
    Y: Packed,
    radius: int,
    gap: float | None,
    bounds: np.ndarray,
    k: int,
    ceilings: np.ndarray | None = None,
    n_jobs: int | None = None,
) -> tuple[np.ndarray, np.ndarray]:
    """The indices and totals of each query's `k` nearest, given lower `bounds` on the totals.

    With `ceilings`, which the k-th total cannot exceed, each bound that is tried is raised to the exact total.
    """
    index, least = no_neighbours(len(bounds), k)
    seeds = smallest(bounds, -(-k // WIDTH) * WIDTH)[0]
    limits = np.full(len(bounds), inf) if ceilings is None else ceilings

    def search(rows: np.ndarray) -> None:
        settle(*X, rows, *Y, radius, gap, bounds, seeds, limits, ceilings is None, index, least)

    # Most pairs are never tried.
    share_rows(search, len(bounds), _cells(X, Y, radius) / 8, n_jobs)
    return index, least


def _cells(X: Packed, Y: Packed, radius: int) -> float:
    return X.values.size * len(Y.values) * min(2 * radius + 1, Y.values.shape[2])


def _is_narrow(X: Packed, Y: Packed, radius: int) -> bool:
    n_series, n_channels, length = X.values.shape
    suits = min(radius, length) <= _NARROW and n_channels == 1 and n_series >= 4
    return suits and X.lengths.min() == Y.lengths.min() == Y.values.shape[2] == length


class _LowerBoundFinder(Finder):
    def __init__(self, metric: Elastic, references: np.ndarray) -> None:
        super().__init__(metric, references)
        self.packed = pack(references, metric.normalise)

    def among(self, queries: np.ndarray, k: int, apart: Apart) -> np.ndarray:
        Y, radius, gap = self.packed, band(self.metric.radius), self.metric.gap
        X = pack(queries, self.metric.normalise, against=Y)
        if _cells(X, Y, radius) < _WORTH_BOUNDING * len(queries) and _is_narrow(X, Y, radius):
            return smallest(barred(totals(X, Y, radius, gap, None), apart), k)[0]
        return nearest(X, Y, radius, gap, barred(lower_bounds(X, Y, radius, gap), apart), k)[0]


def lower_bounds(X: Packed, Y: Packed, radius: int, gap: float | None) -> np.ndarray:
    """Each sample of Y meets one of the query's within the band or, under ERP, the gap."""
    length = max(X.values.shape[2], Y.values.shape[2])
    reach = min(length, max(radius, X.lengths.max() - Y.lengths.min(), Y.lengths.max() - X.lengths.min()))
    padded = X.values.mT.take(np.arange(length), axis=1, mode="clip")
    lower, upper = (
        extreme(padded, 2 * reach + 1, axis=1, mode="nearest").reshape(len(padded), -1)
        for extreme in (minimum_filter1d, maximum_filter1d)
    )
    if gap is not None:
        lower, upper = np.minimum(lower, gap), np.maximum(upper, gap)
    bounds = np.empty((len(X.values), len(Y.values)))
    keogh_bounds(lower, upper, *Y, gap, bounds)
    return bounds


def dtw(x: Any, y: Any, radius: int | None = None) -> float:
    """The dynamic time warping distance (Sakoe & Chiba 1978). For many pairs, `pairwise` is much faster.

    Parameters
    ----------
    x, y : array-like
        Each (samples,) or (channels, samples). Their lengths may differ.
    radius : int, optional
        The band, in samples; by default none. It widens to the difference in length where that is more.

    Returns
    -------
    float
        The root of the least sum of squared differences along a warping path.

    Examples
    --------
    >>> dtw([0, 1, 1, 3], [0, 1, 1, 1, 3, 5])
    2.0
    """
    return DTW(radius)(as_series([x], "x"), as_series([y], "y")).item()


def erp(x: Any, y: Any, radius: int | None = None, gap: float = 0.0) -> float:
    """The edit distance with real penalty (Chen & Ng 2004). For many pairs, `pairwise` is much faster.

    Parameters
    ----------
    x, y : array-like
        Each (samples,) or (channels, samples). Their lengths may differ.
    radius : int, optional
        The band, in samples; by default none. It widens to the difference in length where that is more.
    gap : float
        What a skipped sample is compared with.

    Returns
    -------
    float
        The least sum of absolute differences.

    Examples
    --------
    >>> erp([1, 5], [5])
    1.0
    """
    return ERP(radius, finite_number(gap, "gap"))(as_series([x], "x"), as_series([y], "y")).item()


@dataclass(frozen=True, eq=False)
class WarpingPath:
    """What `warping_path` found.

    Attributes
    ----------
    x, y : ndarray of shape (channels, samples)
        The series.
    steps : ndarray of shape (steps, 2)
        The sample of x and the sample of y that are matched, counted from 0.
    distance : float
        As `dtw` gives it.
    """

    x: np.ndarray  # (channel, sample)
    y: np.ndarray
    steps: np.ndarray  # (step, 2): the sample of x and the sample of y that are matched, counted from 0
    distance: float


def warping_path(x: Any, y: Any, radius: int | None = None) -> WarpingPath:
    """Which samples DTW matches. Of equally good paths it gives the one that moves diagonally last.

    Parameters
    ----------
    x, y : array-like
        Each (samples,) or (channels, samples). Their lengths may differ.
    radius : int, optional
        The band, in samples; by default none. It widens to the difference in length where that is more.

    Returns
    -------
    WarpingPath

    Examples
    --------
    >>> warping_path([0, 2], [0, 0, 2]).steps.tolist()
    [[0, 0], [0, 1], [1, 2]]
    """
    X = pack([x], name="x")
    x, y = X.values[0], pack([y], name="y", against=X).values[0]
    reach = max(band(radius), abs(x.shape[1] - y.shape[1]))
    steps, total = alignment(x.T.copy(), y.T.copy(), reach)
    return WarpingPath(x, y, steps, sqrt(total))
