import numpy as np
import pytest
from pyriemann.estimation import Covariances
from pyriemann.tangentspace import TangentSpace
from scipy import linalg, signal
from sklearn.pipeline import make_pipeline
from support import assert_close

from unfool.core.linear.riemann import unpacked
from unfool.core.series.covariances import band_covariances
from unfool.data.dataset import Measurements
from unfool.errors import InputError
from unfool.features import Covariance, Tangent
from unfool.features.catalogue import describe, feature_set
from unfool.features.grouping import feature_groups
from unfool.features.pipeline import FeaturePipeline


def mixed(n_rows=12, n_channels=4, n_samples=256, seed=0):
    rng = np.random.default_rng(seed)
    mixing = np.eye(n_channels) + 0.3 * rng.standard_normal((n_channels, n_channels))
    gains = np.exp(0.4 * rng.standard_normal((n_rows, n_channels, 1)))
    return mixing @ (gains * rng.standard_normal((n_rows, n_channels, n_samples))) + 5


def signals(X, rate=128):
    return Measurements(X, kind="signal", rate=rate)


def test_the_broad_band_is_the_logarithm_of_the_sample_covariance():
    X = mixed()
    expected = [linalg.logm(np.cov(row, bias=True)) for row in X]
    values = Covariance("broad")(signals(X))
    np.testing.assert_allclose(unpacked(values), expected, atol=1e-10)
    np.testing.assert_allclose(np.linalg.norm(values, axis=1), np.linalg.norm(expected, axis=(1, 2)))


@pytest.mark.parametrize("n_samples", [2000, 2001])
def test_a_band_is_the_integral_of_the_cross_spectrum(n_samples):
    X = mixed(2, n_samples=n_samples)
    hz, cross = signal.csd(X[:, :, None], X[:, None], 128, ("tukey", 0.2), n_samples)
    found = band_covariances(X, 128, [(8, 13), (30, 70)])
    for k, inside in enumerate([(hz >= 8) & (hz < 13), hz >= 30]):
        expected = cross[..., inside].real.sum(axis=-1) * hz[1]
        np.testing.assert_allclose(found[:, k], expected, atol=2e-3 * expected.max())


def test_bands_above_half_the_rate_drop_out_and_names_follow():
    data = signals(mixed(n_channels=2), rate=26)
    names = Covariance().names(data)
    assert len(names) == Covariance()(data).shape[1] == 3 * 3
    assert names[-2:] == ["channel1 & channel2 covariance 8-13 Hz", "channel2 covariance 8-13 Hz"]
    assert feature_groups(data, Covariance())["channels"]["channel1"].tolist() == [0, 1, 3, 4, 6, 7]
    with pytest.raises(InputError, match="none of the bands"):
        Covariance("13-30")(data)


@pytest.mark.parametrize("options", ["bands=8", "bands=13-8", "bands=alpha", "bands=", "floor=0"])
def test_bad_options_are_refused(options):
    with pytest.raises(InputError):
        feature_set(f"covariance:{options}", "signal")


def test_options_survive_their_description():
    chosen = Covariance("0.5-4/broad", 0.01)
    assert feature_set(describe(chosen), "signal") == chosen


def test_a_dead_or_flat_channel_is_missing_and_leaves_the_others_alone():
    X = mixed(3)
    X[0, 1], X[1, 1], X[2] = np.nan, 0.1, 0.3
    found = unpacked(Covariance()(signals(X)).reshape(3, 5, -1))
    others = unpacked(Covariance()(signals(X[:2, [0, 2, 3]])).reshape(2, 5, -1))
    assert np.isnan(found[:, :, 1]).all()
    assert np.isnan(found[2]).all()
    np.testing.assert_allclose(np.delete(np.delete(found[:2], 1, 2), 1, 3), others, atol=1e-10)


def test_a_gap_does_not_lower_the_power():
    X = mixed(1, n_samples=20_000)
    gapped = X.copy()
    gapped[..., 5000:15_000] = np.nan
    chosen = Covariance("broad/13-30")
    np.testing.assert_allclose(chosen(signals(gapped)), chosen(signals(X)), atol=0.15)


def test_ragged_rows_are_measured_each_by_itself():
    rows = [row[:, :n] for row, n in zip(mixed(4), (256, 1, 9, 256), strict=True)]
    alone = np.vstack([Covariance()(signals([row])) for row in rows])
    np.testing.assert_allclose(Covariance()(signals(rows)), alone)
    assert not np.isinf(alone).any()


def test_low_rank_in_any_unit_gives_the_same_finite_differences():
    X = mixed(n_channels=32, n_samples=64)
    X -= X.mean(axis=1, keepdims=True)
    micro, volts = (Covariance()(signals(X * unit)) for unit in (1, 1e-6))
    assert np.isfinite(volts).all()
    np.testing.assert_allclose(micro - micro[0], volts - volts[0], atol=1e-8)


def test_the_tangent_space_is_that_of_pyriemann():
    X, train = mixed(40, 8), np.arange(25)
    peer = make_pipeline(Covariances(), TangentSpace()).fit(X[train])
    matrix, _ = FeaturePipeline.of(Tangent("broad"), signals(X)).fit(train)
    assert_close(matrix.X, peer.transform(X), 1e-6)


@pytest.mark.parametrize("n_rows", [1, 2, 30])
def test_tangent_vectors_average_to_zero_however_far_apart_the_rows_lie(n_rows):
    values = Tangent(floor=1e-6)(signals(mixed(n_rows, 16, 64)))
    assert np.abs(values.mean(axis=0)).max() < 1e-6


def test_the_tangent_space_keeps_a_place_for_a_band_above_half_the_rate():
    data = signals(mixed(), rate=50)
    values = Tangent()(data)
    assert values.shape[1] == len(Tangent().names(data))
    np.testing.assert_allclose(values[:, :40], Tangent("1-4/4-8/8-13/13-30")(data))
    assert not values[:, 40:].any()


def test_the_tangent_space_knows_no_unit_even_with_a_channel_that_training_lacked():
    X = mixed(n_channels=6)
    X[:8, 2], X[3, 4] = np.nan, 0
    micro, volts = (FeaturePipeline.of(Tangent(), signals(X * unit)).fit(np.arange(8))[0].X for unit in (1, 1e-6))
    assert np.isfinite(volts).all()
    np.testing.assert_allclose(micro, volts, atol=1e-6)
