"""A model on simulated rows that are written otherwise than those of its training."""

import numpy as np
import pandas as pd
import pytest

import unfool
from unfool.evaluation.model import score_once
from unfool.io import read_measurements


@pytest.fixture(scope="module")
def result():
    X = np.random.default_rng(0).normal([5, 900], [1, 100], (24, 2)) + np.outer(np.arange(24) % 2, [3, 0])
    data = unfool.Dataset(X, ["0", "1"] * 12, subjects=np.arange(24) // 4, columns=["a", "b"])
    return unfool.evaluate(data, models="lda", permutations=0, repeats=1)


def test_a_code_in_a_single_row_is_judged_by_the_training_values(result):
    coded, missing, neither = (result.model.predict_proba([row]) for row in ([999, 999], [np.nan, 999], [np.nan, 900]))
    np.testing.assert_array_equal(coded, missing)
    assert (coded != neither).all()


def test_test_labels_in_another_spelling(result):
    other = result.data.changed(labels=np.array(["0.0", "1.0"] * 12, dtype=object))
    assert score_once(result.model, other).score == score_once(result.model, result.data).score


def test_a_row_without_values_is_named_by_its_file(result, tmp_path):
    pd.DataFrame({"id": ["x", "y"], "a": [5, None], "b": [900, None]}).to_csv(path := tmp_path / "new.csv", index=False)
    with pytest.raises(unfool.InputError, match=r"Row 2 of .*new.csv has no usable"):
        result.model.predict(read_measurements(path, columns=["a", "b"]))
