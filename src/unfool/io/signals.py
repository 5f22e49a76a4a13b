"""Signals and spectra from columns of samples."""

from collections.abc import Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from unfool.data.notes import ColumnsLeftOut
from unfool.errors import InputError, count, listing
from unfool.io import names
from unfool.io.grid import Grid
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.text.cells import is_monotonic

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


def pick_channels(path: Path, present: tuple[str, ...], options: Options, notes: list[str]) -> tuple[str, ...]:
    """Those asked for, or those that a model needs, or else all but markers and identifiers."""
    if options.channels:
        return tuple(names.choose_all(path, present, options.channels, "channel"))
    if options.columns and all(found := [names.find(present, name) for name in options.columns]):
        return tuple(map(str, found))
    roles = (options.label, options.subject, options.recording, options.events, *names.as_list(options.ignore, present))
    chosen, left_out = _measured(present, roles)
    if not chosen:
        raise InputError(f"{path} has no channel to read ({listing(present) or 'none at all'}). Check --channels.")
    if left_out:
        notes.append(
            ColumnsLeftOut(f"These are markers or identifiers, not channels, unless --channels names them: {left_out}.")
        )
    return chosen


def marker_names(present: Sequence[str], options: Options) -> list[str]:
    """The channels that may hold the events, if any are wanted."""
    if named := options.events and names.find(present, options.events):
        return [named]
    return [name for name in present if names.says(names.MARKER, name)] if options.epoch else []


@lru_cache(maxsize=64)
def _measured(present: tuple[str, ...], roles: Sequence[object]) -> tuple[tuple[str, ...], str]:
    given = {names.find(present, str(role)) for role in roles if role is not None}
    chosen = tuple(
        name
        for name in present
        if name not in given and not names.says(names.MARKER, name) and not names.says(names.IDENTIFIER, name)
    )
    return chosen, listing(name for name in present if name not in chosen and name not in given)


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
