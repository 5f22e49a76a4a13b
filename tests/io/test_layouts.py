"""Manifests, folders and long tables."""

import numpy as np
import pandas as pd
import pytest

import unfool
from unfool import InputError
from unfool.data import beats
from unfool.io import read_measurements

RNG = np.random.default_rng(0)
A, B = RNG.normal(size=(2, 40, 2)).round(3)
RR = RNG.integers(700, 900, 60).astype(float)


def text(values, header="x,y"):
    return "\n".join([header, *(",".join(map(str, np.atleast_1d(row))) for row in values)]).lstrip() + "\n"


def timed(values, rate, header="time,x,y"):
    return text(np.column_stack([np.arange(len(values)) / rate, values]), header)


@pytest.fixture
def pair(write):
    """Read a manifest of two recordings."""

    def pair(first, second, **options):
        write("data/a.csv", first), write("data/b.csv", second)
        return unfool.read(write("m.csv", "File;Subject;Label\ndata\\a.csv;1;rest\n./data/b.csv;2;walk\n"), **options)

    return pair


@pytest.mark.parametrize(
    "second",
    [
        text(B),
        text(B[:, ::-1], "Y,X"),
        text(B).replace(",", ";").replace(".", ","),
        text(B).replace("\n", "\r\n"),
        "Device 7\n" + text(B).replace("\n", "\n\n"),
        text(B).encode("utf-16"),
        text(np.column_stack([B, np.ones(40)]), "x,y,label"),
    ],
)
def test_recordings_saved_differently(pair, second):
    data = pair(text(A), second, rate=10)
    np.testing.assert_array_equal(data.X, [A.T, B.T])
    assert (data.kind, data.columns, list(data.recordings)) == ("signal", ("x", "y"), ["data/a.csv", "data/b.csv"])


@pytest.mark.parametrize(
    ("first", "second", "options", "message"),
    [
        (text(A), text(B, "x,z"), {}, "channels differ: .*b.csv has 'x', 'z'"),
        (text(A), text(B, ""), {}, "channels differ: .*2 unnamed channels"),
        (timed(A, 50), timed(B, 100), {}, "rates differ: .*b.csv is sampled at 100 Hz"),
        (timed(A, 1), timed(B, 0.5), {}, "rates differ"),
        (timed(A, 50), timed(B, 50), {"rate": 25}, "rates differ: .*correct --rate"),
        (timed(A, 50), text(B), {}, "b.csv does not give its rate"),
        (text(A), text(B).replace(str(B[6, 1]), "1.2.3"), {}, "b.csv, line 8 .*column 'y'"),
        (text(A), text(B).replace(str(B[6, 1]), "inf"), {}, "b.csv, line 8 .*infinite"),
        (text(A), "", {}, "b.csv is empty"),
        (text(RR, ""), text(RR.cumsum(), ""), {"kind": "rr"}, "b.csv only rise.*--kind peaks"),
        (text(RR.cumsum(), ""), text(RR, ""), {"kind": "peaks", "rate": 1000}, "b.csv, value .*--kind rr"),
        (text(RR.cumsum(), ""), text(RR.cumsum(), ""), {"kind": "peaks"}, "--rate HZ"),
        (text(RR.cumsum(), ""), text(RR.cumsum(), ""), {"kind": "peaks", "rate": 1}, "no heart beat"),
        (text(60_000 / RR, ""), text(60_000 / RR, ""), {"kind": "rr"}, "not beat intervals"),
    ],
)
def test_what_does_not_agree_is_refused(pair, first, second, options, message):
    with pytest.raises(InputError, match=message):
        pair(first, second, **options)


def test_channels_are_chosen_and_time_gives_the_rate(pair):
    data = pair(timed(A, 50), timed(B * 1, 0.05, "t (ms),z,y"), channels="y")
    np.testing.assert_array_equal(data.X[:, 0], [A[:, 1], B[:, 1]])
    assert data.rate == 50


def test_no_window_spans_a_gap(pair):
    times = np.r_[0:15, 100:125] / 10
    data = pair(timed(A, 10), text(np.column_stack([times, B]), "time,x,y"), window=1)
    np.testing.assert_array_equal(data.X[4:], [B[:10].T, B[15:25].T, B[25:35].T])


def test_intervals_in_ms_or_seconds_per_file_and_peaks(pair):
    np.testing.assert_allclose(pair(text(RR, ""), text(RR / 1000, "")).X, [RR, RR])
    peaks = text(np.r_[30, 30 + RR.cumsum() / 4], "")
    np.testing.assert_allclose(pair(peaks, peaks, kind="peaks", rate=250).X, [RR, RR])


@pytest.mark.parametrize("stamp", ["end", "start", "arrival"])
def test_dropped_beats_become_one_gap(write, stamp):
    ends = 1.7e12 + RR.cumsum()
    times = {"end": ends, "start": ends - RR, "arrival": np.ceil(ends / 1000) * 1000}[stamp]
    kept = np.r_[0:20, 26:60]
    [series] = read_measurements(write("rr.csv", text(np.column_stack([times, RR])[kept], "timestamp, rr"))).X
    assert list(np.flatnonzero(series < 0)) == [20]
    assert -series[20] == pytest.approx(RR[20:26].sum(), abs=300 if stamp == "arrival" else 0)
    np.testing.assert_array_equal(series[series > 0], RR[kept])


