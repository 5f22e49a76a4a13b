"""Power spectra of rows that may have gaps, and the customary bands of the EEG."""

from collections.abc import Iterable, Mapping

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

EEG_BANDS = {"delta": (1, 4), "theta": (4, 8), "alpha": (8, 13), "beta": (13, 30), "gamma": (30, 45)}  # in Hz
_FRAME_S = 2


def centred(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """(..., sample) values less their mean, with 0 in any gap; and the (..., 1) share that is known, NaN if none."""
    if not np.isnan(mean := X.mean(axis=-1, keepdims=True)).any():
        return X - mean, np.ones_like(mean)
    known = np.mean(~np.isnan(X), axis=-1, keepdims=True)
    known[known == 0] = np.nan
    return np.nan_to_num(X - np.nan_to_num(X).mean(axis=-1, keepdims=True) / known), known


def welch(X: np.ndarray, rate: float) -> tuple[np.ndarray, np.ndarray]:
    """Frequencies in Hz, and the (..., frequency) power density: Hann frames of 2 s that overlap by about half."""
    X, known = centred(X)
    n, n_fft = X.shape[-1], max(4, 2 * round(_FRAME_S * rate / 2))
    length = min(n, n_fft)
    taper = np.hanning(length + 2)[1:-1]
    starts = np.linspace(0, n - length, 1 - 2 * (length - n) // length).round().astype(int)
    transform = fft.rfft(sliding_window_view(X, length, axis=-1)[..., starts, :] * taper, n_fft).view(float)
    squares = np.einsum("...fk,...fk->...k", transform, transform)
    density = (squares[..., ::2] + squares[..., 1::2]) * (2 / (rate * len(starts) * taper @ taper))
    return fft.rfftfreq(n_fft, 1 / rate), density / known


def ln_powers(frequencies: np.ndarray, density: np.ndarray, bands: Iterable[tuple[float, float]]) -> np.ndarray:
    """(..., band): the logarithm of the power from each band's lower edge up to its upper one. NaN if there is none."""
    inside = np.column_stack([(frequencies >= low) & (frequencies < high) for low, high in bands])
    power = density @ inside * frequencies[1]
    return np.log(np.where(power > 0, power, np.nan))


def bands_below(bands: Mapping[str, tuple[float, float]], rate: float) -> dict[str, tuple[float, float]]:
    return {name: band for name, band in bands.items() if band[0] < 0.45 * rate}
