import json

import numpy as np
import pandas as pd
import pytest
from scipy.stats import t
from sklearn.metrics import brier_score_loss, recall_score, roc_auc_score
from support import run, study, validated

import unfool
from unfool import evaluate
from unfool.audit.paper import compare_models, paper_record
from unfool.audit.probabilities import reliability, roc_points, two_class
from unfool.audit.wording import LEFT_TO_AUTHORS, methods_paragraph, reforms_items
from unfool.cli.demos.pitfalls.experiment import LENGTH, LETTERS, SEQUENCE, SequenceNeighbour
from unfool.data.simulate.designs import simulated_study
from unfool.evaluation.design import Design
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.scored import Scored
from unfool.report.page import page
from unfool.report.sections.paper import sections
from unfool.storage.export import to_json


@pytest.fixture(scope="module")
def result():
    return evaluate(study(12, 2, uneven=True), models=["lda", "ridge", "constant"], permutations=19)


def scored(labels, subjects, p_second):
    data = unfool.Dataset(np.zeros((len(labels), 1)), labels, subjects=subjects)
    return Scored.once(
        data, Outcome.of(Design.of(data.labels, data.subjects)), np.column_stack([1 - p_second, p_second])
    )


@pytest.mark.parametrize("digits", [1, 12])
def test_two_class_figures_agree_with_scikit_learn(result, digits):
    rounded = scored(result.data.labels, result.data.subjects, result.probabilities[:, 1].round(digits))
    y, p, weights = result.design.labels, rounded.probabilities[:, 1], result.design.weights
    two = two_class(rounded)
    assert two.auc.value == pytest.approx(roc_auc_score(y, p, sample_weight=weights))
    assert np.trapezoid(*roc_points(rounded)[::-1]) == pytest.approx(two.auc.value)
    recalls = recall_score(y, rounded.predicted, average=None, sample_weight=weights)
    assert [two.specificity.value, two.sensitivity.value] == pytest.approx(recalls)
    weights = weights * (np.bincount(y) / np.bincount(y, weights))[y]  # Each class counts by its share.
    assert reliability(rounded).brier == pytest.approx(2 * brier_score_loss(y, p, sample_weight=weights))
    swapped = two_class(rounded, positive="class 0")
    assert swapped.sensitivity == two.specificity and swapped.auc.value == pytest.approx(two.auc.value)


@pytest.mark.parametrize("options", [{"new": "site"}, {"repeats": 5}, {"repeats": 5, "metric": "accuracy"}])
def test_the_decision_lies_on_the_roc_curve(options):
    rng, site = np.random.default_rng(0), np.repeat([0, 1, 2], [120, 40, 40])
    labels = (rng.random(200) < np.array([0.3, 0.5, 0.8])[site]).astype(int)
    X = rng.normal(size=(200, 10)) + (0.4 * labels + 0.5 * site)[:, None]
    data = unfool.Dataset(X, labels, subjects=None, meta=pd.DataFrame({"site": site}))
    result = evaluate(data, "lda", permutations=0, **options)
    two, (false_rate, true_rate) = two_class(result), roc_points(result)
    assert np.hypot(false_rate - 1 + two.specificity.value, true_rate - two.sensitivity.value).min() < 1e-9


def test_controls_are_not_the_positive_class():
    assert two_class(scored(["case", "Control"] * 3, None, np.full(6, 0.4))).positive == "case"
    assert two_class(scored(["af", "non_af"] * 3, None, np.full(6, 0.4))).positive == "af"
    assert two_class(scored(["calm", "restless"] * 3, None, np.full(6, 0.4))).positive == "restless"
    with pytest.raises(unfool.InputError, match="no class 'ill'"):
        two_class(scored([0, 1] * 3, None, np.full(6, 0.4)), positive="ill")


def test_reliability_tells_true_probabilities_from_overconfident_ones():
    rng = np.random.default_rng(0)
    p = rng.random(20_000)
    labels = (rng.random(len(p)) < p).astype(int)
    true, bold = (reliability(scored(labels, None, stated)) for stated in (p, p**3 / (p**3 + (1 - p) ** 3)))
    assert np.abs(true.stated - true.observed).max() < 0.03
    assert np.abs(bold.stated - bold.observed).max() > 0.1


@pytest.mark.parametrize("positive", [0, 1])
def test_reliability_shows_the_confident_predictions_of_a_rare_class(positive):
    rng = np.random.default_rng(0)
    p = np.where(np.arange(20_000) < 600, 1, 0.02) * rng.random(20_000)
    bins = reliability(scored((rng.random(len(p)) < p).astype(int), None, p), positive)
    assert np.histogram(bins.stated, [0, 0.1, 0.5, 0.8, 1] if positive else [0, 0.2, 0.5, 0.9, 1])[0].all()
    assert len(bins.share) <= 8 and np.abs(bins.stated - bins.observed).max() < 0.1


def test_no_bin_rests_on_a_stray_row():
    p = np.append(np.linspace(0, 0.1, 399), 0.99)
    assert reliability(scored(np.arange(400) % 2, None, p)).share.min() * 400 > 19.9


def test_the_paired_interval_follows_its_definition(result):
    gaps = (result.spec_merits[0] - result.spec_merits[2]).reshape(12, 2).mean(axis=1)
    reach = t.ppf(0.975, 11) * np.sqrt(2 * gaps.var(ddof=1) / 12 + 0.25 / 13**2)
    comparison = compare_models(result, "lda", "constant")
    assert comparison.interval == pytest.approx((gaps.mean() - reach, gaps.mean() + reach))
    assert comparison.better == compare_models(result, "constant", "lda").better == "lda"
    assert compare_models(result, "lda", "lda").verdict == "cannot tell"
    with pytest.raises(unfool.InputError, match="Choose one of 'lda on raw'"):
        compare_models(result, "svm")


