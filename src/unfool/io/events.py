"""Events: from annotations, event files, marker columns and trigger channels."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from pkgutil import resolve_name

import numpy as np
import pandas as pd

from unfool.data.table import Table
from unfool.errors import InputError, listing
from unfool.io import bids, names
from unfool.io.event_times import EDF, clock_column, in_recording, onsets_in, unit_of
from unfool.io.files import suffix
from unfool.io.inputs import EVENT_FILES, WFDB_NOTES, stem
from unfool.io.open_recording import open_recordings
from unfool.io.open_table import is_workbook, open_table
from unfool.io.options import Options, plain_code
from unfool.io.recording import Event, Recording
from unfool.signal.channels import sort_by_name

DETECTED = "the beats that were detected"
_ONSETS, _SAMPLES = ("onset", "onset_s", "start_s", "onset_ms", "start_ms", "time", "time_s"), ("sample", "latency")
_CODES = ("trial_type", "label", "code", "description", "event", "type", "value", "marker", "stage")
_RESTING = 0.8  # of a marker's samples: a value as common as that marks nothing


def events_of(recording: Recording, named_file: Path | None, options: Options) -> tuple[str, list[Event]]:
    """Where they were found, and the events: of the first source that has any of the codes asked for."""
    first: tuple[str, list[Event]] = ("", [])
    for source, found in _sources(recording, named_file, options):
        events = [(start, end, code) for start, end, text in found if (code := plain_code(text))]
        if source == DETECTED or any(not options.codes or code in options.codes for *_, code in events):
            return source, events
        first = first if first[1] else (source, events)
    return first


def open_events(path: Path, recording: Recording, options: Options) -> tuple[Event, ...]:
    """Of an EDF+, WFDB or FIF event file, or of a table, in s from the recording's start.

    WFDB gives beats for epochs, and else rhythms.
    """
    if (ending := suffix(path)) in EDF:
        return in_recording(resolve_name("unfool.io.formats.edf:read_events")(path), path, recording)
    if ending == ".fif" or (suffix(recording.path) == ".fif" and path.name.endswith((".eve", "-eve.txt"))):
        return resolve_name("unfool.io.formats.mne_files:read_events")(path, recording.path)
    if ending in (".csv", ".tsv", ".txt", ".eve", ".parquet") or is_workbook(path):
        return _in_table(open_table(path, Options(encoding=options.encoding)), recording, options)
    return resolve_name(f"unfool.io.formats.physionet:{'read_beat_codes' if options.epoch else 'read_rhythms'}")(path)


def _sources(
    recording: Recording, named_file: Path | None, options: Options
) -> Iterator[tuple[str, tuple[Event, ...]]]:
    path = recording.path
    if column := options.events and names.find(list(recording.markers), options.events):
        yield f"those of the channel {column!r}", _in_marker(recording, column)
    elif named_file := named_file or _named(path, options):
        yield "those of the files named for them", open_events(named_file, recording, options)
    else:
        if sidecar := bids.sidecar(path, "events.tsv"):
            yield "those of events.tsv", open_events(sidecar, recording, options)
        yield "the recordings' annotations", recording.events
        for ending in WFDB_NOTES if suffix(path) == ".hea" else EVENT_FILES:
            if (beside := path.with_name(stem(path) + ending)).is_file():
                yield f"those of the {ending} files beside the recordings", open_events(beside, recording, options)
        for column in recording.markers:
            yield f"those of the channel {column!r}", _in_marker(recording, column)
        if options.epoch and options.prepared_kind in ("ecg", "ppg"):
            yield DETECTED, _beats(recording, options)


def _named(path: Path, options: Options) -> Path | None:
    """`--events` as a file; or as an ending, such as `.qrs` or `_stim.csv`, of one beside each recording."""
    if not (wanted := options.events):
        return None
    places = (
        path.parent / (stem(path) + wanted),
        path.parent / f"{stem(path)}.{wanted}",
        Path(wanted),
        path.parent / wanted,
    )
    if (found := next((place for place in places if place.is_file()), None)) is None:
        raise InputError(
            f"--events {wanted} is no column of the manifest, no channel of {path} "
            "and no file. Give one of those, or the ending of a file beside each recording."
        )
    return found


def _in_marker(recording: Recording, name: str) -> tuple[Event, ...]:
    """An event lasts from where the value changes to where it changes again. 0 and empty cells mark nothing."""
    values = recording.markers[name]
    codes, texts = pd.factorize(values)
    edges = np.flatnonzero(np.diff(codes, prepend=-2, append=-2))
    texts = np.array([*(plain_code(f"{text:.12g}" if isinstance(text, float) else text) for text in texts), ""])
    nothing = np.isin(texts, ["", "0", "-0"])
    if not nothing[codes].any() and (shares := np.bincount(codes) / len(codes)).max() > _RESTING:
        nothing[shares.argmax()] = True
    times = recording.times(edges * recording.values.shape[1] / len(values)).tolist()
    return tuple(
        (times[i], times[i + 1], str(texts[code])) for i, code in enumerate(codes[edges[:-1]]) if not nothing[code]
    )


def _in_table(table: Table, recording: Recording, options: Options) -> tuple[Event, ...]:
    def column(candidates: tuple[str, ...]) -> str | None:
        return next(filter(None, (names.find(table.names, name) for name in candidates)), None)

    samples: str | None
    code: str | None
    # MNE's: the sample, perhaps the time, and the value before and after.
    if not table.named and len(table.names) in (3, 4):
        time, samples, code = None, table.names[0], table.names[-1]
    else:
        samples = column(_SAMPLES)
        time = column(_ONSETS) or (None if samples and recording.rate else clock_column(table))
        code = names.choose(table.path, table.names, options.event_label) if options.event_label else column(_CODES)
    if not (time or (samples and recording.rate)):
        raise InputError(
            f"{table.path} does not say when its events are. It has {listing(table.names)}. Give it a column 'onset' "
            "in seconds or 'sample', and one such as 'trial_type' or 'code'."
        )
    onsets = onsets_in(table, time, recording, options) if time else recording.times(table.numbers(str(samples)))
    ends = onsets
    if end := column(("end_s",)):
        ends = table.numbers(end) + (
            np.round(onsets - table.numbers(time), 9) if time and unit_of(table, time) == 1 else 0
        )
    elif lasting := column(("duration", "duration_s", "duration_ms")):
        ends = onsets + table.numbers(lasting) * (unit_of(table, lasting) or 1)
    codes = table.text(code) if code else ["event"] * len(table)
    listed = zip(onsets.tolist(), np.fmax(ends, onsets).tolist(), codes, strict=True)
    return tuple(event for event in listed if not np.isnan(event[0]))


def _beats(recording: Recording, options: Options) -> tuple[Event, ...]:
    from unfool.signal.detection import detect_beats

    [whole] = open_recordings([recording.path], replace(options, samples=True))
    kind, rate = str(options.prepared_kind), recording.rate or 0
    lead = next((j for j, name in enumerate(whole.channels) if sort_by_name(name) == kind), 0)
    return tuple(
        (time, time, "beat") for time in recording.times(detect_beats(whole.values[lead], rate, kind)).tolist()
    )