def test_segments_of_empatica_files(write):
    write("IBI.csv", "1644227574.000000, IBI\n10.0,0.5\n10.75,0.75\n20.0,1.0\n20.5,0.5\n")
    lines = "file,subject,label,start_s,end_s\nIBI.csv,S,a,5,15\nIBI.csv,S,b,15,18\nIBI.csv,S,c,18,\n"
    data = unfool.read(write("m.csv", lines))
    assert [list(series) for series in data.X] == [[-4500, 500, 750, -4250], [-1000, 1000, 500]]
    assert list(data.labels) == ["a", "c"]
    assert "1 empty segment: 'IBI.csv 15-18 s'" in data.notes[0]


def test_segments_of_signals(write):
    write("a.csv", text(A))
    path = write("m.csv", "file,subject,label,start_s,end_s\na.csv,S,a,0.3,1.3\na.csv,S,b,1.3,2.3\n")
    np.testing.assert_array_equal(unfool.read(path, rate=10).X, [A[3:13].T, A[13:23].T])
    with pytest.raises(InputError, match="--rate"):
        unfool.read(path)


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("b.csv,2,b,40", "line 3 .*b.csv, which does not exist"),
        ("./a.csv,2,b,40", "line 3 .*A recording has one subject"),
    ],
)
def test_faults_in_a_manifest(write, line, message):
    write("a.csv", text(A))
    with pytest.raises(InputError, match=message):
        unfool.read(write("m.csv", f"file,subject,label,age\na.csv,1,a,30\n{line}\n"))


def test_a_folder_with_a_pattern(write, tmp_path):
    for name, values in {"S1/hand_bike_1.csv": A, "S2/rest_12.CSV": B, "S2/notes.txt": B, "S2/._rest_1.csv": B}.items():
        write(name, text(values))
    data = unfool.read(tmp_path, pattern="{subject}/{label}_*.csv")
    assert (list(data.subjects), list(data.labels)) == (["S1", "S2"], ["hand_bike", "rest"])
    np.testing.assert_array_equal(data.X, [A.T, B.T])
    assert "'S2/notes.txt'" in data.notes[1]
    with pytest.raises(InputError, match=r"No file .* It holds 'S1/hand_bike_1.csv'"):
        unfool.read(tmp_path, pattern="{label}.txt")
    with pytest.raises(InputError, match=r"--pattern .*\{subject\}"):
        unfool.read(tmp_path)


@pytest.fixture
def long():
    part = pd.DataFrame({"time": np.arange(40) / 10, "label": np.repeat(["a", "", "b", "a"], 10)})
    return pd.concat([part.assign(subject=name, x=x, y=y) for name, (x, y) in (("S1", A.T), ("S2", B.T))])


@pytest.mark.parametrize("order", ["as recorded", "interleaved", "shuffled"])
def test_long_tables(write, long, order):
    long = {
        "as recorded": long,
        "interleaved": long.sort_values("time"),
        "shuffled": long.sample(frac=1, random_state=0),
    }[order]
    data = unfool.read(write("t.csv", long.to_csv(index=False)), kind="signal")
    data = data.take(np.argsort(data.subjects, kind="stable"))
    np.testing.assert_array_equal(data.X, [one[i : i + 10].T for one in (A, B) for i in (0, 20, 30)])
    assert (list(data.labels), data.rate, len(set(data.recordings))) == (list("abaaba"), 10, 6)


def test_stacked_channels_are_not_read_as_one(write, long):
    with pytest.raises(InputError, match="stack its channels"):
        unfool.read(write("t.csv", long.melt(["time", "label", "subject"]).to_csv(index=False)), kind="signal")


def test_one_series_a_line(write):
    frame = pd.DataFrame(A.T).add_prefix("v").assign(subject=["S1", "S2"], label=["a", "b"])
    np.testing.assert_array_equal(unfool.read(write("t.csv", frame.to_csv()), kind="signal").X[:, 0], A.T)


def test_spectra_in_files_share_an_axis(pair):
    first = np.column_stack([np.arange(1000, 1040), A[:, 0]])
    data = pair(text(first, "nm,A"), text(first[::-1], ""), kind="spectra")
    np.testing.assert_array_equal(data.X, [A[:, 0], A[:, 0]])
    assert data.columns[:2] == ("1000", "1001")
    with pytest.raises(InputError, match="wavelengths differ"):
        pair(text(first), text(first + np.array([5, 0])), kind="spectra")


def test_public_segments(public_data):
    data = unfool.read(public_data / "stress_predict/segments.csv", kind="rr")
    assert (len(data), len(set(data.subjects))) == (235, 34)
    for row in range(0, 235, 20):
        file, start, end = data.meta.loc[row, ["file", "start_s", "end_s"]]
        times, seconds = np.loadtxt(public_data / "stress_predict" / file, delimiter=",", skiprows=1).T
        inside, series = (times > float(start)) & (times <= float(end)), data.X[row]
        np.testing.assert_allclose(series[series > 0], 1000 * seconds[inside])
        assert np.ptp(beats.end_times(series)[series > 0] / 1000 - times[inside]) < 0.01


def test_public_long_table(public_data):
    path = public_data / "stress_predict/Improved_All_Combined_hr_rsp_binary.csv.gz"
    data = unfool.read(path, subject="Participant", kind="signal")
    assert (len(data), data.columns, data.rate) == (238, ("HR", "respr"), 1)
    assert sum(np.isnan(one).sum() for one in data.X) == 44
