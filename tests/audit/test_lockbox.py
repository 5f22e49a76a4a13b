"""Locked subjects stay out of every evaluation, and are tested once."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import run, study

import unfool
from unfool.audit.lockbox.keeping import set_aside, without_locked
from unfool.audit.provenance import Origin
from unfool.data.simulate.hearts import heart_study
from unfool.io import read_measurements
from unfool.storage import lockbox

FIXTURE = Path(__file__).parent.parent / "fixtures/format-1/lockbox.json"
QUICK = ("--permutations", 0, "--models")


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def csv():
    data = study(12, n_classes=2)
    pd.DataFrame(data.X, columns=list("abcdef")).assign(subject=data.subjects, label=data.labels).to_csv(
        "study.csv", index=False
    )
    return "study.csv"


def kept_out(data):
    return set_aside(data, Origin())[0]


def results(folder="unfool-results"):
    return json.loads(Path(folder, "results.json").read_text())


CHANGES = {
    "rounded": lambda data: data.changed(X=data.X.round(1)),
    "columns reordered": lambda data: data.select(data.columns[::-1]),
    "columns dropped": lambda data: data.select(data.columns[1:5]),
    "columns renamed": lambda data: data.changed(columns=tuple("abcdef")),
    "one column edited": lambda data: data.changed(X=np.column_stack([np.exp(data.X[:, 0]), data.X[:, 1:]])),
    "other units": lambda data: data.changed(X=1000 * data.X + 5),
    "other labels": lambda data: data.changed(labels=data.labels[::-1]),
    "subjects renamed": lambda data: data.changed(subjects=np.char.add("new ", data.subjects.astype(str))),
    "subjects forgotten": lambda data: unfool.Dataset(data.X, data.labels, subjects=None),
}


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("source", [None, Path("study.csv")], ids=["by marks", "by values"])
def test_locked_rows_are_known_again(source, change, independent):
    data = study(15)
    data = CHANGES["subjects forgotten"](data) if independent else data
    box = unfool.audit.lock(data, origin=Origin(data=source))
    assert bool(lockbox.find([Path()])[0].values) == bool(source)
    locked = np.isin(data.subjects.astype(str), box.subjects)
    assert locked.mean() == pytest.approx(0.2)
    order = np.random.default_rng(0).permutation(len(data))
    assert np.array_equal(kept_out(CHANGES[change](data).take(order)), locked[order])


def test_a_study_that_grew_or_shrank_keeps_its_lock():
    data = study(20)
    box = unfool.audit.lock(data.take(np.arange(120)))
    locked = np.isin(data.subjects, box.subjects)
    assert np.array_equal(kept_out(data), locked)
    part = np.arange(len(data)) % 12 == 0
    assert np.array_equal(kept_out(data.take(part)), locked[part])


def test_a_few_renamed_rows_of_a_coarse_table_are_known_and_those_of_strangers_are_not():
    def clinic(seed):
        rng = np.random.default_rng(seed)
        X = np.hstack(
            [rng.normal([55, 130, 240, 150], [9, 17, 50, 23], (300, 4)).round(), rng.integers(0, 3, (300, 5))]
        )
        return unfool.Dataset(X, rng.integers(0, 2, 300), subjects=[f"{seed}-{row}" for row in range(300)])

    data = clinic(0)
    locked = np.isin(data.subjects, unfool.audit.lock(data, origin=Origin(data=Path("study.csv"))).subjects)
    few = data.take(np.arange(30)).changed(subjects=np.arange(30))
    assert locked[:30].any() and np.array_equal(kept_out(few), locked[:30])
    assert not any(kept_out(clinic(seed)).any() for seed in range(1, 10))


def test_windows_and_features_of_locked_recordings_stay_out():
    data = heart_study(10, repeats=1, seconds=90)
    box = unfool.audit.lock(data)
    for derived in (data.windows(30), unfool.features.extract(data, "hrv")):
        assert np.array_equal(kept_out(derived), np.isin(derived.subjects, box.subjects))


def test_another_study_with_the_same_names_is_untouched():
    unfool.audit.lock(study(15))
    assert not any(kept_out(study(15, seed=seed)).any() for seed in range(1, 20))


def test_equal_rows_are_locked_by_number():
    def answers(seed):
        rng = np.random.default_rng(seed)
        return unfool.Dataset(rng.integers(0, 2, (200, 3)), rng.integers(0, 2, 200), subjects=None)

    data = answers(0)
    locked = np.isin(data.subjects.astype(str), unfool.audit.lock(data).subjects)
    moved = data.take(np.arange(200)[::-1])
    rows = [
        sorted(np.column_stack([d.X, d.labels])[mask].tolist())
        for d, mask in ((data, locked), (moved, kept_out(moved)))
    ]
    assert rows[0] == rows[1] and not kept_out(answers(1)).any()


def test_locked_values_have_no_say_in_the_evaluation():
    data = study(12)
    rest = data.take(~np.isin(data.subjects, ["S02", "S07"]))
    expected = unfool.evaluate(rest, "lda", permutations=0)
    unfool.audit.lock(data, subjects=["S02", "S07"])
    result = unfool.evaluate(data, "lda", permutations=0)
    assert np.array_equal(result.probabilities, expected.probabilities) and result.lockbox.n_subjects == 2
    with pytest.raises(unfool.InputError, match="Only `unfool test`"):
        unfool.evaluate(rest, "lda", test=data.take(data.subjects == "S02"))


def test_bad_locks_are_refused():
    data = study(4, n_classes=2, one_label=True)
    for options, message in (
        ({}, "under two subjects"),
        ({"share": 1}, "between 0"),
        ({"subjects": ["Z"]}, "no subject"),
    ):
        with pytest.raises(unfool.InputError, match=message):
            unfool.audit.lock(data, **options)
    assert not lockbox.find([Path()])


@pytest.mark.parametrize("dropped", [[], ["label"], ["label", "subject"]])
@pytest.mark.parametrize("step", [1, 7])
def test_rows_without_labels_are_known_too(csv, dropped, step):
    run("lock", csv, "--subjects", "S02,S07")
    table = pd.read_csv(csv)[::step]
    table.drop(columns=dropped).to_csv("new.csv", index=False)
    rest = without_locked(read_measurements("new.csv", columns=list("abcdef")))
    assert np.allclose(rest.X, table.loc[~table["subject"].isin(["S02", "S07"]), list("abcdef")])
    assert "left out" in rest.notes[-1]


def test_one_test_and_a_forced_second(csv):
    assert "Locked 2 subjects of 12" in run("lock", csv)
    assert "already" in run("lock", csv, "--seed", 1, status=2)
    run("evaluate", csv, *QUICK, "lda")
    assert results()["n_subjects"] == 10
    first = run("test")
    [box] = lockbox.find([Path()])
    held = pd.read_csv(csv).loc[lambda table: table["subject"].isin(box.subjects)]
    right = unfool.load("unfool-results/model.unfool").predict(held) == held["label"]
    assert results()["lockbox"]["tests"][0]["score"] == pytest.approx(right.mean())
    assert first in run("test", csv)
    assert results()["methods"].count("One model was tested on the lockbox") == 1

    run("evaluate", csv, *QUICK, "ridge", "--out", "second")
    assert "--force" in run("test", "--out", "second", status=2)
    assert "was forced" in run("test", "--out", "second", "--force")
    assert "was forced" in run("evaluate", csv, *QUICK, "lda", "--out", "third")
    for folder in ("second", "third"):
        assert "was forced" in Path(folder, "report.html").read_text().partition("<details")[0]
        assert any(finding["evidence"].get("lockbox_tests") == 2 for finding in results(folder)["findings"])
        answers = {item["item"]: item["answer"] for item in results(folder)["reforms"]}
        assert "forced" in results(folder)["methods"] and "forced" in answers["8a"]


def test_a_model_from_before_the_lock_cannot_be_tested(csv):
    assert "no evaluation" in run("test", status=2)
    run("evaluate", csv, *QUICK, "lda")
    assert "is locked" in run("test", status=2)
    assert "earlier analyses" in run("lock", csv)
    assert "may have learned" in run("test", "--force", status=2)
    assert "after 1 analysis" in run("evaluate", csv, *QUICK, "lda")
    shutil.copy("unfool-results/earlier/1/model.unfool", "unfool-results")
    assert "may have learned" in run("test", status=2)


def test_the_lock_follows_a_moved_file_and_reaches_another_user(csv, monkeypatch):
    run("lock", csv)
    Path("moved").mkdir()
    pd.read_csv(csv).sample(frac=1, random_state=0).to_csv("moved/copy.csv", index=False, float_format="%.3g")
    assert "from 10 subjects" in run("evaluate", "moved/copy.csv", *QUICK, "lda", "--out", "elsewhere")
    monkeypatch.chdir("moved")
    assert unfool.evaluate(unfool.read(Path("..", csv)), "lda", permutations=0).n_subjects == 10
    assert "from 10 subjects" in run("evaluate", Path("..", csv), *QUICK, "lda", "--out", "theirs")


def test_the_record_survives_a_crash_before_anything_is_shown(csv, monkeypatch):
    run("lock", csv)
    run("evaluate", csv, *QUICK, "lda")

    def crash(*_):
        raise RuntimeError

    with monkeypatch.context() as patch, pytest.raises(RuntimeError):
        patch.setattr("unfool.study.write_file", crash)
        run("test")
    assert "That result stands" in run("test")
    assert len(results()["lockbox"]["tests"]) == 1


def test_a_lockbox_of_format_1_still_opens():
    box = lockbox.load(FIXTURE)
    assert (box.subjects, box.tests[0].n_subjects) == (["S02", "S07"], 2)
    shutil.copy(FIXTURE, box.file_name)
    assert lockbox.find([Path()]) == [box] and len(box.values) == len(box.labels) == 16
    data = study(12, n_classes=2)
    assert set(data.subjects[kept_out(data)]) == {"S02", "S07"}


@pytest.mark.parametrize(("content", "message"), [("{", "cannot be read"), ('{"format": 3}', "Upgrade")])
def test_an_unreadable_lockbox_stops_the_run(csv, content, message):
    Path("lockbox-0123456789ab.json").write_text(content)
    assert message in run("evaluate", csv, *QUICK, "lda", status=2)
