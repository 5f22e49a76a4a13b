import numpy as np
import pandas as pd
import pytest
from sklearn.svm import SVC
from support import study

import unfool
from unfool.data.simulate.hearts import heart_study
from unfool.io import read_measurements

QUICK = {"models": ["pls-lda"], "folds": 3, "permutations": 0}


@pytest.fixture(scope="module")
def frame_and_model():
    data = study()
    frame = pd.DataFrame(data.X, columns=list("abcdef"))
    return frame, unfool.evaluate(unfool.Dataset(frame, data.labels, subjects=data.subjects), **QUICK).model


def test_columns_are_matched_by_name(frame_and_model):
    frame, model = frame_and_model
    shuffled = frame[list("fedcba")].assign(comment="text")
    assert np.array_equal(model.predict_proba(shuffled), model.predict_proba(frame.to_numpy()))


def test_missing_columns_are_refused(frame_and_model):
    frame, model = frame_and_model
    with pytest.raises(unfool.InputError, match="missing: 'c'"):
        model.predict(frame.drop(columns="c"))
    with pytest.raises(unfool.InputError, match="needs 6 columns"):
        model.predict(frame.to_numpy()[:, :5])


def test_a_missing_value_takes_the_training_mean(frame_and_model):
    frame, model = frame_and_model
    np.testing.assert_allclose(
        model.predict_proba(frame.assign(c=np.nan)), model.predict_proba(frame.assign(c=frame["c"].mean()))
    )


def test_a_saved_model_takes_raw_recordings_and_cuts_them_as_in_training(tmp_path):
    recordings = heart_study(n_subjects=6, repeats=1, seconds=125)
    result = unfool.evaluate(recordings.windows(60), features="hrv", **QUICK)
    result.save(tmp_path)
    model = unfool.load(tmp_path / "model.unfool")
    per_window = result.model.predict_proba(result.data)
    np.testing.assert_allclose(model.predict_proba(list(recordings.X)), per_window.reshape(18, 2, 3).mean(axis=1))


def test_labels_come_back_as_they_were_given(tmp_path):
    data = study(n_classes=2)
    for labels in (data.labels == "class 0", np.where(data.labels == "class 0", 10, 2)):
        unfool.evaluate(unfool.Dataset(data.X, labels, subjects=data.subjects), **QUICK).save(tmp_path)
        predicted = unfool.load(tmp_path / "model.unfool").predict(data.X)
        assert predicted.dtype == labels.dtype
        assert np.mean(predicted == labels) > 0.7


def test_an_estimator_that_holds_code_is_not_pickled_and_leaves_no_stale_model(tmp_path):
    unfool.evaluate(study(), **QUICK).save(tmp_path)
    with pytest.warns(UserWarning, match="was not written.*holds a lambda"):
        unfool.evaluate(study(), **QUICK | {"models": {"svm": SVC(kernel=lambda A, B: A @ B.T)}}).save(tmp_path)
    assert not (tmp_path / "model.unfool").exists()
    assert (tmp_path / "earlier/1/model.unfool").exists()


def test_columns_that_happen_to_be_numbered_are_matched_by_name_too(tmp_path):
    data = study()
    frame = pd.DataFrame(data.X, columns=[f"x{j}" for j in range(1, 7)])
    model = unfool.evaluate(unfool.Dataset(frame, data.labels, subjects=data.subjects), **QUICK).model
    frame.iloc[:, ::-1].to_csv(tmp_path / "new.csv", index=False)
    for new in (frame.iloc[:, ::-1], read_measurements(tmp_path / "new.csv"), frame.set_axis(list("abcdef"), axis=1)):
        np.testing.assert_allclose(model.predict_proba(new), model.predict_proba(data.X))
    with pytest.raises(unfool.InputError, match="missing: 'x2'"):
        model.predict(frame.rename(columns={"x2": "other"}))


def test_a_recording_without_beats_is_withheld_but_counts_in_a_test():
    data = heart_study(n_subjects=7, repeats=1, seconds=6)
    train, test = data.take(data.subjects < "P07"), data.take(data.subjects == "P07")
    test.X[0][:] = 50
    result = unfool.evaluate(train, test=test, **QUICK)
    assert result.test.n_rows == 3
    with pytest.warns(UserWarning, match="Number 1: under 3 possible beats"):
        assert pd.isna(result.model.predict(test)).tolist() == [True, False, False]
