"""Giving a grid's samples their places in time: which column is the clock, the rate, the gaps and slow channels."""

from collections.abc import Mapping
from dataclasses import replace
from functools import lru_cache
from math import isnan

import numpy as np

from unfool.errors import InputError, count, listing
from unfool.io import bookkeeping, clock, names, stamps
from unfool.io.bookkeeping import unix_unit
from unfool.io.clock import Timing
from unfool.io.grid import Grid
from unfool.io.recording import Recording
from unfool.signal.filters import same_rate

_LONGEST_HOLE = 2.5  # of a slow channel's own steps


def named_clocks(grid: Grid) -> list[str]:
    """The columns that say that they tell the time: by name, by unit, or by being dates or Unix times."""
    clocks = grid.clocks()
    # It may be a temperature.
    if "T" in clocks and not _named_unit(grid, "T") and not bookkeeping.role_of(grid.column("T")):
        clocks.remove("T")
    if grid.units:
        clocks += [
            name for name in grid.names[:1] if name not in clocks and stamps.named_unit(grid.units.get(name, ""))
        ]
    if len(grid.names) > 1 and max(first := grid.values[:, 0].tolist()) > 1e9:
        unix = (name for name, time in zip(grid.names, first, strict=True) if unix_unit(time))
        clocks += [name for name in unix if name not in clocks and bookkeeping.may_be(name)]
    return clocks


def order_by(times: np.ndarray, name: str) -> np.ndarray | None:
    """As `clock.in_order`, where lines without a time go last."""
    if (times[1:] >= times[:-1]).all():
        return None
    if (absent := np.isnan(times)).any():
        order = None if absent.all() else order_by(times[~absent], name)
        return None if order is None else np.append(np.flatnonzero(~absent)[order], np.flatnonzero(absent))
    order = clock.in_order(times := clock.unwrapped(times))
    if order is None and names.says(names.ONLY_CLOCK, name) and not clock.runs_forward(times):
        # Two runs of one clock have the same times, and shuffled lines do not.
        return np.argsort(times, kind="stable") if len(np.unique(times)) == len(times) else None
    return order


def on_one_clock(grid: Grid, notes: list[str]) -> Grid:
    """Where each sensor has a column of times before it, the slower ones end early. They go onto the fastest's."""
    values, n = grid.values, grid.values.shape[1]
    if len(values) < 4 or n < 2 or all(abs(last) > 0 for last in values[:, -1].tolist()):
        return grid
    lengths = np.where((rises := np.diff(values) > 0).all(axis=1), n, rises.argmin(axis=1) + 1)
    clocks = [
        j
        for j, (name, x, length) in enumerate(zip(grid.names, values, lengths, strict=True))
        if not np.nan_to_num(x[length:]).any()
        and bookkeeping.may_be(name)
        and bookkeeping.role_of(x[:length]) in (bookkeeping.CLOCK, bookkeeping.COUNTER)
    ]
    if clocks[:1] != [0] or len(set(lengths[clocks])) < 2:
        return grid
    main, kept = max(clocks, key=lambda j: lengths[j]), [j for j in range(len(values)) if j not in clocks]
    times, own = values[main, : lengths[main]], np.take(clocks, np.searchsorted(clocks, kept) - 1)
    moved = [
        np.interp(times, values[at, : lengths[at]], values[j, : lengths[at]], np.nan, np.nan)
        for j, at in zip(kept, own, strict=True)
    ]
    notes.append(f"Each sensor has its own column of times, and was interpolated to those of {grid.names[main]!r}.")
    called = tuple(grid.names[j] for j in (main, *kept))
    return replace(grid.take(np.arange(len(times))), names=called, values=np.array([times, *moved]))


