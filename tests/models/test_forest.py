import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.datasets import load_digits
from sklearn.ensemble import ExtraTreesClassifier, RandomForestClassifier
from support import assert_close

from unfool.core.learners import trees
from unfool.models import Forest


def impurity(labels, weights):
    return weights.sum() - np.sum(np.bincount(labels, weights) ** 2) / weights.sum()


@given(st.integers(0, 10_000), st.integers(1, 40), st.booleans(), st.integers(2, 6))
def test_trees_match_their_definition(seed, n_rows, best_cuts, min_split):
    rng = np.random.default_rng(seed)
    X, labels = rng.integers(0, 4, (n_rows, 3)).astype(float), rng.integers(0, 3, n_rows)
    weights = rng.integers(0, 3, (2, n_rows)) + np.eye(1, n_rows)
    teams = trees.Teams.of(X, rng)
    nodes = feature, threshold, child, _ = trees.grow(teams, labels, weights, 3, 3, min_split, best_cuts, seed)
    expected = np.zeros((n_rows, 3))

    def visit(node, here, w):
        used = here & (w > 0)
        cuts = [X[:, j] <= value for j in range(3) for value in np.unique(X[used, j])[:-1]]
        if len(set(labels[used])) == 1 or used.sum() < min_split or not cuts:
            assert feature[node] == -1
            expected[here] += np.bincount(labels[used], w[used], 3) / w[used].sum()
            return
        left = X[:, feature[node]] <= threshold[node]
        costs = [sum(impurity(labels[used & side], w[used & side]) for side in (cut, ~cut)) for cut in [left, *cuts]]
        assert not best_cuts or costs[0] <= min(costs) + 1e-9
        visit(child[node], here & left, w)
        visit(child[node] + 1, here & ~left, w)

    for root, tree_weights in enumerate(weights):
        visit(root, np.ones(n_rows, dtype=bool), tree_weights)
    assert_close(trees.votes(X, *nodes, np.ones((2, n_rows))), expected, 1e-12)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (Forest(), ExtraTreesClassifier(random_state=0)),
        (Forest(100, "best", True), RandomForestClassifier(random_state=0)),
    ],
    ids=["extra", "breiman"],
)
def test_as_accurate_as_scikit_learn(ours, theirs):
    X, y = load_digits(return_X_y=True)
    scores = [model.fit(X[::3], y[::3]).score(X[1::3], y[1::3]) for model in (ours, theirs)]
    assert scores[0] == pytest.approx(scores[1], abs=0.02)


@pytest.mark.parametrize("effect", [0, 1])
def test_out_of_bag_error_is_that_on_new_rows(effect):
    y = np.arange(3000) % 2
    X = np.random.default_rng(0).standard_normal((3000, 4)) + effect * y[:, None]
    forest = Forest(cuts="best", bootstrap=True).fit(X[:800], y[:800])
    assert forest.oob_error_ == pytest.approx(1 - forest.score(X[800:], y[800:]), abs=0.05)


def test_the_seed_decides_the_forest():
    X, y = load_digits(return_X_y=True)
    first, again, other = (Forest(5, random_state=seed).fit(X[:99], y[:99]).predict_proba(X) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)
