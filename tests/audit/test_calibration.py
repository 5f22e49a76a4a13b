"""A small, seeded run of benchmarks/calibration.py. Each bound allows for its Monte-Carlo error."""

import os
import runpy
from pathlib import Path

import pandas as pd
import pytest

BENCHMARKS = Path(__file__).parents[2] / "benchmarks"


@pytest.fixture(scope="module")
def studies():
    with pytest.MonkeyPatch.context() as patch:
        patch.syspath_prepend(BENCHMARKS)
        patch.setattr(os, "environ", dict(os.environ))  # the harness sets the number of threads there
        benchmark = runpy.run_path(str(BENCHMARKS / "calibration.py"))

    def run(models, n_runs):
        records = [benchmark["one_study"](cell, models, n, 7) for cell in benchmark["SMALL"] for n in range(n_runs)]
        runs = pd.DataFrame(records)
        return runs.assign(error=runs.score - runs.truth, covered=runs.truth.between(runs.low, runs.high))

    return run


def test_the_score_is_right_and_its_interval_covers(studies):
    runs = studies("lda", 25)
    assert abs(runs.error.mean()) < 0.02 + 2 * runs.error.sem()
    assert runs.covered.mean() >= 0.93
    assert runs.groupby("cell").covered.mean().min() >= 0.8
    assert (runs.high - runs.low).mean() < 0.5
    assert runs.significant[runs.noise].mean() <= 0.11
    assert runs.alarm.mean() <= 0.05
    assert abs(runs.overconfidence.mean()) < 0.04
    assert runs.auc_covered.mean() >= 0.9 and runs.sensitivity_covered.mean() >= 0.9


def test_the_same_measure_fails_rows_split_at_random(studies):
    runs = studies("sklearn-rows", 3)
    assert runs.error.mean() > 0.1
    assert runs.covered.mean() < 0.5
