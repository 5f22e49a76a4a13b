"""Among independent rows, a class of one row is learned and not scored."""

import numpy as np
import pandas as pd
import pytest
from support import run

import unfool
from unfool.audit.wording import methods_paragraph


def clusters(sizes, seed=0):
    labels = np.repeat(list("abcde")[: len(sizes)], sizes)
    centres = 8 * np.eye(5)[np.repeat(np.arange(len(sizes)), sizes)]
    X = centres + np.random.default_rng(seed).standard_normal(centres.shape)
    return unfool.Dataset(X, labels, subjects=None)


@pytest.mark.parametrize(
    "options",
    [{}, {"metric": "accuracy"}, {"metric": "auc"}, {"folds": 3}, {"folds": "subject"}, {"folds": np.arange(25) % 5}],
    ids=str,
)
def test_a_class_of_one_row_is_in_the_model_and_not_in_the_score(options, tmp_path):
    data, test = clusters([12, 1, 12]), clusters([4, 4, 4], seed=1)
    result = unfool.evaluate(data, "lda", permutations=19, test=test, **options)
    assert result.model.classes_.tolist() == ["a", "b", "c"] and not result.dropped
    assert (result.score, result.chance) == pytest.approx((1, 0.5))
    assert len(result.test.predictions) == 12 and result.test.accuracy == 1
    assert "b" not in set(result.predictions["label"])
    assert [one.evidence for one in result.findings if one.id == "unevaluable-class"] == [{"classes": ["b"]}]
    assert "('b') were trained on, but not scored" in methods_paragraph(result)
    assert all(model.classes_.tolist() == ["a", "b", "c"] for model in map(result.fold_model, range(2)))
    result.save(tmp_path)
    assert unfool.load_result(tmp_path).score == result.score


def test_the_command_keeps_it_with_the_default_models(tmp_path):
    data = clusters([12, 1, 12, 2])
    pd.DataFrame(data.X, columns=list("vwxyz")).assign(label=data.labels).to_csv(tmp_path / "t.csv", index=False)
    said = run("evaluate", tmp_path / "t.csv", "--independent", "--repeats", 1, "--out", tmp_path / "out")
    assert "one row each: 'b'" in said and "chance is 0.33" in said
    assert unfool.load(tmp_path / "out").predict(data.X, check=False).tolist() == data.labels.tolist()


def test_one_small_class_among_many_does_not_halve_the_training_rows():
    assert unfool.evaluate(clusters([12, 2, 12]), "lda", permutations=0).n_folds == 10
    assert unfool.evaluate(clusters([12, 3]), "lda", permutations=0).n_folds == 3


def test_it_is_dropped_where_always_learning_it_would_leak():
    data = clusters([12, 1, 12])
    result = unfool.evaluate(data, "lda", permutations=0, new=np.arange(25) % 4)
    assert result.dropped == ("b",) and result.tested.all()
