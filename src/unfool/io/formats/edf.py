"""EDF, EDF+ and BDF recordings, and their annotations."""

import threading
import warnings
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from unfool.errors import InputError, count, listing
from unfool.io import size_limits
from unfool.io.files import parsing
from unfool.io.names import distinct
from unfool.io.options import Options
from unfool.io.recording import Event, Recording, unread
from unfool.io.signals import marker_names, pick_channels

_WHAT = "an EDF or BDF file"
_FILTERS = threading.Lock()  # Warning filters belong to the process, and files are read on several threads.


def read(path: Path, options: Options) -> Recording:
    """Physical values. Slower channels are interpolated to the rate of the fastest."""
    notes: list[str] = []
    with parsing(path, _WHAT):
        edf = _open(path)
        if not edf.signals:
            raise InputError(
                f"{path} holds annotations but no signals. Name it in a manifest's column `annotations`, beside "
                "the recording that it belongs to."
            )
        labels = distinct(edf.labels)
        channels = pick_channels(path, labels, options, notes)
        signals = [edf.signals[labels.index(name)] for name in channels]
        per_record = max(signal.samples_per_data_record for signal in signals)
        rate = max(signal.sampling_frequency for signal in signals)
        shape = len(signals), per_record * edf.num_data_records
        size_limits.require_room(path, 8 * shape[0] * shape[1] * options.samples, copies=3)
        slower = [f"{s.label} at {s.sampling_frequency:g} Hz" for s in signals if s.sampling_frequency < rate]
        if slower and options.samples:
            notes.append(f"Interpolated to {rate:g} Hz: {listing(slower)}. --channels chooses which to read.")
        onsets = _record_onsets(path, edf) if edf.reserved.endswith("+D") else np.zeros(1)
        after_gap = np.flatnonzero(np.abs(np.diff(onsets) - edf.data_record_duration) > 0.5 / rate) + 1
        if len(after_gap):
            notes.append(f"The signal was split at {count(len(after_gap), 'gap')} in time.")
        values = np.empty(shape) if options.samples else unread(*shape)
        for line, signal in zip(values, signals, strict=True) if options.samples else ():
            line[:] = _samples(signal, per_record, after_gap)
        return Recording(
            path,
            "signal",
            values,
            channels,
            rate,
            units=tuple(signal.physical_dimension for signal in signals),
            breaks=tuple((int(record) * per_record, onsets[record] - onsets[0]) for record in after_gap),
            events=_events(edf),
            notes=notes,
            rates=tuple(signal.sampling_frequency for signal in signals),
            markers={name: _trigger(edf.signals[labels.index(name)]) for name in marker_names(labels, options)},
        )


def read_events(path: Path) -> tuple[Event, ...]:
    with parsing(path, _WHAT):
        return _events(_open(path))


def _open(path: Path) -> Any:
    with path.open("rb") as file:
        header = file.read(256)
    reader = edfio.read_bdf if header.startswith(b"\xff") else edfio.read_edf
    size_limits.require_room(path, path.stat().st_size, copies=6 if reader is edfio.read_bdf else 1)
    with _FILTERS, warnings.catch_warnings(action="ignore"):
        edf = reader(path, header_encoding="latin-1")
    # edfio reads what there is of a truncated file. A count of -1 means that the recorder never wrote one.
    if (declared := int(header[236:244])) not in (-1, edf.num_data_records):
        raise InputError(
            f"{path} holds {count(edf.num_data_records, 'data record')}, and its header says {declared:,}. It is cut "
            "short or damaged. Export or copy it again."
        )
    return edf


def _events(edf: Any) -> tuple[Event, ...]:
    return tuple((note.onset, note.onset + (note.duration or 0), note.text.strip()) for note in edf.annotations)


def _trigger(signal: Any) -> np.ndarray:
    """BioSemi's Status keeps the amplifier's state in its upper byte."""
    is_biosemi = isinstance(signal, edfio.BdfSignal) and signal.label == "Status"
    return (signal.digital & 0xFFFF).astype(float) if is_biosemi else signal.data.round()


def _samples(signal: Any, per_record: int, after_gap: np.ndarray) -> np.ndarray:
    own = signal.samples_per_data_record
    # edfio only warns when it cannot calibrate, and gives raw counts.
    if signal.digital_min == signal.digital_max or signal.physical_min == signal.physical_max:
        raise ValueError(f"the range of {signal.label!r} is empty")
    values = signal.data
    if own == per_record:
        return values
    return np.concatenate(
        [
            np.interp(np.arange(len(part) // own * per_record) * (own / per_record), np.arange(len(part)), part)
            for part in np.split(values, after_gap * own)
        ]
    )


def _record_onsets(path: Path, edf: Any) -> np.ndarray:
    """When each data record starts, in s. edfio does not tell; it opens the record's first annotation signal."""
    with path.open("rb") as file:
        header = file.read(edf.bytes_in_header_record)
    n = int(header[252:256])
    labels = [header[256 + 16 * j : 272 + 16 * j].strip() for j in range(n)]
    sizes = np.frombuffer(header, "S8", n, 256 + 216 * n).astype(int) * (3 if header.startswith(b"\xff") else 2)
    j = next(j for j, label in enumerate(labels) if label.endswith(b"DF Annotations"))
    records = np.memmap(path, np.uint8, "r", len(header), (edf.num_data_records, sizes.sum()))
    return np.array([float(bytes(text).split(b"\x14")[0]) for text in records[:, sizes[:j].sum() :][:, : sizes[j]]])
