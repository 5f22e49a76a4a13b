"""Power by frequency, from short-time Fourier transforms."""

from dataclasses import dataclass

import numpy as np

from unfool.core.series.stft import power_frames
from unfool.core.series.stft import specgram as specgram
from unfool.data.beats import Beats
from unfool.data.dataset import Dataset, Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.errors import InputError
from unfool.features import tachogram
from unfool.features.base import FeatureSet
from unfool.stored import stored


@stored("spectrogram")
@dataclass(frozen=True)
class Spectrogram(FeatureSet):
    """Per channel, the mean and the power density in dB, from Hann frames.

    A row's features are the mean over its frames; `frames` keeps them apart. RR series are sampled at 4 Hz.
    No frame crosses a gap, and a stretch shorter than a frame makes one shorter frame.

    Parameters
    ----------
    bins : int
        The columns per channel, of which the first is the frame's mean. A frame has twice as many samples.
    overlap : int
        The samples that neighbouring frames share.
    """

    name = "spectrogram"
    kinds = SERIES_KINDS

    bins: int = 128
    overlap: int = 16

    def __post_init__(self) -> None:
        if self.bins < 2 or not 0 <= self.overlap < 2 * self.bins:
            raise InputError(
                f"A spectrogram needs bins >= 2 and 0 <= overlap < 2 x bins, not {self.bins} and {self.overlap}."
            )

    def measure(self, data: Measurements) -> np.ndarray:
        if data.is_signal and data.X.ndim == 3 and not np.isnan(data.X.sum()):
            chunks = np.array_split(data.X, min(len(data), data.X.size // (1 << 20) + 1))
            return np.concatenate([_mean(self._frames(chunk, _rate(data)), np.ones(1)) for chunk in chunks])
        return np.array([_mean(frames, lengths) for frames, lengths in self._rows(data)])

    def frames(self, data: Dataset) -> Dataset:
        """A table with one row per frame. Frames keep their recording, subject and label."""
        rows = [frames for frames, _ in self._rows(data)]
        source = np.repeat(np.arange(len(data)), [len(frames) for frames in rows])
        levels = data.changed(X=np.arange(len(data))).take(source)
        return levels.changed(X=np.concatenate(rows), kind="table", columns=tuple(self.names(data)), coded_normal=None)

    def names(self, data: Measurements) -> list[str]:
        unit = "Hz" if data.rate or data.kind == "rr" else "cycles/sample"
        frequencies = np.arange(1, self.bins) * _rate(data) / (2 * self.bins)
        names = ["mean", *(f"{frequency:.6g} {unit}" for frequency in frequencies)]
        return names if data.kind == "rr" else [f"{channel} {name}" for channel in data.columns for name in names]

    def _rows(self, data: Measurements) -> list[tuple[np.ndarray, np.ndarray]]:
        """Per row, its frames and their lengths."""
        rows = []
        for series in data.judged_beats() if data.kind == "rr" else data.X:
            if isinstance(series, Beats):
                stretches = [one[None] for one in tachogram.tachograms(series)]
            else:
                stretches = _complete_stretches(series)
            frames = [self._frames(stretch[None], _rate(data))[0] for stretch in stretches]
            lengths = np.repeat([min(one.shape[1], 2 * self.bins) for one in stretches], list(map(len, frames)))
            nothing = np.full((1, len(data.columns) * self.bins), np.nan), np.ones(1)
            rows.append((np.concatenate(frames), lengths) if frames else nothing)
        return rows

    def _frames(self, X: np.ndarray, rate: float) -> np.ndarray:
        """(row, frame, channel x bin) of (row, channel, sample)."""
        n = 2 * self.bins
        means, density = power_frames(X, rate, n, window=n, hop=n - self.overlap)
        # The floor follows the frame's own power, so that it does not depend on units.
        floor = 1e-12 * density.max(axis=-1, keepdims=True)
        decibels = 10 * np.log10(density + floor, out=np.full_like(density, np.nan), where=floor > 0)
        decibels[..., 0] = means
        return decibels.transpose(0, 2, 1, 3).reshape(len(X), means.shape[2], -1)


def _mean(frames: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Over the frames, by their lengths. A flat frame, as from a stuck sensor, has no spectrum and no say."""
    weights = ~np.isnan(frames) * lengths[:, None]
    total = weights.sum(axis=-2)
    return np.nansum(frames * weights, axis=-2) / np.where(total > 0, total, np.nan)


def _rate(data: Measurements) -> float:
    return tachogram.RATE_HZ if data.kind == "rr" else data.rate or 1.0


def _complete_stretches(signal: np.ndarray) -> list[np.ndarray]:
    """The runs of samples that no channel misses. A lone sample has no spectrum, so it counts only for want of more."""
    edges = np.flatnonzero(np.diff(~np.isnan(signal).any(axis=0), prepend=False, append=False))
    runs = [signal[:, start:stop] for start, stop in edges.reshape(-1, 2)]
    return [run for run in runs if run.shape[1] > 1] or runs
