"""The wrong ways of scoring give what scikit-learn gives for them, and never touch the result."""

import json

import numpy as np
import pytest
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from support import study

import unfool
from unfool.audit.ladder import fold_tasks, score_without_hindsight
from unfool.core.sampling import assign_folds
from unfool.data.simulate.hearts import heart_study
from unfool.evaluation.cross_validate import FoldContext, cross_validate
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Plan, final_model, nested
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.permutation import permutation_test
from unfool.evaluation.questions import Question
from unfool.evaluation.reducers import score_shares
from unfool.models import Search
from unfool.storage.model_file import dumps

NEAREST = {"1-NN": KNeighborsClassifier(1)}


def rungs(result):
    return dict(zip(result.ladder["rung"], result.ladder["score"], strict=True))


def repeats(rows_per_recording=4):
    """Labels that mean nothing, on subjects that are easy to recognise."""
    rng = np.random.default_rng(0)
    subject = np.repeat(np.arange(24), 12)
    X = rng.normal(size=(24, 10))[subject] + 0.2 * rng.normal(size=(len(subject), 10))
    return unfool.Dataset(X, subject % 2, subjects=subject, recordings=np.arange(len(X)) // rows_per_recording)


def test_a_random_split_scores_as_in_scikit_learn():
    data = study(6, uneven=True)
    design = Design.of(data.labels, data.subjects)
    fold = assign_folds(np.arange(len(data)), 5, design.labels, np.random.default_rng(0))
    context = FoldContext.on_table(data.X, Outcome.of(design), Search(NEAREST["1-NN"]))
    shares = np.array([kept[0] for kept in cross_validate(context, fold_tasks(fold), score_shares, Workers(), "")])
    right = cross_val_predict(NEAREST["1-NN"], data.X, data.labels, cv=PredefinedSplit(fold)) == data.labels
    recalls = [right[(data.subjects == s) & (data.labels == c)].mean() for s in design.subjects for c in design.classes]
    assert shares.sum() == pytest.approx(np.mean(recalls))


def test_no_fold_chooses_its_own_candidate():
    assert score_without_hindsight(np.array([[0.3, 0.0], [0.1, 0.2], [0.1, 0.2]])) == pytest.approx(0.2)


def test_random_splits_reward_recognising_subjects():
    result = unfool.evaluate(repeats(), NEAREST, permutations=0)
    scores = rungs(result)
    assert list(scores) == ["training", "rows", "recordings", "projection", "honest"]
    assert min(scores["training"], scores["rows"], scores["recordings"]) > 0.9
    assert scores["honest"] == result.score < 0.7
    [leak] = [finding for finding in result.findings if finding.id == "subject-leakage"]
    assert leak.severity == "note" and leak.evidence["random_split_score"] == scores["rows"]


def test_fitting_and_picking_before_splitting_find_signal_in_noise():
    data = unfool.Dataset(np.random.default_rng(1).normal(size=(40, 1500)), np.arange(40) % 2, subjects=None)
    result = unfool.evaluate(data, "pcr-lda,lda", permutations=0)
    scores = rungs(result)
    assert "rows" not in scores
    assert scores["projection"] > 0.95 > 0.7 > scores["honest"]
    [bias] = [finding for finding in result.findings if finding.id == "selection-bias"]
    assert bias.evidence["gap"] == pytest.approx(scores["winner"] - result.score)


def test_the_audit_has_no_say_in_the_result():
    data = study(10)
    audited = unfool.evaluate(data, "lda,knn", permutations=19)
    plain = nested(data, Question.of(data, Design.of(data.labels, data.subjects)), Plan("lda,knn"), Workers())
    assert np.array_equal(audited.probabilities, plain.result.probabilities)
    assert audited.p_value == permutation_test(plain, 19).p_value
    assert dumps(audited.model) == dumps(final_model(plain, given_columns=data.columns))
    assert audited.ladder.equals(unfool.evaluate(data, "lda,knn", permutations=0, n_jobs=1).ladder)


def test_large_data_are_sampled_without_losing_a_rare_class():
    rng = np.random.default_rng(0)
    labels = np.where(np.arange(30_000) % 3000 == 7, 2, rng.integers(0, 2, 30_000))
    X = np.eye(3)[labels] * 8 + rng.normal(size=(len(labels), 3))
    result = unfool.evaluate(unfool.Dataset(X, labels, subjects=np.arange(len(X)) // 3000), "lda", permutations=0)
    assert rungs(result)["rows"] > 0.99


@pytest.mark.parametrize("windowed", [False, True])
def test_three_sets_come_from_windows_or_frames(windowed):
    data = heart_study(6, repeats=2, seconds=200)
    result = unfool.evaluate(data.windows(50) if windowed else data, "lda", "spectrogram", permutations=0)
    sets = result.three_sets
    assert list(sets["model"]) == ["PCR", "PLS", "CPPLS"] * 3
    assert sets["rows"][0] > 72 and list(sets["rows"][3::3]) == [36, 18]
    assert sets["training"].mean() > sets["by_subject"].mean() > 0.4
    assert len(unfool.plots.three_sets(result).lines) == 4


def test_the_ladder_reaches_the_files_and_the_notebook(tmp_path):
    data = study(8)
    result = unfool.evaluate(data, {"<b>": unfool.models.LDA()}, permutations=0, seed=3)
    assert result.three_sets is None
    with pytest.raises(unfool.InputError, match="no windows"):
        unfool.plots.three_sets(result)
    assert [bar.get_width() for bar in unfool.plots.ladder(result).patches] == list(result.ladder["score"])
    cell = result._repr_html_()
    assert "<svg" in cell and "Rows split at random" in cell and f"{result.score:.2f}" in cell
    assert "&lt;b&gt; on raw" in cell
    assert list(result.findings_table["id"]) == [finding.id for finding in result.findings]
    result.save(tmp_path)
    record, page = json.loads((tmp_path / "results.json").read_text()), (tmp_path / "report.html").read_text()
    assert record["ladder"][-1]["score"] == record["score"]
    assert record["provenance"]["seed"] == 3 and record["provenance"]["versions"]["numpy"] == np.__version__
    assert record["provenance"]["fingerprint"] in page and "seen 1 analysis" in page and "seed=3" in page
    assert "passed" not in page
