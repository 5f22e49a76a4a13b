"""BIOPAC AcqKnowledge files."""

import re
from pathlib import Path
from typing import Any

import numpy as np

from unfool.errors import count, listing
from unfool.io import names, size_limits
from unfool.io.channels import marker_names, pick_channels
from unfool.io.files import extra, parsing, quietly
from unfool.io.options import Options
from unfool.io.recording import Event, Recording, unread

_UNITS = {"volts": "V", "microsiemen": "uS", "microsiemens": "uS"}
_DIGITAL = re.compile(r"digital (stp )?input.*")
_CODE = "Digital inputs"
_SEGMENT = re.compile(r"Segment \d+.*")


def read(path: Path, options: Options) -> Recording:
    """Slower channels are interpolated to the fastest that is read. Appended segments are parted by a gap."""
    bioread = extra("bioread", path)
    notes: list[str] = []
    with parsing(path, "an AcqKnowledge file", "EDF or text"), quietly("bioread"):
        if (header := bioread.read_headers(str(path))) is None or header.event_markers is None:
            raise ValueError("its headers are incomplete")
        labels = names.distinct([one.name.strip() or "channel" for one in header.channels])
        digital = [name for name in labels if _DIGITAL.fullmatch(names.words(name))]
        channels = pick_channels(path, labels if options.channels else _without(labels, digital), options, notes)
        chosen = [header.channels[labels.index(name)] for name in channels]
        rates = tuple(float(one.samples_per_second) for one in chosen)
        rate, n = max((own, one.point_count) for own, one in zip(rates, chosen, strict=True))
        if not (n > 0 and 0 < rate < np.inf):
            raise ValueError("it has no samples")
        marked = marker_names(labels, options)
        bits = digital if options.epoch and not marked else []
        wanted = [labels.index(name) for name in (*channels * options.samples, *marked, *bits)]
        size_limits.require_room(path, 8 * n * len(wanted), copies=3)
        loaded = bioread.read(str(path), wanted).channels if wanted else []

        def samples(name: str, steps: bool = False) -> np.ndarray:
            one = loaded[labels.index(name)]
            at = np.arange(n) * (one.samples_per_second / rate)
            return np.interp(np.floor(at) if steps else at, np.arange(len(one.data)), one.data)

        values = np.array([samples(name) for name in channels]) if options.samples else unread(len(channels), n)
        markers = {name: samples(name, steps=True).round() for name in marked}
        if bits:  # The lines of a parallel port, the lowest first.
            markers[_CODE] = np.sum([2.0**j * (samples(name, steps=True) > 0.5) for j, name in enumerate(bits)], axis=0)
        events, joins = _events(header, n / rate)
    if digital and not options.channels:
        notes.append(f"These are triggers, not channels, unless --channels names them: {listing(digital)}.")
    slower = [f"{name} at {own:g} Hz" for name, own in zip(channels, rates, strict=True) if own < rate]
    if slower and options.samples:
        notes.append(f"Interpolated to {rate:g} Hz: {listing(slower)}. --channels chooses which to read.")
    if firsts := sorted({first for time in joins if 0 < (first := round(time * rate)) < n}):
        notes.append(f"The signal was split at {count(len(firsts), 'join')} between segments.")
    return Recording(
        path,
        "signal",
        values,
        channels,
        rate,
        units=tuple(_UNITS.get(one.units.casefold(), one.units) for one in chosen),
        breaks=tuple((first, first / rate) for first in firsts),
        events=events,
        notes=notes,
        rates=rates,
        markers=markers,
    )


def _without(labels: tuple[str, ...], others: list[str]) -> tuple[str, ...]:
    return tuple(name for name in labels if name not in others)


def _events(header: Any, end: float) -> tuple[tuple[Event, ...], list[float]]:
    """The events, and the times at which recording was resumed. A segment that someone named lasts until the next."""
    signed = np.array([one.sample_index for one in header.event_markers], dtype=np.int64).astype(np.int32)
    # Version 5 may count from later on, and then puts the first segment before 0.
    first = min([0, *(at for at, one in zip(signed, header.event_markers, strict=True) if one.type_code == "apnd")])
    times = ((signed - float(first)) / header.samples_per_second).tolist()
    marks = [(time, one.text.strip(), one) for time, one in zip(times, header.event_markers, strict=True)]
    # Files before version 4 do not tell the sorts of marker apart.
    joins = {time for time, text, one in marks if one.type_code == "apnd" or _SEGMENT.fullmatch(text)}
    events = {
        (time, min((t for t in joins if t > time), default=end) if one.type_code == "apnd" else time, code): None
        for time, text, one in marks
        if not _SEGMENT.fullmatch(text) and (code := text or (one.type_code and one.type != "Append" and one.type))
    }
    return tuple(events), sorted(joins)
