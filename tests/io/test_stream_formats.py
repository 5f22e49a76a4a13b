"""XDF, AcqKnowledge and WAV, from simulated files that are written as their specifications say."""

import struct
import wave

import numpy as np
import pytest

import unfool
from unfool import InputError
from unfool.io import read_measurements, survey
from unfool.io.open_recording import open_recordings
from unfool.io.options import Options

NOISE = np.random.default_rng(0).normal(size=(2000, 2))


def opened(path, **options):
    [recording] = open_recordings([path], Options(**options))
    return recording


def chunk(tag, content):
    return struct.pack("<BIH", 4, len(content) + 2, tag) + content


def stream(number, name, rate, stamps, values, labels=(), offset=0):
    """Its own clock is `offset` behind the recorder's."""
    own, is_text = struct.pack("<I", number), isinstance(values[0], str)
    listed = "".join(f"<channel><label>{label}</label><unit>microvolts</unit></channel>" for label in labels)
    header = (
        f"<info><name>{name}</name><channel_count>{1 if is_text else len(values[0])}</channel_count><nominal_srate>"
        f"{rate}</nominal_srate><channel_format>{'string' if is_text else 'double64'}</channel_format><desc>"
        f"<channels>{listed}</channels></desc></info>"
    )
    samples = b"".join(
        struct.pack("<Bd", 8, at - offset) + (bytes([1, len(one)]) + one.encode() if is_text else one.tobytes())
        for at, one in zip(stamps, values, strict=True)
    )
    clocks = b"".join(chunk(4, own + struct.pack("<dd", at - offset, offset)) for at in (5000, 5005, 5010))
    return chunk(2, own + header.encode()) + chunk(3, own + struct.pack("<BI", 4, len(stamps)) + samples) + clocks


def xdf(*streams):
    return b"XDF:" + chunk(1, b"<info><version>1.0</version></info>") + b"".join(streams)


def test_xdf_streams_meet_on_one_clock(write):
    true = 5000 + np.arange(2000) / 100.5  # The amplifier runs fast.
    slow = 5002 + np.arange(150) / 10
    path = write(
        "a.xdf",
        xdf(
            stream(1, "Marks", 0, true[[300, 1900]], ["rest", "go"], offset=-77),
            stream(2, "Belt", 10, slow, np.sin(slow)[:, None], offset=1234),
            stream(3, "Amp", 100, true + NOISE[:, 0] / 200, NOISE, ["Cz", "Pz"], offset=9),
        ),
    )
    found = opened(path)
    assert (found.channels, found.rates, found.breaks) == (("Cz", "Pz", "Belt 1"), (100, 100, 10), ())
    assert found.units == ("uV", "uV", "")
    np.testing.assert_array_equal(found.values[:2], NOISE.T)
    np.testing.assert_allclose(found.values[2, 210:1690], np.sin(true[210:1690]), atol=0.005)
    assert np.isnan(found.values[2, :180]).all()
    assert [(round(start, 2), code) for start, _, code in found.events] == [(3, "rest"), (19, "go")]
    for events in (None, "marks"):
        data = survey(path, kind="eeg", epoch="0:0.5", events=events, band="off", notch="off").data
        assert (data.columns, list(data.labels)) == (("Cz", "Pz"), ["rest", "go"])
        np.testing.assert_allclose(np.diff(data.X[1]), np.diff(NOISE[1900:1950].T), atol=1e-6)


@pytest.mark.parametrize("n_lost", [0, 12, 150])
@pytest.mark.parametrize("burst", [1, 20])
def test_xdf_tells_lost_samples_from_late_ones(write, n_lost, burst):
    number = np.arange(2000) + n_lost * (np.arange(2000) >= 1000)
    stamps = 5000 + np.repeat(number[burst - 1 :: burst], burst) / 100
    stamps[400:450] = stamps[400:450].clip(5004.5)  # held up, and then delivered at once
    found = opened(write("a.xdf", xdf(stream(1, "Amp", 100, stamps, NOISE))))
    assert [first for first, _ in found.breaks] == [1000] * bool(n_lost)
    np.testing.assert_allclose(found.times(np.arange(2000)), number / 100, atol=0.03)
    np.testing.assert_array_equal(found.values, NOISE.T)


