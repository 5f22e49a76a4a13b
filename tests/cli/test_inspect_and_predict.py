import io
import json

import numpy as np
import pandas as pd
import pytest
from click.testing import CliRunner
from support import run, study

import unfool
from unfool.cli import main

RNG = np.random.default_rng(0)


def trained(path, folder, *options):
    run("evaluate", path, *options, "--models", "lda", "--permutations", 0, "--jobs", 1, "--out", folder / "out")
    return folder / "out" / "model.unfool"


def predicted(*words):
    outcome = CliRunner().invoke(main, ["predict", *map(str, words)], catch_exceptions=False)
    assert outcome.exit_code == 0, outcome.output
    return pd.read_csv(io.StringIO(outcome.stdout))


def probabilities(*words):
    return predicted(*words).filter(like="p_").to_numpy()


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    data, folder = study(6, 2), tmp_path_factory.mktemp("table")
    frame = (
        pd.DataFrame(data.X).add_prefix("f").assign(subject=data.subjects, label=data.labels, kind=["A", "B", "C"] * 16)
    )
    frame.to_csv(folder / "t.csv")
    return frame, folder / "t.csv", trained(folder / "t.csv", folder)


@pytest.fixture(scope="module")
def hearts(tmp_path_factory):
    """One study as intervals and as peaks at 250 Hz, and a model of each."""
    folders = {kind: tmp_path_factory.mktemp(kind) for kind in ("rr", "peaks")}
    for subject in range(4):
        for label, beat in (("rest", 220), ("run", 150)):
            steps = RNG.normal(beat, 6, 150).round()
            np.savetxt(folders["rr"] / f"S{subject}_{label}.txt", 4 * steps)
            np.savetxt(folders["peaks"] / f"S{subject}_{label}.txt", np.r_[0, steps.cumsum()])
    common = ("--pattern", "{subject}_{label}.txt", "--features", "hrv", "--rate", 250)
    return folders, {
        kind: trained(path, tmp_path_factory.mktemp("out"), *common, "--kind", kind) for kind, path in folders.items()
    }


def test_inspect_counts_and_guesses(table):
    facts = json.loads(run("inspect", table[1], "--json"))
    assert (facts["rows"], facts["subjects"], facts["classes"]) == (48, 6, {"class 0": 24, "class 1": 24})
    assert facts["guesses"] == list(unfool.read(table[1]).notes) != []
    assert all(guess in run("inspect", table[1]) for guess in facts["guesses"])


def test_inspect_helps_before_the_columns_are_known(table, tmp_path):
    table[0].rename(columns={"subject": "Patient", "label": "state"}).to_csv(path := tmp_path / "t.csv", index=False)
    output = run("inspect", path)
    assert "--label (it could be 'state'" in output
    assert "--subject (it could be 'Patient'" in output
    facts = json.loads(run("inspect", path, "--json", "--out", tmp_path))
    assert (facts["subjects"], facts["classes"], set(facts["needs"])) == (None, None, {"label", "subject"})
    assert "<svg" in (tmp_path / "inspection.html").read_text()


def test_inspect_counts_beats(hearts):
    assert "Of 1,200 beat intervals" in run("inspect", hearts[0]["rr"])


def test_predict_matches_columns_by_name(table, tmp_path):
    frame, path, model = table
    expected = unfool.load(model).predict_proba(unfool.read(path))
    np.testing.assert_allclose(probabilities(model, path), expected)
    one = frame.drop(columns=["subject", "label"]).iloc[[5], ::-1].rename(columns=str.upper).assign(other=3.5)
    one.to_csv(tmp_path / "one.csv", index=False, sep=";", decimal=",")
    np.testing.assert_allclose(probabilities(model, tmp_path / "one.csv"), expected[[5]])
    frame.drop(columns=["f2", "kind"]).to_csv(tmp_path / "less.csv")
    assert "lacks columns that the model needs: 'f2', 'kind'" in run("predict", model, tmp_path / "less.csv", status=2)


def test_predict_on_headerless_tables(table, tmp_path):
    frame = table[0].drop(columns=["kind", "subject"])
    frame.to_csv(tmp_path / "t.data", header=False)
    model = trained(tmp_path / "t.data", tmp_path, "--label", "last", "--independent")
    frame.drop(columns="label").to_csv(tmp_path / "bare.data", header=False, index=False)
    expected = unfool.load(model).predict_proba(frame.drop(columns="label").to_numpy())
    for name in ("t.data", "bare.data"):
        np.testing.assert_allclose(probabilities(model, tmp_path / name), expected)


