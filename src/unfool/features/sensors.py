"""Several sorts of sensor in one recording."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from unfool.data.dataset import Measurements
from unfool.data.kinds import SIGNAL_KINDS
from unfool.features.base import FeatureSet
from unfool.features.conductance import Conductance
from unfool.features.eeg import Bands
from unfool.features.emg import Hudgins
from unfool.features.heartbeat import Heartbeat
from unfool.features.hrv import HRV
from unfool.features.pulse import Pulse
from unfool.features.summary import Summary
from unfool.stored import stored

# Each sort's features, and the lowest rate in Hz at which they mean anything.
_OWN: dict[str, tuple[float, tuple[FeatureSet, ...]]] = {
    "eeg": (20, (Bands(fine=1),)),
    "eog": (20, (Bands(fine=1),)),
    "emg": (70, (Hudgins(),)),
    "ecg": (100, (HRV(), Heartbeat())),
    "ppg": (25, (HRV(), Pulse())),
    "eda": (4, (Conductance(),)),
}


@stored("sensors")
@dataclass(frozen=True)
class Sensors(FeatureSet):
    """Each sort of channel by the features of its field, and at its own rate. Any other sensor gets a `summary`."""

    name = "sensors"
    kinds = SIGNAL_KINDS

    def measure(self, data: Measurements) -> np.ndarray:
        return np.hstack([features.measure(own) for own, features in _parts(data)])

    def names(self, data: Measurements) -> list[str]:
        return [
            name if name.startswith(tuple(f"{one} " for one in own.columns)) else f"{own.columns[0]} {name}"
            for own, features in _parts(data.example)
            for name in features.names(own)
        ]


def _parts(data: Measurements) -> Iterator[tuple[Measurements, FeatureSet]]:
    rates = {one.name: one.rate for one in data.preparation.channels} if data.preparation else {}
    sensors: dict[tuple[str, float], list[str]] = {}
    for name, sort in zip(data.columns, data.sorts, strict=True):
        sensors.setdefault((sort, rates.get(name, data.rate or 0)), []).append(name)
    for (sort, rate), names in sensors.items():
        own, (lowest, sets) = data.select(names).of_sorts([sort]), _OWN.get(sort, (np.inf, ()))
        for features in sets if rate >= lowest else [Summary()]:
            yield own, features
