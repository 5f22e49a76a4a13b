"""Series side by side."""

from collections.abc import Sequence

import numpy as np


def stack(series: Sequence[np.ndarray]) -> np.ndarray:
    """One array if the series agree in shape, else an object array that indexes the same way."""
    if len({one.shape for one in series}) == 1:
        return np.stack(series)
    ragged = np.empty(len(series), dtype=object)
    for row, one in enumerate(series):
        ragged[row] = one
    return ragged
