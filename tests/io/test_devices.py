"""Simulated recordings with clocks, counters and triggers, as devices and people write them."""

import json
import struct

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import pytest

import unfool
from unfool.data import beats
from unfool.io import read_measurements
from unfool.io.open_recording import open_recordings
from unfool.io.options import Options

N = 600
I = np.arange(N)  # noqa: E741
X, Y = np.random.default_rng(0).normal(size=(2, N)).round(3)
PULSES = np.where(I % 100 == 50, 1 + I // 100 % 2, 0)
UNIX = 1_700_000_000


def csv(above="", header=True, sep=",", **columns):
    return above + pd.DataFrame(columns).to_csv(index=False, header=header, sep=sep)


@pytest.fixture
def opened(write):
    def opened(content, name="a.csv", **options):
        [recording] = open_recordings([write(name, content) if content else name], Options.of(**options))
        return recording

    return opened


def clock_text(seconds, form):
    return (pd.Timestamp("2024-01-31 23:59:57") + pd.to_timedelta(seconds, "s")).strftime(form)


@pytest.mark.parametrize(
    ("clocks", "rate"),
    [
        ({"lsl": UNIX + I / 100}, 100),
        ({"Time [µs]": I * 10_000}, 100),
        ({"time": I // 100}, 100),
        ({"time": np.where(I % 10, np.nan, I / 100)}, 100),
        ({"time": 45_000.5 + I / 100 / 86_400}, 100),
        ({"tv_sec": UNIX + I // 100, "tv_usec": I % 100 * 10_000}, 100),
        ({"Date": clock_text(I / 100, "%d.%m.%Y"), "Time": clock_text(I / 100, "%H:%M:%S.%f")}, 100),
        ({"Time": clock_text(I // 100, "%H:%M:%S"), "ms": I % 100 * 10}, 100),
        ({"hour": 9 + 0 * I, "minute": (58 + I // 100) // 60, "second": (58 + I / 100) % 60}, 100),
        ({"host time": UNIX + I // 20 / 5, "device time (ms)": 10 * I}, 100),
        ({"a": I % 16, "b": I // 12 + 7000, "c": 812.5 + I / 100, "d": PULSES}, 100),
        ({"a": np.where(PULSES, PULSES, np.nan), "b": 3.3 * (PULSES > 0)}, None),
    ],
)
def test_only_measurements_are_channels(opened, clocks, rate):
    recording = opened(csv(x=X, **clocks, flat=0 * I, probe=(36 + I / N).round(1)))
    assert (recording.channels, recording.rate, recording.breaks) == (("x", "flat", "probe"), rate, ())
    np.testing.assert_array_equal(recording.values[0], X)


def test_a_measurement_of_time_and_a_named_counter_stay(opened):
    assert opened(csv(**{"transit time": 200 + X, "x": Y})).channels == ("transit time", "x")
    assert opened(csv(n=I, x=X), channels="n,x").channels == ("n", "x")
    assert opened(csv(T=25 + I / N, x=X)).channels == ("T", "x")
    assert opened(csv(steps=I // 5, x=X)).channels == ("steps", "x")


def test_units_and_timedeltas_give_the_rate(opened, tmp_path):
    recording = opened("time,emg\n[ms],[mV]\n" + csv(header=False, t=I / 4, x=X))
    assert (recording.rate, recording.units) == (4000, ("mV",))
    assert opened(csv(time=I / 4, x=X), rate=4000).rate == 4000
    pd.DataFrame({"x": X}, pd.to_timedelta((10 * I).tolist(), "ms")).to_parquet(path := tmp_path / "a.parquet")
    recording = opened(None, path)
    assert (recording.channels, recording.rate) == (("x",), 100)


@pytest.mark.parametrize("of_time", [pa.timestamp("us", "Europe/Oslo"), pa.time64("us"), pa.duration("us")])
def test_parquets_logical_types(opened, tmp_path, of_time):
    columns = {
        "when": pa.array(10_000 * I).cast(of_time),
        "decimal": pa.array(X.astype(str)).cast(pa.decimal128(9, 3)),
        "coded": pa.array(X).dictionary_encode(),
        "half": pa.array(X.astype(np.float16)),
    }
    pyarrow.parquet.write_table(pa.table(columns), path := tmp_path / "a.parquet")
    recording = opened(None, path)
    assert recording.rate == 100
    np.testing.assert_allclose(recording.values, [X] * 3, rtol=1e-3)


def test_a_stated_rate_wins_unless_the_stamps_contradict_it(opened):
    assert opened(csv("# Sampling rate: 1,000 Hz\n", x=X, y=Y)).rate == 1000
    assert opened(csv("# fs = 250\n", time=I / 251, x=X)).rate == 250
    assert opened(csv("# fs = 250\n", time=I / 125, x=X)).rate == 125
    slow_bursts = csv(time=UNIX + I // 100 * 4 + I % 100 / 1000, x=X)
    assert (opened(slow_bursts).rate, opened(slow_bursts, rate=25).rate) == (1000, 25)
    assert opened(slow_bursts, rate=25).breaks == ()
    assert opened(csv(time=UNIX + I // 50, x=X), rate=100).rate == 50
    assert opened(csv(time=(I + I // 150 * 60) / 100, x=X), rate=72).rate == 100


def test_a_counter_shows_lost_samples(opened):
    kept = np.delete(I, [100, 101, 102, 400])
    for stamps in ({}, {"Timestamp": UNIX + (kept // 20 + 1) / 5}):
        recording = opened(csv("%Sample Rate = 100 Hz\n", nSeq=kept % 16, x=X[kept], **stamps))
        np.testing.assert_allclose(recording.times(np.arange(len(kept))), kept / 100, atol=1e-4)


@pytest.mark.parametrize("share", [0.03, 0.2])
def test_frequent_small_losses_are_bridged(opened, share):
    kept = I[(np.random.default_rng(0).random(N) > share) | (I % 4 == 0)]
    recording = opened(csv(time=kept / 100, x=np.sin(kept / 10)))
    assert (recording.rate, recording.breaks) == (100, ())
    np.testing.assert_allclose(recording.values[0], np.sin(I[: kept[-1] + 1] / 10), atol=0.03)


def test_a_slow_channel_keeps_its_frequency(opened):
    slow = np.where(I % 8, np.nan, np.sin(2 * np.pi * I / 100))
    slow[300:400] = np.nan
    recording = opened(csv(time=I / 100, x=X, slow=slow))
    assert recording.rates == (100, 12.5)
    np.testing.assert_allclose(recording.values[1, :296], np.sin(2 * np.pi * I[:296] / 100), atol=0.04)
    assert np.isnan(recording.values[1, 300:400]).all()


def test_samples_keep_their_time_when_the_rate_changes(opened):
    times = np.append(np.arange(300) / 100, 3 + np.arange(300) / 50)
    recording = opened(csv(time=times, x=np.sin(times), Marker=PULSES), epoch="0:1")
    at = np.arange(recording.values.shape[1]) / recording.rate
    np.testing.assert_allclose(recording.values[0], np.sin(at), atol=0.005)
    np.testing.assert_allclose(at[np.diff(recording.markers["Marker"], prepend=0) > 0], times[PULSES > 0], atol=0.02)


def test_a_trigger_of_any_name_gives_the_events(write):
    write("a.csv", csv(time=I / 100, x=X, photodiode=PULSES))
    data = unfool.read(write("m.csv", "file,subject\na.csv,s\n"), epoch="0:0.3")
    assert (data.columns, data.labels.tolist()) == (("x",), ["1", "2"] * 3)


@pytest.mark.parametrize("stamps", [[], ["text"], ["text", "unix"]])
def test_openbci_before_version_5(opened, stamps):
    columns = {"n": I % 256} | {f"e{j}": X + j for j in range(8)} | dict.fromkeys("xyz", 0.0 * I)
    times = {"text": clock_text(I // 10 / 25, "%H:%M:%S.%f"), "unix": 1000 * UNIX + I // 10 * 40}
    above = "%OpenBCI Raw EEG Data\n%\n%Sample Rate = 250.0 Hz\n%First Column = SampleIndex\n"
    content = csv(above, False, **columns, **{name: times[name] for name in stamps}).replace(",", ", ")
    recording = opened(content)
    assert (recording.rate, recording.values.shape, recording.breaks) == (250, (11, N), ())
    assert recording.channels[7:9] == ("EXG Channel 7", "Accel Channel 0")


def opensignals(description):
    above = f"# OpenSignals Text File Format\n# {description}\n# EndOfHeader\n"
    return csv(above, False, "\t", n=I % 16, i=0 * I + 1, a=X, m=I % 16, j=0 * I, b=Y)


TWO_DEVICES = json.dumps(
    {
        name: {"position": at, "column": ["nSeq", "I1", port], "sensor": [sensor], "sampling rate": 100}
        for name, at, port, sensor in (("b", 1, "A2", "EDABITREV"), ("a", 0, "A1", "ECGBIT"))
    }
)


def test_opensignals_with_two_devices(opened):
    recording = opened(opensignals(TWO_DEVICES))
    assert (recording.channels, recording.rate) == (("A1", "A2"), 100)
    assert [recording.sorts[name] for name in recording.channels] == ["ecg", "eda"]


def test_a_spoiled_description_is_read_or_refused(opened):
    rng = np.random.default_rng(0)
    for at in rng.integers(len(TWO_DEVICES), size=25):
        spoiled = TWO_DEVICES[:at] + rng.choice(["", "0", "[", "null", '"']) + TWO_DEVICES[at + rng.integers(9) :]
        assert any(np.array_equal(x, X) for x in opened(opensignals(spoiled)).values)


def test_mind_monitor(opened):
    frame = pd.DataFrame({"TimeStamp": clock_text(I // 12 * 12 / 256, "%Y-%m-%d %H:%M:%S.%f")})
    frame = frame.assign(Delta_TP9=np.where(I, Y, -np.inf), RAW_TP9=X, HeadBandOn=1, HSI_TP9=2, Battery=80, Elements="")
    remark = pd.DataFrame({"TimeStamp": [frame.TimeStamp[120]], "Elements": ["/Marker/1"]})
    recording = opened(pd.concat([frame[:120], remark, frame[120:]]).to_csv(index=False), epoch="0:1")
    assert (recording.channels, recording.rate, recording.breaks) == (("Delta_TP9", "RAW_TP9"), 256, ())
    np.testing.assert_array_equal(recording.values[1], X)
    assert np.flatnonzero(recording.markers["Elements"] != "").tolist() == [120]


def test_polar_goes_by_the_sensors_clock(opened):
    columns = {
        "Phone timestamp": clock_text(I // 73 * 73 / 130, "%Y-%m-%dT%H:%M:%S.%f"),
        "sensor timestamp [ns]": 599_616_000_000_000_000 + I * 7_692_308,
        "ecg [uV]": X,
    }
    recording = opened(csv(sep=";", **columns))
    assert (recording.channels, recording.rate) == (("ecg [uV]",), 130)
    beats_ = {"Phone Data RX timestamp": clock_text(I * 0.8, "%Y-%m-%dT%H:%M:%S.%f"), "PP-interval [ms]": 800, "hr": 75}
    assert opened(csv(sep=";", **beats_)).values.tolist() == [800] * N


@pytest.mark.parametrize("start", [f"{UNIX}.000000", "2023-11-14 22:13:20"])
def test_empatica_files_alone_and_together(opened, write, start):
    eda = opened(f"{start}\n4.000000\n" + csv(header=False, x=0.8 + X / 99), "e4/EDA.csv")
    assert (eda.kind, eda.channels, eda.rate, eda.values.shape) == ("signal", ("EDA",), 4, (1, N))
    acc = opened(f"{start}, {start}, {start}\n32.0, 32.0, 32.0\n" + csv(header=False, x=X, y=Y, z=X), "e4/ACC.csv")
    assert (acc.channels, acc.rate, acc.values.shape) == (("ACC x", "ACC y", "ACC z"), 32, (3, N))
    folder = write("e4/tags.csv", f"{UNIX + 7.5}\n").parent
    assert opened(None, folder, epoch="0:1").events == ((7.5, 7.5, "tag"),)
    write("e4/IBI.csv", f"{UNIX}.000000, IBI\n10.75,0.75\n11.5,0.75\n")
    assert opened(None, folder, kind="rr").values.tolist() == [-10_000, 750, 750]


@pytest.mark.parametrize(
    ("name", "n_channels", "rate", "n"),
    [("openbci/gui_v6.txt", 11, 250, 2500), ("opensignals/ecg.txt", 1, 1000, 22350)],
)
def test_public_exports(opened, public_data, name, n_channels, rate, n):
    recording = opened(None, public_data / "formats" / name)
    assert (recording.values.shape, recording.rate, recording.breaks) == ((n_channels, n), rate, ())


def test_a_sensors_name_does_not_excuse_its_clock_or_its_codes(opened):
    pulses, steps = 10 * (I % 100 == 50), 50 * (1 + I // 200)
    found = opened(csv(ecg_ts=I / 50, ecg=X, resp_code=pulses, phase=0 * I + 2, Power=steps))
    assert (found.channels, found.rate) == (("ecg", "Power"), 50)


@pytest.mark.parametrize("padding", [np.nan, 0])
def test_each_sensor_follows_its_own_column_of_times(opened, padding):
    slow = np.where(I <= N / 10, I / 100, np.nan)
    padded = {"time_acc": slow, "acc": np.sin(4 * np.pi * slow)}
    found = opened(csv(time_emg=I / 1000, emg=X, **{key: np.nan_to_num(x, nan=padding) for key, x in padded.items()}))
    assert (found.channels, found.rate) == (("emg", "acc"), 1000)
    np.testing.assert_allclose(found.values[1], np.sin(4 * np.pi * I / 1000), atol=0.01)


@pytest.mark.parametrize(
    ("above", "timed"),
    [
        ("# Sampling rate: 2 000 Hz\nECG\tEDA\n", False),
        (f"a.acq\n0.5 msec/sample\n2 channels\nECG\nmV\nEDA\nuS\nCH1\tCH2\n{N}\t{N}\n", False),
        (f"a.acq\n0.5 msec/sample\n2 channels\nECG\nmV\nEDA\nuS\nsec\tCH1\tCH2\n\t{N}\t{N}\n", True),
        ("Interval=\t0.0005 s\nTimeFormat=\tStartOfBlock\nChannelTitle=\tECG\tEDA\nRange=\t10 V\t10 V\n", True),
        ("Interval=\t0.5 ms\nChannelTitle=\tECG\tEDA\nRange=\t10 V\t10 V\n", False),
    ],
)
def test_text_from_acqknowledge_and_labchart(opened, above, timed):
    found = opened(above + "".join(f"{i / 2000}\t" * timed + f"{x}\t{-x}\n" for i, x in enumerate(X)))
    assert (found.channels, found.rate) == (("ECG", "EDA"), 2000)
    np.testing.assert_array_equal(found.values, [X, -X])


def test_sensors_that_take_turns_are_not_one_channel(opened):
    with pytest.raises(unfool.InputError, match="stack its channels"):
        opened(csv(time=I // 2 / 100, sensor=np.resize(["acc", "gyr"], N), x=X))


def test_stretches_to_predict_know_their_times(write):
    rows = read_measurements(write("a.csv", csv(time=I / 50 + 60 * (I >= 200), x=X)), kind="signal")
    assert rows.meta["start_s"].tolist() == [0, 64]


def test_falling_wavenumbers_are_no_clock(opened):
    assert opened(csv(a=3000 - 2 * I, b=X)).kind == "spectra"


def test_long_tables(write):
    labels = ["Vitomie\u0301", *["Vitomi\u00e9"] * (N // 2 - 1), *["1", "1.0"] * (N // 4)]
    parts = [
        pd.DataFrame({"subject": name, "label": labels, "time": clock_text(I // 50, "%Y-%m-%d %H:%M:%S")}).assign(
            k=I % 256, cue=PULSES * fires, x=X, probe=30 + I / N
        )
        for name, fires in (("a", 1), ("b", 0))
    ]
    data = unfool.read(write("t.csv", pd.concat(parts).to_csv(index=False) + "Total,,,,,1.5,2\n"), kind="signal")
    assert (data.X.shape, data.columns, data.rate) == ((4, 2, N // 2), ("x", "probe"), 50)


def fit_file(messages):
    """Of `record` messages, given as a time in s, and `hrv` messages, given as a list of one interval in ms."""
    crc = pytest.importorskip("fitdecode.utils").compute_crc
    body = struct.pack("<BBBHB3B", 0x40, 0, 0, 20, 1, 253, 4, 0x86) + struct.pack(
        "<BBBHB3B", 0x41, 0, 0, 78, 1, 0, 2, 0x84
    )
    for one in messages:
        body += struct.pack("<BH", 1, *one) if isinstance(one, list) else struct.pack("<BI", 0, 10**9 + one)
    content = struct.pack("<BBHI4s", 12, 16, 2000, len(body), b".FIT") + body
    return content + struct.pack("<H", crc(content))


def test_a_watchs_beats_keep_to_its_clock(opened):
    worn = [second for second in range(300) if 20 <= second < 100 or second >= 220]
    messages = [one for second in range(300) for one in (second, [1000])[: 1 + (second in worn)]]
    rr_ms = opened(fit_file(messages), "a.fit").values
    np.testing.assert_array_equal(beats.end_times(rr_ms)[rr_ms > 0] / 1000, np.add(worn, 1))
    assert opened(fit_file([*range(300), *[[1000]] * 300]), "a.fit").values.tolist() == [1000] * 300
    hrm = "[Params]\nInterval=238\nStartDelay=300\n[HRData]\n904\n913\n"
    assert beats.end_times(opened(hrm, "a.hrm").values)[-2:].tolist() == [1204, 2117]
