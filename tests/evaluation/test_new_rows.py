"""A model on simulated rows that are written otherwise than those of its training."""

import numpy as np
import pytest

import unfool
from unfool.evaluation.model import score_once


@pytest.fixture(scope="module")
def result():
    X = np.random.default_rng(0).normal([5, 900], [1, 100], (24, 2)) + np.outer(np.arange(24) % 2, [3, 0])
    data = unfool.Dataset(X, ["0", "1"] * 12, subjects=np.arange(24) // 4, columns=["a", "b"])
    return unfool.evaluate(data, models="lda", permutations=0, repeats=1)


def test_a_code_in_a_single_row_is_judged_by_the_training_values(result):
    rows = [999, 999], [np.nan, 999], [np.nan, 900]
    coded, missing, neither = (result.model.predict_proba([row], check=False) for row in rows)
    np.testing.assert_array_equal(coded, missing)
    assert (coded != neither).all()


def test_test_labels_in_another_spelling(result):
    other = result.data.changed(labels=np.array(["0.0", "1.0"] * 12, dtype=object))
    assert score_once(result.model, other).score == score_once(result.model, result.data).score
