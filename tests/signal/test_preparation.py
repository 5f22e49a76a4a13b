"""Filters against MNE, artefacts against planted ones, and channels by their sort. All signals are simulated."""

import mne
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import welch as scipy_welch

import unfool
from unfool.signal import artefacts, filters
from unfool.signal.channels import Channel, of_kind, sort_by_name
from unfool.signal.spectra import welch

mne.set_log_level("ERROR")
RATE = 200.0


def noise(seconds=40, n_channels=3, seed=0, rate=RATE):
    return 20 * np.random.default_rng(seed).standard_normal((n_channels, round(seconds * rate)))


def raw(*recordings, kind="eeg", rate=RATE, **about):
    n = len(recordings)
    return unfool.Dataset(list(recordings), ["a"] * n, subjects=np.arange(n), kind=kind, rate=rate, **about)


def assert_same_inside(ours, theirs, rate):
    """MNE pins each end to its last sample, which for noise makes a step. We mirror the ends."""
    inside = slice(round(3.4 * rate), -round(3.4 * rate))
    np.testing.assert_allclose(ours[:, inside], theirs[:, inside], atol=1e-8)


def amplitude(x, hz, rate=RATE):
    return 2 * abs(np.mean(x * np.exp(2j * np.pi * hz * np.arange(len(x)) / rate)))


@pytest.mark.parametrize("rate", [128.0, 250.0, 1000.0])
@pytest.mark.parametrize("band", [(0.5, 45), (1, 30), (8, 13), (20, None), (None, 40)])
def test_the_band_pass_is_that_of_mne(rate, band):
    x = noise(rate=rate)
    x -= x.mean(axis=1, keepdims=True)
    ours = raw(x, rate=rate).prepared(band=band, notch="off").X[0]
    assert_same_inside(ours, mne.filter.filter_data(x, rate, *band), rate)


def test_the_notch_is_that_of_mne():
    x = noise(rate=500)
    x -= x.mean(axis=1, keepdims=True)
    theirs = mne.filter.notch_filter(x, 500, [60, 120, 180, 240], notch_widths=1, trans_bandwidth=2)
    assert_same_inside(raw(x, rate=500).prepared(band="off", notch=60).X[0], theirs, 500)


@pytest.mark.parametrize("wanted", [100, 128, 500])
def test_resampling_agrees_with_mne(wanted):
    x = mne.filter.filter_data(noise(), RATE, 1, 25)
    ours = raw(x).prepared(band="off", notch="off", resample=wanted)
    theirs = mne.filter.resample(x, wanted, RATE, method="polyphase")
    assert ours.rate == wanted
    np.testing.assert_allclose(ours.X[0][:, 100:-100], theirs[:, 100:-100], atol=0.01 * x.std())


@pytest.mark.parametrize("reference", ["average", ["Cz"], ["Cz", "Pz"]])
def test_references_agree_with_mne(reference):
    x, names = noise(), ["Fz", "Cz", "Pz"]
    theirs = mne.io.RawArray(x.copy(), mne.create_info(names, RATE, "eeg")).set_eeg_reference(reference)
    ours = raw(x, columns=names).prepared(band="off", notch="off", reference=reference)
    assert ours.columns == (("Fz", "Pz") if reference == ["Cz"] else tuple(names))
    np.testing.assert_allclose(ours.X[0], theirs.get_data(list(ours.columns)), atol=1e-10)


def test_an_amplitude_rejects_the_windows_that_mne_rejects():
    x = noise(120)
    ours = raw(x).prepared(band="off", notch="off", reject=135).windows(2)
    recording = mne.io.RawArray(x, mne.create_info(3, RATE, "eeg"))
    theirs = mne.make_fixed_length_epochs(recording, 2).drop_bad({"eeg": 135})
    assert 10 < len(ours) < 55
    np.testing.assert_array_equal(ours.X, theirs.get_data())


@pytest.mark.parametrize(("kind", "kept"), [("eeg", 10), ("ecg", 10), ("emg", 80)])
@pytest.mark.parametrize("mains", [50, 60])
def test_each_kind_loses_drift_and_mains_and_keeps_its_signal(kind, kept, mains):
    t = np.arange(60 * 500) / 500
    waves = {hz: np.sin(2 * np.pi * hz * t + 1) for hz in (0.05, kept, mains)}
    x = raw(1e5 + sum(waves.values()), kind=kind, rate=500).prepared().X[0, 0, 5000:-5000]
    assert amplitude(x, kept, 500) == pytest.approx(1, abs=0.01)
    assert max(amplitude(x, 0.05, 500), amplitude(x, mains, 500), abs(x.mean())) < 0.03


