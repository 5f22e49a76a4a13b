"""One file a line, or one stretch of a file."""

import os
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from unfool.data.notes import RowsLeftOut
from unfool.data.spelling import plain_spelling
from unfool.errors import InputError, count, listing
from unfool.io import names, size_limits
from unfool.io.layouts import Laid
from unfool.io.layouts.together import together
from unfool.io.open_recording import as_opened, open_events, open_recordings
from unfool.io.options import Options
from unfool.io.recording import Event, Recording
from unfool.io.roles import Roles
from unfool.io.table import Table

_EVER = 1e12  # s


def listed_paths(path: Path, files: np.ndarray) -> list[Path]:
    """Where the files are that the manifest or folder at `path` lists."""
    base = os.fspath(path if path.is_dir() else path.parent)
    return [Path(os.path.join(base, name.replace("\\", "/"))) for name in files]


def lay_files(table: Table, roles: Roles, options: Options) -> Laid:
    """Without a label column, annotations give the labels, if labels are wanted at all."""
    files = table.filled(str(names.find(table.names, "file")), "file")
    files = np.array([os.path.normpath(name.replace("\\", "/")).replace(os.sep, "/") for name in files], dtype=object)
    file_of_line, distinct = pd.factorize(files)
    spans = _spans(table)
    if roles.subject and len(distinct) < len(files):
        _require_one_owner(table, files, roles.subject, spans)
    recordings = list(_opened(table, listed_paths(table.path, distinct), file_of_line, options))
    annotated = roles.label is None and options.labelled
    sidecars = table.text(name) if annotated and (name := names.find(table.names, "annotations")) else None
    found: list[tuple[Recording, np.ndarray, int, Event]] = []
    empty, n_unlabelled = [], 0
    for line, (file, (start, end)) in enumerate(zip(file_of_line, spans.tolist(), strict=True)):
        recording = recordings[file]
        recording.rate = recording.rate or (options.rate if recording.kind == "signal" else None)
        events = [(start, end, "")]
        if annotated:
            given = recording.events
            if sidecars is not None and sidecars[line]:
                given = open_events(listed_paths(table.path, sidecars[line : line + 1])[0])
            events = _within(given, start, end, options.window) or events
        for event in events:
            pieces = recording.pieces(*event[:2])
            found += [(recording, piece, line, event) for piece in pieces]
            if not pieces:
                empty.append(f"{files[line]} {event[0]:g}-{event[1]:g} s" if event[1] < np.inf else files[line])
    if any(event[2] for *_, event in found):
        n_unlabelled = sum(not event[2] for *_, event in found)
        found = [one for one in found if one[3][2]]
        table.notes.append("The labels are the recordings' annotations.")
    if n_unlabelled:
        table.notes.append(RowsLeftOut(f"Left out {count(n_unlabelled, 'recording')} without annotations that last."))
    if not found:
        raise InputError(f"Nothing was recorded in {listing(empty, 3)}. Check the files, and any start_s and end_s.")
    if empty:
        table.notes.append(RowsLeftOut(f"Left out {count(len(empty), 'empty segment')}: {listing(empty, 5)}."))
    owners, pieces, lines, events = map(list, zip(*found, strict=True))
    rows = together(owners, pieces, options, table.notes, [event[:2] for event in events])
    starts, ends, labels = map(np.array, zip(*events, strict=True))
    return Laid(
        rows,
        lines=np.array(lines),
        labels=labels.astype(object) if labels[0] else None,
        recordings=None if roles.recording else files[lines],
        extra={"start_s": starts, "end_s": ends} if labels[0] else {},
    )


def _opened(table: Table, paths: list[Path], file_of_line: np.ndarray, options: Options) -> Iterator[Recording]:
    n_opened = size = 0
    try:
        for recording in open_recordings(paths, options):
            n_opened, size = n_opened + 1, size + recording.values.nbytes
            size_limits.require_room(table.path, size, copies=2)
            yield recording
    except InputError:
        if n_opened == len(paths) or os.path.exists(as_opened(paths[n_opened])) or paths[n_opened] == table.path:
            raise
        raise InputError(
            f"{table.place(int(np.argmax(file_of_line == n_opened)))} lists {paths[n_opened]}, which does not exist. "
            "Paths are relative to the manifest. Correct it, or pass --kind table if this is a table of features."
        ) from None


def _spans(table: Table) -> np.ndarray:
    """(line, 2): start and end in s. An empty cell means the start or the end of the file."""
    spans = np.tile([0, np.inf], (len(table), 1))
    for side, wanted in enumerate(("start_s", "end_s")):
        if name := names.find(table.names, wanted):
            spans[:, side] = np.where(
                np.isnan(values := table.numbers(name)), spans[:, side], values.clip(-_EVER, _EVER)
            )
        elif near := names.find(table.names, wanted.removesuffix("_s")):
            table.notes.append(f"The column {near!r} does not cut the recordings. To do so, call it {wanted!r}.")
    if (wrong := (spans[:, 1] < spans[:, 0]) | (spans[:, 1] < 0)).any():
        raise InputError(f"{table.place(int(wrong.argmax()))} ends before it starts. Correct start_s and end_s.")
    return spans


def _within(events: tuple[Event, ...], start: float, end: float, window: float | None) -> list[Event]:
    """An annotation without a duration marks one window, if there is a window."""
    lasting = [(a, b if b > a else a + (window or 0), text) for a, b, text in events if text]
    return [(max(a, start), min(b, end), text) for a, b, text in lasting if max(a, start) < min(b, end)]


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
