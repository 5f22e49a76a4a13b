"""One file a line, or one stretch of a file."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from unfool.data.notes import RowsLeftOut
from unfool.data.on_disk import IN_MEMORY_BYTES
from unfool.data.spelling import plain_spelling
from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io import names, size_limits
from unfool.io.across_files import agreed_channels, require_ignored
from unfool.io.file_recording import FileRecording
from unfool.io.files import suffix
from unfool.io.layouts import Laid, listed_paths
from unfool.io.layouts.raw import places_of, raw_rows, stretches_in
from unfool.io.layouts.spans import events_per_line, spans_of
from unfool.io.layouts.together import shared_notes, together
from unfool.io.open_recording import FORMATS, as_opened, open_recordings
from unfool.io.options import Options
from unfool.io.recording import Event, Recording, unread
from unfool.io.roles import Roles


def lay_files(table: Table, roles: Roles, options: Options) -> Laid:
    """Without a label column, annotations give the labels, if labels are wanted at all."""
    files = table.filled(str(names.find(table.names, "file")), "file")
    files = np.array([os.path.normpath(name.replace("\\", "/")).replace(os.sep, "/") for name in files], dtype=object)
    file_of_line, distinct = pd.factorize(files)
    spans = spans_of(table)
    if roles.subject and len(distinct) < len(files):
        _require_one_owner(table, files, roles.subject, spans)
    paths = listed_paths(table.path, distinct)
    options = _as_the_files_need(paths, options)
    is_raw = options.prepared_kind is not None
    # An object is read at once, since its owner may change it.
    reading = replace(options, samples=not is_raw or paths[0].name in (options.held or ()))
    recordings = list(_opened(table, paths, file_of_line, reading))
    require_ignored(table, recordings, options)
    if agreed := agreed_channels(recordings, reading, table.notes):
        recordings.clear()
        recordings += _opened(table, paths, file_of_line, reading := replace(reading, columns=agreed))
    if is_raw:
        _require_signals(recordings)
        raw_files = [FileRecording.of(name, one, reading) for name, one in zip(distinct, recordings, strict=True)]
    labelled = roles.label is None and options.labelled
    per_line = events_per_line(table, [recordings[file] for file in file_of_line], spans, labelled, options)
    found: list[tuple[int, Event, Any]] = []
    empty = []
    for line, (file, events) in enumerate(zip(file_of_line.tolist(), per_line, strict=True)):
        stretches = stretches_in(recordings[file], *spans[line]) if is_raw else []
        for event in events:
            pieces: Sequence[Any] = (
                places_of(file, stretches, event, bool(options.epoch))
                if is_raw
                else recordings[file].pieces(*event[:2])
            )
            found += [(line, event, piece) for piece in pieces]
            if not pieces:
                empty.append(f"{files[line]} {event[0]:g}-{event[1]:g} s" if event[1] < np.inf else files[line])
    if not found:
        raise InputError(f"Nothing was recorded in {listing(empty, 3)}. Check the files, and any start_s and end_s.")
    if empty and options.epoch:
        table.notes.append(f"Left out {count(len(empty), 'epoch')} reaching past an end or into a gap.")
    elif empty:
        table.notes.append(RowsLeftOut(f"Left out {count(len(empty), 'empty segment')}: {listing(empty, 5)}."))
    lines, events, pieces = map(list, zip(*found, strict=True))
    starts, ends, codes = map(np.array, zip(*events, strict=True))
    if is_raw:
        table.notes += shared_notes(recordings)
        rows, extra = raw_rows(raw_files, pieces, options, table.notes)
    else:
        owners = [recordings[file] for file in file_of_line[lines]]
        rows, extra = together(owners, pieces, options, table.notes, [event[:2] for event in events]), {}
    if codes[0]:
        extra |= {"start_s": starts, "end_s": ends} | ({} if options.labelled else {"event": codes})
    elif not options.labelled and len(set(lines)) < len(lines) and all(one.rate for one in recordings):
        # Nothing else tells a file's stretches between gaps apart in a table of predictions.
        spanned = [
            own for line in dict.fromkeys(lines) for own in stretches_in(recordings[file_of_line[line]], *spans[line])
        ]
        extra |= dict(zip(("start_s", "end_s"), np.transpose(spanned), strict=True))
    return Laid(
        rows,
        lines=np.array(lines),
        labels=codes.astype(object) if labelled and codes[0] else None,
        recordings=None if roles.recording else files[lines],
        extra=extra,
    )


def _as_the_files_need(paths: list[Path], options: Options) -> Options:
    """A folder of sensors has several sorts of signal, and signals too large to hold are gone through one by one."""
    if paths[0].is_dir():
        options = options.preparing("multimodal")
    if options.prepared_kind == "" or (options.prepared_kind is None and _is_large_signal(paths, options)):
        options = options.preparing("signal")
    if options.channels and options.settings and options.settings.reference != ("average",):
        options = replace(options, channels=[*names.as_list(options.channels), *options.settings.reference])
    return replace(options, columns=()) if options.prepared_kind else options


def _is_large_signal(paths: list[Path], options: Options) -> bool:
    def n_bytes(path: Path) -> int:
        samples = path.with_suffix(".dat") if path.suffix == ".hea" else path
        packed = suffix(path) in FORMATS or path.suffix == ".gz"  # A sample takes about two bytes there.
        return samples.stat().st_size * (4 if packed else 1) if samples.is_file() else 0

    sampled = paths[:: 1 + len(paths) // 200]
    if (
        options.kind not in (None, "signal")
        or np.mean([n_bytes(as_opened(path)) for path in sampled]) * len(paths) <= IN_MEMORY_BYTES
    ):
        return False
    [first] = open_recordings(paths[:1], replace(options, samples=False))
    return first.kind == "signal" and bool(first.rate or options.rate)


def _opened(table: Table, paths: list[Path], file_of_line: np.ndarray, options: Options) -> Iterator[Recording]:
    """Where only headers are asked for, what had to be read whole is kept as long as it is small."""
    n_opened = size = 0
    try:
        for recording in open_recordings(paths, options):
            n_opened, size = n_opened + 1, size + recording.values.nbytes
            if options.samples:
                size_limits.require_room(table.path, size, copies=2)
            elif size > IN_MEMORY_BYTES and recording.kind == "signal":
                recording.values = unread(*recording.values.shape)
            recording.rate = recording.rate or (options.rate if recording.kind == "signal" else None)
            yield recording
    except InputError:
        if n_opened == len(paths) or os.path.exists(as_opened(paths[n_opened])) or paths[n_opened] == table.path:
            raise
        if paths[n_opened].name in (options.held or ()):
            raise
        raise InputError(
            f"{table.place(int(np.argmax(file_of_line == n_opened)))} lists {paths[n_opened]}, which does not exist. "
            f"Paths are relative to the {'working folder' if options.held else 'manifest'}. Correct it, or pass "
            "--kind table if this is a table of features."
        ) from None


def _require_signals(recordings: list[Recording]) -> None:
    if odd := next((one for one in recordings if one.kind != "signal"), None):
        raise InputError(f"{odd.path} holds no signal to prepare. Check --kind, and keep to one kind of recording.")


def _require_one_owner(table: Table, files: np.ndarray, subject: str, spans: np.ndarray) -> None:
    """The same stretch under two subjects would be on both sides of a split."""
    subjects = table.text(subject)
    latest: dict[str, int] = {}
    for line in np.argsort(spans[:, 0], kind="stable").tolist():
        other = latest.setdefault(files[line], line)
        if spans[line, 0] < spans[other, 1] and plain_spelling(subjects[line]) != plain_spelling(subjects[other]):
            raise InputError(
                f"{table.place(line)} gives {files[line]} to {subjects[line]!r}, and another line gives it to "
                f"{subjects[other]!r}. A recording has one subject. Correct one of the lines."
            )
        latest[files[line]] = line if spans[line, 1] > spans[other, 1] else other
