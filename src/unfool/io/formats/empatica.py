"""An Empatica E4's folder: a file for each sensor, which opens with its start time and its rate."""

from pathlib import Path

import numpy as np
import pandas as pd

from unfool.errors import InputError, listing
from unfool.io import heartbeats, size_limits
from unfool.io.channels import pick_channels
from unfool.io.devices import EMPATICA, EMPATICA_UNITS
from unfool.io.files import parsing, read_lines
from unfool.io.grid import Grid
from unfool.io.open_table import open_table
from unfool.io.options import Options
from unfool.io.recording import Event, Recording


def is_session(folder: Path) -> bool:
    return folder.is_dir() and len(_files(folder)) > 1


def read(folder: Path, options: Options) -> Recording:
    """On the clock of the sensor that starts first. Slower ones are interpolated, and are NaN where they are silent."""
    if options.kind == "rr" and (beats := folder / "IBI.csv").is_file():
        return heartbeats.intervals(Grid.of(open_table(beats, options), options), options)
    if not (files := _files(folder)):
        raise InputError(f"{folder} is a folder without Empatica's files, {listing(EMPATICA)}. List a file instead.")
    sensors = {name: _sensor(path, len(EMPATICA[name])) for name, path in files.items()}
    origin = min(start for start, *_ in sensors.values())
    owners = {channel: (name, j) for name in sensors for j, channel in enumerate(EMPATICA[name])}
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
    units, rates = tuple(EMPATICA_UNITS[owners[channel][0]] for channel in channels), tuple(own for _, own, _ in chosen)
    tags = _tags(folder / "tags.csv", origin) if options.epoch else ()
    return Recording(folder, "signal", values, channels, rate, units=units, events=tags, notes=notes, rates=rates)


def _tags(path: Path, origin: float) -> tuple[Event, ...]:
    """When the button was pressed."""
    if not path.is_file() or not path.stat().st_size:
        return ()
    with parsing(path, "Empatica's tags: one time a line"):
        times = [_unix_time(line) - origin for line in read_lines(path, None, []) if line]
    return tuple((time, time, "tag") for time in times)


def _unix_time(cell: str) -> float:
    """Later exports write the date instead."""
    return pd.Timestamp(cell).timestamp() if ":" in cell else float(cell)


def _files(folder: Path) -> dict[str, Path]:
    return {name: path for name in EMPATICA if (path := folder / f"{name}.csv").is_file()}


def _sensor(path: Path, width: int) -> tuple[float, float, np.ndarray]:
    """Its start as a Unix time, its rate, and (channel, sample) values."""
    from pyarrow import csv

    with parsing(path, "an Empatica file: a line with the start time, one with the rate, and then samples"):
        with path.open(encoding="utf-8-sig") as file:
            start = _unix_time(file.readline(200).partition(",")[0].strip())
        table = csv.read_csv(path, csv.ReadOptions(skip_rows=1, autogenerate_column_names=True))
        values = np.array([column.to_numpy().astype(float) for column in table.columns])
        if values.shape[1] < 2 or len(values) != width or not 0 < start < np.inf or np.isinf(values).any():
            raise ValueError(f"it should hold {width} columns of numbers")
        if not values[0, 0] > 0:
            raise ValueError("its rate is not positive")
    return start, float(values[0, 0]), values[:, 1:]
