"""A general description of each channel of a sensor or EEG recording."""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy import fft

from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.errors import InputError
from unfool.features.base import FeatureSet
from unfool.features.channels import as_signals, batches, channel_names, per_channel
from unfool.stored import stored

QUANTILES = (5, 25, 50, 75, 95)
LAGS = (1, 4, 16)
_LEVELS = ("mean", *(f"q{percent:02d}" for percent in QUANTILES), "iqr", "slope")
_SHAPES = ("skewness", "ln_kurtosis", "crossing_rate", "ln_mobility", *(f"autocorrelation_{lag}" for lag in LAGS))
_SPECTRUM = ("dominant_frequency", "mean_frequency", "spectral_entropy")
_SPREAD = len(_LEVELS + _SHAPES + _SPECTRUM)  # the column of ln_sd, which the band powers follow
_SMALLEST_SHARE = 1e-8


@stored("summary")
@dataclass(frozen=True)
class Summary(FeatureSet):
    """Per channel its level, spread, shape, trend and spectrum; then correlations between channels.

    Nothing is a count or an extreme, so recordings of different lengths stay comparable. Times and
    frequencies are in seconds and Hz, or per sample if the rate is unknown; lags are in samples.

    Parameters
    ----------
    per_octave : int
        The bands in each octave, from 1 to 12.
    neighbours : int
        Each channel is correlated with so many that follow it: by default every pair of up to 21 channels.
    pooled : int
        1 adds what does not depend on which electrode lies where: each measure's mean over the channels, and their
        spreads by rank.
    """

    name = "summary"
    kinds = SERIES_KINDS

    per_octave: int = 1
    neighbours: int = 20
    pooled: int = 0

    def __post_init__(self) -> None:
        if not 1 <= self.per_octave <= 12 or self.neighbours < 0:
            raise InputError(
                f"A summary needs per_octave from 1 to 12 and neighbours >= 0, not {self.per_octave} "
                f"and {self.neighbours}."
            )

    def measure(self, data: Measurements) -> np.ndarray:
        data = as_signals(data)
        rate, edges = data.rate or 1.0, self._edges(data)
        values = per_channel(data.X, lambda series: _measure(series, rate, edges), _SPREAD + len(edges))
        ln_sd = np.log(_positive(values[..., _SPREAD], values[..., 0]))
        values[..., _SPREAD] = ln_sd
        values[..., _SPREAD + 1 :] += 2 * ln_sd[..., None]
        first, second = self._pairs(data)
        correlations = np.empty((len(data), len(first)))
        for rows, batch in batches(data.X) if len(first) else ():
            correlations[rows] = _correlations(batch)[:, first, second]
        ranked = np.sort(ln_sd)[:, ::-1]
        pooled = [values.mean(axis=1), ranked, ranked - ranked.mean(axis=1, keepdims=True)] if self.pooled else []
        return np.hstack([values.reshape(len(data), -1), correlations, *pooled])

    def names(self, data: Measurements) -> list[str]:
        unit = "Hz" if data.rate and data.is_signal else "cycles/sample"
        bands = [f"ln_power {low:.3g}-{high:.3g} {unit}" for low, high in pairwise(self._edges(data))]
        pairs = [f"{data.columns[i]} & {data.columns[j]} correlation" for i, j in zip(*self._pairs(data), strict=True)]
        measures, ranks = (*_LEVELS, *_SHAPES, *_SPECTRUM, "ln_sd", *bands), range(1, len(as_signals(data).columns) + 1)
        pooled = [f"average {name}" for name in measures]
        pooled += [f"{name} of rank {rank}" for name in ("ln_sd", "relative ln_sd") for rank in ranks]
        return channel_names(data, measures) + pairs + pooled * bool(self.pooled)

    def _edges(self, data: Measurements) -> tuple[float, ...]:
        """From 0 to the Nyquist frequency. Those between span 7 octaves, or more to get down to 1 Hz.

        They fall on powers of two, and so close to the customary bands of the EEG.
        """
        nyquist = (data.rate if data.rate and data.is_signal else 1.0) / 2
        top = int(np.ceil(self.per_octave * np.log2(nyquist) - 0.25))
        steps = np.arange(min(0, top - 7 * self.per_octave), top)
        return (0.0, *(2.0 ** (steps / self.per_octave)).tolist(), nyquist)

    def _pairs(self, data: Measurements) -> tuple[np.ndarray, np.ndarray]:
        first, second = np.triu_indices(len(data.columns), 1)
        near = second - first <= self.neighbours
        return first[near], second[near]


def _measure(series: np.ndarray, rate: float, edges: tuple[float, ...]) -> np.ndarray:
    """Per series, the measures in order; but the sd itself for ln_sd, and ln(share of power) for each band."""
    n = series.shape[1]
    ordered = np.sort(series)
    place, above = np.divmod(np.array(QUANTILES) * (n - 1), 100)
    quantiles = ordered[:, place] + above / 100 * (ordered[:, np.minimum(place + 1, n - 1)] - ordered[:, place])
    mean = series.mean(axis=1)
    z = series - mean[:, None]
    sd = np.sqrt(np.vecdot(z, z) / n)
    sd[sd <= 1e-13 * np.abs(mean)] = 0
    z *= _ratio(1.0, sd)[:, None]
    ramp = np.arange(n) - (n - 1) / 2
    slope = sd * rate * (z @ ramp) / max(ramp @ ramp, 0.5)
    levels = [mean, quantiles, quantiles[:, 3] - quantiles[:, 1], slope]
    spectrum, bands = _spectrum(z, rate, edges)
    return np.column_stack([*levels, *_shapes(z, rate), *spectrum, sd, bands])


