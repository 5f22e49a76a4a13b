import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import balanced_accuracy_score, roc_auc_score
from support import run, study

import unfool
from unfool.audit.predictions import score_predictions
from unfool.audit.probabilities import two_class
from unfool.storage.export import to_csv


def table(n_subjects=6, **columns):
    """Four rows a subject, of which the last is wrong, and two subjects a fold."""
    subject = np.repeat(np.arange(n_subjects), 4)
    guesses = {"label": list("abab") * n_subjects, "prediction": list("abaa") * n_subjects}
    return pd.DataFrame({"subject": [f"S{n}" for n in subject], **guesses, "fold": subject // 2}).assign(**columns)


def ids(result):
    return [finding.id for finding in result.findings]


@given(st.integers(0, 10**6))
def test_the_score_is_scikit_learns_with_subjects_weighted_equally(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.integers(0, (5, 3, 3), (80, 3)), columns=["subject", "label", "prediction"])
    weights = 1 / frame.groupby(["subject", "label"]).label.transform("size")
    expected = balanced_accuracy_score(frame.label, frame.prediction, sample_weight=weights)
    assert score_predictions(frame).score == pytest.approx(expected)


@pytest.mark.parametrize("labels", [("rest", "=work"), (0, 1), ("NA", "007")])
def test_our_own_predictions_give_our_own_figures(tmp_path, labels):
    data = study(8, 2, uneven=True)
    result = unfool.evaluate(data.changed(labels=np.where(data.labels == "class 0", *labels)), "lda", permutations=0)
    (tmp_path / "predictions.csv").write_bytes(to_csv(result.predictions))
    record = json.loads(run("audit", tmp_path / "predictions.csv", "--json"))
    assert [record["score"], *record["interval"]] == pytest.approx([result.score, *result.interval])
    assert record["two_class"]["auc"]["value"] == pytest.approx(two_class(result).auc.value)
    assert record["findings"] == []


def test_subjects_in_several_folds_are_named():
    assert ids(score_predictions(table())) == []
    leaky = table()
    leaky.loc[0, "fold"] = 2
    result = score_predictions(leaky)
    assert result.leaky and result.findings[0].evidence == {"subjects": ["S0"]}


def test_a_subject_spelled_otherwise_in_another_fold_is_a_leak():
    leaky = table()
    leaky.loc[0, ["subject", "fold"]] = "s00", 2
    assert "subject-leakage" in ids(score_predictions(leaky))


def test_without_folds_the_split_is_not_vouched_for():
    assert ids(score_predictions(table().drop(columns="fold"))) == ["unverifiable-split"]


@pytest.mark.parametrize("column", ["fold", "split"])
def test_only_test_rows_are_scored(column):
    frame = table().drop(columns="fold").assign(**{column: np.repeat(["Train", "val", "test"], 8)})
    frame.loc[:7, "prediction"] = None
    result = score_predictions(frame)
    assert (result.n_rows, result.score, ids(result)) == (8, 0.75, [])
    assert ids(score_predictions(frame[:16])) == ["selection-bias"]
    frame.loc[0, "subject"] = "s5"
    assert score_predictions(frame).findings[0].evidence == {"subjects": ["S5"]}


def test_folds_may_list_their_training_rows():
    folds = [table(fold=k, split=np.where(table().fold == k, "test", "train")) for k in range(3)]
    result = score_predictions(pd.concat(folds))
    assert (result.n_rows, ids(result)) == (24, [])
    folds[1].loc[0, "split"] = "test"
    assert score_predictions(pd.concat(folds)).findings[0].evidence == {"subjects": ["S0"]}


def test_other_spellings_match_and_other_words_are_wrong():
    assert score_predictions(table(label=[0, 1] * 12, prediction=[0.0, 1.0] * 12)).score == 1
    assert score_predictions(table(label=[True, False] * 12, prediction=[" TRUE", "false"] * 12)).score == 1
    result = score_predictions(table(prediction=["a", "b", "a", "unsure"] * 6))
    assert (result.score, result.chance, ids(result)) == (0.75, 0.5, ["unknown-prediction"])


def test_a_class_of_one_subject_counts_only_in_a_test_set():
    frame = table()
    frame.loc[3, "label"] = "c"
    crossed, held_out = score_predictions(frame), score_predictions(frame.drop(columns="fold"))
    assert (crossed.chance, held_out.chance) == (1 / 2, 1 / 3)
    assert "unevaluable-class" in ids(crossed) and "unevaluable-class" in ids(held_out)


def test_one_column_of_probabilities_gives_the_auc():
    frame = table(p_b=np.random.default_rng(0).random(24))
    pooled = two_class(score_predictions(frame.drop(columns="fold"))).auc.value
    assert pooled == pytest.approx(roc_auc_score(frame.label, frame.p_b))
    pairs = frame.merge(frame, on="fold").query("subject_x != subject_y and label_x > label_y")
    assert two_class(score_predictions(frame)).auc.value == pytest.approx((pairs.p_b_x > pairs.p_b_y).mean())
    assert two_class(score_predictions(table())).auc is None


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (table().drop(columns="subject"), "no column called 'subject' .* --independent"),
        (table(prediction=["a", None] * 12), "Row 2 has nothing in the column 'prediction'"),
        (table(prediction=np.linspace(0.1, 0.9, 24)), "not as probabilities"),
        (table(label="a"), "nothing to tell apart"),
        (table(label=[f"row {n}" for n in range(24)]), "so not classes"),
        (table(label=np.arange(24) / 3), "Row 1 has 'a' in the column 'prediction', which is no number"),
        (table(fold="train"), "No row holds a held-out prediction"),
        (table(p_b=[0.5, 0.5, 7] * 8), "Row 3 has no probability"),
    ],
)
def test_bad_tables_are_explained(tmp_path, frame, message):
    frame.to_csv(path := tmp_path / "mine.csv", index=False)
    with pytest.raises(unfool.InputError, match=f"mine.csv: .*{message}"):
        score_predictions(path)


def test_the_command_warns_in_its_first_line_and_writes_a_page(tmp_path):
    frame = table(fold=np.arange(24) % 3, prediction=["a", "b", "a", "<b>"] * 6).rename(columns={"subject": "who"})
    frame.to_csv(path := tmp_path / "mine.csv", index=False)
    output = run("audit", path, "--subject", "who", "--out", tmp_path)
    assert output.startswith("Score, NOT valid for new subjects: 0.75") and "Warning (subject-leakage)" in output
    assert "&lt;b&gt;" in (tmp_path / "audit.html").read_text()
    assert json.loads((tmp_path / "audit.json").read_text())["leaky"]
    assert "taken as independent" in run("audit", path, "--independent")
    assert "--subject" in run("audit", path, status=2)
    assert "absent.csv" in run("audit", tmp_path / "absent.csv", status=2)
