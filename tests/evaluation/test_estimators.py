"""The choice as a scikit-learn estimator, and the folds as a splitter, on simulated data."""

import warnings

import numpy as np
import pandas as pd
import pytest
import sklearn
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator
from support import study

import unfool
from unfool import InputError, SubjectKFold, UnfoolClassifier, UnfoolRegressor

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
DATA = study(12, 2, 3, one_label=True)
X, Y, GROUPS = DATA.X, DATA.labels, DATA.subjects


def test_the_classifier_is_the_final_model_of_evaluate():
    result = unfool.evaluate(DATA, "lda,knn", permutations=0, seed=3, repeats=2, n_jobs=1)
    fitted = UnfoolClassifier("lda,knn", random_state=3, n_repeats=2).fit(X, Y, groups=GROUPS)
    assert fitted.selected_ == result.selected
    np.testing.assert_allclose(fitted.predict_proba(X + 0.1), result.model.predict_proba(X + 0.1))
    assert fitted.predict(X + 0.1).tolist() == result.model.predict(X + 0.1).tolist()
    splits = SubjectKFold(n_repeats=2, random_state=3).split(X, Y, GROUPS)
    assert {(*test,) for _, test in splits} == {(*np.flatnonzero(f == k),) for f in result.folds for k in set(f)}


def test_probabilities_are_for_the_class_shares_and_the_decision_for_the_metric():
    noise, y = np.random.default_rng(0).normal(size=(200, 2)), np.arange(200) % 10 == 0
    fitted = UnfoolClassifier("lda", n_repeats=1).fit(X := noise + y[:, None], y, np.arange(200) // 10)
    assert fitted.predict_proba(X)[:, 1].mean() == pytest.approx(0.1, abs=0.03)
    assert fitted.predict(X)[y].mean() > 0.6


def test_the_regressor_and_the_folds_are_those_of_evaluate_also_with_copies():
    copied = np.vstack([X[:-3], X[:3]])
    y = copied[:, 0] + np.random.default_rng(0).normal(size=len(X))
    result = unfool.evaluate(
        unfool.Dataset(copied, y, subjects=GROUPS), "ridge,pls", permutations=0, repeats=1, folds=4
    )
    fitted = UnfoolRegressor("ridge,pls", n_splits=4, n_repeats=1).fit(copied, y, GROUPS)
    np.testing.assert_allclose(fitted.predict(X), result.model.predict(X))
    assert SubjectKFold(4).get_n_splits(copied, y, GROUPS) == 4 and result.fold[0] == result.fold[-1]
    for k, (train, test) in enumerate(SubjectKFold(4).split(copied, y, GROUPS)):
        assert (test.tolist(), train.tolist()) == tuple(
            np.flatnonzero((result.fold == k) == s).tolist() for s in (1, 0)
        )


def test_groups_arrive_with_and_without_routing():
    model, cv = UnfoolClassifier("lda", n_repeats=1), SubjectKFold(3)
    by_hand = [clone(model).fit(X[a], Y[a], GROUPS[a]).score(X[b], Y[b]) for a, b in cv.split(X, Y, GROUPS)]
    pipeline, given = make_pipeline(StandardScaler(), model), {"cv": cv, "error_score": "raise"}
    for estimator, key in ((model, "groups"), (pipeline, "unfoolclassifier__groups")):
        assert cross_val_score(estimator, X, Y, groups=GROUPS, params={key: GROUPS}, **given).tolist() == by_hand
        with sklearn.config_context(enable_metadata_routing=True):
            assert cross_val_score(estimator, X, Y, params={"groups": GROUPS}, **given).tolist() == by_hand


def test_the_splitter_serves_other_estimators_and_any_input():
    assert len(cross_val_predict(LogisticRegression(), X, Y, groups=GROUPS, cv=SubjectKFold())) == len(Y)
    assert (
        GridSearchCV(LogisticRegression(), {"C": [1]}, cv=SubjectKFold("subject")).fit(X, Y, groups=GROUPS).n_splits_
        == 12
    )
    by_values, by_text = (
        [test.tolist() for _, test in SubjectKFold().split(one, Y, GROUPS)] for one in (X, ["a"] * 36)
    )
    assert by_text == by_values


def test_rows_are_never_split_in_silence():
    with pytest.warns(UserWarning, match="no groups"):
        UnfoolClassifier("lda", n_repeats=1).fit(X, Y)
    with pytest.raises(InputError, match="groups=subjects"):
        next(SubjectKFold().split(X, Y))


def test_every_row_gets_a_prediction_and_columns_go_by_name():
    frame = pd.DataFrame(X, columns=list("abcdef"))
    fitted = UnfoolClassifier("lda", n_repeats=1).fit(frame, Y, GROUPS)
    odd = pd.DataFrame([[np.nan] * 6, [0] * 6, [1e9] * 6, [-999] * 6], columns=frame.columns)
    assert set(fitted.predict(odd)) <= set(Y) and np.isfinite(fitted.predict_proba(odd)).all()
    np.testing.assert_array_equal(fitted.predict_proba(frame.iloc[:, ::-1]), fitted.predict_proba(frame))


def test_a_class_of_one_subject_keeps_its_column():
    y = np.where(GROUPS == "S00", "a rare one", Y)
    with pytest.warns(UserWarning, match="'a rare one' occur in one subject"):
        fitted = UnfoolClassifier("lda", n_repeats=1).fit(X, y, GROUPS)
    assert fitted.classes_[0] == "a rare one" and not fitted.predict_proba(X)[:, 0].any()
    assert fitted.score(X[3:], y[3:]) > 0.6


def test_recordings_of_any_length():
    data = unfool.simulate.heart_study(n_subjects=4, repeats=1)
    fitted = UnfoolClassifier("lda", "hrv", kind="rr").fit(list(data.X), data.labels, data.subjects)
    assert fitted.score(list(data.X), data.labels) > 0.6


@pytest.mark.parametrize("model", [UnfoolClassifier("lda"), UnfoolRegressor("ridge")], ids=repr)
def test_scikit_learns_checks(model):
    warnings.simplefilter("ignore", UserWarning)
    outcomes = check_estimator(model.set_params(n_splits=2, n_repeats=1), on_fail=None, on_skip=None)
    assert {one["check_name"]: str(one["exception"]) for one in outcomes if one["status"] == "failed"} == {}


def test_score_matches_a_series_by_its_index():
    data = study(n_classes=2, effect=3)
    X, y = pd.DataFrame(data.X), pd.Series(data.labels)
    fitted = UnfoolClassifier(models="lda").fit(X, y, groups=data.subjects)
    assert fitted.score(X, y.sample(frac=1, random_state=0)) == fitted.score(X, y) > 0.8
