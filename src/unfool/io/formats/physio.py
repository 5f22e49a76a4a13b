"""The `_physio.tsv.gz` files of BIDS: columns without a header, which a JSON file describes."""

import json
from pathlib import Path

import numpy as np

from unfool.errors import InputError
from unfool.io import bids, size_limits
from unfool.io.channels import marker_names, pick_channels
from unfool.io.files import parsing, read_bytes
from unfool.io.options import Options
from unfool.io.recording import Recording


def read(path: Path, options: Options) -> Recording:
    """Where there is an events.tsv, the signal starts at its time 0."""
    import pyarrow as pa
    from pyarrow import csv

    if (sidecar := bids.sidecar(path, "physio.json")) is None:
        raise InputError(f"{path} needs the _physio.json file that names its columns and its rate. Put that beside it.")
    with parsing(sidecar, "a JSON file with SamplingFrequency, StartTime and Columns"):
        about = json.loads(read_bytes(sidecar))
        labels, rate = tuple(map(str, about["Columns"])), float(about["SamplingFrequency"])
        if not 0 < rate < np.inf:
            raise ValueError(f"the rate is {rate:g}")
        units = {name: str(about.get(name, {}).get("Units", "")) for name in labels}
        late = round(float(about.get("StartTime", 0)) * rate) if bids.sidecar(path, "events.tsv") else 0
    with parsing(path, f"a table of numbers with the {len(labels)} columns that {sidecar.name} names"):
        types = csv.ConvertOptions(column_types=dict.fromkeys(labels, pa.float64()))
        layout = csv.ReadOptions(column_names=labels), csv.ParseOptions(delimiter="\t")
        table = csv.read_csv(pa.BufferReader(read_bytes(path)), *layout, types)
        size_limits.require_room(path, 8 * len(labels) * (len(table) + max(0, late)), copies=3)
        values = np.array([column.to_numpy() for column in table.columns])
        if np.isinf(values).any():
            raise ValueError("some are infinite")
    notes = ["The signal was moved by its StartTime, so that it starts at the events' time 0."] if late else []
    values = np.pad(values[:, max(0, -late) :], ((0, 0), (max(0, late), 0)), constant_values=np.nan)
    if not values.size:
        raise InputError(f"{path} ends before the task starts. Check StartTime in {sidecar}.")
    columns = dict(zip(labels, values, strict=True))
    channels = pick_channels(path, labels, options, notes, columns.get)
    return Recording(
        path,
        "signal",
        np.array([columns[name] for name in channels]),
        channels,
        rate,
        units=tuple(units[name] for name in channels),
        notes=notes,
        markers={name: columns[name] for name in marker_names(labels, options, notes)},
    )
