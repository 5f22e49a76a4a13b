"""The stage of the features that takes each row by itself, on every core."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from joblib import effective_n_jobs

from unfool.data.cache import Entry
from unfool.data.dataset import Dataset, Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.data.prepared import COPIES_TO_PREPARE
from unfool.evaluation.levels import adaptation_groups
from unfool.evaluation.parallel.workers import Workers
from unfool.features.adaptation import standardised_within
from unfool.features.base import FeatureSet, Raw, Series
from unfool.features.catalogue import describe
from unfool.features.function import Function
from unfool.features.pipeline import FeatureMatrix, FeaturePipeline
from unfool.memory import require_memory, threads_that_fit

STAGE = "Features"
_PIECE_VALUES = 1 << 19
_COPIES_OF_FEATURES = 3  # in a fold: the table, its training rows, and those standardised


def measure(
    data: Dataset, sets: Sequence[FeatureSet], workers: Workers, adapt: Sequence[str] | None = None
) -> dict[FeatureSet, FeaturePipeline]:
    """With `adapt`, each subject is then standardised by their own rows."""
    found = tables(data, list(dict.fromkeys(sets)), workers)
    if adapt is not None:
        within = adaptation_groups(data, adapt)
        found = {chosen: standardised_within(X, *within) for chosen, X in found.items()}
    return {
        chosen: FeaturePipeline(chosen, FeatureMatrix(X), chosen.measured_axis(data)) for chosen, X in found.items()
    }


def tables(data: Measurements, sets: Sequence[FeatureSet], workers: Workers) -> dict[FeatureSet, np.ndarray]:
    """What each set measures, before any fitted step."""
    if data.on_disk and any(isinstance(chosen, Series) for chosen in sets):
        data = data.changed(X=np.asarray(data.X))
    if data.on_disk:
        return _from_files(data, sets, workers)
    parts: dict[FeatureSet, list[np.ndarray]] = {chosen: [] for chosen in sets}
    pieces = [(chosen, rows) for chosen in parts for rows in _shares(data, chosen)]
    for (chosen, _), values in zip(pieces, workers.here().map(STAGE, _measure, data, pieces), strict=True):
        parts[chosen].append(values)
    return {chosen: values[0] if len(values) == 1 else np.concatenate(values) for chosen, values in parts.items()}


def _from_files(data: Measurements, sets: Sequence[FeatureSet], workers: Workers) -> dict[FeatureSet, np.ndarray]:
    """Each recording is read once, by whichever worker measures it, unless an earlier run has left its features."""
    assert data.recorded is not None
    widths = [len(chosen.names(data.example)) for chosen in sets]
    remedy = "Choose fewer --features or --channels or a longer --window, or use a larger machine."
    require_memory(8 * _COPIES_OF_FEATURES * len(data) * sum(widths), f"A table of {sum(widths):,} features", remedy)
    found = {chosen: np.empty((len(data), width)) for chosen, width in zip(sets, widths, strict=True)}
    pieces, waiting = [], []
    for rows, own in data.X.by_recording():
        [recording], entries = own.recordings.values(), {}
        for chosen in sets:
            inputs = own.preparation, own.places, own.channels, data.window
            # A function's title does not tell whether its code has changed.
            cache = None if isinstance(chosen, Function) else data.recorded.cache
            entry = Entry.of(cache, recording, describe(chosen), *inputs)
            if (saved := entry.load()) is None:
                entries[chosen] = entry
            else:
                found[chosen][rows] = saved["values"]
        if entries:
            context = None if data.context is None else data.context[rows]
            about = {name: getattr(data, name) for name in ("kind", "rate", "columns", "window", "preparation")}
            pieces.append((Measurements(own, context=context, lines=rows, **about), list(entries)))
            waiting.append((rows, entries))
    largest = max(recording.size for recording in data.recorded.recordings)
    workers = replace(workers, n_jobs=threads_that_fit(effective_n_jobs(workers.n_jobs), COPIES_TO_PREPARE * largest))
    for (rows, entries), measured in zip(waiting, workers.each(STAGE, _of_file, None, pieces), strict=True):
        for chosen, entry in entries.items():
            found[chosen][rows] = measured[chosen]
            entry.save({"values": measured[chosen]})
    return found


def _of_file(_: None, piece: tuple[Measurements, list[FeatureSet]]) -> dict[FeatureSet, np.ndarray]:
    data, sets = piece
    return tables(data.changed(X=np.asarray(data.X)), sets, Workers())


def _shares(data: Measurements, chosen: FeatureSet) -> list[slice]:
    """Recordings are measured a share at a time. The shares depend on the data alone, and so does the rounding."""
    if data.kind not in SERIES_KINDS or isinstance(chosen, Raw | Series | Function):
        return [slice(None)]
    step = max(1, _PIECE_VALUES * len(data) // (len(data.columns) * int(data.lengths.sum())))
    return [slice(start, start + step) for start in range(0, len(data), step)]


def _measure(data: Measurements, piece: tuple[FeatureSet, slice]) -> np.ndarray:
    chosen, rows = piece
    return chosen.measure(data if rows == slice(None) else data.take(np.arange(len(data))[rows]))
