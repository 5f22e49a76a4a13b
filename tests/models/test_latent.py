import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.datasets import load_wine
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from support import REFERENCE, assert_close, reference, study

import unfool
from unfool.core.linear.latent import _leading_vector
from unfool.models import CPPLS, CPPLSLDA, PCR, PCRLDA, PLS, PLSLDA

LATENT = reference("latent")
CASES = LATENT["cases"]
PROJECTIONS = {"pcr": PCR, "pls": PLS, "cppls": CPPLS}
CLASSIFIERS = {"pcr": PCRLDA, "pls": PLSLDA, "cppls": CPPLSLDA}


def inputs(name):
    if name == "wide":
        table = np.loadtxt(REFERENCE / "input_wide.csv", delimiter=",", skiprows=1)
        return table[:20, 1:], table[:20, 0].astype(int), table[20:, 1:]
    X, y = load_wine(return_X_y=True)
    train = np.arange(len(X)) % 10 != 0
    if name == "wine_std":
        X = (X - X[train].mean(axis=0)) / X[train].std(axis=0, ddof=1)
    return X[train], y[train], X[~train]


@pytest.mark.parametrize("name", CASES)
def test_projections_match_r(name):
    case = CASES[name]
    X, y, X_test = inputs(case["data"])
    Y, extras, options, variant = np.eye(y.max() + 1)[y], {}, {}, case["variant"]
    if variant == "drop_last_dummy":
        Y = Y[:, :-1]
    if variant in ("regression", "y_add"):
        measured, X, X_test = X[:, [0, 12]], X[:, 1:12], X_test[:, 1:12]
        Y, extras = (measured, {}) if variant == "regression" else (Y, {"extra": measured})
    if variant.startswith("weights"):
        extras["emphasis"] = 1 / np.bincount(y)[y] if variant == "weights_balanced" else 1 + np.arange(len(y)) % 3
    if args := case["args"]:
        ranges = np.column_stack([args["lower"], args["upper"]]).tolist()
        options = {"power": ranges, "truncate": args.get("trunc.pow", False)}
    tolerance = 1e-6 if args and args["lower"] != args["upper"] else 1e-7

    fitted = PROJECTIONS[case["method"]](case["ncomp"], scale=False, **options).fit(X, Y, **extras)

    signs = np.sign(np.sum(fitted.components_ * case["projection"], axis=1))[:, None]
    assert_close(fitted.components_ * signs, case["projection"], tolerance)
    assert_close(fitted.x_loadings_ * signs, case["x_loadings"], tolerance)
    assert_close(fitted.y_loadings_ * signs, case["y_loadings"], tolerance)
    assert_close(fitted.transform(X_test) * signs.T, case["test_scores"], tolerance)
    assert_close(fitted.components_.T @ fitted.y_loadings_, case["coef"], tolerance)
    if "weights" in case:
        assert_close(fitted.weights_ * signs, case["weights"], tolerance)
    if hasattr(fitted, "powers_"):
        assert_close(fitted.canonical_correlations_**2, case["canonical_correlation_squared"], tolerance)
    total = np.sum((X - fitted.mean_) ** 2)
    explained = fitted.explained_variance_ratio_
    assert_close(explained * (total if max(case["explained_x"]) > 1 else 1), case["explained_x"], tolerance)


@pytest.mark.parametrize("name", [name for name in CASES if "lda" in CASES[name]])
def test_lda_on_scores_matches_mass(name):
    case = CASES[name]
    X, y, X_test = inputs(case["data"])
    for step in case["lda"]:
        model = CLASSIFIERS[case["method"]](step["ncomp"], scale=False, priors="proportional").fit(X, y)
        assert_close(model.predict_proba(X_test), step["test_posterior"], 1e-7)
        assert np.sum(model.predict(X) != y) == step["train_errors"]


