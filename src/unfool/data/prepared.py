"""From raw recordings to prepared rows, a recording at a time."""

from collections.abc import Sequence
from concurrent.futures import Executor
from contextlib import nullcontext
from dataclasses import replace
from operator import call
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from joblib import cpu_count

from unfool.data import units
from unfool.data.arrays import stack
from unfool.data.cache import Arrays, Entry
from unfool.data.cutting import Cutter, context_measures
from unfool.data.dataset import Dataset, Measurements
from unfool.data.notes import HowPrepared, RowsLeftOut
from unfool.data.on_disk import IN_MEMORY_BYTES, RowsOnDisk
from unfool.data.recordings import PLACE, ArrayRecording, RawSignal, Recorded, grouped
from unfool.errors import InputError, count, listing
from unfool.memory import require_memory, threads_that_fit
from unfool.pools import thread_pool
from unfool.signal.channels import Channel, of_kind, sort_by_name
from unfool.signal.description import described
from unfool.signal.preparation import FAULTS, Preparation
from unfool.signal.settings import Settings

M = TypeVar("M", bound=Measurements)
COPIES_TO_PREPARE = 5  # of a recording's samples, at once
_UNITS_APART = 500  # A contraction can be a hundred times a muscle's rest.
_BYTES_PER_ROW = 8_000  # its place, its excerpt and a modest table of features, through an evaluation


def preparation_of(data: Measurements, settings: Settings) -> Preparation:
    """For recordings that were given as arrays."""
    if data.rate is None:
        raise InputError(f"Preparing {settings.kind} recordings needs the sampling rate. Give it with --rate HZ.")
    return Preparation.of(settings, of_kind(_channels(data), settings.kind), [data.rate])


def prepared(
    data: M,
    preparation: Preparation | None = None,
    window: float | None = None,
    keep_short: bool = False,
    executor: Executor | None = None,
) -> tuple[M, np.ndarray]:
    """The rows, with those to reject only marked; and for each the row of `data` that it came from.

    Rows that were prepared before are made anew from their recordings, so no filter is applied twice.
    """
    preparation = preparation or data.preparation or preparation_of(data, Settings(data.kind))
    recorded, parts = (data.recorded, data.places) if data.recorded else _from_arrays(data, preparation)
    window = window or data.window
    n_bytes = _require_room(recorded, parts, preparation, window)
    in_memory, by_recording = n_bytes <= IN_MEMORY_BYTES, grouped(parts["recording"])
    cutters = [
        Cutter(recorded.recordings[parts["recording"][own[0]]], preparation, parts[own], window, keep_short, in_memory)
        for own in by_recording
    ]
    cuts = _run(cutters) if in_memory else _run(cutters, recorded.cache, executor)
    if isinstance(data, Dataset) and not keep_short:  # Of rows to predict, the model judges each by itself.
        _require_one_scale(cutters, cuts)
    source = np.concatenate([own[cut["part"]] for own, cut in zip(by_recording, cuts, strict=True)])
    if not len(source):
        what, option = (f"window of {window:g} s", "--window") if window else ("row", "--epoch")
        raise InputError(f"No recording holds a usable {what}. Choose another {option}.")
    order = np.argsort(source, kind="stable")
    places, context = (np.concatenate([cut[name] for cut in cuts])[order] for name in ("places", "context"))
    rows = [row for cut in cuts for row in cut.pop("rows")]
    X: Any = stack([rows[row] for row in order])
    if not in_memory:
        channels, reached = tuple(range(len(preparation.columns))), np.concatenate([cut["extents"] for cut in cuts])
        X = RowsOnDisk(recorded.recordings, preparation, places, cutters[0].whole, channels, X, reached[order])
    numbers = [parts["recording"][own[0]] for own in by_recording]
    notes = [note for note in data.notes if not isinstance(note, HowPrepared)]
    made = (
        data.changed(X=np.arange(len(data)))
        .take(source[order])
        .changed(
            X=X,
            kind=preparation.kind,
            rate=preparation.rate,
            columns=preparation.columns,
            window=window,
            preparation=preparation,
            recorded=replace(recorded, quality=_quality(cutters, cuts).set_axis(numbers)),
            places=places,
            context=context if context_measures(preparation, window) else None,
            notes=(*notes, *map(HowPrepared, filter(None, [described(preparation)]))),
        )
    )
    narrowed = data.preparation == preparation and data.columns != made.columns
    return made.select(data.columns) if narrowed else made, source[order]


def without_rejected(data: M) -> M:
    """And with a note that counts them, and a record of whose they were.

    Rows without labels are to be predicted, and stay: each is owed a line that says why it has no prediction.
    """
    if not isinstance(data, Dataset) or data.recorded is None or not (rejected := data.places["rejected"]).any():
        return data
    what = "window" if data.window else "epoch" if data.preparation and data.preparation.epoch else "recording"
    note = f"Rejected {rejected.sum():,} of {count(len(data), what)} as flat, clipped, wild or missing"
    remedy = "Look at them with `unfool inspect --out`, and correct --channels or --reject; --reject off keeps all."
    if rejected.all():
        raise InputError(f"{note}. {remedy}")
    lost = pd.DataFrame({"recording": data.places["recording"][rejected]})
    lost = lost.assign(subject=data.subjects[rejected], label=data.labels[rejected])
    if data.outcome == "class" and len(counts := pd.Series(rejected).groupby(data.labels).agg(["sum", "size"])) > 1:
        note += ": " + "; ".join(f"{n:,} of {total:,} {str(label)!r}" for label, n, total in counts.itertuples())
        if (counts["sum"] < counts["size"]).sum() < 2:
            raise InputError(f"{note}. That leaves one class. {remedy}")
    if len(gone := np.setdiff1d(lost["subject"], data.subjects[~rejected])) and not data.independent:
        note += f". Nothing is left of {listing(gone)}"
    recorded = replace(data.recorded, rejected=pd.concat([data.recorded.rejected, lost], ignore_index=True))
    return data.take(~rejected).changed(recorded=recorded, notes=(*data.notes, RowsLeftOut(f"{note}.")))


