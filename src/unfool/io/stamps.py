"""Time stamps as files write them: in text, in some unit, or spread over several columns."""

import re
from collections.abc import Mapping
from functools import lru_cache

import numpy as np
import pandas as pd

from unfool.io import names
from unfool.io.bookkeeping import unix_unit
from unfool.io.starts import DAY

_SECONDS = {
    **dict.fromkeys(("h", "hour", "hours"), 3600.0),
    **dict.fromkeys(("min", "minute", "minutes"), 60.0),
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millis", "millisecond", "milliseconds"), 1e-3),
    **dict.fromkeys(("us", "μs", "usec", "micros", "microsecond", "microseconds"), 1e-6),
    **dict.fromkeys(("ns", "nsec", "nanos", "nanosecond", "nanoseconds"), 1e-9),
}
_DATE = r"[0-9]{1,4}[-./][0-9]{1,2}[-./][0-9]{2,4}"
_STAMP = (
    rf"(?i)^(?:(?P<days>[0-9]+) days?,? |(?P<date>{_DATE})[^0-9]+|.*[^0-9:.])?(?:(?P<h>[0-9]+):)??(?P<m>[0-9]{{1,2}}):"
    r"(?P<s>[0-9]{2}(?:\.[0-9]+|:[0-9]{3})?) ?(?P<half>[AP]M)?(?:Z| ?[-+][0-9:]{2,5}| [A-Z0-9].*)?$"
)
_PARSED = 0.9  # of a column's filled cells: the rest may be totals or remarks


def is_date(cell: str) -> bool:
    return re.fullmatch(_DATE, cell) is not None


def from_text(text: np.ndarray, dates: np.ndarray | None = None) -> np.ndarray | None:
    """In s from the first stamp, with NaN where there is none. `dates` is another column that has the day."""
    cells, filled = pd.Series(text), text != ""
    if not any(":" in cell for cell in text[filled][:2]):
        return None
    if re.match("[0-9]{4}", text[filled][0]):
        stamps = pd.to_datetime(cells, format="ISO8601", errors="coerce", utc=True)
        if stamps.count() >= _PARSED * filled.sum():
            return (stamps - stamps.dropna().iloc[0]).dt.total_seconds().to_numpy()
    parts = cells.str.replace(r"(:[0-9]{2}),", r"\1.", regex=True).str.extract(_STAMP)
    known = parts["s"].notna().to_numpy()
    if not parts["h"].count() and parts["date"].count():  # Excel drops the seconds.
        parts = parts.assign(h=parts["m"], m=parts["s"], s="0")
    # Without its fraction, 10:30 is more likely an hour than a minute.
    if known.sum() < _PARSED * filled.sum() or not (
        parts["h"].count() or parts["s"].str.contains(".", regex=False).any()
    ):
        return None
    parts = parts[known].assign(s=parts["s"].str.replace(":", "."))
    days, hours, minutes, seconds = parts[["days", "h", "m", "s"]].astype(float).fillna(0).to_numpy().T
    half = parts["half"].str.upper()
    hours = np.where(half.notna(), hours % 12 + 12 * (half == "PM"), hours)
    own = days * DAY + hours * 3600 + minutes * 60 + seconds
    if (midnights := _midnights(parts["date"] if dates is None else pd.Series(dates[known]))) is not None:
        own += midnights
    elif not parts["days"].count():
        own = _running_on(own, DAY if parts["h"].count() else 3600)
    times = np.full(len(text), np.nan)
    times[known] = own - own[0]
    return times


def _running_on(times: np.ndarray, period: int) -> np.ndarray:
    """Of a clock that starts again each hour or day."""
    return times + period * np.append(0, np.cumsum(np.diff(times) < -period / 2))


def _midnights(dates: pd.Series) -> np.ndarray | None:
    """In s. Of the orders that day, month and year may have, the one that keeps the dates closest together."""
    codes, written = pd.factorize(dates)
    if codes.min() < 0:
        return None
    written = pd.Series(written).str.replace(r"[./]", "-", regex=True)
    orders = ("%Y-%m-%d", "%d-%m-%Y", "%m-%d-%Y", "%d-%m-%y", "%m-%d-%y", "%y-%m-%d")
    readings = [pd.to_datetime(written, format=order, errors="coerce") for order in orders]
    spans = [(one - one[0]).dt.total_seconds().to_numpy() for one in readings if one.notna().all()]
    return min(spans, key=np.ptp)[codes] if spans else None


@lru_cache(maxsize=256)
def named_unit(*texts: str) -> float | None:
    """The seconds in the unit that one of these ends in: a column's unit, or its name."""
    return next((unit for text in texts if (unit := _SECONDS.get(names.words(text).rpartition(" ")[2]))), None)


def guessed_unit(times: np.ndarray, step: float) -> float | None:
    """Seconds, if the steps are small parts of one; or the days of a spreadsheet's or MATLAB's dates."""
    if times[0] > 2e4 and step < 2e-5:
        return DAY
    return 1.0 if step <= 0.1 or (step < 0.5 and (times % 1).any()) else None


def from_fields(columns: Mapping[str, np.ndarray]) -> tuple[np.ndarray, list[str]] | None:
    """The time in s and the columns that it came from, if they are hours, minutes, seconds and perhaps more."""
    fields = {_SECONDS[word]: name for name in columns if (word := names.words(name)) in _SECONDS}
    if not {60, 1} <= fields.keys() or not 0 <= np.nanmax(columns[fields[1]], initial=0) <= 61:
        return None
    times = np.sum([unit * columns[name] for unit, name in fields.items()], axis=0)
    times = _running_on(times, DAY if 3600 in fields else 3600)
    return times, [*fields.values(), *(name for name in columns if names.words(name) in ("year", "month", "day"))]


def with_fraction(seconds: np.ndarray, part: np.ndarray) -> np.ndarray | None:
    """Whole seconds with their fraction, if `part` is that: thousandths or less, which start again as they tick."""
    ticks, falls = np.diff(seconds) != 0, np.diff(part) < 0
    if not part.min() >= 0 or np.sum(ticks != falls) > 0.1 * ticks.sum() + 0.002 * len(part) or (part % 1).any():
        return None
    whole = next((whole for whole in (1e3, 1e6, 1e9) if 0.45 * whole < part.max() < whole), None)
    if whole is None or not ticks.any() or unix_unit(part[0]):
        return None
    times = seconds - seconds[0] + part / whole
    # A sample counter may start again each second too, but then it stops short of the whole.
    steps = np.diff(times)
    return times if np.median(steps[ticks]) <= 2 * steps[~ticks].max(initial=0) else None
