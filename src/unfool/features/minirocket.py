"""MiniRocket: how often some ten thousand small convolutions exceed biases drawn from the training series."""

from dataclasses import dataclass
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils import check_random_state, get_tags
from sklearn.utils.validation import check_is_fitted, validate_data

from unfool.core.series.minirocket import N_KERNELS, evenly_spread, output_quantiles, positive_shares, spread_dilations
from unfool.data.dataset import Measurements
from unfool.data.frames import check_column_order
from unfool.errors import GapError, InputError, count
from unfool.stored import stored

_MOST_CHANNELS = 9


@stored("minirocket")
@dataclass(frozen=True, eq=False)
class Filters:
    """A fitted MiniRocket. Features run by dilation, then kernel, then bias."""

    centre: np.ndarray  # (channel,)
    spread: np.ndarray  # (channel,)
    dilations: np.ndarray
    n_biases: np.ndarray  # (dilation,): for each kernel
    channels: np.ndarray  # (dilation, kernel, channel): whether the filter sums it
    biases: np.ndarray

    def __post_init__(self) -> None:
        # The compiled loop checks no bounds, and these may come from a damaged file.
        fits = self.channels.shape == (len(self.dilations), N_KERNELS, len(self.centre))
        fits &= self.n_biases.shape == self.dilations.shape and len(self.biases) == N_KERNELS * self.n_biases.sum()
        if not fits or not self.channels.any(axis=2).all() or min(self.dilations.min(), self.n_biases.min()) < 1:
            raise ValueError("MiniRocket's filters do not fit together")

    def __call__(self, X: np.ndarray) -> np.ndarray:
        if len(X[0]) != len(self.centre):
            raise InputError(
                f"These series have {count(len(X[0]), 'channel')}, but MiniRocket was fitted to {len(self.centre)}. "
                "Give each as (channels, samples), with the same channels."
            )
        samples, lengths = _joined(X)
        samples = _standardised(samples, self.centre, self.spread)
        return positive_shares(samples, lengths, self.dilations, self.n_biases, self.channels, self.biases)


@dataclass(frozen=True)
class FilterRecipe:
    """The step that draws `Filters` from some training series."""

    n_features: int
    max_dilations: int
    random_state: Any

    def __post_init__(self) -> None:
        for name, least in (("n_features", N_KERNELS), ("max_dilations", 1)):
            if not isinstance(value := getattr(self, name), Integral) or int(value) < least:
                raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}.")

    def fit(self, X: np.ndarray) -> Filters:
        rng = check_random_state(self.random_state)
        samples, lengths = _joined(X)
        centre, spread = samples.mean(axis=1), samples.std(axis=1)
        spread[spread <= 1e-13 * np.abs(centre)] = np.inf
        dilations, n_biases = spread_dilations(lengths.max(), self.n_features // N_KERNELS, self.max_dilations)
        channels = _channel_subsets(rng, (len(dilations), N_KERNELS), len(centre))
        levels = np.split(evenly_spread(N_KERNELS * n_biases.sum()), N_KERNELS * n_biases.cumsum()[:-1])
        series = np.split(_standardised(samples, centre, spread), lengths.cumsum()[:-1], axis=1)
        biases = []
        for dilation, masks, its_levels in zip(dilations, channels, levels, strict=True):
            rows = rng.randint(len(X), size=N_KERNELS)
            examples = np.zeros((N_KERNELS, lengths[rows].max()), dtype=np.float32)
            for example, mask, row in zip(examples, masks.astype(np.float32), rows, strict=True):
                example[: lengths[row]] = mask @ series[row]
            biases.append(output_quantiles(examples, lengths[rows], dilation, its_levels.reshape(N_KERNELS, -1)))
        return Filters(centre, spread, dilations, n_biases, channels, np.concatenate(biases, axis=None))


class MiniRocket(ClassNamePrefixFeaturesOutMixin, TransformerMixin, BaseEstimator):
    """The transform of Dempster, Schmidt and Webb (2021), to be followed by a linear model.

    `X` is (rows, samples), (rows, channels, samples), or a list of series of any lengths. Unlike in the paper, each
    channel is first standardised by its mean and spread over all training series, so that its unit does not matter.

    Parameters
    ----------
    n_features : int
        It is rounded down to a multiple of the 84 kernels.
    max_dilations : int
        The most dilations of a kernel.
    random_state : int, RandomState or None
        It decides the channels, and the series from which the biases are drawn.

    Attributes
    ----------
    filters_ : Filters
        The dilations, channels and biases.
    """

    def __init__(self, n_features: int = 10_000, max_dilations: int = 32, random_state: Any = None) -> None:
        self.n_features = n_features
        self.max_dilations = max_dilations
        self.random_state = random_state

    def fit(self, X: Any, y: Any = None) -> Self:
        self.filters_ = FilterRecipe(**self.get_params()).fit(validated_series(self, X, reset=True))
        self._n_features_out = len(self.filters_.biases)
        return self

    def transform(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        return self.filters_(validated_series(self, X, reset=False))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = True
        tags.transformer_tags.preserves_dtype = ["float32"]
        return tags


def validated_series(estimator: Any, X: Any, reset: bool) -> np.ndarray:
    """An estimator's input as `Measurements` holds signals. A table's rows are series of one channel."""
    check_column_order(estimator, X, reset)
    listed = isinstance(X, list | tuple) or (getattr(X, "shape", ())[1:] == () and getattr(X, "dtype", None) == "O")
    if getattr(X, "ndim", 0) != 3 and not (listed and len(X) and np.ndim(X[0])):
        finite = "allow-nan" if get_tags(estimator).input_tags.allow_nan else True
        X = validate_data(estimator, X, reset=reset, dtype=np.float64, ensure_all_finite=finite)
    return Measurements(X, kind="signal").X


def _joined(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The series end to end, as (channel, sample), and their lengths."""
    samples, lengths = np.concatenate(X, axis=1), np.array([series.shape[1] for series in X])
    if (missing := np.isnan(samples).any(axis=0)).any():
        row = np.searchsorted(lengths.cumsum(), missing.argmax(), side="right")
        place = missing.argmax() - lengths[:row].sum() + 1
        raise GapError(
            f"MiniRocket cannot use missing values, and a series has NaN at sample {place}. "
            "Fill the gaps, or use the model 'rocket', which bridges them."
        )
    return samples, lengths


def _standardised(samples: np.ndarray, centre: np.ndarray, spread: np.ndarray) -> np.ndarray:
    return ((samples - centre[:, None]) / spread[:, None]).astype(np.float32, order="C")


def _channel_subsets(rng: np.random.RandomState, shape: tuple[int, int], n_channels: int) -> np.ndarray:
    """Masks of one to nine channels, with sizes even in their logarithm."""
    sizes = ((min(n_channels, _MOST_CHANNELS) + 1) ** rng.uniform(size=(*shape, 1))).astype(int)
    return rng.uniform(size=(*shape, n_channels)).argsort(axis=-1) < sizes