@pytest.mark.parametrize("fault", ["flat", "clipped", "wild", "missing"])
def test_a_bad_stretch_costs_its_window_and_no_other(fault):
    x, bad = noise(), slice(int(12.5 * RATE), int(14.5 * RATE))
    hard = np.clip(300 * np.sin(np.arange(400) / 8), -150, 150)
    x[1, bad] = {"flat": 7.0, "clipped": hard, "wild": x[1, bad] * 30, "missing": np.nan}[fault]
    windows = raw(x).windows(4)
    assert sorted(set(range(0, 40, 4)) - set(windows.meta["window_start_s"])) == [12]
    assert windows.recorded.quality[fault].item() == pytest.approx(2 / 40 / 3, rel=0.55)
    assert not np.isnan(windows.X).any()
    assert any(note.startswith("Rejected 1 of 10 windows") for note in windows.notes)
    assert len(raw(x).prepared(reject="off").windows(4)) == 10


def test_a_dead_channel_is_missing_and_costs_no_window():
    x = noise()
    x[2] = 0
    windows = raw(x, columns=["Fz", "Cz", "Pz"]).windows(4)
    assert len(windows) == 10 and np.isnan(windows.X[:, 2]).all() and not np.isnan(windows.X[:, :2]).any()
    assert windows.recorded.quality["dead"].item() == ("Pz",)


def test_a_contraction_and_a_pure_sine_are_no_artefacts():
    burst = noise(n_channels=1)
    burst[:, 2000:3000] *= 100
    sine = np.round(1000 * np.sin(2 * np.pi * np.arange(8000) / 10))
    assert len(raw(burst, kind="emg").windows(1)) == len(raw(sine).windows(1)) == 40


@given(st.floats(-9, 9), st.floats(-1e3, 1e3), st.integers(0, 99))
def test_units_and_offsets_change_nothing(exponent, offset, seed):
    x = noise(12, seed=seed)
    x[0, 900:1000] *= 40
    plain, scaled = (raw(one).windows(2) for one in (x, (x + offset) * 10**exponent))
    assert len(plain) < 6
    np.testing.assert_allclose(scaled.X / 10**exponent, plain.X, atol=1e-6)


def test_a_sample_spreads_no_farther_than_the_reach():
    x, other = noise(n_channels=1), noise(n_channels=1)
    other[0, 4000], other[0, 4001] = other[0, 4000] + 50, other[0, 4001] - 50
    one, two = raw(x).prepared(), raw(other).prepared()
    changed = np.flatnonzero(np.abs(one.X - two.X)[0, 0] > 1e-11)
    assert np.abs(changed - 4000.5).max() <= one.preparation.reach * RATE + 0.5


def test_preparing_and_then_cutting_filters_once():
    data = raw(noise())
    np.testing.assert_array_equal(data.prepared().windows(4).X, data.windows(4).X)
    np.testing.assert_array_equal(data.prepared().X[0, :, 800:1600], data.windows(4).X[1])


def test_welch_is_that_of_scipy():
    x = noise(9)
    x -= x.mean(axis=1, keepdims=True)
    theirs = scipy_welch(x, RATE, np.hanning(402)[1:-1], detrend=False)
    np.testing.assert_allclose(welch(x, RATE)[1][:, 1:-1], theirs[1][:, 1:-1])


@pytest.mark.parametrize(
    ("names", "kind", "taken"),
    [
        ("Fp1,O2,ECG,EOG left,Resp", "eeg", "Fp1,O2"),
        ("Fp1,O2,ECG,x", "ecg", "ECG"),
        ("MLII,V1,ABP", "ecg", "MLII,V1"),
        ("E1,E2,E3,Cz,Battery", "eeg", "E1,E2,E3,Cz"),
        ("ch0,ch1,ax,ay,gz", "emg", "ch0,ch1"),
        ("TP9,AF7,Right AUX", "eeg", "TP9,AF7"),
    ],
)
def test_a_kind_takes_its_own_channels(names, kind, taken):
    channels = [Channel(name, sort_by_name(name)) for name in names.split(",")]
    assert [one.name for one in of_kind(channels, kind)] == taken.split(",")


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"band": "30:1"}, "LO:HI"),
        ({"band": "1:100"}, "under 100 Hz"),
        ({"band": "1e-9:30"}, "too slow"),
        ({"notch": "hum"}, "--notch"),
        ({"resample": -1}, "--resample"),
        ({"reference": "M1"}, "no channel 'M1'"),
        ({"reject": 1e-3}, "--reject off"),
    ],
)
def test_bad_settings_are_explained(options, words):
    with pytest.raises(unfool.InputError, match=words):
        raw(noise()).prepared(**options)


def test_harmonics_stay_below_the_nyquist_frequency():
    assert filters.harmonics((50, 60), np.inf, 240) == (50, 60, 100)


def test_a_peak_that_rounding_levels_is_not_clipped():
    t = np.arange(int(40 * RATE)) / RATE
    smooth, cut = (
        np.round(20 * np.sin(2 * np.pi * 2 * t)),
        np.clip(np.round(400 * np.sin(2 * np.pi * 2 * t)), -200, 200),
    )
    assert not artefacts.clipped(smooth, 100, beating=False).any()
    assert artefacts.clipped(cut, 100, beating=False).all()
