import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_wine
from sklearn.decomposition import PCA
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import REFERENCE, assert_close, reference, study

import unfool
from unfool.core.simca.limits import LIMITS, outlier_level
from unfool.core.simca.subspace import Folded, Scaling
from unfool.models import SIMCA
from unfool.storage.model_file import dumps

MDATOOLS = reference("simca")
WINE, CULTIVAR = load_wine(return_X_y=True)
TEST = np.arange(len(WINE)) % 10 == 0


def case_rows(name):
    if name == "wide":
        X = pd.read_csv(REFERENCE / "input_wide.csv").to_numpy()[:, 1:].astype(float)
        return X[:20], X[20:]
    return WINE[~TEST & (int(name[10]) == CULTIVAR)], WINE[TEST]


def case_model(name, limits, **changes):
    case, (train, _) = MDATOOLS["one_class"][name], case_rows(name)
    options = {"n_components": case["ncomp"], **{key: case[key] for key in ("scale", "alpha", "gamma")}, **changes}
    return SIMCA(limits=limits, **options).fit(train)


def members(rng, n, p, batch=1, tails=np.inf):
    """Simulated rows with sds 5, 3, 1, 1, ..., and each one's batch."""
    X, subjects = rng.standard_normal((n, p)) * np.r_[5, 3, np.ones(p - 2)], np.arange(n) // batch
    if tails < np.inf:
        X /= np.sqrt(rng.chisquare(tails, (n, 1)) / tails)
    return X, subjects


