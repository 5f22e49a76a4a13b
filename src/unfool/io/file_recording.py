"""A recording that stays in its file until its samples are needed."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from unfool.data.recordings import RawSignal
from unfool.errors import InputError
from unfool.io import bids
from unfool.io.inputs import companions
from unfool.io.open_recording import open_recordings
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.signal.channels import Channel, matched, sort_by_name, unit_factor


@dataclass(frozen=True, eq=False)
class FileRecording:
    name: str
    path: Path
    options: Options
    channels: tuple[Channel, ...]
    named: bool  # whether the file knows the channels by these names
    bad: frozenset[str]  # the channels that someone marked so
    size: int
    stamps: tuple[tuple[str, int, int], ...]
    held: RawSignal | None  # of a small text file, which has been read whole already

    @classmethod
    def of(cls, name: str, recording: Recording, options: Options) -> "FileRecording":
        own = {name: options.held[name]} if options.held and name in options.held else None
        path, n = recording.path if own else recording.path.absolute(), len(recording.values)
        if (rate := recording.rate) is None:
            raise InputError(f"{recording.path} does not give its sampling rate. Give it with --rate HZ.")
        sorts, bad = bids.channel_sorts(path)
        sorts = recording.sorts | sorts
        labels = recording.channels or [f"channel{j + 1}" for j in range(n)]
        described = zip(labels, recording.rates or [rate] * n, recording.units or [""] * n, strict=True)
        channels = tuple(
            Channel(label, sorts.get(label) or sort_by_name(label), own, unit) for label, own, unit in described
        )
        held = RawSignal(recording.values, rate, recording.breaks) if recording.has_samples else None
        reading = replace(options, samples=True, rate=rate, settings=None, preparation=None, classes=None, held=own)
        named, size = bool(recording.channels), recording.values.nbytes
        return cls(name, path, reading, channels, named, frozenset(bad), size, _stamps(path), held)

    @property
    def identity(self) -> object:
        if self.options.held:  # Nothing shows whether an object has changed.
            return None
        return (
            self.stamps,
            self.channels,
            sorted(self.bad),
            self.options.rate,
            self.options.encoding,
            self.options.sheet,
        )

    def rate(self, channels: Sequence[Channel]) -> float:
        return max(self.rates(channels))

    def rates(self, channels: Sequence[Channel]) -> list[float]:
        return [self.channels[j].rate for j in matched(channels, self.channels, self.path)]

    def factors(self, channels: Sequence[Channel]) -> np.ndarray:
        """(channel, 1): what brings each to the unit that is wanted. It is NaN for a bad one."""
        factors = []
        for wanted, j in zip(channels, matched(channels, self.channels, self.path), strict=True):
            own = self.channels[j]
            if (factor := unit_factor(own.unit, wanted.unit)) is None:
                raise InputError(
                    f"{self.path} has {own.name!r} in {own.unit!r}, where {wanted.unit!r} is expected. Convert to "
                    "one unit."
                )
            factors.append([np.nan if own.name in self.bad else factor])
        return np.array(factors)

    def signal(self, channels: Sequence[Channel]) -> RawSignal:
        places, factors = matched(channels, self.channels, self.path), self.factors(channels)
        if (raw := self.held) is None:
            if _stamps(self.path) != self.stamps:
                raise InputError(f"{self.path} has changed since it was read, or cannot be reached. Read it again.")
            labels = [self.channels[j].name for j in places]
            by_name = self.named and len(self.channels) > len(places)
            [found] = open_recordings([self.path], replace(self.options, channels=labels) if by_name else self.options)
            raw = RawSignal(found.values, found.rate or self.options.rate or 0, found.breaks)
            places = list(range(len(places))) if by_name else places
        if places == list(range(len(raw.values))) and (factors == 1).all():
            return raw
        return replace(raw, values=raw.values[places] * factors)


def _stamps(path: Path) -> tuple[tuple[str, int, int], ...]:
    """The size and the time of each file that belongs to the recording."""
    files = sorted(file for file in (path, *companions(path)) if file.is_file())
    return tuple((str(file), file.stat().st_size, file.stat().st_mtime_ns) for file in files)
