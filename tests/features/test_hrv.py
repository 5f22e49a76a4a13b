import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import reference

import unfool
from unfool.core.series.entropy import fluctuation_exponent, sample_entropy
from unfool.data import beats
from unfool.features import hrv


def sines(*waves, seconds=600, mean=800.0):
    """Intervals that follow (amplitude in ms, frequency in Hz) waves at the times that they end."""
    intervals, time = [], 0.0
    while time < seconds:
        interval = mean
        for _ in range(4):
            interval = mean + sum(a * np.sin(2 * np.pi * hz * (time + interval / 1000)) for a, hz in waves)
        intervals.append(interval)
        time += interval / 1000
    return np.array(intervals)


@pytest.mark.parametrize("seconds", [120, 600])
def test_known_sines_give_their_power_in_their_band(seconds):
    found = hrv(sines((40, 0.1), (20, 0.25), seconds=seconds))
    assert (found["lf_ms2"], found["hf_ms2"]) == pytest.approx((40**2 / 2, 20**2 / 2), rel=0.02)
    assert (found["lf_peak_hz"], found["hf_peak_hz"]) == pytest.approx((0.1, 0.25), abs=0.004)
    assert (found["lf_hf"], found["lf_nu"]) == pytest.approx((4, 80), rel=0.02)
    assert found["vlf_ms2"] < 1
    assert found["sdnn_ms"] == pytest.approx(np.sqrt(1000), rel=0.02)


@pytest.mark.parametrize("case", reference("hrv")["cases"])
def test_measures_match_neurokit(case):
    found = hrv(np.array(case["rr_ms"]))
    assert found["ectopic_pct"] == 0
    for name, (value, tolerance) in case["measures"].items():
        assert found[name] == pytest.approx(value, rel=tolerance), name


def test_bad_beats_are_counted_and_change_little():
    clean = sines((30, 0.1), (20, 0.25))
    dirty = clean.copy()
    dirty[100:102] *= (0.6, 1.4)
    dirty[300] = 40
    dirty = np.concatenate([[3_639_000], dirty])
    judged = beats.judge(dirty)
    assert np.flatnonzero(judged.ectopic).tolist() == [101, 102]
    assert np.flatnonzero(judged.impossible).tolist() == [0, 301]
    assert "2 impossible" in beats.summary([beats.judge(dirty)])
    for name in ("mean_nn_ms", "sdnn_ms", "rmssd_ms", "lf_ms2", "hf_ms2"):
        assert hrv(dirty)[name] == pytest.approx(hrv(clean)[name], rel=0.05)


@pytest.mark.parametrize("gap", [90_000, -90_000, np.nan])
def test_nothing_is_measured_across_a_gap(gap):
    slow, fast = sines((10, 0.25), mean=1000, seconds=200), sines((10, 0.25), mean=850, seconds=200)
    series = np.concatenate([slow, [gap], fast])
    steps = np.concatenate([np.diff(slow), np.diff(fast)])
    found = hrv(series)
    assert found["rmssd_ms"] == pytest.approx(np.sqrt(np.mean(steps**2)))
    assert found["vlf_ms2"] + found["lf_ms2"] < 0.5
    assert "1 longer gap" in beats.summary([beats.judge(series)])
    assert "gap" not in beats.summary([beats.judge(slow)])


def test_deep_breathing_is_not_taken_for_artefact():
    assert beats.judge(sines((230, 0.1), mean=950)).normal.all()


@given(st.lists(st.sampled_from([0, -500, 100, 790, 800, 810, 5000, np.nan]), min_size=1, max_size=60))
def test_any_series_gives_numbers_or_nan_without_complaint(series):
    data = unfool.Dataset([series], ["a"], subjects=None, kind="rr")
    for name in ("hrv", "spectrogram"):
        assert not np.isinf(unfool.features.extract(data, name).X).any()


def test_seconds_and_milliseconds_give_the_same_features():
    rr_ms = sines((40, 0.1), (30, 0.3), seconds=200).round()
    X = unfool.features.extract(unfool.Dataset([rr_ms, rr_ms / 1000], [0, 1], subjects=None, kind="rr"), "hrv").X
    np.testing.assert_allclose(X[0], X[1], rtol=1e-9)


@given(st.integers(0, 999), st.integers(4, 80))
def test_sample_entropy_matches_its_definition(seed, n):
    x = np.random.default_rng(seed).choice([0, 1, 2, 3, 4, np.nan], n)
    templates = [x[i : i + 3] for i in range(n - 2) if not np.isnan(x[i : i + 3]).any()]
    gaps = [np.abs(a - b) for i, a in enumerate(templates) for b in templates[:i]]
    pairs, triples = (sum(gap[:m].max() <= 1 for gap in gaps) for m in (2, 3))
    assert sample_entropy(x, 1.0) == pytest.approx(np.log(pairs / triples) if triples else np.nan, nan_ok=True)


def test_fluctuation_exponents_of_white_and_brown_noise():
    white = np.random.default_rng(0).standard_normal(20_000)
    assert fluctuation_exponent([white], range(16, 65)) == pytest.approx(0.5, abs=0.03)
    assert fluctuation_exponent([white.cumsum()], range(16, 65)) == pytest.approx(1.5, abs=0.05)
