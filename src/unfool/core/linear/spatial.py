"""Spatial filters from class means. Each kind is (..., filter, channel), the best first, of unit variance overall."""

import numpy as np


def csp_filters(whitener: np.ndarray, covariance: np.ndarray, share: np.ndarray) -> np.ndarray:
    """Common spatial patterns (Blankertz et al. 2008) of a class against the rest.

    `whitener` is (..., axis, channel), for the mean covariance of all rows. `covariance` is the class's, and `share`
    its part of the rows. The best filter is that whose ratio of variances lies farthest from 1, either way.
    """
    own, vectors = np.linalg.eigh(whitener @ covariance @ whitener.mT)
    rest = (1 - share * own) / np.maximum(1 - share, 1e-12)
    order = np.argsort(-np.abs(own - rest) / np.maximum(own + rest, 1e-12), axis=-1, kind="stable")
    return np.take_along_axis(vectors.mT, order[..., None], axis=-2) @ whitener


def xdawn_filters(whitener: np.ndarray, evoked: np.ndarray) -> np.ndarray:
    """xDAWN (Rivet et al. 2009): the filters in whose output a (..., channel, sample) mean wave has most variance."""
    white = whitener @ (evoked - evoked.mean(axis=-1, keepdims=True))
    return np.linalg.eigh(white @ white.mT)[1].mT[..., ::-1, :] @ whitener
