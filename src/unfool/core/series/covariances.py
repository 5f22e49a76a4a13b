"""Covariances between the channels of series, whole or in frequency bands."""

from collections.abc import Sequence

import numpy as np
from scipy import fft

Band = tuple[float, float] | None  # from and below, in Hz; None for the series as it is
_TAPERED = 0.1  # of a series, at each end


def band_covariances(X: np.ndarray, rate: float, bands: Sequence[Band]) -> np.ndarray:
    """(row, band, channel, channel) of (row, channel, sample), with divisor n.

    A band's is the real part of its cross-spectrum, so one FFT serves them all. Gaps count for nothing. A channel that
    is flat or wholly missing gets zeros, and so does a band too narrow for the row's length.
    """
    n, present = X.shape[-1], ~np.isnan(X)
    centred = _centred(X)
    covariances = np.empty((len(X), len(bands), X.shape[1], X.shape[1]))
    if any(bands):
        # Without a taper, the strong slow waves would leak into every other band.
        from_end = (np.minimum(np.arange(n), np.arange(n)[::-1]) + 0.5) / n
        taper = np.sin(np.pi / 2 * np.minimum(from_end / _TAPERED, 1)) ** 2
        spectrum = fft.rfft(centred * taper)
        spectrum *= np.sqrt(2 / n / np.maximum(present @ taper**2, 1))[..., None]
        spectrum[..., -1] /= np.sqrt(2 - n % 2)  # The Nyquist frequency has no mirror image.
    for k, band in enumerate(bands):
        if band is None:
            parts = centred / np.sqrt(np.maximum(present.sum(axis=-1, keepdims=True), 1))
        else:
            start, stop = np.searchsorted(np.arange(n // 2 + 1) * rate / n, band)
            parts = spectrum[..., max(start, 1) : stop].view(float)
        covariances[:, k] = parts @ parts.mT
    return covariances


def _centred(X: np.ndarray) -> np.ndarray:
    """Each series less its mean, with 0 in its gaps. A flat one becomes exactly 0."""
    centred = X - np.fmax.reduce(X, axis=-1, keepdims=True)
    missing = np.isnan(centred)
    centred[missing] = 0
    centred -= centred.sum(axis=-1, keepdims=True) / np.maximum(X.shape[-1] - missing.sum(axis=-1, keepdims=True), 1)
    centred[missing] = 0
    return centred
