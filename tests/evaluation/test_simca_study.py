import json

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from sklearn.datasets import load_wine
from support import assert_close, reference, run, study

import unfool
from unfool.core.simca.limits import LIMITS
from unfool.data.dataset import Measurements
from unfool.evaluation.simca.study import simca_study
from unfool.models import SIMCA
from unfool.report.sections.spectra import sections
from unfool.report.simca import render, verdict


def spectra(n_subjects=8, seed=0):
    """Simulated spectra of two classes on a falling axis, with scatter. They differ in a band at 6000."""
    rng, axis = np.random.default_rng(seed), np.linspace(9000, 4000, 60)
    subjects = np.repeat(np.arange(2 * n_subjects), 3)
    bands = np.exp(-(((axis - np.array([[8000], [5000], [6000]])) / [[900], [600], [120]]) ** 2))
    amounts = np.column_stack([1 + 0.05 * rng.standard_normal((2 * n_subjects, 2))[subjects], 0.2 * (subjects % 2)])
    X = amounts @ bands * rng.uniform(0.8, 1.2, (len(subjects), 1)) + 0.003 * rng.standard_normal((len(subjects), 60))
    names = [f"lot {seed}-{subject}" for subject in subjects]
    return unfool.Dataset(
        X, np.array(["real", "fake"])[subjects % 2], subjects=names, kind="spectra", columns=axis.round()
    )


def write(path, data, **columns):
    pd.concat([pd.DataFrame(columns), pd.DataFrame(data.X, columns=data.columns)], axis=1).to_csv(path, index=False)
    return path


def test_model_distances_and_powers_match_mdatools():
    X, y = load_wine(return_X_y=True)
    train, theirs = np.arange(len(X)) % 10 > 0, reference("simca")["version_0_9_6"]
    data = unfool.Dataset(X[train], y[train], subjects=None)
    ours = simca_study(data, model=SIMCA([2, 3, 4], limits="ddmoments")).contrasts
    assert_close(ours.model_distance, theirs["model_distance"], 1e-9)
    assert_close(ours.discrimination_power, theirs["discrimination_power"], 1e-9)
    assert_close(ours.modelling_power, [by_count[-1] for by_count in theirs["modelling_power"]], 1e-9)


def test_a_row_is_judged_by_a_calibration_that_never_saw_its_subject():
    data = spectra()
    found = simca_study(data, features="msc").calibration
    fold = np.isin(data.subjects, ["lot 0-0", "lot 0-1"])  # The first subject of each class.
    refitted = simca_study(data.take(~fold), data.take(fold), features="msc").new[0]
    assert_close(
        found.verdicts.reduced_distance[fold][found.members[fold]],
        refitted.verdicts.reduced_distance[refitted.members],
        1e-9,
    )


def test_errors_are_counted_from_membership():
    found = simca_study(study(8, effect=0.9), study(6, effect=0.9), SIMCA(2, alpha=0.2))
    batch, errors = found.new[0], found.errors.query("set == 'new'")
    accepts, own = found.model.accepts(batch.X), batch.labels[:, None] == found.classes
    assert errors.type_1.tolist() == [np.mean(~accepts[own[:, k], k]) for k in range(3)]
    assert errors.type_2.tolist() == [np.mean(accepts[~own[:, k], k]) for k in range(3)]
    assert np.ravel(batch.error_rates([0.2])) == pytest.approx([np.mean(~accepts[own]), np.mean(accepts[~own])])
    assert found.classification(batch)["several"].sum() == np.sum(accepts.sum(axis=1) > 1) > 0
    assert any("shares 'S00'" in line for line in found.warnings)


def test_the_band_that_was_added_puts_a_fake_outside():
    data, new = spectra(), spectra(seed=1)
    found = simca_study(data.take(data.labels == "real"), new)
    table = found.membership(found.new[0])
    assert set(table.prediction[new.labels == "fake"]) == {"none"}
    for reason in table.outside_by[new.labels == "fake"]:
        high, _, low = reason.split()[:3]
        assert float(low) - 100 < 6000 < float(high) + 100
    assert found.contributions(found.new[0], 3).sum() == pytest.approx(table.distance_real[3])


def test_gaps_are_allowed_until_they_would_hide_a_non_member():
    data = study(n_features=8, effect=4)
    data.X[0, 0] = np.nan
    model, row = simca_study(data).model, data.X[[5]].copy()
    row[0, :2] = np.nan
    assert model.predict(row).tolist() == ["class 1"]
    row[0, :5] = np.nan
    with pytest.warns(UserWarning, match="62% of the values are missing"):
        assert model.predict(np.vstack([row, data.X[5]])).tolist() == [None, "class 1"]


def test_few_subjects_and_no_non_members_are_warned_of():
    data = study(1, 1, rows=12)
    text = " ".join(verdict(simca_study(data, Measurements(data.X))))
    assert "from one subject" in text
    assert "new shares 12 rows" in text
    assert "No row is known to be a non-member" in text


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(("limits", "n_features", "count"), [("held-out", 1, None), ("wold", 3, 1), ("jm", 2, 0)])
def test_the_smallest_studies_have_a_report(limits, n_features, count):
    data = study(3, 1, rows=1, n_features=n_features).changed(labels=np.array(["<b>$x$"] * 3))
    page = render(simca_study(data, Measurements(data.X + 9), SIMCA(count, limits=limits)))
    assert "&lt;b&gt;" in page
    assert "<b>$" not in page


