"""Baselines, cosmic rays, EMSC, normalisation, and chains of them. All spectra are simulated."""

import pickle

import numpy as np
import pandas as pd
import pytest
from pybaselines import Baseline
from sklearn.base import clone
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import check_estimator
from support import assert_close

import unfool
from unfool.audit.wording import methods_paragraph
from unfool.data.dataset import Measurements
from unfool.evaluation.defaults import lineup
from unfool.features import EMSC, MSC, SNV, AirPLS, AsLS, Chain, Despike, Normalise, Range, SavitzkyGolay
from unfool.features.catalogue import describe, feature_set
from unfool.plots.variables import with_gaps
from unfool.storage.model_file import dumps

RAMAN = unfool.simulate.raman_study(8, 2, spikes=1).select([str(shift) for shift in range(600, 900, 2)])
X, AXIS = RAMAN.X, np.arange(600.0, 900, 2)
FRAME = pd.DataFrame(X, columns=AXIS)


def along(values, axis):
    return Measurements(values, kind="spectra", columns=axis)


def whittaker(y, weights, lam):
    D = np.diff(np.eye(len(y)), 2, axis=0)
    return np.linalg.solve(np.diag(weights) + lam * D.T @ D, weights * y)


def test_baselines_match_pybaselines_and_the_papers():
    y = X[0]
    assert_close(AsLS(1e4, 0.05).fit_transform(X)[0], y - Baseline().asls(y, 1e4, 0.05)[0], 1e-12)
    assert_close(AirPLS(1e4).fit_transform(X)[0], y - Baseline().airpls(y, 1e4)[0], 1e-12)
    weights = np.ones(len(y))
    for _ in range(30):
        weights = np.where(y > (baseline := whittaker(y, weights, 1e4)), 0.05, 0.95)
    assert_close(AsLS(1e4, 0.05).fit_transform(X)[0], y - baseline, 1e-8)
    weights = np.ones(len(y))
    for t in range(1, 50):
        below = np.maximum((baseline := whittaker(y, weights, 1e4)) - y, 0)
        if below.sum() < 1e-3 * np.abs(y).sum():
            break
        weights = (below > 0) * np.exp(t * below / below.sum())
    assert_close(AirPLS(1e4).fit_transform(X)[0], y - baseline, 1e-8)


@pytest.mark.parametrize("correction", [AsLS(), AirPLS()], ids=describe)
@pytest.mark.parametrize("n", [500, 8000])
def test_the_default_stiffness_suits_any_resolution(correction, n):
    x = np.linspace(0, 1, n)
    bands = sum(np.exp(-(((x - at) / 0.008) ** 2)) for at in (0.2, 0.5, 0.56))
    glow = 3 * np.exp(-((x - 0.3) ** 2)) + np.random.default_rng(0).normal(0, 0.003, n)
    assert np.abs(correction.fit_transform([bands + glow])[0] - bands).max() < 0.08


@pytest.mark.parametrize("correction", [AsLS(1e4), Despike()], ids=describe)
def test_each_range_is_corrected_by_itself(correction):
    apart = np.hstack([correction.fit_transform(half) for half in np.hsplit(X, 2)])
    assert_close(correction(along(X, AXIS + 1000 * (AXIS >= 750))), apart, 1e-12)


@pytest.mark.parametrize("width", [1, 2, 3])
def test_cosmic_rays_go_wherever_they_strike(width):
    rng = np.random.default_rng(width)
    clean = rng.normal(size=(100, 99 + width)) + 50 * np.sin(np.arange(99 + width) / 30)
    struck = clean.copy()
    for at in range(1, 99):
        struck[at, at : at + width] += rng.uniform(100, 500, width)
    struck[[0, -1], [0, -1]] += 100
    despiked = Despike().fit_transform(struck)
    assert np.abs(despiked - clean).max() < 6
    assert np.mean((despiked != clean)[struck == clean]) < 0.005


@pytest.mark.parametrize("height", [10, 100, 1e4])
def test_narrow_bands_steps_and_counts_stay(height):
    rng = np.random.default_rng(0)
    u = (np.arange(100) - 50 - rng.random((100, 1))) / 1.5  # Three points wide at half the height.
    shapes = height * np.vstack([2 ** -(u**2), 1 / (1 + u**2), u > 0, np.exp(-np.arange(100) / 3)])
    rows = np.vstack([shapes + rng.normal(size=shapes.shape), rng.poisson(0.1, (20, 100))])
    assert np.mean((Despike().fit_transform(rows) != rows).any(axis=1)) < 0.005


def test_despiking_leaves_public_spectra_alone(public_data):
    data = unfool.read(public_data / "porkfat/porkfat.csv", label="IV", subject="pig")
    np.testing.assert_array_equal(Despike()(data), data.X)


def test_emsc_matches_its_regression_on_an_uneven_axis():
    axis = np.sort(np.random.default_rng(0).uniform(-1, 1, X.shape[1]))
    terms = np.column_stack([X[:9].mean(axis=0), np.vander(axis, 4)])
    weights = np.linalg.lstsq(terms, X[9:].T)[0]
    fitted = EMSC(3).fit(pd.DataFrame(X[:9], columns=axis))
    assert_close(fitted.transform(X[9:]), ((X[9:].T - terms[:, 1:] @ weights[1:]) / weights[0]).T, 1e-10)
    assert_close(EMSC(0).fit_transform(X), MSC().fit_transform(X), 1e-12)


