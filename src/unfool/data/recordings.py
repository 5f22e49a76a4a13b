"""Raw recordings, and where in them each row lies. Rows can so be made again, and need not be kept."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

import numpy as np
import pandas as pd

from unfool.data import units
from unfool.signal.channels import Channel, matched
from unfool.signal.filters import rate_ratio
from unfool.signal.preparation import Preparation, Prepared

# Times are in s on the recording's clock. The stretch from `from_s` to `to_s` is filtered apart from the rest, and
# `first` and `length` count its prepared samples.
PLACE = np.dtype(
    [
        ("recording", int),
        *((name, float) for name in ("from_s", "to_s", "start_s", "end_s")),
        *((name, int) for name in ("first", "length")),
        ("rejected", bool),
    ]
)
RATE = "sampling_rate"  # in `meta`, if the recordings differ in it


@dataclass(frozen=True, eq=False)
class RawSignal:
    """`values` is (channel, sample). `breaks` has the first sample after each gap, and that sample's time in s."""

    values: np.ndarray
    rate: float
    breaks: tuple[tuple[int, float], ...] = ()

    def stretches(self, start: float = 0, end: float = np.inf) -> list[tuple[float, np.ndarray]]:
        """What lies between two times in s: the time and the values of each stretch without a gap."""
        found, parts = [], np.split(self.values, [first for first, _ in self.breaks], axis=1)
        for part, onset in zip(parts, [0, *(time for _, time in self.breaks)], strict=True):
            first, last = np.ceil((np.array([start, end]) - onset) * self.rate - 1e-6).clip(0, part.shape[1])
            if last > first:
                found.append((onset + first / self.rate, part[:, int(first) : int(last)]))
        return found


class Recording(Protocol):
    """A file or an array. `size` is the bytes that reading it takes, and `identity` changes if its samples may have."""

    @property
    def name(self) -> str: ...
    @property
    def size(self) -> int: ...
    @property
    def identity(self) -> object: ...
    def rates(self, channels: Sequence[Channel]) -> list[float]: ...
    def signal(self, channels: Sequence[Channel]) -> RawSignal: ...


@dataclass(frozen=True, eq=False)
class ArrayRecording:
    name: str
    channels: tuple[Channel, ...]
    raw: RawSignal
    identity: object = None

    @property
    def size(self) -> int:
        return self.raw.values.nbytes

    def rates(self, channels: Sequence[Channel]) -> list[float]:
        return [self.raw.rate] * len(channels)

    def signal(self, channels: Sequence[Channel]) -> RawSignal:
        places = matched(channels, self.channels, self.name)
        own, wanted = [self.channels[j].unit for j in places], [one.unit for one in channels]
        factors = units.factors(own, wanted, [one.name for one in channels], self.name.capitalize())
        return RawSignal(self.raw.values[places] * factors[:, None], self.raw.rate)


@dataclass(frozen=True, eq=False)
class Recorded:
    """What a study's rows were made from. `quality` has a line for each recording, and `rejected` for each such row."""

    recordings: Sequence[Recording]
    cache: Path | None = None
    quality: pd.DataFrame = field(default_factory=pd.DataFrame)
    rejected: pd.DataFrame = field(default_factory=pd.DataFrame)


@dataclass(frozen=True, eq=False)
class Stretch:
    """A prepared stretch, with its start in s and the samples that it has in each of the recording's seconds."""

    prepared: Prepared
    onset: float
    rate: float

    @classmethod
    def of(cls, raw: RawSignal, preparation: Preparation, start: float, end: float, whole: bool) -> "Stretch":
        # A slower channel than the one that the times were taken from may have no sample in a very short stretch.
        nothing = start, np.full((len(raw.values), 1), np.nan)
        onset, values = max(raw.stretches(start, end), key=lambda found: found[1].size, default=nothing)
        return cls(
            preparation(values, raw.rate, whole), onset, raw.rate * float(rate_ratio(raw.rate, preparation.rate))
        )

    def __len__(self) -> int:
        return self.prepared.values.shape[1]

    def sample(self, seconds: np.ndarray) -> np.ndarray:
        return np.round((seconds - self.onset) * self.rate).clip(0, len(self)).astype(int)

    def rows(self, places: np.ndarray) -> list[np.ndarray]:
        values = self.prepared.values
        return [values[:, first : first + n] for first, n in places[["first", "length"]].tolist()]


def stretches_of(
    raw: RawSignal, preparation: Preparation, places: np.ndarray, whole: bool
) -> Iterator[tuple[Stretch, np.ndarray]]:
    """Each stretch that these places of one recording lie in, and which of them do. `whole` rows are left uncut."""
    for which in grouped(places["from_s"] + 1j * places["to_s"]):
        yield Stretch.of(raw, preparation, places["from_s"][which[0]], places["to_s"][which[0]], whole), which


def grouped(keys: np.ndarray) -> list[np.ndarray]:
    """The positions of each distinct key, by rising key."""
    order = np.argsort(keys, kind="stable")
    return np.split(order, np.flatnonzero(keys[order][1:] != keys[order][:-1]) + 1)
