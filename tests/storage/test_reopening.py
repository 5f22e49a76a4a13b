"""A saved run gives what the live one gave. All data here, and behind the fixtures, are simulated."""

import json
import shutil
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from pandas.testing import assert_frame_equal
from sklearn.naive_bayes import GaussianNB
from support import run, study

import unfool
from unfool import InputError, load_result, plots
from unfool.evaluation.tables import class_table, fold_settings, subject_table
from unfool.storage import record_file
from unfool.storage.export import from_csv, to_csv

RUNS = Path(__file__).parents[1] / "fixtures" / "runs"
NAMES = ["007", "7.5", "NA", "=1+1", "'=x", "b"]
FIGURES = "score interval chance p_value accuracy kappa rmse mae bias n_subjects n_rows n_repeats n_folds metric level"
FIGURES += " levels conclusion selected dropped seed"
TABLES = "predictions confusion by_subject by_model by_level ladder three_sets"
PLOTS = {
    "classes": "subject_scores class_outcomes confusion_matrix model_comparison permutation_null error_curve ladder "
    "learning_curve calibration roc_curve importance vip coefficients subset_frequency",
    "number": "subject_scores predicted_against_measured residuals bland_altman error_curve",
    "sites": "level_scores subject_scores",
    "later": "level_scores ladder",
    "signals": "three_sets mean_spectrum recording_quality",
}


