"""Telling clocks, counters and triggers from measurements by their values.

A model could read the label off any of them. Where a sensor could have given the same values, they are a measurement.
"""

from functools import lru_cache

import numpy as np

from unfool.io import names
from unfool.signal.channels import sort_by_name

CLOCK, COUNTER, TRIGGER = "clock", "counter", "trigger"
GLANCE = 1024  # samples, which are enough to show that a channel goes up and down
_FEWEST = 8  # samples, or steps of a counter
_MOST = 2**17  # samples that are looked at to find a clock or a counter
_FIRST = 4096  # samples that are enough to show noise
_MOST_CODES = _LARGEST_PACKET = 64
_MOST_HELD, _LEAST_HOLD = 16, 20  # codes, and the samples that each lasts on average


def suspects(values: np.ndarray) -> list[int]:
    """The lines of (column, sample) that do not go up and down all the time. It is quick, and few are left."""
    head = values[:, :_FIRST]
    n, falls = head.shape[1] - 1, np.add.reduce(head[:, 1:] < head[:, :-1], axis=1).tolist()
    return [j for j, own in enumerate(falls) if not 0.26 * n < own < 0.85 * n]


@lru_cache(maxsize=4096)
def may_be(name: str) -> bool:
    """False if the name is that of a sensor or a quantity."""
    if names.says(names.COUNTER, name) or names.ABOUT_SAMPLES.search(words := names.words(name)):
        return True
    return not (sort_by_name(name) or names.QUANTITY.search(words))


def role_of(x: np.ndarray) -> str | None:
    """CLOCK, COUNTER or TRIGGER, and None for a measurement.

    >>> role_of(np.arange(99.0) % 16), role_of(np.arange(99) / 250), role_of(np.repeat([36.0, 37, 36, 35], 25))
    ('counter', 'clock', None)
    """
    if len(x) < _FEWEST:
        return None
    if _is_trigger(x) or _holds_codes(x):
        return TRIGGER
    x = x[:_MOST]
    if len(x := x[~np.isnan(x)]) < _FEWEST:
        return None
    x = x[::-1] if 0 < np.count_nonzero(x[1:] > x[:-1]) * 9 < np.count_nonzero(x[1:] < x[:-1]) else x
    x = x[::-1] if x[-1] < x[0] and (x[1:] <= x[:-1]).all() else x
    steps = np.diff(x)
    rises, falls = np.count_nonzero(steps > 0), np.count_nonzero(steps < 0)
    if not rises or 3 * falls > rises:
        return None
    if unix_unit(x[0]) and unix_unit(x[-1]) and np.ptp(x) < x[0] / 50 and 9 * falls <= rises:
        return CLOCK
    # A temperature may climb as evenly as a clock, but from where few clocks start, and not far.
    even = np.ptp(steps) < 0.5 * steps.mean() and (steps[0] == 1 or not 15 < x[0] < 45)
    if not falls and 1 < x[0] < 100 and x[-1] < 2 * x[0] and not even:
        return None
    if _is_whole(x) and _counts(x, steps):
        return COUNTER
    return CLOCK if 9 * falls <= rises and _keeps_pace(x, steps) else None


def unix_unit(time: float) -> float | None:
    """The seconds in a unit of this Unix time, if it is one between 2001 and 2096."""
    return next((unit for unit in (1.0, 1e-3, 1e-6, 1e-9) if 1e9 < time * unit < 4e9), None)


def _is_whole(x: np.ndarray) -> bool:
    """But for what scaling to 16 bits does."""
    return bool(np.abs(x - x.round()).max() < 0.02)


def _is_trigger(x: np.ndarray) -> bool:
    """It rests at 0, and goes to a code and straight back. A sensor passes through the values between."""
    if np.count_nonzero(np.abs(x[:_FIRST]) >= 0.02) > 0.7 * _FIRST or np.fmin.reduce(x) <= -0.02:
        return False
    filled = np.nan_to_num(x)
    codes = filled.round()
    at = np.flatnonzero(np.diff(codes))
    if len(at) < 2 or len(at) > len(x) / 4 or np.mean(codes == 0) < 0.3:
        return False
    # Codes are whole numbers, unless they are the two voltages of a line.
    if not _is_whole(filled) and not (filled.max() > 1 and np.isin(filled, (0, filled.max())).all()):
        return False
    # Empty cells with no 0 among them may be the pauses of a slow sensor, unless they are uneven or its codes small.
    if np.isnan(x).any() and not (x == 0).any() and codes.max() > 9 and (len(at) < 6 or np.ptp(np.diff(at[::2])) <= 1):
        return False
    at_rest = (codes[at] == 0) | (codes[at + 1] == 0)
    n_codes = len(np.unique(codes[at + 1])) - 1
    return bool(at_rest.mean() >= 0.9 and n_codes <= min(_MOST_CODES, max(4, len(at) / 4)))


def _holds_codes(x: np.ndarray) -> bool:
    """A few whole numbers, each held for long. They are small, or far apart, where a slow sensor reads 36, 37, 36."""
    head = x[:_FIRST]
    if np.count_nonzero(head[1:] != head[:-1]) > len(head) / _LEAST_HOLD or not (x.min() >= 0 and _is_whole(x)):
        return False
    held = x.round()[np.flatnonzero(np.diff(x.round(), prepend=-1))]
    levels = np.unique(held)
    if not (levels[-1] and len(levels) <= _MOST_HELD and len(held) <= len(x) / _LEAST_HOLD):
        return False
    if len(levels) == 1:  # One code for the whole file.
        return bool(levels[0] < 256)
    if levels[-1] < 10:  # A sensor of so few levels passes through many of them, one at a time.
        return len(levels) <= 4 or bool(np.abs(np.diff(held)).max() > 1)
    returns = len(held) >= 6 and min(np.ptp(held[::2]), np.ptp(held[1::2])) == 0 and np.abs(np.diff(held)).max() > 2
    return bool(returns or np.diff(levels).min() >= 10)


def _counts(x: np.ndarray, steps: np.ndarray) -> bool:
    """The same step after about the same number of samples, but for losses and for starting again."""
    at = np.flatnonzero(steps := steps.round())
    if len(at) < _FEWEST - 1:
        return False
    rises, holds = steps[steps > 0], np.diff(at)
    size = np.median(holds)
    # Packets are small, and a sensor that drifts holds each reading for long.
    if size > _LARGEST_PACKET and 1 < x[0] < 1000 and steps.min() >= 0:
        return False
    slack = 0.3 * size * (size <= _LARGEST_PACKET / 2 and len(at) >= 32)
    return bool(np.mean(rises == np.median(rises)) >= 0.9 and np.mean(np.abs(holds - size) <= slack) >= 0.9)


def _keeps_pace(x: np.ndarray, steps: np.ndarray) -> bool:
    """Stamps may be rounded or late, but that does not add up, as it does in a distance or a drift."""
    if np.mean(steps > 0) > 0.85:
        for lag, tolerance in ((1, 0.02), (min(32, len(x) // 4), 0.04)):
            spans = x[lag:] - x[:-lag]
            if np.mean(np.abs(spans - (usual := np.median(spans))) < tolerance * usual) >= 0.8:
                return True
    pause = np.quantile(steps[steps > 0], 0.99)
    # A slow sensor climbs in stairs too. It takes one step at a time, and seldom reads in thousands.
    stairs = np.mean(steps == 0) > 0.5 and x[-1] < 1000
    strays = np.ptp(x - np.linspace(x[0], x[-1], len(x)))
    return bool(not stairs and strays < 1.5 * pause and x[-1] - x[0] > 12 * pause and len(x) >= 64)
