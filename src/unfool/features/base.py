"""What a feature set is, and the simplest ones: the values as they are."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from unfool.data.arrays import stack
from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS, SIGNAL_KINDS, VECTOR_KINDS
from unfool.errors import InputError
from unfool.features.pipeline import FeaturePipeline, Step
from unfool.signal.settings import PREPARED_KINDS
from unfool.stored import stored


class FeatureSet:
    """The base of the feature sets: frozen, `@stored` dataclasses that turn each row, by itself, into numbers.

    Call one on a `Dataset` for a (row, feature) array, and ask `names` for the columns. What it measures is
    computed once and shared between folds. NaN marks a value that a row is too short or too broken to give;
    the engine fills those in inside the fold.

    Attributes
    ----------
    name : str
        What `features=` and `--features` call it.
    kinds : tuple of str
        The kinds of data that it takes.
    """

    name: ClassVar[str]
    kinds: ClassVar[tuple[str, ...]]

    @property
    def step(self) -> Step | None:
        """What remains to be fitted inside each fold, ahead of the model."""
        return None

    @property
    def links(self) -> tuple["FeatureSet", ...]:
        """What a chain consists of; else the set itself."""
        return (self,)

    @property
    def autoscale(self) -> bool:
        """Whether models should scale each feature to unit spread. If not, they only centre."""
        return True

    def __call__(self, data: Measurements) -> np.ndarray:
        """(row, feature), with any `step` fitted to these rows."""
        return FeaturePipeline.of(self, data).values()

    def measure(self, data: Measurements) -> np.ndarray:
        """(row, feature), before any `step`. Only a `FeaturePipeline` should ask."""
        raise NotImplementedError

    def names(self, data: Measurements) -> list[str]:
        raise NotImplementedError

    def measured_names(self, data: Measurements) -> list[str]:
        """Of the columns of `measure`, some of which a `step` may yet drop."""
        return self.names(data)

    def measured_axis(self, data: Measurements) -> np.ndarray | None:
        """The wavelengths of those columns, if the set works along them."""
        return None


@stored("raw")
@dataclass(frozen=True)
class Raw(FeatureSet):
    """A table's columns, or the samples of equally long signals, one channel after another."""

    name = "raw"
    kinds = (*VECTOR_KINDS, *SIGNAL_KINDS)

    def measure(self, data: Measurements) -> np.ndarray:
        if data.X.dtype == object:
            raise InputError(
                "The recordings differ in length, so their raw samples do not line up as features. "
                "Use other --features, or cut them to one length with --window."
            )
        return data.X.reshape(len(data), -1)

    def names(self, data: Measurements) -> list[str]:
        if data.kind in VECTOR_KINDS:
            return list(data.columns)
        return [f"{channel} {i}" for channel in data.columns for i in range(data.X.shape[2])]


@stored("joined")
@dataclass(frozen=True)
class Joined(FeatureSet):
    """Several feature sets side by side, as one. Models autoscale them, since their units differ."""

    name = "joined"
    kinds = (*VECTOR_KINDS, *SERIES_KINDS)

    parts: tuple[FeatureSet, ...]

    def measure(self, data: Measurements) -> np.ndarray:
        return np.hstack([part.measure(data) for part in self.parts])

    def names(self, data: Measurements) -> list[str]:
        return distinct_names(self.parts, data)


@stored("series")
@dataclass(frozen=True)
class Series(FeatureSet):
    """Each row as (channels, samples), for the models that take series. Of RR data, the normal beats."""

    name = "raw"
    kinds = (*VECTOR_KINDS, *SERIES_KINDS)

    def measure(self, data: Measurements) -> np.ndarray:
        if data.kind == "rr":
            normal = [beats.rr_ms[beats.normal] for beats in data.judged_beats()]
            return stack([(intervals if len(intervals) else np.zeros(1))[None] for intervals in normal])
        if data.preparation and data.kind in PREPARED_KINDS:  # A filtered signal rests at 0.
            return stack([np.nan_to_num(series) for series in data.X])
        return data.X if data.is_signal else data.X[:, None]

    def names(self, data: Measurements) -> list[str]:
        return list(data.columns)


def distinct_names(parts: Sequence[FeatureSet], data: Measurements, taken: Sequence[str] = ()) -> list[str]:
    """The names of several sets side by side. One that occurs twice, or is `taken`, gets its set's in brackets."""
    sets = ["/".join(link.name for link in part.links) for part in parts]
    titles = [f"{one} {sets[: i + 1].count(one)}" if sets.count(one) > 1 else one for i, one in enumerate(sets)]
    names = [(title, name) for title, part in zip(titles, parts, strict=True) for name in part.names(data)]
    uses = Counter([*taken, *(name for _, name in names)])
    return [name if uses[name] == 1 else f"{name} ({title})" for title, name in names]
