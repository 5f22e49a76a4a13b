"""Features of the EEG: band powers, the evoked waveform, flicker, and the windows around."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from scipy import fft

from unfool.data.dataset import Measurements
from unfool.errors import InputError
from unfool.features.channels import channel_names, per_row
from unfool.features.signals import SignalFeatures
from unfool.signal import context
from unfool.signal.spectra import EEG_BANDS, bands_below, centred, ln_powers, welch
from unfool.stored import stored

_FINE_EDGES = (0.5, 2, 4, 6, 8, 10, 12, 15, 20, 25, 30, 37, 45)
_SHAPES = ("ln_mobility", "ln_complexity", "ln_kurtosis", "spectral_entropy")


@stored("bands")
@dataclass(frozen=True)
class Bands(SignalFeatures):
    """Per channel, the log power of delta (1-4 Hz), theta (4-8), alpha (8-13), beta (13-30) and gamma (30-45).

    Parameters
    ----------
    fine : int
        1 takes twelve narrower bands from 0.5 Hz as shares of their total, with that total, Hjorth's mobility and
        complexity, the kurtosis and the spectral entropy.
    """

    name = "bands"
    sorts = ("eeg", "eog")

    fine: int = 0

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        return per_row(data.X, lambda batch: self._measure(batch, rate))

    def named(self, data: Measurements, rate: float) -> list[str]:
        bands = [f"ln_{name}" for name in self._bands(rate)]
        return channel_names(data, [*bands, "ln_power", *_SHAPES] if self.fine else bands)

    def _bands(self, rate: float) -> dict:
        fine = {f"share {low:g}-{high:g} Hz": (low, high) for low, high in pairwise(_FINE_EDGES)}
        if not (bands := bands_below(fine if self.fine else EEG_BANDS, rate)):
            raise InputError(f"At {rate:g} Hz a signal holds none of the EEG's bands. Check --rate.")
        return bands

    def _measure(self, batch: np.ndarray, rate: float) -> np.ndarray:
        frequencies, density = welch(batch, rate)
        powers = ln_powers(frequencies, density, self._bands(rate).values())
        if not self.fine:
            return powers
        x, known = centred(batch)
        with np.errstate(divide="ignore", invalid="ignore"):
            total = np.log(np.exp(powers).sum(axis=-1, keepdims=True))
            shares = density / density.sum(axis=-1, keepdims=True)
            second, fourth, squares = shares @ frequencies**2, shares @ frequencies**4, x * x
            kurtosis = np.vecdot(squares, squares) * x.shape[-1] * known[..., 0] / squares.sum(axis=-1) ** 2
            entropy = -np.vecdot(shares, np.log(shares + 1e-300)) / np.log(len(frequencies))
            shapes = np.stack([np.log(second) / 2, np.log(fourth / second**2) / 2, np.log(kurtosis), entropy], axis=-1)
        return np.concatenate([powers - total, total, np.where(np.isfinite(shapes), shapes, np.nan)], axis=-1)


@stored("evoked")
@dataclass(frozen=True)
class Evoked(SignalFeatures):
    """Each channel's waveform, less its mean, averaged over short steps. Rows must be of one length.

    Parameters
    ----------
    hz : float
        The steps in a second. There are at most 64 in a row.
    """

    name = "evoked"
    sorts = ("eeg",)

    hz: float = 25.0

    def __post_init__(self) -> None:
        if not 0 < self.hz < np.inf:
            raise InputError(f"The evoked waveform needs a positive hz, not {self.hz}.")

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        starts = self._starts(data, rate)
        sizes = np.diff(starts, append=data.X.shape[2])

        def measure(batch: np.ndarray) -> np.ndarray:
            x, known = centred(batch)
            return np.add.reduceat(x, starts, axis=-1) / sizes + 0 * known

        return per_row(data.X, measure)

    def named(self, data: Measurements, rate: float) -> list[str]:
        return channel_names(
            data, (f"at {1000 * (data.epoch_start + start / rate):.0f} ms" for start in self._starts(data, rate))
        )

    def _starts(self, data: Measurements, rate: float) -> np.ndarray:
        if data.X.ndim != 3:
            raise InputError("An evoked waveform needs rows of one length. Cut them with --epoch.")
        n = data.X.shape[2]
        n_steps = int(np.clip(round(n / rate * self.hz), 1, min(n, 64)))
        return np.arange(n_steps) * n // n_steps


@stored("flicker")
@dataclass(frozen=True)
class Flicker(SignalFeatures):
    """Per frequency, the canonical correlation of all channels with a sine and a cosine (Lin and others 2006).

    A steady response to a flickering light shows as a narrow peak, and its frequency need not be known.

    Parameters
    ----------
    low, high, spacing : float
        The frequencies, in Hz.
    """

    name = "flicker"
    sorts = ("eeg",)

    low: float = 5.0
    high: float = 45.0
    spacing: float = 0.25

    def __post_init__(self) -> None:
        if not (0 < self.low < self.high and self.spacing > 0 and (self.high - self.low) / self.spacing <= 10_000):
            raise InputError(
                "Flicker needs 0 < low < high, and a positive spacing that gives at most 10,000 frequencies."
            )

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        return per_row(data.X, lambda batch: self._measure(batch, rate))

    def named(self, data: Measurements, rate: float) -> list[str]:
        return [f"{hz:g} Hz" for hz in self._frequencies(rate)]

    def _frequencies(self, rate: float) -> np.ndarray:
        if not len(found := np.arange(self.low, min(self.high + 1e-9, 0.45 * rate), self.spacing)):
            raise InputError(f"At {rate:g} Hz a signal holds no flicker from {self.low:g} Hz up. Check --rate.")
        return found

    def _measure(self, batch: np.ndarray, rate: float) -> np.ndarray:
        n, frequencies = batch.shape[-1], self._frequencies(rate)
        # Slow waves would take up the few directions that the channels have.
        spectrum = fft.rfft(centred(batch)[0])
        spectrum[..., fft.rfftfreq(n, 1 / rate) < 0.8 * self.low] = 0
        x = fft.irfft(spectrum, n)
        energy, axes = np.linalg.eigh(x @ x.mT)
        whiten = (axes / np.sqrt(np.where(energy > 1e-10 * energy[..., -1:], energy, np.inf))[..., None, :]).mT
        along = (x.reshape(-1, n) @ _waves(n, tuple(frequencies / rate))).reshape(*x.shape[:2], -1)
        cosine, sine = np.split(whiten @ along, 2, axis=-1)
        a, b, c = (np.sum(one * other, axis=1) for one, other in ((cosine, cosine), (sine, sine), (cosine, sine)))
        return np.sqrt((a + b) / 2 + np.hypot((a - b) / 2, c))


@lru_cache(maxsize=4)
def _waves(n: int, cycles_per_sample: tuple[float, ...]) -> np.ndarray:
    """(sample, wave): cosines, then sines, of length 1."""
    phases = 2 * np.pi * np.outer(np.arange(n), cycles_per_sample)
    return np.hstack([np.cos(phases), np.sin(phases)]) * np.sqrt(2 / n)


@stored("context")
@dataclass(frozen=True)
class Context(SignalFeatures):
    """The band powers of the window before, the one after, and seven on each side, as a scorer of sleep sees them.

    It needs EEG windows of 20 s or more. The neighbours are the recording's, whatever their labels.
    """

    name = "context"
    sorts = ()

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        self.named(data, rate)
        return data.context

    def named(self, data: Measurements, rate: float) -> list[str]:
        if data.context is None or data.preparation is None or data.window is None:
            raise InputError(
                f"The features 'context' need --kind eeg and a --window of {context.SHORTEST_WINDOW_S} s or more, in "
                "recordings that no split divides. Choose other --features."
            )
        return context.window_measures(data.preparation.sorts)
