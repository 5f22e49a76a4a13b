from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils.estimator_checks import parametrize_with_checks

from unfool import InputError
from unfool.features import MiniRocket


def walks(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape).cumsum(axis=-1)


def naive_outputs(filters, series):
    """Per filter: all its outputs, those that it pools, and its biases."""
    series = (series - filters.centre[:, None]) / filters.spread[:, None]
    biases = iter(filters.biases)
    for level, dilation in enumerate(filters.dilations):
        for number, heavy in enumerate(combinations(range(9), 3)):
            kernel = np.zeros(8 * dilation + 1)
            kernel[::dilation] = [2 if tap in heavy else -1 for tap in range(9)]
            x = series[filters.channels[level, number]].sum(axis=0)
            padded = np.correlate(np.pad(x, 4 * dilation), kernel)
            pooled = np.correlate(x, kernel) if (level + number) % 2 and len(x) >= len(kernel) else padded
            yield padded, pooled, np.array([next(biases) for _ in range(filters.n_biases[level])])


def assert_matches_definition(rocket, X):
    for series, features in zip(X, rocket.transform(X), strict=True):
        filters = list(naive_outputs(rocket.filters_, series))
        least, most = (
            np.concatenate([(pooled[:, None] > biases + slack).mean(axis=0) for _, pooled, biases in filters])
            for slack in (1e-4, -1e-4)
        )
        assert np.all((least - 1e-6 <= features) & (features <= most + 1e-6))


@parametrize_with_checks([MiniRocket(n_features=168)])
def test_scikit_learn_checks(estimator, check):
    check(estimator)


@given(st.lists(st.integers(1, 70), min_size=1, max_size=3), st.integers(1, 4), st.integers(1, 9))
def test_matches_the_definition_at_any_lengths(lengths, n_channels, per_kernel):
    X = [walks(n_channels, length, seed=length) for length in lengths]
    assert_matches_definition(MiniRocket(84 * per_kernel, max_dilations=3, random_state=0).fit(X), X)


@pytest.mark.parametrize(("length", "n_channels"), [(512, 1), (513, 1), (1300, 12)])
def test_matches_the_definition_on_long_series(length, n_channels):
    X = walks(2, n_channels, length)
    assert_matches_definition(MiniRocket(840, max_dilations=4, random_state=0).fit(X), X)


def test_biases_are_quantiles_of_a_training_series():
    X = walks(1, 2, 100)
    filters = MiniRocket(840, random_state=0).fit(X).filters_
    levels = iter(np.arange(1, 841) * (1 + np.sqrt(5)) ** -2 * 4 % 1)
    for outputs, _, biases in naive_outputs(filters, X[0]):
        assert biases == pytest.approx(np.quantile(outputs, [next(levels) for _ in biases]), abs=1e-4)


def test_default_has_the_papers_9996_features_and_spans_the_series():
    rocket = MiniRocket(random_state=0).fit(walks(3, 129))
    assert rocket.transform(walks(2, 129)).shape == (2, 9996) == (2, len(rocket.get_feature_names_out()))
    assert rocket.filters_.dilations[[0, -1]].tolist() == [1, 16]


def test_units_do_not_matter_even_with_ties():
    X = np.random.default_rng(0).integers(0, 3, (6, 2, 40)).astype(float)
    other = X * [[1e-9], [1.8]] + [[0], [1e5]]
    ours, theirs = (MiniRocket(840, random_state=0).fit_transform(values) for values in (X, other))
    assert np.mean(ours != theirs) < 1e-3


def test_constant_series_give_equal_rows():
    assert np.ptp(MiniRocket(168).fit_transform(np.full((3, 20), 0.1)), axis=0).max() == 0


def test_the_seed_decides_the_features():
    first, again, other = (MiniRocket(168, random_state=seed).fit_transform(walks(5, 30)) for seed in (1, 1, 2))
    assert np.array_equal(first, again) and not np.array_equal(first, other)


def test_bad_input_is_explained():
    rocket, gappy = MiniRocket(84).fit(walks(3, 2, 20)), walks(3, 2, 20)
    gappy[1, 1, 4] = np.nan
    with pytest.raises(InputError, match="NaN at sample 5"):
        rocket.transform(gappy)
    with pytest.raises(InputError, match="3 channels, but MiniRocket was fitted to 2"):
        rocket.transform(walks(1, 3, 20))
    with pytest.raises(InputError, match="at least 84"):
        MiniRocket(10).fit(walks(3, 20))
    with pytest.raises(ValueError, match="do not fit together"):
        replace(rocket.filters_, biases=rocket.filters_.biases[:-1])