def test_xdf_with_a_wrong_rate_or_no_signal_or_cut_short(write):
    content = xdf(stream(1, "Amp", 100, 5000 + np.arange(2000) / 125, NOISE))
    assert opened(write("a.xdf", content)).rate == 125
    with pytest.raises(InputError, match="cannot be read as an XDF file"):
        opened(write("a.xdf", content[:9000]))
    with pytest.raises(InputError, match=r"no stream of samples at a steady rate \('Marks'\)"):
        opened(write("a.xdf", xdf(stream(1, "Marks", 0, [5000], ["go"]))))


def acq(channels, marks):
    """Version 3.7, at 100 Hz. `channels` has each one's name, unit, divider of the rate, and counts of 0.5."""
    content = struct.pack("<hiihhhd", 0, 38, 3000, len(channels), 0, 0, 10).ljust(3000, b"\0")
    for j, (name, unit, divider, counts) in enumerate(channels):
        fields = (252, j, name.encode(), unit.encode(), len(counts), 0.5, 0, j, divider)
        content += struct.pack("<ih40s22x20siddh140xh", *fields)
    content += struct.pack("<hh", 4, 0) + struct.pack("<hh", 2, 2) * len(channels)
    ticks = range(channels[0][2] * len(channels[0][3]))
    content += np.array([x[i // step] for i in ticks for *_, step, x in channels if i % step == 0], "<i2").tobytes()
    items = b"".join(struct.pack("<i6xh", at, len(text)) + text.encode() + b"\0" for at, text in marks)
    return content + struct.pack("<ii", len(items), len(marks)) + items


def test_acqknowledge(write):
    ecg, bits = np.arange(1000) % 37, np.zeros((2, 1000))
    bits[0, 200:210] = bits[:, 700:710] = 10
    digital = [(f"Digital (STP Input {j})", "Volts", 1, line) for j, line in enumerate(bits)]
    channels = [("ECG", "mV", 1, ecg), ("EDA", "microsiemens", 4, 8 * np.arange(250)), *digital]
    path = write("a.acq", acq(channels, [(0, "Segment 1"), (150, "rest"), (500, "Segment 2"), (600, "go")]))
    found = opened(path)
    np.testing.assert_allclose(found.values[:, :996], [ecg[:996] / 2, np.arange(996)])
    assert (found.channels, found.units, found.rates) == (("ECG", "EDA"), ("mV", "uS"), (100, 25))
    assert (found.events, found.breaks) == (((1.5, 1.5, "rest"), (6, 6, "go")), ((500, 5),))
    assert not opened(path, samples=False).has_samples
    data = survey(path, epoch="0:1", classes="1=low,3=both").data
    assert (list(data.labels), data.meta["start_s"].tolist()) == (["low", "both"], [2, 7])


def wav(path, counts, width=2):
    with wave.open(str(path), "wb") as file:
        file.setparams((counts.shape[1], width, 4000, 0, "NONE", ""))
        file.writeframes(b"".join(int(n).to_bytes(width, "little", signed=True) for n in counts.ravel()))
    return path


@pytest.mark.parametrize("width", [2, 3])
def test_wav_has_a_full_scale_of_one(tmp_path, width):
    data = read_measurements(wav(tmp_path / "a.wav", counts := (1000 * NOISE).round(), width))
    np.testing.assert_array_equal(data.X, [counts.T / 2 ** (8 * width - 1)])
    assert data.rate == 4000


def test_a_manifest_of_sounds_and_a_table_of_their_features(tmp_path, write):
    wav(tmp_path / "a.wav", 1000 * NOISE)
    assert unfool.read(write("m.csv", "file,subject,label,age,end_s\na.wav,1,0,61,0.25\n")).X.shape == (1, 2, 1000)
    assert unfool.read(write("t.csv", "file,subject,label,jitter\na.wav,1,0,0.3\n")).columns == ("jitter",)
