"""The shapes of simulated ECG beats, pulses and skin conductance responses."""

import numpy as np
import pytest

from unfool.data.dataset import Measurements
from unfool.data.simulate.waves import ecg_wave, ppg_wave
from unfool.features import extract

TIMES = 1 + np.cumsum(np.random.default_rng(0).normal(0.9, 0.01, 64))


def measures(x, features, rate):
    table = extract(Measurements([x], kind="signal", rate=rate, columns=["x"]), features)
    return {name[2:]: value for name, value in zip(table.columns, table.X[0], strict=True)}


def skin(rate, onsets=(20, 50, 80, 105), level=5.0, per_min=0.0, noise=0.002):
    """Each response rises by 0.4 in 2 s, and decays with a time constant of 3 s."""
    t = np.arange(120 * rate) / rate
    since = t - np.reshape(onsets, (-1, 1))
    responses = 0.2 * (1 - np.cos(np.pi * since.clip(0, 2) / 2)) * np.exp(-(since - 2).clip(0) / 3)
    return level + per_min * (t / 60 - 1) + responses.sum(axis=0) + np.random.default_rng(0).normal(0, noise, len(t))


WAVES = {
    "heartbeat": (ecg_wave(TIMES, 60, 250), 250),
    "pulse": (ppg_wave(TIMES, 60, 64), 64),
    "conductance": (skin(4), 4),
}


@pytest.mark.parametrize("rate", [128, 250, 1000])
def test_a_beat_has_the_waves_that_were_drawn(rate):
    found = measures(ecg_wave(TIMES, 60, rate), "heartbeat", rate)
    # R is 1 high and S 0.2 deep; T is 0.3 high, 270 ms after R at 60 beats a minute.
    assert (found["beat at 0 ms"], found["t_height"]) == pytest.approx((1 / 1.2, 0.3 / 1.2), abs=0.03)
    assert found["t_peak_corrected_ms"] == pytest.approx(270, abs=10)
    assert found["qrs_width_ms"] == pytest.approx(75, abs=15)
    assert np.exp(found["ln_amplitude"]) == pytest.approx(1.2, rel=0.06)
    assert found["unlike_pct"] == 0


def test_bundle_branch_block_is_wide_with_an_inverted_t_wave():
    found = measures(ecg_wave(TIMES, 60, 250, codes="L" * len(TIMES)), "heartbeat", 250)
    assert found["qrs_width_ms"] > 120
    assert found["t_height"] < -0.3


def test_in_bigeminy_the_median_beat_is_the_normal_one():
    times = TIMES - 0.3 * (np.arange(len(TIMES)) % 2)
    found = measures(ecg_wave(times, 60, 250, codes="NV" * 32), "heartbeat", 250)
    assert found["unlike_pct"] == pytest.approx(50, abs=2)
    assert found["beat at 0 ms"] == pytest.approx(1 / 1.2, abs=0.03)


@pytest.mark.parametrize(("features", "wave"), [("heartbeat", ecg_wave), ("pulse", ppg_wave)])
def test_breathing_shows_in_the_amplitudes(features, wave):
    found = measures(wave(TIMES, 60, 250, heights=1 + 0.2 * np.sin(2 * np.pi * 0.2 * TIMES)), features, 250)
    assert found["breathing_hz"] == pytest.approx(0.2, abs=0.01)
    assert (found["amplitude_cv"], found["breathing_depth"]) == pytest.approx((0.2 / 2**0.5,) * 2, rel=0.15)


@pytest.mark.parametrize("rate", [25, 64, 250])
@pytest.mark.parametrize("sign", [1, -1])
def test_a_pulse_of_straight_lines_has_its_known_outline(rate, sign):
    x = np.interp(np.arange(60 * rate) / rate % 1, [0, 0.2, 0.8, 1], [0, 1, 0, 0])
    x += np.random.default_rng(0).normal(0, 0.002, len(x))  # A flat floor would be taken for clipping.
    found = measures(sign * x, "pulse", rate)
    expected = {"pulse_bpm": 60, "rise_ms": 160, "width_25_ms": 600, "width_50_ms": 400, "width_75_ms": 200}
    expected |= {"area": 0.4, "rising_area_pct": 25, "trusted_pct": 98}
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=0.07)


