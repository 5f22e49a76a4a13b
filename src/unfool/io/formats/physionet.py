"""WFDB records and their annotation files."""

from pathlib import Path
from typing import Any

import numpy as np

from unfool.errors import InputError
from unfool.io import size_limits
from unfool.io.files import extra, parsing, require_file
from unfool.io.heartbeats import from_peaks
from unfool.io.names import distinct
from unfool.io.options import BEAT_KINDS, Options
from unfool.io.recording import Event, Recording, unread
from unfool.io.signals import pick_channels

# PhysioBank's beat codes. The other annotations mark rhythm, noise and waves.
_BEATS = list("NLRBAaJSVrFejnE/fQ?")
_NORMAL = list("NLRBejn")  # with bundle branch block and supraventricular escape, as in the AAMI's class N


def read(path: Path, options: Options) -> Recording:
    """A record by its header: its signals, or the beats in its `.atr` file if beats are asked for."""
    if options.kind in BEAT_KINDS:
        return read_beats(path.with_suffix(".atr"), options)
    wfdb = extra("wfdb", path)
    notes: list[str] = []
    with parsing(path, "a WFDB record"):
        header = wfdb.read_header(_local(path))
        stored = getattr(header, "signals", ())  # A record of several segments has none of its own.
        for signal in stored:
            require_file(path.parent / signal.file_name)
        # The header is enough if it describes the signals and gives their length.
        header_only = not options.samples and bool(stored) and bool(header.n_frames)
        size_limits.require_room(path, 8 * header.n_signals * (header.n_frames or 0) * (not header_only), copies=3)
        record = None if header_only else wfdb.read_record(_local(path), layout="uniform")
        signals, rate = stored if record is None else record.metadata.signals, float(header.fs)
        labels = distinct([signal.name or "signal" for signal in signals])
        channels = pick_channels(path, labels, options, notes)
        chosen = [labels.index(name) for name in channels]
        if any((signal.samples_per_frame or 1) > 1 for signal in stored):
            notes.append(f"Channels with several samples a frame were averaged to {rate:g} Hz.")
        units = tuple(signals[j].units or "" for j in chosen)
        values = unread(len(chosen), header.n_frames) if record is None else record.signals.values.T[chosen]
        return Recording(path, "signal", values, channels, rate, units=units, notes=notes)


def read_beats(path: Path, options: Options) -> Recording:
    notes = _annotations(path)
    if not (rate := notes.fs or options.rate):
        raise InputError(f"{path} does not give its sampling rate. Put its .hea file beside it, or give --rate HZ.")
    is_beat = np.isin(notes.symbol, _BEATS)
    positions, codes = notes.sample[is_beat], np.asarray(notes.symbol)[is_beat]
    recording = from_peaks(path, positions, rate, [f"Beats were taken from WFDB annotations at {rate:g} Hz."])
    # A detector calls every beat N, which says nothing. Reference annotations mean it.
    if path.suffix.lower() == ".atr" or (codes != "N").any():
        normal = np.isin(codes, _NORMAL)
        recording.coded_normal = normal[:-1] & normal[1:]
        recording.notes.append("The beat codes decide which intervals are normal.")
    recording.events = _rhythms(notes, rate)
    return recording


def read_rhythms(path: Path) -> tuple[Event, ...]:
    return _rhythms(notes := _timed_annotations(path), notes.fs)


def read_beat_codes(path: Path) -> tuple[Event, ...]:
    notes = _timed_annotations(path)
    timed = zip((notes.sample / notes.fs).tolist(), notes.symbol, strict=True)
    return tuple((time, time, code) for time, code in timed if code in _BEATS)


def _timed_annotations(path: Path) -> Any:
    if not (notes := _annotations(path)).fs:
        raise InputError(f"{path} does not give its sampling rate. Put its .hea file beside it.")
    return notes


def _annotations(path: Path) -> Any:
    wfdb = extra("wfdb", path)
    with parsing(path, "a WFDB annotation file"):
        if not path.read_bytes().endswith(b"\0\0"):
            raise ValueError("it lacks the end mark")
        return wfdb.read_annotations(_local(path))


def _rhythms(notes: Any, rate: float) -> tuple[Event, ...]:
    """A rhythm, such as `(AFIB`, lasts until the next."""
    changes = [
        (at / rate, text.strip("(\0 "))
        for at, text in zip(notes.sample, notes.aux_note, strict=True)
        if text[:1] == "("
    ]
    ends = [time for time, _ in changes[1:]] + [np.inf]
    return tuple((start, end, text) for (start, text), end in zip(changes, ends, strict=False))


def _local(path: Path) -> str:
    """An absolute path, which wfdb cannot take for an address to fetch."""
    if "::" in (record := str(path.absolute())):
        raise InputError(f"{path} has '::' in its path, which the WFDB reader cannot open. Rename it.")
    return record
