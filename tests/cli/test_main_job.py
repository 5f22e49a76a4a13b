import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
from support import run


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    return folder, run("demo", "--out", folder)


def results(folder):
    return json.loads((folder / "results.json").read_text())


def test_help_imports_no_numerical_library():
    program = "import sys; from unfool.cli import main; main(['--help'], standalone_mode=False); print(*sys.modules)"
    words = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True, check=True).stdout.split()
    assert "evaluate" in words
    assert not {"numpy", "scipy", "pandas", "sklearn", "numba", "matplotlib"} & set(words)


def test_the_demo_writes_a_study_and_its_results(demo):
    folder, printed = demo
    found = results(folder)
    assert "simulated" in printed
    assert f"{found['score']:.2f}" in printed
    assert found["chance"] < found["interval"][0] < found["score"] < found["interval"][1]
    assert (found["format"], found["n_subjects"], found["n_rows"], found["p_value"]) == (1, 20, 180, 0.005)
    assert {"model", "features", "setting"} <= set(found["selected"])


def test_the_score_follows_from_the_predictions(demo):
    table = pd.read_csv(demo[0] / "predictions.csv")
    recalls = table.groupby(["label", "subject"])["share_right"].mean()
    assert recalls.groupby("label").mean().mean() == pytest.approx(results(demo[0])["score"], abs=1e-5)
    assert table.groupby("subject")["fold"].nunique().max() == 1


def test_predict_applies_the_model_to_raw_recordings(demo, tmp_path):
    manifest = demo[0] / "simulated-hearts/manifest.csv"
    run("predict", demo[0] / "model.unfool", manifest, "--out", tmp_path / "new.csv")
    table = pd.read_csv(tmp_path / "new.csv")
    assert np.allclose(table[["p_arithmetic", "p_rest", "p_walking"]].sum(axis=1), 1)
    assert np.mean(table["prediction"] == pd.read_csv(manifest)["label"]) > 0.6


def test_written_features_evaluate_like_the_recordings(demo, tmp_path):
    manifest, options = demo[0] / "simulated-hearts/manifest.csv", ["--models", "lda", "--permutations", 0]
    run("features", manifest, "--kind", "rr", "--features", "hrv", "--out", tmp_path / "hrv.csv")
    run("evaluate", tmp_path / "hrv.csv", *options, "--folds", "subject", "--out", tmp_path / "a")
    run("evaluate", manifest, "--features", "hrv", *options, "--folds", "subject", "--out", tmp_path / "b")
    assert results(tmp_path / "a")["score"] == pytest.approx(results(tmp_path / "b")["score"])
    assert results(tmp_path / "a")["n_folds"] == 20


def test_the_demo_never_overwrites_an_edited_file(tmp_path):
    (tmp_path / "simulated-hearts").mkdir()
    (tmp_path / "simulated-hearts/manifest.csv").write_text("mine")
    assert "would be lost" in run("demo", "--out", tmp_path, status=2)
    assert (tmp_path / "simulated-hearts/manifest.csv").read_text() == "mine"


def test_heart_beats_from_peak_positions(public_data, tmp_path):
    run(
        "evaluate",
        public_data / "gudb/manifest.csv",
        "--kind",
        "peaks",
        "--rate",
        250,
        "--repeats",
        1,
        "--out",
        tmp_path,
    )
    found = results(tmp_path)
    assert (found["n_subjects"], found["n_rows"], found["chance"]) == (25, 123, 0.2)
    assert found["interval"][0] > 0.3


def test_voices_score_far_below_what_a_random_split_claims(public_data, tmp_path):
    run("evaluate", public_data / "parkinsons/parkinsons_with_subject.csv", "--label", "status", "--out", tmp_path)
    found = results(tmp_path)
    assert (found["n_subjects"], found["n_rows"]) == (32, 195)
    assert 0.5 < found["score"] < 0.82