def test_the_second_wave_of_a_pulse_is_measured():
    low, high = (measures(ppg_wave(TIMES, 60, 125, dicrotic=height), "pulse", 125) for height in (0.25, 0.5))
    assert high["reflection_index"] - low["reflection_index"] == pytest.approx(0.25, abs=0.05)
    assert high["notch_height"] > low["notch_height"]
    assert high["b_a"] < 0 < high["e_a"]


def test_a_gap_lowers_the_trusted_share_and_leaves_the_shape():
    x, rate = WAVES["pulse"]
    whole, holed = (
        measures(x, "pulse", rate),
        measures(np.where(np.abs(np.arange(len(x)) / rate - 30) < 15, np.nan, x), "pulse", rate),
    )
    assert holed["trusted_pct"] == pytest.approx(43, abs=4)
    assert holed["pulse_bpm"] == pytest.approx(60 / 0.9, rel=0.01)
    assert holed["width_50_ms"] == pytest.approx(whole["width_50_ms"], rel=0.03)


@pytest.mark.parametrize("rate", [4, 32, 1000])
@pytest.mark.parametrize("per_min", [-0.5, 0, 0.2])
def test_skin_conductance_has_the_responses_that_were_drawn(rate, per_min):
    found = measures(skin(rate, per_min=per_min), "conductance", rate)
    assert found["responses_per_min"] == 2
    assert (found["level"], found["slope_per_min"]) == pytest.approx((5, per_min), abs=0.04)
    assert found["amplitude"] == pytest.approx(0.4, rel=0.15)
    assert found["rise_s"] == pytest.approx(2.4, abs=0.4)  # Smoothing lengthens it.
    assert found["area_per_min"] == pytest.approx(2 * 0.4 * (1 + 3), rel=0.35)


@pytest.mark.parametrize(("noise", "per_min"), [(0.05, 0), (0, 1)])
def test_noise_and_drift_are_no_responses(noise, per_min):
    found = measures(skin(4, onsets=(), per_min=per_min, noise=noise), "conductance", 4)
    assert (found["responses_per_min"], found["amplitude"], np.isnan(found["rise_s"])) == (0, 0, True)


def test_a_step_across_a_gap_is_no_response():
    x = skin(4, onsets=()) + (np.arange(480) > 240)
    x[232:248] = np.nan
    assert measures(x, "conductance", 4)["responses_per_min"] == 0


@pytest.mark.parametrize(
    ("features", "in_units"),
    [
        ("heartbeat", {"ln_amplitude"}),
        ("pulse", {"ln_amplitude"}),
        (
            "conductance",
            {"level", "ln_level", "level_sd", "slope_per_min", "area_per_min", "phasic_sd"}
            | {"amplitude", "largest_amplitude"},
        ),
    ],
)
def test_only_amplitudes_depend_on_the_unit(features, in_units):
    x, rate = WAVES[features]
    ours, theirs = measures(x, features, rate), measures(x / 1024, features, rate)
    assert {name for name in ours if not np.isclose(ours[name], theirs[name])} == in_units


@pytest.mark.parametrize("features", WAVES)
def test_poor_rows_give_nan_and_leave_the_others_alone(features):
    x, rate = WAVES[features]
    rows = [x, x[:1], x[: 2 * rate], np.full(len(x), np.nan), np.ones(len(x))]
    X = extract(Measurements(rows, kind="signal", rate=rate), features).X
    np.testing.assert_array_equal(X[0], list(measures(x, features, rate).values()))
    assert np.isfinite(X[0]).all()
    assert np.isnan(X[1:]).all()
