"""A table of events may count from the recording's start, or go by a clock."""

import datetime

import edfio
import numpy as np
import pytest

import unfool
from unfool import InputError

X = np.random.default_rng(0).normal(size=200).round(3)
TIMES = np.arange(200) / 10
UNIX = 1_577_923_190  # 2020-01-01 23:59:50
CLOCKS = {
    "seconds": 5 + TIMES,
    "unix": UNIX + TIMES,
    "unix_ms": (1000 * (UNIX + TIMES)).round().astype(int),
    "dates": np.datetime64("2020-01-01T23:59:50") + np.arange(200) * np.timedelta64(100, "ms"),
}


def onsets(write, clock, column, first, second):
    if clock == "edf":
        recording = edfio.Recording(startdate=datetime.date(2020, 1, 1))
        edf = edfio.Edf([edfio.EdfSignal(X, 10, label="x")], recording=recording, starttime=datetime.time(23, 59, 50))
        edf.write(path := write("r.edf", ""))
    else:
        path = write("r.csv", "time,x\n" + "".join(f"{t},{x}\n" for t, x in zip(CLOCKS[clock], X, strict=True)))
    write("r_events.csv", f"{column},duration,label\n{first},2,a\n{second},2,b\n")
    return unfool.read(write("m.csv", f"file,subject\n{path.name},S\n")).meta["start_s"].astype(float).tolist()


@pytest.mark.parametrize(
    "case",
    [
        ("seconds", "onset", 3, 12),
        ("seconds", "onset_ms", 3000, 12000),
        ("seconds", "time", 8, 17),
        ("unix", "time", 3, 12),
        ("unix", "onset", UNIX + 3, UNIX + 12),
        ("unix_ms", "timestamp", UNIX + 3, UNIX + 12),
        ("unix", "timestamp", 1000 * (UNIX + 3), 1000 * (UNIX + 12)),
        ("dates", "time", "2020-01-01 23:59:53", "2020-01-02 00:00:02"),
        ("dates", "time", "11:59:53 PM", "12:00:02 AM"),
        ("edf", "time", "23:59:53", "00:00:02"),
        ("edf", "onset", "00:00:03", "00:00:12"),
        ("edf", "onset", "2020-01-01 23:59:53", "2020-01-02 00:00:02"),
        ("edf", "onset", "1970-01-01 00:00:03", "1970-01-01 00:00:12"),
    ],
)
def test_the_same_events_on_any_clock(write, case):
    assert onsets(write, *case) == pytest.approx([3, 12])


def test_times_that_lie_outside_the_recording_are_refused(write):
    with pytest.raises(InputError, match=r"starts at 2020-01-01 23:59:50. Check the time zone"):
        onsets(write, "edf", "timestamp", UNIX - 3597, UNIX - 3588)
