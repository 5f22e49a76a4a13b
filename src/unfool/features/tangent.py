"""Covariances in the tangent space at the training rows' Riemannian mean."""

from dataclasses import dataclass

import numpy as np

from unfool.core.linear.riemann import inverse_root_of_mean, logm, packed, unpacked
from unfool.core.series.covariances import Band
from unfool.data.dataset import Measurements
from unfool.features.covariance import Covariance, as_logarithms, exponentials
from unfool.features.pipeline import FeatureMatrix
from unfool.stored import stored


@stored("tangent-map")
@dataclass(frozen=True, eq=False)
class TangentMap:
    whiteners: np.ndarray  # (band, channel, channel): the inverse square roots of the means

    def __call__(self, X: np.ndarray) -> np.ndarray:
        return self.of_covariances(exponentials(X, len(self.whiteners)))

    def of_covariances(self, table: np.ndarray) -> np.ndarray:
        bands = zip(self.whiteners, np.hsplit(table, len(self.whiteners)), strict=True)
        return np.hstack([packed(logm(whitener @ unpacked(band) @ whitener)) for whitener, band in bands])


@dataclass(frozen=True)
class _Recentring:
    n_bands: int

    def fit(self, X: np.ndarray, axis: np.ndarray | None) -> TangentMap:
        return self.fit_within(FeatureMatrix(X), slice(None))[1]

    def fit_within(self, matrix: FeatureMatrix, train: np.ndarray | slice) -> tuple[np.ndarray, TangentMap]:
        table = matrix.mapped(exponentials, self.n_bands).X
        log_means = as_logarithms(matrix.means(train).reshape(self.n_bands, -1))
        bands = (unpacked(band[train]) for band in np.hsplit(table, self.n_bands))
        fitted = TangentMap(np.array([*map(inverse_root_of_mean, bands, log_means)]))
        return fitted.of_covariances(table), fitted


@stored("tangent")
@dataclass(frozen=True)
class Tangent(Covariance):
    """Per band, log(M^-½ C M^-½) as `Covariance` lays it out (Barachant et al. 2012).

    C is a row's covariance, and M the Riemannian mean of those of a fold's training rows.

    Parameters
    ----------
    bands, floor
        As for `Covariance`, except that a band above half the sampling rate gives zeros.
    """

    name = "tangent"

    @property
    def step(self) -> _Recentring:
        return _Recentring(len(super().bands_at(np.inf)))

    def bands_at(self, rate: float) -> list[Band]:
        """All of them, since the step does not know the rate."""
        return super().bands_at(np.inf)

    def of_channels(self, data: Measurements, rate: float) -> np.ndarray:
        bands, held = self.bands_at(rate), super().bands_at(rate)
        values = super().of_channels(data, rate).reshape(len(data), len(bands), -1)
        values[:, [band not in held for band in bands]] = 0
        return values.reshape(len(data), -1)
