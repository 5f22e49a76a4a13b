"""A lock gives no one's labels or values away, and every command honours it. All data are simulated."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from support import run, study

import unfool
from unfool.audit.lockbox.keeping import set_aside
from unfool.audit.provenance import Origin
from unfool.data.cache import Entry
from unfool.evaluation.simca import simca_study
from unfool.storage import lockbox

FIXTURES = Path(__file__).parent.parent / "fixtures"
CSV, LOCKED, COLUMNS = Path("data/study.csv"), ["S02", "S07"], list("abcdef")
posix = pytest.mark.skipif(os.name != "posix", reason="Windows has no such permissions")


@pytest.fixture
def table():
    data = study(12, n_classes=2)
    CSV.parent.mkdir()
    table = pd.DataFrame(data.X, columns=COLUMNS).assign(subject=data.subjects, label=data.labels)
    table.to_csv(CSV, index=False)
    return table


@pytest.fixture
def rest(table):
    run("lock", CSV, "--subjects", ",".join(LOCKED))
    return table[~table["subject"].isin(LOCKED)]


def locked_subjects(data):
    return sorted(set(data.subjects[set_aside(data, Origin())[0]]))


def assert_tells_nothing(path):
    text = path.read_text()
    assert "class " not in text and not {"values", "labels", "owners"} & set(json.loads(text))


@posix
@pytest.mark.parametrize(("mode", "expected"), [(0o600, 0o600), (0o640, 0o640), (0o444, 0o444), (0o755, 0o644)])
def test_values_lie_only_beside_the_data_and_with_its_permissions(table, mode, expected):
    CSV.chmod(mode)
    run("lock", CSV)
    [values], copies = Path().rglob("*.values.json"), list(Path().rglob("lockbox-????????????.json"))
    assert values.parent == CSV.parent and values.stat().st_mode & 0o777 == expected and len(copies) == 3
    for copy in copies:
        assert_tells_nothing(copy)


@posix
def test_recordings_in_a_closed_folder_close_the_values_too():
    Path("raw").mkdir(mode=0o700)
    for number, series in enumerate(np.random.default_rng(0).normal(size=(12, 200))):
        np.savetxt(f"raw/{number}.txt", series)
    lines = [f"raw/{number}.txt,S{number},{'ab'[number % 2]}" for number in range(12)]
    Path("manifest.csv").write_text("\n".join(["file,subject,label", *lines]))
    run("lock", "manifest.csv", "--rate", 10, "--subjects", "S0,S1")
    assert next(Path().glob("*.values.json")).stat().st_mode & 0o777 == 0o600
    assert json.loads(run("inspect", "manifest.csv", "--rate", 10, "--window", 0.4, "--json"))["subjects"] == 10
    assert "is in a lockbox" in run("segment", "raw/1.txt", "--rate", 10, status=2)


def test_data_in_a_read_only_folder_still_lock_and_test(table, monkeypatch):
    def refuse(*_):
        raise PermissionError

    monkeypatch.setattr(lockbox, "write_like", refuse)
    run("lock", CSV)
    assert "from 10 subjects" in run("evaluate", CSV, "--permutations", 0, "--models", "lda")
    assert "Lockbox test 1" in run("test") and not list(Path().rglob("*.values.json"))


def test_who_has_which_label_cannot_be_found_by_trying():
    data = study(12, n_classes=2, one_label=True)
    swapped = data.changed(labels=data.labels[::-1])
    rosters = {unfool.evaluate(one, "lda", permutations=0).provenance.portrait.roster for one in (data, swapped)}
    assert len(rosters) == 1


def test_coarse_rows_are_not_hashed_and_an_edited_copy_is_refused():
    def made(seed):
        rng = np.random.default_rng(seed)
        return unfool.Dataset(rng.integers(0, 30, (300, 4)), rng.integers(0, 2, 300), subjects=None)

    data = made(0)
    box = unfool.audit.lock(data)
    assert_tells_nothing(Path(box.file_name))
    locked = set_aside(data, Origin())[0]
    assert not box.marks.rows and locked.sum() == 60
    with pytest.raises(unfool.InputError, match="edited copy"):
        locked_subjects(data.take(np.arange(299)))
    assert not any(map(locked_subjects, [data.take(~locked), *map(made, range(1, 30))]))


def test_format_1_keeps_its_lock_and_tests_and_gives_up_its_values(table):
    old = lockbox.load(FIXTURES / "format-1/lockbox.json")
    table.rename(columns=dict(zip(COLUMNS, old.portrait.columns, strict=True))).to_csv(CSV, index=False)
    shutil.copy(FIXTURES / "format-1/lockbox.json", old.file_name)
    assert "already" in run("lock", CSV, status=2)
    assert_tells_nothing(Path(old.file_name))
    [new] = lockbox.find([Path()])
    assert (new.subjects, new.tests, new.labels, new.when) == (old.subjects, old.tests, old.labels, old.when)
    assert np.allclose(new.values, old.values, atol=2e-6)
    shutil.rmtree(CSV.parent)
    assert locked_subjects(study(12, n_classes=2)) == LOCKED


@pytest.mark.parametrize("pattern", ["lockbox-????????????.json", "lockbox-*"])
def test_format_2_still_opens(pattern):
    for file in (FIXTURES / "lockbox-2").glob(pattern):
        shutil.copy(file, ".")
    assert bool(lockbox.find([Path()])[0].values) == pattern.endswith("*")
    data = study(12, n_classes=2)
    renamed = data.changed(subjects=np.char.lower(np.char.add("x", data.subjects.astype(str))))
    assert locked_subjects(renamed) == ["xs02", "xs07"]


def test_simca_neither_calibrates_on_locked_subjects_nor_judges_them(table, rest):
    table[::3].to_csv("new.csv", index=False)
    assert run("simca", CSV, "new.csv").count("of locked subjects left out") == 2
    for name in ("calibration.csv", "membership.csv"):
        assert not any(subject in Path("unfool-simca", name).read_text() for subject in LOCKED)
    whole, without = (unfool.Dataset(one[COLUMNS], one["label"], subjects=one["subject"]) for one in (table, rest))
    ours, expected = simca_study(whole), simca_study(without)
    pd.testing.assert_frame_equal(ours.errors, expected.errors)
    assert ours.calibration.names[-1] == f"row {len(table)}"
    with pytest.warns(UserWarning, match="Lockbox: 16 rows"):
        curve = unfool.error_curve(unfool.models.PLSLDA(2), whole, folds=np.arange(96) // 8)
    assert np.array_equal(curve.test_error, unfool.error_curve(unfool.models.PLSLDA(2), without, "subject").test_error)


def test_features_and_inspect_leave_locked_subjects_out(rest):
    assert "16 rows of locked" in run("features", CSV, "--out", "features.csv")
    assert pd.read_csv("features.csv")["subject"].tolist() == rest["subject"].tolist()
    facts = json.loads(run("inspect", CSV, "--json"))
    assert (facts["rows"], facts["subjects"]) == (80, 10) and "16 rows" in facts["lockbox"]


def test_predict_leaves_locked_subjects_out_until_the_model_is_tested(table, rest):
    run("evaluate", CSV, "--permutations", 0, "--models", "lda")
    table.drop(columns=["label", "subject"]).to_csv("bare.csv", index=False)
    for file in (CSV, "bare.csv"):
        assert "16 rows of locked" in run("predict", "unfool-results", file, "--out", "new.csv")
        assert len(pd.read_csv("new.csv")) == len(rest)
    run("test")
    run("predict", "unfool-results", CSV, "--out", "new.csv")
    assert len(pd.read_csv("new.csv")) == len(table)


def test_another_session_of_a_locked_subject_is_no_test_set(rest):
    other = study(12, n_classes=2, seed=1)
    with pytest.raises(unfool.InputError, match="Only `unfool test`"):
        unfool.evaluate(unfool.read(CSV), "lda", test=other.changed(columns=tuple(COLUMNS)).take(np.arange(16, 24)))


@posix
def test_the_cache_is_its_owners_alone():
    entry = Entry(Path("out/.features/one.npz"), "key")
    entry.save({"excerpt": np.arange(3)})
    assert entry.load()["excerpt"].tolist() == [0, 1, 2]
    assert not any(path.stat().st_mode & 0o077 for path in (entry.path, entry.path.parent))
