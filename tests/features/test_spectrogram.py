import numpy as np
import pytest
from scipy import signal
from support import REFERENCE, assert_close, reference

import unfool
from unfool.data.simulate.hearts import heart_study
from unfool.features import Spectrogram, extract, specgram


@pytest.mark.parametrize("case", reference("specgram")["cases"])
def test_specgram_matches_r(case):
    x = np.genfromtxt(REFERENCE / "input_series.csv", delimiter=",", names=True)["arma"][: case["length"]]
    options = {name: value for name, value in case["args"].items() if name != "Fs"}
    assert_close(specgram(x, **options), np.array(case["real"]) + 1j * np.array(case["imag"]), 1e-10)


def signals(*series):
    return unfool.Dataset(list(series), range(len(series)), subjects=None, kind="signal", rate=50)


def test_frames_match_scipy():
    x = np.random.default_rng(0).standard_normal((2, 1000)) + 3
    frames = Spectrogram(bins=32, overlap=16).frames(signals(x))
    frequencies, _, density = signal.spectrogram(x[1], 50, np.hanning(64), noverlap=16)
    assert_close(frames.X[:, 33:], 10 * np.log10(density[1:32].T), 1e-6)
    assert frames.X[0, 32] == pytest.approx(x[1, :64].mean())
    assert frames.columns[33] == f"channel2 {frequencies[1]:g} Hz"


def test_the_three_levels_of_averaging():
    data = heart_study(n_subjects=3, repeats=2, seconds=200)
    frames = Spectrogram(bins=128, overlap=16).frames(data)
    recordings, blocks = frames.average("recording"), frames.average("block")
    assert (frames.X.shape, recordings.X.shape, blocks.X.shape) == ((54, 128), (18, 128), (9, 128))
    assert_close(recordings.X, extract(data, "spectrogram").X, 1e-12)
    assert_close(blocks.X[0], frames.X[:6].mean(axis=0), 1e-12)
    assert blocks.subjects.tolist() == ["P01"] * 3 + ["P02"] * 3 + ["P03"] * 3


def test_a_row_gives_the_same_features_in_any_company():
    rng = np.random.default_rng(0)
    x, short = rng.standard_normal(700), rng.standard_normal(20)
    alone, among = (extract(data, "spectrogram").X for data in (signals(x), signals(x, short)))
    assert_close(among[:1], alone, 1e-12)
    assert np.isfinite(among).all()


def test_no_frame_crosses_a_gap():
    x = np.concatenate([np.random.default_rng(0).standard_normal(100), [np.nan], 1000 + np.zeros(100)])
    assert Spectrogram(bins=32).frames(signals(x)).X[:, 0].round().tolist() == [0, 1000]


def test_a_lone_sample_between_gaps_does_not_cost_the_row_its_spectrum():
    x = np.random.default_rng(0).standard_normal(200)
    x[[50, 52]] = np.nan
    found = extract(signals(x), "spectrogram:bins=16").X
    x[51] = np.nan
    assert np.isfinite(found).all()
    assert_close(found, extract(signals(x), "spectrogram:bins=16").X, 1e-12)


def test_a_stuck_stretch_does_not_cost_the_row_its_spectrum():
    x = np.random.default_rng(0).standard_normal(128)
    stuck, live = (Spectrogram(32, 0)(signals(one)) for one in (np.concatenate([x, np.ones(64)]), x))
    assert_close(stuck[:, 1:], live[:, 1:], 1e-12)


def test_options_follow_the_name():
    assert extract(signals(np.arange(99.0)), "spectrogram:bins=8:overlap=4").X.shape == (1, 8)
    with pytest.raises(unfool.InputError, match="'bins', 'overlap'"):
        extract(signals(np.arange(99.0)), "spectrogram:size=8")