def test_equally_good_models_are_rarely_told_apart():
    told = 0
    for seed in range(60):
        data = simulated_study("G1", "W", 6, 3.5, seed)
        halves = [data.select(columns) for columns in (data.columns[:6], data.columns[6:])]
        told += compare_models(*(validated(half, "lda") for half in halves)).better is not None
    assert told <= 5


def test_two_results_are_paired_by_subject_not_by_position(result):
    order = np.random.default_rng(0).permutation(result.n_rows)
    labels, subjects, p = result.data.labels[order], result.data.subjects[order], result.probabilities[order, 1]
    in_order = scored(result.data.labels, result.data.subjects, result.probabilities[:, 1])
    assert compare_models(result, scored(labels, subjects, p)).interval == compare_models(result, in_order).interval
    with pytest.raises(unfool.InputError, match="same rows"):
        compare_models(result, scored(labels[1:], subjects[1:], p[1:]))


def test_the_methods_claim_only_what_was_done(result):
    text = methods_paragraph(result)
    for claim in ("12 subjects", "nested 10-fold", "permuting labels within subjects", "AUC", f"{result.score:.2f}"):
        assert claim in text
    plain = evaluate(
        unfool.Dataset(np.random.default_rng(0).normal(size=(72, 6)), np.arange(72) % 3, subjects=None),
        models={"mine": unfool.models.LDA()},
        permutations=0,
        folds=3,
        repeats=1,
    )
    text = methods_paragraph(plain)
    assert "3-fold" in text and "taken as independent" in text and "mine" in text
    for claim in ("nested", "permut", "subject", "AUC", "averag", "missing", "separate"):
        assert claim not in text


def test_the_methods_tell_what_reading_left_out(tmp_path):
    rng, line = np.random.default_rng(0), np.arange(600)
    labels = np.where(line % 100 < 10, "", np.where(line % 100 < 55, "rest", "task"))
    frame = pd.DataFrame(rng.normal(size=(600, 3)), columns=[*"xyz"]).assign(subject=line // 100, label=labels)
    frame.to_csv(tmp_path / "long.csv", index=False)
    data = unfool.read(tmp_path / "long.csv", kind="signal", rate=10, layout="long", ignore="z")
    result = evaluate(data, "lda", "summary", permutations=0)
    for text in (methods_paragraph(result), " ".join(reforms_items(result).answer)):
        assert "60 lines without a label" in text and "'z'" in text


def test_the_methods_name_every_member_of_an_average():
    blended = evaluate(study(6, 2), permutations=0)
    assert all(member.title in methods_paragraph(blended) for member in blended.model.members)


def test_a_warning_travels_with_the_methods():
    data = simulated_study("G2", "B", 10, 0)
    result = unfool.evaluate(unfool.Dataset(data.X, data.labels, subjects=None), "lda", permutations=0)
    [warning] = [finding for finding in result.findings if finding.id == "hidden-groups"]
    assert warning.message in methods_paragraph(result)
    assert result.provenance.fingerprint in reforms_items(result).answer[0]


def test_every_reforms_item_is_answered_or_left_to_the_authors():
    data = study(5, 2)
    data.X[:2, 0] = np.nan
    items = reforms_items(evaluate(data, models="lda", permutations=0)).set_index("item").answer
    assert "class 0 1.7%; class 1 0%" in items["3f"]
    spans = [span.split("-") for span in LEFT_TO_AUTHORS.replace(" and", ",").split(", ")]
    left = {span[0][0] + chr(letter) for span in spans for letter in range(ord(span[0][1]), ord(span[-1][1]) + 1)}
    assert len(left | set(items.index)) == len(left) + len(items) == 32


@pytest.mark.parametrize("n_subjects", [2, 12])
def test_the_record_and_the_sections_keep_labels_as_text(n_subjects):
    data = study(n_subjects, 2)
    data = data.changed(labels=np.where(data.labels == "class 0", "$x^{", "<script>{0}"))
    result = evaluate(data, models=["lda", "ridge"], permutations=0)
    record = json.loads(to_json(paper_record(result)))
    assert record["two_class"]["positive"] == "<script>{0}"
    assert record["learning_curve"][-1]["score"] == result.score
    html = page("", "", [], list(sections(result)))
    assert "<script>" not in html and "&lt;script&gt;{0}" in html


def test_the_sequence_neighbour_is_a_weighted_nearest_neighbour():
    rng = np.random.default_rng(0)
    X, labels, new = rng.standard_normal((30, LENGTH)), np.arange(30) % 3, rng.standard_normal((20, LENGTH))
    weights = [LETTERS.index(letter) for letter in SEQUENCE[5 : 5 + LENGTH]]
    expected = [labels[np.argmin([np.sum(weights * (row - one) ** 2) for row in X])] for one in new]

    model = evaluate(unfool.Dataset(X, labels, subjects=None), models={"": SequenceNeighbour(5)}, permutations=0).model
    assert model.predict(new).tolist() == expected


def test_the_pitfalls_demo_shows_a_gain_that_nesting_removes(tmp_path):

    assert "simulated" in run("demo", "pitfalls", "--out", tmp_path)
    means = pd.read_csv(tmp_path / "pitfalls.csv").mean()
    assert means.tuned_on_test > means.euclidean + 0.1
    assert abs(means.nested - means.euclidean) < 0.03
    assert means.weighted_fresh < means.euclidean_fresh
    assert (tmp_path / "pitfalls.html").read_text().count("<svg") == 3
