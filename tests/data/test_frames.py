"""Data frames give what their files give, and are matched by name and by index. All data are simulated."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

import unfool
from unfool.evaluation.matching import matched
from unfool.features import SNV, MiniRocket
from unfool.io import read_measurements
from unfool.models import CSP, KNN, PLS, PLSLDA, SIMCA

pl = pytest.importorskip("polars")
QUICK = {"models": "lda", "permutations": 0, "n_jobs": 1}
LIBRARIES = {
    "pandas": pd.read_csv,
    "nullable": lambda path: pd.read_csv(path, dtype_backend="numpy_nullable", parse_dates=["day"]),
    "arrow-backed": lambda path: pd.read_csv(path, dtype_backend="pyarrow"),
    "category": lambda path: pd.read_csv(path, dtype={"diet": "category", "subject": "category"}),
    "polars": lambda path: pl.read_csv(path, try_parse_dates=True, schema_overrides={"diet": pl.Categorical}),
    "lazy": pl.scan_csv,
    "pyarrow": lambda path: pa.Table.from_pandas(pd.read_csv(path)),
}


def study(n=96):
    rng = np.random.default_rng(0)
    label = np.tile(["rest", "task"], n // 2)
    return pd.DataFrame(
        {
            "subject": [f"S{row // 8}" for row in range(n)],
            "label": label,
            "heart rate": (rng.normal(70, 3, n) + 9 * (label == "task")).round(2),
            "b": np.where(rng.random(n) < 0.1, np.nan, rng.normal(size=n).round(3)),
            "diet": rng.choice(np.array(["fish", "meat", "plants", None]), n),
            "smoker": rng.random(n) < 0.5,
            "day": (pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D")).astype(str),
        }
    )


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    study().to_csv(path := tmp_path_factory.mktemp("frames") / "study.csv", index=False)
    data = unfool.read(path)
    return path, data, unfool.evaluate(data, **QUICK).model


def assert_same(one, other):
    assert (one.kind, one.columns, one.rate) == (other.kind, other.columns, other.rate)
    for name in ("X", "labels", "subjects"):
        np.testing.assert_array_equal(getattr(one, name), getattr(other, name))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_frame_is_read_and_predicted_as_its_file(trained, library):
    path, data, model = trained
    frame = LIBRARIES[library](path)
    assert_same(read := unfool.read(frame), data)
    assert (read.notes, read.source) == (data.notes, None)
    assert read.meta.equals(data.meta)
    np.testing.assert_allclose(model.predict_proba(frame), model.predict_proba(data))


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_dataset_encodes_a_frame(trained, library):
    path, data, _ = trained
    own = unfool.Dataset(LIBRARIES[library](path), "label", subjects="subject")
    assert own.columns == ("heart rate", "b", "diet=fish", "diet=meat", "diet=plants", "smoker")
    np.testing.assert_array_equal(own.X, data.select([*own.columns[:-1], "smoker=True"]).X)
    assert list(own.meta) == ["subject", "label", "day"]


def test_names_decide(trained):
    path, data, model = trained
    frame = pd.read_csv(path).iloc[:, ::-1].rename(columns={"heart rate": " Heart  rate"})
    for new in (frame.assign(extra=[[1]] * len(frame)), pl.from_pandas(frame), frame.set_index("b")):
        np.testing.assert_allclose(model.predict_proba(new), model.predict_proba(data))
    with pytest.raises(unfool.InputError, match="missing: 'diet'"):
        model.predict(pl.from_pandas(frame).drop("diet"))
    with pytest.raises(unfool.InputError, match="Several columns are called 'b'"):
        model.predict(pd.concat([frame, frame["b"]], axis=1))


def test_absent_and_unseen_categories(trained):
    path, data, model = trained
    frame = pd.read_csv(path)
    fish = (frame["diet"] == "fish").to_numpy()
    others = (frame["diet"] != "meat").to_numpy()
    for rows in (fish, others):
        for new in (frame[rows], unfool.Dataset(frame[rows], "label", subjects="subject")):
            np.testing.assert_allclose(model.predict_proba(new), model.predict_proba(data)[rows])
    with pytest.warns(UserWarning, match="has not seen: 'fruit'"):
        assert len(model.predict(frame[:1].assign(diet="fruit"))) == 1
    with pytest.raises(unfool.InputError, match="as in training"):
        model.predict(frame.assign(diet=frame["diet"].str[0]))


def test_a_model_of_a_frame_takes_its_file_and_a_test_set(trained):
    frame = study()
    parts = (unfool.Dataset(one, "label", subjects="subject") for one in (frame[:80], frame[80:].assign(diet="fish")))
    model = unfool.evaluate(next(parts), test=next(parts), **QUICK).model
    from_file = unfool.read(trained[0], columns=model.columns)
    np.testing.assert_allclose(model.predict_proba(from_file), model.predict_proba(frame))


def test_none_as_an_answer_and_files_without_a_header(tmp_path):
    frame = study().drop(columns="day").fillna({"diet": "None"})
    frame.to_csv(path := tmp_path / "study.csv", index=False, header=False)
    data = unfool.read(path, subject=1, label=2)
    model = unfool.evaluate(data, **QUICK).model
    headless = pl.read_csv(path, has_header=False)
    if "column_0" in headless.columns:
        np.testing.assert_allclose(model.predict_proba(headless), model.predict_proba(data))
    else:  # Polars 1 counts from 1 here, which cannot be told from a frame that lost its first column.
        with pytest.raises(unfool.InputError, match="missing"):
            model.predict_proba(headless)
    with pytest.warns(UserWarning, match="'None'"):
        np.testing.assert_allclose(model.predict_proba(pd.read_csv(path, header=None)), model.predict_proba(data))


def test_numbers_in_text_are_numbers_or_refused():
    frame = pd.DataFrame({"a": ["1.5", "?", "2.5", "4.25"], "b": [1, 2, 3, 4]})
    np.testing.assert_array_equal(unfool.Dataset(frame, list("abab"), subjects=None).X[:, 0], [1.5, np.nan, 2.5, 4.25])
    with pytest.raises(unfool.InputError, match="row 2, column 'a' holds 'oops'"):
        unfool.Dataset(frame.replace("?", "oops"), list("abab"), subjects=None)


def test_long_tables_manifests_and_single_recordings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rng, lines, parts = np.random.default_rng(0), [], []
    for number in range(12):
        about = {"subject": f"S{number // 2}", "label": "ab"[number % 2]}
        part = pd.DataFrame(rng.normal(number % 2, size=(40, 2)).round(3), columns=["left", "right"])
        part.to_csv(f"{number}.csv", index=False)
        lines.append({"file": f"{number}.csv"} | about)
        parts.append(part.assign(**about))
    for frame in (pd.DataFrame(lines), pd.concat(parts)):
        frame.to_csv("study.csv", index=False)
        data = unfool.read("study.csv", kind="signal", rate=10)
        assert_same(unfool.read(frame, kind="signal", rate=10), data)
    model = unfool.evaluate(data, features="summary", **QUICK).model
    for new in (pd.DataFrame(lines), pd.concat(parts).iloc[:, ::-1], pl.read_csv("study.csv")):
        np.testing.assert_allclose(model.predict_proba(new), model.predict_proba(data))
    np.testing.assert_allclose(model.predict_proba(parts[3][["right", "left"]]), model.predict_proba(data)[[3]])
    with pytest.raises(unfool.InputError, match="working folder"):
        unfool.read(pd.DataFrame(lines).replace("3.csv", "gone.csv"))


@pytest.mark.parametrize("seed", range(3))
def test_series_are_aligned_by_index(seed):
    frame = study().rename(index="row {}".format if seed else int)
    X, mixed = frame[["heart rate", "b"]], frame.sample(frac=1, random_state=seed)
    for meta in (mixed[["day"]], {"day": mixed["day"]}):
        data = unfool.Dataset(X, mixed["label"], subjects=mixed["subject"], recordings=mixed["day"], meta=meta)
        for own, name in ((data.labels, "label"), (data.subjects, "subject"), (data.recordings, "day")):
            assert list(own) == list(frame[name])
        assert list(data.meta["day"]) == list(data.aligned(mixed["day"], "later")) == list(frame["day"])
    assert list(unfool.Dataset(X[5:], mixed["label"], subjects=None).labels) == list(frame["label"][5:])
    assert list(unfool.read(frame).take(np.arange(9, 20)).aligned(mixed["day"], "new")) == list(frame["day"][9:20])


def test_indexes_that_disagree_are_refused():
    frame = study()
    X, mixed = frame[["heart rate", "b"]], frame.sample(frac=1, random_state=0)
    for rows, labels, message in (
        (X[5:], frame["label"][5:].reset_index(drop=True), "lacks the rows"),
        (X[5:].reset_index(drop=True), frame["label"], "91 rows"),
        (X, frame["label"].set_axis([0] * len(X)), "repeats"),
        (X.to_numpy(), mixed["label"], "differ in their index"),
    ):
        with pytest.raises(unfool.InputError, match=message):
            unfool.Dataset(rows, labels, subjects=frame["subject"])
    data = unfool.Dataset(mixed, "label", subjects="subject")
    assert list(data.aligned(data.meta["day"], "confound")) == list(mixed["day"])
    with pytest.raises(unfool.InputError, match="may be that of `meta`"):
        data.aligned(data.meta["day"].str[:7], "confound")
    with pytest.raises(unfool.InputError, match="shuffled"):
        unfool.Dataset(X.to_numpy(), list(frame["label"]), subjects=None).aligned(mixed["day"], "confound")


@pytest.mark.parametrize("cell", ["oops", np.inf])
def test_a_cell_that_is_no_number_spoils_only_its_row(trained, tmp_path, cell):
    _, data, model = trained
    frame = study().astype({"b": object})
    frame.loc[2, "b"] = cell
    frame.to_csv(path := tmp_path / "new.csv", index=False)
    expected = np.where(np.arange(len(frame))[:, None] == 2, np.nan, data.X)
    for rows in (matched(model, frame.infer_objects()), read_measurements(path, columns=model.columns)):
        np.testing.assert_array_equal(rows.X, expected)
        assert any("row 3" in note and f"'{cell}'" in note for note in rows.notes)
    with pytest.raises(unfool.InputError, match="column 'b'"):
        unfool.read(path, columns=model.columns)
    with pytest.raises(unfool.InputError, match="column 'b'"):
        model.predict(frame.assign(b=cell))


@pytest.mark.parametrize("step", [SNV(), MiniRocket(84, random_state=0)])
def test_transformers_refuse_reordered_wavelengths(step):
    spectra = pd.DataFrame(np.random.default_rng(0).random((6, 12)), columns=np.arange(1100.0, 1112))
    step.fit(spectra).transform(spectra)
    with pytest.raises(unfool.InputError, match="same order"):
        step.transform(spectra.iloc[:, ::-1])


@pytest.mark.parametrize("model", [PLSLDA(), KNN(), KNN(metric="dtw"), CSP(2), PLS(), SIMCA()])
def test_estimators_refuse_reordered_columns(model):
    numbered = pd.DataFrame(np.random.default_rng(0).normal(size=(20, 6)), columns=np.arange(1100, 1106))
    for X in (numbered, pl.from_pandas(numbered.add_prefix("x"))):
        use = getattr(model.fit(X, [0, 1] * 10), "predict", None) or model.transform
        use(X)
        with pytest.raises(ValueError, match="same order"):
            use(X[list(X.columns)[::-1]])


@pytest.mark.parametrize("option", ["confound", "new", "later", "folds"])
def test_the_series_of_an_evaluation_are_aligned(option):
    data = unfool.Dataset(study().drop(columns="day"), "label", subjects="subject")
    values = pd.Series(np.arange(len(data)) // 24, name="part")
    given = (values, values.sample(frac=1, random_state=0))
    one, other = (unfool.evaluate(data, **QUICK, **{option: own}) for own in given)
    assert one.predictions[["fold", "prediction"]].equals(other.predictions[["fold", "prediction"]])
    assert [finding.evidence for finding in one.findings] == [finding.evidence for finding in other.findings]


def test_predictions_keep_the_index_and_groups_follow_it(trained):
    model, frame = trained[2], study().rename(index="row {}".format)
    assert model.table(frame).index.equals(frame.index)
    mixed = frame["subject"].sample(frac=1, random_state=0)
    assert model.table(frame, groups=mixed).equals(model.table(frame, groups=list(frame["subject"])))


def test_the_choice_and_the_splitter_align_their_series():
    frame = study()
    X, mixed = frame[["heart rate"]], frame.sample(frac=1, random_state=0)
    model = unfool.UnfoolClassifier("lda", n_repeats=1).fit(X, mixed["label"], mixed["subject"])
    assert model.score(X, frame["label"]) > 0.85
    for train, test in unfool.SubjectKFold(3).split(X, mixed["label"], mixed["subject"]):
        assert set(frame["subject"][train]).isdisjoint(frame["subject"][test])
