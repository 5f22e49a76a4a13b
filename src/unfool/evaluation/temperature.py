"""Scores to probabilities, fitted to held-out predictions."""

from dataclasses import dataclass

import numpy as np

from unfool.stored import stored

_EXPONENTS = np.arange(-4.0, 8.0)  # in powers of two, relative to a typical margin
_BATCH_VALUES = 1 << 16


@stored("calibration", inverse_temperature="sharpness", label_smoothing="doubt")
@dataclass(frozen=True)
class TemperatureScaling:
    """For equally likely classes. It changes which class leads only if the scores assume other `shares`."""

    inverse_temperature: float
    label_smoothing: float  # the share spread evenly over the classes, since few subjects cannot prove certainty
    shares: tuple[float, ...] | None = None

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        odds = np.exp(self.inverse_temperature * (scores - scores.max(axis=-1, keepdims=True)))
        smoothing = self.label_smoothing
        odds = (1 - smoothing) * odds / odds.sum(axis=-1, keepdims=True) + smoothing / scores.shape[-1]
        return odds if self.shares is None else odds / self.shares / (odds / self.shares).sum(axis=-1, keepdims=True)


@stored("unchanged")
@dataclass(frozen=True)
class Unchanged:
    """A predicted number needs no calibration."""

    def __call__(self, scores: np.ndarray) -> np.ndarray:
        return scores


Calibration = TemperatureScaling | Unchanged
UNCALIBRATED = TemperatureScaling(1.0, 0.5)


def fit_temperatures(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, smoothing: float) -> np.ndarray:
    """Per setting of (setting, row, class) scores: the inverse temperature with the least log loss, and that loss."""
    step = max(1, _BATCH_VALUES // scores[0].size)
    return np.hstack([_search(scores[i : i + step], labels, weights, smoothing) for i in range(0, len(scores), step)])


def _search(scores: np.ndarray, labels: np.ndarray, weights: np.ndarray, smoothing: float) -> np.ndarray:
    gaps = np.array(scores.mT, order="C")
    gaps -= gaps.max(axis=1, keepdims=True)
    margins = np.where(gaps > -1e20, -gaps, 0)
    typical = np.sqrt(margins).sum(axis=(1, 2)) / np.maximum(np.count_nonzero(margins, axis=(1, 2)), 1)
    typical = np.where(typical > 0, typical**2, 1)
    gaps = np.maximum(gaps, -1e6 * typical[:, None, None].astype(gaps.dtype))
    own = gaps[:, labels, np.arange(len(labels))]

    def loss(exponent: np.ndarray) -> np.ndarray:
        inverse_temperature = (2**exponent / typical).astype(gaps.dtype)[:, None]
        # The floor keeps clear of denormal numbers, which are slow.
        total = np.exp(np.maximum(inverse_temperature[..., None] * gaps, -40)).sum(axis=1)
        truth = np.exp(np.maximum(inverse_temperature * own, -40)) / total
        return -np.log((1 - smoothing) * truth + smoothing / gaps.shape[1]) @ weights

    losses = np.array([loss(value) for value in _EXPONENTS])
    # The bottom of the parabola through the best point and its neighbours.
    best = losses.round(6).argmin(axis=0)
    inside = best.clip(1, len(losses) - 2)
    before, at, after = np.take_along_axis(losses, inside + np.array([[-1], [0], [1]]), axis=0)
    bend = np.maximum(before - 2 * at + after, 1e-6)
    refined = _EXPONENTS[best] + (best == inside) * ((before - after) / (2 * bend)).clip(-0.5, 0.5)
    return np.array([2**refined / typical, loss(refined)])
