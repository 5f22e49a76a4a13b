"""MNE's Raw and Epochs objects: their samples, and their channels' sorts and units. MNE itself is not imported."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from unfool.data.notes import ColumnsLeftOut
from unfool.errors import InputError, listing
from unfool.signal.channels import Channel, of_kind, sort_by_name
from unfool.signal.settings import PREPARED_KINDS

# By FIF's codes for volts, teslas and teslas per metre: the unit in which the field thinks, and what leads to it.
_UNITS = {107: ("uV", 1e6), 112: ("fT", 1e15), 201: ("fT/cm", 1e13)}
# By the types of MNE and BIDS.
SORTS = (
    dict.fromkeys(("eeg", "ecog", "seeg", "dbs"), "eeg")
    | dict.fromkeys(("eog", "heog", "veog"), "eog")
    | {"ecg": "ecg", "emg": "emg", "ppg": "ppg", "gsr": "eda", "eda": "eda", "trig": "trigger"}
)


def is_epochs(thing: Any) -> bool:
    return any(cls.__name__ == "BaseEpochs" for cls in type(thing).__mro__)


def objects_in(X: Any) -> list[Any]:
    """Of one object, or of a list or dict of them; else none."""
    listed = list(X.values()) if isinstance(X, Mapping) else X if isinstance(X, list | tuple) else [X]
    if not listed or not _is_recording(listed[0]):
        return []
    if not all(map(_is_recording, listed)) or len(set(map(is_epochs, listed))) > 1:
        raise InputError("The recordings must be all Raw or all Epochs objects. Give one sort.")
    for number, one in enumerate(listed, 1):
        if is_epochs(one):
            one.drop_bad(verbose="error")  # Until they are loaded, epochs list events that they will drop.
            if not len(one):
                raise InputError(f"{name_of(one, number)} is empty. Leave it out.")
    return list(listed)


def name_of(one: Any, number: object) -> str:
    return f"<{'Epochs' if is_epochs(one) else 'Raw'} {number}>"


def unit_of(one: Any, j: int) -> tuple[str, float]:
    """A channel's unit, and the factor from MNE's values."""
    return _UNITS.get(one.info["chs"][j]["unit"], ("", 1.0))


def samples(one: Any, names: Sequence[str], factors: Sequence[float]) -> np.ndarray:
    """(channel, sample), or (epoch, channel, sample). What is marked bad is missing."""
    how = {} if is_epochs(one) else {"reject_by_annotation": "NaN"}
    values = one.get_data([one.ch_names.index(name) for name in names], verbose="error", **how)
    values *= np.where(np.isin(names, one.info["bads"]), np.nan, factors)[:, None]  # Picking has made a copy.
    return values


def event_names(epochs: Any) -> list[str]:
    texts = {code: text for text, code in epochs.event_id.items()}
    return [texts[code] for code in epochs.events[:, 2].tolist()]


def stated_sort(name: str, stated: str) -> str:
    """A channel's sort, given the type that its file states. Programs put EEG or misc for what they were not told."""
    own, named = SORTS.get(stated.casefold(), "other") if stated else "", sort_by_name(name)
    return named if own in ("", "eeg", "other") and named not in ("", "eeg") else own or named


@dataclass(frozen=True, eq=False)
class Rows:
    """A row for each Raw or epoch. `owner` has the number of each row's object."""

    X: list[np.ndarray]
    channels: tuple[Channel, ...]
    rate: float
    owner: np.ndarray
    meta: pd.DataFrame | None
    notes: list[str]

    @classmethod
    def of(cls, objects: Sequence[Any], kind: str, wanted: Sequence[str] = ()) -> "Rows":
        """With the `wanted` channels, or else those of the kind."""
        first = objects[0]
        types = dict(zip(first.ch_names, first.get_channel_types(), strict=True))
        every = {
            name: Channel(name, stated_sort(name, types[name]), unit=unit_of(first, j)[0])
            for j, name in enumerate(first.ch_names)
        }
        _require_alike(objects, wanted)
        channels = [every[name] for name in wanted or every if wanted or types[name] != "stim"]
        if kind in PREPARED_KINDS and not wanted:
            channels = of_kind(channels, kind)
        _require_alike(objects, names := [one.name for one in channels])
        notes = ["MNE's volts were converted to uV."] * any(one.unit == "uV" for one in channels)
        if not wanted and (others := [name for name in every if name not in names]):
            notes.append(ColumnsLeftOut(f"Left out, being triggers or of another kind: {listing(others)}."))
        if bad := sorted({name for one in objects for name in one.info["bads"] if name in names}):
            notes.append(f"These channels count as missing where they are marked bad: {listing(bad)}.")
        parts = [samples(one, names, [unit_of(one, one.ch_names.index(n))[1] for n in names]) for one in objects]
        parts = [part.reshape(-1, *part.shape[-2:]) for part in parts]
        described = all(getattr(one, "metadata", None) is not None for one in objects)
        return cls(
            [row for part in parts for row in part],
            tuple(channels),
            float(first.info["sfreq"]),
            np.repeat(np.arange(len(parts)), [len(part) for part in parts]),
            pd.concat([one.metadata for one in objects], ignore_index=True) if described else None,
            notes,
        )

    def per_row(self, values: Any) -> Any:
        """Values may be given for each row, once for each object, or as an array for each object."""
        n_objects = self.owner[-1] + 1
        if isinstance(values, list | tuple) and len(values) == n_objects and all(map(np.ndim, values)):
            if [len(one) for one in values] != np.bincount(self.owner).tolist():
                raise InputError("Each array must have a value for each epoch of its object. Check the dropped epochs.")
            return np.concatenate(values)
        if values is None or np.shape(values) not in ((), (n_objects,)):
            return values
        return np.broadcast_to(np.asarray(values, dtype=object), n_objects)[self.owner]


def _is_recording(thing: Any) -> bool:
    return any(cls.__name__ in ("BaseRaw", "BaseEpochs") for cls in type(thing).__mro__)


def _require_alike(objects: Sequence[Any], names: Sequence[str]) -> None:
    first = objects[0]
    for number, one in enumerate(objects, 1):
        if absent := [name for name in names if name not in one.ch_names]:
            raise InputError(f"{name_of(one, number)} lacks the channels {listing(absent)}. Pick the same in all.")
        if not np.isclose(one.info["sfreq"], first.info["sfreq"]):
            raise InputError(
                f"{name_of(one, number)} is sampled at {one.info['sfreq']:g} Hz, and the first at "
                f"{first.info['sfreq']:g} Hz. Resample them to one rate."
            )
        if is_epochs(one) and abs(one.tmin - first.tmin) * first.info["sfreq"] > 0.5:
            raise InputError(
                f"{name_of(one, number)} starts {one.tmin:g} s from its events, and the first {first.tmin:g} s. "
                "Crop them alike."
            )
