"""New sites, new sessions, the future, personal models and adaptation."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.metrics import balanced_accuracy_score
from support import benchmark, run

import unfool
from unfool.models import Search

questions = benchmark("questions")


def made(question, label="class", size=4, effect=1.2, seed=0):
    return questions.simulated(question, label, size, effect, np.random.default_rng(seed))[0]


def evaluate(data, models="ridge", **options):
    return unfool.evaluate(data, models, **{"permutations": 0, "n_jobs": 1} | options)


class Spy(ClassifierMixin, BaseEstimator):
    """Notes which rows it learned from whenever it is tested. The first feature tells the row."""

    seen = []  # noqa: RUF012

    def __init__(self, setting=0):
        self.setting = setting

    def fit(self, X, y):
        self.rows_, self.classes_ = X[:, 0].astype(int), np.unique(y)
        return self

    def predict(self, X):
        self.seen.append((self.rows_, X[:, 0].astype(int)))
        return self.classes_[np.zeros(len(X), dtype=int)]


def nested_fits(data, **options):
    """The training and test rows of every inner and outer fit."""
    Spy.seen.clear()
    counts = []

    def progress(stage, done, total):
        counts.extend([len(Spy.seen)] * stage.startswith("Testing"))

    spied = data.changed(X=np.column_stack([np.arange(len(data)) + 0.5, data.X[:, 1:]]), chosen=("x1",))
    result = evaluate(spied, {"spy": Search(Spy(), {"setting": [0, 1]})}, progress=progress, **options)
    return result, [(train, test) for train, test in Spy.seen[: counts[-1]] if not np.isin(test, train).all()]


@pytest.mark.parametrize("question", ["site", "session", "both", "personal", "later", "personal-later", "enrolled"])
def test_every_fit_keeps_apart_what_the_question_says(question):
    data = made(question, size={"later": 16, "personal-later": 16, "enrolled": 80}.get(question, 3))
    result, fits = nested_fits(data, **questions.OPTIONS[question])
    level = data.meta["level"].to_numpy()
    assert len(fits) > 2 * result.n_folds
    for train, test in fits:
        assert not set(level[train]) & set(level[test])
        assert level[train].max() < level[test].min() or not result.question.later
        assert bool(set(data.subjects[train]) & set(data.subjects[test])) == result.question.known
        assert len({*data.subjects[train], *data.subjects[test]}) == 1 or not result.question.personal
    assert result.question.known == (question not in ("site", "both", "enrolled"))
    for text in (str(result), result.ladder["title"].iloc[-1], result.to_dict()["methods"]):
        assert result.question.unseen in text and "'level'" in text


def test_sites_weigh_equally_and_few_of_them_widen_the_interval():
    data = made("site", size=4)
    data = data.take((data.meta["level"] > 0).to_numpy() | (np.arange(120) < 16))
    data.X[data.meta["level"] == 3] *= -0.01
    result = evaluate(data, new="level")
    table = result.predictions.groupby("level")[["label", "prediction"]]
    scores = table.apply(lambda part: balanced_accuracy_score(part["label"], part["prediction"]))
    assert result.by_level["score"].to_numpy() == pytest.approx(scores.to_numpy())
    assert result.score == pytest.approx(scores.mean())
    assert result.interval[0] <= scores.mean() - 3.18 * scores.sem()
    assert "the next could score from" in str(result) and "not part of this run" not in json.dumps(
        result.to_dict()["reforms"]
    )


def test_a_site_column_is_asked_about_unasked_and_folds_by_site_ask_it():
    data = made("site")
    data = data.changed(meta=data.meta.rename(columns={"level": "Zentrum"}))
    asked, [other] = evaluate(data, new="Zentrum"), (plain := evaluate(data, repeats=1)).other_questions
    assert (other.new, other.score, other.interval) == ("Zentrum", asked.score, asked.interval)
    assert "--new Zentrum" in str(plain)
    assert evaluate(data, folds=data.meta["Zentrum"].to_numpy()).interval == asked.interval
    assert evaluate(data.changed(meta=data.meta[[]]), new=data.meta["Zentrum"]).interval == asked.interval


@pytest.mark.parametrize(("label", "personal"), [("class", False), ("N1", False), ("class", True)])
def test_changing_later_rows_changes_no_earlier_prediction(label, personal):
    data = made("later", label, 24)
    data = data.take(data.subjects < 4)
    late, rng = data.meta["level"].to_numpy() >= 16, np.random.default_rng(0)
    X = np.where(late[:, None], 30 * rng.standard_normal(data.X.shape), data.X)
    other = data.changed(X=X, labels=np.where(late, rng.permutation(data.labels), data.labels))
    first, second = (evaluate(one, "auto", later="level", personal=personal).predictions for one in (data, other))
    early = first["level"] < 16
    assert early.any() and not first[~early].equals(second[~early])
    pd.testing.assert_frame_equal(first[early], second[early], atol=1e-6)


def test_windows_that_overlap_are_kept_apart_by_a_gap():
    rng, start = np.random.default_rng(0), np.tile(np.arange(80.0), 4)
    noise, subjects = rng.standard_normal((4, 6, 900)), np.repeat(np.arange(4), 80)
    windows = np.array([noise[s, :, int(10 * t) : int(10 * t) + 50] for s, t in zip(subjects, start, strict=True)])
    labels = (start // 7 % 2).astype(int)
    signals = unfool.Dataset(windows, labels, subjects=subjects, rate=10, meta={"t": start})
    table = unfool.Dataset(windows.mean(axis=2), labels, subjects=subjects, meta={"t": start})
    ended = table.changed(meta=pd.DataFrame({"onset": start, "offset": start + 5}))
    for data, column in ((signals, "t"), (table, "t"), (ended, "onset")):
        result = evaluate(data, "lda", later=column)
        for split in result.question.splits(result.fold):
            assert 5 <= start[split.tests[0]].min() - start[split.train].max() <= 8
        assert "with a gap of" in str(result)


@pytest.mark.parametrize(
    "written",
    [
        lambda day: (pd.Timestamp("2024-01-09") + pd.to_timedelta(11 * day, "D")).strftime("%d.%m.%Y"),
        lambda day: (pd.Timestamp("2024-01-02") + pd.to_timedelta(31 * day, "D")).strftime("%Y-%m-%d"),
        lambda day: pd.Timestamp("2024-01-02") + pd.to_timedelta(day, "h"),
        lambda day: [f"day {4 * one}" for one in day],
        lambda day: [f"{one},5" for one in 4 * day],
    ],
)
def test_time_is_understood_as_people_write_it(written):
    data = made("session")
    day = data.meta["level"].to_numpy()
    assert evaluate(data, later=pd.Series(written(day))).fold.tolist() == (day - 1).tolist()


def test_a_copy_in_another_session_is_not_learned_by_heart():
    data = made("session", effect=0, size=3)
    level = data.meta["level"].to_numpy()
    data.X[level == 2], data.labels[level == 2] = data.X[level == 0], data.labels[level == 0]
    data.X[np.flatnonzero(level == 2)[::6]] += 1
    for options in ({"new": "level"}, {"later": "level"}):
        result = evaluate(data, "knn", **options)
        assert result.at("row").n_rows <= 130 and "50 rows copy" in str(result)


def test_knowing_the_subject_does_not_pass_for_an_effect():
    data = made("later", "N1", 40, effect=0)
    data = data.changed(labels=data.labels + 30 * data.subjects, X=data.X + data.subjects[:, None])
    result = evaluate(data, later="level", permutations=39)
    assert result.score > 0.8 and "whose row it is" in result.conclusion.sentence


def test_a_separate_test_may_be_a_later_session_only_when_that_is_the_question():
    data = made("session")
    level = data.meta["level"].to_numpy()
    train, test, stale = data.take(level < 3), data.take(level == 3), data.take(level == 3)
    stale = stale.changed(meta=stale.meta.assign(level=1))
    for options in ({"new": "level"}, {"later": "level"}, {"later": "level", "personal": True}):
        assert evaluate(train, test=test, **options).test.score > 0.7
        with pytest.raises(unfool.InputError, match="reward remembering"):
            evaluate(train, test=stale, **options)
    with pytest.raises(unfool.InputError, match="give --new or --later"):
        evaluate(train, test=test)


def as_file(data, path):
    table = pd.DataFrame(data.X, columns=data.columns).assign(person=data.subjects, label=data.labels)
    table.assign(session=data.meta["level"]).to_csv(path, index=False)
    return path


def test_personal_models_learn_what_differs_between_people_and_predict_picks_them(tmp_path):
    data = made("session", effect=2)
    data = data.changed(X=data.X * np.where(data.subjects % 2, 1, -1)[:, None])
    path, out = as_file(data, tmp_path / "t.csv"), tmp_path / "out"
    assert evaluate(data, new="level").score < 0.7
    run("evaluate", path, "--subject", "person", "--new", "session", "--personal", "--models", "lda", "--out", out)
    assert json.loads((out / "results.json").read_text())["score"] > 0.9
    run("predict", out, path, "--subject", "person", "--out", "p.csv")
    table, model = pd.read_csv("p.csv"), unfool.load(out)
    assert np.mean(table["prediction"] == table["label"]) > 0.95
    assert np.mean(model.predict(data.X[:24], subjects=1) == data.labels[:24].astype(str)) < 0.3
    assert "Name it with --subject" in run("predict", out, path, status=2)
    with pytest.raises(unfool.InputError, match="no personal model for 'Z'"):
        model.predict(data.X, subjects="Z")


def test_adapting_removes_each_subjects_offset_also_in_the_saved_model(tmp_path):
    data, fresh, _ = questions.simulated("adapt", "class", 12, 1.2, np.random.default_rng(0))
    data, fresh = (
        one.changed(X=one.X + 20 * np.sin(one.subjects[:, None] * np.arange(1, 11))) for one in (data, fresh)
    )
    result = evaluate(data, adapt=True, repeats=1)
    assert result.score > evaluate(data, repeats=1).score + 0.2 and "like mix" in str(result)
    result.save(tmp_path)
    model = unfool.load(tmp_path)
    assert np.mean(model.predict(fresh) == fresh.labels) > 0.8
    own = result.fold == 0
    assert result.fold_model(0).predict_proba(data.take(own)) == pytest.approx(result.probabilities[own])
    with pytest.raises(unfool.InputError, match="but one row"):
        model.predict(fresh.X[:1], subjects="new")


@pytest.mark.parametrize(
    ("question", "options", "message"),
    [
        ("session", {"personal": True}, "with --new and a column"),
        ("site", {"new": "level", "personal": True}, "cannot be tested on new subjects"),
        ("both", {"new": "level"}, "--new level,subject"),
        ("both", {"later": "level"}, "No subject begins at a later 'level'"),
        ("both", {"adapt": True}, "Most subjects have one label"),
        ("enrolled", {"later": "level", "personal": True}, "only be tested as new subjects"),
        ("session", {"later": "level", "adapt": True}, "the later ones too"),
        ("session", {"later": "level", "folds": 3}, "the data settle the folds"),
        ("session", {"later": np.tile(["pre", "post"], 120)}, "order in time of 'time' is not clear"),
        ("session", {"later": np.tile(["01/02/2024", "02/01/2024"], 120)}, "day or the month first"),
        ("session", {"new": np.zeros(240)}, "Every row has the same 'group'"),
    ],
)
def test_a_question_that_the_data_cannot_answer_is_refused(question, options, message):
    with pytest.raises(unfool.InputError, match=message):
        evaluate(made(question, size=40 if question == "enrolled" else 4), **options)


def test_every_question_holds_its_null_and_covers_the_truth():
    cells = questions.SETS["questions"] + questions.SETS["fresh"]
    runs = pd.DataFrame([questions.one_study(cell, "ridge", 0, seed=7, permutations=19) for cell in cells])
    assert runs["covered"].mean() >= 0.87
    assert runs["significant"].sum() <= 3 and not runs["better"].sum()
    assert 0.87 <= runs["inside"].mean() <= 0.95


@pytest.mark.parametrize(
    ("question", "label"), [("site", "N1"), ("both", "class"), ("personal-later", "N1"), ("later", "class")]
)
def test_each_question_gets_its_page(question, label, tmp_path):
    data = made(question, label, 24 if "later" in question else 3)
    result = evaluate(data, "pls" if label == "N1" else "pls-lda", permutations=19, **questions.OPTIONS[question])
    result.save(tmp_path)
    assert "Each &#39;level&#39;" in (tmp_path / "report.html").read_text()
    assert len(pd.read_csv(tmp_path / "predictions.csv")) == result.tested.sum()
    held_out = result.fold == 1
    assert result.fold_model(1).row_outputs(data.take(held_out)) == pytest.approx(result.held_out[0, held_out])


def test_labels_and_features_that_only_drift_or_share_a_sessions_shift_pass_no_test():
    significant = []
    for seed in range(8):
        rng = np.random.default_rng(seed)
        subjects, session = np.repeat(np.arange(10), 24), np.tile(np.repeat(np.arange(6), 4), 10)
        walks = rng.standard_normal((10, 24, 5)).cumsum(axis=1).reshape(240, 5)
        shifted = 2 * rng.standard_normal(6)[session, None] + rng.standard_normal((240, 5))
        for values, personal in ((walks, True), (shifted, False)):
            data = unfool.Dataset(values[:, 1:], values[:, 0], subjects=subjects, meta={"session": session})
            result = evaluate(data, new="session", personal=personal, permutations=19)
            significant.append(result.p_value <= 0.05)
            assert result.conclusion.kind != "better"
    assert sum(significant) <= 3


def test_a_subjects_later_labels_change_nothing_earlier_when_subjects_are_new():
    rng, subjects = np.random.default_rng(0), np.repeat(np.arange(30), 8)
    day, labels = subjects + np.tile(3 * np.arange(8), 30), rng.integers(2, size=240)
    data = unfool.Dataset(rng.standard_normal((240, 4)) + labels[:, None], labels, subjects=subjects, meta={"day": day})
    other = data.changed(labels=np.where(day > 22, rng.integers(2, size=240), labels))
    first, second = (evaluate(one, later="day", new="subject").predictions for one in (data, other))
    pd.testing.assert_frame_equal(first[first["day"] <= 22], second[first["day"] <= 22], atol=1e-6)


def test_a_long_tables_sessions_reach_the_question_the_audit_and_an_adapting_model():
    rng = np.random.default_rng(0)
    table = pd.DataFrame(
        np.repeat(np.indices((6, 3, 4)).reshape(3, -1).T, 30, axis=0), columns=["subject", "tag", "take"]
    )
    table = table.assign(label=table["take"] % 2, x=rng.standard_normal(len(table)) * (1 + table["take"] % 2))
    table.to_csv("long.csv", index=False)
    reading = ("--kind", "signal", "--layout", "long", "--rate", 10, "--recording", "take")
    said = run("evaluate", "long.csv", *reading, "--new", "tag", "--adapt", "--models", "lda", "--features", "summary")
    assert "known subjects with a new 'tag'" in said and "72 rows" in said
    assert "NOT valid" in run("audit", "unfool-results/predictions.csv")
    assert "NOT valid" not in run("audit", "unfool-results/predictions.csv", "--new", "tag")
    assert len(run("predict", "unfool-results", "long.csv", *reading).splitlines()) > 72
    table.drop(columns="tag").to_csv("untagged.csv", index=False)
    assert "each 'tag' by itself" in run("predict", "unfool-results", "untagged.csv", *reading, status=2)
