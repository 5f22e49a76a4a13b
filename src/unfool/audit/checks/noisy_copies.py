"""Recordings that are one stretch under different noise, wherever each begins, as augmentation makes them."""

import numpy as np
from scipy import fft
from scipy.linalg import solve_toeplitz
from scipy.stats import rankdata

_ORDER, _SHORTEST, _LONGEST, _MOST_VALUES = 8, 64, 2048, 1e7
_SURE = 7  # standard errors; a billion comparisons of unrelated series reach about 6
_RUNNER_UP, _LEAD = 5, 1.5
_FEWEST_PAIRS, _LEAST_SHARE = 3, 0.1


def noisy_copies(X: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """(2, pair) row numbers of series from different subjects whose surprises agree at some lag.

    A surprise is what a series' own past does not predict. A copy agrees at one lag alone, so that must stand out from
    the pair's other lags. A stimulus or a waveform that series share raises it for many pairs, and a copy must stand
    out from those too. Every pair is compared, on as many first samples as the study's size affords.
    """
    length = min(_LONGEST, int(2 * _MOST_VALUES / len(X) ** 2))
    if length < _SHORTEST or len(X) <= 2 * _RUNNER_UP:
        return np.empty((2, 0), dtype=int)
    surprises = [_surprises(np.nan_to_num(np.atleast_2d(series)[:, :length]).sum(axis=0)) for series in X]
    size = fft.next_fast_len(2 * max(map(len, surprises)) + 1, real=True)
    spectra = np.array([fft.rfft(one, size) for one in surprises], dtype=np.complex64)
    sizes, agreement = np.array([*map(len, surprises)]), np.zeros((len(X), len(X)))
    for row in range(len(X)):
        others = np.flatnonzero(subject[:row] != subject[row])
        products = fft.irfft(spectra[others] * spectra[row].conj(), size)
        agreement[row, others] = agreement[others, row] = _standard_errors(products, sizes[others], sizes[row])
    usual = np.sort(agreement, axis=1)[:, -_RUNNER_UP]
    pairs = np.argwhere(np.triu(agreement > np.maximum(_SURE, _LEAD * np.maximum.outer(usual, usual)))).T
    # Among real waveforms a pair or two stand out by luck. Augmentation makes many.
    many = pairs.shape[1] >= _FEWEST_PAIRS and len(np.unique(pairs)) >= _LEAST_SHARE * len(X)
    return pairs if many else pairs[:, :0]


def _standard_errors(products: np.ndarray, sizes: np.ndarray, size: int) -> np.ndarray:
    """How far the best of (pair, lag) sums of products lies from zero, for standardised series of these sizes.

    Independent samples would give a sum the variance of their number. Rhythms such as heartbeats, and filters, multiply
    that by the sum of the products of the two autocorrelations (Bartlett), which the other lags' squares estimate.
    """
    best = products.max(axis=1)
    inflation = (np.einsum("ij,ij->i", products, products) - best**2) / (sizes * size)
    return best / np.sqrt(np.minimum(sizes, size) * np.maximum(inflation, 1))


def _surprises(series: np.ndarray) -> np.ndarray:
    """The ranks of the residuals of an autoregression, which unlike their sizes no two spikes can dominate."""
    centred = series - series.mean()
    if len(series) < _SHORTEST or not centred.any():
        return np.zeros(1)
    covariances = np.array([centred[lag:] @ centred[: len(centred) - lag] for lag in range(_ORDER + 1)])
    residuals = np.convolve(centred, np.append(1, -solve_toeplitz(covariances[:-1], covariances[1:])), "valid")
    ranks = rankdata(residuals)
    return (ranks - ranks.mean()) / (ranks.std() or 1)
