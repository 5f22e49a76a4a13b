import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.base import clone
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import RidgeClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close, study

from unfool.core.linear.discriminant import best_classes
from unfool.models import CPPLS, CPPLSLDA, LDA, PCR, PCRLDA, PLS, PLSLDA, Constant, Ridge

CLASSIFIERS = [LDA(), Ridge(), PCRLDA(), PLSLDA(), CPPLSLDA(), CPPLSLDA(power=0.7)]


@pytest.mark.filterwarnings("ignore:The data support")
@parametrize_with_checks([*CLASSIFIERS, Constant(), PCR(), PLS(), CPPLS()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_features", [5, 200])
def test_shrinkage_lda_matches_scikit_learn(n_features):
    data = study(n_features=n_features, uneven=True)
    ours = LDA(0.3, scale=False, priors="proportional").fit(data.X, data.labels)
    theirs = LinearDiscriminantAnalysis(solver="lsqr", shrinkage=0.3).fit(data.X, data.labels)

    def contrasts(model, factor=1):
        scores = (model.decision_function(data.X) - np.log(theirs.priors_)) * factor
        return scores - scores[:, :1]

    # scikit-learn divides the scatter by n, and MASS and unfool by n - classes.
    assert_close(contrasts(ours), contrasts(theirs, (len(data) - 3) / len(data)), 1e-7)


@pytest.mark.parametrize("n_features", [5, 200])
def test_ridge_matches_scikit_learn(n_features):
    data = study(n_features=n_features, uneven=True)
    alpha = 0.2 * data.X.var(axis=0).mean() * len(data)
    theirs = RidgeClassifier(alpha).fit(data.X, data.labels).decision_function(data.X)
    ours = Ridge(0.2, scale=False, priors="proportional").fit(data.X, data.labels).decision_function(data.X)
    assert_close(2 * ours - 1, theirs, 1e-9)


@pytest.mark.parametrize("model", [LDA(), Ridge(), PLSLDA(1)], ids=repr)
def test_uniform_priors_put_the_boundary_midway(model):
    X = np.concatenate([np.linspace(-1, 1, 90), np.linspace(3, 5, 10)])[:, None]
    assert model.fit(X, [0] * 90 + [1] * 10).predict([[1.99], [2.01]]).tolist() == [0, 1]


@pytest.mark.parametrize("model", CLASSIFIERS, ids=repr)
@given(seed=st.integers(0, 1000), n_features=st.sampled_from([4, 60]))
def test_units_and_class_names_change_nothing(model, seed, n_features):
    data, rng = study(4, n_features=n_features, effect=0.3, uneven=True, seed=seed), np.random.default_rng(seed)
    units = 10.0 ** rng.uniform(-9, 9, n_features)
    other = (data.X + rng.uniform(-100, 100, n_features)) * units
    renamed = [{"class 0": "z", "class 1": "y", "class 2": "x"}[label] for label in data.labels]
    expected = clone(model).fit(data.X, data.labels).predict_proba(data.X)
    assert_close(clone(model).fit(other, renamed).predict_proba(other)[:, ::-1], expected, 1e-6)


@pytest.mark.filterwarnings("ignore:The data support")
@pytest.mark.parametrize("model", CLASSIFIERS[:-1], ids=repr)
def test_constant_features_give_the_priors(model):
    assert_close(model.fit(np.full((6, 3), 0.1), [0, 0, 0, 0, 1, 1]).predict_proba([[1, 2, 3]]), [[0.5, 0.5]], 1e-12)


@given(st.integers(0, 1000), st.integers(1, 600), st.integers(1, 5), st.booleans())
def test_best_classes_matches_its_definition(seed, n_rows, n_classes, running):
    rng = np.random.default_rng(seed)
    z = rng.integers(-2, 3, (2, 3, 1 if running else n_classes, n_rows)).astype(float)
    slopes, offsets = rng.integers(-2, 3, (2, 2, 3, n_classes)).astype(float)
    terms = z * slopes[..., None]
    scores = (terms.cumsum(axis=1) if running else terms) + offsets[..., None]
    assert np.array_equal(best_classes(z, slopes, offsets, running), scores.argmax(axis=2))
