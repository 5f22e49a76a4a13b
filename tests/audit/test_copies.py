"""Copies are found, kept on one side of every split, and told from coincidence."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits, load_iris
from sklearn.neighbors import KNeighborsClassifier
from support import study

import unfool
from unfool.audit.checks.noisy_copies import noisy_copies
from unfool.audit.checks.row_matching import copy_pairs
from unfool.audit.checks.shared_runs import shared_runs
from unfool.audit.provenance import fingerprint
from unfool.audit.values import row_hashes
from unfool.data.arrays import stack
from unfool.io.reading import read_measurements

NEAREST = {"1-NN": KNeighborsClassifier(1)}


def pairs(X):
    return [set(map(tuple, found.T.tolist())) for found in copy_pairs(X, np.arange(len(X)))]


def duplicates(result):
    return [finding for finding in result.findings if finding.id == "duplicates"]


def noise(n, seed=0):
    return np.random.default_rng(seed).normal(size=(n, 10))


@given(st.integers(0, 1000), st.integers(1, 5))
def test_hashes_are_equal_exactly_where_rows_are(seed, width):
    X = np.random.default_rng(seed).choice([0.0, -0.0, 1.0, -1.0, 2.0, 0.5, np.nan, -np.nan], (60, width))
    hashes = row_hashes(X)
    equal = ((X[:, None] == X) | (np.isnan(X[:, None]) & np.isnan(X))).all(axis=2)
    assert np.array_equal(hashes[:, None] == hashes, equal)


@given(st.integers(0, 1000), st.floats(-6, 6))
def test_planted_copies_are_found_in_any_units(seed, power):
    X = noise(120, seed)
    X[100], X[101] = X[3], X[4].round(2)
    assert pairs(X * 10 ** (power * np.linspace(0, 1, 10))) == [{(3, 100)}, {(4, 101)}]


def test_copies_among_series_of_unequal_length():
    rng = np.random.default_rng(0)
    series = [rng.normal(size=(2, rng.integers(200, 400))) for _ in range(30)]
    assert pairs(stack([*series, series[2], series[5].round(3)])) == [{(2, 30)}, {(5, 31)}]


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.integers(0, 2, (300, 8)),
        lambda rng: (rng.random((300, 100)) < 0.02) ^ (rng.random((300, 1)) < 0.5),
        lambda rng: np.column_stack([rng.integers(0, 2, (300, 5)), rng.integers(20, 80, 300)]),
        lambda rng: rng.exponential(size=(300, 8)) * (rng.random((300, 8)) < 0.3),
        lambda rng: rng.normal(size=(300, 1)) @ rng.normal(size=(1, 20)),
        lambda rng: np.vstack([rng.normal(size=(100, 20)), np.zeros((3, 20)), np.full((2, 20), np.nan)]),
        lambda rng: load_iris().data,
        lambda rng: load_digits().data,
    ],
)
def test_coincidence_is_no_copy(make):
    assert pairs(make(np.random.default_rng(0)).astype(float)) == [set(), set()]


def test_a_small_tight_class_is_no_copy():
    labels = np.repeat(np.arange(14), 5)
    X = noise(14)[labels] + 0.001 * noise(70, 1)
    result = unfool.evaluate(unfool.Dataset(X, labels, subjects=None), "lda", permutations=0)
    assert not duplicates(result) and result.score == 1


@pytest.mark.parametrize("jitter", [0, 0.01])
def test_copies_cannot_raise_the_score_of_noise(jitter):
    X = np.tile(noise(80), (3, 1)) + jitter * noise(240, 1)
    result = unfool.evaluate(unfool.Dataset(X, np.arange(240) % 2, subjects=None), NEAREST, permutations=0)
    assert np.ptp(result.fold.reshape(3, 80), axis=0).max() == 0
    assert result.score < 0.65 and duplicates(result)[0].severity == "warning"


def test_a_copy_within_a_subject_is_only_a_note():
    data = study(8, n_features=10)
    data.X[1] = data.X[0]
    [finding] = duplicates(unfool.evaluate(data, "lda", permutations=0))
    assert finding.severity == "note" and finding.evidence["pairs"] == [[f"row {n} of subject 'S00'" for n in (1, 2)]]


def test_copies_that_tie_everyone_together_are_left_out():
    data = study(8, n_features=10)
    data.X[12::12] = data.X[1:-12:12]
    result = unfool.evaluate(data, "lda", permutations=0)
    assert result.n_rows == len(data) - 7 == len(np.unique(result.data.X, axis=0))
    assert "left out" in duplicates(result)[0].message


def test_copies_of_training_rows_leave_the_test_set():
    X, labels = noise(100), np.arange(100) % 2
    train = unfool.Dataset(X[:60], labels[:60], subjects=None)
    test = unfool.Dataset(np.vstack([X[60:], X[:20], X[20:40].round(3)]), labels[:80], subjects=None)
    result = unfool.evaluate(train, NEAREST, permutations=0, test=test)
    assert np.array_equal(result.test.data.X, X[60:])
    assert duplicates(result)[0].evidence["copies_in_test"] == 40
    with pytest.raises(unfool.InputError, match="copies of training rows"):
        unfool.evaluate(train, NEAREST, permutations=0, test=train)


def test_the_fingerprint_follows_the_content_and_not_the_order():
    data = study(4)
    X = data.X.copy()
    X[5, 2] += 1e-9
    changed = [data.changed(X=X), data.changed(labels=data.labels[::-1]), data.changed(subjects=data.subjects[::-1])]
    assert len({fingerprint(one) for one in (data, *changed)}) == 4
    assert fingerprint(data.take(np.arange(len(data))[::-1])) == fingerprint(data)


@pytest.mark.parametrize("smoothing", [1, 21])
def test_trimmed_copies_are_found_under_noise_and_a_shared_stimulus_makes_none(smoothing):
    rng = np.random.default_rng(0)
    originals = [np.convolve(rng.standard_normal(600), np.ones(smoothing), "valid") for _ in range(12)]
    copies = [3 * (one[50:] + 0.1 * one.std() * rng.standard_normal(len(one) - 50)) for one in originals]
    assert noisy_copies(stack(originals + copies), np.arange(24)).T.tolist() == [[i, i + 12] for i in range(12)]
    assert not noisy_copies(stack([one + 2 * originals[0] for one in originals[1:]]), np.arange(11)).size


def test_hearts_that_beat_alike_are_no_copies():
    rng, time = np.random.default_rng(0), np.arange(2000)
    phases = [(time + rng.uniform(0, period)) % period - 40 for period in np.repeat([130, 150, 170, 190, 210, 230], 2)]
    X = np.array([np.exp(-((one / 4) ** 2)) + 0.5 * np.exp(-(((one - 50) / 15) ** 2)) for one in phases])
    assert not noisy_copies(X + 1e-4 * rng.standard_normal(X.shape), np.arange(12)).size


@pytest.mark.parametrize("window", [2, 60])
def test_real_ecgs_are_no_copies_until_they_are_copied(public_data, tmp_path, window):
    files = sorted(public_data.glob("eeg_arithmetic/sub-0[1-6]/eeg/*.edf"))
    manifest = pd.DataFrame({"file": files, "subject": np.arange(12) // 2, "label": np.arange(12) % 2})
    manifest.to_csv(tmp_path / "m.csv", index=False)
    data = unfool.read(tmp_path / "m.csv", kind="ecg", window=window)
    X, subject = data.X[:: len(data) // 12][:12], np.arange(12) // 2
    assert not noisy_copies(X, subject).size and not shared_runs(X, subject).size
    rng = np.random.default_rng(0)
    copies = [one[:, 50:] + 0.02 * one.std() * rng.standard_normal(one.shape[1] - 50) for one in X]
    first, second = noisy_copies(stack([*X, *copies]), np.append(subject, subject + 6))
    assert len(first) >= 6 and (second - first == 12).all()


def test_a_device_that_always_starts_alike_makes_no_copies():
    X = np.random.default_rng(0).standard_normal((8, 1, 1000))
    X[:, :, :150] = X[0, :, :150]
    assert not shared_runs(X, np.arange(8)).size
    for copy in (X[2, :, :600], X[2, :, 400:], np.where(np.arange(1000) // 200 == 2, 0, X[2])):
        assert shared_runs(stack([*X, copy]), np.arange(9)).T.tolist() == [[2, 8]]


def test_the_one_real_duplicate_is_found(public_data):
    files = pd.read_csv(public_data / "ssvep" / "manifest.csv")["file"]
    X = stack([read_measurements(public_data / "ssvep" / file, kind="signal").X[0] for file in files])
    [pair] = shared_runs(X, np.arange(len(X))).T
    assert "subject03_session2" in files[pair[0]] and "subject07_session1" in files[pair[1]]
