"""Rhythm features on simulated intervals, and beat intervals from simulated ECG and PPG."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unfool
from unfool.data.dataset import Measurements
from unfool.data.simulate.waves import ecg_wave, ppg_wave
from unfool.features import extract

PATTERNS = {
    "sinus": [800],
    "bigeminy": [520, 1080],
    "fast bigeminy": [420, 900],  # Cleaning leaves no beat of either, so only the rhythm tells them apart.
    "trigeminy": [800, 520, 1080],
    "ectopics": [800] * 8 + [520, 1080],
}


def series(rhythm, seed=0, n=240):
    rng = np.random.default_rng(seed)
    if rhythm == "fibrillation":
        return 400 + rng.gamma(4, 100, n)
    return np.resize(PATTERNS[rhythm], n) + 15 * np.sin(np.arange(n) * 0.9) + rng.normal(0, 3, n)


def measures(row, features="rhythm", kind="rr", **about):
    table = extract(Measurements([row], kind=kind, **about), features)
    return dict(zip(table.columns, table.X[0], strict=True))


def test_strict_bigeminy_has_its_known_values():
    found = measures(np.resize([600.0, 1000.0], 201))
    expected = {"rate_bpm": 75, "rr_cv": 0.25, "rr_rmssd_ms": 400, "irregularity": 0.5, "step_entropy": 1}
    expected |= {"short_ratio": 0.75, "long_ratio": 1.25, "premature_pct": 50, "turning_pct": 100}
    expected |= {"autocorrelation_1": -1, "autocorrelation_2": 1, "autocorrelation_3": -1, "pause_pct": 0}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.01)


def test_each_rhythm_has_its_mark():
    sinus, trigeminy, ectopics, fibrillation = (
        measures(series(name)) for name in ("sinus", "trigeminy", "ectopics", "fibrillation")
    )
    assert (sinus["abnormal_pct"], ectopics["abnormal_pct"]) == (0, 20)
    assert trigeminy["autocorrelation_3"] > 0.95
    assert [one["compensated_pct"] for one in (sinus, trigeminy, ectopics)] == pytest.approx([0, 33.3, 10], abs=0.5)
    assert fibrillation["irregularity"] > 0.15 > 0.03 > ectopics["irregularity"]
    assert fibrillation["step_entropy"] > 4 > 3 > trigeminy["step_entropy"]
    assert fibrillation["turning_pct"] == pytest.approx(200 / 3, abs=6)  # as of any independent numbers


def test_a_pause_counts_though_cleaning_calls_it_impossible():
    assert measures(np.array([800.0] * 98 + [1700, 3200, 90_000]))["pause_pct"] == pytest.approx(2)


@pytest.mark.parametrize("gap", [90_000, -90_000, np.nan])
def test_no_intervals_are_compared_across_a_gap(gap):
    found = measures(np.array([1000.0] * 20 + [gap] + [600] * 20))
    assert (found["rr_rmssd_ms"], found["premature_pct"], found["rate_bpm"]) == (0, 0, 75)


@given(st.lists(st.sampled_from([0, -500, 100, 790, 800, 810, 5000, np.nan]), min_size=1, max_size=12))
def test_any_series_gives_numbers_or_nan_without_complaint(rr_ms):
    assert not np.isinf(list(measures(rr_ms).values())).any()


def test_the_default_model_predicts_every_rhythm_of_new_subjects():
    rhythms = [*PATTERNS, "fibrillation"]
    labels = rhythms * 6
    data = unfool.Dataset([series(name, seed) for seed, name in enumerate(labels)], labels, subjects=None, kind="rr")
    result = unfool.evaluate(data, permutations=0, repeats=1)
    assert result.model.predict([series(name, 99) for name in rhythms]).tolist() == rhythms
    assert result.score == 1


def test_scaled_bands_measure_a_mouse_as_the_usual_ones_do_a_person():
    person = 800 + 30 * np.sin(np.arange(400) * 0.5) + 15 * np.sin(np.arange(400) * 1.3)
    ours, theirs = measures(person, "hrv"), measures(person / 10, "hrv:band_scale=10")
    for name, ratio in {"lf_ms2": 0.01, "hf_ms2": 0.01, "lf_hf": 1, "lf_peak_hz": 10, "hf_peak_hz": 10}.items():
        assert theirs[name] == pytest.approx(ratio * ours[name], rel=0.01)


@pytest.mark.parametrize(("kind", "wave"), [("ecg", ecg_wave), ("ppg", ppg_wave)])
def test_beats_are_found_in_the_best_channel(kind, wave):
    rr_ms = series("sinus", n=70)
    x = wave(1 + np.append(0, rr_ms.cumsum()) / 1000, 58, 250)
    noise = np.random.default_rng(0).normal(size=len(x))
    found = measures(np.array([noise, np.full_like(x, np.nan), x]), "hrv+rhythm", kind, rate=250)
    true = measures(rr_ms, "hrv+rhythm")
    assert found["rate_bpm"] == pytest.approx(true["rate_bpm"], rel=0.002)
    assert found["sdnn_ms"] == pytest.approx(true["sdnn_ms"], rel=0.1)


def test_bigeminy_is_found_in_an_ecg():
    times = 1 + np.append(0, series("bigeminy", n=70).cumsum()) / 1000
    x = ecg_wave(times, 58, 250, codes=np.resize(["N", "V"], len(times)))
    assert measures(x, kind="ecg", rate=250)["autocorrelation_1"] < -0.95


def test_other_signals_are_refused():
    with pytest.raises(unfool.InputError, match="ECG or a PPG"):
        measures(np.zeros(1000), kind="signal", rate=250)
