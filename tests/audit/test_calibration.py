"""A small, seeded run of benchmarks/calibration.py. Each bound allows for its Monte-Carlo error."""

import pandas as pd
from support import benchmark


def studies(models, n_runs):
    calibration = benchmark("calibration")
    records = [calibration.one_study(cell, models, n, 7) for cell in calibration.SMALL for n in range(n_runs)]
    runs = pd.DataFrame(records)
    return runs.assign(error=runs.score - runs.truth, covered=runs.truth.between(runs.low, runs.high))


def traps(kind, models):
    calibration = benchmark("calibration")
    names = getattr(calibration.traps, kind)
    return pd.DataFrame([calibration.one_trap(name, models, 0, 7, permutations=39, repeats=1) for name in names])


def test_the_score_is_right_and_its_interval_covers():
    runs = studies("lda", 12)
    assert abs(runs.error.mean()) < 0.02 + 2 * runs.error.sem()
    assert runs.covered.mean() >= 0.93
    assert runs.groupby("cell").covered.mean().min() >= 0.75
    assert (runs.high - runs.low).mean() < 0.4
    assert runs.significant[runs.noise].mean() <= 0.05 + 2.4 * (0.05 * 0.95 / runs.noise.sum()) ** 0.5
    assert runs.alarm.mean() <= 0.05
    assert abs(runs.overconfidence.mean()) < 0.04
    assert runs.auc_covered.mean() >= 0.9 and runs.sensitivity_covered.mean() >= 0.9


def test_the_same_measure_fails_rows_split_at_random():
    runs = studies("sklearn-rows", 3)
    assert runs.error.mean() > 0.1
    assert runs.covered.mean() < 0.5


def test_the_default_models_fall_into_no_trap():
    assert traps("NO_EFFECT", "auto").misleads.sum() <= 1


def test_the_default_models_find_real_effects_and_raise_no_false_alarm():
    runs = pd.concat([traps("REAL_EFFECT", "auto"), traps("CLEAN", "auto")])
    assert runs.found.sum() >= len(runs) - 1  # A weak effect is sometimes missed.
    assert not runs.warned.any()


def test_the_usual_recipe_falls_into_most_traps():
    assert traps("NO_EFFECT", "sklearn-groups").misleads.mean() > 0.6
