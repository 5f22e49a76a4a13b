from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from support import run

import unfool
from unfool.cli.demos.complexity.experiment import compare_approximations
from unfool.cli.demos.complexity.report import conclusions
from unfool.data import simulate


def two_regimes(seed=0):
    return np.append(simulate.arma(1000, seed=seed), simulate.arma(1400, [0.95], [-0.9], seed) / 4)


def test_segments_of_several_subjects_can_be_evaluated(tmp_path):
    manifests = []
    for seed in range(3):
        np.savetxt(file := tmp_path / f"P{seed}.txt", two_regimes(seed))
        assert "changes complexity once" in run(
            "segment", file, "--rate", 100, "--window", 1, "--out", tmp_path / "out"
        )
        manifests.append(pd.read_csv(tmp_path / "out" / "segments.csv"))
    assert manifests[0]["end_s"].tolist() == pytest.approx([10, 24], abs=1)
    assert (tmp_path / "out" / "segments.png").read_bytes().startswith(b"\x89PNG")
    pd.concat(manifests).to_csv(tmp_path / "out" / "all.csv", index=False)
    data = unfool.read(tmp_path / "out" / "all.csv", rate=100)
    np.testing.assert_allclose(np.hstack(list(data.X[:2]))[0], two_regimes())
    assert unfool.evaluate(data.windows(2), "lda", "complexity", permutations=0).score > 0.9


def test_times_follow_the_clock_across_a_gap(tmp_path):
    time = np.arange(2400) / 100 + 60 * (np.arange(2400) >= 500)
    pd.DataFrame({"time_s": time, "<b>x": two_regimes()}).to_csv(tmp_path / "a.csv", index=False)
    run("segment", tmp_path / "a.csv", "--out", tmp_path)
    assert pd.read_csv(tmp_path / "segments.csv")["end_s"].tolist() == pytest.approx([70, 84], abs=0.6)
    np.testing.assert_allclose(np.hstack(list(unfool.read(tmp_path / "segments.csv").X))[0], two_regimes())
    assert "<b>x" not in (tmp_path / "segments.html").read_text()


def test_beats_are_split_on_their_own_clock(tmp_path):
    rr_ms = (800 + 15 * two_regimes()).round()
    np.savetxt(tmp_path / "peaks.txt", 30_000 + np.append(0, rr_ms.cumsum()), fmt="%d")
    run("segment", tmp_path / "peaks.txt", "--kind", "peaks", "--rate", 1000, "--out", tmp_path)
    first, second = (part[part > 0] for part in unfool.read(tmp_path / "segments.csv", kind="peaks", rate=1000).X)
    assert len(first) == pytest.approx(1000, abs=60)
    np.testing.assert_allclose(np.append(first, second), rr_ms)


def test_a_steady_recording_is_one_segment_and_bad_input_is_explained(tmp_path):
    np.savetxt(file := tmp_path / "segments.csv", simulate.arma(1000))
    said = run("segment", file, "--out", tmp_path / "out")
    assert "No change" in said
    assert "--rate 1" in said
    assert "would be replaced" in run("segment", file, "--out", tmp_path, status=2)
    assert "takes 6 windows" in run("segment", file, "--window", 500, "--out", tmp_path / "out", status=2)
    assert "positive" in run("segment", file, "--window", "nan", "--out", tmp_path / "out", status=2)
    assert "absent.csv" in run("segment", tmp_path / "absent.csv", "--out", tmp_path / "out", status=2)


def test_the_complexity_demo_writes_its_tables_and_splits_its_recording(tmp_path):
    run("demo", "complexity", "--out", tmp_path)
    table = pd.read_csv(tmp_path / "complexity.csv")
    assert len(table) == 24
    assert table["error_classification"].between(table["low_classification"], table["high_classification"]).all()
    assert table["error_classification"].mean() < 0.15
    assert pd.read_csv(tmp_path / "segments.csv")["start_s"].tolist() == pytest.approx([0, 20, 50], abs=1.9)


def test_the_experiments_text_follows_its_numbers():
    experiment = compare_approximations(30, 100)
    outcomes = {
        "does not classify clearly": [5, 5, 5, 5],
        "lift classifies better": [9, 9, 0, 9],
        "better than cspline": [20, 1, 1, 1],
    }
    for words, wrong in outcomes.items():
        assert words in conclusions(replace(experiment, wrong=np.tile(wrong, (6, 1))))[0]
