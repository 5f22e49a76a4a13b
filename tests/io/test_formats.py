"""The field's formats, against files that others wrote."""

import sys

import edfio
import numpy as np
import pytest
import scipy.io

import unfool
from unfool import InputError
from unfool.data import beats
from unfool.io import read_measurements

RNG = np.random.default_rng(0)


@pytest.fixture
def formats(public_data):
    return public_data / "formats"


@pytest.mark.parametrize("save", [np.savez_compressed, lambda path, **arrays: scipy.io.savemat(path, arrays)])
@pytest.mark.parametrize("shape", [(4, 5), (4, 2, 30)])
def test_a_study_in_arrays(tmp_path, save, shape):
    path, X = tmp_path / ("s.npz" if save is np.savez_compressed else "s.mat"), RNG.normal(size=shape)
    save(path, X=X, y=np.array(["rest", "go", "rest", "go"]), subjects=np.array([7.0, 7, 8, 8]), fs=50)
    data = unfool.read(path)
    np.testing.assert_array_equal(data.X, X)
    assert (list(data.labels), list(data.subjects), data.rate) == (["rest", "go"] * 2, list("7788"), 50)


def test_recordings_in_arrays(tmp_path, write):
    signal = RNG.normal(size=(2, 30))
    np.save(tmp_path / "a.npy", signal.T)
    scipy.io.savemat(tmp_path / "b.mat", {"eeg": {"val": signal, "srate": 100}})
    path = write("m.csv", "file,subject,label\na.npy,1,a\nb.mat,2,b\n")
    np.testing.assert_array_equal(unfool.read(path, rate=100).X, [signal, signal])
    with pytest.raises(InputError, match="sampled at 100 Hz"):
        unfool.read(path, rate=50)


def test_ucr_tables_are_independent_signals_without_padding(write):
    data = unfool.read(write("Toy_TRAIN.tsv", "1\t0.5\tNaN\t1.5\tNaN\n2\t1\t2\t3\t4.5\n"))
    assert (data.kind, data.independent, list(data.labels)) == ("signal", True, ["1", "2"])
    np.testing.assert_array_equal(data.X[0], [[0.5, np.nan, 1.5]])


def test_arff_tables(write):
    header = "@relation r\n@attribute subject string\n@attribute 'a b' real\n"
    header += "@attribute c {u,v}\n@attribute class{x,'y, z'}\n"
    data = unfool.read(write("t.arff", header + "@data\n% none\n01,1.5,u,x\n'it\\'s', ?, v, 'y, z'\n"))
    np.testing.assert_array_equal(data.X, [[1.5, 1, 0], [np.nan, 0, 1]])
    assert (list(data.subjects), list(data.labels)) == (["01", "it's"], ["x", "y, z"])


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("ts_arff/GunPoint_TRAIN.arff", "../ucr/GunPoint/GunPoint_TRAIN.tsv"),
        ("ts_arff/GunPoint_TRAIN.ts", "../ucr/GunPoint/GunPoint_TRAIN.tsv"),
        ("ts_arff/BasicMotions_TRAIN.ts", "ts_arff/BasicMotions_TRAIN.arff"),
        ("ts_arff/DodgerLoopGame_TRAIN.ts", "../ucr/DodgerLoopGame/DodgerLoopGame_TRAIN.tsv"),
        ("ts_arff/PickupGestureWiimoteZ_TRAIN.ts", "../ucr/PickupGestureWiimoteZ/PickupGestureWiimoteZ_TRAIN.tsv"),
    ],
)
def test_archive_formats_agree(formats, one, other):
    one, other = unfool.read(formats / one), unfool.read(formats / other)
    assert list(one.labels) == list(other.labels)
    for a, b in zip(one.X, other.X, strict=True):
        np.testing.assert_allclose(a, b, atol=1e-6)


def test_ts_with_time_stamps(formats):
    assert unfool.read(formats / "ts_arff/UnitTestTimeStamps_TRAIN.ts").X[0].tolist() == [
        [241.97, 241.75, 241.64, 241.71]
    ]


def edf(path, unit="uV", rate=10, annotations=()):
    """Six seconds, in which each sample's value is its time."""
    signals = [
        edfio.EdfSignal(np.arange(6 * hz) / hz, hz, label=name, physical_dimension=unit, physical_range=(0, 8))
        for name, hz in (("fast", rate), ("slow", 2), ("Trigger", 1))
    ]
    edfio.Edf(signals, annotations=[edfio.EdfAnnotation(*one) for one in annotations]).write(path)
    return path


def test_edf_with_mixed_rates(tmp_path):
    rows = read_measurements(edf(tmp_path / "a.edf"))
    assert (rows.columns, rows.rate) == (("fast", "slow"), 10)
    np.testing.assert_allclose(rows.X[0, :, :56], [np.arange(56) / 10] * 2, atol=1e-3)
    assert "'slow at 2 Hz'" in " ".join(rows.notes)
    assert read_measurements(tmp_path / "a.edf", channels="SLOW").rate == 2


def test_edf_annotations_label_and_gaps_split(tmp_path, write):
    notes = [(1, 6.5, "awake"), (7.5, 1, "asleep"), (0, None, "start")]
    content = edf(tmp_path / "a.edf", annotations=notes).read_bytes().replace(b"EDF+C", b"EDF+D")
    for second in (5, 4, 3):  # The second half now starts at 6 s.
        content = content.replace(b"+%d\x14\x14" % second, b"+%d\x14\x14" % (second + 3))
    write("a.edf", content)
    data = unfool.read(write("m.csv", "file,subject\na.edf,S\n"), channels="fast")
    assert list(data.labels) == ["awake", "awake", "asleep"]
    spans = [(one[0, 0], one[0, -1]) for one in data.X]
    np.testing.assert_allclose(spans, [(1, 2.9), (3, 4.4), (4.5, 5.4)], atol=1e-3)


