"""The features of the EEG, the EMG and single beats, against their definitions. All signals are simulated."""

import numpy as np
import pytest
from scipy.linalg import subspace_angles

import unfool
from unfool.data.simulate.waves import ecg_wave
from unfool.features import Bands, Evoked, Flicker, Hudgins
from unfool.signal.context import BEAT_MEASURES, around_beats

RATE = 128
TIME = np.arange(4 * RATE) / RATE


def rows(X, rate=RATE):
    return unfool.Dataset(X, np.zeros(len(X)), subjects=None, kind="signal", rate=rate)


def test_a_sine_has_its_power_in_its_band():
    x = 3 * np.sin(2 * np.pi * 10.3 * TIME) + 5 * np.sin(2 * np.pi * 20 * TIME) + 100
    found = dict(zip(Bands().names(rows([x])), np.exp(Bands()(rows([x]))[0]), strict=True))
    assert (found["channel1 ln_alpha"], found["channel1 ln_beta"]) == pytest.approx((4.5, 12.5), rel=0.01)
    assert found["channel1 ln_theta"] < 0.01


def test_flicker_is_the_canonical_correlation():
    x = np.random.default_rng(0).standard_normal((4, len(TIME))) + 0.3 * np.sin(2 * np.pi * 17 * TIME + 1)
    spectrum = np.fft.rfft(x)
    spectrum[:, :16] = 0
    x = np.fft.irfft(spectrum)
    waves = (np.column_stack([f(2 * np.pi * hz * TIME) for f in (np.sin, np.cos)]) for hz in np.arange(5, 45.1, 0.25))
    found = Flicker()(rows([x]))[0]
    np.testing.assert_allclose(found, [np.cos(subspace_angles(x.T, wave).min()) for wave in waves], atol=1e-9)
    assert Flicker().names(rows([x]))[found.argmax()] == "17 Hz"


def test_pooled_measures_do_not_depend_on_the_order_of_the_channels():
    X = np.random.default_rng(0).normal(size=(3, 4, 60)) * [[1], [5], [2], [9]]
    one, other = (
        unfool.features.extract(unfool.Dataset(own, [0, 1, 0], subjects=None, rate=200), "summary:pooled=1")
        for own in (X, X[:, [2, 0, 3, 1]])
    )
    pooled = [name.startswith("average") or "of rank" in name for name in one.columns]
    np.testing.assert_allclose(one.X[:, pooled], other.X[:, pooled], atol=1e-12)
    np.testing.assert_allclose(one.select(["ln_sd of rank 2"]).X[:, 0], np.log(X[:, 1].std(axis=1)))


def test_hudgins_is_its_definition():
    x = np.random.default_rng(0).standard_normal((2, 50))
    x -= x.mean(axis=1, keepdims=True)
    for own, found in zip(x, Hudgins()(rows([x])).reshape(2, 5), strict=True):
        length = sum(abs(own[i] - own[i - 1]) for i in range(1, 50))
        crossings = sum(own[i] * own[i - 1] < 0 for i in range(1, 50))
        turns = sum((own[i] - own[i - 1]) * (own[i] - own[i + 1]) > 0 for i in range(1, 49))
        size = np.abs(own).sum()
        wanted = [np.log(size / 50), np.log(length / 50), crossings / 50, turns / 50, np.log(size / np.abs(x).sum())]
        np.testing.assert_allclose(found, wanted)


def test_the_evoked_waveform_is_the_mean_of_each_step():
    np.testing.assert_allclose(Evoked(hz=2)(rows([[np.arange(8.0)]], rate=4)), [[-3, -1, 1, 3]])


@pytest.mark.parametrize("features", [Bands(), Bands(fine=1), Flicker(), Hudgins()])
def test_gaps_dead_channels_and_unequal_lengths_give_no_infinity(features):
    X = [np.random.default_rng(n).standard_normal((3, n)) for n in (300, 256, 300, 3)]
    X[0][0], X[1][1], X[2][2, 50:120] = np.nan, 0, np.nan
    with np.errstate(all="raise", under="ignore"):
        found = features(rows(X))
    assert found.shape == (4, len(features.names(rows(X)))) and not np.isinf(found).any()
    assert not np.isnan(found[2]).any()
    np.testing.assert_allclose(found[2], features(rows(X[2:3]))[0])


def test_an_early_wide_beat_stands_out_from_its_neighbours():
    times, codes = 1 + 0.8 * np.arange(40), np.array(["N"] * 40)
    times[20], codes[20] = times[20] - 0.3, "V"
    table = np.exp(around_beats(ecg_wave(times, 34, 250, codes), 250, "ecg", np.round(times * 250).astype(int)))
    found = dict(zip(BEAT_MEASURES, table.T, strict=True))
    assert found["interval before"][19:22] == pytest.approx([1, 0.5 / 0.8, 1.1 / 0.8], abs=0.02)
    assert found["pause"][20] == pytest.approx(1, abs=0.02)
    assert found["QRS unlikeness"][20] > 10 * np.delete(found["QRS unlikeness"], 20).max()