def by_the_clock(grid: Grid, notes: list[str]) -> tuple[Grid, list[str]]:
    """The grid in order of time, and the columns that tell it. The best of them is first, and has the whole time."""
    if _has_fields(grid.names) and (fields := stamps.from_fields(dict(zip(grid.names, grid.values, strict=True)))):
        clocks = list(dict.fromkeys([*fields[1], *grid.dated]))
        grid = _in_seconds(grid, clocks[0], fields[0])
        notes.append(f"The time was put together from {listing(fields[1])}.")
        return _sorted(grid, clocks[0], notes), clocks
    if not (clocks := named_clocks(grid)):
        return (_sorted(grid, grid.names[0], notes) if _has_newest_first(grid) else grid), clocks
    for name in clocks:
        if part := _fraction_of(grid, name):
            notes.append(f"The time was put together from {listing([name, part[0]])}.")
            others = [other for other in clocks if other not in (name, part[0])]
            return _sorted(_in_seconds(grid, name, part[1]), name, notes), [name, part[0], *others]
    if len(clocks) > 1:
        clocks.sort(key=lambda name: _merit(grid, name), reverse=True)
    grid = _sorted(grid, clocks[0], notes)
    return grid, [
        name
        for name in clocks
        if name in grid.dated or names.says(names.ONLY_CLOCK, name) or clock.runs_forward(grid.column(name))
    ]


def set_times(
    recording: Recording, grid: Grid, clocks: list[str], roles: Mapping[str, str], rate: float | None
) -> None:
    """Take the rate and the gaps from `clocks`, or from the columns that have `roles`. `rate` is the user's."""
    recording.rate = grid.rate
    if clocks or roles:
        counters = [name for name, role in roles.items() if role == bookkeeping.COUNTER]
        # Row numbers skip where rows were filtered out, and say nothing about the device.
        losses = (clock.lost_samples(grid.column(name)) for name in counters if not names.says(names.IDENTIFIER, name))
        lost = next((one for one in losses if one is not None), None)
        others = [name for name, role in roles.items() if role == bookkeeping.CLOCK or _named_unit(grid, name)]
        if name := next((name for name in (*clocks, *others) if roles.get(name) != bookkeeping.TRIGGER), None):
            recording.notes.append(f"The column {name!r} is the time, not a channel.")
            _follow_stamps(recording, grid, name, name in clocks, lost, rate)
        elif lost is not None:
            _follow(recording, clock.counted(lost), 1 / (grid.rate or rate or np.nan))
    if isnan(recording.values.sum()):
        _fill_slow_channels(recording, recording.rate or rate)


@lru_cache(maxsize=64)
def _has_fields(columns: tuple[str, ...]) -> bool:
    return any(names.words(name) in ("min", "minute", "minutes") for name in columns)


def _has_newest_first(grid: Grid) -> bool:
    head = grid.values[0, :8].tolist()
    falls = len(grid.names) > 1 and head[0] > head[-1] and head == sorted(head, reverse=True)
    return falls and grid.roles().get(grid.names[0]) == bookkeeping.CLOCK


def _in_seconds(grid: Grid, name: str, times: np.ndarray) -> Grid:
    values = grid.values.copy()
    values[grid.names.index(name)] = times
    return replace(grid, values=values, dated=(name, *grid.dated))


def _sorted(grid: Grid, name: str, notes: list[str]) -> Grid:
    if (order := order_by(grid.column(name), name)) is None:
        return grid
    notes.append("The lines were put in order of time.")
    return grid.take(order)


def _fraction_of(grid: Grid, name: str) -> tuple[str, np.ndarray] | None:
    """The column beside a clock of whole seconds that has their fractions, and the two together."""
    seconds, at = grid.column(name), grid.names.index(name)
    if len(set(seconds[:4].tolist())) == 4 or (seconds % 1).any():
        return None
    for j in (j for j in (at + 1, at - 1, at + 2) if 0 <= j < len(grid.names)):
        if (times := stamps.with_fraction(seconds, grid.values[j])) is not None:
            return grid.names[j], times
    return None


def _named_unit(grid: Grid, name: str) -> float | None:
    return 1.0 if name in grid.dated else stamps.named_unit(grid.units.get(name, ""), name)


def _merit(grid: Grid, name: str) -> tuple[bool, bool, float]:
    """A device's own clock steps evenly, and that of the phone or computer does not."""
    times = grid.column(name)
    steps = np.abs(np.diff(times))
    if not (steps > 0).any():
        return False, False, 0
    usual, has_unit = np.median(steps[steps > 0]), bool(_named_unit(grid, name) or unix_unit(times[0]))
    runs = clock.runs_forward(times) or clock.in_order(times) is not None
    return runs, has_unit, round(float(np.mean(np.abs(steps / usual - 1) < 0.05)), 2)