@pytest.mark.parametrize("method", CLASSIFIERS)
def test_error_curve_matches_r(method):
    X, y = load_wine(return_X_y=True)
    model = CLASSIFIERS[method](8, scale=False, priors="proportional")
    curve = unfool.error_curve(model, unfool.Dataset(X, y, subjects=None), folds=np.arange(len(X)) % 5)
    assert (curve.test_error * len(X)).round().tolist() == np.sum(LATENT["wine_cv"][method]["errors"], 0).tolist()


@pytest.mark.parametrize("n_features", [7, 90])
@pytest.mark.parametrize("model", [PCRLDA(6), PLSLDA(6), CPPLSLDA(6), CPPLSLDA(3, power=(0.3, 0.7))], ids=repr)
def test_error_curve_equals_refitting(model, n_features):
    data = study(6, rows=3, n_features=n_features, effect=0.4)
    fold = np.unique(data.subjects, return_inverse=True)[1] % 3
    curve = unfool.error_curve(model, data, folds=fold)
    for count, train_error, test_error in zip(curve.n_components, curve.train_error, curve.test_error, strict=True):
        single = type(model)(**model.get_params() | {"n_components": count})
        wrong = [single.fit(data.X[fold != k], data.labels[fold != k]).predict(data.X) != data.labels for k in range(3)]
        assert test_error == pytest.approx(np.mean(np.choose(fold, wrong)))
        assert train_error == pytest.approx(np.mean([wrong[k][fold != k] for k in range(3)]))


def test_error_curve_warns_when_folds_divide_subjects():
    data = study()
    with pytest.warns(UserWarning, match="divide subjects"):
        unfool.error_curve(PLSLDA(2), data, folds=np.arange(len(data)) % 4)


@given(st.integers(0, 10_000), st.integers(4, 40))
def test_pls_equals_nipals(seed, n_features):
    rng = np.random.default_rng(seed)
    X, Y = rng.standard_normal((15, n_features)), rng.standard_normal((15, 3)) * [4, 2, 1]
    theirs = PLSRegression(3, scale=False, tol=1e-26, max_iter=100_000).fit(X, Y).transform(X)
    assert_close(np.abs(PLS(3, scale=False).fit_transform(X, Y)), np.abs(theirs), 1e-6)


@given(st.integers(0, 10_000), st.integers(1, 20))
def test_leading_vector_is_an_eigenvector_of_the_largest_value(seed, n):
    root = np.random.default_rng(seed).integers(-2, 3, (n, n)) + np.eye(n) / 2
    for gram in (root @ root.T, np.eye(n)):
        vector = _leading_vector(gram)
        assert_close(gram @ vector, np.linalg.eigvalsh(gram)[-1] * vector, 1e-12)


@pytest.mark.parametrize("classifier", CLASSIFIERS.values())
def test_components_are_capped_by_the_rank(classifier):
    data = study(n_features=3)
    X = np.hstack([data.X, data.X @ np.arange(12).reshape(3, 4), np.ones((len(data), 1))])
    with pytest.warns(UserWarning, match="only 3 of 8"):
        capped = classifier(8).fit(X, data.labels)
    assert_close(capped.predict_proba(X), classifier(3).fit(data.X, data.labels).predict_proba(data.X), 1e-8)


@pytest.mark.filterwarnings("ignore:The data support")
@pytest.mark.parametrize("classifier", CLASSIFIERS.values())
def test_wide_rows_that_separate_exactly_still_predict(classifier):
    data = study(10, rows=2, n_features=1500, effect=0.5)
    model = classifier(29).fit(data.X[:30], data.labels[:30])
    assert np.isfinite(model.predict_proba(data.X)).all()
    assert model.score(data.X[30:], data.labels[30:]) > 0.9


@pytest.mark.parametrize("projection", [PCR(3), PLS(3), CPPLS(3), PLSLDA(3)], ids=repr)
def test_projections_work_in_a_pipeline(projection):
    X, y = load_wine(return_X_y=True)
    assert make_pipeline(projection, LogisticRegression()).fit(X[::2], y[::2]).score(X[1::2], y[1::2]) > 0.9
