"""Beat-to-beat (RR) intervals: their units, and which of them to trust.

A series holds intervals in ms. A negative entry -g marks g ms in which no beats were recorded,
and NaN marks a gap of unknown length.
"""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unfool.errors import count

SHORTEST_MS, LONGEST_MS = 250.0, 2000.0
LONGEST_BRIDGE_MS = 3000.0
FEWEST_BEATS = 3  # that anything can be measured from
_NEIGHBOURS = 11


def in_seconds(intervals: np.ndarray) -> bool:
    """No heart beats every 10 ms or every 10 s, so the median tells the unit."""
    positive = intervals[intervals > 0]
    return len(positive) > 0 and bool(np.median(positive) < 10)


def in_ms(intervals: np.ndarray) -> np.ndarray:
    return intervals * 1000 if in_seconds(intervals) else intervals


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

    @property
    def nn_ms(self) -> np.ndarray:
        """The intervals, with NaN in place of each one that is not normal."""
        return np.where(self.normal, self.rr_ms, np.nan)

    def stretches(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """(times in s, normal intervals in ms) of each stretch without a gap too long to interpolate."""
        times = end_times(self.rr_ms)[self.normal]
        intervals = self.rr_ms[self.normal]
        unknown = np.cumsum(np.isnan(self.rr_ms))[self.normal]
        breaks = (np.diff(times) - intervals[1:] > LONGEST_BRIDGE_MS) | (np.diff(unknown) > 0)
        cuts = np.flatnonzero(breaks) + 1
        return list(zip(np.split(times / 1000, cuts), np.split(intervals, cuts), strict=True))


def judge(rr_ms: np.ndarray, coded_normal: np.ndarray | None = None) -> Beats:
    """Mark the intervals that no heart makes, and those far from the median of their neighbours.

    The ectopic limit is 20% of that median. It widens, up to 45%, in a recording whose ordinary
    beats vary that much, so that deep breathing is not taken for artefact.
    """
    possible = (rr_ms >= SHORTEST_MS) & (rr_ms <= LONGEST_MS)
    ectopic = np.zeros(len(rr_ms), dtype=bool)
    if coded_normal is not None:
        ectopic = possible & ~coded_normal
    elif len(intervals := rr_ms[possible]) >= 3:
        padded = np.pad(intervals, _NEIGHBOURS // 2, mode="reflect")
        local = np.sort(sliding_window_view(padded, _NEIGHBOURS))[:, _NEIGHBOURS // 2]
        deviation = np.abs(intervals / local - 1)
        ectopic[possible] = deviation > np.clip(6 * np.median(deviation), 0.2, 0.45)
    return Beats(rr_ms, possible & ~ectopic, ~possible & (rr_ms >= 0), ectopic)


def summary(series: Iterable[Beats]) -> str:
    """One sentence that counts what was left out of a study's series."""
    total = impossible = ectopic = gaps = 0
    for beats in series:
        total += int(np.sum(beats.rr_ms >= 0))
        impossible += int(beats.impossible.sum())
        ectopic += int(beats.ectopic.sum())
        gaps += len(beats.stretches()) - 1
    return (
        f"Of {count(total, 'beat interval')}, {impossible:,} impossible (outside {SHORTEST_MS:.0f}-"
        f"{LONGEST_MS:.0f} ms) and {ectopic:,} ectopic were left out. Spectra interpolate over at most "
        f"{LONGEST_BRIDGE_MS / 1000:.0f} s, and stop at the {count(gaps, 'longer gap')}. Features other than "
        "hrv and spectrogram take the normal beats as one sequence."
    )
