"""A number as the label, from the file to the saved model."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.cross_decomposition import PLSRegression
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import mean_absolute_error, r2_score, root_mean_squared_error
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.svm import SVR
from support import run, study, validated

import unfool
from unfool.audit import score_predictions
from unfool.evaluation.design import Design
from unfool.evaluation.questions import Question
from unfool.models import PLSRegressor
from unfool.models.catalogue import MODELS, SERIES_MODELS
from unfool.storage.model_file import dumps


def measured(n_subjects=20, rows=4, effect=1.0, within=1.0, uneven=False, seed=0):
    """Simulated, with subjects that differ in the label and apart from it."""
    rng = np.random.default_rng(seed)
    subject = np.repeat(np.arange(n_subjects), rng.integers(1, 2 * rows, n_subjects) if uneven else rows)
    z = rng.standard_normal(n_subjects)[subject] + within * rng.standard_normal(len(subject))
    X = effect * z[:, None] + rng.standard_normal((n_subjects, 5))[subject] + rng.standard_normal((len(z), 5)) / 2
    return unfool.Dataset(X, (50 + 10 * z).round(6), subjects=subject)


def written(data, path, **options):
    table = pd.DataFrame(data.X, columns=data.columns).assign(subject=data.subjects, label=data.labels)
    table.to_csv(path, index=False, **options)
    return path


def evaluate(data, models="ridge", **options):
    return unfool.evaluate(data, models, **{"permutations": 0, "repeats": 1} | options)


@pytest.mark.parametrize(
    ("labels", "name", "outcome"),
    [
        (np.arange(200) % 45 + 20, "y", "number"),
        (np.arange(200) % 50 + 1, "y", "class"),
        (np.arange(200) % 17 + 1, "age", "number"),
        (np.arange(200) % 20 + 101, "gesture code", "class"),
        (np.arange(200) % 4 * 2.5, "dose", "class"),
        (np.arange(200) * 7 % 200, "y", "number"),
        (np.random.default_rng(0).binomial(14, 0.5, 5000) % 13, "y", "number"),
        (np.linspace(0, 1, 200), "class", "number"),
    ],
)
def test_what_a_label_is_follows_from_its_values(labels, name, outcome):
    pd.DataFrame({name: labels, "x": np.sin(np.arange(len(labels)))}).to_csv("t.csv", index=False)
    assert unfool.read("t.csv", label=name, independent=True).outcome == outcome
    for said in ("class", "number"):
        assert unfool.read("t.csv", label=name, independent=True, outcome=said).outcome == said


def test_decimal_commas_are_read_and_a_slip_is_named():
    data = measured()
    assert unfool.read(written(data, "t.csv", sep=";", decimal=",")).labels == pytest.approx(data.labels)
    slipped = data.changed(labels=np.where(np.arange(80) == 6, "n.d.", data.labels.astype(str)))
    with pytest.raises(unfool.InputError, match=r"t.csv, line 8 .* 'n.d.'.* --outcome class"):
        unfool.read(written(slipped, "t.csv"))


def test_the_figures_are_scikit_learns_with_subjects_weighted_equally():
    result = evaluate(measured(uneven=True))
    table = result.predictions
    pair, weights = (table["label"], table["prediction"]), 1 / table.groupby("subject")["label"].transform("size")
    assert (result.metric, result.chance) == ("r2", 0)
    for ours, theirs in (
        (result.score, r2_score),
        (result.rmse, root_mean_squared_error),
        (result.mae, mean_absolute_error),
    ):
        assert ours == pytest.approx(theirs(*pair, sample_weight=weights))
    assert result.bias == pytest.approx(np.average(pair[1] - pair[0], weights=weights))
    means, found = table.groupby("subject")[["label", "prediction"]].mean(), result.agreement
    assert found.r2_between == pytest.approx(r2_score(means["label"], means["prediction"]))
    assert found.between_share * found.r2_between + (1 - found.between_share) * found.r2_within == pytest.approx(
        result.score
    )
    again = score_predictions(table)
    assert (again.score, *again.interval, again.rmse) == pytest.approx((result.score, *result.interval, result.rmse))


@pytest.mark.parametrize(("ours", "theirs"), [(PLSRegressor(3), PLSRegression(3)), (SVR(), SVR())], ids=["pls", "svr"])
def test_the_engine_equals_refitting(ours, theirs):
    result = validated(data := measured(), {"model": ours})
    assert result.predicted == pytest.approx(
        cross_val_predict(theirs, data.X, data.labels, cv=PredefinedSplit(result.fold))
    )


def test_a_held_out_subjects_labels_do_not_touch_its_predictions_and_units_change_no_score():
    data, folds = measured(), np.repeat(np.arange(20) % 5, 4)
    first, moved, scaled = (
        validated(data.changed(labels=labels), "auto", folds=folds)
        for labels in (data.labels, data.labels + 500 * (folds == 2), 1e9 + 1e3 * data.labels)
    )
    assert moved.predicted[folds == 2] == pytest.approx(first.predicted[folds == 2])
    assert scaled.score == pytest.approx(first.score, abs=0.01)


@pytest.mark.parametrize("name", MODELS["number"])
def test_every_model_learns_and_survives_saving(name, tmp_path):
    data = measured(16, 2, effect=2)
    if name in SERIES_MODELS:
        X = np.sin(data.labels[:, None] / 6 * np.linspace(0, 2, 40)) + data.X[:, :1] / 50
        data = unfool.Dataset(X, data.labels, subjects=data.subjects, kind="signal")
    result = evaluate(data, name, folds=2)
    assert result.score > 0.2 or name == "constant"
    (tmp_path / "m.unfool").write_bytes(dumps(result.model))
    pd.testing.assert_frame_equal(unfool.load(tmp_path / "m.unfool").table(data.X), result.model.table(data.X))


def test_the_wrong_kind_of_model_or_metric_is_refused():
    for data, models, kind in (
        (measured(), "lda", "classifier"),
        (measured(), {"mine": LogisticRegression()}, "classifier"),
        (study(), "pls", "regressor"),
        (study(), {"mine": SVR()}, "regressor"),
    ):
        with pytest.raises(unfool.InputError, match=f"is a {kind}.* --outcome"):
            evaluate(data, models)
    with pytest.raises(unfool.InputError, match="no metric 'auc' for a number"):
        evaluate(measured(), metric="auc")


@given(st.integers(0, 999), st.sampled_from([0.0, 1.0]))
def test_permutations_move_whole_series_and_keep_one_value_a_subject(seed, within):
    data = measured(8, 3, within=within, seed=seed)
    question = Question.of(data, Design.of_data(data))
    drawn = question.relabelling.draw(20, np.random.default_rng(seed))[:, question.design.lot].reshape(21, 8, 3)
    series = sorted(map(sorted, data.labels.reshape(8, 3).tolist()))
    assert drawn[0].ravel() == pytest.approx(data.labels)
    assert all(sorted(map(sorted, one.tolist())) == series for one in drawn)
    assert len({one.tobytes() for one in drawn}) > 15


def test_an_effect_is_found_where_every_subject_has_the_same_series():
    data = measured(10, 6)
    doses = np.tile([0.5, 1, 2, 4, 8, 16], 10)
    result = evaluate(
        unfool.Dataset(data.X + doses[:, None], doses, subjects=data.subjects), outcome="number", permutations=99
    )
    assert result.conclusion.kind == "better"


def test_cages_sites_and_a_restated_label_do_not_pass_for_an_effect():
    rng, cage = np.random.default_rng(0), np.repeat(np.arange(14), 5)
    X, y = (rng.standard_normal((14, n))[cage] * 2 + rng.standard_normal((70, n)) / 2 for n in (12, 1))

    def verdict(X, y, **meta):
        return evaluate(
            unfool.Dataset(X, y.ravel(), subjects=np.arange(70), meta=meta or None), "ridge,knn", permutations=39
        )

    caged = verdict(X, y, dam=[f"D{n}" for n in cage])
    assert caged.question.grouped_by == ("dam",) and caged.conclusion.kind != "better"
    site = np.arange(70) % 2
    noise = rng.standard_normal((70, 13)) + 4 * site[:, None]
    assert verdict(noise[:, 1:], noise[:, 0], hospital=np.where(site, "A", "B")).conclusion.kind == "explained"
    restated = verdict(np.column_stack([noise[:, 1:] - 4 * site[:, None], 2 * y + 1]), y)
    assert any("'x13' alone scores 1.00" in finding.message for finding in restated.findings)


def test_a_file_sorted_by_the_label_raises_no_alarm():
    data = measured(60, 1, effect=2)
    assert evaluate(data.take(np.argsort(data.labels)), permutations=39).conclusion.kind == "better"


def test_the_commands_take_a_number(tmp_path):
    path, out = written(measured(30), tmp_path / "study.csv"), tmp_path / "out"
    assert "a number, from" in run("inspect", path, "--out", tmp_path / "look")
    run("lock", path, "--out", out)
    said = run("evaluate", path, "--models", "pls", "--repeats", 2, "--out", out)
    assert all(words in said for words in ("(R²)", "is a number", "RMSE", "between subjects", "Better than chance"))
    record, page = json.loads((out / "results.json").read_text()), (out / "report.html").read_text()
    assert (record["metric"], record["n_subjects"]) == ("r2", 24) and record["mae"] < record["rmse"]
    assert all(title in page for title in ("Predicted against", "Residuals", "Bland-Altman", "RMSECV", "VIP of"))
    assert "Lockbox test 1" in run("test", "--out", out)
    assert "RMSE" in run("audit", out / "predictions.csv", "--out", tmp_path / "audit")
    run("predict", out, written(measured(600, 1, seed=1), tmp_path / "new.csv"), "--out", "p.csv")
    table = pd.read_csv("p.csv")
    assert 0.8 < table["label"].between(table["low"], table["high"]).mean() < 0.97


def test_windows_are_averaged_per_recording_with_their_own_interval():
    rng = np.random.default_rng(0)
    sizes = rng.uniform(1, 3, 24)
    data = unfool.Dataset(
        [size * rng.standard_normal(160) for size in sizes], sizes, subjects=np.arange(24) // 2, rate=20, kind="signal"
    )
    result = evaluate(data.windows(1), features="summary")
    table = result.model.table(data)
    assert len(table) == 24 and result.at("recording").rmse < result.rmse
    assert (table["high"] - table["prediction"]).to_numpy() == pytest.approx(result.model.margins["recording"])


def test_a_random_split_of_the_patients_voices_claims_much_and_new_patients_give_nothing(public_data):
    path = public_data / "parkinsons_updrs/parkinsons_updrs.tsv"
    data = unfool.read(path, label="total_UPDRS", subject="subject#", ignore="motor_UPDRS")
    scores = evaluate(data.take(np.arange(0, len(data), 4)), "ridge,forest", folds=5).ladder.set_index("rung")["score"]
    assert scores["rows"] > 0.6 and scores["honest"] < 0.1
