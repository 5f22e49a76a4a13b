"""Probabilities mean what they say, in a simulated population of which a tenth are ill."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import precision_score
from support import run

import unfool
from unfool.audit.probabilities import reliability, two_class
from unfool.evaluation.prevalence import given_shares

QUICK = {"models": "lda", "permutations": 0, "repeats": 1, "folds": 5, "n_jobs": 1}


def people(n, share, seed=0):
    rng, ill = np.random.default_rng(seed), np.arange(n) < share * n
    return unfool.Dataset(rng.normal(size=(n, 2)) + 1.3 * ill[:, None], np.where(ill, "ill", "healthy"), subjects=None)


@pytest.fixture(scope="module")
def result():
    return unfool.evaluate(people(1000, 0.1), **QUICK)


def test_of_those_given_three_in_four_so_many_are_ill(result):
    new, balanced = people(100_000, 0.1, 1), unfool.evaluate(people(600, 0.5), **QUICK).model
    for p in (result.model.predict_proba(new.X), balanced.predict_proba(new.X, prevalence={"ill": 0.1})):
        assert np.mean(new.labels[np.abs(p[:, 1] - 0.75) < 0.05] == "ill") == pytest.approx(0.75, abs=0.08)
        assert p[:, 1].mean() == pytest.approx(0.1, abs=0.015)
    bins = reliability(result)
    assert bins.share @ bins.observed == pytest.approx(0.1)
    errors = np.sqrt(bins.stated * (1 - bins.stated) / (bins.share * result.n_rows))
    assert (np.abs(bins.stated - bins.observed) < 2 * errors).all() and bins.stated.max() > 0.75


def test_the_decision_is_the_scored_one_at_the_reported_threshold(result):
    two, X = two_class(result), result.data.X
    assert two.threshold == pytest.approx(0.1)
    for table in (result.predictions, result.model.table(X)):
        assert ((table.p_ill > two.threshold) == (table.prediction == "ill")).all()
    rare = result.model.table(X, prevalence="ill=1%")
    assert (rare.prediction == result.model.predict(X)).all()
    assert ((rare.p_ill > two_class(result, prevalence=0.01).threshold) == (rare.prediction == "ill")).all()


def test_plain_accuracy_is_not_shifted_twice():
    result = unfool.evaluate(people(300, 0.1), metric="accuracy", **QUICK)
    table = result.model.table(result.data.X)
    assert two_class(result).threshold == 0.5 and ((table.p_ill > 0.5) == (table.prediction == "ill")).all()
    np.testing.assert_allclose(result.model.table(result.data.X, prevalence="ill=0.1").p_ill, table.p_ill, atol=0.01)


def test_predictive_values_agree_with_scikit_learn(result):
    table, record = result.predictions, result.to_dict()
    npv, ppv = precision_score(table.label, table.prediction, average=None)
    assert [record["two_class"][name]["value"] for name in ("ppv", "npv")] == pytest.approx([ppv, npv])
    assert record["levels"]["row"]["classes"]["ill"]["ppv"] == pytest.approx(ppv)
    low, high = record["two_class"]["ppv"]["interval"]
    assert ppv - 0.08 < low < ppv < high < ppv + 0.08


def test_an_audit_of_our_own_predictions_agrees(result):
    ours, theirs = result, unfool.audit.score_predictions(result.predictions)
    assert theirs.score == pytest.approx(ours.score)
    assert two_class(theirs).auc.value == pytest.approx(two_class(ours).auc.value)
    assert reliability(theirs).brier == pytest.approx(reliability(ours).brier)


def test_the_command_takes_a_prevalence(result, tmp_path):
    (tmp_path / "model.unfool").write_bytes(unfool.storage.model_file.dumps(result.model))
    pd.DataFrame({"x1": [0.65], "x2": [0.65]}).to_csv("new.csv", index=False)
    run("predict", tmp_path, "new.csv", "--prevalence", "ill=0.3", "--out", "p.csv")
    assert pd.read_csv("p.csv").p_ill[0] == pytest.approx(0.3, abs=0.06)


@pytest.mark.parametrize(
    "given", ["a=0.2,b=30%,c=0.5", "a = 0,2, b=0,3", {"c": 0.5, "a": 0.2}, pd.Series({"b": 0.3, "c": 0.5})]
)
def test_shares_as_people_write_them(given):
    np.testing.assert_allclose(given_shares(given, np.array([*"abc"])), [0.2, 0.3, 0.5])


@pytest.mark.parametrize(
    "given", ["", "0.1", 0.1, "d=0.1", "a=10", "a=0", "a=nan", "a=.1,a=.2", "a=.6,b=.6", "a=.1,b=.1,c=.1"]
)
def test_other_shares_are_refused(given):
    with pytest.raises(unfool.InputError, match="prevalence"):
        given_shares(given, np.array([*"abc"]))


def test_any_text_gives_shares_or_a_message():
    rng = np.random.default_rng(0)
    for _ in range(300):
        try:
            shares = given_shares("".join(rng.choice([*"ab=,% -e", "0.2", "a=", "b=.1"], 4)), np.array([*"abc"]))
        except unfool.InputError:
            continue
        assert shares.min() > 0 and shares.sum() == pytest.approx(1)
