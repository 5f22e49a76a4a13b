"""Series for the models that need them as one array."""

import numpy as np

from unfool.errors import InputError


def as_epochs(X: np.ndarray) -> np.ndarray:
    """(row, channel, sample), with each gap at its channel's mean in that row, and a dead channel at 0."""
    if X.dtype == object:
        raise InputError(
            "The recordings differ in length, and this model needs rows whose samples line up. "
            "Cut them to one length with --window or --epoch."
        )
    if not np.isnan(X.sum()):
        return X
    present = ~np.isnan(X)
    means = X.sum(axis=-1, where=present, keepdims=True) / np.maximum(present.sum(axis=-1, keepdims=True), 1)
    return np.where(present, X, means)
