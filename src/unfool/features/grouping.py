"""Features in groups that mean something to a reader: by channel, by measure, or by range."""

from collections import defaultdict
from collections.abc import Container, Sequence
from typing import Any

import numpy as np

from unfool.data.dataset import Measurements
from unfool.features.base import FeatureSet

Groups = dict[str, Any]  # from a name to an index into one row
_MOST_SINGLE, _RANGES, _SERIES_RANGES = 64, 24, 10


def feature_groups(data: Measurements, features: FeatureSet) -> dict[str, Groups]:
    """Ways to group the columns of `features(data)`. Where there are too many, neighbours are merged."""
    names = features.measured_names(data)
    if not data.is_signal or len(data.columns) == 1:
        return {"features": _few({name: [j] for j, name in enumerate(names)})} if len(names) > 1 else {}
    channels: dict[str, list[int]] = {channel: [] for channel in data.columns}
    measures = defaultdict(list)
    for j, name in enumerate(names):
        owners, measure = _parsed(name, channels)
        measures[measure].append(j)
        for owner in owners:
            channels[owner].append(j)
    single = {name: [j] for j, name in enumerate(names)} if len(names) <= _RANGES else measures
    views = {"channels": _few({name: own for name, own in channels.items() if own}), "features": _few(single)}
    return {view: groups for view, groups in views.items() if groups}


def series_groups(data: Measurements, X: np.ndarray) -> dict[str, Groups]:
    """The channels of (row, channel, sample) series; or of one channel, stretches if those line up."""
    if (n_channels := len(X[0])) > 1:
        return {"channels": ranges(data.columns, np.arange(n_channels), 2 * _SERIES_RANGES)}
    if X.dtype == object or data.kind == "rr" or data.window:
        return {}
    names = [f"sample {i}" for i in range(X.shape[2])] if data.is_signal else data.columns
    return {"stretches": {name: (0, at) for name, at in ranges(names, np.arange(X.shape[2]), _SERIES_RANGES).items()}}


def ranges(names: Sequence[str], positions: np.ndarray, most: int) -> Groups:
    """`positions` in up to `most` runs, each named by its first and last of `names`."""
    runs = np.array_split(positions, min(most, len(positions)))
    return {names[run[0]] + (f" to {names[run[-1]]}" if len(run) > 1 else ""): run for run in runs}


def _few(groups: dict[str, list[int]]) -> Groups:
    if len(groups) <= _MOST_SINGLE:
        return {name: np.array(columns) for name, columns in groups.items()}
    members = list(groups.values())
    runs = ranges(list(groups), np.arange(len(groups)), _RANGES)
    return {name: np.concatenate([members[i] for i in run]) for name, run in runs.items()}


def _parsed(name: str, channels: Container[str]) -> tuple[list[str], str]:
    """The channels and the measure in "CHANNEL measure" or "CHANNEL & CHANNEL measure"."""
    for cut in reversed([i for i, char in enumerate(name) if char == " "]):
        if name[:cut] in channels:
            rest = name[cut + 1 :]
            others, measure = _parsed(rest[2:], channels) if rest.startswith("& ") else ([], rest)
            return [name[:cut], *others], measure
    return [], name
