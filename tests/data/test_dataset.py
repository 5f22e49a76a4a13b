import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import unfool
from unfool import Dataset, InputError
from unfool.data.simulate.hearts import heart_study


def test_subjects_must_be_stated():
    with pytest.raises(TypeError, match="subjects"):
        Dataset(np.zeros((2, 2)), [0, 1])


@pytest.mark.parametrize(
    ("X", "kind"),
    [
        (np.zeros((2, 3)), "table"),
        ([[1, 2], [3, 4]], "table"),
        (pd.DataFrame({"a": [1, 2]}), "table"),
        (np.zeros((2, 3, 9)), "signal"),
        ([np.zeros(4), np.zeros(5)], "signal"),
    ],
)
def test_the_kind_follows_from_the_shape(X, kind):
    assert Dataset(X, ["a", "b"], subjects=None).kind == kind


@pytest.mark.parametrize(
    ("X", "labels", "message"),
    [
        (np.zeros((2, 2)), ["a"], "2 rows"),
        (np.zeros((2, 2)), ["a", None], "Row 2 has no label"),
        ([[0, 1], [np.inf, 2]], ["a", "b"], "infinite"),
        (pd.DataFrame({"name": ["x", "y"]}), ["a", "b"], "'name'"),
        ([np.zeros((2, 5)), np.zeros((3, 6))], ["a", "b"], "channels"),
    ],
)
def test_bad_arrays_are_named(X, labels, message):
    with pytest.raises(InputError, match=message):
        Dataset(X, labels, subjects=None)


def test_a_value_too_large_to_square_is_refused_with_its_row():
    with pytest.raises(InputError, match="Row 3 holds"):
        unfool.evaluate(Dataset([[1.0], [np.nan], [-1.7e308], [2.0]], [0, 1, 0, 1], subjects=None))


@given(st.lists(st.integers(1, 60), min_size=1, max_size=5))
def test_windows_tile_each_recording_and_keep_its_subject(lengths):
    series = [100.0 * row + np.arange(n) for row, n in enumerate([20, 10, *lengths])]
    names = [f"S{row}" for row in range(len(series))]
    windows = Dataset(series, range(len(series)), subjects=names, kind="signal", rate=5).windows(2)
    for row, whole in enumerate(series):
        own = windows.subjects == names[row]
        assert np.array_equal(windows.X[own].ravel(), whole[: len(whole) // 10 * 10])
        assert set(windows.labels[own]) <= {row}
        assert len(set(windows.recordings[own])) == (len(whole) >= 10)


def test_windows_of_independent_recordings_stay_together():
    windows = Dataset(np.zeros((3, 1, 40)), [0, 1, 0], subjects=None, rate=10).windows(1)
    assert windows.subjects.tolist() == np.repeat([1, 2, 3], 4).tolist()


def test_beats_are_cut_by_time():
    windows = heart_study(n_subjects=1, repeats=1, seconds=125).windows(30)
    assert windows.meta["window_start_s"].tolist() == [0, 30, 60, 90] * 3
    assert all(abs(rr_ms.sum() - 30_000) < 1500 for rr_ms in windows.X)
