"""Every way in gets the same features, scaling and chance, and a result is only data."""

import gc

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from support import run, study

import unfool
from unfool.core.sampling import assign_folds
from unfool.evaluation import cross_validate
from unfool.features import MSC, SNV, extract
from unfool.features.pipeline import FeatureMatrix
from unfool.fitting.fold_data import FoldData
from unfool.models import PLSLDA


@pytest.fixture(scope="module")
def spectra():
    """Simulated, with scatter that hides a small peak."""
    rng, axis, labels = np.random.default_rng(0), np.linspace(0, 1, 30), np.arange(60) % 2
    clean = np.sin(5 * axis) + 0.1 * labels[:, None] * np.exp(-200 * (axis - 0.5) ** 2)
    X = (clean + rng.normal(0, 0.03 + 0.1 * axis**4, clean.shape)) * rng.lognormal(0, 0.5, (60, 1))
    X += rng.normal(size=(60, 1))
    return unfool.Dataset(X, labels, subjects=np.arange(60) // 4, kind="spectra", columns=range(1000, 1030))


def plain_msc(X):
    slopes, offsets = np.polyfit(X.mean(axis=0), X.T, 1)
    return (X - offsets[:, None]) / slopes[:, None]


@pytest.mark.parametrize(
    ("features", "step", "scale"), [("msc", MSC, False), ("snv", SNV, False), ("msc:scale=1", MSC, True)]
)
def test_the_error_curve_equals_a_pipeline_refitted_in_each_fold(spectra, features, step, scale):
    fold = spectra.subjects % 3
    curve = unfool.error_curve(PLSLDA(4), spectra, fold, features)
    for n, error in zip(curve.n_components.tolist(), curve.test_error, strict=True):
        pipeline = make_pipeline(step(), PLSLDA(n, scale=scale))
        predicted = cross_val_predict(pipeline, spectra.X, spectra.labels, cv=PredefinedSplit(fold))
        assert error == pytest.approx(np.mean(predicted != spectra.labels))


def test_the_error_curve_ignores_no_named_features(spectra):
    with pytest.raises(unfool.InputError, match="2 are named"):
        unfool.error_curve(PLSLDA(4), spectra, features="raw,snv")


def test_extracted_features_have_had_their_fitted_step(spectra):
    table = extract(spectra, "msc")
    np.testing.assert_allclose(table.X, plain_msc(spectra.X))
    np.testing.assert_allclose(MSC()(spectra), table.X)
    assert "fitted to all 60 rows" in table.notes[-1]


def test_the_command_writes_every_named_feature_set(spectra):
    table = pd.DataFrame(spectra.X, columns=spectra.columns).assign(subject=spectra.subjects, label=spectra.labels)
    table.to_csv("in.csv", index=False)
    run("features", "in.csv", "--features", "raw,snv,msc", "--out", "out.csv")
    written = pd.read_csv("out.csv")
    assert list(written.columns[3::30]) == ["1000 (raw)", "1000 (snv)", "1000 (msc)"]
    expected = [spectra.X, SNV().fit_transform(spectra.X), plain_msc(spectra.X)]
    np.testing.assert_allclose(written.iloc[:, 3:], np.hstack(expected), atol=1e-9)


@pytest.mark.parametrize("n_present", [1, 2, 3])
def test_the_constant_model_scores_chance_whichever_classes_a_test_set_has(n_present):
    data = study(12)
    train, test = data.take(data.subjects < "S08"), data.take(data.subjects >= "S08")
    result = unfool.evaluate(train, "constant", permutations=0, test=test.take(test.labels < f"class {n_present}"))
    assert result.test.score == result.test.chance == pytest.approx(1 / n_present)
    assert f"chance is {1 / n_present:.2f}; accuracy" in str(result)


def test_a_result_holds_no_features_and_nothing_fits_after_it(spectra, monkeypatch, tmp_path):
    def n_matrices():
        gc.collect()
        return sum(isinstance(one, FeatureMatrix) for one in gc.get_objects())

    before = n_matrices()
    result = unfool.evaluate(spectra, "pls-lda,subset,forest", "msc,raw", permutations=0, folds=3, repeats=2)
    assert n_matrices() <= before
    monkeypatch.setattr(FoldData, "__init__", lambda *_: pytest.fail("a model was fitted"))
    result.save(tmp_path)
    page = (tmp_path / "report.html").read_text()
    assert all(title in page for title in ("What matters", "More data", "VIP of", "Features chosen", "Components"))


def test_batches_of_labellings_change_nothing(monkeypatch):
    whole = unfool.evaluate(study(12, effect=0.5), "lda,knn", permutations=19)
    monkeypatch.setattr(cross_validate, "_BATCH_VALUES", 1000)
    batched = unfool.evaluate(study(12, effect=0.5), "lda,knn", permutations=19)
    assert batched.permutation.null == pytest.approx(whole.permutation.null)


@given(st.integers(0, 999), st.integers(2, 40), st.integers(2, 12))
def test_folds_keep_units_whole_and_spread_each_stratum(seed, n_units, n_folds):
    rng = np.random.default_rng(seed)
    unit = rng.integers(0, n_units, 100)
    stratum = rng.integers(0, 3, n_units)[unit]
    table = pd.DataFrame({"unit": unit, "stratum": stratum, "fold": assign_folds(unit, n_folds, stratum, rng)})
    units = table.drop_duplicates()
    assert units["unit"].is_unique
    for _, folds in units.groupby("stratum")["fold"]:
        assert np.ptp(np.bincount(folds, minlength=n_folds)) <= 1
