"""One row a line: a table of features, a spectrum, or a whole series."""

import re
from collections.abc import Sequence

import numpy as np

from unfool.data import units
from unfool.data.categories import Features
from unfool.data.dataset import Measurements
from unfool.data.missing_codes import CODED, without_codes
from unfool.data.notes import ColumnsLeftOut
from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io import names, size_limits
from unfool.io.grid import Grid
from unfool.io.layouts import Laid
from unfool.io.layouts.features import find_features, match_features
from unfool.io.layouts.together import together
from unfool.io.open_recording import from_grid
from unfool.io.options import BEAT_KINDS, Options
from unfool.io.roles import Roles
from unfool.io.source import Source
from unfool.io.text import cells

FEWEST_WAVELENGTHS = 8


def lay_table(source: Source, roles: Roles, options: Options) -> Laid:
    table, kind = source.table, options.kind
    free = [name for name in table.names if name not in roles.aside]
    size_limits.require_room(table.path, 8 * len(table) * len(free), copies=3)
    table.require_single(name for name in table.repeated.values() if cells.axis_value(name) is not None)
    axis = axis_columns(free) if kind != "table" else []
    if options.columns and kind in (None, "table", "spectra"):
        features, used = _as_in_training(table, free, options)
    elif chosen := names.choose_all(table.path, table.names, options.channels):
        features, used = _numbers(table, [name for name in chosen if name not in roles.aside])
    elif source.features:
        features, used = _numbers(table, [name for name in source.features if name not in roles.aside])
    elif axis and (kind or _are_wavelengths(axis, free)):
        features, used = _along_axis(table, axis, free)
        if kind is None:
            kind = "spectra"
            table.notes.append("Numeric headers were taken as wavelengths. --kind table reads them as plain columns.")
    else:
        features, used = find_features(table, free, roles)
        if kind not in (None, "table"):
            features, used = _numbers(table, [name for name in used if name in features])
    if not features:
        raise InputError(
            f"{table.path} has no column of features. Its columns are {listing(table.names)}. Check --ignore, or "
            "call the column `file` if it lists recordings."
        )
    table.require_single(table.repeated[name] for name in used if name in table.repeated)
    X = table.matrix(list(features.values()))
    if kind in ("signal", *BEAT_KINDS):
        if not source.features:
            table.notes.append("Each line was read as one series. --layout long reads one sample a line.")
        return Laid(series_rows(table, list(X[:, None]), options), used)
    # The columns of spectra share a unit, and are judged as one.
    values, said = without_codes(X.reshape(-1, 1)) if kind == "spectra" else without_codes(X, list(features))
    table.notes += said
    rows = Measurements(values.reshape(X.shape), kind=kind or "table", columns=tuple(features), rate=options.rate)
    if rows.kind == "table" and table.units:
        declared = [table.units.get(name, "").strip("[]() ") for name in features]
        rows = rows.changed(unit=units.written(rows.columns, declared))
    if options.labelled or not said:
        return Laid(rows, used)
    columns, coded = np.array(rows.columns), np.isnan(rows.X) & ~np.isnan(X)
    return Laid(rows, used, extra={CODED: np.fromiter((tuple(columns[row].tolist()) for row in coded), dtype=object)})


def series_rows(table: Table, series: list[np.ndarray], options: Options) -> Measurements:
    """One row per (channels, samples) array, without the NaN that pads it to the length of the longest."""
    trimmed, series = [], series if options.kind in BEAT_KINDS else _without_codes(series, table.notes)
    for row, one in enumerate(series):
        if not len(known := np.flatnonzero(~np.isnan(one).all(axis=0))) and options.labelled:
            raise InputError(f"{table.place(row)} has no values. Fill it in, or delete the row.")
        if len(one) != len(series[0]):
            raise InputError(
                f"{table.place(row)} has {count(len(one), 'channel')}, and the first row has {len(series[0])}. "
                "Give every row the same channels."
            )
        trimmed.append(one[:, : known[-1] + 1] if len(known) else one)
    if n_padded := sum(a.shape != b.shape for a, b in zip(series, trimmed, strict=True)):
        table.notes.append(f"Missing values at the end of {count(n_padded, 'row')} were taken as padding, and cut off.")
    channels = tuple(f"channel{j + 1}" for j in range(len(series[0])))
    if options.kind in BEAT_KINDS:
        recordings = [from_grid(Grid(table.path, channels, one), options) for one in trimmed]
        return together(recordings, [recording.values for recording in recordings], options, table.notes)
    if options.kind in ("table", "spectra"):
        if len({one.shape for one in series}) > 1:
            raise InputError(
                f"The series in {table.path} differ in length, so they are no {options.kind}. Drop --kind."
            )
        return Measurements(np.reshape(series, (len(series), -1)), kind=options.kind)
    rows = Measurements(trimmed, kind="signal", rate=options.rate)
    if len(channels) > 1 and options.channels:
        return rows.select(names.choose_all(table.path, channels, options.channels, "channel"))
    return rows


def _without_codes(series: list[np.ndarray], notes: list[str]) -> list[np.ndarray]:
    """Each channel is judged over all rows."""
    if len({len(one) for one in series}) > 1:
        return series
    samples, said = without_codes(np.concatenate(series, axis=1).T, short=False)
    notes += said
    return np.split(samples.T, np.cumsum([one.shape[1] for one in series[:-1]]), axis=1) if said else series


def axis_columns(columns: Sequence[str]) -> list[str]:
    axis = [name for name in columns if cells.axis_value(name) is not None]
    return axis if len(axis) > max(1, len(columns) // 2) or len(axis) >= FEWEST_WAVELENGTHS else []


def _are_wavelengths(axis: list[str], free: list[str]) -> bool:
    """Not so the 0, 1, 2 or 1, 2, 3 of columns that were merely numbered."""
    values = np.array([cells.axis_value(name) for name in axis])
    numbered = values[0] in (0, 1) and (np.diff(values) == 1).all()
    return len(axis) >= FEWEST_WAVELENGTHS and len(axis) > len(free) / 2 and cells.is_monotonic(values) and not numbered


def _along_axis(table: Table, axis: list[str], free: list[str]) -> tuple[Features, list[str]]:
    on_axis = set(axis)
    if others := [name for name in free if name not in on_axis]:
        table.notes.append(ColumnsLeftOut(f"Not a feature, being off the axis of numeric headers: {listing(others)}."))
    bare = [re.sub(r" ?(nm|cm-1|1/cm)$", "", name).replace(",", ".") for name in axis]
    if len(set(bare)) < len(bare):
        raise InputError(f"{table.path} has a wavelength twice in its header. Give each column its own.")
    return dict(zip(bare, map(table.numbers, axis), strict=True)), axis


def _as_in_training(table: Table, free: list[str], options: Options) -> tuple[Features, list[str]]:
    """By position only where names cannot help, and the file has just the model's number of columns."""
    wanted = options.columns
    nameless = all(re.fullmatch(r"(column |x)[0-9]+", name) for name in wanted)
    by_name = all(name.partition("=")[0] in table.columns for name in wanted)
    if not by_name and len(free) == len(wanted) and nameless and (not table.named or "x1" in wanted):
        table.notes.append("Columns were matched to the model's by position.")
        return dict(zip(wanted, map(table.numbers, free), strict=True)), free
    # All of a test set's categories may be new, as its cages should be.
    return match_features(table, wanted, most_new=None if options.labelled else 0)


def _numbers(table: Table, columns: list[str]) -> tuple[Features, list[str]]:
    return {name: table.numbers(name) for name in columns}, columns
