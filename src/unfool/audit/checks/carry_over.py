"""Keeping a filter, or a row's view of its neighbours, from carrying signal across a split."""

import numpy as np

from unfool.data.dataset import Dataset, groups
from unfool.signal.context import NEIGHBOURS

_BEATS_S = 3.0  # two beats, whose intervals describe the next


def within_reach(data: Dataset, side: np.ndarray) -> np.ndarray:
    """A mask of the rows that a filter joins to an earlier row of another numbered side."""
    if data.recorded is None or data.preparation is None:
        return np.zeros(len(data), dtype=bool)
    stretch = groups(*(data.places[name] for name in ("recording", "from_s", "to_s")))
    near = _follows(data.places, stretch, side, data.preparation.reach)
    if data.context is not None and data.window is None:
        near |= _follows(data.places, data.places["recording"], side, _BEATS_S)
    return near


def without_shared_context(data: Dataset, side: np.ndarray) -> Dataset:
    """The neighbours of a long window reach for minutes, which is too much to leave out. So none are used."""
    if data.context is None or data.window is None:
        return data
    if not _follows(data.places, data.places["recording"], side, NEIGHBOURS * data.window).any():
        return data
    note = "Neighbouring windows are not used, since the splits divide recordings."
    return data.changed(context=None, notes=(*data.notes, note))


def _follows(places: np.ndarray, whole: np.ndarray, side: np.ndarray, reach: float) -> np.ndarray:
    """Per row, whether it starts within `reach` seconds of the end of an earlier run of rows in its `whole`."""
    order = np.lexsort((places["start_s"], whole))
    whole, side, places = whole[order], side[order], places[order]
    new_run = np.append(True, (np.diff(whole) != 0) | (np.diff(side) != 0))
    firsts, run = np.flatnonzero(new_run), np.cumsum(new_run) - 1
    ends = np.maximum.reduceat(places["end_s"], firsts)
    before = np.where(np.diff(whole[firsts], prepend=-1) == 0, np.roll(ends, 1), -np.inf)
    near = np.empty(len(order), dtype=bool)
    near[order] = places["start_s"] < before[run] + reach - 1e-6
    return near
