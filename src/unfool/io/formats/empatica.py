"""An Empatica E4's folder: a file for each sensor, which opens with its start time and its rate."""

from pathlib import Path

import numpy as np

from unfool.errors import InputError, listing
from unfool.io import size_limits
from unfool.io.files import parsing
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.signals import pick_channels

_SENSORS = {"ACC": ("ACC x", "ACC y", "ACC z"), "BVP": ("BVP",), "EDA": ("EDA",), "HR": ("HR",), "TEMP": ("TEMP",)}
_UNITS = {"ACC": "g/64", "BVP": "", "EDA": "uS", "HR": "bpm", "TEMP": "degC"}


def is_session(folder: Path) -> bool:
    return folder.is_dir() and len(_files(folder)) > 1


def read(folder: Path, options: Options) -> Recording:
    """On the clock of the sensor that starts first. Slower ones are interpolated, and are NaN where they are silent."""
    if not (files := _files(folder)):
        raise InputError(f"{folder} is a folder without Empatica's files, {listing(_SENSORS)}. List a file instead.")
    sensors = {name: _sensor(path, len(_SENSORS[name])) for name, path in files.items()}
    origin = min(start for start, *_ in sensors.values())
    owners = {channel: (name, j) for name in sensors for j, channel in enumerate(_SENSORS[name])}
    notes: list[str] = []
    channels = pick_channels(folder, tuple(owners), options, notes)
    chosen = [(*sensors[name][:2], sensors[name][2][j]) for name, j in map(owners.__getitem__, channels)]
    rate = max(own for _, own, _ in chosen)
    n = round(rate * max(start - origin + len(x) / own for start, own, x in chosen))
    size_limits.require_room(folder, 8 * n * len(chosen), copies=2)
    values = np.empty((len(chosen), n))
    for line, (start, own, x) in zip(values, chosen, strict=True):
        # The last sample stands for its whole step.
        line[:] = np.interp(
            (np.arange(n) / rate - (start - origin)) * own, np.arange(len(x) + 1), np.append(x, x[-1]), np.nan, np.nan
        )
    units, rates = tuple(_UNITS[owners[channel][0]] for channel in channels), tuple(own for _, own, _ in chosen)
    return Recording(folder, "signal", values, channels, rate, units=units, notes=notes, rates=rates)


def _files(folder: Path) -> dict[str, Path]:
    return {name: path for name in _SENSORS if (path := folder / f"{name}.csv").is_file()}


def _sensor(path: Path, width: int) -> tuple[float, float, np.ndarray]:
    """Its start as a Unix time, its rate, and (channel, sample) values."""
    from pyarrow import csv

    with parsing(path, "an Empatica file: a line with the start time, one with the rate, and then samples"):
        table = csv.read_csv(path, csv.ReadOptions(autogenerate_column_names=True))
        values = np.array([column.to_numpy().astype(float) for column in table.columns])
        if (
            values.shape[1] < 3
            or len(values) != width
            or not (values[0, 0] > 0 < values[0, 1])
            or np.isinf(values).any()
        ):
            raise ValueError(f"it should hold {width} columns of numbers")
    return float(values[0, 0]), float(values[0, 1]), values[:, 2:]
