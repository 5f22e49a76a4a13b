"""One file's worth of signal, beats or spectrum, and cutting it at gaps and by time."""

from dataclasses import dataclass, field
from pathlib import Path

import numpy as np

from unfool.data import beats
from unfool.data.recordings import RawSignal
from unfool.errors import InputError

Event = tuple[float, float, str]  # start and end in s, and label


@dataclass(eq=False)
class Recording:
    """`values` is (channels, samples) for a `signal`, (intervals,) in ms for `rr`, and (points,) for `spectra`.

    `channels` is empty if they have no names; for a spectrum it holds the wavelengths. `breaks` has the first
    sample after each gap, and that sample's time in s. `step` is the sampling step on a clock of unknown unit.
    `coded_normal` marks the intervals between two beats that annotations call normal. `rates` has each channel's own,
    if slower ones were interpolated. `markers` has the trigger channels, which span the same time as `values`.
    `sorts` has the sort of signal by channel, where the file tells it better than the name does.
    """

    path: Path
    kind: str
    values: np.ndarray
    channels: tuple[str, ...] = ()
    rate: float | None = None
    step: float | None = None
    units: tuple[str, ...] = ()
    breaks: tuple[tuple[int, float], ...] = ()
    first_beat_s: float = 0
    events: tuple[Event, ...] = ()
    notes: list[str] = field(default_factory=list)
    coded_normal: np.ndarray | None = None
    rates: tuple[float, ...] = ()
    markers: dict[str, np.ndarray] = field(default_factory=dict)
    sorts: dict[str, str] = field(default_factory=dict)

    @property
    def has_samples(self) -> bool:
        return self.values.strides[-1] > 0

    def times(self, samples: np.ndarray) -> np.ndarray:
        """In s, of a signal whose rate is known."""
        firsts, onsets = np.array([(0, 0), *self.breaks]).T
        stretch = np.searchsorted(firsts, samples, side="right") - 1
        return onsets[stretch] + (samples - firsts[stretch]) / self.rate

    def pieces(self, start: float = 0, end: float = np.inf) -> list[np.ndarray]:
        """What lies between two times in s. A signal gives one piece per stretch without a gap."""
        whole = start <= 0 and end == np.inf
        if whole and not self.breaks:
            return [self.values] if self.values.size else []
        if self.kind == "rr":
            inside, before, after = self._beats_between(1000 * start, 1000 * end)
            return [np.concatenate([before, self.values[inside], after])] if inside.stop else []
        if self.kind != "signal" or (not whole and self.rate is None):
            raise InputError(f"Cutting {self.path} by start_s and end_s needs a signal and its rate. Give --rate HZ.")
        if whole or self.rate is None:
            return np.split(self.values, [first for first, _ in self.breaks], axis=1)
        return [values for _, values in RawSignal(self.values, self.rate, self.breaks).stretches(start, end)]

    def coded_between(self, start: float = 0, end: float = np.inf) -> np.ndarray | None:
        """`coded_normal` of the piece between two times in s."""
        if self.coded_normal is None or (start <= 0 and end == np.inf):
            return self.coded_normal
        inside, before, after = self._beats_between(1000 * start, 1000 * end)
        return np.pad(self.coded_normal[inside], (len(before), len(after)))

    def _beats_between(self, start: float, end: float) -> tuple[slice, list[float], list[float]]:
        """The intervals that end in the span, and gaps for the rest of it, so that windows keep their times."""
        ends = beats.end_times(self.values) + 1000 * self.first_beat_s
        if np.isnan(self.values[ends < end]).any():
            raise InputError(
                f"{self.path} lacks an interval, so later beats have no known time, and start_s and end_s cannot "
                "be found. Fill it in, or add a column of time stamps."
            )
        inside = np.flatnonzero((ends > start) & (ends <= end) & (self.values >= 0))
        if not len(inside):
            return slice(0), [], []
        before = ends[inside[0]] - self.values[inside[0]] - start
        after = min(end, ends[-1]) - ends[inside[-1]]
        margins = [[-gap] if gap > 0 else [] for gap in (before, after)]
        return slice(inside[0], inside[-1] + 1), margins[0], margins[1]


def unread(n_channels: int, n_samples: int) -> np.ndarray:
    """What stands for a signal's values where only its header was read. It takes no memory."""
    return np.broadcast_to(np.nan, (n_channels, n_samples))
