"""Signals and spectra from columns of samples."""

from pathlib import Path

import numpy as np

from unfool.data.missing_codes import without_codes
from unfool.errors import InputError, listing
from unfool.io import names, sampling
from unfool.io.channels import channels_among, marker_names
from unfool.io.grid import Grid
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.text.cells import is_monotonic


def signal(grid: Grid, options: Options) -> Recording:
    notes = list(grid.notes)
    grid, clocks = sampling.by_the_clock(sampling.on_one_clock(grid, notes), notes)
    others = tuple(name for name in grid.names if name not in clocks) if clocks else grid.names
    if grid.named and others[:1] == (names.unnamed(0),) and is_monotonic(grid.values[0]):
        others = others[1:]
    if grid.aside:
        asked = {names.find(others, name) for name in (*names.as_list(options.channels), *options.columns)}
        unasked = [name for name in others if name in grid.aside and name not in asked]
        others = tuple(name for name in others if name not in unasked)
        notes += [f"The device's own columns are not channels: {listing(unasked)}."] * bool(unasked)
    roles = grid.roles(clocks)
    chosen = channels_among(grid.path, others, options, notes, lambda own: {n: roles[n] for n in own if n in roles})
    values = grid.values if chosen == grid.names else grid.values[[grid.names.index(name) for name in chosen]]
    samples, said = without_codes(values.T, chosen, short=False)
    values, notes = samples.T, notes + said
    # Where values alone left a column out, names let a model find the same ones in files that look less plain.
    named = grid.named or options.channels or chosen == options.columns or len(chosen) < len(others)
    recording = Recording(grid.path, "signal", values, chosen if named else (), notes=notes, sorts=grid.sorts)
    if grid.units:
        recording.units = tuple(grid.units.get(name, "") for name in chosen)
    if options.epoch or options.events:
        marked = marker_names((*grid.names, *grid.texts), options, roles={**roles, **grid.aside})
        recording.markers = {name: grid.texts[name] if name in grid.texts else grid.column(name) for name in marked}
    unused = {name: role for name, role in roles.items() if name not in chosen}
    sampling.set_times(recording, grid, clocks, unused, options.rate)
    return recording


def spectrum(path: Path, axis: np.ndarray, values: np.ndarray, notes: list[str], unit: str = "") -> Recording:
    if len(axis) < 2 or not is_monotonic(axis):
        raise InputError(f"The wavelengths in {path} neither rise nor fall throughout. Give one spectrum a file.")
    points, said = without_codes(values[:, None])  # Before any interpolation can spread them.
    return Recording(path, "spectra", points[:, 0], tuple(f"{x:.10g}" for x in axis), units=(unit,), notes=notes + said)


def spectrum_in(grid: Grid) -> Recording:
    if len(grid.names) == 1:
        return Recording(grid.path, "spectra", grid.values[0], notes=grid.notes)
    if len(grid.names) > 2:
        raise InputError(
            f"{grid.path} has {len(grid.names)} columns of numbers. A spectrum has two: wavelength and value. "
            "Leave the others out with --ignore."
        )
    return spectrum(grid.path, grid.values[0], grid.values[1], grid.notes)
