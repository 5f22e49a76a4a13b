"""Signals and spectra from columns of samples."""

from pathlib import Path

import numpy as np

from unfool.errors import InputError, count
from unfool.io import names
from unfool.io.channels import marker_names, pick_channels
from unfool.io.grid import Grid
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.text.cells import is_monotonic

__all__ = ["marker_names", "pick_channels", "signal", "spectrum", "spectrum_in"]

_SECONDS = {"s": 1.0, "sec": 1.0, "secs": 1.0, "seconds": 1.0, "us": 1e-6, "ns": 1e-9}
_SECONDS |= dict.fromkeys(("ms", "msec", "millis", "milliseconds"), 1e-3)
# Wearables stamp their samples unevenly, so only a pause this many steps long counts as a gap.
_GAP_STEPS = 5


def signal(grid: Grid, options: Options) -> Recording:
    clocks = [name for name in grid.clocks() if name in grid.dated or _runs_forward(grid.column(name))]
    others = tuple(name for name in grid.names if name not in clocks) if clocks else grid.names
    if grid.named and others[:1] == (names.unnamed(0),) and is_monotonic(grid.values[0]):
        others = others[1:]
    notes = list(grid.notes)
    chosen = pick_channels(grid.path, others, options, notes)
    values = grid.values if chosen == grid.names else grid.values[[grid.names.index(name) for name in chosen]]
    recording = Recording(
        grid.path,
        "signal",
        values,
        chosen if grid.named or options.channels or chosen == options.columns else (),
        notes=notes,
    )
    marked = marker_names((*grid.names, *grid.texts), options)
    recording.markers = {name: grid.texts[name] if name in grid.texts else grid.column(name) for name in marked}
    if clocks:
        notes.append(f"The column {clocks[0]!r} is the time, not a channel.")
        _set_times(recording, grid, clocks[0], options.rate)
    return recording


def spectrum(path: Path, axis: np.ndarray, values: np.ndarray, notes: list[str], unit: str = "") -> Recording:
    if len(axis) < 2 or not is_monotonic(axis):
        raise InputError(f"The wavelengths in {path} neither rise nor fall throughout. Give one spectrum a file.")
    return Recording(path, "spectra", values, tuple(f"{x:.10g}" for x in axis), units=(unit,), notes=notes)


def spectrum_in(grid: Grid) -> Recording:
    if len(grid.names) == 1:
        return Recording(grid.path, "spectra", grid.values[0], notes=grid.notes)
    if len(grid.names) > 2:
        raise InputError(
            f"{grid.path} has {len(grid.names)} columns of numbers. A spectrum has two: wavelength and value. "
            "Leave the others out with --ignore."
        )
    return spectrum(grid.path, grid.values[0], grid.values[1], grid.notes)


def _runs_forward(times: np.ndarray) -> bool:
    return bool(np.count_nonzero(times[1:] < times[:-1]) <= 0.1 * len(times))


def _set_times(recording: Recording, grid: Grid, clock: str, rate: float | None) -> None:
    """Take the rate and the gaps from a column of times. The user's `rate` tells an otherwise unknown unit."""
    times = grid.column(clock)
    if np.isnan(times).any():
        raise InputError(f"{grid.path} has no time at sample {np.isnan(times).argmax() + 1}. Fill in {clock!r}.")
    steps = np.diff(times)
    if not (forward := steps[steps > 0]).size:
        return
    # Samples that arrive in packets share a stamp, or nearly so: the step between packets is then the usual one.
    usual = max(np.median(forward), np.quantile(forward, 0.9) / 2)
    exact = np.mean(np.abs(steps / usual - 1) < 0.05) > 0.9
    gaps = (steps > (1.5 if exact else _GAP_STEPS) * usual) | (steps < 0)
    step = float(steps[~gaps].mean())
    unit = 1.0 if clock in grid.dated else _unit(clock, times, step) if grid.named else None
    if unit is None:
        recording.step, unit = step, 1 / (step * rate) if rate else np.nan
    else:
        recording.rate = float(f"{1 / (step * unit):.4g}")
    recording.breaks = tuple((int(i), (times[i] - times[0]) * unit) for i in np.flatnonzero(gaps) + 1)
    if recording.breaks:
        recording.notes.append(f"The signal was split at {count(len(recording.breaks), 'gap')} in time.")


def _unit(clock: str, times: np.ndarray, step: float) -> float | None:
    """The seconds in one unit of a clock: from its name, from its size as a Unix time, or from its fractions."""
    if unit := _SECONDS.get(names.words(clock).split()[-1]):
        return unit
    for unit in (1.0, 1e-3, 1e-6, 1e-9):
        if 1e9 < times[0] * unit < 4e9:
            return unit
    return 1.0 if step < 0.5 and (times % 1).any() else None
