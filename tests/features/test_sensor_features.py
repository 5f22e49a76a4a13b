import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import signal, stats

import unfool
from unfool.data.dataset import Measurements
from unfool.features import Counts, Summary
from unfool.features.channels import without_gaps

SETS = [Summary(), Summary(per_octave=2), Counts()]


def named(features, X, kind="signal", **options):
    data = Measurements(X, kind=kind, **options)
    return pd.DataFrame(features(data), columns=features.names(data))


def noise(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape)


def test_summary_agrees_with_numpy_and_scipy():
    x, y = np.exp(noise(2, 333) / 2)
    found = named(Summary(), [[x, y]], rate=50, columns=["a", "b"]).iloc[0]
    centred = x - x.mean()
    expected = {
        "mean": x.mean(),
        "q05": np.quantile(x, 0.05),
        "q95": np.quantile(x, 0.95),
        "iqr": stats.iqr(x),
        "slope": stats.linregress(np.arange(333) / 50, x).slope,
        "skewness": stats.skew(x),
        "ln_kurtosis": np.log(stats.kurtosis(x, fisher=False)),
        "crossing_rate": np.count_nonzero(np.diff(np.sign(centred))) / (332 / 50),
        "ln_mobility": np.log(np.sqrt(np.mean(np.diff(x) ** 2)) / x.std()),
        "autocorrelation_4": np.mean(centred[4:] * centred[:-4]) / x.var(),
        "ln_sd": np.log(x.std()),
        "& b correlation": np.corrcoef(x, y)[0, 1],
    }
    assert {name: found[f"a {name}"] for name in expected} == pytest.approx(expected)


@pytest.mark.parametrize("n", [256, 1000, 20_001])
def test_a_sine_has_its_frequency_and_power_at_any_length(n):
    found = named(Summary(), [3 * np.sin(2 * np.pi * 11 * np.arange(n) / 256)], rate=256, columns=["O1"]).iloc[0]
    assert found["O1 dominant_frequency"] == pytest.approx(11, abs=0.3)
    assert found["O1 mean_frequency"] == pytest.approx(11, abs=0.05)
    assert np.exp(found["O1 ln_power 8-16 Hz"]) == pytest.approx(3**2 / 2, rel=0.01)


def test_band_powers_agree_with_welch():
    x = signal.lfilter([1], [1, -0.8], noise(100_000))
    found = named(Summary(), [x], rate=128, columns=["x"]).iloc[0]
    hz, density = signal.welch(x, 128, nperseg=4096)
    for low in (1, 2, 4, 8, 16, 32):
        power = density[(hz >= low) & (hz < 2 * low)].sum() * hz[1]
        assert np.exp(found[f"x ln_power {low}-{2 * low} Hz"]) == pytest.approx(power, rel=0.04)


@given(st.lists(st.integers(-6, 6), min_size=1, max_size=40, unique=True), st.integers(0, 5))
def test_peaks_are_those_more_prominent_than_the_tolerance(values, tolerance):
    x = np.array(values, dtype=float)
    changes, peaks, mean = named(Counts(tolerance, 0), [x]).iloc[0]
    assert peaks == len(signal.find_peaks(x, prominence=tolerance + 0.5)[0])
    assert changes == np.sum(np.abs(np.diff(x)) > tolerance)
    assert mean == pytest.approx(x.mean())


def test_a_plateau_is_one_peak_and_jitter_is_none():
    assert named(Counts(), [[0, 0, 2, 2, 2, 0, 1, 0]]).iloc[0].tolist() == [4, 2, 0.875]
    waves = np.sin(np.linspace(0, 10 * np.pi, 1000)) + 0.005 * noise(1000)
    assert named(Counts(), [waves])["channel1 peaks"][0] == 5 < named(Counts(relative=0), [waves])["channel1 peaks"][0]


@pytest.mark.parametrize("features", SETS)
@given(st.lists(st.integers(1, 60), min_size=1, max_size=4), st.sampled_from([0, 0.1, 0.7, 1]), st.integers(0, 99))
def test_rows_are_finite_and_depend_on_themselves_alone(features, lengths, missing, seed):
    rng = np.random.default_rng(seed)
    rows = [np.vstack([rng.standard_normal((2, n)), np.full(n, 0.1), np.zeros(n)]) for n in lengths]
    rows = [np.where(rng.random(row.shape) < missing, np.nan, row) for row in rows]
    together = named(features, rows)
    assert np.isfinite(together).all(axis=None)
    np.testing.assert_allclose(together, pd.concat([named(features, [row]) for row in rows]), atol=1e-9)


def test_a_change_of_units_only_scales_or_shifts_each_feature():
    X = noise(6, 3, 100)
    X[0, 1] = 0
    for features in SETS:
        volts, microvolts = (stats.zscore(named(features, X * scale)) for scale in (1e-6, 1))
        np.testing.assert_allclose(volts, microvolts, atol=1e-7)


def test_short_gaps_are_bridged_and_long_ones_cut():
    assert without_gaps(np.array([0, np.nan, 2, *[np.nan] * 5, 9, np.nan])).tolist() == [0, 1, 2, 9]
    x, y = noise(2, 200) + noise(200, seed=1)
    x[20:60] = y[100:103] = np.nan
    found = named(Summary(), [[x, y]], columns=["x", "y"])
    assert found["x & y correlation"][0] == pytest.approx(pd.Series(x).corr(pd.Series(y)))
    assert found["x mean"][0] == pytest.approx(np.nanmean(x))


def test_beats_that_are_not_normal_are_left_out():
    rr_ms = 800 + 10 * noise(100)
    rr_ms[50] = 5000
    assert named(Summary(), [rr_ms], kind="rr")["rr mean"][0] == pytest.approx(800, abs=3)


def test_correlations_grow_linearly_with_many_channels():
    assert named(Summary(), noise(1, 19, 30)).filter(like=" correlation").shape[1] == 19 * 18 / 2
    assert named(Summary(), noise(1, 200, 30)).filter(like=" correlation").shape[1] < 200 * 20


@pytest.mark.parametrize("spec", ["counts:tolerance=-1", "counts:relative=nan", "summary:per_octave=0"])
def test_bad_options_are_refused(spec):
    with pytest.raises(unfool.InputError, match="need"):
        unfool.features.extract(Measurements(noise(2, 30), kind="signal"), spec)


@pytest.mark.parametrize("features", ["summary", "counts", "complexity"])
def test_a_saved_model_predicts_the_same(features, tmp_path):
    from unfool.data.simulate import sensor_study
    from unfool.storage import model_file

    data = sensor_study(3, 2)
    model = unfool.evaluate(data, "lda", features, permutations=0).model
    (tmp_path / "model.unfool").write_bytes(model_file.dumps(model))
    np.testing.assert_array_equal(unfool.load(tmp_path / "model.unfool").predict_proba(data), model.predict_proba(data))