@pytest.mark.parametrize(("other", "message"), [({"unit": "g"}, "'g', where"), ({"rate": 20}, "rates differ")])
def test_edf_files_must_agree(tmp_path, write, other, message):
    edf(tmp_path / "a.edf"), edf(tmp_path / "b.edf", **other)
    with pytest.raises(InputError, match=message):
        unfool.read(write("m.csv", "file,subject,label\na.edf,1,a\nb.edf,2,b\n"))


def test_truncated_edf(tmp_path, write):
    with pytest.raises(InputError, match="holds 5 data records, and its header says 6"):
        read_measurements(write("b.edf", edf(tmp_path / "a.edf").read_bytes()[:-9]))


def test_public_edf_and_bdf(formats, write):
    line = f"{formats}/edf/short_psg.edf,S,{formats}/edf/SC4001EC-Hypnogram.edf"
    sleep = unfool.read(
        write("m.csv", f"file,subject,annotations\n{line}\n"), channels="EEG Fpz-Cz,EEG Pz-Oz", window=30
    )
    assert (sleep.X.shape, set(sleep.labels)) == ((10, 2, 3000), {"Sleep stage W"})
    waves = read_measurements(formats / "edf/test_generator_datarec_generator_2.bdf")
    peaks = (1 + np.abs(np.fft.rfft(waves.X[0, :3]))[:, 1:].argmax(axis=1)) * waves.rate / waves.X.shape[2]
    np.testing.assert_allclose(peaks, [2.5, 6.5, 3.5])


def test_wfdb(formats):
    pytest.importorskip("wfdb")
    leads = read_measurements(formats / "wfdb/test01_00s.hea")
    raw = np.fromfile(formats / "wfdb/test01_00s.dat", "<i2").reshape(-1, 4).T
    np.testing.assert_allclose(leads.X[0], raw / 100)
    assert (leads.rate, leads.columns[0]) == (500, "ECG 1")
    # Record 100 has 2,273 beats in 30 minutes; its other annotation marks the rhythm.
    [rr_ms] = read_measurements(formats / "wfdb/100.hea", kind="rr").X
    assert (len(rr_ms), round(rr_ms.sum() / 60_000)) == (2272, 30)


def test_garmin_gives_every_beat(formats):
    pytest.importorskip("fitdecode")
    rows = read_measurements(formats / "garmin_fit")
    assert sorted(np.sum(series > 0) for series in rows.X) == [62, 113, 126]


def test_polar(write):
    content = "[Params]\r\nInterval=238\r\n\r\n[HRZones]\r\n180\r\n[HRData]\r\n904\r\n913\r\n"
    assert read_measurements(write("a.hrm", content)).X.tolist() == [[904, 913]]
    with pytest.raises(InputError, match="heart rates"):
        read_measurements(write("a.hrm", content.replace("238", "5")))


@pytest.mark.parametrize(
    ("name", "first", "minutes"),
    [
        ("polar_hrm/noisy_rri.hrm", 904, 40.05),
        ("wearable_rr/test_empatica.csv", 718, 68.8),
        ("wearable_rr/test_heartmath.csv", 945, 49.2),
        ("wearable_rr/test_kyto.csv", 672, 53.6),
        ("wearable_rr/test_rhythm.csv", 919, 54.9),
        ("wearable_rr/test_vu.txt", 0, None),
        ("elite_hrv/2017-06-29 14-36-38.txt", 586, None),
        ("kubios/SampleExport.txt", 766, None),
    ],
)
def test_public_intervals_last_as_long_as_their_clocks_say(formats, name, first, minutes):
    [series] = read_measurements(formats / name).X
    assert series[0] == first
    assert minutes is None or beats.end_times(series)[-1] / 60_000 == pytest.approx(minutes, abs=0.1)


@pytest.mark.parametrize(
    "lines",
    [
        "1 10 20 30 30 30\n6 -5 -5 7",
        "1+10+20+30+30+30-5-5+7",
        "1A0B0C0UeTG",
        "1A0J0T%T\n5C0l5%J2\n8G",
        "1A0J0C0U\n6eTJ2",
    ],
)
def test_jcamp_encodings(write, lines):
    header = "##TITLE=t\n##YFACTOR=0.5 $$ half\n##FIRSTX=1\n##LASTX=8\n##NPOINTS=8\n##XYDATA=(X++(Y..Y))\n"
    rows = read_measurements(write("s.jdx", f"{header}{lines}\n##END=\n"))
    assert (2 * rows.X[0]).tolist() == [10, 20, 30, 30, 30, -5, -5, 7]
    with pytest.raises(InputError, match="8 values for 9 points"):
        read_measurements(write("s.jdx", f"{header.replace('S=8', 'S=9')}{lines}\n##END=\n"))


def test_public_jcamp(formats):
    plain, packed = (read_measurements(formats / "jcamp" / name).X[0] for name in ("jtpolys.jdx", "jtpolysd.jdx"))
    np.testing.assert_allclose(plain, packed, rtol=2e-3)
    for name, n_points in (("dupdec1", 3951), ("fixinc2", 3601), ("pacdec1", 3301)):
        assert read_measurements(formats / "jcamp" / f"{name}.jdx").X.shape == (1, n_points)


@pytest.mark.parametrize(("name", "module"), [("a.fit", "fitdecode"), ("a.hea", "wfdb")])
def test_a_missing_extra_says_how_to_install_it(write, monkeypatch, name, module):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(InputError, match=r'pip install ".\[formats\]"'):
        read_measurements(write(name, "x"))
