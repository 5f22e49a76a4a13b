from functools import partial

import numpy as np
import pytest
from scipy.special import gamma

import unfool
from unfool.data import simulate

RANDOM = [simulate.arma, simulate.farima, simulate.fbm, simulate.cauchy, simulate.weierstrass]
RANDOM += [partial(simulate.logistic, start=None), partial(simulate.mackey_glass, noise=0.1)]


def autocovariance(draw, lags, repeats=1):
    X = np.array([draw(seed=seed) for seed in range(repeats)])
    return np.array([np.mean(X[:, lag:] * X[:, : X.shape[1] - lag]) for lag in lags])


def roughness_exponent(X, lags):
    """Half the log-log slope of the mean squared increment."""
    return np.polyfit(np.log(lags), np.log([np.mean((X[:, lag:] - X[:, :-lag]) ** 2) for lag in lags]), 1)[0] / 2


@pytest.mark.parametrize("process", RANDOM)
def test_the_seed_decides_the_series(process):
    assert process(1).shape == (1,)
    np.testing.assert_array_equal(process(50, seed=1), process(50, seed=1))
    assert not np.allclose(process(50, seed=1), process(50, seed=2))


def test_arma_has_the_autocorrelation_of_box_and_jenkins():
    phi, theta = 0.6, -0.3
    found = autocovariance(partial(simulate.arma, 400_000, [phi], [theta]), range(4))
    first = (1 - phi * theta) * (phi - theta) / (1 + theta**2 - 2 * phi * theta)
    assert found[1:] / found[0] == pytest.approx(first * phi ** np.arange(3), abs=0.01)
    assert found[0] == pytest.approx((1 + theta**2 - 2 * phi * theta) / (1 - phi**2), rel=0.02)


@pytest.mark.parametrize("d", [-0.2, 0.3])
def test_farima_has_the_autocovariance_of_hosking(d):
    lags = np.array([0, 1, 2, 10, 50])
    expected = gamma(1 - 2 * d) * gamma(lags + d) / (gamma(d) * gamma(1 - d) * gamma(lags + 1 - d))
    assert autocovariance(partial(simulate.farima, 2000, d, [], []), lags, 300) == pytest.approx(expected, abs=0.015)


@pytest.mark.parametrize("hurst", [0.1, 0.3, 0.8])
def test_fbm_has_its_hurst_exponent(hurst):
    X = np.array([simulate.fbm(2000, hurst, seed) for seed in range(60)])
    assert roughness_exponent(X, [1, 2, 4, 8, 16, 32]) == pytest.approx(hurst, abs=0.015)
    assert np.mean(np.diff(X) ** 2) == pytest.approx(1, rel=0.04)


@pytest.mark.parametrize("alpha", [0.4, 0.7])
def test_weierstrass_has_its_holder_exponent(alpha):
    X = np.array([simulate.weierstrass(4000, alpha, seed) for seed in range(10)])
    assert roughness_exponent(X, [1, 2, 4, 8, 16]) == pytest.approx(alpha, abs=0.02)


@pytest.mark.parametrize(("alpha", "beta"), [(0.1, 0.5), (0.3, 0.7), (1.9, 2.0)])
def test_cauchy_has_its_correlation(alpha, beta):
    lags = np.array([0, 1, 5, 15])
    expected = (1 + (lags / 20) ** alpha) ** (-beta / alpha)
    assert autocovariance(partial(simulate.cauchy, 21, alpha, beta), lags, 8000) == pytest.approx(expected, abs=0.035)


def test_the_logistic_map_settles_or_follows_the_arcsine_law():
    assert simulate.logistic(200, 2.5)[-1] == pytest.approx(1 - 1 / 2.5)
    quartiles = np.quantile(simulate.logistic(50_000, 4.0), [0.25, 0.5, 0.75])
    assert quartiles == pytest.approx(np.sin(np.pi / 2 * np.array([0.25, 0.5, 0.75])) ** 2, abs=0.015)


def test_mackey_glass_settles_under_a_short_delay_and_oscillates_under_a_long_one():
    assert simulate.mackey_glass(500, tau=2)[-1] == pytest.approx((0.25 / 0.1 - 1) ** 0.1)
    x = simulate.mackey_glass(4000)
    period = 4000 / np.abs(np.fft.rfft(x - x.mean())).argmax()
    assert 2 * 17 < period < 4 * 17
    assert np.std(simulate.mackey_glass(4000, noise=0.5) - x) == pytest.approx(0.5 * x.std(), rel=0.05)


@pytest.mark.parametrize("process", simulate.PROCESSES)
def test_two_groups_hold_distinct_series(process):
    data = simulate.two_groups(process, 4, 100)
    assert data.independent
    assert np.unique(data.X, axis=0).shape == (8, 1, 100)


@pytest.mark.parametrize(
    "call", [partial(simulate.arma, 9, [1.0]), partial(simulate.fbm, 9, 1.2), partial(simulate.logistic, 0)]
)
def test_impossible_parameters_are_refused(call):
    with pytest.raises(unfool.InputError):
        call()
