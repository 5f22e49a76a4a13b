"""How regular and how self-similar a series is."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unfool.jit import compiled


def sample_entropy(x: np.ndarray, tolerance: float) -> float:
    """Sample entropy with templates of two values (Richman & Moorman 2000). None spans a NaN.

    It is NaN if no two templates match.
    """
    if len(x) < 4:
        return np.nan
    templates = sliding_window_view(x, 3)
    templates = templates[~np.isnan(templates).any(axis=1)]
    pairs, triples = _count_matches(np.ascontiguousarray(templates[np.argsort(templates[:, 0])].T), tolerance)
    return float(np.log(pairs / triples)) if triples else np.nan


@compiled()
def _count_matches(templates: np.ndarray, tolerance: float) -> tuple[int, int]:
    """Templates are sorted by their first value, so each one's matches lie in a run just after it."""
    first, second, third = templates[0], templates[1], templates[2]
    pairs = triples = stop = 0
    for i in range(len(first)):
        while stop < len(first) and first[stop] - first[i] <= tolerance:
            stop += 1
        seconds, thirds = second[i + 1 : stop], third[i + 1 : stop]
        for j in range(len(seconds)):
            near = abs(seconds[j] - second[i]) <= tolerance
            pairs += near
            triples += near & (abs(thirds[j] - third[i]) <= tolerance)
    return pairs, triples


def fluctuation_exponent(stretches: list[np.ndarray], sizes: range) -> float:
    """The slope of detrended fluctuation analysis (Peng et al. 1995), in boxes that do not overlap.

    No box crosses from one stretch to the next. Sizes that fit under two boxes are left out, and
    the slope is NaN if under three sizes remain.
    """
    profiles = [np.cumsum(x - x.mean()) for x in stretches if len(x)]
    points = []
    for size in sizes:
        if sum(len(profile) // size for profile in profiles) < 2:
            break
        boxes = np.concatenate([profile[: len(profile) // size * size] for profile in profiles]).reshape(-1, size)
        boxes = boxes - boxes.mean(axis=1, keepdims=True)
        ramp = np.arange(size) - (size - 1) / 2
        trends = boxes @ ramp
        squares = np.vdot(boxes, boxes) - trends @ trends / (ramp @ ramp)
        if squares > 0:
            points.append((np.log(size), np.log(squares / boxes.size) / 2))
    if len(points) < 3:
        return np.nan
    log_size, log_fluctuation = (np.array(points) - np.mean(points, axis=0)).T
    return float(log_size @ log_fluctuation / (log_size @ log_size))
