"""The formats of the time-series archives: .ts, and the UCR archive's tables. ARFF shares the layout of .ts."""

import re
from pathlib import Path

import numpy as np
import pandas as pd

from unfool.data.table import Table
from unfool.errors import InputError
from unfool.io.files import read_lines
from unfool.io.options import Options
from unfool.io.source import Source

Lines = list[tuple[int, str]]
_POINT = re.compile(r"\(([^()]*)\)")
_EPOCH = pd.Timestamp(0, tz="UTC")
_SPARSEST = 100  # places on the even grid for each stamped sample


def is_ucr(table: Table) -> bool:
    return not table.named and re.search(r"_(TRAIN|TEST)\b", table.path.name) is not None


def read_ucr(table: Table) -> Source:
    return Source(table, label=table.names[0], kind="signal", independent=True, features=table.names[1:])


def read_ts(path: Path, options: Options) -> Source:
    """Channels are separated by colons, and the class or the numeric target comes last."""
    notes: list[str] = []
    header, body = sections(path, options, notes, comments="#%")
    says = {words[0]: words[1:] for words in (line.lower().split() for _, line in header)}

    def flag(name: str) -> bool:
        return says.get(name, [])[:1] == ["true"]

    labelled, classes = flag("@classlabel") or flag("@targetlabel"), says.get("@classlabel", [])[1:]
    rows, labels = [], []
    for number, line in body:
        channels = _POINT.sub(lambda point: point[0].replace(":", "\0"), line).split(":")
        labels.append(channels.pop().strip() if labelled else "")
        if not channels or "," in labels[-1] * (not classes) or (classes and labels[-1].lower() not in classes):
            raise InputError(
                f"{path}, line {number} does not end in a declared label. It may be cut short. Correct it."
            )
        rows.append((number, channels))
    if flag("@timestamps"):
        series = _stamped(path, rows, notes)
    else:
        series = [as_series(path, n, own, flag("@equallength")) for n, own in rows]
    return Source(as_table(path, {"label": labels} if labelled else {}, body, notes), series, independent=True)


def sections(path: Path, options: Options, notes: list[str], comments: str) -> tuple[Lines, Lines]:
    """The lines before and after `@data`, without those that open with a character of `comments`."""
    numbered = enumerate(read_lines(path, options.encoding, notes), 1)
    lines = [(number, line) for number, line in numbered if line and line[0] not in comments]
    data = next((i for i, (_, line) in enumerate(lines) if re.match(r"(?i)@data\s*(%|$)", line)), len(lines))
    if not lines[data + 1 :]:
        raise InputError(f"{path} has no rows after a line @data. Export or copy it again.")
    return lines[:data], lines[data + 1 :]


def as_series(path: Path, number: int, channels: list[str], equal: bool = True) -> np.ndarray:
    """(channel, sample). Unless the channels must be of `equal` length, the shorter end in missing values."""
    values = [_numbers(path, number, one) for one in channels]
    if equal and len({len(one) for one in values}) > 1:
        raise InputError(f"{path}, line {number} has channels of different lengths. Pad the shorter with '?'.")
    series = np.full((len(values), max(map(len, values))), np.nan)
    for line, own in zip(series, values, strict=True):
        line[: len(own)] = own
    return series


def as_table(path: Path, columns: dict, body: Lines, notes: list[str]) -> Table:
    columns = columns or {"row": np.arange(1, len(body) + 1)}
    return Table.of(path, list(columns), list(columns.values()), notes=notes, line=lambda row: body[row][0])


def _numbers(path: Path, number: int, text: str) -> np.ndarray:
    try:
        values = np.array((text.replace("?", "nan").strip() or "nan").split(","), dtype=float)
    except ValueError as error:
        raise InputError(
            f"{path}, line {number} holds a value that is no number ({str(error)[-40:]}). Correct it."
        ) from None
    if np.isinf(values).any():
        raise InputError(f"{path}, line {number} holds an infinite value. Correct it, or write '?' if it is missing.")
    return values


def _stamped(path: Path, rows: list[tuple[int, list[str]]], notes: list[str]) -> list[np.ndarray]:
    """On an even grid at the file's usual step, so that samples keep their place in time."""
    timed = [(number, [_points(path, number, one) for one in channels]) for number, channels in rows]
    steps = np.concatenate([np.diff(times) for _, channels in timed for times, _ in channels])
    step = np.quantile(steps, 0.5, method="lower") if len(steps) else 1
    notes.append("The samples were placed by their time stamps, at the usual step between those.")
    series = []
    for number, channels in timed:
        every = np.unique(np.concatenate([times for times, _ in channels]))
        if (np.abs(np.diff(every) / step - 1) < 0.15).all():  # As even as months are.
            grid = every
        elif (n := (every[-1] - every[0]) / step + 1.5) < _SPARSEST * len(every):
            grid = every[0] + step * np.arange(int(n))
        else:
            raise InputError(
                f"{path}, line {number} is nearly all gaps in time. Make each stretch a series of its own."
            )
        series.append(np.array([_on_grid(times, values, grid, step) for times, values in channels]))
    return series


def _points(path: Path, number: int, channel: str) -> tuple[np.ndarray, np.ndarray]:
    """The times and the values of `(stamp,value),...`, in order. Stamps are numbers, dates or durations."""
    points = [point.rpartition(",") for point in _POINT.findall(channel)]
    stamps = pd.Series([stamp.strip().replace("\0", ":") for stamp, _, _ in points], dtype=object)
    for convert in (
        lambda: pd.to_numeric(stamps, errors="coerce"),
        lambda: (pd.to_datetime(stamps, format="ISO8601", errors="coerce", utc=True) - _EPOCH).dt.total_seconds(),
        lambda: pd.to_timedelta(stamps, errors="coerce").dt.total_seconds(),
    ):
        if (np.abs(times := convert().to_numpy(dtype=float)) < 1e30).all():
            break
    else:
        raise InputError(f"{path}, line {number} has a time stamp that is no number, date or duration. Correct it.")
    if _POINT.sub("", channel).strip(", \t") or len(np.unique(times)) < len(times):
        raise InputError(f"{path}, line {number} must give each value a time of its own, as (time,value). Correct it.")
    order = np.argsort(times)
    return times[order], _numbers(path, number, ",".join(value for _, _, value in points))[order]


def _on_grid(times: np.ndarray, values: np.ndarray, grid: np.ndarray, step: float) -> np.ndarray:
    """Missing where no sample is near."""
    if not len(times):
        return np.full(len(grid), np.nan)
    after = np.searchsorted(times, grid).clip(max=len(times) - 1)
    apart = np.minimum(np.abs(times[after] - grid), np.abs(times[(after - 1).clip(0)] - grid))
    return np.where(apart < 0.75 * step, np.interp(grid, times, values), np.nan)
