"""The stage of the features that takes each row by itself, on every core."""

from collections.abc import Sequence

import numpy as np

from unfool.data.dataset import SERIES_KINDS, Dataset
from unfool.evaluation.levels import adaptation_groups
from unfool.evaluation.parallel.workers import Workers
from unfool.features.adaptation import standardised_within
from unfool.features.base import FeatureSet, Raw, Series
from unfool.features.pipeline import FeatureMatrix, FeaturePipeline

_PIECE_VALUES = 1 << 19


def measure(
    data: Dataset, sets: Sequence[FeatureSet], workers: Workers, adapt: Sequence[str] | None = None
) -> dict[FeatureSet, FeaturePipeline]:
    """With `adapt`, each subject is then standardised by their own rows."""
    parts: dict[FeatureSet, list[np.ndarray]] = {chosen: [] for chosen in sets}
    pieces = [(chosen, rows) for chosen in parts for rows in _shares(data, chosen)]
    for (chosen, _), values in zip(pieces, workers.here().map("Features", _measure, data, pieces), strict=True):
        parts[chosen].append(values)
    tables = {chosen: values[0] if len(values) == 1 else np.concatenate(values) for chosen, values in parts.items()}
    if adapt is not None:
        within = adaptation_groups(data, adapt)
        tables = {chosen: standardised_within(X, *within) for chosen, X in tables.items()}
    return {chosen: FeaturePipeline(chosen, FeatureMatrix(X)) for chosen, X in tables.items()}


def _shares(data: Dataset, chosen: FeatureSet) -> list[slice]:
    """Recordings are measured a share at a time. The shares depend on the data alone, and so does the rounding."""
    if data.kind not in SERIES_KINDS or isinstance(chosen, Raw | Series):
        return [slice(None)]
    step = max(1, _PIECE_VALUES * len(data) // sum(row.size for row in data.X))
    return [slice(start, start + step) for start in range(0, len(data), step)]


def _measure(data: Dataset, piece: tuple[FeatureSet, slice]) -> np.ndarray:
    chosen, rows = piece
    return chosen.measure(data if rows == slice(None) else data.take(np.arange(len(data))[rows]))
