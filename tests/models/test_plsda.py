import numpy as np
import pytest
from sklearn.cross_decomposition import PLSRegression
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close, study

from unfool.fitting.estimator import plain_fold_data
from unfool.models import CPPLSLDA, PCRLDA, PLSDA, PLSLDA


@pytest.mark.filterwarnings("ignore:The data support")
@parametrize_with_checks([PLSDA()])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize("n_features", [6, 200])
def test_every_count_matches_scikit_learns_regression_on_indicators(n_features):
    data = study(n_features=n_features, uneven=True)
    classes, codes = np.unique(data.labels, return_inverse=True)
    model, train = PLSDA(scale=False, priors="proportional"), plain_fold_data(data.X, codes, classes, None)
    path = model.fit_path(train, train.cells[None], [{"n_components": count} for count in (1, 4)])
    for scores, count in zip(path.scores(train)[0], (1, 4), strict=True):
        theirs = PLSRegression(count, scale=False, tol=1e-20, max_iter=5000).fit(data.X, np.eye(3)[codes])
        assert_close(scores, theirs.predict(data.X), 1e-7)
    assert_close(model.set_params(n_components=4).fit(data.X, codes).decision_function(data.X), scores, 1e-9)


def test_vip_matches_its_definition_on_scikit_learns_fit():
    data = study(n_features=30)
    pls = PLSRegression(3, scale=False, tol=1e-20, max_iter=5000).fit(
        data.X, data.labels[:, None] == np.unique(data.labels)
    )
    explained = np.sum(pls.x_scores_**2, axis=0) * np.sum(pls.y_loadings_**2, axis=0)
    expected = np.sqrt(30 * pls.x_weights_**2 @ explained / explained.sum())
    assert_close(PLSDA(3, scale=False).fit(data.X, data.labels).vip_, expected, 1e-7)


@pytest.mark.parametrize("model", [PLSDA(), PLSLDA(), PCRLDA(), CPPLSLDA(), CPPLSLDA(power=0.7)], ids=repr)
def test_vip_finds_the_variables_that_matter(model):
    X, y = np.random.default_rng(0).standard_normal((80, 20)), np.arange(80) % 2
    X[:, 5:9] += 4 * y[:, None]
    vip = model.fit(X, y).vip_
    assert np.flatnonzero(vip > 1).tolist() == [5, 6, 7, 8]
    assert np.mean(vip**2) == pytest.approx(1)


def test_a_large_class_does_not_win_by_its_size():
    X = np.concatenate([np.linspace(-1, 1, 90), np.linspace(3, 5, 10)])[:, None]
    assert PLSDA(1).fit(X, [0] * 90 + [1] * 10).predict([[1.99], [2.01]]).tolist() == [0, 1]
