"""No default candidate takes a training row into the model file. All data are simulated."""

import io
import zipfile

import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression
from support import study

import unfool
from unfool import archive
from unfool.evaluation import defaults
from unfool.evaluation.simca import simca_study
from unfool.features.catalogue import feature_set
from unfool.fitting.estimator import Shape
from unfool.models.catalogue import named_search

RNG = np.random.default_rng(0)
TABLES = {"tall": RNG.lognormal(size=(60, 8)), "wide": RNG.lognormal(size=(24, 90))}
SERIES = RNG.standard_normal((24, 4, 64))


def holds_a_row(record, X):
    """Whether a line of any stored array is a row, give or take a shift and a factor, as it is or standardised."""
    X = X.reshape(-1, X.shape[-1])
    forms = np.vstack([(X - centre) / scale for centre in (0, X.mean(axis=0)) for scale in (1, X.std(axis=0))])
    with zipfile.ZipFile(io.BytesIO(archive.dumps("model", record))) as file:
        arrays = [np.load(file.open(name)) for name in file.namelist() if name.endswith(".npy")]
    for array in (one.astype(float) for one in arrays if one.dtype.kind == "f"):
        if np.isin(X, array).all(axis=1).any():  # in any order
            return True
        for axis in np.flatnonzero(np.array(array.shape) == X.shape[1]):
            lines = np.moveaxis(array, axis, -1).reshape(-1, X.shape[1])
            if (np.abs(unit(lines) @ unit(forms).T) > 1 - 1e-8).any():
                return True
    return False


def unit(lines):
    centred = lines - lines.mean(axis=1, keepdims=True)
    return centred / (np.linalg.norm(centred, axis=1, keepdims=True) + 1e-100)


def rules(name, X, outcome):
    """Under the first and the last of the settings that would be tried."""
    y = np.arange(len(X)) % 2 if outcome == "class" else np.sin(np.arange(len(X)))
    shape = Shape(len(X), X.shape[1], 2, len(X), "table", X.shape[2] if X.ndim == 3 else 0, outcome == "number")
    search = named_search(name, shape)
    return [search.estimator.set_params(**search.settings[end]).fit(X, y).rule_ for end in (0, -1)]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("outcome", ["class", "number"])
def test_no_default_model_of_a_table_holds_a_row(table, outcome):
    X = TABLES[table]
    for name in defaults.lineup(unfool.Dataset(X, np.arange(len(X)) % 2, subjects=None), outcome)["raw"]:
        assert not holds_a_row(rules(name, X, outcome), X), name
    assert all(holds_a_row(rules(name, X, outcome), X) for name in ("kernel-ridge", "knn"))


def test_naive_bayes_holds_no_row_where_the_columns_rank_the_rows_alike():
    X = np.exp(np.outer(RNG.standard_normal(50), [0.3, 0.5, 1, 2]))
    assert not holds_a_row(rules("naive-bayes", X, "class"), X)


def test_landmarks_do_not_span_wide_rows():
    support = rules("landmark-ridge", X := TABLES["wide"], "class")[0].support
    rows = (X - support.mean) * support.inverse_scale
    missed = rows - rows @ np.linalg.pinv(support.points, 1e-10) @ support.points
    assert np.linalg.norm(missed, axis=1).min() > 1e-3


def test_no_default_model_of_series_holds_one():
    for name, outcome in (("rocket", "class"), ("rocket", "number"), ("xdawn", "class")):
        assert not holds_a_row(rules(name, SERIES, outcome), SERIES), name
    assert holds_a_row(rules("dtw", SERIES, "class"), SERIES)
    data = unfool.Dataset(SERIES, np.arange(24) % 2, subjects=np.arange(24) // 4, rate=64)
    model = unfool.evaluate(data, "csp", "covariance:bands=broad", permutations=0, folds=2, repeats=1).model
    assert not holds_a_row(model.members, feature_set("covariance:bands=broad", "signal").measure(data))


@pytest.mark.parametrize("table", TABLES)
def test_simca_holds_no_row(table):
    X = TABLES[table]
    assert not holds_a_row(simca_study(unfool.Dataset(X, np.arange(len(X)) % 2, subjects=None)).model, X)


def test_no_lineup_names_a_model_that_keeps_rows():
    X, labels = RNG.standard_normal((4, 4, 1280)), [0, 1, 0, 1]
    studies = [
        unfool.Dataset(X, labels, subjects=None, kind=kind, rate=128) for kind in unfool.data.dataset.SIGNAL_KINDS
    ]
    studies += [unfool.Dataset(800 + X[:, 0], labels, subjects=None, kind=kind) for kind in ("rr", "spectra", "table")]
    for outcome in ("class", "number"):
        shape = Shape(100, 10, 2, 10, "table", 100, outcome == "number")
        lineups = [[*defaults.lineup(one, outcome).values(), defaults.series_models(one, outcome)] for one in studies]
        for name in {name for lineup in lineups for names in lineup for name in names}:
            assert not getattr(named_search(name, shape).estimator, "keeps_rows", False), name


def test_default_personal_models_hold_no_row():
    data = study(3, 2, rows=12)
    X = data.X.copy()
    X[5] = X.max(axis=0) + RNG.random(6)  # One row is the greatest in every column.
    result = unfool.evaluate(data.changed(X=X), new=np.arange(72) % 3, personal=True, permutations=0)
    assert not holds_a_row(result.model, X) and "training rows" not in str(result)


@pytest.mark.parametrize(
    ("model", "said"),
    [("knn", "holds"), ("svm", "holds"), (unfool.models.KernelRidge(), "holds"), (LogisticRegression(), "may hold")],
)
def test_the_verdict_says_when_a_named_model_holds_rows(model, said):
    result = unfool.evaluate(study(4, 2), {"mine": model}, permutations=0, folds=2, repeats=1)
    assert f"The model file {said} training rows" in str(result)
