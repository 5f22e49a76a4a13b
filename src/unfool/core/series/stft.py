"""Short-time Fourier transforms."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unfool.errors import InputError


def specgram(x: np.ndarray, n: int = 256, window: int | None = None, overlap: int | None = None) -> np.ndarray:
    """The complex spectrogram, by the conventions of R's signal::specgram.

    Parameters
    ----------
    x : ndarray of shape (samples,)
        The series.
    n : int
        The length to which frames are padded.
    window, overlap : int, optional
        The samples in a frame, by default `n`, and those that neighbours share, by default half. Frames take a
        symmetric Hann window.

    Returns
    -------
    ndarray of shape (frames, bins)
        The Nyquist bin is dropped, and so is a frame that would end on the last sample, unless it is the only one.
    """
    window = n if window is None else window
    overlap = -(-window // 2) if overlap is None else overlap
    if not 0 <= overlap < window <= len(x):
        raise InputError(
            f"A spectrogram needs 0 <= overlap < window <= samples, but these are {overlap}, {window} "
            f"and {len(x)}. Shorten the window or the overlap."
        )
    frames = sliding_window_view(x, window)[: max(1, len(x) - window) : window - overlap]
    return _transform(frames, np.hanning(window), max(n, window))


def power_frames(x: np.ndarray, rate: float, n: int, window: int, hop: int) -> tuple[np.ndarray, np.ndarray]:
    """Each frame's mean (..., frames) and its one-sided power density about it (..., frames, bins).

    The density is in units squared per Hz, so a series shorter than `window`, which makes a
    single shorter frame, stays comparable with longer ones.
    """
    window = min(window, x.shape[-1])
    frames = sliding_window_view(x, window, axis=-1)[..., ::hop, :]
    means = frames.mean(axis=-1)
    taper = np.hanning(window) if window > 2 else np.ones(window)
    spectrum = _transform(frames - means[..., None], taper, n)
    density = (spectrum.real**2 + spectrum.imag**2) * (2 / (rate * taper @ taper))
    density[..., 0] /= 2
    return means, density


def _transform(frames: np.ndarray, taper: np.ndarray, n: int) -> np.ndarray:
    return np.fft.rfft(frames * taper, n)[..., : -(-n // 2)]