def test_normalisations_give_size_one():
    falling = along(np.array([[1.0, 3, -4, 2]]), [14, 12, 11, 10])
    sizes = {"norm": 30**0.5, "norm:by=max": 4, "norm:by=area": 4 + 3.5 + 3, "norm:by=max:band=12-20": 3}
    for spec, size in (sizes | {"norm:band=11-12": 5}).items():
        assert_close(feature_set(spec, "spectra")(falling), falling.X / size, 1e-12)


@pytest.mark.parametrize("seed", range(12))
def test_a_chain_in_any_order_is_its_steps_in_turn(seed):
    steps = [Despike(), AsLS(), AirPLS(), EMSC(), MSC(), SNV(), SavitzkyGolay(), Normalise("area", "700-760")]
    steps = list(np.random.default_rng(seed).permutation([*steps, Range("620-800+840-880"), Range("640-890")])[:5])
    chain = feature_set("/".join(map(describe, steps)), "spectra")
    assert chain == Chain(tuple(steps)) and feature_set(describe(chain), "spectra") == chain
    ours = clone(chain).set_output(transform="pandas").fit(FRAME[:6]).transform(FRAME[6:9])
    theirs = make_pipeline(*steps).set_output(transform="pandas").fit(FRAME[:6]).transform(FRAME[6:9])
    pd.testing.assert_frame_equal(ours, theirs)
    assert [*map(float, chain.names(RAMAN))] == [*map(float, ours.columns)]


@pytest.mark.parametrize("correction", [AsLS(), AirPLS(), Despike(), EMSC(), Normalise("area")], ids=describe)
def test_odd_rows_give_no_error(correction):
    rows = np.vstack([X[:2], np.zeros(150), np.full(150, 7.0), AXIS, np.full(150, np.nan)])
    rows[0, 5] = np.nan
    corrected = pickle.loads(pickle.dumps(clone(correction).fit(rows))).transform(rows)
    assert np.isfinite(corrected[:-1]).all() and np.isnan(corrected[-1]).all()


def test_scikit_learn_contract():
    check_estimator(Chain((Despike(), EMSC(), Normalise())), on_skip=None)


def test_only_what_follows_a_fit_is_done_in_the_fold_and_all_is_saved(tmp_path, monkeypatch):
    calls, correct = [], Despike.correct
    monkeypatch.setattr(Despike, "correct", lambda self, X, axis: calls.append(len(X)) or correct(self, X, axis))
    spec = "despike/emsc/range:keep=620-800/savgol/msc/norm:band=700-760"
    result = unfool.evaluate(RAMAN, "pls-lda", spec, permutations=0, n_jobs=1, folds=2, repeats=1)
    assert calls == [len(X)]
    twin = feature_set(spec, "spectra").fit(FRAME[result.fold != 0])
    in_fold = result.fold_model(0).members[0].rule.transform
    assert_close(in_fold(Despike()(RAMAN)), twin.transform(FRAME), 1e-12)
    (tmp_path / "model").write_bytes(dumps(result.model))
    assert_close(unfool.load(tmp_path / "model").predict_proba(X), result.model.predict_proba(X), 1e-12)
    assert "norm is normalisation (by the Euclidean length within 700-760)" in methods_paragraph(result)


def test_a_plus_in_a_number_is_no_join():
    assert feature_set("asls:lam=1e+3", "spectra") == AsLS(1000)
    assert feature_set("asls:lam=1E+3+savgol:window=1.1e+1", "spectra").parts == (AsLS(1000), SavitzkyGolay(window=11))


@pytest.mark.parametrize(
    ("spec", "message"),
    [
        ("asls:p=2", "between 0 and 1"),
        ("airpls:lam=nan", "such as 1e6"),
        ("despike:width=0", "width from 1"),
        ("despike:width=inf", "not understood"),
        ("emsc:degree=-1", "degree of 0"),
        ("norm:by=sum", "Choose from 'vector'"),
        ("norm:band=1-2", "no point"),
        ("range", "keep=LO-HI"),
        ("snv/hrv", "can be chained"),
        ("snv>msc", "with a slash"),
        ("snv/msc+snv", "cannot be joined"),
    ],
)
def test_mistakes_are_explained(spec, message):
    with pytest.raises(unfool.InputError, match=message):
        unfool.features.extract(RAMAN, spec)


def test_a_band_is_never_taken_for_positions():
    with pytest.raises(unfool.InputError, match="not named by theirs"):
        Normalise(band="10-20").fit(X)


def test_the_default_prepares_raman_spectra_and_leaves_smooth_ones():
    def despikes(X):
        return any("despike" in spec for spec in lineup(along(X, ())))

    smooth = np.exp(-(np.linspace(-3, 3, 300) ** 2)) + np.random.default_rng(0).normal(0, 1e-4, (20, 300))
    assert despikes(unfool.simulate.raman_study(8, spikes=0).X) and not despikes(smooth)
    smooth[3, 100] += 1
    assert despikes(smooth) and not despikes(np.full((3, 300), np.nan))


def test_no_line_is_drawn_between_ranges():
    x, values = with_gaps(np.array([1, 2, 3, 50, 51]), np.arange(5.0))
    np.testing.assert_array_equal([x, values], [[1, 2, 3, np.nan, 50, 51], [0, 1, 2, np.nan, 3, 4]])