def _shapes(z: np.ndarray, rate: float) -> list[np.ndarray]:
    """The `_SHAPES` of standardised series. All are 0 for a flat one."""
    n = z.shape[1]
    squares, steps, above = z * z, np.diff(z), z > 1e-9
    mobility = np.vecdot(steps, steps) / max(n - 1, 1)
    return [
        np.vecdot(squares, z) / n,
        np.log(np.maximum(np.vecdot(squares, squares) / n, 1)),
        np.count_nonzero(above[:, 1:] != above[:, :-1], axis=1) * rate / max(n - 1, 1),
        np.log(np.where(mobility > 0, mobility, 1)) / 2,
        *(np.vecdot(z[:, lag:], z[:, :-lag]) / max(n - lag, 1) for lag in LAGS),
    ]


def _spectrum(z: np.ndarray, rate: float, edges: tuple[float, ...]) -> tuple[list[np.ndarray], np.ndarray]:
    """The `_SPECTRUM` and ln(share of power) per band, by Welch's method with frames that reach both ends."""
    n = z.shape[1]
    length = min(n, 1 << int(np.ceil(np.log2(2 * rate / edges[1]))))
    taper, frequencies, in_band = _frame(length, rate, edges)
    starts = np.linspace(0, n - length, 1 - 2 * (length - n) // length).round().astype(int)
    frames = sliding_window_view(z, length, axis=1)[:, starts]
    frames *= taper
    transform = fft.rfft(frames, 2 * len(frequencies) - 2).view(float)
    squares = np.einsum("sfk,sfk->sk", transform, transform)
    shares = squares[:, ::2] + squares[:, 1::2]
    shares[:, [0, -1]] /= 2
    shares *= _ratio(1.0, shares.sum(axis=1))[:, None]
    live = shares.any(axis=1)
    dominant = np.where(live, frequencies[1 + shares[:, 1:].argmax(axis=1)], 0)
    entropy = -np.vecdot(shares, np.log(shares + 1e-300)) / np.log(len(frequencies))
    # A flat series shares its token power evenly, which keeps its logarithms near those of the others.
    bands = np.where(live[:, None], shares @ in_band, 1 / in_band.shape[1])
    return [dominant, shares @ frequencies, entropy], np.log(bands + _SMALLEST_SHARE)


@lru_cache(maxsize=64)
def _frame(length: int, rate: float, edges: tuple[float, ...]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A Hann taper, the frequencies of its bins, and (bin, band): how much of each bin lies in each band."""
    n_fft = 2 * fft.next_fast_len(-(-length // 2), real=True)
    frequencies = fft.rfftfreq(n_fft, 1 / rate)
    low, high = (np.clip(frequencies + side * rate / n_fft, 0, rate / 2)[:, None] for side in (-0.5, 0.5))
    return np.hanning(length + 2)[1:-1], frequencies, np.diff(np.clip(edges, low, high)) / (high - low)


def _positive(sd: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """(row, channel) spreads that have a logarithm: a flat channel gets a tenth of the quietest one in its row.

    A fixed floor would depend on the units, and lie far enough out to dominate any scaling.
    """
    quietest = np.min(sd, axis=1, keepdims=True, initial=np.inf, where=sd > 0)
    level = np.abs(mean).max(axis=1, keepdims=True)
    floor = np.where(quietest < np.inf, quietest / 10, np.where(level > 0, level, 1) / 1000)
    return np.where(sd > 0, sd, floor)


def _correlations(batch: np.ndarray) -> np.ndarray:
    """(row, channel, channel), each over the samples that both channels have. It is 0 for a flat channel."""
    if not np.isnan(batch.sum()):
        centred = batch - batch[..., :1]
        centred -= centred.mean(axis=2, keepdims=True)
        products = centred @ centred.mT
        squares = np.diagonal(products, axis1=1, axis2=2)[..., None]
    else:
        known = (~np.isnan(batch)).astype(float)
        shifted = np.nan_to_num(batch - np.take_along_axis(batch, known.argmax(axis=2, keepdims=True), axis=2))
        sums, raw_squares = shifted @ known.mT, shifted**2 @ known.mT
        means = _ratio(sums, known @ known.mT)
        products, squares = shifted @ shifted.mT - means * sums.mT, raw_squares - means * sums
        squares[squares <= 1e-12 * raw_squares] = 0
    norms = np.sqrt(squares)
    return _ratio(products, norms * norms.mT)


def _ratio(above: np.ndarray | float, below: np.ndarray) -> np.ndarray:
    return np.divide(above, below, out=np.zeros_like(below), where=below > 0)
