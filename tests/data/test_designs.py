import numpy as np
import pandas as pd
import pytest

import unfool
from unfool.data.simulate.designs import DESIGNS, GENERATORS, fresh_subjects, simulated_study


@pytest.mark.parametrize("design", DESIGNS)
@pytest.mark.parametrize("generator", GENERATORS)
def test_studies_follow_their_seed_and_have_every_class_twice(generator, design):
    one, same, other = (simulated_study(generator, design, 10, 1.5, seed) for seed in (1, 1, 2))
    assert np.array_equal(one.X, same.X) and not np.array_equal(one.X[0], other.X[0])
    assert len(set(one.subjects)) == 10
    assert pd.Series(one.subjects).groupby(one.labels).nunique().min() >= 2


@pytest.mark.parametrize("generator", GENERATORS)
def test_fresh_subjects_are_distributed_like_a_study(generator):
    study, fresh = simulated_study(generator, "W", 1500, 3.5), fresh_subjects(generator, 3, 4000, 3.5, seed=1)
    for label in range(3):
        ours, theirs = study.X[study.labels == label], fresh.X[fresh.labels == label]
        assert np.abs((ours.mean(axis=0) - theirs.mean(axis=0)) / theirs.std(axis=0)).max() < 0.12
        assert ours.std(axis=0) == pytest.approx(theirs.std(axis=0), rel=0.15)


def test_the_effect_is_the_distance_between_class_means():
    fresh = fresh_subjects("G1", 2, 20_000, 3.5)
    assert np.linalg.norm(fresh.X[::2].mean(axis=0) - fresh.X[1::2].mean(axis=0)) == pytest.approx(3.5, abs=0.05)


def test_an_unknown_name_is_refused():
    with pytest.raises(unfool.InputError, match="Choose from 'G1'"):
        simulated_study("G0", "B", 10, 0)
