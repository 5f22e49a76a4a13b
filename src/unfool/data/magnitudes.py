"""Values that are too large or too small to compute with."""

from typing import Any

import numpy as np

SMALLEST, LARGEST = 1e-140, 1e140  # beyond which squares vanish, or overflow
ABSURD = 1e30  # Instruments write such values, as 9.9e37, for an overload.


def size(values: np.ndarray, axis: int | None = None) -> Any:
    """The largest absolute value, without gaps and without a copy."""
    return np.fmax(np.fmax.reduce(values, axis, initial=0), -np.fmin.reduce(values, axis, initial=0))


def too_large(values: np.ndarray) -> float | None:
    """Of one quantity: the largest, if its square overflows, or if it is absurd and the others vanish beside it."""
    if (top := size(values)) <= ABSURD:
        return None
    sizes = np.abs(values)
    return float(top) if top >= LARGEST or top * np.finfo(float).eps > np.median(sizes[sizes > 0]) else None


def too_small(values: np.ndarray) -> bool:
    return bool(0 < size(values) < SMALLEST)
