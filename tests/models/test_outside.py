"""What an estimator from outside is given. Each is compared with the same estimator fitted by hand."""

import numpy as np
import pandas as pd
import pytest
from lightgbm import LGBMClassifier
from sklearn import config_context
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.decomposition import PCA
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis as LDA
from sklearn.ensemble import HistGradientBoostingClassifier, VotingClassifier
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV, GroupKFold, PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OrdinalEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier
from support import study, validated

import unfool
from unfool.data.arrays import stack
from unfool.fitting.adapter import Refit
from unfool.fitting.estimator import plain_fold_data
from unfool.fitting.outside.gaps import takes_gaps
from unfool.fitting.outside.groups import fit_with_groups, splitting_rows

STUDY = study(6, 2, n_features=3)
FRAME = pd.DataFrame(STUDY.X, columns=["age", "pulse", "mass"])
GAPPED = FRAME.assign(pulse=FRAME.pulse.mask((STUDY.labels == "class 1") & (FRAME.index % 4 > 0)))
SUBJECT = pd.factorize(STUDY.subjects)[0]
QUICK = {"permutations": 0, "folds": 3, "repeats": 1, "n_jobs": 1}
TREE = DecisionTreeClassifier(max_depth=2, random_state=0)


def dataset(frame):
    return unfool.Dataset(frame, STUDY.labels, subjects=STUDY.subjects)


def assert_as_by_hand(estimator, frame, X=None):
    result = validated(dataset(frame), {"theirs": estimator}, folds=SUBJECT % 3)
    folds = PredefinedSplit(SUBJECT % 3)
    expected = cross_val_predict(estimator, frame if X is None else X, result.design.labels, cv=folds)
    np.testing.assert_array_equal(result.decisions[0], expected)


class Formula(ClassifierMixin, BaseEstimator):
    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def predict(self, X):
        return self.classes_[(X.eval("age + mass") > 0).astype(int)]


class Positional(Formula):
    def predict(self, X):
        return self.classes_[(X[:, 0] > 0).astype(int)]


@pytest.mark.parametrize(
    "estimator",
    [
        make_pipeline(make_column_transformer((StandardScaler(), ["mass", "age"])), LDA()),
        make_pipeline(make_column_transformer(("passthrough", make_column_selector("^p"))), LDA()),
        HistGradientBoostingClassifier(max_iter=2, min_samples_leaf=2, monotonic_cst={"age": 1}),
        Formula(),
    ],
)
def test_columns_are_given_by_name(estimator):
    assert_as_by_hand(estimator, FRAME)


@pytest.mark.parametrize("estimator", [Positional(), make_pipeline(FunctionTransformer(lambda X: X[:, :2]), LDA())])
def test_code_for_arrays_gets_arrays(estimator):
    assert_as_by_hand(estimator, FRAME, STUDY.X)


def test_a_category_is_given_under_its_own_name():
    site = pd.Series(np.array(["a", "b", "c"])[FRAME.age.rank().astype(int) % 3]).mask(FRAME.index % 7 == 0)
    indicators = pd.get_dummies(site, "site", "=", dtype=float).mask(site.isna())
    by_name = make_column_transformer((OrdinalEncoder(), ["site"]), ("passthrough", ["age"]))
    assert_as_by_hand(make_pipeline(by_name, TREE), FRAME.join(indicators), FRAME.assign(site=site))


def test_a_misspelt_column_is_told_with_those_there_are():
    estimator = make_pipeline(make_column_transformer((StandardScaler(), ["agee"])), LDA())
    with pytest.raises(ValueError, match=r"agee|not a column") as caught:
        validated(dataset(FRAME), {"theirs": estimator})
    assert "'age', 'pulse', 'mass'" in caught.value.__notes__[0]


@pytest.mark.parametrize(("name", "known"), [("age", "age"), ("age [years]", "Column_0")])
def test_lightgbm_gets_the_names_that_it_allows_and_the_gaps(name, known, capfd):
    estimator = LGBMClassifier(n_estimators=3, min_child_samples=2, verbose=-1, n_jobs=1)
    frame = GAPPED.rename(columns={"age": name})
    model = unfool.evaluate(dataset(frame), {"lgbm": estimator}, **QUICK).model
    assert model.members[0].rule.estimator.feature_name_[0] == known
    expected = clone(estimator).fit(GAPPED, STUDY.labels).predict(GAPPED)
    np.testing.assert_array_equal(model.predict(frame), expected)
    assert "Fatal" not in capfd.readouterr().err


def imputing(*columns, remainder="passthrough"):
    return make_column_transformer((SimpleImputer(strategy="constant", fill_value=9), [*columns]), remainder=remainder)


@pytest.mark.parametrize("estimator", [TREE, make_pipeline(imputing("pulse"), LDA())])
def test_gaps_are_left_to_those_that_take_them(estimator):
    assert_as_by_hand(estimator, GAPPED)