@pytest.mark.parametrize(("kind", "other"), [("rr", "peaks"), ("peaks", "rr")])
def test_predict_knows_the_kind_and_refuses_the_other(hearts, kind, other):
    folders, models = hearts
    assert list(predicted(models[kind], folders[kind]).prediction) == ["rest", "run"] * 4
    assert f"--kind {other}" in run("predict", models[kind], folders[other] / "S0_run.txt", status=2)
    told = probabilities(models[kind], folders[other] / "S0_run.txt", "--kind", other, "--rate", 250)
    np.testing.assert_allclose(told, probabilities(models[kind], folders[kind])[[1]])


def test_a_recording_without_beats_gets_no_prediction(hearts, tmp_path):
    (tmp_path / "a.txt").write_text("812\n")
    (tmp_path / "b.txt").write_bytes((hearts[0]["rr"] / "S0_run.txt").read_bytes())
    assert list(predicted(hearts[1]["rr"], tmp_path).prediction.fillna("")) == ["", "run"]


def test_predict_on_signals(tmp_path):
    def part(subject, label, rate=20):
        values = RNG.normal(0, 1 + 3 * (label == "b"), (60, 2))
        return pd.DataFrame(values, columns=["x", "y"]).assign(time=np.arange(60) / rate, who=subject, state=label)

    pd.concat([part(f"S{s}", label) for s in range(4) for label in "ab"]).to_csv(
        path := tmp_path / "t.csv", index=False
    )
    model = trained(
        path,
        tmp_path,
        "--subject",
        "who",
        "--label",
        "state",
        "--kind",
        "signal",
        "--features",
        "summary",
        "--window",
        1,
    )
    table = predicted(model, path)
    assert list(table.prediction) == list(table.state) == ["a", "b"] * 4
    part("S", "b")[["y", "x"]].to_csv(tmp_path / "one.csv", index=False)
    assert list(predicted(model, tmp_path / "one.csv", "--per-window").window_start_s) == [0, 1, 2]
    part("S", "b", rate=40).to_csv(tmp_path / "fast.csv", index=False)
    assert "sampled at 40 Hz" in run("predict", model, tmp_path / "fast.csv", status=2)
    assert "20 Hz" in run("predict", model, tmp_path / "one.csv", "--rate", 40, status=2)


def test_no_input_is_overwritten(hearts):
    folders, models = hearts
    before = (recording := folders["rr"] / "S0_run.txt").read_bytes()
    assert "is an input" in run("predict", models["rr"], folders["rr"], "--out", recording, status=2)
    assert "is an input" in run(
        "features", folders["rr"], "--pattern", "{subject}_{label}.txt", "--out", recording, status=2
    )
    assert recording.read_bytes() == before


def test_features_keep_subjects_and_labels(table, tmp_path):
    frame = table[0].assign(label=["=1+1", "NA", "<script>", "$x^$"] * 12, subject=np.repeat(["007", "-x", "1.0"], 16))
    frame.to_csv(tmp_path / "t.csv", index=False)
    run("features", tmp_path / "t.csv", "--features", "raw", "--out", tmp_path / "f.csv")
    again = unfool.read(tmp_path / "f.csv")
    assert (list(again.labels), list(again.subjects)) == (list(frame.label), list(frame.subject))
    np.testing.assert_array_equal(again.X, unfool.read(tmp_path / "t.csv").X)


def test_inspect_lists_the_features_that_evaluate_uses_and_counts_empty_cells_once(tmp_path):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(90, 3)), columns=list("abc")).assign(
        site=np.repeat(["north", "south", "west"], 30), pain=rng.choice(["dull", "sharp", "mild"], 90), y=[0, 1] * 45
    )
    frame.loc[:4, "pain"] = frame.loc[10:11, "a"] = np.nan
    frame.to_csv(path := tmp_path / "t.csv", index=False)
    facts = json.loads(run("inspect", path, "--label", "y", "--independent", "--json"))
    used = unfool.evaluate(unfool.read(path, label="y", independent=True), "lda", permutations=0).data
    assert facts["columns"] == list(used.columns) and "site" in facts["other_columns"]
    assert any(guess.startswith("Not a feature, being a site") for guess in facts["guesses"])
    assert facts["missing"] == 7


def test_probabilities_are_rounded_on_a_terminal_only(table, tmp_path, monkeypatch):
    _, path, model = table
    piped = probabilities(model, path)
    monkeypatch.setattr("unfool.cli.commands.predict._on_terminal", lambda: True)
    assert np.array_equal(probabilities(model, path), piped.round(4)) and not np.array_equal(piped, piped.round(4))
    run("predict", model, path, "--out", tmp_path / "p.csv")
    assert np.array_equal(pd.read_csv(tmp_path / "p.csv").filter(like="p_"), piped)
