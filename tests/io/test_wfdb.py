"""WFDB records and annotations by their specification, in simulated files that are put together byte by byte."""

from pathlib import Path

import numpy as np
import pytest

import unfool
from unfool import InputError
from unfool.io import read_measurements
from unfool.io.formats import physionet
from unfool.io.options import Options

pytest.importorskip("wfdb")
FILES = Path(__file__).parents[1] / "fixtures" / "specified"
X = np.random.default_rng(0).integers(-900, 900, (40, 2))
CODES = {"N": 1, "V": 5, "~": 14, "s": 18, '"': 22, "+": 28, "!": 31, "[": 32, "]": 33, "unknown": 45}


def record(write, name, x=X, lines=("16 100/mV 16 0 0 0 0 I", "16 100/mV 16 0 0 0 0 II"), rest="10 40"):
    write(f"{name}_samples.bin", x.astype("<i2").tobytes())
    return write(
        f"{name}.hea", f"{name} {len(lines)} {rest}\n" + "".join(f"{name}_samples.bin {one}\n" for one in lines)
    )


def annotations(write, name, *notes):
    """Each is a sample and a code, and perhaps a subtype or a text."""
    content, before = b"", 0
    for sample, code, *more in notes:
        content += (CODES[code] << 10 | sample - before).to_bytes(2, "little")
        for one in more:
            is_text = isinstance(one, bytes)
            content += bytes([len(one), 63 << 2]) + one + b"\0" * (len(one) % 2) if is_text else bytes([one, 61 << 2])
        before = sample
    return write(name, content + b"\0\0")


def read(path, **options):
    """In full, having checked that the header alone says the same."""
    whole, brief = (physionet.read(path, Options(samples=samples, **options)) for samples in (True, False))
    for name in ("channels", "rate", "rates", "units", "breaks"):
        assert getattr(brief, name) == getattr(whole, name)
    assert (brief.values.shape, brief.has_samples) == (whole.values.shape, False)
    return whole


def test_simulated_faults():
    hrv = unfool.features.extract(read_measurements(FILES / "wfdb_pvc.atr"), "hrv")
    assert hrv.X[0, hrv.columns.index("rmssd_ms")] == pytest.approx(6.95, abs=0.005)
    for name, seconds in (("wfdb_multirate.hea", 2), ("wfdb_segments.hea", 4)):
        found = read(FILES / name)
        assert (found.rates, found.values.shape, found.values[0].max()) == ((500, 125), (2, 500 * seconds), 1)
    assert read(FILES / "wfdb_multirate.hea", channels="RESP").rate == 125
    assert list(unfool.read(FILES / "wfdb_st_manifest.csv").labels) == ["N"]


@pytest.mark.parametrize("rest", ["10 40", "10", "10/1000(77) 40 23:59:58.5 31/12/1999"])
def test_the_length_is_optional_and_a_counter_changes_nothing(write, rest):
    found = read(record(write, "r", rest=rest))
    np.testing.assert_allclose(found.values, X.T / 100)
    assert found.rate == 10


def test_a_length_of_zero_is_named(write):
    with pytest.raises(InputError, match="gives its length as 0"):
        read(record(write, "r", rest="10 0"))


def test_skew_baseline_and_invalid_samples(write):
    x = np.where(np.arange(40)[:, None] == 7, -32768, X)
    found = read(record(write, "r", x, ("16 100(50)/uV 16 0 0 0 0 I", "16:2 100 16 0 0 0 0 II")))
    x = np.where(x == -32768, np.nan, x)
    np.testing.assert_allclose(found.values, [(x[:, 0] - 50) / 100, [*x[2:, 1] / 100, np.nan, np.nan]])
    assert found.units == ("uV", "mV")


def test_signals_in_several_files_are_watched_for_changes(write):
    for name, x in zip(("a.dat", "b.dat"), X.T, strict=True):
        write(name, b"head" + x.astype("<i2").tobytes())
    path = write("r.hea", "r 2 100 40\na.dat 16+4 100 16 0 0 0 0 C3\nb.dat 16+4 100 16 0 0 0 0 C4\n")
    rows = read_measurements(path, kind="eeg")
    [file] = rows.recorded.recordings
    np.testing.assert_allclose(file.signal(file.channels).values, X.T / 100)
    write("b.dat", b"other")
    with pytest.raises(InputError, match="has changed"):
        file.signal(file.channels)


def test_segments_with_a_layout_and_gaps(write):
    record(write, "a")
    record(write, "b", X[:, :1], ("16 2/uV 16 0 0 0 0 II",))
    write("layout.hea", "layout 3 10 0\n" + "".join(f"~ 0 100/mV 16 0 0 0 0 {name}\n" for name in ("II", "I", "V")))
    found = read(write("r.hea", "r/7 3 10 1000090\nlayout 0\n~ 5\na 40\n~ 999000\n~ 1000\nb 40\n~ 5\n"))
    assert (found.channels, found.breaks) == (("II", "I"), ((45, 100_004.5),))
    before, absent = [np.nan] * 5, [np.nan] * 40
    np.testing.assert_allclose(
        found.values, [[*before, *X[:, 1] / 100, *X[:, 0] / 2000], [*before, *X[:, 0] / 100, *absent]]
    )


def test_a_trigger_channel_gives_events(write):
    x = np.column_stack([X[:, 0], np.repeat([0, 3, 0, 0], 10)])
    path = record(write, "r", x, ("16 100 16 0 0 0 0 I", "16 1 16 0 0 0 0 Trigger"))
    data = unfool.read(write("m.csv", f"file,subject\n{path.name},S\n"), epoch="0:1")
    assert (list(data.labels), float(data.meta["start_s"][0])) == (["3"], 1)


def test_a_header_without_signals_points_to_its_beats(write):
    with pytest.raises(InputError, match="--kind rr"):
        read_measurements(write("r.hea", "r 0 250\n"))


def test_rhythms_and_beats_in_two_files_each_with_its_time_resolution(write):
    rhythms = (0, "+", b"(N\0junk"), (50, "s", b"(ST0-"), (60, '"', b"(a note"), (250, "+", b"(AFIB\0"), (500, "+")
    annotations(write, "r.atr", *rhythms, (600, "unknown"))
    annotations(write, "r.qrs", (0, '"', b"## time resolution: 1000"), *((at, "N") for at in (100, 900, 900, 1750)))
    found = physionet.read(write("r.hea", "r 0 250\n"), Options(kind="rr"))
    assert (found.values.tolist(), found.events) == ([800, 850], ((0, 1, "N"), (1, 2, "AFIB")))


def test_flutter_and_unreadable_stretches_are_gaps(write):
    write("r.hea", "r 0 250\n")
    notes = [(0, "N"), (100, "~", 3), (200, "N"), (300, "["), (350, "!"), (400, "]"), (500, "N"), (700, "N")]
    notes += [(750, "~", 255), (1000, "~", 0), (1100, "N"), (1250, "V")]
    found = physionet.read_beats(annotations(write, "r.atr", *notes), Options())
    assert found.values.tolist() == [800, -1200, 800, -1600, 600]
    assert found.coded_normal.tolist() == [True, False, True, False, False]


def test_events_of_another_format_are_not_called_damaged(write):
    record(write, "r")
    write("r.xml", "<events/>")
    with pytest.raises(InputError, match="export them as a table"):
        unfool.read(write("m.csv", "file,subject,annotations\nr.hea,S,r.xml\n"))