def _stamps(grid: Grid, name: str) -> np.ndarray:
    """A packet may have a stamp on its first line only."""
    times = grid.column(name)
    if not (absent := np.isnan(times)).any():
        return clock.unwrapped(times)
    if len(at := np.flatnonzero(~absent)) < 2 or np.median(np.diff(at)) < 2:
        raise InputError(f"{grid.path} has no time at sample {absent.argmax() + 1}. Fill in {name!r}.")
    known = clock.unwrapped(times[at])
    latest = (np.cumsum(~absent) - 1).clip(0)
    return known[latest] + (np.arange(len(times)) - at[latest]) * np.median(np.diff(known) / np.diff(at))


def _follow_stamps(
    recording: Recording, grid: Grid, name: str, is_named: bool, lost: np.ndarray | None, rate: float | None
) -> None:
    """A rate that the user or the file states is taken unless the stamps contradict it. It also tells their unit."""
    times = _stamps(grid, name)
    unit = _named_unit(grid, name) or unix_unit(times[0])
    if (found := clock.timing(times, unit, lost)) is None:
        return
    stated = [one for one in (rate, grid.rate) if one]
    if unit is None and grid.named and (is_named or not stated):
        unit = stamps.guessed_unit(times, found.step)
        # Fractions suggest seconds, but may be those of a smaller unit.
        unit = next((small for small in (1e-3, 1e-6) for one in stated if found.allows(1 / one / small)), unit)
    if unit is None:
        recording.step = found.step if is_named else None
        _follow(recording, found, 1 / (found.step * (grid.rate or rate or np.nan)))
        return
    for one in (*stated, *filter(None, [grid.expected_rate])):
        step = 1 / (one * unit)
        agreed = found if found.allows(step) else clock.timing(times, unit, lost, step)
        if agreed and agreed.allows(step):
            found, recording.rate = agreed, one
            break
    else:
        recording.rate = found.rate(unit)
    if grid.rate and not same_rate(grid.rate, recording.rate):
        recording.notes.append(f"The header says {grid.rate:g} Hz, and the time stamps show {recording.rate:g} Hz.")
    _follow(recording, found, unit)


def _follow(recording: Recording, found: Timing, unit: float) -> None:
    found = found.bridged(recording.values.shape[1])
    if (places := found.places) is not None:
        index = np.arange(recording.values.shape[1])
        recording.values = np.array([np.interp(places, index, x) for x in recording.values])
        recording.markers = {name: _moved(marks, places) for name, marks in recording.markers.items()}
        recording.notes.append(
            "The samples are unevenly spaced in time, or often lost, and were interpolated to even steps."
        )
    recording.breaks = tuple(zip(found.firsts.tolist(), (found.onsets * unit).tolist(), strict=True))
    if recording.breaks:
        recording.notes.append(f"The signal was split at {count(len(recording.breaks), 'gap')} in time.")


def _moved(marks: np.ndarray, places: np.ndarray) -> np.ndarray:
    """The nearest mark at each place, where none that lasts a single sample is passed over."""
    moved = marks[places.round().astype(int)]
    at = np.flatnonzero((marks == marks) & (marks != 0) & (marks.astype(object) != ""))
    moved[np.searchsorted(places, at - 0.5).clip(max=len(places) - 1)] = marks[at]
    return moved


def _fill_slow_channels(recording: Recording, rate: float | None) -> None:
    """A slower sensor leaves its cell empty on most lines. Where it pauses for longer, the samples stay missing."""
    values, every = recording.values.copy(), np.ones(len(recording.values))
    for j, x in enumerate(values):
        at = np.flatnonzero(~np.isnan(x))
        if len(at) < 3 or len(at) > 0.6 * len(x) or (usual := np.median(apart := np.diff(at))) < 2:
            continue
        every[j] = apart[apart <= _LONGEST_HOLE * usual].mean()
        for part in np.split(x, [first for first, _ in recording.breaks]):
            if len(own := np.flatnonzero(~np.isnan(part))):
                holes = np.diff(own, prepend=0, append=len(part))
                near = np.repeat(holes <= _LONGEST_HOLE * usual, holes)
                part[near] = np.interp(np.flatnonzero(near), own, part[own])
    if (every > 1).any():
        called = recording.channels or [names.unnamed(j) for j in range(len(values))]
        recording.values = values
        recording.rates = tuple(float(f"{rate / n:.4g}") for n in every) if rate else ()
        slow = listing(name for name, n in zip(called, every, strict=True) if n > 1)
        recording.notes.append(f"These channels are slower than the lines, and were interpolated: {slow}.")
