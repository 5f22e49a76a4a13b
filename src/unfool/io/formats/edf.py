"""EDF, EDF+ and BDF recordings, and their annotations."""

from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import edfio
import numpy as np

from unfool.errors import InputError
from unfool.io import size_limits
from unfool.io.files import parsing, quietly
from unfool.io.formats.edf_header import Header
from unfool.io.formats.frames import Frames
from unfool.io.options import Options
from unfool.io.recording import Event, Recording
from unfool.io.starts import Start

_WHAT = "an EDF or BDF file"


def read(path: Path, options: Options) -> Recording:
    """Physical values, and the annotations in s from the first sample."""
    with parsing(path, _WHAT):
        header = Header.of(path)
        if not header.labels:
            raise InputError(
                f"{path} holds annotations but no signals. Name it in a manifest's column `annotations`, beside "
                "the recording that it belongs to."
            )
        if not header.record_s > 0:
            raise InputError(
                f"The data records of {path} last {header.record_s:g} s, so its signals have no sampling rate. Export "
                "them at one, or as a table with a column of times."
            )
        stored = cache(lambda n_records: _signals(header, n_records))
        described = stored(header.n_records if options.samples else 0)
        per_record = [signal.samples_per_data_record for signal in described]
        recording = Frames(
            path,
            header.labels,
            header.units,
            per_record,
            1 / header.record_s,
            header.n_records,
            _gaps(header, max(per_record)),
            void=[j for j, signal in enumerate(described) if _is_void(signal)],
            load=lambda chosen, n_records: (stored(n_records)[j].data for j in chosen),
            load_codes=lambda chosen: (_codes(stored(header.n_records)[j]) for j in chosen),
        ).recording(options)
        recording.events = header.events()
        return recording


def read_events(path: Path) -> tuple[Event, ...]:
    """In s from the file's own start."""
    with parsing(path, _WHAT):
        return Header.of(path).events()


def read_start(path: Path) -> Start | None:
    with parsing(path, _WHAT):
        header = Header.of(path)
        return (start := header.start) and replace(start, seconds=start.seconds + header.first_onset)


def _signals(header: Header, n_records: int) -> tuple[Any, ...]:
    """As in the first records. Given the path of an EDF file, edfio reads a signal only when it is asked for."""
    source: Path | bytes = header.path
    size_limits.require_room(header.path, n_records * header.record_bytes, 6 if header.is_bdf else 1 + header.mended)
    if header.mended or n_records < header.n_records:
        with header.path.open("rb") as file:
            file.seek(header.n_bytes)
            source = header.content.ljust(header.n_bytes) + file.read(n_records * header.record_bytes)
    with quietly("edfio"):  # It warns of the count of records, which `Header` checks
        return (edfio.read_bdf if header.is_bdf else edfio.read_edf)(source).signals


def _gaps(header: Header, per_record: int) -> list[tuple[int, float]]:
    if not header.is_discontinuous:
        return []
    onsets = header.record_onsets()
    after = np.flatnonzero(np.abs(np.diff(onsets) / header.record_s - 1) > 0.5 / per_record) + 1
    return list(zip(after.tolist(), onsets[after].tolist(), strict=True))


def _is_void(signal: Any) -> bool:
    """Of a signal whose range is empty or no number, edfio gives the raw counts."""
    try:
        spans = signal.digital_max - signal.digital_min, signal.physical_max - signal.physical_min
    except ValueError:
        return True
    return not (signal.samples_per_data_record and all(abs(span) > 0 for span in spans))


def _codes(signal: Any) -> np.ndarray:
    """BioSemi's Status keeps the amplifier's state in its upper byte."""
    if isinstance(signal, edfio.BdfSignal) and signal.label.casefold() == "status":
        return (signal.digital & 0xFFFF).astype(float)
    return signal.digital.astype(float) if _is_void(signal) else signal.data.round()