@pytest.mark.filterwarnings("ignore:The data support")
@parametrize_with_checks([SIMCA()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("limits", ["jm", "chisq", "ddmoments", "ddrobust"])
@pytest.mark.parametrize("name", MDATOOLS["one_class"])
def test_classical_limits_match_mdatools(name, limits):
    case, (train, test), model = MDATOOLS["one_class"][name], case_rows(name), case_model(name, limits)
    theirs = case["limits"][limits]
    assert_close(model.calibrated_[0].model.subspace.variances, case["eigenvalues"], 1e-9)
    for rows, side in ((train, "train"), (test, "test")):
        for ours, distance in zip(model.distances(rows), "hq", strict=True):
            assert_close(ours[:, 0], case[f"{side}_{distance}"], 1e-9)
    assert_close(1 - model.p_values(test)[:, 0], theirs["test_cdf"], 1e-9)
    assert model.accepts(test)[:, 0].tolist() == theirs["test_accept"]
    if limits != "chisq":  # There mdatools decides with rounded degrees of freedom, but categorises with others.
        assert model.categories(test)[:, 0].tolist() == theirs["test_category"]
        counts = [np.sum(model.categories(train) == category) for category in ("regular", "extreme", "outlier")]
        assert counts == theirs["train_category_counts"]
    for count in range(1, case["ncomp"] + 1):
        limit = case_model(name, limits, n_components=count).calibrated_[0].model.limit
        h, q = np.transpose([limit.corners(case["alpha"]), limit.corners(outlier_level(case["gamma"], len(train)))])
        assert_close(h, theirs["h_limits"][count - 1][:2], 1e-9)
        if limits == "chisq":
            assert_close(
                [limit.q_distribution.unit * limit.q_distribution.dof, limit.q_distribution.dof],
                theirs["q_limits"][count - 1][2:],
                1e-9,
            )
        else:
            assert_close(q, theirs["q_limits"][count - 1][:2], 1e-9)


@pytest.mark.parametrize("name", MDATOOLS["one_class"])
def test_wolds_test_matches_r(name):
    case, (train, test), model = MDATOOLS["one_class"][name], case_rows(name), case_model(name, "wold")
    theirs = case["wold"]
    assert_close(model.p_values(test)[:, 0], theirs["test_p_value"], 1e-9)
    assert_close(model.reach(test)[:, 0], (np.divide(theirs["test_s"], theirs["s0"])) ** 2 / theirs["f_critical"], 1e-9)
    leverage = np.array(theirs["train_leverage"])
    bounded = case_model(name, "wold", wold_leverage=2).accepts(train)[:, 0]
    assert np.array_equal(bounded, model.accepts(train)[:, 0] & (leverage <= 2 * leverage.mean()))


@pytest.mark.parametrize("counts", [[2, 3, 4], {0: 2, "1": 3, 2: 4}])
def test_several_classes_match_mdatools(counts):
    model = SIMCA(counts, limits="ddmoments").fit(WINE[~TEST], CULTIVAR[~TEST])
    assert model.accepts(WINE[TEST]).tolist() == MDATOOLS["multi_class"]["test_accept"]
    assert_close(model.distances(WINE[TEST])[1][:, :2], MDATOOLS["multi_class"]["coomans_0_1"], 1e-9)


@given(st.integers(0, 1000), st.sampled_from([(40, 6), (12, 9), (12, 80)]), st.booleans())
def test_held_out_distances_match_refitting(seed, shape, scale):
    X, fold = members(np.random.default_rng(seed), *shape)[0] + 100, np.arange(shape[0]) % 4
    ours = Folded(X, fold, Scaling(scale)).held_out(3)
    for k, count in [(0, 1), (3, 3)]:
        Z = X / X[fold != k].std(axis=0, ddof=1) if scale else X
        pca = PCA(count, svd_solver="full").fit(Z[fold != k])
        scores = pca.transform(Z[fold == k])
        assert_close(ours.h[count, fold == k], np.sum(scores**2 / pca.explained_variance_, axis=1), 1e-8)
        assert_close(
            ours.q[count, fold == k], np.sum((Z[fold == k] - pca.inverse_transform(scores)) ** 2, axis=1), 1e-8
        )


@pytest.mark.parametrize(("n", "p"), [(30, 13), (30, 200), (500, 13)])
@pytest.mark.parametrize("kind", ["normal", "heavy tails", "batches"])
def test_the_default_rejects_about_alpha_of_new_members_and_most_non_members(n, p, kind):
    rng, rejected, accepted = np.random.default_rng(n + p), [], []
    for _ in range(60 if n < 100 else 10):
        batch, tails = (5 if kind == "batches" else 1), (3 if kind == "heavy tails" else np.inf)
        (X, subjects), (new, _) = members(rng, n, p, batch, tails), members(rng, 100, p, tails=tails)
        if kind == "batches":
            X, new = X + rng.standard_normal((n, p))[subjects], new + rng.standard_normal(new.shape)
        model = SIMCA(2).fit(X, subjects=subjects)
        rejected.append(1 - model.accepts(new).mean())
        accepted.append(model.accepts(new + 5).mean())
    assert 0.02 <= np.mean(rejected) <= 0.08
    assert np.mean(accepted) < 0.2


@pytest.mark.parametrize("p", [12, 300])
def test_validation_finds_each_classes_rank(p):
    rng = np.random.default_rng(p)
    X = np.vstack([rng.standard_normal((50, rank)) @ rng.standard_normal((rank, p)) for rank in (1, 3, 5)])
    model = SIMCA(scale=False).fit(X + 0.2 * rng.standard_normal(X.shape), np.repeat([0, 1, 2], 50))
    assert model.n_components_.tolist() == [1, 3, 5]


@pytest.mark.parametrize("n", [15, 30])
def test_a_blunder_is_named_and_does_not_open_the_class(n):
    rng = np.random.default_rng(0)
    X, new = members(rng, n, 13)[0], members(rng, 200, 13)[0]
    X[7, 2:] += 40
    model, cleaned = SIMCA(2, scale=False, exclude_outliers=False).fit(X), SIMCA(2, scale=False).fit(X)
    assert model.outliers_.tolist() == cleaned.excluded_.tolist() == [7]
    assert model.accepts(new + 6 * (-1) ** np.arange(13)).mean() < 0.05
    assert_close(cleaned.reach(new), SIMCA(2, scale=False).fit(np.delete(X, 7, axis=0)).reach(new), 1e-12)


@pytest.mark.parametrize("limits", LIMITS)
@given(seed=st.integers(0, 1000), alpha=st.sampled_from([0.001, 0.05, 0.4]))
def test_units_change_nothing_and_the_views_agree(limits, seed, alpha):
    data, rng = study(5, effect=0.7, seed=seed), np.random.default_rng(seed)
    data.X[data.labels == "class 0", 0] = 0.0
    other = (data.X + rng.uniform(-100, 100, 6)) * 10.0 ** rng.uniform(-9, 9, 6)
    model, twin = (SIMCA(limits=limits, alpha=alpha).fit(X, data.labels, data.subjects) for X in (data.X, other))
    assert_close(np.log(twin.reach(other)), np.log(model.reach(data.X)), 1e-6)
    accepts = model.accepts(data.X)
    assert np.array_equal(accepts, model.p_values(data.X) >= alpha)
    alone = accepts.sum(axis=1) == 1
    assert np.array_equal(model.predict(data.X)[alone], model.classes_[accepts[alone].argmax(axis=1)])


@pytest.mark.filterwarnings("error", "ignore:The data support")
@pytest.mark.parametrize("limits", LIMITS)
@pytest.mark.parametrize("count", [None, 5])
@pytest.mark.parametrize(
    "X", [np.ones((4, 3)), np.arange(6.0)[:, None], np.eye(3, 40), np.outer(np.arange(9), [1, 2, 3])], ids=np.shape
)
def test_degenerate_classes_accept_their_mean_and_reject_the_far(X, count, limits):
    model = SIMCA(count, limits=limits).fit(X)
    assert model.accepts([X.mean(axis=0), X[0] + 1e6]).tolist() == [[True], [False]]


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"alpha": 5}, "between 0 and 1"),
        ({"limits": "t2"}, "Choose from"),
        ({"n_components": [1, 2]}, "one for each"),
        ({"n_components": {"3": 1}}, "the classes are"),
    ],
)
def test_bad_options_are_explained(options, words):
    with pytest.raises(unfool.InputError, match=words):
        SIMCA(**options).fit(WINE, CULTIVAR)


def test_too_many_components_are_cut_with_a_warning():
    with pytest.warns(UserWarning, match="only 12 of 13"):
        assert SIMCA(13).fit(WINE).n_components_.tolist() == [12]


@pytest.mark.parametrize("data", [study(6, effect=3), study(4, 2, rows=1, effect=9, one_label=True)], ids=repr)
def test_the_engine_runs_it_and_saves_it(data, tmp_path):
    result = unfool.evaluate(data, "simca", "raw", permutations=0, n_jobs=1, folds=2, repeats=1)
    assert result.score > 0.8
    (tmp_path / "model").write_bytes(dumps(result.model))
    assert_close(unfool.load(tmp_path / "model").predict_proba(data.X), result.model.predict_proba(data.X), 1e-12)
