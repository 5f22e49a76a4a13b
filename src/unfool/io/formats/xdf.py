"""XDF files of the Lab Streaming Layer: several streams, each on a clock of its own."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from unfool.data import mne_objects
from unfool.errors import InputError, count, listing
from unfool.io import names, size_limits
from unfool.io.channels import marker_names, pick_channels
from unfool.io.files import extra, parsing, quietly, require_file
from unfool.io.options import Options
from unfool.io.recording import Event, Recording, unread
from unfool.signal.channels import sort_by_name
from unfool.signal.filters import same_rate

_UNITS = {"microvolts": "uV", "millivolts": "mV", "volts": "V", "microvolt": "uV"}
_LEAST_GAP_S = 0.03
_LOOK_S = 2  # Samples that are merely late have caught up by then.
_FAR_S = 1e6


@dataclass(eq=False)
class _Stream:
    name: str
    about: dict[str, Any]
    nominal: float
    stamps: np.ndarray
    values: Any  # (sample, channel)

    @classmethod
    def of(cls, found: dict[str, Any]) -> "_Stream":
        about = found["info"]
        rate = float(_field(about, "nominal_srate"))
        return cls(_field(about, "name") or "stream", about, rate, found["time_stamps"], found["time_series"])

    @property
    def is_signal(self) -> bool:
        return self.nominal > 0 and len(self.stamps) > 1 and not self.marks

    @property
    def marks(self) -> bool:
        """Text, or numbers that come now and then and are called markers."""
        called = any(names.says(names.MARKER, _field(self.about, key) or "") for key in ("type", "name"))
        return isinstance(self.values, list) or (called and not self.nominal)

    def described(self, key: str) -> list[str]:
        listed = (_field(_field(self.about, "desc"), "channels") or {}).get("channel", [])
        return ([(_field(one, key) or "").strip() for one in listed] + [""] * self.values.shape[1])[
            : self.values.shape[1]
        ]

    def type_of(self, j: int) -> str:
        """Empty where it says nothing, as `ExG` and `Signal` do."""
        stated = self.described("type")[j] or _field(self.about, "type") or ""
        return stated if sort_by_name(stated) else ""

    @cached_property
    def knots(self) -> tuple[np.ndarray, np.ndarray]:
        """(stretch, 2): the first and the last sample of each stretch without a loss, and their times less jitter."""
        from scipy.ndimage import minimum_filter1d

        t, lag = self.stamps, int(np.clip(self.nominal, 1, max(1, len(self.stamps) // 4)))
        if not (step := np.median(t[lag:] - t[:-lag]) / lag) > 0:
            raise ValueError(f"the clock of {self.name!r} stands still")
        width = 1 + 2 * int(np.clip(_LOOK_S / step / 2, 1, len(t)))
        lateness = t - step * np.arange(len(t))
        before, after = (minimum_filter1d(lateness, width, mode="nearest", origin=s * (width // 2)) for s in (1, -1))
        least = max(_LEAST_GAP_S, 0.75 * step)
        lost = np.flatnonzero((np.diff(lateness) > least) & (after[1:] - before[:-1] > least)) + 1
        # The packets that follow a loss look as late as the first of them.
        anew = (np.diff(lost, prepend=-np.inf) > width) | (np.diff(after[lost], prepend=0) > least)
        firsts = np.unique(np.r_[0, lost[anew], np.flatnonzero(np.diff(t) < -_LOOK_S) + 1])
        samples = np.column_stack([firsts, np.append(firsts[1:], len(t)) - 1])
        times = step * samples
        for own, (first, last) in zip(times, samples, strict=True):
            part = lateness[first : last + 1] - lateness[first]
            line = np.polyfit(np.arange(len(part)), part, int(len(part) > width))
            own += lateness[first] + np.polyval(line, [0, last - first])
        if (np.diff(times.ravel()) < -_LOOK_S).any():
            raise ValueError(f"the clock of {self.name!r} runs backwards")
        return samples, np.maximum.accumulate(times.ravel()).reshape(-1, 2)

    @cached_property
    def rate(self) -> float:
        """The stated one, unless the stamps contradict it."""
        steps, seconds = (np.diff(one).sum() for one in self.knots)
        agrees = seconds < _LOOK_S or same_rate(steps / seconds, self.nominal)
        return self.nominal if agrees else float(f"{steps / seconds:.4g}")

    def positions(self, times: np.ndarray) -> np.ndarray:
        """In samples, and NaN where the stream is silent. A sample stands for a step to either side."""
        samples, spans = self.knots
        k = (np.searchsorted(spans[:, 0] - 1 / self.rate, times, side="right") - 1).clip(0)
        inside = (spans[k, 0] - 1 / self.rate <= times) & (times <= spans[k, 1] + 1 / self.rate)
        at = np.interp(times, spans.ravel(), samples.ravel()).clip(samples[k, 0], samples[k, 1])
        return np.where(inside, at, np.nan)


class _Clock:
    """The recording's time, which runs with the samples of one stream, and its relation to the file's."""

    def __init__(self, leader: _Stream) -> None:
        samples, stamps = leader.knots
        pauses = np.append(0, np.maximum(0, stamps[1:, 0] - stamps[:-1, 1] - 1 / leader.rate)).cumsum()
        own = samples / leader.rate + pauses[:, None]
        self.onsets, self.seconds = own[:, 0], (samples[:, 1] - samples[:, 0] + 1) / leader.rate
        self._own, self._stamps = (np.r_[one[0, 0] - _FAR_S, one.ravel(), one[-1, 1] + _FAR_S] for one in (own, stamps))

    def times(self, stamps: np.ndarray) -> np.ndarray:
        return np.interp(stamps, self._stamps, self._own)

    def stamps(self, times: np.ndarray) -> np.ndarray:
        return np.interp(times, self._own, self._stamps)


def read(path: Path, options: Options) -> Recording:
    """The stream with most channels sets the clock and the gaps. The others are interpolated to it."""
    notes: list[str] = []
    with parsing(path, "an XDF file", "EDF or CSV"):
        streams = _load(path)
        if not (signals := [one for one in streams if one.is_signal]):
            raise InputError(
                f"{path} has no stream of samples at a steady rate ({listing(one.name for one in streams) or 'none'})."
                " Record the signal's stream too, or export the others as CSV."
            )
        owners, leader = _channels(signals), max(signals, key=lambda one: (one.values.shape[1], one.nominal))
        channels = pick_channels(
            path, tuple(owners), options, notes, lambda name: owners[name][0].values[:, owners[name][1]].astype(float)
        )
        clock, rates = _Clock(leader), tuple(owners[name][0].rate for name in channels)
        lengths = np.round(clock.seconds * (rate := max(rates))).astype(int).clip(1)
        marked = marker_names(tuple(owners), options, notes)
        size_limits.require_room(path, 8.0 * lengths.sum() * (len(channels) * options.samples + 2), copies=3)
        times = np.concatenate([at + np.arange(n) / rate for at, n in zip(clock.onsets, lengths, strict=True)])
        stamps = clock.stamps(times)
        positions = {one: one.positions(stamps) for one in {owners[name][0] for name in (*channels, *marked)}}

        def samples(name: str, steps: bool = False) -> np.ndarray:
            stream, j = owners[name]
            if np.isinf(x := stream.values[:, j].astype(float)).any():
                raise ValueError(f"some samples of {name!r} are infinite")
            if stream is leader and rate == leader.rate:
                return x
            return np.interp(positions[stream].round() if steps else positions[stream], np.arange(len(x)), x)

        values = np.array(list(map(samples, channels))) if options.samples else unread(len(channels), len(times))
        markers = {name: samples(name, steps=True) for name in marked}
        events = {one.name: _events(one, clock) for one in streams if one.marks}
    if name := options.events and names.find(list(events), options.events):
        markers[name] = _as_marker(events[name], times, rate)
    if others := [one.name for one in streams if not (one.is_signal or one.marks)]:
        notes.append(f"These streams have no steady rate, and were not read: {listing(others)}.")
    if len(used := dict.fromkeys(owners[name][0] for name in channels)) > 1:
        listed = listing(f"{one.name} at {one.rate:g} Hz" for one in used)
        notes.append(f"These streams were put on one clock: {listed}. --channels chooses which to read.")
    notes += [
        f"By its stamps, {one.name!r} is not sampled at its stated rate." for one in used if one.rate != one.nominal
    ]
    if breaks := tuple(zip(lengths.cumsum()[:-1].tolist(), clock.onsets[1:].tolist(), strict=True)):
        notes.append(f"The signal was split at {count(len(breaks), 'gap')} in time.")
    units = [owners[name][0].described("unit")[owners[name][1]] for name in channels]
    return Recording(
        path,
        "signal",
        values,
        channels,
        rate,
        units=tuple(_UNITS.get(unit.casefold(), unit) for unit in units),
        breaks=breaks,
        events=tuple(sorted(event for own in events.values() for event in own)),
        notes=notes,
        rates=rates,
        markers=markers,
        sorts={name: mne_objects.stated_sort(name, owners[name][0].type_of(owners[name][1])) for name in channels},
    )


def _load(path: Path) -> list[_Stream]:
    """With the clocks synchronised. pyxdf's own smoothing of jitter would spread a loss of a second over all."""
    pyxdf = extra("pyxdf", path)
    size_limits.require_room(path, require_file(path), copies=4)
    with quietly("pyxdf") as errors:
        found = pyxdf.load_xdf(path, dejitter_timestamps=False)[0]
    if errors:  # It skips what it cannot read, and carries on.
        raise ValueError(errors[0].partition(", scanning")[0])
    streams = [_Stream.of(one) for one in found if len(one["time_stamps"])]
    if not all(np.isfinite(one.stamps).all() for one in streams):
        raise ValueError("some of its time stamps are no numbers")
    # LabRecorder writes the streams in whichever order they answered.
    return sorted(streams, key=lambda one: one.name)


