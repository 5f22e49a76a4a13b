from dataclasses import astuple

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binom

from unfool.evaluation import metrics
from unfool.evaluation.design import Design


def everyone_has_every_class(n_subjects, n_classes):
    return Design.of(np.tile(np.arange(n_classes), n_subjects), np.repeat(np.arange(n_subjects), n_classes))


def spread(design, recalls):
    return metrics.spread(design, recalls, metrics.balanced_weights(design))


def test_worked_examples():
    design = everyone_has_every_class(5, 2)
    recalls = np.array([0.9, 0.7, 0.8, 0.8, 1, 0.6, 0.6, 0.5, 0.9, 0.9])
    assert metrics.score(design, recalls) == pytest.approx(0.77)
    assert astuple(spread(design, recalls)) == pytest.approx((0.0034, 5, 0.5, 0.0056, 0))
    assert metrics.interval(design, recalls) == pytest.approx((0.4673, 0.9310), abs=1e-4)
    one_label = Design.of(np.repeat([0, 1], 5), np.arange(10))
    assert metrics.interval(one_label, np.ones(10)) == pytest.approx((0.6851, 1), abs=1e-4)


@pytest.mark.parametrize("n_subjects", [5, 10, 20, 40, 100])
@pytest.mark.parametrize(
    ("n_classes", "good", "bad", "least"),
    [
        (2, 1, 0, 0.935),
        (8, 1, 0, 0.935),
        (8, 1, 1 / 8, 0.94),
        (3, 1, 1 / 3, 0.95),
        (3, 0.95, 0, 0.93),
        (3, 0.8, 0, 0.9),
    ],
)
def test_exact_coverage_when_subjects_succeed_or_fail_outright(n_subjects, n_classes, good, bad, least):
    design, n_failing = everyone_has_every_class(n_subjects, n_classes), np.arange(n_subjects + 1)
    limits = [metrics.interval(design, np.where(design.block_subject < n, bad, good)) for n in n_failing]
    low, high = np.transpose(limits)
    share = np.linspace(0.001, 0.5, 1000)[:, None]
    truth = good - (good - bad) * share
    coverage = np.sum(binom.pmf(n_failing, n_subjects, share) * ((low <= truth) & (truth <= high)), axis=1)
    assert coverage.min() >= least


def test_a_score_below_chance_is_doubted_unless_many_subjects_bear_it_out():
    few, many = (Design.of(np.arange(n) % 2, np.arange(n)) for n in (20, 2000))
    assert metrics.interval(few, (np.arange(20) < 3).astype(float))[1] == 0.5
    assert metrics.interval(many, (np.arange(2000) < 300).astype(float))[1] < 0.25


def test_a_rare_class_that_fails_raises_only_the_upper_limit():
    design = Design.of(np.repeat([0, 1], [20, 2]), np.arange(22))
    rare_fails, common_fails = (design.block_label == 0) * 0.8, (design.block_label == 1) * 0.8
    assert spread(design, rare_fails).rare_class_bias == pytest.approx(0.2)
    assert spread(design, common_fails).rare_class_bias == pytest.approx(0.002)
    assert metrics.interval(design, rare_fails)[0] == pytest.approx(metrics.interval(design, common_fails)[0])


@given(st.integers(2, 30), st.integers(2, 5), st.integers(0, 10**6))
def test_the_interval_holds_the_score_and_narrows_with_more_subjects(n_subjects, n_classes, seed):
    recalls = np.random.default_rng(seed).integers(0, 5, n_subjects * n_classes) / 4
    design = everyone_has_every_class(n_subjects, n_classes)
    low, high = metrics.interval(design, recalls)
    assert 0 <= low <= metrics.score(design, recalls) <= high <= 1
    larger = metrics.interval(everyone_has_every_class(4 * n_subjects, n_classes), np.tile(recalls, 4))
    assert low <= larger[0] < larger[1] <= high