@pytest.mark.parametrize(
    ("estimator", "taken"),
    [
        (LDA(), "000"),
        (make_pipeline(StandardScaler(), "passthrough", SimpleImputer(), LDA()), "111"),
        (make_pipeline(StandardScaler(), LDA()), "000"),
        (make_pipeline(PCA(), TREE), "000"),
        (make_pipeline(imputing("pulse"), LDA()), "010"),
        (make_pipeline(imputing(2), LDA()), "001"),
        (make_pipeline(imputing("age", remainder="drop"), LDA()), "111"),
        (GridSearchCV(make_pipeline(SimpleImputer(), LDA()), {"simpleimputer__strategy": ["median"]}), "111"),
        (GridSearchCV(make_pipeline(TREE), {"decisiontreeclassifier": [TREE, LDA()]}), "000"),
        (CalibratedClassifierCV(TREE), "111"),
        (VotingClassifier([("a", TREE), ("b", make_pipeline(imputing("age"), LDA()))]), "100"),
    ],
)
def test_the_columns_whose_gaps_are_taken_are_those_that_cause_no_error(estimator, taken):
    assert takes_gaps(estimator, FRAME.columns).tolist() == [digit == "1" for digit in taken]
    estimator = clone(estimator).set_params(**({"error_score": "raise"} if hasattr(estimator, "error_score") else {}))
    for column, digit in zip(FRAME, taken, strict=True):
        gapped = FRAME.assign(**{column: FRAME[column].mask(FRAME.index == 3)})
        if digit == "1":
            estimator.fit(gapped, STUDY.labels)
        else:
            with pytest.raises(ValueError, match="NaN"):
                estimator.fit(gapped, STUDY.labels)


def test_the_notes_say_what_became_of_gaps_and_which_folds_ignore_subjects():
    models = {"tree": GridSearchCV(TREE, {"max_depth": [1]}, cv=2), "lda": "lda"}
    notes = " ".join(unfool.evaluate(dataset(GAPPED), models, **QUICK).notes)
    assert "were left to 'tree' where it takes them, and otherwise took the mean" in notes
    assert "In 'tree', the folds of 'GridSearchCV' ignore subjects" in notes
    assert splitting_rows(GridSearchCV(CalibratedClassifierCV(TREE), {}, cv=GroupKFold())) == ["CalibratedClassifierCV"]


class Watching(ClassifierMixin, BaseEstimator):
    """The first column is the subject. It fails if it is tested on one that it was trained on."""

    def fit(self, X, y):
        self.classes_, self.seen_ = np.unique(y), set(X[:, 0])
        return self

    def predict_proba(self, X):
        assert not self.seen_ & set(X[:, 0])
        return np.full((len(X), 2), 0.5)

    def predict(self, X):
        return self.classes_[self.predict_proba(X).argmax(axis=1)]


class Grouped(Watching):
    def fit(self, X, y, groups=None):
        np.testing.assert_array_equal(groups, X[:, 0])
        return super().fit(X, y)


def searched(estimator, n_splits=2):
    return GridSearchCV(estimator, {}, cv=GroupKFold(n_splits), error_score="raise")


@pytest.mark.parametrize("routing", [False, True])
@pytest.mark.parametrize(
    "estimator",
    [
        searched(Watching()),
        searched(Watching(), 10),
        CalibratedClassifierCV(Watching(), cv=GroupKFold(2)),
        make_pipeline(SimpleImputer(), searched(Watching())),
        searched(CalibratedClassifierCV(Watching(), cv=GroupKFold(2))),
        make_pipeline(SimpleImputer(), Grouped()),
        searched(Grouped()),
    ],
)
@pytest.mark.filterwarnings("ignore:Since Watching does not")
def test_inner_splitters_keep_subjects_whole(estimator, routing):
    order = np.random.default_rng(0).permutation(len(SUBJECT))
    X, fitted = np.column_stack([SUBJECT, STUDY.X])[order], clone(estimator)
    with config_context(enable_metadata_routing=routing):
        fit_with_groups(fitted, X, STUDY.labels[order], np.ones(len(X)), SUBJECT[order])
    assert len(fitted.predict(X + 100)) == len(X)
    assert repr(fitted) == repr(estimator)


def test_a_search_in_a_run_chooses_as_it_does_with_groups_by_hand():
    search = GridSearchCV(TREE, {"max_depth": [1, 4]}, cv=GroupKFold(2))
    result = unfool.evaluate(dataset(FRAME), {"search": search}, **QUICK)
    by_hand = clone(search).fit(FRAME, STUDY.labels, groups=STUDY.subjects)
    ours = result.model.members[0].rule.estimator
    np.testing.assert_allclose(ours.cv_results_["mean_test_score"], by_hand.cv_results_["mean_test_score"])
    assert not any("ignore subjects" in note for note in result.notes)


class Uneven(Formula):
    def fit(self, X, y):
        self.given_ = X
        return super().fit(X, y)

    def predict(self, X):
        return self.classes_[[len(series[0]) % 2 for series in X]]

    def __sklearn_tags__(self):
        tags = super().__sklearn_tags__()
        tags.input_tags.three_d_array = tags.input_tags.allow_nan = True
        return tags


def test_series_keep_their_lengths_and_gaps():
    series = [np.r_[np.nan, np.arange(n)][None] for n in (4, 5, 6, 7)]
    train = plain_fold_data(stack(series), np.arange(4) % 2, np.arange(2), None)
    given = Refit(Uneven()).fit_path(train, train.cells[None], [{}]).rule().estimator.given_
    for ours, theirs in zip(given, series, strict=True):
        np.testing.assert_array_equal(ours, theirs)
