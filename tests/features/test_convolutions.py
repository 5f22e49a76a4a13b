import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from unfool import InputError
from unfool.core.series.hydra import random_kernels, random_levels, shares
from unfool.data.dataset import Measurements
from unfool.features import Convolutions, Quantiles

SETS = [Convolutions(groups=4), Convolutions(span=50, groups=4, levels=True), Quantiles()]


def signals(X):
    return Measurements(X, kind="signal")


def walks(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).cumsum(axis=-1)


@given(st.integers(1, 80), st.integers(1, 3), st.integers(1, 12))
def test_shares_match_the_definition(length, n_channels, dilation):
    rng = np.random.RandomState(length)
    X = rng.randint(-2, 3, (2, n_channels, length)).astype(float)
    kernels, channels, levels = random_kernels(rng, 3), rng.randint(n_channels, size=(3, 9)), random_levels(rng, 3)
    outputs, expected = np.zeros((2, 3, 4, length)), np.zeros((2, 3, 3, 4))
    for row, group, t in np.ndindex(2, 3, length):
        places = t + dilation * np.arange(-4, 5)
        taps = [X[row, c, i] if 0 <= i < length else 0 for c, i in zip(channels[group], places, strict=True)]
        outputs[row, group, :, t] = here = kernels[group] @ taps
        if np.ptp(here) > 1e-5:
            expected[row, group, 0, here.argmax()] += 1 / length
    sizes = np.sqrt(np.mean(outputs**2, axis=-1, keepdims=True))
    expected[:, :, 1] = np.mean(outputs > levels[:, 0, :, None], axis=-1)
    expected[:, :, 2] = np.mean(outputs > levels[:, 1, :, None] * sizes + 1e-5, axis=-1)
    assert shares(X, kernels, channels, dilation, levels) == pytest.approx(expected)


@pytest.mark.parametrize("features", SETS)
@given(lengths=st.lists(st.integers(1, 40), min_size=2, max_size=3), n_channels=st.integers(1, 3))
def test_each_row_is_measured_by_itself(features, lengths, n_channels):
    X = [walks(n_channels, length, seed=row) for row, length in enumerate(lengths)]
    together = features(signals(X))
    assert np.isfinite(together).all()
    assert together.shape[1] == len(set(features.names(signals(X))))
    assert together[-1] == pytest.approx(features(signals(X[-1:]))[0])


def test_convolutions_ignore_units_even_where_a_series_is_flat():
    X = np.repeat(walks(4, 2, 8), 15, axis=2)
    X[0, 1] = 0.1
    ours, theirs = (Convolutions(levels=True)(signals(values)) for values in (X, X * [[1e-9], [1.8]] + [[0], [1e4]]))
    assert np.mean(ours != theirs) < 1e-3


def test_convolutions_bridge_gaps_and_leave_the_input_alone():
    X = walks(1, 2, 60)
    X[0, 0, 10:21], X[0, 1] = np.linspace(0, 1, 11), 3
    gappy = X.copy()
    gappy[0, 0, 11:20] = gappy[0, 1] = np.nan
    assert Convolutions()(signals(gappy)) == pytest.approx(Convolutions()(signals(X)))
    assert np.isnan(gappy).sum() == 69


def test_convolutions_see_how_channels_move_together():
    x, y = np.random.default_rng(0).standard_normal((2, 5000))
    alike, opposed, others = Convolutions(span=40)(signals([[x, x], [x, -x], [y, y]]))
    assert np.linalg.norm(alike - opposed) > 2 * np.linalg.norm(alike - others)


def test_convolutions_stay_as_saved_models_know_them():
    wave = np.sin(np.arange(120) ** 1.3).reshape(1, 2, 60)
    wins = 60 * Convolutions(groups=2)(signals(wave))[0, :8] ** 2
    assert wins == pytest.approx([15, 10, 19, 16, 25, 11, 7, 17])


def test_quantiles_are_what_their_names_say():
    data = signals(walks(3, 1, 64))
    found = dict(zip(Quantiles(depth=2).names(data), Quantiles(depth=2)(data).T, strict=True))
    x, middle, bends = data.X[:, 0], data.X[:, 0, 16:48], np.diff(data.X[:, 0], 2)
    assert found["channel1 values 0-100% q6.25"] == pytest.approx(np.quantile(x, 0.0625, axis=1, method="higher"))
    expected = np.quantile(middle, 0.375, axis=1, method="higher") - middle.mean(axis=1)
    assert found["channel1 values 25-75% q37.5 - mean"] == pytest.approx(expected)
    expected = np.quantile(bends[:, :31], 0.125, axis=1, method="inverted_cdf")
    assert found["channel1 bends 0-50% q12.5"] == pytest.approx(expected)


def test_bad_options_are_explained():
    with pytest.raises(InputError, match="groups >= 1"):
        Convolutions(groups=0)(signals(walks(1, 9)))
    with pytest.raises(InputError, match="depth from 0 to 10"):
        Quantiles(depth=30)
