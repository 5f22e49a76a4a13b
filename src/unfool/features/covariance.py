"""How the channels vary together, in the tangent spaces where linear models can use it."""

from dataclasses import dataclass

import numpy as np

from unfool.core.linear.riemann import expm, logm, packed, unpacked
from unfool.core.series.covariances import Band, band_covariances
from unfool.data.dataset import Measurements
from unfool.errors import InputError
from unfool.features.channels import batches
from unfool.features.signals import SignalFeatures
from unfool.stored import stored


@stored("covariance")
@dataclass(frozen=True)
class Covariance(SignalFeatures):
    """Per band, the logarithm of the channels' covariance matrix: its upper triangle, times √2 off the diagonal.

    This is the log-Euclidean tangent space (Arsigny et al. 2007), for which nothing is fitted. Another unit only adds a
    constant to the diagonal. The entries of a flat or missing channel are missing.

    Parameters
    ----------
    bands : str
        Ranges in Hz between slashes, as in "8-13/13-30", or "broad" for the row as it is. Those that begin at or above
        half the sampling rate drop out.
    floor : float
        An eigenvalue below this share of their mean is raised to it, so that a matrix of low rank has a logarithm.
    """

    name = "covariance"
    sorts = ("eeg", "eog")

    bands: str = "1-4/4-8/8-13/13-30/30-45"
    floor: float = 1e-4

    def __post_init__(self) -> None:
        if not 1e-12 <= self.floor < 1:
            raise InputError(f"The floor of the eigenvalues must lie between 1e-12 and 1, not {self.floor}.")
        self.bands_at(np.inf)

    def bands_at(self, rate: float) -> list[Band]:
        """Those that a sampling rate can hold."""
        bands = dict.fromkeys(map(_band, self.bands.split("/")))
        if not (held := [band for band in bands if band is None or band[0] < rate / 2]):
            raise InputError(
                f"At {rate:g} Hz the recordings hold none of the bands {self.bands}. "
                f"Check --rate, or use {self.name}:bands=broad."
            )
        return held

    def n_bands(self, data: Measurements) -> int:
        return len(self.bands_at(self._own(data.example)[1]))

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        bands, n = self.bands_at(rate), len(data.columns)
        values = np.empty((len(data), len(bands), n * (n + 1) // 2))
        for rows, batch in batches(data.X):
            values[rows] = packed(_logarithms(band_covariances(batch, rate, bands), self.floor))
        return values.reshape(len(data), -1)

    def named(self, data: Measurements, rate: float) -> list[str]:
        names = data.columns
        pairs = [one if one == other else f"{one} & {other}" for i, one in enumerate(names) for other in names[i:]]
        bands = [f" {band[0]:g}-{band[1]:g} Hz" if band else "" for band in self.bands_at(rate)]
        return [f"{pair} {self.name}{band}" for band in bands for pair in pairs]


def exponentials(X: np.ndarray, n_bands: int) -> np.ndarray:
    """The covariances themselves, in the layout of their logarithms."""
    return np.hstack([packed(expm(as_logarithms(band))) for band in np.hsplit(X, n_bands)])


def as_logarithms(table: np.ndarray) -> np.ndarray:
    """(..., channel, channel) of one band's columns, after their gaps have been filled.

    A channel that no training row had was filled with zeros: a variance of 1, in whatever unit. It is moved to the
    level of the row's other channels.
    """
    logarithms = unpacked(table)
    diagonal, absent = np.einsum("...ii->...i", logarithms), np.count_nonzero(logarithms, axis=-1) == 0
    diagonal += absent * _mean_without(absent, diagonal)
    return logarithms


def _band(text: str) -> Band:
    if text == "broad":
        return None
    try:
        low, high = map(float, text.split("-"))
    except ValueError:
        low = high = 0
    if not low < high:
        raise InputError(f"The band {text!r} is not understood. Write bands=8-13/13-30, in Hz, or bands=broad.")
    return low, high


def _logarithms(covariances: np.ndarray, floor: float) -> np.ndarray:
    """A channel without variance gets NaN, and the others get what they would without it."""
    variances = np.einsum("...ii->...i", covariances)  # a view
    dead = variances == 0
    typical = _mean_without(dead, variances)
    variances += dead * np.where(typical > 0, typical, 1)
    return np.where(dead[..., None] | dead[..., None, :], np.nan, logm(covariances, floor))


def _mean_without(zero: np.ndarray, values: np.ndarray) -> np.ndarray:
    return values.sum(axis=-1, keepdims=True) / np.maximum(np.sum(~zero, axis=-1, keepdims=True), 1)
