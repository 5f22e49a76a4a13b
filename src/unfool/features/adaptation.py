"""Standardising each subject by their own rows. It uses no label."""

import numpy as np
import pandas as pd


def standardised_within(X: np.ndarray, group: np.ndarray, recording: np.ndarray) -> np.ndarray:
    """Features in standard deviations from the mean of their numbered group. One that is constant there becomes 0.

    Recordings weigh equally. Else a short one would lie farther from the mean, and its length would tell its label.
    """
    weights = ~np.isnan(X) / np.bincount(recording)[recording, None]
    totals = np.maximum(_sums(weights, group), 1e-300)
    mean = _sums(np.nan_to_num(X) * weights, group) / totals
    centred = X - mean[group]
    spread = np.sqrt(_sums(np.nan_to_num(centred) ** 2 * weights, group) / totals)
    return centred / np.where(spread > 1e-12 * np.abs(mean), spread, np.inf)[group]


def _sums(values: np.ndarray, group: np.ndarray) -> np.ndarray:
    return pd.DataFrame(values, copy=False).groupby(group).sum().to_numpy()
