"""Which stretches of its recording each line of a manifest stands for."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from unfool.data.notes import LabelsChange, RowsLeftOut
from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io import names
from unfool.io.events import DETECTED, events_of
from unfool.io.layouts import listed_paths
from unfool.io.options import Options
from unfool.io.recording import Event, Recording

_EVER = 1e12  # s


def events_per_line(
    table: Table, recordings: list[Recording], spans: np.ndarray, labelled: bool, options: Options
) -> list[list[Event]]:
    """Per line, what gives rows: its epochs, its labelled stretches, or else all of it."""
    whole = [[(start, end, "")] for start, end in spans.tolist()]
    if not (labelled or options.epoch):
        return whole
    wanted = [options.events] if options.events else ["annotations", "events"]
    column = next(filter(None, (names.find(table.names, name) for name in wanted)), None)
    listed = table.text(column) if column else np.full(len(table), "")
    named = [path if name else None for name, path in zip(listed, listed_paths(table.path, listed), strict=True)]
    find = cache(
        lambda recording, path: events_of(recording, path, replace(options, events=None) if column else options)
    )
    sources, given = zip(*map(find, recordings, named), strict=True)
    if options.epoch:
        given = _counted(table, sources, given, options)
        first, last = options.epoch
        found = [
            [(at + first, at + last, code) for at, _, code in own if a <= at < b]
            for own, (a, b) in zip(given, spans, strict=True)
        ]
    else:
        found = [
            _within(own, start, end, options.window) for own, (start, end) in zip(given, spans.tolist(), strict=True)
        ]
    if not any(found):
        if options.epoch or (options.prepared_kind and any(given) and options.classes):
            raise InputError(_no_events(recordings[0].path, any(given), options))
        return whole
    where = " and ".join(dict.fromkeys(source for source, own in zip(sources, found, strict=True) if own))
    table.notes.append(f"The {'events' if options.epoch else 'labels'} are {where}.")
    if labelled and any(len({code for *_, code in own}) > 1 for own in found):
        table.notes.append(LabelsChange("The labels change within recordings."))
    if n_without := sum(not own for own in found):
        what = "events" if options.epoch else "annotations that last"
        table.notes.append(RowsLeftOut(f"Left out {count(n_without, 'recording')} without {what}."))
    return found


def _counted(table: Table, sources: Sequence[str], given: Sequence[list[Event]], options: Options) -> Any:
    """The events with the codes that were asked for. Detected beats have none, and a new recording may have others."""
    present = Counter(
        code for source, own in zip(sources, given, strict=True) if source != DETECTED for *_, code in own
    )
    others = {code: n for code, n in present.items() if code not in options.codes}
    if not options.codes or not others or (len(others) == len(present) and not options.classes):
        return given
    if len(others) == len(present):
        raise InputError(f"No event has a code of --classes. The codes are {listing(sorted(present), 30)}. Use those.")
    table.notes.append(f"Left out {count(sum(others.values()), 'event')} with other codes: {listing(sorted(others))}.")
    return [[event for event in own if event[2] not in others] for own in given]


def _no_events(path: Path, has_some: bool, options: Options) -> str:
    if has_some and not options.epoch:
        return (
            f"The events of {path} have no duration. Say which seconds around each make a row, with --epoch START:END."
        )
    return (
        f"No events were found for {path}: it has no annotations, marker column or trigger channel, and no event file "
        "lies beside it. Say where they are with --events, or drop --epoch."
    )


def spans_of(table: Table) -> np.ndarray:
    """(line, 2): start and end in s. An empty cell means the start or the end of the file."""
    spans = np.tile([0, np.inf], (len(table), 1))
    for side, wanted in enumerate(("start_s", "end_s")):
        if name := next((one for one in table.names if names.words(one) == names.words(wanted)), None):
            spans[:, side] = np.where(
                np.isnan(values := table.numbers(name)), spans[:, side], values.clip(-_EVER, _EVER)
            )
        elif near := names.find(table.names, wanted.removesuffix("_s")):
            table.notes.append(f"The column {near!r} does not cut the recordings. To do so, call it {wanted!r}.")
    if (wrong := (spans[:, 1] < spans[:, 0]) | (spans[:, 1] < 0)).any():
        raise InputError(f"{table.place(int(wrong.argmax()))} ends before it starts. Correct start_s and end_s.")
    return spans


def _within(events: Sequence[Event], start: float, end: float, window: float | None) -> list[Event]:
    """An annotation without a duration marks one window, if there is a window."""
    lasting = [(a, b if b > a else a + (window or 0), text) for a, b, text in events if text]
    return [(max(a, start), min(b, end), text) for a, b, text in lasting if max(a, start) < min(b, end)]
