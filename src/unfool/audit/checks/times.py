"""When each row begins and how long it lasts, from a column that the user says tells the time."""

import re

import numpy as np
import pandas as pd

from unfool.audit.checks.clocks import DATE, date_readings
from unfool.audit.checks.columns import Column, describing_columns
from unfool.data import beats
from unfool.data.dataset import Dataset
from unfool.errors import InputError, listing
from unfool.io import names

_BEGINS = re.compile(r"start|begin|onset|from", re.IGNORECASE)
_SPELLED_DATE = r"[A-Za-z]{3}.*\b\d{4}\b"
_COUNTS = re.compile(r"(.* )?(session|visit|run|round|trial|block|order|day|week|month|year|period)s?( .*)?")


def row_times(column: Column) -> np.ndarray:
    """Numbers as they are, dates in seconds, and names such as "day 12" by their number."""
    values, name = column.values, column.name
    if values.isna().any():
        raise InputError(f"Row {values.isna().argmax() + 1} has no {name!r}. Fill it in, or drop the row.")
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered:
        return values.cat.codes.to_numpy(dtype=float)
    if values.dtype.kind in "mM":
        return _seconds(values)
    if values.dtype.kind in "iuf":
        return values.to_numpy(dtype=float)
    codes, written = pd.factorize(values.astype(str))
    text = pd.Series(written)
    if (numbers := pd.to_numeric(text.str.replace(",", "."), errors="coerce")).notna().all():
        return numbers.to_numpy(dtype=float)[codes]
    hours = text.str.extract(r"^\s*(\d{1,2}):\d\d")[0].astype(float)
    if hours.min() < 3 and hours.max() > 20:
        raise InputError(f"The times in {name!r} may cross midnight, so their order is not clear. Add the date.")
    if (text.str.match(DATE) | text.str.contains(_SPELLED_DATE)).all() and (
        readings := [one for one in date_readings(text) if one.notna().all()]
    ):
        if not readings[0].rank().equals(readings[-1].rank()):
            raise InputError(
                f"The dates in {name!r}, such as {text[0]!r}, could have the day or the month first. Write them as "
                "2024-03-31."
            )
        return _seconds(readings[0])[codes]
    parts = text.str.extract(r"^(\D*?)((?:(?<= )-)?\d+)(\D*)$")
    if parts[1].notna().all() and len(parts[[0, 2]].drop_duplicates()) == 1:
        return parts[1].to_numpy(dtype=float)[codes]
    raise InputError(
        f"The order in time of {name!r} is not clear from {listing(text, 5)}. Write numbers, or dates as 2024-03-31."
    )


def row_spans(data: Dataset, column: Column, time: np.ndarray) -> np.ndarray:
    """Up to a matching column of ends; else a recording's duration, unless the time is counted in sessions or days."""
    ends = {_BEGINS.sub(word, column.name).casefold() for word in ("end", "stop", "offset", "to")}
    known = [
        *describing_columns(data),
        *(
            Column(name, pd.Series(data.X[:, j]))
            for j, name in enumerate(data.columns if data.kind == "table" else ())
            if name.casefold() in ends
        ),
    ]
    for other in known if _BEGINS.search(column.name) else ():
        if other.name.casefold() in ends and other.values.notna().all():
            return row_times(other) - time
    if data.kind == "rr":
        seconds = np.array([beats.end_times(rr_ms)[-1] / 1000 for rr_ms in data.X])
    elif data.is_signal and data.rate:
        seconds = data.lengths / data.rate
    else:
        return np.zeros(len(data))
    # Times that all lie within a few recordings' length are not in seconds.
    in_seconds = not names.says(_COUNTS, column.name) and np.ptp(time) > 4 * np.median(seconds)
    return seconds * in_seconds


def _seconds(moments: pd.Series) -> np.ndarray:
    origin = pd.Timestamp(0, tz=moments.dt.tz) if moments.dtype.kind == "M" else pd.Timedelta(0)
    return (moments - origin).dt.total_seconds().to_numpy()
