import numpy as np
import pytest
from sklearn import kernel_ridge
from sklearn.kernel_approximation import Nystroem
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.preprocessing import KernelCenterer, StandardScaler
from sklearn.svm import SVC
from support import assert_close, study

import unfool
from unfool import evaluate
from unfool.fitting.looped import sampled
from unfool.models import SVM, KernelRidge, LandmarkRidge


def standardised(n_classes):
    data = study(6, n_classes, effect=0.6, uneven=True)
    new = np.random.default_rng(1).standard_normal((50, 6))
    scaler = StandardScaler().fit(data.X)
    return data.X, data.labels, new, scaler.transform(data.X), scaler.transform(new)


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize(("priors", "class_weight"), [("uniform", "balanced"), ("proportional", None)])
def test_svm_scores_are_half_the_least_margin_in_scikit_learn(n_classes, priors, class_weight):
    X, y, new, Z, new_Z = standardised(n_classes)
    theirs = SVC(C=3, gamma=0.5 / 6, class_weight=class_weight, decision_function_shape="ovo").fit(Z, y)
    expected = theirs.decision_function(new_Z)
    if n_classes > 2:
        margins = np.full((len(new), n_classes, n_classes), np.inf)
        first, second = np.triu_indices(n_classes, 1)
        margins[:, first, second], margins[:, second, first] = expected, -expected
        expected = margins.min(axis=-1) / 2
    assert_close(SVM(3, 0.5, priors=priors).fit(X, y).decision_function(new), expected, 5e-3)


def test_kernel_ridge_matches_scikit_learn():
    X, y, new, Z, new_Z = standardised(3)
    kernel, targets = rbf_kernel(Z, gamma=0.7 / 6), (y[:, None] == np.unique(y)).astype(float)
    centring = KernelCenterer().fit(kernel)
    theirs = kernel_ridge.KernelRidge(0.3 * (1 - kernel.mean()), kernel="precomputed")
    theirs.fit(centring.transform(kernel), targets - targets.mean(axis=0))
    expected = theirs.predict(centring.transform(rbf_kernel(new_Z, Z, gamma=0.7 / 6))) + targets.mean(axis=0)
    assert_close(KernelRidge(0.3, 0.7, priors="proportional").fit(X, y).decision_function(new), expected, 1e-9)


def test_kernel_ridge_on_few_points_is_ridge_on_nystroem_features():
    X, y, new, Z, new_Z = standardised(3)
    points = Z[sampled(np.ones(len(X)), 20)[0]]
    features = Nystroem(gamma=0.7 / 6, n_components=20).fit(points)
    theirs = Ridge(0.3 * (1 - rbf_kernel(Z, points, gamma=0.7 / 6).mean()))
    theirs.fit(features.transform(Z), y[:, None] == np.unique(y))
    ours = KernelRidge(0.3, 0.7, max_points=20, priors="proportional").fit(X, y)
    assert_close(ours.decision_function(new), theirs.predict(features.transform(new_Z)), 1e-6)


def test_a_sample_keeps_each_groups_share_of_the_weight():
    group = np.repeat([0, 1, 2], [20, 2000, 8000])
    rows, weights = sampled(1 / np.bincount(group)[group], 900)
    assert len(rows) == 900
    assert_close(np.bincount(group[rows], weights), [300] * 3, 0.12)


def test_landmark_ridge_is_ridge_on_nystroem_features_of_its_landmarks():
    X, y, new, Z, new_Z = standardised(3)
    ours = LandmarkRidge(0.3, 0.7, max_points=20, priors="proportional").fit(X, y)
    points = ours.rule_.support.points * np.sqrt(6)
    features = Nystroem(gamma=0.7 / 6, n_components=20).fit(points)
    alpha = 0.3 * (1 - rbf_kernel(Z, points, gamma=0.7 / 6).mean())
    theirs = Ridge(alpha).fit(features.transform(Z), y[:, None] == np.unique(y))
    assert_close(ours.decision_function(new), theirs.predict(features.transform(new_Z)), 1e-5)


def test_landmarks_depend_on_the_rows_only_through_their_mean_and_covariance():
    X, y, *_ = standardised(3)
    mirrored = 2 * X.mean(axis=0) - X
    one, other = (LandmarkRidge().fit(rows, y).rule_.support.points for rows in (X, mirrored))
    assert_close(one, other, 1e-9)


def test_the_permutation_test_sees_a_ring_through_kernel_ridge():
    rng, labels = np.random.default_rng(0), np.arange(120) // 5 % 2
    angle = rng.uniform(0, 2 * np.pi, 120)
    X = np.column_stack([np.cos(angle), np.sin(angle)]) * (1 + labels[:, None]) + rng.normal(0, 0.2, (120, 2))
    data = unfool.Dataset(X, labels, subjects=np.arange(120) // 5)
    assert evaluate(data, models="lda,kernel-ridge", permutations=99).p_value <= 0.02
    assert evaluate(data, models="lda", permutations=99).p_value > 0.05
