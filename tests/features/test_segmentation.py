import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from support import REFERENCE

import unfool
from unfool.data import simulate
from unfool.features import change_points, epsilon_complexity, segment

SERIES = pd.read_csv(REFERENCE / "input_series.csv")
STATIONARY = {
    "white": lambda rng: rng.standard_normal(600),
    "autoregressive": lambda rng: simulate.arma(600, [0.95], [], rng),
    "long memory": lambda rng: simulate.farima(600, 0.3, [], [], rng),
    "overlapping windows": lambda rng: epsilon_complexity(rng.standard_normal(3000), window=100, step=10).slope,
}


def joined(*parts):
    return np.concatenate([(part - part.mean()) / part.std() for part in parts])


def test_the_reference_steps_are_found_and_nothing_else():
    assert change_points(SERIES["step1"]).tolist() == [310]
    assert change_points(SERIES["step3"]).tolist() == [118, 230, 380]
    for name in ("noise", "arma", "fbm", "logistic", "weierstrass", "smooth"):
        assert change_points(SERIES[name]).size == 0


@pytest.mark.parametrize("name", STATIONARY)
def test_false_alarms_are_rare(name):
    rng = np.random.default_rng(0)
    assert sum(change_points(STATIONARY[name](rng)).size > 0 for _ in range(100)) <= 5


def test_overlap_adds_no_false_alarms_to_segments():
    splits = [segment(simulate.arma(1500, [0.9], [], seed), window=100, step=5) for seed in range(60)]
    assert sum(split.change_points.size > 0 for split in splits) <= 3


def test_changes_between_processes_are_found_within_a_window():
    hits = 0
    for seed in range(30):
        x = joined(
            simulate.arma(1510, seed=seed), simulate.fbm(1270, seed=seed), simulate.logistic(1400, 3.87, None, seed)
        )
        split = segment(x)
        hits += len(split.change_points) == 2 and np.abs(split.change_points - [1510, 2780]).max() <= split.window
    assert hits >= 27


def test_many_changes_in_a_long_recording():
    x = joined(*(simulate.arma(2000, [0.9 * (i % 2)], [], i) for i in range(60)))
    assert segment(x).change_points == pytest.approx(2000 * np.arange(1, 60), abs=250)


def test_level_and_complexity_are_told_apart():
    x = joined(simulate.logistic(2000), simulate.arma(4000, [0.7], [])) + 4 * (np.arange(6000) >= 4500)
    assert change_points(x) == pytest.approx([2000, 4500], abs=150)
    assert change_points(x, of="complexity") == pytest.approx([2000], abs=150)
    assert change_points(x, of="level") == pytest.approx([4500], abs=3)


def test_one_channel_is_enough_and_gaps_or_flat_channels_do_no_harm():
    changing = joined(simulate.arma(2000), simulate.fbm(2000))
    changing[500:520] = np.nan
    x = np.array([simulate.arma(4000, seed=1), np.zeros(4000), changing, np.full(4000, np.nan)])
    assert change_points(x) == pytest.approx([2000], abs=100)


def test_a_sensor_that_stops_is_a_change():
    assert segment(np.append(simulate.arma(3000), np.zeros(1000))).change_points == pytest.approx([3000], abs=100)


@given(st.lists(st.integers(20, 60), min_size=1, max_size=4), st.sampled_from([1e-6, -1.0, 1e6]))
def test_noiseless_steps_are_exact_in_any_units(lengths, scale):
    x = scale * np.repeat(np.arange(len(lengths)) % 2 + 5.0, lengths)
    assert change_points(x).tolist() == np.cumsum(lengths)[:-1].tolist()


def test_bad_input_is_explained():
    with pytest.raises(unfool.InputError, match="takes 6 windows"):
        segment(simulate.arma(200))
    with pytest.raises(unfool.InputError, match="channels, samples"):
        change_points(np.zeros((500, 3)))
    with pytest.raises(unfool.InputError, match="unknown"):
        change_points(np.zeros(50), of="mean")
