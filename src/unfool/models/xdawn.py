"""xDAWN: the mixtures of channels in which an evoked wave stands out."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unfool.core.linear.moments import principal
from unfool.core.linear.spatial import xdawn_filters
from unfool.core.series.covariances import band_covariances
from unfool.errors import InputError
from unfool.features.channels import batches
from unfool.fitting.epochs import as_epochs
from unfool.fitting.estimator import Search, Shape
from unfool.fitting.filtered import FilteredClassifier, class_means, filter_counts
from unfool.fitting.fold_data import FoldData, Rows
from unfool.fitting.parameters import whole
from unfool.fitting.series import SeriesModel
from unfool.stored import stored


@stored("xdawn")
@dataclass(frozen=True, eq=False)
class Waveforms:
    weights: np.ndarray  # (filter, class, channel)
    length: int  # of a row
    n_samples: int  # after decimation

    def features(self, rows: Rows) -> np.ndarray:
        waves, n_channels = rows.mapped(_decimated, self.n_samples).X, self.weights.shape[-1]
        if (shape := rows.row_shape) != (n_channels, self.length):
            raise InputError(
                f"xDAWN was trained on {n_channels} channels of {self.length} samples, and these rows have {shape[0]} "
                f"of {shape[1]}. Cut them as in training, with --window or --epoch."
            )
        return (self.weights.reshape(-1, n_channels) @ waves).reshape(len(rows), -1)


class Xdawn(SeriesModel, FilteredClassifier):
    """xDAWN filters for each class's mean wave, the filtered rows at a lower rate, and shrinkage LDA.

    Rows are (channels, samples), equally long and locked to an event. A gap is set to its channel's mean.

    Parameters
    ----------
    n_filters : int
        For each class. There are never more than the channels' rank.
    shrinkage, priors
        As for `LDA`.
    n_samples : int
        A longer row is averaged over this many stretches, after the filters have been found.

    Attributes
    ----------
    classes_ : ndarray
        The labels, sorted.
    filters_ : ndarray of shape (filters, classes, channels)
        The best first.
    """

    def __init__(
        self, n_filters: int = 2, shrinkage: float = 0.1, priors: str = "uniform", n_samples: int = 32
    ) -> None:
        self.n_filters = n_filters
        self.shrinkage = shrinkage
        self.priors = priors
        self.n_samples = n_samples

    def fit_filters(self, train: FoldData, members: np.ndarray, n_filters: int) -> Iterator[Waveforms]:
        (n_channels, length), n_samples = train.row_shape, whole(vars(self), "n_samples")
        within = train.mapped(_covariances).products(np.ones(len(train.cells))).reshape(n_channels, n_channels)
        between = train.mapped(_offsets).moments()
        variances, axes = principal((within + between.products) / between.weight)
        whitener = (axes / np.sqrt(variances)).T
        for evoked in class_means(train.mapped(_samples), members):
            filters = xdawn_filters(whitener, evoked.reshape(-1, n_channels, length))
            yield Waveforms(filters.swapaxes(0, 1)[:n_filters].copy(), length, min(n_samples, length))


def _samples(X: np.ndarray) -> np.ndarray:
    return as_epochs(X).reshape(len(X), -1)


def _offsets(X: np.ndarray) -> np.ndarray:
    return as_epochs(X).mean(axis=-1)


def _covariances(X: np.ndarray) -> np.ndarray:
    return np.vstack([band_covariances(batch, 1, [None]) for _, batch in batches(as_epochs(X))]).reshape(len(X), -1)


def _decimated(X: np.ndarray, n_samples: int) -> np.ndarray:
    epochs = as_epochs(X)
    edges = np.arange(n_samples + 1) * epochs.shape[-1] // n_samples
    return np.add.reduceat(epochs, edges[:-1], axis=-1) / np.maximum(np.diff(edges), 1)


def xdawn_search(shape: Shape) -> Search:
    counts = [count for count in filter_counts([2, 1, 4], shape.n_classes) if count <= shape.n_features]
    return Search(Xdawn(), {"n_filters": counts, "shrinkage": [0.5, 0.1, 0.9]})
