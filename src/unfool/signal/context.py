"""What a recording says about a row beyond the row's own samples. No label has a part in it."""

from collections.abc import Sequence

import numpy as np
from scipy.ndimage import correlate1d

from unfool.signal.spectra import EEG_BANDS, ln_powers, welch

SHORTEST_WINDOW_S, NEIGHBOURS = 20, 7  # windows on each side, which in sleep is three and a half minutes
_SIDES = ("the window before", "the window after", "the windows around")
_INTERVALS = (
    *("interval before", "interval after", "interval before / after", "interval before / the one before it"),
    *("interval after / the one after it", "interval before / the longer ones", "pause", "usual interval"),
    "irregularity",
)
_PARTS = {"P": (-0.28, -0.08), "QRS": (-0.08, 0.1), "T": (0.1, 0.45)}  # in s from the beat
_SHAPES = (
    *(f"{part} {measure}" for part in _PARTS for measure in ("unlikeness", "size")),
    *("QRS sharpness", "unlikeness to the beat before", "unlikeness to the beat after"),
)
BEAT_MEASURES = (*_INTERVALS, *_SHAPES)
_STEP_S, _MARGIN_S = 30, 45  # The beats of each step are compared with those up to the margin around it.


def window_measures(sorts: Sequence[str]) -> list[str]:
    return [f"{sort} ln_{band} in {side}" for side in _SIDES for sort in dict.fromkeys(sorts) for band in EEG_BANDS]


def around_windows(values: np.ndarray, rate: float, sorts: Sequence[str], length: int) -> np.ndarray:
    """(window, measure) of an unbroken (channel, sample) recording: the neighbours' band powers, for each sort."""
    windows = values[:, : values.shape[1] // length * length].reshape(len(values), -1, length)
    powers = np.array([ln_powers(*welch(channel, rate), EEG_BANDS.values()) for channel in windows])
    known = np.hstack([(~np.isnan(powers[np.equal(sorts, sort)])).sum(axis=0) for sort in dict.fromkeys(sorts)])
    sums = np.hstack([np.nansum(powers[np.equal(sorts, sort)], axis=0) for sort in dict.fromkeys(sorts)])

    def averaged(weights: Sequence[float] | np.ndarray) -> np.ndarray:
        total, weight = (correlate1d(one.astype(float), weights, axis=0, mode="nearest") for one in (sums, known))
        return total / np.where(weight > 0, weight, np.nan)

    return np.hstack([averaged([1, 0, 0]), averaged([0, 0, 1]), averaged(np.bartlett(2 * NEIGHBOURS + 3)[1:-1])])


def around_beats(x: np.ndarray, rate: float, kind: str, at: np.ndarray) -> np.ndarray:
    """(event, measure): the timing and the shape of the beats at these samples, against the beats around them.

    The neighbours are detected, also where they are annotated, since a new recording has no annotations.
    """
    from unfool.signal.detection import detect_beats  # Reading a table should not wait for numba.

    found, beats = np.full((len(at), len(BEAT_MEASURES)), np.nan), detect_beats(x, rate, kind)
    x, step = np.nan_to_num(x), at // round(_STEP_S * rate)
    for number in np.unique(step):
        reach = (number * _STEP_S - _MARGIN_S) * rate, ((number + 1) * _STEP_S + _MARGIN_S) * rate
        if len(near := beats[slice(*np.searchsorted(beats, reach))]) >= 4:
            found[step == number] = _against(x, rate, near, at[step == number])
    return found


def _against(x: np.ndarray, rate: float, beats: np.ndarray, at: np.ndarray) -> np.ndarray:
    intervals = np.diff(beats)
    # Pairs even out the long and the short intervals of bigeminy.
    usual = np.median(intervals[1:] + intervals[:-1]) / 2
    tempo = min(1, usual / rate / 0.5)  # An animal's waves are as much shorter as its beats.
    margin = 0.15 * tempo * rate
    previous, following = np.searchsorted(beats, at - margin) - 1, np.searchsorted(beats, at + margin)
    times = np.pad(beats.astype(float), 2, constant_values=np.nan)
    at = np.where(following - previous == 2, times[previous + 3], at).astype(int)
    before, after = at - times[previous + 2], times[following + 2] - at
    timing = [
        *(before / usual, after / usual, before / after, before / (times[previous + 2] - times[previous + 1])),
        *(after / (times[following + 3] - times[following + 2]), before / np.quantile(intervals, 0.75)),
        *((before + after) / (2 * usual), usual / rate, 0.01 + np.median(np.abs(np.diff(intervals))) / usual),
    ]
    # The usual beat is that of the beats that did not come early.
    timely = beats[1:][intervals >= 0.95 * min(usual, np.median(intervals))]

    def waves(places: np.ndarray, part: str) -> np.ndarray:
        start, end = (round(seconds * tempo * rate) for seconds in _PARTS[part])
        samples = x.take(places[:, None] + np.arange(start, max(end, start + 3)), mode="clip")
        return samples - samples.mean(axis=1, keepdims=True)

    shape = []
    for part in _PARTS:
        own, template = waves(at, part), np.median(waves(timely, part), axis=0)
        shape += [_unlikeness(own, template), _size(own) / _size(template)]
    own, template = waves(at, "QRS"), np.median(waves(timely, "QRS"), axis=0)
    shape.append(_size(np.diff(own)) / _size(own) / (_size(np.diff(template)) / _size(template)))
    shape += [_unlikeness(own, waves(beats.take(side, mode="clip"), "QRS")) for side in (previous, following)]
    return np.log(np.column_stack(np.broadcast_arrays(*timing, *shape)))


def _size(waves: np.ndarray) -> np.ndarray:
    size = np.linalg.norm(waves, axis=-1)
    return np.where(size > 0, size, np.nan)


def _unlikeness(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """One less the correlation, kept off 0 for its logarithm."""
    return 1.01 - np.vecdot(one, other) / (_size(one) * _size(other))
