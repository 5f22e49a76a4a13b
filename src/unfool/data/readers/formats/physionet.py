"""WFDB records and their annotation files."""

from pathlib import Path
from typing import Any

import numpy as np

from unfool.data.readers import limits
from unfool.data.readers.files import extra, parsing, require_file
from unfool.data.readers.heartbeats import from_peaks
from unfool.data.readers.options import BEAT_KINDS, Options
from unfool.data.readers.recording import Event, Recording
from unfool.data.readers.signals import pick_channels
from unfool.errors import InputError

# PhysioBank's beat codes. The other annotations mark rhythm, noise and waves.
_BEATS = list("NLRBAaJSVrFejnE/fQ?")


def read(path: Path, options: Options) -> Recording:
    """A record by its header: its signals, or the beats in its `.atr` file if beats are asked for."""
    if options.kind in BEAT_KINDS:
        return read_beats(path.with_suffix(".atr"), options)
    wfdb, notes = extra("wfdb", path), []  # type: ignore[var-annotated]
    with parsing(path := path.with_suffix(".hea"), "a WFDB record"):
        header = wfdb.rdheader(_record(path))
        for name in getattr(header, "file_name", None) or ():
            require_file(path.parent / name)
        limits.require_room(path, 8 * header.n_sig * (header.sig_len or 0), copies=3)
        record = wfdb.rdrecord(_record(path))
        labels = tuple(name or f"channel{j + 1}" for j, name in enumerate(record.sig_name))
        labels = tuple(f"{name} ({j + 1})" if labels.count(name) > 1 else name for j, name in enumerate(labels))
        channels = pick_channels(path, labels, options, notes)
        chosen = [labels.index(name) for name in channels]
        if max(record.samps_per_frame or [1]) > 1:
            notes.append(f"Channels with several samples a frame were averaged to {record.fs:g} Hz.")
        units = tuple(record.units[j] for j in chosen)
        return Recording(
            path, "signal", record.p_signal.T[chosen], channels, float(record.fs), units=units, notes=notes
        )


def read_beats(path: Path, options: Options) -> Recording:
    notes = _annotations(path)
    if not (rate := notes.fs or options.rate):
        raise InputError(f"{path} does not give its sampling rate. Put its .hea file beside it, or give --rate HZ.")
    positions = notes.sample[np.isin(notes.symbol, _BEATS)]
    recording = from_peaks(path, positions, rate, [f"Beats were taken from WFDB annotations at {rate:g} Hz."])
    recording.events = _rhythms(notes, rate)
    return recording


def read_events(path: Path) -> tuple[Event, ...]:
    if not (notes := _annotations(path)).fs:
        raise InputError(f"{path} does not give its sampling rate. Put its .hea file beside it.")
    return _rhythms(notes, notes.fs)


def _annotations(path: Path) -> Any:
    wfdb = extra("wfdb", path)
    with parsing(path, "a WFDB annotation file"):
        if not path.read_bytes().endswith(b"\0\0"):
            raise ValueError("it lacks the end mark")
        return wfdb.rdann(_record(path), path.suffix[1:])


def _rhythms(notes: Any, rate: float) -> tuple[Event, ...]:
    """A rhythm, such as `(AFIB`, lasts until the next."""
    changes = [
        (at / rate, text.strip("(\0 "))
        for at, text in zip(notes.sample, notes.aux_note, strict=True)
        if text[:1] == "("
    ]
    ends = [time for time, _ in changes[1:]] + [np.inf]
    return tuple((start, end, text) for (start, text), end in zip(changes, ends, strict=False))


def _record(path: Path) -> str:
    """An absolute path, which wfdb cannot take for an address to fetch."""
    if "::" in (record := str(path.absolute().with_suffix(""))):
        raise InputError(f"{path} has '::' in its path, which the WFDB reader cannot open. Rename it.")
    return record
