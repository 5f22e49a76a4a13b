"""Beat-to-beat (RR) intervals: their units, and which of them to trust.

A series holds intervals in ms. A negative entry -g marks g ms in which no beats were recorded,
and NaN marks a gap of unknown length.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unfool.errors import count

SHORTEST_MS, LONGEST_MS = 250.0, 2000.0  # in people; see `scale`
LONGEST_BRIDGE_MS = 3000.0
FEWEST_BEATS = 3  # that anything can be measured from
_NEIGHBOURS = 11
_HUMAN_MS, _TYPICAL_MS = (360.0, 1500.0), 800.0  # median intervals
_ANY_HEART_MS = (60.0, 3000.0)  # from a running mouse to a resting horse


def in_seconds(intervals: np.ndarray) -> bool:
    """No heart beats every 10 ms or every 10 s, so the median tells the unit."""
    positive = intervals[intervals > 0]
    return len(positive) > 0 and bool(np.median(positive) < 10)


def in_ms(intervals: np.ndarray) -> np.ndarray:
    return intervals * 1000 if in_seconds(intervals) else intervals


def scale(rr_ms: np.ndarray) -> float:
    """What the limits are multiplied by: 1, unless the median interval is that of another species."""
    positive = rr_ms[rr_ms > 0]
    usual = float(np.median(positive)) if len(positive) else _TYPICAL_MS
    is_animal = _ANY_HEART_MS[0] <= usual <= _ANY_HEART_MS[1] and not _HUMAN_MS[0] <= usual <= _HUMAN_MS[1]
    return usual / _TYPICAL_MS if is_animal else 1.0


def within_limits(rr_ms: np.ndarray, scale: float) -> np.ndarray:
    return (rr_ms >= SHORTEST_MS * scale) & (rr_ms <= LONGEST_MS * scale)


def possible(rr_ms: np.ndarray) -> np.ndarray:
    """The intervals that a heart can make."""
    return rr_ms[within_limits(rr_ms, scale(rr_ms))]


def end_times(rr_ms: np.ndarray) -> np.ndarray:
    """When each entry ends, in ms from the start of the series."""
    return np.cumsum(np.nan_to_num(np.abs(rr_ms)))


@dataclass(frozen=True, eq=False)
class Beats:
    """A series with each entry judged. `normal`, `impossible` and `ectopic` are masks over `rr_ms`."""

    rr_ms: np.ndarray
    normal: np.ndarray
    impossible: np.ndarray
    ectopic: np.ndarray
    scale: float = 1.0  # of the limits

    @property
    def possible(self) -> np.ndarray:
        return self.normal | self.ectopic

    @property
    def nn_ms(self) -> np.ndarray:
        """The intervals, with NaN in place of each one that is not normal."""
        return np.where(self.normal, self.rr_ms, np.nan)

    def stretches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """(times in s, normal intervals in ms) of each stretch without a gap too long to interpolate."""
        times = end_times(self.rr_ms)[self.normal]
        intervals = self.rr_ms[self.normal]
        unknown = np.cumsum(np.isnan(self.rr_ms))[self.normal]
        breaks = (np.diff(times) - intervals[1:] > LONGEST_BRIDGE_MS * self.scale) | (np.diff(unknown) > 0)
        cuts = np.flatnonzero(breaks) + 1
        return list(zip(np.split(times / 1000, cuts), np.split(intervals, cuts), strict=True))


def judge(rr_ms: np.ndarray, coded_normal: np.ndarray | None = None) -> Beats:
    """Mark the intervals that no heart makes, and those far from the median of their neighbours.

    The ectopic limit is 20% of that median. It widens, up to 45%, in a recording whose ordinary
    beats vary that much, so that deep breathing is not taken for artefact. Where annotations say
    which intervals are normal, as `coded_normal`, they decide instead.
    """
    possible = within_limits(rr_ms, factor := scale(rr_ms))
    ectopic = np.zeros(len(rr_ms), dtype=bool)
    if coded_normal is not None:
        ectopic = possible & ~coded_normal
    elif len(intervals := rr_ms[possible]) >= 3:
        padded = np.pad(intervals, _NEIGHBOURS // 2, mode="reflect")
        local = np.sort(sliding_window_view(padded, _NEIGHBOURS))[:, _NEIGHBOURS // 2]
        deviation = np.abs(intervals / local - 1)
        ectopic[possible] = deviation > np.clip(6 * np.median(deviation), 0.2, 0.45)
    return Beats(rr_ms, possible & ~ectopic, ~possible & (rr_ms >= 0), ectopic, factor)


def summary(series: Iterable[Beats]) -> str:
    """Count what was left out of a study's series, and name the limits."""
    total = impossible = ectopic = gaps = 0
    scales = []
    for beats in series:
        scales.append(beats.scale)
        total += int(np.sum(beats.rr_ms >= 0))
        impossible += int(beats.impossible.sum())
        ectopic += int(beats.ectopic.sum())
        gaps += len(beats.stretches()) - 1
    usual, others = float(np.median(scales)), [one for one in scales if one != 1]
    stops = f", and stop at the {count(gaps, 'longer gap')}" if gaps else ""
    return (
        f"Of {count(total, 'beat interval')}, {impossible:,} impossible (outside {_limits(usual)}) and {ectopic:,} "
        f"ectopic were left out. Spectra interpolate over at most {LONGEST_BRIDGE_MS * usual / 1000:.2g} s{stops}. "
        "The rhythm features keep the ectopic beats. Features other than hrv, "
        "rhythm and spectrogram take the normal beats as one sequence."
    ) + (_unusual_rates(others) if others else "")


def _unusual_rates(scales: list[float]) -> str:
    usual = float(np.median(scales))
    return (
        f" In {count(len(scales), 'row')} the rate is unusual for a person, about {60_000 / _TYPICAL_MS / usual:.0f} "
        f"a minute, so the limits follow each row's median interval: about {_limits(usual)}. If these are people, "
        "correct --rate, or check that the numbers are intervals and not beats a minute."
    )


def _limits(scale: float) -> str:
    return f"{SHORTEST_MS * scale:.0f}-{LONGEST_MS * scale:.0f} ms"
