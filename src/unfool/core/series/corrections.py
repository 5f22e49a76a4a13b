"""Removing scatter and baselines from (row, wavelength) spectra. An axis may fall, and be uneven.

SNV and detrending: Barnes, Dhanoa & Lister 1989, Appl. Spectrosc. 43:772. MSC: Geladi, MacDougall &
Martens 1985, Appl. Spectrosc. 39:491. Savitzky & Golay 1964, Anal. Chem. 36:1627. EMSC: Martens & Stark 1991,
J. Pharm. Biomed. Anal. 9:625.
"""

from itertools import pairwise
from math import factorial

import numpy as np
from scipy import sparse

from unfool.io.axes import wavelengths as wavelengths

_GAP = 5  # times the steps on both sides


def stretches(axis: np.ndarray) -> list[slice]:
    """From one gap in the axis to the next, such as lie between ranges."""
    steps = np.abs(np.diff(axis))
    beside = np.maximum(np.append(0, steps[:-1]), np.append(steps[1:], 0))[: len(steps)]
    return [slice(*ends) for ends in pairwise([0, *np.flatnonzero(steps > _GAP * beside) + 1, len(axis)])]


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
    return emsc(X, reference, np.full((len(reference), 1), len(reference) ** -0.5))


def emsc(X: np.ndarray, reference: np.ndarray, basis: np.ndarray) -> np.ndarray:
    """(x - polynomial) / b, from the least-squares fit x = polynomial + b reference. Without a slope, b is 1."""
    smooth = reference @ basis @ basis.T
    shape, rest = reference - smooth, X - X @ basis @ basis.T
    overlap = rest @ shape
    sloped = np.abs(overlap) > 1e-12 * np.linalg.norm(X, axis=1) * np.linalg.norm(reference)
    return rest * np.divide(shape @ shape, overlap, out=np.ones(len(X)), where=sloped)[:, None] + smooth


def sizes(X: np.ndarray, axis: np.ndarray, by: str) -> np.ndarray:
    """Each row's "vector" length, or the "max" or "area" of its absolute values. No area lies over a gap."""
    if by == "area" and (parts := [part for part in stretches(axis) if len(axis[part]) > 1]):
        return np.abs(sum(np.trapezoid(np.abs(X[:, part]), axis[part]) for part in parts))
    return np.linalg.norm(X, np.inf if by == "max" else 2, axis=1)


def polynomials(axis: np.ndarray, degree: int) -> np.ndarray:
    """(wavelength, degree + 1): an orthonormal basis."""
    return np.linalg.qr(np.polynomial.legendre.legvander(2 * (axis - axis.min()) / np.ptp(axis) - 1, degree))[0]


def detrend(X: np.ndarray, axis: np.ndarray, degree: int) -> np.ndarray:
    """Each row less its least-squares polynomial."""
    basis = polynomials(axis, degree)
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
