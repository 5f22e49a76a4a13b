import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.preprocessing import StandardScaler
from support import study, validated

import unfool
from unfool import InputError
from unfool.archive import NotStorableError
from unfool.features import extract
from unfool.features.catalogue import describe, sets_for
from unfool.storage.model_file import dumps

TABLE = study(6, 2)
SIGNALS = unfool.Dataset(TABLE.X.reshape(-1, 2, 3), TABLE.labels, subjects=TABLE.subjects, rate=10)


def spread(row):
    return {"low": row.min(), "high": row.max()}


def test_a_function_scores_as_its_table_does():
    table = unfool.Dataset(np.c_[TABLE.X.min(axis=1), TABLE.X.max(axis=1)], TABLE.labels, subjects=TABLE.subjects)
    np.testing.assert_array_equal(validated(SIGNALS, "lda", features=spread).held_out, validated(table, "lda").held_out)


def test_titles_and_names():
    assert [*map(describe, sets_for(TABLE, [spread, "raw", lambda x: 1, lambda x: 2]))] == [
        *("spread", "raw", "lambda", "lambda 2")
    ]
    assert [*map(describe, sets_for(TABLE, {"mine": spread, "theirs": "raw"}))] == ["mine", "raw"]
    assert extract(TABLE, [spread, np.mean]).columns == ("low", "high", "mean 1")


def test_names_are_matched_and_what_is_not_finite_is_missing():
    def shuffled(row):
        return pd.Series({"a": 1, "b": np.inf}) if row[0] > 0 else {"b": None, "a": 1}

    np.testing.assert_array_equal(extract(TABLE, shuffled).select(["a", "b"]).X, np.tile([1, np.nan], (len(TABLE), 1)))


def test_a_function_cannot_change_the_data():
    before = TABLE.X.copy()
    extract(TABLE, lambda row: np.negative(row, out=row))
    np.testing.assert_array_equal(TABLE.X, before)


@pytest.mark.parametrize(
    ("function", "message"),
    [
        (lambda row: 1 / int(row[0] != TABLE.X[6, 0]), r"Row 7 makes 'lambda' fail \(ZeroDivisionError.*shape \(6,\)"),
        (lambda row: None, "Row 1 gets None"),
        (lambda row: "3", "must return numbers"),
        (lambda row: row * 1j, "must return numbers"),
        (lambda row: {"all": row}, "one number for each name"),
        (lambda row: row[row > 0], "the same features for every row"),
        (StandardScaler(), "is no feature set"),
    ],
)
def test_bad_functions(function, message):
    with pytest.raises(InputError, match=message):
        extract(TABLE, function)


def test_its_model_predicts_and_cannot_be_saved():
    result = unfool.evaluate(SIGNALS, "lda", {"mine": lambda row: row.mean(axis=1)}, 3, folds=3, repeats=1)
    assert np.mean(result.model.predict(SIGNALS.X) == SIGNALS.labels) > 0.6
    assert joblib.hash(result.candidates.specs)  # as checkpoints do
    with pytest.raises(NotStorableError, match="the function 'mine'"):
        dumps(result.model)
