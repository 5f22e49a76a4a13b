import numpy as np
import pytest
from sklearn.neighbors import KNeighborsClassifier
from support import study

import unfool
from unfool.audit.learning import learning_curve, more_subjects, subject_plan
from unfool.data.simulate.designs import simulated_study
from unfool.evaluation import learning_curve as refitting


def evaluate(data, models="lda"):
    return unfool.evaluate(data, models=models, permutations=0, repeats=1)


def width(result):
    return result.interval[1] - result.interval[0]


def test_the_curve_rises_to_the_score():
    result = evaluate(simulated_study("G1", "B", 60, 3.5))
    curve = learning_curve(result)
    assert len(curve.subjects) == 4 and np.all(np.diff(curve.subjects) > 0) and curve.subjects[-1] == 54
    assert (curve.score[-1], curve.low[-1], curve.high[-1]) == (result.score, *result.interval)
    assert curve.score[0] < curve.score[-1] - 0.03


def test_a_refit_to_all_training_subjects_repeats_the_evaluation(monkeypatch):
    monkeypatch.setattr(refitting, "_sizes", lambda design, full: [5])
    result = evaluate(study(6, uneven=True), "auto")
    assert result.learning_curve.score == pytest.approx([result.score] * 2)


def test_noise_stays_at_chance_although_subjects_are_recognisable():
    nearest = {"1-NN": KNeighborsClassifier(1)}
    curves = [learning_curve(evaluate(simulated_study("G2", "B", 10, 0, seed), nearest)).score for seed in range(8)]
    assert np.mean(curves) == pytest.approx(0.5, abs=0.1)


def test_small_training_sets_have_every_class():
    result = evaluate(simulated_study("G4", "Bu", 40, 7.5, seed=1))
    fold = result.fold[np.unique(result.design.subject, return_index=True)[1]]
    places = refitting._queue(result.design, fold != 0, np.random.default_rng(0))
    assert result.design.has_class[places < 2].any(axis=0).all()
    assert np.all(places[fold == 0] >= 40)


def test_sizes_that_an_estimator_refuses_are_left_out():
    curve = learning_curve(evaluate(simulated_study("G1", "I", 30, 3.5), {"9-NN": KNeighborsClassifier(9)}))
    assert 9 <= curve.subjects.min() < 27


def test_long_recordings_are_subsampled():
    result = evaluate(study(6, 2, rows=2000))
    curve = learning_curve(result)
    assert curve.subsampled and curve.subjects[-1] == 5
    assert curve.score[-1] == pytest.approx(result.score, abs=0.03)


@pytest.mark.parametrize("design", ["B", "W"])
def test_the_subjects_asked_for_give_about_the_width_asked_for(design):
    ratios = []
    for seed in range(8):
        pilot = evaluate(simulated_study("G1", design, 20, 3.5, seed))
        more = more_subjects(pilot, wanted := width(pilot) / 2)
        ratios.append(width(evaluate(simulated_study("G1", design, 20 + more, 3.5, 100 + seed))) / wanted)
    assert 0.8 < np.mean(ratios) < 1.1


def test_a_width_already_reached_needs_nobody():
    result = evaluate(study())
    assert more_subjects(result, width(result) + 1e-9) == 0 < more_subjects(result, width(result) - 1e-3)
    assert subject_plan(result).more.is_monotonic_increasing
    with pytest.raises(unfool.InputError, match=r"give 0\.1"):
        more_subjects(result, 10)