@pytest.mark.parametrize("limits", LIMITS)
def test_the_lines_of_the_plots_are_the_boundaries(limits):
    found = simca_study(study(8, 2), study(20, 2), SIMCA(2, limits=limits))
    accepted = found.new[0].verdicts.accepted[np.argsort(found.new[0].own, kind="stable")]

    def new_points(ax):
        return np.vstack([line.get_xydata() for line in ax.lines if line.get_marker() == "D"])

    assert np.array_equal(new_points(unfool.plots.coomans(found, Figure().add_subplot())) <= 1, accepted)
    ax = unfool.plots.distance_leverage(found, Figure().add_subplot(), of="class 1")
    (x, y), edge = new_points(ax).T, ax.lines[-2].get_xydata()
    assert np.array_equal(y**2 <= np.interp(x, edge[:, 0], edge[:, 1] ** 2, right=0), accepted[:, 1])


def test_the_wine_demo_writes_a_model_that_predict_applies(tmp_path):
    assert "166 wines to calibrate and 12 to test" in run("demo", "wine", "--out", tmp_path)
    run("predict", tmp_path / "model.unfool", tmp_path / "wine" / "test.csv", "--out", tmp_path / "again.csv")
    table, again = pd.read_csv(tmp_path / "membership.csv"), pd.read_csv(tmp_path / "again.csv")
    again = again.drop(columns=["unusual", "reason"])
    pd.testing.assert_frame_equal(table[again.columns], again)
    assert np.sum(table.nearest == table.label) >= 11
    page = (tmp_path / "report.html").read_text()
    assert all(words in page for words in ("Coomans", "Leverage", "Discrimination power", "Loadings of Barolo"))


def test_one_unlabelled_class_and_unlabelled_new_rows(tmp_path):
    data, new = spectra(), spectra(seed=1)
    real = data.take(data.labels == "real")
    train, unknown = (
        write(tmp_path / "a.csv", real, lot=real.subjects),
        write(tmp_path / "b.csv", new.select(new.columns[::-1])),
    )
    options = ["--subject", "lot", "--features", "msc", "--components", "target=1", "--exclude", "lot 0-0"]
    assert "taken as one class" in run("simca", train, unknown, *options, "--out", tmp_path / "out")
    table = pd.read_csv(tmp_path / "out" / "membership.csv")
    assert not table.in_target[new.labels == "fake"].any()
    assert table.in_target[new.labels == "real"].mean() > 0.7
    assert len(pd.read_csv(tmp_path / "out" / "calibration.csv")) == len(real) - 3
    assert unfool.load(tmp_path / "out" / "model.unfool").predict(new.X).tolist() == table.prediction.tolist()


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ([], "--independent"),
        (["--independent", "--components", "two"], "one per class"),
        (["--independent", "--components", "other=2"], "the classes are"),
        (["--independent", "--leverage", "3"], "Use wold"),
        (["--independent", "--exclude", "nobody"], "No row or subject"),
        (["--independent", "--exclude", "1,2,3,4"], "needs 3 or more"),
    ],
)
def test_bad_usage_is_explained_and_writes_nothing(tmp_path, options, words):
    data = study(1, 2, rows=5)
    path = write(tmp_path / "a.csv", data, label=data.labels)
    assert words in run("simca", path, *options, "--out", tmp_path / "out", status=2)
    assert not (tmp_path / "out").exists()


def test_an_input_is_never_overwritten(tmp_path):
    data = study(1, 2, rows=5)
    path = write(tmp_path / "calibration.csv", data, label=data.labels)
    assert "would be lost" in run("simca", path, "--independent", "--out", tmp_path, status=2)


def test_the_report_of_spectra_shows_vip_where_the_classes_differ():
    result = unfool.evaluate(spectra(), "pls-da", "msc", permutations=0, n_jobs=1, folds=4)
    for plot in (unfool.plots.vip, unfool.plots.coefficients):
        ax = plot(result, Figure().add_subplot())
        x, y = max((line.get_xydata() for line in ax.lines), key=len).T
        assert abs(x[np.abs(y).argmax()] - 6000) < 100
        assert ax.xaxis_inverted()
    assert "VIP of pls-da on msc" in str([block.caption for block in next(sections(result)).blocks[2:]])


@pytest.mark.parametrize("limits", ["ddrobust", "held-out"])
def test_the_published_oregano_outliers(public_data, tmp_path, limits):
    files = [public_data / "oregano" / f"{name}.csv" for name in ("Target_Train", "Target_Test", "NonTarget_Non_Or")]
    options = ["--label", "Class", "--independent", "--components", 3, "--limits", limits, "--exclude-outliers"]
    run("simca", *files, *options, "--out", tmp_path)
    found = json.loads((tmp_path / "simca.json").read_text())
    assert found["excluded"] == ["Drg12", "Drg13"]
    assert [(line["rejected"], line["accepted"]) for line in found["errors"][1:]] == [(1, 0), (0, 0)]
