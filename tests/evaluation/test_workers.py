"""A cluster and a resumed run give the answer of a plain local one."""

import json
import subprocess
import sys
from contextlib import ExitStack, closing

import edfio
import numpy as np
import pytest
from support import study

import unfool
from unfool.evaluation import nested
from unfool.evaluation.parallel import checkpoints, cluster
from unfool.evaluation.parallel.workers import executor_for
from unfool.io.file_recording import FileRecording

OPTIONS = {"models": ["lda", "pls-lda"], "folds": 5, "repeats": 1, "permutations": 19}


def assert_same(one, other):
    assert np.array_equal(one.held_out, other.held_out)
    assert np.array_equal(one.permutation.null, other.permutation.null)
    assert one.findings == other.findings


@pytest.fixture
def dask_cluster(tmp_path):
    """A real scheduler and two worker processes on the loopback address."""
    distributed = pytest.importorskip("distributed")
    file = tmp_path / "scheduler.json"
    common = ["--host", "127.0.0.1", "--scheduler-file", file, "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    with ExitStack() as stack:
        processes = []
        for words in commands:
            process = subprocess.Popen([sys.executable, "-m", "dask", *words, *common], stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            processes.append(process)
        with distributed.Client(scheduler_file=str(file), timeout=120) as client:
            client.wait_for_workers(2, timeout=120)
        yield json.loads(file.read_text())["address"], processes


def assert_workers_read_the_files(address, folder, monkeypatch):
    raw = unfool.simulate.eeg_study(n_subjects=5, seconds=20)
    for values, subject, label in zip(raw.X, raw.subjects, raw.labels, strict=True):
        signals = [edfio.EdfSignal(x, raw.rate, label=name) for name, x in zip(raw.columns, values, strict=True)]
        edfio.Edf(signals).write(folder / f"{subject}_{label}.edf")
    reading = {"pattern": "{subject}_{label}.edf", "kind": "eeg", "window": 4}
    local = unfool.evaluate(unfool.read(folder, **reading), features="bands", **OPTIONS)
    with monkeypatch.context() as here, executor_for(1, address) as executor:
        here.setattr("unfool.data.prepared.IN_MEMORY_BYTES", 1000)
        here.setattr("unfool.study.signal_view", lambda *_: None)
        here.delattr(FileRecording, "signal")
        data = unfool.read(folder, executor=executor, **reading)
        remote = unfool.evaluate(data, features="bands", scheduler=address, **OPTIONS)
    assert data.on_disk
    np.testing.assert_allclose(remote.held_out, local.held_out)


def test_a_cluster_gives_the_local_answer_even_if_a_worker_is_killed(dask_cluster, tmp_path, monkeypatch):
    address, (scheduler, *workers) = dask_cluster
    data, sent = study(effect=0.5), []
    broadcast = cluster.Cluster._broadcast
    monkeypatch.setattr(cluster.Cluster, "_broadcast", lambda self, value: sent.append(value) or broadcast(self, value))
    local = unfool.evaluate(data, **OPTIONS)

    assert_same(unfool.evaluate(data, scheduler=address, **OPTIONS), local)
    assert sum(getattr(value, "X", None) is not None and np.shares_memory(value.X, data.X) for value in sent) == 1

    timed = unfool.Dataset(data.X[:, 1:], data.X[:, 0], subjects=data.subjects, meta={"day": np.arange(120) % 12})
    timed = timed.take(timed.subjects < "S03")
    asked = {"models": "pls", "later": "day", "personal": True, "permutations": 19}
    assert_same(unfool.evaluate(timed, scheduler=address, **asked), unfool.evaluate(timed, **asked))

    assert_workers_read_the_files(address, tmp_path, monkeypatch)

    def kill_one(stage, done, total):
        if done == 1 and workers[0].poll() is None:
            workers[0].kill()
            workers[0].wait()

    assert_same(unfool.evaluate(data, scheduler=address, progress=kill_one, **OPTIONS), local)
    assert workers[0].returncode is not None

    with closing(cluster.Cluster(address)) as idle:
        with pytest.raises(unfool.InputError, match=r"last worker.*To resume"):
            unfool.evaluate(data, scheduler=address, progress=lambda *_: workers[1].kill(), **OPTIONS)
        with pytest.raises(unfool.InputError, match=r"last worker.*To resume"):
            list(idle.executor().map(abs, [1]))
        scheduler.kill()
        scheduler.wait()
        monkeypatch.setattr(cluster, "_SILENCE_S", 1)
        with pytest.raises(unfool.InputError, match=r"no longer answers.*To resume"):
            list(idle.executor().map(abs, [1]))


def test_a_malformed_scheduler_address_is_bad_input():
    pytest.importorskip("distributed")
    with pytest.raises(unfool.InputError, match="No Dask scheduler answers"):
        unfool.evaluate(study(), scheduler="nonsense://127.0.0.1:1", **OPTIONS)


@pytest.fixture
def interrupted(tmp_path, monkeypatch):
    """A folder of checkpoints from a run that stopped after the inner splits and two outer ones."""
    monkeypatch.setattr(checkpoints, "PATIENCE_S", 0)

    def interrupt(stage, done, total):
        if stage.startswith("Testing") and done == 2:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        unfool.evaluate(study(), checkpoints=tmp_path / "kept", progress=interrupt, **OPTIONS)
    return tmp_path / "kept"


def first_counts(data, folder):
    """The result, and how many pieces each stage had done when it began."""
    counts = {}
    result = unfool.evaluate(
        data, checkpoints=folder, progress=lambda stage, done, _: counts.setdefault(stage, done), **OPTIONS
    )
    return result, [counts[nested.INNER_STAGE], counts[nested.OUTER_STAGE]]


def test_an_interrupted_run_resumes_without_redoing_finished_work(interrupted):
    result, counts = first_counts(study(), interrupted)
    assert counts == [10, 2]
    assert_same(result, unfool.evaluate(study(), **OPTIONS))
    assert not interrupted.exists()


def test_a_changed_run_uses_no_old_checkpoints_and_leaves_none(interrupted):
    data = study()
    data.X[3, 3] += 1e-9
    (interrupted / "notes").mkdir()
    assert first_counts(data, interrupted)[1] == [0, 0]
    assert [path.name for path in interrupted.iterdir()] == ["notes"]


def test_a_run_that_finishes_spares_the_checkpoints_of_one_that_goes_on(interrupted):
    left = []

    def meanwhile(stage, done, total):
        if stage == nested.OUTER_STAGE and done == 2:
            first_counts(study(seed=1), interrupted)
            left.extend(interrupted.glob("*/*.zip"))

    unfool.evaluate(study(), checkpoints=interrupted, progress=meanwhile, **OPTIONS)
    assert len(left) == 12
    assert not interrupted.exists()


def test_a_damaged_checkpoint_is_redone(interrupted):
    for path in interrupted.glob("*/0.zip"):
        path.write_bytes(path.read_bytes()[:-40])
    result, counts = first_counts(study(), interrupted)
    assert counts == [9, 1]
    assert_same(result, unfool.evaluate(study(), **OPTIONS))
