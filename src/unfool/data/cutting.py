"""Preparing one recording and cutting it into rows. This runs wherever the file is read."""

from dataclasses import dataclass
from functools import cache

import numpy as np

from unfool.data.arrays import stack
from unfool.data.cache import Arrays
from unfool.data.extents import extents
from unfool.data.on_disk import excerpt
from unfool.data.recordings import RawSignal, Recording, Stretch, stretches_of
from unfool.signal import artefacts, context
from unfool.signal.preparation import Preparation


@dataclass(frozen=True, eq=False)
class Cutter:
    """`parts` are places of which only the times are known. Each gives a row, or with `window` so many as it holds."""

    recording: Recording
    preparation: Preparation
    parts: np.ndarray
    window: float | None
    keep_short: bool
    keep_rows: bool

    @property
    def whole(self) -> bool:
        return self.window is None and self.preparation.epoch is None

    def __call__(self) -> Arrays:
        """Per row: its `part`, `places`, `context`, and `rows` or excerpts and `extents`. And faults and swing."""
        raw, found = self.recording.signal(self.preparation.channels), []
        rows: list[np.ndarray] = []
        unbroken = _Unbroken(raw, self.preparation)
        faults, seconds, swing = 0.0, 0.0, np.nan
        reached = [np.empty((0, len(self.preparation.columns), 3))]
        for stretch, which in stretches_of(raw, self.preparation, self.parts, self.whole):
            part, places = self._places(stretch, which)
            found.append((part, places, self._context(stretch, places, unbroken)))
            own = stretch.rows(places)
            rows += own if self.keep_rows else map(excerpt, own)
            reached += [extents(own)] if own and not self.keep_rows else []
            faults, seconds = faults + stretch.prepared.faults, seconds + len(stretch) / stretch.rate  # type: ignore[assignment]
            swing = np.fmax(swing, _usual_swing(stretch))
        per_row = dict(zip(("part", "places", "context"), map(np.concatenate, zip(*found, strict=True)), strict=True))
        return per_row | {
            "rows": stack(rows),
            "extents": np.concatenate(reached),
            "faults": np.array(faults),
            "seconds": np.array(seconds),
            "swing": np.array(swing),
        }

    def _places(self, stretch: Stretch, which: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        rate, epoch, parts = self.preparation.rate, self.preparation.epoch, self.parts[which]
        first = stretch.sample(parts["start_s"])
        length = stretch.sample(parts["end_s"]) - first
        if epoch and self.window is None:
            length[:] = round((epoch[1] - epoch[0]) * rate)
            first = np.minimum(first, len(stretch) - length)
        size = np.maximum(length, 1) if self.window is None else np.full(len(parts), round(self.window * rate))
        size = np.where(self.keep_short & (length > 0) & (length < size), length, size)
        counts = length // size * (first >= 0)
        part = np.repeat(np.arange(len(parts)), counts)
        places = parts[part]
        places["length"] = size[part]
        places["first"] = first[part] + (np.arange(len(part)) - (np.cumsum(counts) - counts)[part]) * size[part]
        places["start_s"] = stretch.onset + places["first"] / stretch.rate
        places["end_s"] = places["start_s"] + places["length"] / stretch.rate
        places["rejected"] = self.preparation.rejected(stretch.prepared, places["first"], places["length"], self.whole)
        return which[part], places

    def _context(self, stretch: Stretch, places: np.ndarray, unbroken: "_Unbroken") -> np.ndarray:
        """From the whole recording: a labelled stretch would tell where the labels change."""
        preparation = self.preparation
        found = np.full((len(places), len(context_measures(preparation, self.window))), np.nan)
        if not found.size:
            return found
        around = unbroken.around(stretch)
        if preparation.epoch:
            own = around.prepared.values[np.equal(preparation.sorts, preparation.kind)]
            x, at = own[np.isnan(own).sum(axis=1).argmin()], around.sample(places["start_s"] - preparation.epoch[0])
            return context.around_beats(x, preparation.rate, preparation.kind, at)
        length = round(self.window * preparation.rate)  # type: ignore[operator]
        if len(around) < length:
            return found
        table = unbroken.windows(around, length)
        return table.take(around.sample((places["start_s"] + places["end_s"]) / 2) // length, axis=0, mode="clip")


def context_measures(preparation: Preparation, window: float | None) -> list[str]:
    """What is measured around each row: of beats their neighbours, and of long EEG windows the spectra of theirs."""
    if preparation.epoch:
        return list(context.BEAT_MEASURES) * (preparation.kind in ("ecg", "ppg") and window is None)
    if "eeg" in preparation.sorts and (window or 0) >= context.SHORTEST_WINDOW_S:
        return context.window_measures(preparation.sorts)
    return []


def _usual_swing(stretch: Stretch) -> float:
    """The median peak-to-peak amplitude of a second, in the first few minutes. NaN if nothing moves."""
    second = max(2, round(stretch.rate))
    swings = artefacts.peak_to_peak(stretch.prepared.values[:, : 300 * second], second)
    return float(np.median(moving)) if len(moving := swings[swings > 0]) else np.nan


class _Unbroken:
    """A recording's stretches from one gap to the next, each prepared once if it is asked for."""

    def __init__(self, raw: RawSignal, preparation: Preparation) -> None:
        self._spans = [(onset, onset + values.shape[1] / raw.rate) for onset, values in raw.stretches()]
        self._prepared = cache(lambda start, end: Stretch.of(raw, preparation, start, end, False))
        self.windows = cache(
            lambda one, length: context.around_windows(one.prepared.values, preparation.rate, preparation.sorts, length)
        )

    def around(self, stretch: Stretch) -> Stretch:
        start, end = next((span for span in self._spans if span[0] <= stretch.onset < span[1]), self._spans[0])
        return stretch if len(stretch) + 1 >= (end - start) * stretch.rate else self._prepared(start, end)
