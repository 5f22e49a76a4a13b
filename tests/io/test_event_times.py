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
    if clock.endswith("edf"):
        recording = edfio.Recording(startdate=datetime.date(2020, 1, 1) if clock == "edf" else None)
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
        ("anonymous edf", "time", "23:59:53", "00:00:02"),
        ("edf", "onset", "00:00:03", "00:00:12"),
        ("edf", "onset", "2020-01-01 23:59:53", "2020-01-02 00:00:02"),
        ("edf", "onset", "1970-01-01 00:00:03", "1970-01-01 00:00:12"),
    ],
)
def test_the_same_events_on_any_clock(write, case):
    assert onsets(write, *case) == pytest.approx([3, 12])


@pytest.mark.parametrize(
    "case",
    [("anonymous edf", "time", 0, 6), ("edf", "time", "00:00:00", "00:00:06"), ("seconds", "time", 0, 6)],
)
def test_what_counts_from_zero_is_not_taken_for_midnight(write, case):
    assert onsets(write, *case) == [0, 6]


def test_times_that_lie_outside_the_recording_are_refused(write):
    with pytest.raises(InputError, match=r"starts at 2020-01-01 23:59:50. Check the time zone"):
        onsets(write, "edf", "timestamp", UNIX - 3597, UNIX - 3588)


def test_a_named_fif_event_file_counts_from_the_amplifiers_start(write, tmp_path):
    mne = pytest.importorskip("mne")
    info = mne.create_info(["Cz"], 10, "eeg")
    mne.io.RawArray(X[None] * 1e-6, info, first_samp=500, verbose=False).save(tmp_path / "r_raw.fif", verbose=False)
    mne.write_events(tmp_path / "other-eve.fif", np.array([[530, 0, 1], [620, 0, 2]]), verbose=False)
    data = unfool.read(write("m.csv", "file,subject,events\nr_raw.fif,S,other-eve.fif\n"), epoch="0:2")
    assert data.meta["start_s"].astype(float).tolist() == [3, 12]


def test_a_sample_number_counts_across_gaps(write):
    times = TIMES + 60 * (TIMES >= 10)
    write("r.csv", "time,x\n" + "".join(f"{t},{x}\n" for t, x in zip(times, X, strict=True)))
    write("r_events.csv", "sample,duration,label\n30,2,a\n120,2,b\n")
    data = unfool.read(write("m.csv", "file,subject\nr.csv,S\n"))
    np.testing.assert_array_equal(data.X[:, 0], [X[30:50], X[120:140]])
