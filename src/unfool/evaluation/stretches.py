"""A few seconds of one channel, as recorded and as prepared."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from unfool.data.recordings import RawSignal, Stretch
from unfool.errors import InputError
from unfool.signal.channels import Channel
from unfool.signal.detection import detect_beats
from unfool.signal.preparation import Preparation
from unfool.signal.traces import runs

_SECONDS, _USUAL_SECONDS, _FEWEST_SAMPLES = {"ecg": 6, "ppg": 8}, 4, 240
_AROUND_BEATS_S = 20  # A detector needs the rhythm on either side.


@dataclass(frozen=True, eq=False)
class Example:
    """Times are in s on the recording's clock. `raw` and `prepared` are (2, sample): the times, then the values."""

    label: str | None  # None for an artefact
    recording: str
    channel: Channel
    raw: np.ndarray
    prepared: np.ndarray
    beats: np.ndarray
    rejected: np.ndarray  # (part, 2): from and to
    row: tuple[float, float] | None


@dataclass(frozen=True, eq=False)
class Examples:
    """Of one prepared stretch, with the `places` of rows in it. `row_length` is None if rows were not cut."""

    recording: str
    raw: RawSignal
    preparation: Preparation
    stretch: Stretch
    places: np.ndarray
    row_length: int | None

    def of_row(self, place: np.void, channels: Sequence[Channel], label: str) -> Example:
        """Around the middle of a row, in the first of these channels that has the fewest gaps there."""
        row = slice(place["first"], place["first"] + place["length"])
        channel = min(channels, key=lambda one: np.isnan(self._values(one)[row]).sum())
        return self._around((row.start + row.stop) // 2, channel, label, (place["start_s"], place["end_s"]))

    def of_artefact(self, sorts: Collection[str]) -> Example | None:
        """Where the longest rejected part begins, in the channel to blame. A dead channel is the last resort."""
        columns = self.preparation.columns
        channels = [one for one in self.preparation.channels if one.name in columns and one.sort in sorts]
        gaps = np.array([np.isnan(self._values(one)) for one in channels])
        dead = np.array([gap.all() for gap in gaps])
        parts = runs(self._rejected | gaps[~dead].any(axis=0), 1)
        if not len(parts):
            return self._around(0, channels[dead.argmax()], None, None) if dead.any() else None
        first, last = parts[np.diff(parts).argmax()]
        blame = [
            (not lifeless, gap[first:last].sum(), np.ptp(np.nan_to_num(self._values(one)[first:last])))
            for one, gap, lifeless in zip(channels, gaps, dead, strict=True)
        ]
        channel = channels[blame.index(max(blame))]
        is_short = last - first < self._n_shown(channel)
        return self._around((first + last) // 2 if is_short else first or last, channel, None, None)

    @cached_property
    def _rejected(self) -> np.ndarray:
        """Per sample. A limit on the amplitude leaves no gaps, so it is applied again, in the steps of the rows."""
        prepared, length = self.stretch.prepared, self.row_length
        rejected = prepared.bad.copy()
        if length and self.preparation.reject not in (None, np.inf):
            first = np.arange(self.places["first"][0] % length, len(rejected) - length + 1, length)
            for start in first[self.preparation.rejected(prepared, first, np.full(len(first), length), False)]:
                rejected[start : start + length] = True
        return rejected

    def _values(self, channel: Channel) -> np.ndarray:
        return self.stretch.prepared.values[self.preparation.columns.index(channel.name)]

    def _n_shown(self, channel: Channel) -> int:
        seconds = max(_SECONDS.get(channel.sort, _USUAL_SECONDS), _FEWEST_SAMPLES / channel.rate)
        return min(round(seconds * self.stretch.rate), len(self.stretch))

    def _around(self, middle: int, channel: Channel, label: str | None, row: tuple[float, float] | None) -> Example:
        stretch, n, x = self.stretch, self._n_shown(channel), self._values(channel)
        first = int(np.clip(middle - n // 2, 0, len(stretch) - n))
        shown, start = slice(first, first + n), stretch.onset + first / stretch.rate
        onset, raw = next(iter(self.raw.stretches(start, start + n / stretch.rate)), (start, self.raw.values[:, :0]))
        # A slow sensor's samples were multiplied to match the fastest one's.
        own_rate = channel.rate if channel.rate < self.preparation.rate else np.inf
        return Example(
            label=label,
            recording=self.recording,
            channel=channel,
            raw=_timed(raw[self.preparation.channels.index(channel)], onset, self.raw.rate, own_rate),
            prepared=_timed(x[shown], start, stretch.rate, own_rate),
            beats=stretch.onset + self._beats(channel, shown) / stretch.rate,
            rejected=start + runs(self._rejected[shown] | np.isnan(x[shown]), 1) / stretch.rate,
            row=row,
        )

    def _beats(self, channel: Channel, shown: slice) -> np.ndarray:
        margin = round(_AROUND_BEATS_S * self.stretch.rate)
        first = max(0, shown.start - margin)
        with suppress(InputError):  # The channel has no beats, or is too slow to find them.
            x = self._values(channel)[first : shown.stop + margin]
            beats = first + detect_beats(x, self.preparation.rate, channel.sort)
            return beats[(beats >= shown.start) & (beats < shown.stop)]
        return np.empty(0)


def _timed(x: np.ndarray, onset: float, rate: float, own_rate: float) -> np.ndarray:
    samples = np.arange(0, len(x), max(1, round(rate / own_rate)))
    return np.array([onset + samples / rate, x[samples]])
