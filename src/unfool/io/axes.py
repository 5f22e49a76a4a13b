"""The axis of a spectrum: its wavelengths or wavenumbers, parts of it, and bringing values from one to another."""

import re
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unfool.errors import InputError, count
from unfool.io.text.cells import axis_value, is_monotonic

Range = tuple[float, float]

_NUMBER = r"\s*(-?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?)?\s*"
_RANGE = re.compile(f"{_NUMBER}[-:]{_NUMBER}")
# These three are in steps of the axis.
SLACK = 0.1  # past an end, which still counts as covered
_MOST_ROUNDING, _MOST_DRIFT = 0.3, 0.02
_FARTHEST = 1.3  # from a measured point, which allows for half the resolution


def wavelengths(columns: Iterable[object]) -> np.ndarray | None:
    """The column names as numbers, if all are numbers and they run one way."""
    axis = np.array([axis_value(str(name)) for name in columns], dtype=float)
    return axis if np.isfinite(axis).all() and is_monotonic(axis) else None


def extent(axis: np.ndarray) -> str:
    return f"{count(len(axis), 'point')} from {axis[0]:.7g} to {axis[-1]:.7g}"


def ranges(given: Any, problem: str) -> tuple[Range, ...]:
    """From text, a pair, or a list of either. Ends may come in either order, and an empty one is open.

    >>> ranges("1800:600,2800:", ""), ranges("6e+2-900+950-990", "")
    (((600.0, 1800.0), (2800.0, inf)), ((600.0, 900.0), (950.0, 990.0)))
    """
    try:
        if isinstance(given, str):
            given = re.split(r",|(?<![eE])\+", given)
        elif not any(isinstance(one, str) or np.iterable(one) for one in given):
            given = [given]
        pairs = [_RANGE.fullmatch(one).groups() if isinstance(one, str) else one for one in given]  # type: ignore[union-attr]
        ends = np.array([[-np.inf if a is None else float(a), np.inf if b is None else float(b)] for a, b in pairs])
    except (AttributeError, TypeError, ValueError):
        raise InputError(problem) from None
    if np.isnan(ends).any():
        raise InputError(problem)
    return tuple(sorted((min(a, b), max(a, b)) for a, b in ends.tolist()))


def written(parts: Sequence[Range]) -> str:
    return " and ".join(f"{low:g} to {high:g}" for low, high in parts)


def within(axis: np.ndarray, parts: Sequence[Range], asker: str) -> np.ndarray:
    """A mask of the points in any of the ranges, ends included. Each must hold one."""
    masks = [(axis >= low) & (axis <= high) for low, high in parts]
    if empty := [part for part, mask in zip(parts, masks, strict=True) if not mask.any()]:
        raise InputError(
            f"{asker} asks for {written(empty)}, where the spectra have no point: they have {extent(axis)}. Give "
            "values on that axis."
        )
    return np.logical_or.reduce(masks)


def steps(axis: np.ndarray) -> np.ndarray:
    """The usual step around each point, which neither a gap nor rounding sways."""
    return np.median(sliding_window_view(np.pad(np.abs(np.diff(axis)), (2, 3), "reflect"), 5), axis=1)


def beyond(axis: np.ndarray, target: np.ndarray) -> np.ndarray:
    """How many of its own steps each point of `target` lies past the ends of `axis`."""
    return np.abs(target - target.clip(axis.min(), axis.max())) / steps(target)


def is_dense(axis: np.ndarray, target: np.ndarray) -> bool:
    """Whether `axis` has a point near each of `target` that lies between its ends."""
    distance = np.abs(axis[_nearest(axis, target)] - target) / steps(target)
    return bool((distance[beyond(axis, target) == 0] <= _FARTHEST).all())


def same_points(axis: np.ndarray, target: np.ndarray) -> np.ndarray | None:
    """Where `axis` has each point of `target`, perhaps rounded otherwise; None if it is shifted or lacks some."""
    nearest = _nearest(axis, target)
    off = (axis[nearest] - target) / np.minimum(steps(axis)[nearest], steps(target))
    if np.abs(off).max() > _MOST_ROUNDING:
        return None
    # Rounding errors have no trend.
    trend = np.polynomial.Polynomial.fit(target, off, 1)(target)
    return nearest if np.abs(trend).max() <= _MOST_DRIFT + 3 * np.std(off - trend) / len(off) ** 0.5 else None


def interpolated(X: np.ndarray, axis: np.ndarray, target: np.ndarray) -> np.ndarray:
    """(row, point) values at `target`, from a cubic through the four points around each.

    A line through two would flatten narrow bands, and halve the variance of the noise. Past an end, the line that
    fits the last points is continued. A missing value spoils only its neighbours.
    """
    if axis[0] > axis[-1]:
        X, axis = X[:, ::-1], axis[::-1]
    n = min(4, len(axis))
    near = (np.searchsorted(axis, target) - 2).clip(0, len(axis) - n)[:, None] + np.arange(n)
    values, points = np.zeros((len(X), len(target))), axis[near]
    for j in range(n):
        others = np.delete(points, j, axis=1)
        weights = np.prod((target[:, None] - others) / (points[:, [j]] - others), axis=1)
        values += np.where(weights == 0, 0, X[:, near[:, j]] * weights)
    far = beyond(axis, target) > SLACK
    for outside, order in ((far & (target < axis[0]), slice(None)), (far & (target > axis[-1]), slice(None, None, -1))):
        if outside.any():
            last = np.arange(len(axis))[order][: 2 + outside.sum()]
            line = np.vander(target[outside] - axis[last[0]], 2) @ np.linalg.pinv(
                np.vander(axis[last] - axis[last[0]], 2)
            )
            values[:, outside] = X[:, last] @ line.T
    return values


def _nearest(axis: np.ndarray, target: np.ndarray) -> np.ndarray:
    order = np.argsort(axis)
    return order[np.searchsorted((axis[order][1:] + axis[order][:-1]) / 2, target)]
