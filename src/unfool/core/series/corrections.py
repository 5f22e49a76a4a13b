"""Removing scatter and baselines from (row, wavelength) spectra. An axis may fall, and be uneven.

SNV and detrending: Barnes, Dhanoa & Lister 1989, Appl. Spectrosc. 43:772. MSC: Geladi, MacDougall &
Martens 1985, Appl. Spectrosc. 39:491. Savitzky & Golay 1964, Anal. Chem. 36:1627.
"""

from collections.abc import Iterable
from math import factorial

import numpy as np
from scipy import sparse

from unfool.io.text.cells import axis_value, is_monotonic


def wavelengths(columns: Iterable[object]) -> np.ndarray | None:
    """The column names as numbers, if all are numbers and they run one way."""
    axis = np.array([axis_value(str(name)) for name in columns], dtype=float)
    return axis if np.isfinite(axis).all() and is_monotonic(axis) else None


def bridged(X: np.ndarray, axis: np.ndarray) -> np.ndarray:
    """Missing values on a straight line between their row's neighbours. An empty row stays empty."""
    missing = np.isnan(X)
    if not len(rows := np.flatnonzero(missing.any(axis=1) & ~missing.all(axis=1))):
        return X
    X, rising = X.copy(), axis * np.sign(axis[-1] - axis[0])
    for row, gaps in zip(rows, missing[rows], strict=True):
        X[row, gaps] = np.interp(rising[gaps], rising[~gaps], X[row, ~gaps])
    return X


def snv(X: np.ndarray) -> np.ndarray:
    """Each row with mean 0 and sd 1 (ddof 1). A flat row becomes 0."""
    level = X.mean(axis=1, keepdims=True)
    centred = X - level
    sd = np.sqrt(np.einsum("ij,ij->i", centred, centred) / max(X.shape[1] - 1, 1))[:, None]
    return centred / np.where(sd > 1e-13 * np.abs(level), sd, np.inf)


def msc(X: np.ndarray, reference: np.ndarray) -> np.ndarray:
    """(x - a) / b, from the least-squares line x = a + b reference. Without a slope, only a is removed."""
    shape, centred = reference - reference.mean(), X - X.mean(axis=1, keepdims=True)
    overlap = centred @ shape
    sloped = np.abs(overlap) > 1e-12 * np.linalg.norm(X, axis=1) * np.linalg.norm(reference)
    return centred * np.divide(shape @ shape, overlap, out=np.ones(len(X)), where=sloped)[:, None] + reference.mean()


def detrend(X: np.ndarray, axis: np.ndarray, degree: int) -> np.ndarray:
    """Each row less its least-squares polynomial."""
    basis = np.linalg.qr(np.polynomial.legendre.legvander(2 * (axis - axis.min()) / np.ptp(axis) - 1, degree))[0]
    return X - X @ basis @ basis.T


def savitzky_golay(X: np.ndarray, axis: np.ndarray, window: int, degree: int, derivative: int) -> np.ndarray:
    """The derivative, per unit of `axis`, of a polynomial fitted to the `window` points around each.

    Points near an end use the first or last window.
    """
    p = len(axis)
    near = np.clip(np.arange(p) - window // 2, 0, p - window)[:, None] + np.arange(window)
    offsets = axis[near] - axis[:, None]
    reach = np.abs(offsets).max(axis=1, keepdims=True)
    fits = np.linalg.pinv(np.polynomial.polynomial.polyvander(offsets / reach, degree))
    weights = fits[:, derivative] * factorial(derivative) / reach**derivative
    return np.ascontiguousarray(X @ sparse.csc_array((weights.ravel(), near.ravel(), np.arange(p + 1) * window)))
