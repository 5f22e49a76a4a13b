"""Nothing is lost, whenever a run stops."""

import errno
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from itertools import count
from pathlib import Path

import pandas as pd
import pytest
from support import run, study

from unfool import InputError
from unfool.io.open_table import read_table
from unfool.storage import files
from unfool.storage.export import to_csv, to_json

pytestmark = pytest.mark.filterwarnings("ignore::unfool.errors.Notice")
NAMES = ("model.unfool", "report.html", "results.json")
KILLED = """
import os, pathlib, sys
from unfool.storage.files import publish
left = int(sys.argv[2])
def die(event, arguments):
    global left
    if event in ("os.rename", "os.remove") and (left := left - 1) < 0:
        os._exit(9)
sys.addaudithook(die)
publish(pathlib.Path(sys.argv[1]), dict.fromkeys(sys.argv[3:], b"new"))
"""


def run_of(text):
    return dict.fromkeys(NAMES, text.encode())


def contents(folder):
    return {name: (folder / name).read_bytes() for name in NAMES if (folder / name).exists()}


def assert_whole(folder):
    """The old run is somewhere in full, no folder mixes two, and results.json stands only in a full one."""
    runs = [contents(run) for run in (folder, *files.earlier_runs(folder))]
    assert run_of("old") in runs
    assert all(len(set(run.values())) <= 1 and ("results.json" not in run or len(run) == 3) for run in runs)


def test_killed_at_every_step(tmp_path):
    for step in count():
        files.publish(folder := tmp_path / str(step), run_of("old"))
        status = subprocess.run([sys.executable, "-c", KILLED, folder, str(step), *NAMES]).returncode
        assert_whole(folder)
        files.publish(folder, run_of("next"))
        assert_whole(folder)
        assert contents(folder) == run_of("next")
        if status != 9:
            break
    assert status == 0
    assert step >= 2 * len(NAMES)


@pytest.mark.parametrize("n_writes", range(6))
@pytest.mark.parametrize("failure", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_full_disk_or_an_interrupt_changes_nothing(tmp_path, monkeypatch, n_writes, failure):
    files.publish(tmp_path, run_of("old"))
    writes = count()

    def fsync(_):
        if next(writes) >= n_writes:
            raise failure

    monkeypatch.setattr(os, "fsync", fsync)
    with pytest.raises((InputError, KeyboardInterrupt)):
        files.publish(tmp_path, run_of("new"))
    with pytest.raises((InputError, KeyboardInterrupt)):
        files.write_file(tmp_path / "results.json", b"new")
    assert contents(tmp_path) == run_of("old")
    assert {path.name for path in tmp_path.iterdir()} <= {*NAMES, ".lock"}


def test_runs_at_the_same_time_do_not_mix(tmp_path):
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda number: files.publish(tmp_path, run_of(str(number))), range(8)))
    runs = [contents(run) for run in (tmp_path, *files.earlier_runs(tmp_path))]
    assert sorted(runs, key=str) == [run_of(str(number)) for number in range(8)]


def test_an_output_folder_is_checked_without_a_trace(tmp_path):
    files.require_writable(tmp_path / "new" / "out", NAMES)
    assert not list(tmp_path.iterdir())
    (data := tmp_path / "results.json").write_text("data")
    with pytest.raises(InputError, match="is an input"):
        files.require_writable(tmp_path, NAMES, [data])
    with pytest.raises(InputError, match="Cannot write"):
        files.require_writable(data / "out", NAMES)


def test_writing_follows_a_link(tmp_path):
    (link := tmp_path / "link.csv").symlink_to(tmp_path / "real.csv")
    files.write_file(link, b"new")
    assert link.is_symlink()
    assert (tmp_path / "real.csv").read_bytes() == b"new"


def test_formulas_stay_text_and_come_back(tmp_path):
    labels = ["=1+1", "'=1+1", "+a", "-b", "@c", "-1.5", "'d", "<script>"]
    (path := tmp_path / "t.csv").write_bytes(to_csv(pd.DataFrame({"label": labels, "=x": -1.0})))
    assert path.read_text().splitlines()[:2] == ["label,'=x", "'=1+1,-1.0"]
    assert read_table(path).to_dict("list") == {"label": labels, "=x": ["-1.0"] * 8}


def test_json_is_strict():
    assert to_json([float("nan"), float("inf"), 1]).split() == [b"[", b"null,", b"null,", b"1", b"]"]


@pytest.mark.parametrize("held", NAMES)
@pytest.mark.parametrize("refused", [("unlink", "replace"), ("read_bytes",)], ids=["shared", "exclusive"])
def test_a_file_that_is_held_open_loses_neither_run(tmp_path, monkeypatch, held, refused):
    files.publish(tmp_path, run_of("old"))
    with monkeypatch.context() as windows:
        hold_open(windows, tmp_path / held, refused)
        with pytest.raises(files.KeptElsewhere, match=rf"{held} cannot be replaced.*newer.1"):
            files.publish(tmp_path, run_of("new"))
    assert [contents(run) for run in (tmp_path, *files.earlier_runs(tmp_path))] == [run_of("old"), run_of("new")]


def test_a_table_goes_beside_one_that_is_held_open(tmp_path, monkeypatch):
    (table := tmp_path / "t.csv").write_text("old")
    hold_open(monkeypatch, table)
    with pytest.raises(InputError, match=r"t-2\.csv"):
        files.write_file(table, b"new")
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"t.csv": "old", "t-2.csv": "new"}


def hold_open(monkeypatch, held, refused=("unlink", "replace")):
    """As Excel does on Windows."""
    for name in refused:

        def attempt(*paths, usual=getattr(Path, name), **options):  # noqa: B008
            if held.resolve() in (path.resolve() for path in paths):
                raise PermissionError(errno.EACCES, "In use", str(paths[0]))
            return usual(*paths, **options)

        monkeypatch.setattr(Path, name, attempt)


def test_commands_that_share_a_folder(monkeypatch):
    def listed(folder):
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*") if path.is_file()}

    data = study(6, 2)
    pd.DataFrame(data.X).add_prefix("x").assign(subject=data.subjects, label=data.labels).to_csv("t.csv", index=False)
    evaluate, out = (
        ("evaluate", "t.csv", "--models", "lda", "--permutations", 0, "--repeats", 1),
        Path("unfool-results"),
    )
    out.mkdir()
    for name in ("report.html", "calibration.csv", "notes.txt"):
        (out / name).write_text("mine")
    assert f"Moved 'report.html' to {out / 'earlier/1'}" in run(*evaluate)
    assert "Moved" not in run(*evaluate)
    evaluation = listed(out)
    assert "'calibration.csv'" in run("simca", "t.csv", "--out", out)
    assert listed(out / "earlier/3") | {"notes.txt": b"mine"} == evaluation
    assert not {"results.json", "predictions.csv"} & set(simca := listed(out))
    with pytest.raises(InputError, match="is an input"):
        files.require_writable(out, NAMES, [out / "membership.csv"])
    run(*evaluate)
    assert listed(out / "earlier/4") | {"notes.txt": b"mine"} == simca
    assert set(listed(out)) == set(evaluation) - {"calibration.csv"}

    os.utime(out / "predictions.csv", (time.time() + 5,) * 2)
    assert "'predictions.csv'" in run(*evaluate)
    evaluation = listed(out)
    hold_open(monkeypatch, out / "predictions.csv")
    assert f"Report: {out / 'newer/1/report.html'}" in run(*evaluate, "--seed", 1, status=2)
    assert listed(out) == evaluation
    assert set(listed(out / "newer/1")) == set(evaluation) - {"notes.txt"}