def _channels(data: Measurements) -> list[Channel]:
    described = zip(data.columns, units.by_column(data.unit, data.columns), strict=True)
    stated = {one.name: one for one in data.channels}
    return [stated.get(name) or Channel(name, sort_by_name(name), unit=unit) for name, unit in described]


def _from_arrays(data: Measurements, preparation: Preparation) -> tuple[Recorded, np.ndarray]:
    if (rate := data.rate or preparation.raw_rate) is None:
        raise InputError("The model was trained at several rates. Give these recordings as a Dataset with their rate.")
    if rate != preparation.raw_rate:
        preparation.require_rates([rate] * len(preparation.channels), "X")
    channels, names = tuple(_channels(data)), getattr(data, "recordings", range(1, len(data) + 1))
    recordings = [
        ArrayRecording(f"recording {name}", channels, RawSignal(X, rate)) for name, X in zip(names, data.X, strict=True)
    ]
    parts = np.zeros(len(data), PLACE)
    parts["recording"] = np.arange(len(data))
    parts["to_s"] = parts["end_s"] = [X.shape[1] / rate for X in data.X]
    epoch = preparation.epoch
    if epoch and (
        context_measures(preparation, None) or not np.allclose(parts["end_s"], np.diff(epoch), atol=1.5 / rate)
    ):
        raise InputError(
            f"The model needs epochs from {epoch[0]:g} to {epoch[1]:g} s around a recording's events, which an array "
            "lacks. Give it `unfool.read(path, preparation=model.preparation)`, or use `unfool predict`."
        )
    return Recorded(recordings), parts


def _require_room(recorded: Recorded, parts: np.ndarray, preparation: Preparation, window: float | None) -> float:
    """The bytes of all rows. Nothing has been read yet but the files' headers."""
    largest = max((recorded.recordings[number] for number in np.unique(parts["recording"])), key=lambda one: one.size)
    remedy = "Split the file, read fewer --channels, or use a larger machine."
    require_memory(COPIES_TO_PREPARE * largest.size, f"Preparing {largest.name}", remedy)
    seconds = np.sum(parts["end_s"] - parts["start_s"])
    if window and round(window * preparation.rate) < 2:
        raise InputError(
            f"A window of {window:g} s holds under 2 samples at {preparation.rate:g} Hz. Lengthen --window."
        )
    n_rows = int(seconds / window) if window else len(parts)
    remedy = "Choose a longer --window or fewer recordings, or use a larger machine."
    require_memory(n_rows * _BYTES_PER_ROW, f"A study of {count(n_rows, 'row')}", remedy)
    return 8 * len(preparation.columns) * seconds * preparation.rate


def _run(cutters: Sequence[Cutter], cache: Path | None = None, executor: Executor | None = None) -> list[Arrays]:
    entries = [
        Entry.of(cache, one.recording, "rows", one.preparation, one.parts, one.window, one.keep_short)
        for one in cutters
    ]
    found = [entry.load() for entry in entries]
    waiting = [number for number, cut in enumerate(found) if cut is None]
    n_threads = threads_that_fit(cpu_count(), COPIES_TO_PREPARE * max(one.recording.size for one in cutters))
    with nullcontext(executor) if executor else thread_pool(n_threads) as pool:
        for number, cut in zip(waiting, pool.map(call, [cutters[number] for number in waiting]), strict=True):
            entries[number].save(cut)
            found[number] = cut
    return found  # type: ignore[return-value]


def _require_one_scale(cutters: Sequence[Cutter], cuts: Sequence[Arrays]) -> None:
    """Files that state no unit may hold volts beside microvolts."""
    swings = np.array([cut["swing"] for cut in cuts])
    if cutters[0].preparation.kind in ("eeg", "ecg", "emg") and np.fmax.reduce(swings) > _UNITS_APART * np.fmin.reduce(
        swings
    ):
        small, large = (cutters[int(end(swings))].recording.name for end in (np.nanargmin, np.nanargmax))
        raise InputError(
            f"The signal of {large} is {np.nanmax(swings) / np.nanmin(swings):,.0f} times as large as that of {small}, "
            "as if their units differed. Convert them to one unit, or leave out a recording that failed."
        )


def _quality(cutters: Sequence[Cutter], cuts: Sequence[Arrays]) -> pd.DataFrame:
    """Per recording: each fault's share of its channels' time, and the channels that were mostly bad."""
    names = np.array([one.name for one in cutters[0].preparation.channels])
    shares = np.array([cut["faults"] / cut["seconds"] for cut in cuts])
    table = pd.DataFrame(shares.mean(axis=2), columns=FAULTS)
    table.insert(0, "seconds", [float(cut["seconds"]) for cut in cuts])
    table.insert(0, "name", [one.recording.name for one in cutters])
    return table.assign(
        dead=[tuple(names[bad > 0.5].tolist()) for bad in shares.sum(axis=1)],
        rows=[len(cut["places"]) for cut in cuts],
        rejected=[int(cut["places"]["rejected"].sum()) for cut in cuts],
    )