def _channels(signals: list[_Stream]) -> dict[str, tuple[_Stream, int]]:
    """By label. One that is absent or shared is made of the stream's name."""
    found = [(label, one, j) for one in signals for j, label in enumerate(one.described("label"))]
    uses = Counter(label for label, *_ in found)
    labels = [label if label and uses[label] == 1 else f"{one.name} {label or j + 1}" for label, one, j in found]
    return {name: (one, j) for name, (_, one, j) in zip(names.distinct(labels), found, strict=True)}


def _events(stream: _Stream, clock: _Clock) -> list[Event]:
    codes = (first if isinstance(first := sample[0], str) else f"{first:.12g}" for sample in stream.values)
    return [
        (at, at, code)
        for at, code in zip(clock.times(stream.stamps).round(6).tolist(), codes, strict=True)
        if code.strip()
    ]


def _as_marker(events: list[Event], times: np.ndarray, rate: float) -> np.ndarray:
    """A code at each event's nearest sample, as a marker column has them."""
    marker = np.full(len(times), "", dtype=object)
    for at, _, code in events:
        if (i := np.searchsorted(times, at - 0.5 / rate)) < len(times) and times[i] - at < 1 / rate:
            marker[i] = code
    return marker


def _field(element: Any, key: str) -> Any:
    """pyxdf gives each XML element as lists by tag."""
    return (element.get(key) or [None])[0] if isinstance(element, dict) else None
