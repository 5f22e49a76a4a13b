"""Predicting a few rows at a time, where each row needs much working memory."""

from collections.abc import Callable

import numpy as np

from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import Rows

_MOST_VALUES = 1 << 22


def piecewise(work: Callable[[Rows], np.ndarray], test: Rows, values_per_row: int) -> np.ndarray:
    """`work` maps rows to an array whose first axis is the row."""
    step = max(16, _MOST_VALUES // max(values_per_row, 1))
    if len(test) <= step:
        return work(test)
    return np.concatenate(
        [work(Rows(FeatureMatrix(test.X[start : start + step]))) for start in range(0, len(test), step)]
    )