@cache
def live(name):
    rng, options = np.random.default_rng(0), {"permutations": 0, "n_jobs": 1}
    subjects, labels = np.repeat(NAMES, 8), np.tile(["01", "=1+1"], 24)
    X = rng.normal(size=(48, 2)) + (labels == "01")[:, None]
    days = pd.to_datetime(np.tile(np.arange(8) // 2, 6), unit="D", utc=True)
    meta = pd.DataFrame({"site": np.repeat(["NA", "007", "=A"], 16), "day": days})
    data = unfool.Dataset(X, labels, subjects=subjects, meta=meta.assign(weight=rng.normal(size=48)))
    if name == "classes":
        test = unfool.Dataset(X[:8] + rng.normal(size=(8, 2)), labels[:8], subjects=np.repeat(["t1", "t2"], 4))
        return unfool.evaluate(
            data.changed(meta=meta[[]]), "pls-lda,subset", permutations=9, folds=3, repeats=2, test=test
        )
    if name == "number":
        data = unfool.Dataset(X, X[:, 0] + rng.normal(size=48), subjects=np.arange(48) // 4)
        return unfool.evaluate(data, "pls", folds=3, repeats=2, **options)
    if name == "signals":
        data = unfool.Dataset(rng.normal(size=(6, 2, 512)), np.arange(6) % 2, subjects=NAMES, kind="eeg", rate=64)
        return unfool.evaluate(data.windows(2), "lda", "bands", level="subject", repeats=1, **options)
    asked = {"new": "site", "metric": "auc"} if name == "sites" else {"later": "day", "personal": True}
    return unfool.evaluate(data, "lda", **asked, **options)


@pytest.fixture(scope="module")
def saved(tmp_path_factory):
    @cache
    def save(name):
        folder = tmp_path_factory.mktemp(name)
        with pytest.MonkeyPatch.context() as patch:  # The page takes longer than all the rest.
            patch.setattr("unfool.report.page.render", lambda result: "")
            return live(name).save(folder), folder

    return save


def answer(result, name):
    try:
        return getattr(result, name)
    except (InputError, AttributeError) as error:
        return type(error)


def assert_same(ours, theirs):
    np.testing.assert_equal(*({name: answer(one, name) for name in FIGURES.split()} for one in (ours, theirs)))
    for name in TABLES.split():
        if isinstance(table := answer(theirs, name), pd.DataFrame):
            assert_frame_equal(getattr(ours, name), table, check_exact=True)
        else:
            assert answer(ours, name) == table


def drawn(plot, result):
    ax = getattr(plots, plot)(result, Figure().add_subplot())
    shapes = [line.get_xydata() for line in ax.lines] + [patch.get_verts() for patch in ax.patches]
    shapes += [path.vertices for one in ax.collections for path in one.get_paths()]
    return shapes, [text.get_text() for text in ax.texts], ax.get_legend_handles_labels()[1], ax.axis()


@pytest.mark.parametrize("name", PLOTS)
def test_figures_tables_and_plots_are_those_of_the_live_result(saved, name):
    result, folder = saved(name)
    opened = load_result(folder)
    assert isinstance(opened, unfool.Result)
    assert str(opened) == str(result) and opened.notes == result.notes
    assert_same(opened, result)
    assert_frame_equal(*(one.findings_table.drop(columns="evidence") for one in (opened, result)))
    for level in {*result.levels, "recording"}:
        assert_same(opened.at(level), result.at(level))
    if result.test:
        assert_same(opened.test, result.test)
    for plot in PLOTS[name].split():
        np.testing.assert_equal(drawn(plot, opened), drawn(plot, result), err_msg=plot)


def test_the_model_and_the_deeper_tables(saved):
    result, folder = saved("classes")
    opened = load_result(folder / "results.json")
    assert_frame_equal(opened.model.table(result.data.X), result.model.table(result.data.X))
    for table in (class_table, fold_settings, subject_table):
        assert_frame_equal(table(opened), table(result))
    assert unfool.audit.compare_models(opened, "subset") == unfool.audit.compare_models(result, "subset")
    assert set(opened.by_subject.index) == set(NAMES)
    assert "<svg" in opened._repr_html_()


@pytest.mark.parametrize("name", PLOTS)
def test_the_record_holds_no_measurement(saved, name):
    result, folder = saved(name)
    secrets = [np.ravel(result.data.X), *(view.scores.ravel() for view in result.latent.values())]
    secrets += [one.raw[1] for one in result.signal.examples] if result.signal else []
    secrets += [result.data.meta["weight"]] if "weight" in result.data.meta else []
    with zipfile.ZipFile(folder / "record.unfool") as archive:
        content = b"".join(map(archive.read, archive.namelist()))
    values = np.concatenate([one[:200] for one in secrets])
    assert result.held_out[0, -1, 0].tobytes() in content
    assert not [value for value in values if value.tobytes() in content or repr(float(value)).encode() in content]


@pytest.mark.parametrize(
    ("name", "plot"), [("classes", "score_plot"), ("classes", "decision_boundary"), ("signals", "signal_stretches")]
)
def test_a_plot_of_measurements_says_so(saved, name, plot):
    with pytest.raises(InputError, match="needs the measurements"):
        drawn(plot, load_result(saved(name)[1]))


def test_earlier_runs_open_and_keep_their_own_model(saved, tmp_path):
    shutil.copytree(saved("classes")[1], out := tmp_path / "out")
    before = load_result(out)
    live("later").save(out)
    assert load_result(out).score == live("later").score
    assert_same(load_result(out / "earlier/1"), live("classes"))
    assert repr(before.model) == repr(live("classes").model)


def test_only_the_model_of_an_outside_estimator_needs_trust(monkeypatch):
    monkeypatch.setattr("unfool.report.page.render", lambda result: "")
    data = study(3, 2, 2)
    result = unfool.evaluate(data, {"bayes": GaussianNB()}, permutations=0, n_jobs=1).save("out")
    assert str(load_result("out")) == str(result)
    with pytest.raises(InputError, match="trust"):
        load_result("out").model.predict(data.X)
    assert_frame_equal(load_result("out", trust=True).model.table(data.X), result.model.table(data.X))


def test_a_lockbox_test_made_since_is_told(tmp_path):
    data = study(8, 2, 2)
    pd.DataFrame(data.X).add_prefix("f").assign(subject=data.subjects, label=data.labels).to_csv("d.csv", index=False)
    run("lock", "d.csv")
    run("evaluate", "d.csv", "--models", "lda", "--permutations", 0, "--out", "out")
    assert "with `unfool test`" in str(load_result("out"))
    [line] = [line for line in run("test", "d.csv", "--out", "out").splitlines() if line.startswith("Lockbox test")]
    printed = str(opened := load_result("out"))
    assert line in printed and "with `unfool test`" not in printed and len(opened.lockbox.tests) == 1


@pytest.mark.parametrize("name", ["first", "second-classes", "second-repeats", "second-number", "second-sites"])
def test_older_runs_give_what_they_gave_then(name):
    """`expected.json` has tables of the live result, from the version that wrote the run."""
    opened = load_result(RUNS / name)
    found, expected = (json.loads((RUNS / name / file).read_text()) for file in ("results.json", "expected.json"))
    assert [opened.score, list(opened.interval), opened.p_value] == [found[k] for k in ("score", "interval", "p_value")]
    assert f"{found['interval'][0]:.2f} to" in str(opened) and "<svg" in opened._repr_html_()
    subjects = pd.DataFrame(expected["by_subject"]).set_index("subject")
    exact = subjects.columns.drop("prediction", errors="ignore")  # That is of the one split that was written.
    assert_frame_equal(opened.by_subject[exact], subjects[exact], check_index_type=False)
    assert expected["confusion"] is None or opened.confusion.to_numpy().tolist() == expected["confusion"]
    for level, own in found.get("levels", {}).items():
        assert (opened.at(level).score, opened.at(level).n_rows) == (own["score"], own["n"])
    assert opened.at("recording").score == pytest.approx(opened.score)  # Each row is a recording.
    assert to_csv(opened.predictions) == (RUNS / name / "predictions.csv").read_bytes()
    own = "bland_altman residuals predicted_against_measured" if opened.is_number else "calibration roc_curve"
    for plot in ["subject_scores", "model_comparison", "learning_curve", *own.split()]:
        assert any(drawn(plot, opened)[:2])
    with pytest.raises(InputError, match="earlier unfool"):
        drawn("importance", opened)


def test_the_first_runs_keep_their_names_model_and_test_set():
    opened = load_result(RUNS / "first")
    assert set(opened.predictions["subject"]) == set(NAMES) and list(opened.confusion) == ["01", "=1+1"]
    assert opened.model.predict(np.array([[2.0, 2, 2], [-1, -1, -1]])).tolist() == ["01", "=1+1"]
    assert opened.test.accuracy == np.trace(opened.test.confusion) / 8


def test_one_split_of_an_older_run_never_stands_for_all():
    with pytest.raises(InputError, match="earlier unfool"):
        class_table(load_result(RUNS / "second-repeats"))


def test_a_run_with_the_first_record_opens():
    opened = load_result(RUNS / "record-1")
    assert to_csv(opened.predictions[["subject", "label", "prediction"]]) == to_csv(
        from_csv(RUNS / "record-1/predictions.csv")[["subject", "label", "prediction"]]
    )
    assert opened.at("recording").score == opened.to_dict()["levels"]["row"]["score"]
    assert drawn("importance", opened)[0] and drawn("vip", opened)[0] and drawn("permutation_null", opened)[0]


@pytest.mark.parametrize("name", ["classes", "later"])
def test_without_its_record_a_run_keeps_the_written_decisions(saved, name, tmp_path):
    result, folder = saved(name)
    shutil.copytree(folder, "out", ignore=shutil.ignore_patterns("record.unfool"))
    table = from_csv(Path("out/predictions.csv"))
    Path("out/predictions.csv").write_bytes(to_csv(table.assign(**{"p_01": 0.9, "p_=1+1": 0.1})))
    opened = load_result("out")
    assert_frame_equal(opened.confusion, result.confusion, check_index_type=False, check_column_type=False)
    assert_frame_equal(opened.by_subject, result.by_subject, check_index_type=False)
    assert opened.answers.n_rows == len(table)
    with pytest.raises(InputError, match=r"record\.unfool, which is missing"):
        drawn("calibration", opened)


@pytest.mark.parametrize(
    ("old", "new", "message"), [(",01,", ",1,", "spreadsheet"), (",01,01,", ",01,'=1+1,", "edited")]
)
def test_changed_predictions_leave_the_figures(old, new, message):
    table = Path(shutil.copytree(RUNS / "first", "out")) / "predictions.csv"
    table.write_text(table.read_text().replace(old, new))
    opened = load_result("out")
    assert opened.score == load_result(RUNS / "first").score
    with pytest.raises(InputError, match=message):
        opened.confusion  # noqa: B018


def test_bad_folders_are_refused(monkeypatch):
    out = Path(shutil.copytree(RUNS / "record-1", "out"))
    for path, message in (("absent", "does not exist"), (".", "has no results.json"), (out / "record.unfool", "not a")):
        with pytest.raises(InputError, match=message):
            load_result(path)
    with monkeypatch.context() as patch, pytest.raises(InputError, match="Upgrade"):
        patch.setattr(record_file, "VERSION", 0)
        load_result(out)
    (out / "record.unfool").write_bytes(b"PK")
    with pytest.raises(InputError, match=r"record\.unfool is damaged"):
        load_result(out)
    text = (out / "results.json").read_text()
    for content, message in (
        ("[]", "not written by"),
        (text[:99], "damaged"),
        (text.replace(": 1,", ": 9,", 1), "Upg"),
    ):
        (out / "results.json").write_text(content)
        with pytest.raises(InputError, match=message):
            load_result(out)


def test_results_with_a_value_changed_open_or_are_refused():
    out, rng = Path(shutil.copytree(RUNS / "second-sites", "out")), np.random.default_rng(0)
    found = json.loads((out / "results.json").read_text())
    refused = 0
    for key in found:
        (out / "results.json").write_text(json.dumps(found | {key: [None, "x", [], {}, -1][rng.integers(5)]}))
        try:
            load_result(out)
        except InputError:
            refused += 1
    assert refused > 5
