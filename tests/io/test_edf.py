"""EDF, EDF+ and BDF by their specifications, in simulated files that are put together byte by byte."""

from pathlib import Path

import numpy as np
import pytest

import unfool
from unfool import InputError
from unfool.io import read_measurements
from unfool.io.formats import edf
from unfool.io.options import Options

FILES = Path(__file__).parents[1] / "fixtures" / "specified"
NOISE = np.random.default_rng(0).integers(-900, 900, (3, 200))


def signal(label="Cz", x=NOISE[0], unit="uV", physical=(-100, 100), digital=(-1000, 1000)):
    return label, unit, *physical, *digital, x


def content(*signals, notes=(), n=20, declared=None, seconds=1, start="01.01.2010.00.00", sort="", bdf=False, pad=b" "):
    """`notes` has, for each annotation signal, the bytes of each record."""

    def field(value, width):
        return (value if isinstance(value, bytes) else str(value).encode()).ljust(width, pad)

    size = 3 if bdf else 2
    blocks = [np.asarray(x, "<i4").view(np.uint8).reshape(-1, 4)[:, :size].reshape(n, -1) for *_, x in signals]
    blocks += [np.array(own, "S120").view(np.uint8).reshape(n, -1) for own in notes]
    described = [one[:6] for one in signals] + [("EDF Annotations", "", -1, 1, -32768, 32767)] * len(notes)
    rows = [(a, "", *b, "", block.shape[1] // size, "") for (a, *b), block in zip(described, blocks, strict=True)]
    general = [b"\xffBIOSEMI" if bdf else 0, "X", "", start, 256 * (len(rows) + 1), sort]
    general += [n if declared is None else declared, seconds, len(rows)]
    header = list(map(field, general, (8, 80, 80, 16, 8, 44, 8, 8, 4)))
    header += [field(row[i], width) for i, width in enumerate((16, 80, 8, 8, 8, 8, 8, 80, 8, 32)) for row in rows]
    return b"".join(header) + np.hstack(blocks).tobytes()


def stamps(onsets, first=b""):
    return [b"+%g\x14\x14\0" % onset + first * (i == 0) for i, onset in enumerate(onsets)]


def read(write, data, options=None):
    """In full, having checked that the header alone says the same."""
    whole = edf.read(path := write("a.edf", data), Options(**options or {}))
    brief = edf.read(path, Options(samples=False, **options or {}))
    for name in ("channels", "rate", "rates", "units", "breaks", "events"):
        assert getattr(brief, name) == getattr(whole, name)
    assert (brief.values.shape, brief.has_samples) == (whole.values.shape, False)
    return whole


def test_simulated_faults():
    np.testing.assert_allclose(read_measurements(FILES / "edf_decimal_comma.edf").X, 100, atol=0.01)
    assert read_measurements(FILES / "edf_trigger.edf").columns == ("EEG Cz",)
    assert edf.read(FILES / "edf_latin1_note.edf", Options()).events == ((1, 3, "fermé"),)
    utf8 = edf.read(FILES / "edf_utf8_unit.edf", Options())
    assert (utf8.channels, utf8.units) == (("Kanül",), ("µV",))
    data = unfool.read(FILES / "edf_offset_manifest.csv")
    assert list(zip(data.labels, data.meta["start_s"].astype(float), strict=True)) == [("N2", 10), ("N3", 15)]
    np.testing.assert_array_equal(data.X[0, 0], edf.read(FILES / "edf_psg.edf", Options()).values[0, 100:150])


@pytest.mark.parametrize("bdf", [False, True])
@pytest.mark.parametrize(
    ("how", "tail"), [({}, b""), ({"declared": -1}, b"part"), ({"declared": 0}, b""), ({"pad": b"\0"}, b"\0")]
)
def test_headers_as_recorders_leave_them(write, how, tail, bdf):
    found = read(write, content(signal(), notes=[stamps(range(20), b"+2\x14go\x14")], bdf=bdf, **how) + tail)
    np.testing.assert_allclose(found.values, NOISE[:1] / 10)
    assert (found.channels, found.events) == (("Cz",), ((2, 2, "go"),))


def test_ranges(write):
    signals = signal(physical=(100, -100)), signal("Pz", physical=("0,0", "0,5")), signal("Oz", physical=(5, 5))
    found = read(write, data := content(*signals, signal("Fz", digital=(0, 0)), signal("C3", physical=("", ""))))
    np.testing.assert_allclose(found.values, [-NOISE[0] / 10, 0.25 + NOISE[0] / 4000])
    assert "'Oz', 'Fz', 'C3'" in found.notes[0]
    with pytest.raises(InputError, match="gives 'Oz' no samples, or no range"):
        read(write, data, {"channels": "Oz"})


@pytest.mark.parametrize(("seconds", "rate"), [(0.1, 100), ("0,04", 250), (4, 2.5)])
def test_the_duration_of_a_record(write, seconds, rate):
    assert read(write, content(signal(), seconds=seconds)).rate == rate


def test_records_without_a_duration_have_no_rate(write):
    with pytest.raises(InputError, match="last 0 s, so its signals have no sampling rate"):
        read(write, content(signal(), seconds=0))


def test_labels(write):
    labels = "", "Voilà", "Kanül".encode("cp1252"), "Cz", "Cz"
    found = read(write, content(*(signal(label, unit=b"\xb5V") for label in labels)))
    assert (found.channels, set(found.units)) == (("channel1", "Voilà", "Kanül", "Cz (4)", "Cz (5)"), {"µV"})


def test_a_slow_channel_without_a_label_is_read_again_at_its_own_rate(write):
    path = write("a.edf", content(signal("", NOISE[0, :100]), signal("Resp", NOISE[1]), seconds=0.05))
    rows = read_measurements(path, kind="eeg")
    [file] = rows.recorded.recordings
    np.testing.assert_allclose(file.signal(rows.preparation.channels).values, NOISE[:1, :100] / 10)


def test_annotations_count_from_the_first_sample(write):
    first = stamps(np.arange(20) + 0.25, "+1.25\x152.5\x14闭眼\x14two\nlines\x14\0-3\x14before\x14".encode())
    found = read(write, content(signal(), notes=[first, [b"+5.75\x14other\x14"] + [b""] * 19], sort="EDF+C"))
    assert found.events == ((-3.25, -3.25, "before"), (1, 3.5, "two\nlines"), (1, 3.5, "闭眼"), (5.5, 5.5, "other"))


@pytest.mark.parametrize("channels", ["Cz", "Pz"])
def test_a_gap_is_one_whichever_channels_are_read(write, channels):
    onsets = 0.5 + np.arange(20) + 0.3 * (np.arange(20) >= 5)
    data = content(signal(), signal("Pz", NOISE[1, :20]), notes=[stamps(onsets)], sort="EDF+D")
    found = read(write, data, {"channels": channels})
    assert found.breaks == ((5 * found.rate, pytest.approx(5.3)),)


def test_status_bits_of_biosemi_are_no_codes(write):
    codes, full = np.repeat([0, 3, 0, 258], 50), (-(2**23), 2**23 - 1)
    status = signal("Status", codes - 2**23 + 2**20 * (np.arange(200) > 70), "Boolean", (-262144, 262143), full)
    path = write("a.bdf", content(signal(), status, bdf=True))
    np.testing.assert_array_equal(edf.read(path, Options(events="Status", samples=False)).markers["Status"], codes)


def test_counters_and_triggers_are_known_by_their_values(write):
    raw = {"physical": (-1000, 1000)}
    pulses, counter = np.tile(np.repeat([0, 5], [17, 3]), 10), np.arange(200)
    signals = signal("e1"), signal("DC3", pulses, **raw), signal("e9", counter, "", **raw)
    assert read(write, content(*signals, signal("e2", counter, "mL", **raw))).channels == ("e1", "e2")


def labelled_at(write, recorded, noted, fraction=0):
    write("a.edf", content(signal(), notes=[stamps(np.arange(20) + fraction)], start=recorded))
    write("notes.edf", content(notes=[stamps([0], b"+4\x152\x14N2\x14")], n=1, seconds=0, start=noted))
    return float(unfool.read(write("m.csv", "file,subject,annotations\na.edf,S,notes.edf\n")).meta["start_s"][0])


@pytest.mark.parametrize(
    ("recorded", "noted", "fraction", "onset"),
    [
        ("31.12.9923.59.55", "01.01.0000.00.05", 0, 14),
        ("02.03.2010.00.03", "02.03.2010.00.00", 0, 1),
        ("02.03.2010.00.00", "02.03.2010.00.00", 0.5, 3.5),
        ("01.01.8523.59.55", "01.01.8500.00.05", 0, 14),
        ("02.03.2000.00.01", "01.01.8523.59.59", 0, 2),
        ("02.03.2010.00.00", "01.01.8500.00.00", 0, 4),
        ("02.03.2010.00.00", "", 0, 4),
    ],
)
def test_an_annotation_file_has_its_own_start(write, recorded, noted, fraction, onset):
    assert labelled_at(write, recorded, noted, fraction) == onset


def test_the_annotations_of_another_night_are_refused(write):
    with pytest.raises(InputError, match=r"starts at 2020-03-03 10:00:00, and .* at 2020-03-02 10:00:00"):
        labelled_at(write, "02.03.2010.00.00", "03.03.2010.00.00")


def test_public_annotations_are_those_that_edfio_reads(public_data):
    import edfio

    for name in ("test_utf8.edf", "SC4001EC-Hypnogram.edf"):
        theirs = edfio.read_edf(path := public_data / "formats/edf" / name).annotations
        assert [(round(a, 6), text) for a, _, text in edf.read_events(path)] == [
            (round(one.onset, 6), one.text) for one in theirs
        ]


@pytest.mark.filterwarnings("error")
def test_edited_files_are_read_or_refused(write):
    rng = np.random.default_rng(0)
    seed = content(signal("e1", NOISE[0, :8]), notes=[stamps([0, 3], b"+1\x152\x14a\x14")], n=2, sort="EDF+D")
    places = [*range(168, 197), *range(236, 290), *range(448, 530), *range(688, 704), *range(776, 800)]
    for _ in range(300):
        data = bytearray(seed)
        for at in rng.choice(places, 2):
            data[at] = rng.choice(list(b"\0\x14\x15 +-.,09e\xff"))
        try:
            found = edf.read(path := write("a.edf", bytes(data)), Options())
            str(edf.read_start(path))
        except InputError:
            continue
        assert np.isfinite(found.values).all()
        assert 0 < found.rate < np.inf
