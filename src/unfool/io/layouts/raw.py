"""Rows of raw recordings, laid out from the files' headers. Their samples are read when they are prepared."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unfool.data.dataset import Measurements
from unfool.data.notes import ColumnsLeftOut
from unfool.data.recordings import PLACE, RATE, RawSignal, Recorded
from unfool.errors import InputError, count, listing
from unfool.io.file_recording import FileRecording
from unfool.io.options import Options
from unfool.io.recording import Event, Recording
from unfool.signal.channels import Channel, of_kind, spelling
from unfool.signal.filters import same_rate
from unfool.signal.preparation import Preparation

Stretch = tuple[float, float]
Place = tuple[int, float, float, float, float]  # the first fields of `PLACE`


def stretches_in(recording: Recording, start: float, end: float) -> list[Stretch]:
    """From one gap to the next, between two times. Each is filtered apart from the others."""
    raw = RawSignal(recording.values, recording.rate or 0, recording.breaks)
    return [(onset, onset + values.shape[1] / raw.rate) for onset, values in raw.stretches(start, end)]


def places_of(number: int, stretches: Sequence[Stretch], event: Event, whole: bool) -> list[Place]:
    """What an event has of each stretch of a recording; if it must be `whole`, of the one that holds it."""
    start, end, _ = event
    if whole:
        return [(number, a, b, start, end) for a, b in stretches if a - 1e-6 <= start and end <= b + 1e-6]
    return [(number, a, b, max(a, start), min(b, end)) for a, b in stretches if min(b, end) - max(a, start) > 1e-6]


def raw_rows(
    files: Sequence[FileRecording], places: Sequence[Place], options: Options, notes: list[str]
) -> tuple[Measurements, dict[str, np.ndarray]]:
    """Rows that have a place and no samples yet; and their recordings' rates, if those differ."""
    parts = np.array([(*place, 0, 0, False) for place in places], dtype=PLACE)
    used = [files[number] for number in np.unique(parts["recording"])]
    preparation = options.preparation or _preparation(used, options, notes)
    rates = np.zeros(len(files))
    for number, file in zip(np.unique(parts["recording"]), used, strict=True):
        rates[number] = file.rate(preparation.channels)
        file.factors(preparation.channels)
        if options.labelled:  # A model withholds such a file's rows, and predicts the rest.
            preparation.require_rates(file.rates(preparation.channels), file.path)
    rows = Measurements(
        np.zeros((len(parts), len(preparation.columns), 1)),
        kind=preparation.kind,
        rate=preparation.rate,
        columns=preparation.columns,
        preparation=preparation,
        recorded=Recorded(files),
        places=parts,
    )
    return rows, {} if preparation.raw_rate or options.preparation else {RATE: _usual(rates[parts["recording"]])}


def _preparation(files: Sequence[FileRecording], options: Options, notes: list[str]) -> Preparation:
    assert options.settings is not None
    channels = _shared_channels(files, options, notes)
    rates = [file.rate(channels) for file in files]
    if options.rate and not any(same_rate(rate, options.rate) for rate in rates):
        raise InputError(
            f"{files[0].path} is sampled at {rates[0]:g} Hz, and --rate says {options.rate:g} Hz. Drop it; --resample "
            "changes the rate."
        )
    preparation = Preparation.of(options.settings, channels, rates)
    if preparation.raw_rate is None:
        counts = Counter(_usual(np.array(rates)).tolist())
        notes.append(f"The rates differ: {', '.join(f'{n:,} at {rate:g} Hz' for rate, n in sorted(counts.items()))}.")
    elif not options.rate:
        notes.append(f"The sampling rate, {preparation.raw_rate:g} Hz, was taken from the recordings.")
    if len(set(preparation.sorts)) > 1:
        notes.append(f"The channels are {', '.join(f'{one.name} ({one.sort}, {one.rate:g} Hz)' for one in channels)}.")
    return replace(preparation, events=options.events or "", codes=tuple(options.codes))


def _shared_channels(files: Sequence[FileRecording], options: Options, notes: list[str]) -> list[Channel]:
    """Those of the kind that every recording has, each at the lowest rate that it has in any."""
    assert options.settings is not None
    kind, references = options.settings.kind, {spelling(name) for name in options.settings.reference}

    def own(file: FileRecording) -> dict[str, Channel]:
        measured = [
            replace(one, sort=kind) if spelling(one.name) in references else one
            for one in file.channels
            if one.sort != "trigger"
        ]
        try:
            return {spelling(one.name): one for one in of_kind(measured, kind, bool(options.channels))}
        except InputError as error:
            raise InputError(f"In {file.path}: {error}") from None

    first, *others = every = [own(file) for file in files]
    shared = [
        replace(one, rate=min(theirs[key].rate for theirs in every))
        for key, one in first.items()
        if all(key in theirs for theirs in others)
    ]
    if not shared and kind in ("ecg", "ppg"):
        notes.append("The recordings share no lead, so the first of each was read.")
        return [replace(next(iter(first.values())), name=kind.upper())]
    if 2 * len(shared) < len(first) or (kind == "signal" and any(len(theirs) > len(shared) for theirs in every)):
        odd, theirs = max(zip(files, every, strict=True), key=lambda pair: len(pair[1].keys() ^ first.keys()))
        raise InputError(
            f"The channels differ: {odd.path} has {listing((one.name for one in theirs.values()), 20)}, and "
            f"{files[0].path} has {listing((one.name for one in first.values()), 20)}. Choose those that all "
            "recordings have with --channels, or give them the same names."
        )
    kept, of_sort = {spelling(one.name) for one in shared}, {key for theirs in every for key in theirs}
    taken = {one.name for one in shared if one.sort == kind and not options.channels}
    left_out = {
        spelling(one.name): one.name for file in files for one in file.channels if spelling(one.name) not in kept
    }
    if kind != "signal" and (guessed := [one.name for one in files[0].channels if not one.sort and one.name in taken]):
        notes.append(f"These channels were taken for {kind.upper()}: {listing(guessed)}. --channels chooses others.")
    for reason, among in (
        (f"not {kind.upper()}, unless --channels names them", False),
        ("not in every recording", True),
    ):
        if listed := [name for key, name in left_out.items() if (key in of_sort) == among]:
            notes.append(ColumnsLeftOut(f"Left out {count(len(listed), 'channel')} as {reason}: {listing(listed)}."))
    return shared


def _usual(rates: np.ndarray) -> np.ndarray:
    """Rates that differ only as clocks do become one."""
    for rate in np.unique(rates):
        if rate in rates:
            rates = np.where((rates >= rate) & (rates <= 1.02 * rate), rate, rates)
    return rates
