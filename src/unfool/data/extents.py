"""How far each channel of each row reaches, and how much of the time it moves."""

from typing import Any

import numpy as np

_AT_ONCE = 1 << 18  # values


def extents(rows: Any) -> np.ndarray:
    """(row, channel, 3) of (channel, sample) rows: the least value, the greatest, and the share of steps that change.

    >>> extents(np.array([[[1, 1, 4.0]]]))
    array([[[1. , 4. , 0.5]]])
    """
    if hasattr(rows, "extents"):  # Rows on disk were measured as they were prepared.
        return rows.extents[:, list(rows.channels)]
    if getattr(rows, "ndim", 1) == 1:
        return np.array([*map(_extent, rows)])
    step = max(1, _AT_ONCE // rows[0].size)
    return np.concatenate([_extent(rows[start : start + step]) for start in range(0, len(rows), step)])


def _extent(x: np.ndarray) -> np.ndarray:
    before, after = x[..., :-1], x[..., 1:]
    moving = np.count_nonzero((before < after) | (before > after), axis=-1) / max(1, before.shape[-1])
    return np.stack([np.fmin.reduce(x, axis=-1), np.fmax.reduce(x, axis=-1), moving], axis=-1)
