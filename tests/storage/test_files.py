"""Nothing is lost, whenever a run stops."""

import errno
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from itertools import count

import pandas as pd
import pytest

from unfool import InputError
from unfool.io.open_table import read_table
from unfool.storage import files
from unfool.storage.export import to_csv, to_json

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
