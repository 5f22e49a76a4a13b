"""Folders, accounts and designs that an ordinary run does not meet."""

import getpass
import os
import tempfile

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner

import unfool
from unfool.cli import main
from unfool.storage import lockbox, model_file
from unfool.storage.runs import MODEL, RESULTS, recorded_run


@pytest.fixture(scope="module")
def result():
    labels = np.arange(80) % 2
    X = np.random.default_rng(0).standard_normal((80, 2)) + labels[:, None]
    day = [f"day {row:02}" if row < 32 else "last day" for row in range(80)]
    return unfool.evaluate(unfool.Dataset(X, labels, subjects=None), "lda", permutations=0, n_jobs=1, confound=day)


def test_a_level_with_two_classes_is_found_among_many_with_one(result):
    (finding,) = (one for one in result.findings if one.id == "confound")
    assert "Within its levels" in finding.message
    assert "No level holds two classes" not in finding.message


def test_predict_spares_a_model_that_was_named_by_its_folder(result, tmp_path):
    (model := tmp_path / MODEL).write_bytes(saved := model_file.dumps(result.model))
    pd.DataFrame(result.data.X, columns=result.data.columns).to_csv(new := tmp_path / "new.csv", index=False)
    run = CliRunner().invoke(main, ["predict", str(tmp_path), str(new), "--out", str(model)])
    assert "is an input of this command" in run.output
    assert model.read_bytes() == saved


def test_results_of_another_program_are_no_earlier_run(tmp_path):
    (tmp_path / RESULTS).write_text('{"provenance": "another program"}')
    assert recorded_run(tmp_path) is None


@pytest.mark.skipif(not hasattr(os, "getuid"), reason="Users have no numbers here.")
def test_a_user_without_a_name_can_lock(monkeypatch, tmp_path):
    def nameless():
        raise KeyError("getpwuid(): uid not found")

    monkeypatch.setattr(getpass, "getuser", nameless)
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with lockbox.exclusive():
        assert (tmp_path / f"unfool-{os.getuid()}").is_dir()
