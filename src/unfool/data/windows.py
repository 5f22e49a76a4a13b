"""Cutting recordings into rows of equal duration."""

from concurrent.futures import Executor

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.data.arrays import stack
from unfool.data.dataset import Dataset, Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.data.notes import Advice, RowsLeftOut
from unfool.data.prepared import M, prepared, without_rejected
from unfool.errors import InputError, count
from unfool.signal.preparation import Preparation

_LONG_MINUTES = 15
SOURCE = "cut_from"  # in a windowed study's `meta`: the number of the row that each window came from


def windowed(
    data: M,
    seconds: float,
    keep_short: bool = False,
    preparation: Preparation | None = None,
    executor: Executor | None = None,
) -> M:
    """Windows that do not overlap, without those that are rejected. `SOURCE` tells what each was first cut from."""
    windows, source = cut(data, seconds, keep_short, preparation, executor)
    numbered = windows if SOURCE in data.meta else windows.changed(meta=windows.meta.assign(**{SOURCE: source + 1}))
    return without_rejected(numbered)


def cut(
    data: M,
    seconds: float,
    keep_short: bool = False,
    preparation: Preparation | None = None,
    executor: Executor | None = None,
) -> tuple[M, np.ndarray]:
    """Windows that do not overlap, and for each the row of `data` that it came from. Raw signals are prepared first.

    What remains after a recording's last whole window is dropped. One too short to give any is left out, since its
    length would set it apart, or with `keep_short` stays whole.
    """
    if data.kind not in SERIES_KINDS:
        raise InputError(f"Only recordings can be cut into windows, and this is a {data.kind}. Drop --window.")
    if not 0 < seconds < np.inf:
        raise InputError(f"The window must be a positive number of seconds, not {seconds}.")
    if preparation or data.recorded or data.needs_preparing:
        rows, source = prepared(data, preparation, seconds, keep_short, executor)
        numbers, short = np.arange(len(source)) - np.searchsorted(source, source), np.ones(len(data), dtype=bool)
        short[source[rows.places["length"] == round(seconds * (rows.rate or 0))]] = False
    else:
        rows, source, numbers, short = _as_they_are(data, seconds, keep_short)
    if short.all() and (len(data) > 1 or not keep_short):
        raise InputError(f"No recording holds a usable window of {seconds:g} s. Choose another --window.")
    notes = [f"Cut {count(len(data), 'recording')} into {count(len(source), 'window')} of {seconds:g} s."]
    if short.any() and keep_short:
        notes.append(f"{count(int(short.sum()), 'recording')} gave no whole window, and stayed uncut.")
    elif short.any():
        notes.append(_left_out(data, short, seconds))
    earlier = [note for note in rows.notes if not isinstance(note, Advice)]
    meta = rows.meta.assign(window_start_s=numbers * seconds)
    return rows.changed(meta=meta, window=seconds, notes=(*earlier, *notes)), source


def in_rows_like(
    data: M, preparation: Preparation | None, window: float | None, keep_short: bool = False
) -> tuple[M, np.ndarray]:
    """Prepared and cut as other data were; and for each row, the one of `data` that it came from."""
    if window is not None and data.window != window and (keep_short or data.window is None):
        rows, source = cut(data, window, keep_short, preparation)
        return rows.changed(meta=rows.meta.assign(**{SOURCE: source + 1})), source
    if preparation is not None and data.preparation != preparation:
        return prepared(data, preparation, keep_short=True)
    return data, np.arange(len(data))


def with_advice(data: M) -> M:
    """Long recordings that stay uncut are slow to model, and give few rows to learn from."""
    if not (data.is_signal and data.rate) or (minutes := np.median(data.lengths) / data.rate / 60) < _LONG_MINUTES:
        return data
    advice = (
        f"The recordings last about {minutes:,.0f} minutes, and each is one row. Cutting them with --window, such as "
        "--window 30, gives more to learn from and is quicker."
    )
    return data.changed(notes=(*data.notes, Advice(advice)))


def _as_they_are(data: M, seconds: float, keep_short: bool) -> tuple[M, np.ndarray, np.ndarray, np.ndarray]:
    """The windows; for each its row of `data` and its number there; and a mask of the rows too short for any."""
    if data.kind == "rr":
        pieces = [_cut_beats(rr_ms, seconds) for rr_ms in data.X]
    else:
        length = _samples(seconds, data.rate)
        pieces = [_cut_signal(signal, length) for signal in data.X]
    short = np.array([not windows for windows in pieces])
    pieces = [windows or ({0: slice(None)} if keep_short else {}) for windows in pieces]
    source = np.repeat(np.arange(len(data)), [len(windows) for windows in pieces])
    rows = data.changed(X=np.arange(len(data))).take(source)
    spans = [span for windows in pieces for span in windows.values()]
    if rows.coded_normal is not None:
        masks = (mask if mask is None else mask[span] for mask, span in zip(rows.coded_normal, spans, strict=True))
        rows = rows.changed(coded_normal=np.fromiter(masks, dtype=object))
    X = stack([data.X[row][..., span] for row, span in zip(source, spans, strict=True)])
    return rows.changed(X=X), source, np.array([number for windows in pieces for number in windows]), short


def _left_out(data: Measurements, short: np.ndarray, seconds: float) -> str:
    lost = f"{count(int(short.sum()), 'recording')} without a whole window of {seconds:g} s"
    if not isinstance(data, Dataset) or data.outcome == "number":
        return RowsLeftOut(f"Left out {lost}.")
    counts = pd.Series(short).groupby(data.labels).agg(["sum", "size"])
    by_class = "; ".join(f"{n:,} of {total:,} {str(label)!r}" for label, n, total in counts.itertuples() if n)
    if (counts["sum"] < counts["size"]).sum() < min(2, len(counts)):
        raise InputError(f"Only one class is left beside {lost}: {by_class}. Choose a shorter --window.")
    return RowsLeftOut(f"Left out {lost}: {by_class}.")


def _samples(seconds: float, rate: float | None) -> int:
    if rate is None:
        raise InputError("A window in seconds needs the sampling rate. Give it with --rate HZ.")
    if (length := round(seconds * rate)) < 2:
        raise InputError(f"A window of {seconds:g} s holds under 2 samples at {rate:g} Hz. Lengthen --window.")
    return length


def _cut_signal(signal: np.ndarray, length: int) -> dict[int, slice]:
    return {i: slice(i * length, (i + 1) * length) for i in range(signal.shape[1] // length)}


def _cut_beats(rr_ms: np.ndarray, seconds: float) -> dict[int, slice]:
    times = beats.end_times(rr_ms) / (1000 * seconds)
    numbers, starts = np.unique(np.ceil(times - 1e-9).clip(1).astype(int) - 1, return_index=True)
    # Beats never end on the second: the last window counts as whole if it is within a beat of that.
    n_whole = int(times[-1] + beats.LONGEST_MS * beats.scale(rr_ms) / (1000 * seconds))
    return {
        int(number): slice(start, stop)
        for number, start, stop in zip(numbers, starts, [*starts[1:], len(rr_ms)], strict=True)
        if number < n_whole and np.sum(rr_ms[start:stop] > 0) >= beats.FEWEST_BEATS
    }
