"""Beat intervals from columns of intervals, time stamps or peak positions."""

from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from unfool.data import beats
from unfool.data.numerals import is_number
from unfool.errors import InputError, listing
from unfool.io import names
from unfool.io.grid import Grid
from unfool.io.options import Options
from unfool.io.recording import Recording

_EXACT_MS = 5
_SHORTEST_GAP_MS = 100
_LOOK_AHEAD = 10
_YEAR_MS = 3.2e10


def names_intervals(grid: Grid) -> list[str]:
    return [name for name in grid.names if names.says(names.INTERVALS, name)] if grid.named else []


def intervals(grid: Grid, options: Options) -> Recording:
    """RR intervals in ms or s. Where the file has time stamps, the beats that the device dropped become gaps."""
    notes = list(grid.notes)
    if grid.values.shape[1] == 1 and not grid.named:
        return from_intervals(grid.path, grid.values[:, 0], notes)
    if len(grid.names) == 1:
        return from_intervals(grid.path, grid.values[0], notes)
    name = _column(grid, options, names_intervals(grid) or [n for n in grid.names if not rises(grid.column(n))])
    notes.append(f"The intervals are in the column {name!r}.")
    recording = from_intervals(grid.path, grid.column(name), notes)
    # Empatica heads its column of seconds with the time at which the session began.
    empatica = grid.named and is_number(grid.names[0])
    clocks = grid.clocks() if grid.named and not empatica else grid.names[:1]
    for clock in (clock for clock in clocks if clock != name):
        times = grid.column(clock)
        if (ms := 1000 if empatica else _ms_in_unit(times, recording.values, grid.named)) is not None:
            notes.append(f"Gaps were found from the time stamps in {'the first column' if empatica else repr(clock)}.")
            recording.values = with_gaps(recording.values, times * ms, from_zero=empatica)
            break
    return recording


def from_intervals(path: Path, values: np.ndarray, notes: list[str]) -> Recording:
    if len(values) >= 10 and rises(values):
        raise InputError(
            f"The numbers in {path} only rise, so they are positions of peaks, not intervals between them. "
            "Pass --kind peaks and --rate HZ (1 for seconds, 1000 for ms)."
        )
    if beats.in_seconds(values):
        notes.append("The intervals are in seconds.")
        values = values * 1000
    else:
        notes.append("The intervals are in ms.")
    if (absurd := (values < 0) | (values > _YEAR_MS)).any():
        notes.append("Negative intervals, and any longer than a year, were taken as missing.")
        values = np.where(absurd, np.nan, values)
    return Recording(path, "rr", values, notes=notes)


def peaks(grid: Grid, options: Options) -> Recording:
    if grid.values.shape[1] == 1 and not grid.named:
        positions = grid.values[:, 0]
    else:
        rising = [name for name in grid.names if rises(grid.column(name)) and np.ptp(np.diff(grid.column(name))) > 0]
        positions = grid.column(_column(grid, options, rising))
    if (back := np.diff(positions) < 0).any():
        raise InputError(
            f"In {grid.path}, value {back.argmax() + 2} is lower than the one before, and positions of peaks only "
            "rise. If these are intervals between beats, pass --kind rr. If not, correct it."
        )
    if options.rate is None:
        raise InputError(
            f"The peak positions in {grid.path} need their sampling rate. Give --rate HZ (1 for seconds, 1000 for ms)."
        )
    return from_peaks(grid.path, positions, options.rate, list(grid.notes))


def from_peaks(path: Path, positions: np.ndarray, rate: float, notes: list[str]) -> Recording:
    rr_ms = np.diff(positions) * 1000 / rate
    known = rr_ms[rr_ms > 0]
    if len(known) and not beats.within_limits(usual := np.median(known), beats.scale(known)):
        raise InputError(
            f"At {rate:g} Hz the peaks in {path} are {usual:.4g} ms apart, which is no heart beat. Correct --rate "
            "(1 for seconds, 1000 for ms)."
        )
    return Recording(path, "rr", rr_ms, first_beat_s=float(np.nan_to_num(positions[:1]).sum()) / rate, notes=notes)


def rises(values: np.ndarray) -> bool:
    if len(values) < 2 or values[-1] <= values[0]:
        return False
    return bool(np.count_nonzero(values[1:] > values[:-1]) > 0.95 * (len(values) - 1))


def with_gaps(rr_ms: np.ndarray, times_ms: np.ndarray, from_zero: bool = False) -> np.ndarray:
    """Insert a negative entry wherever more time passed than the intervals account for.

    A stamp may mark the end of its interval, its start, or only when it reached the phone.
    """
    known = ~np.isnan(rr_ms + times_ms)
    rr_ms, times_ms = rr_ms[known], times_ms[known]
    if not len(rr_ms):
        return rr_ms
    steps = np.diff(times_ms)
    for spare in (steps - rr_ms[1:], steps - rr_ms[:-1]):
        if from_zero or not len(spare) or np.median(np.abs(spare)) <= _EXACT_MS:
            gaps = np.where(spare > min(_SHORTEST_GAP_MS, np.median(rr_ms) / 3), spare, 0)
            break
    else:
        gaps = _lost_time(rr_ms, times_ms)
    gaps = np.append(max(times_ms[0] - rr_ms[0], 0) if from_zero else 0, gaps)
    return np.insert(rr_ms, np.flatnonzero(gaps), -gaps[gaps > 0])


def _lost_time(rr_ms: np.ndarray, times_ms: np.ndarray) -> np.ndarray:
    """A late stamp is made up by the next few, and lost beats are not: so follow the least delay ahead."""
    delay = np.pad(times_ms - np.cumsum(rr_ms), (0, _LOOK_AHEAD - 1), constant_values=np.inf)
    least = sliding_window_view(delay, _LOOK_AHEAD).min(axis=1)
    gaps, explained, beat = np.zeros(len(rr_ms)), least[0], np.median(rr_ms)
    for i in np.flatnonzero(np.diff(least) > 0) + 1:
        # The last stamps have too few after them to tell lateness from loss.
        if least[i] - explained > (0.75 if i <= len(rr_ms) - _LOOK_AHEAD else 3) * beat:
            gaps[i], explained = least[i] - explained, least[i]
    return gaps[1:]


def _ms_in_unit(times: np.ndarray, rr_ms: np.ndarray, named: bool) -> float | None:
    """The unit in which the stamps keep pace with the intervals, if there is one."""
    lag = min(8, len(times) - 1)
    if lag < 1 or (not named and (np.diff(times) == 1).all()):
        return None
    beaten = np.nancumsum(rr_ms)
    spans = beaten[lag:] - beaten[:-lag]
    pace = (times[lag:] - times[:-lag])[spans > 0] / spans[spans > 0]
    if not len(pace := pace[~np.isnan(pace)]):
        return None
    return next((ms for ms in (1e3, 1, 1e-3, 1e-6) if 0.5 < np.quantile(pace, 0.25) * ms < 10), None)


def _column(grid: Grid, options: Options, likely: list[str]) -> str:
    chosen = names.choose_all(grid.path, grid.names, options.channels) or likely
    if len(grid.names) == 1 or len(chosen) == 1:
        return (chosen or grid.names)[0]
    raise InputError(
        f"{grid.path} has several columns of numbers: {listing(grid.names)}. Name the one with the beats, "
        "with --channels COL."
    )
