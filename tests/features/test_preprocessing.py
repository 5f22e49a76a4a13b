import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.stats import zscore
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks
from support import assert_close, study

import unfool
from unfool.core.series.corrections import wavelengths
from unfool.data.dataset import Measurements
from unfool.features import MSC, SNV, Centred, Detrend, SavitzkyGolay
from unfool.models import PLSLDA
from unfool.storage.model_file import dumps

CORRECTIONS = [SNV(), MSC(), Detrend(), SavitzkyGolay()]
X = np.random.default_rng(0).standard_normal((6, 40)).cumsum(axis=1)


def along(values, axis):
    return Measurements(values, kind="spectra", columns=axis)


@parametrize_with_checks([Centred(), *CORRECTIONS])
def test_scikit_learn_contract(estimator, check):
    check(estimator)


@pytest.mark.parametrize(("derivative", "window", "degree"), [(0, 5, 2), (1, 15, 2), (2, 9, 3)])
@pytest.mark.parametrize("step", [2.0, -0.5])
def test_savitzky_golay_matches_scipy(derivative, window, degree, step):
    ours = SavitzkyGolay(derivative, window, degree)(along(X, 1000 + step * np.arange(40)))
    assert_close(ours, savgol_filter(X, window, degree, derivative, delta=step), 1e-10)


@given(st.integers(0, 1000), st.integers(4, 50), st.sampled_from([-1, 1]))
def test_polynomials_are_exact_on_uneven_axes(seed, n_columns, direction):
    rng = np.random.default_rng(seed)
    axis = 4000 + direction * rng.uniform(0.2, 9, n_columns).cumsum()
    curve = np.polynomial.Polynomial(rng.standard_normal(3), domain=[3990, 4010])
    data = along(curve(axis)[None], axis)
    assert_close(SavitzkyGolay()(data)[0], curve.deriv()(axis), 1e-8)
    assert np.abs(Detrend()(data)).max() < 1e-9 * np.abs(data.X).max()


def test_the_corrections_match_their_definitions():
    assert_close(SNV().fit_transform(X), zscore(X, axis=1, ddof=1), 1e-12)
    lines = [np.polyfit(X[:4].mean(axis=0), row, 1) for row in X[4:]]
    assert_close(
        MSC().fit(X[:4]).transform(X[4:]), [(x - a) / b for x, (b, a) in zip(X[4:], lines, strict=True)], 1e-10
    )
    axis = np.arange(40)
    rests = [row - np.polyval(np.polyfit(axis, row, 2), axis) for row in zscore(X, axis=1, ddof=1)]
    assert_close(Detrend(snv=1).fit_transform(X), rests, 1e-10)


@pytest.mark.parametrize("correction", CORRECTIONS, ids=lambda correction: correction.name)
def test_gaps_are_bridged_and_flat_rows_stay_finite(correction):
    axis = np.arange(40.0)[::-1]
    whole, holed = np.vstack([X, np.full(40, 0.1)]), np.vstack([X, np.full(40, 0.1), np.full(40, np.nan)])
    whole[0, 7], holed[0, 7] = (X[0, 6] + X[0, 8]) / 2, np.nan
    corrected = correction(along(holed, axis))
    assert_close(corrected[:-1], correction(along(whole, axis)), 1e-12)
    assert np.isnan(corrected[-1]).all()
    assert np.isfinite(correction.fit_transform(whole)).all()


def test_only_numbers_that_run_one_way_are_an_axis():
    assert wavelengths(["9000.5", "8000"]).tolist() == [9000.5, 8000]
    assert all(wavelengths(names) is None for names in (["1", "3", "2"], ["1", "ash"], ["1", "inf"]))


@pytest.mark.parametrize("spec", ["savgol:window=4", "savgol:derivative=3", "detrend:degree=-1"])
def test_impossible_options_are_explained(spec):
    with pytest.raises(unfool.InputError, match="degree"):
        unfool.features.extract(along(X, ()), spec)


def test_a_pipeline_can_search_the_options():
    data = study(n_features=30)
    frame = pd.DataFrame(data.X + 50 * np.hanning(30), columns=np.linspace(900, 400, 30))
    search = GridSearchCV(make_pipeline(MSC(), SavitzkyGolay(), PLSLDA()), {"savitzkygolay__derivative": [0, 1]}, cv=2)
    assert search.fit(frame, data.labels).score(frame, data.labels) > 0.8


def test_the_scatter_reference_is_fitted_inside_the_fold_and_saved(tmp_path):
    data = study(n_features=30).changed(kind="spectra")
    result = unfool.evaluate(data, "lda", "msc", permutations=0, n_jobs=1, folds=3)
    reference = result.fold_model(0).members[0].rule.transform.reference
    assert_close(reference, data.X[result.fold != 0].mean(axis=0), 1e-12)
    (tmp_path / "model").write_bytes(dumps(result.model))
    assert_close(unfool.load(tmp_path / "model").predict_proba(data.X), result.model.predict_proba(data.X), 1e-12)
