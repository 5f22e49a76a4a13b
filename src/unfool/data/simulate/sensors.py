"""A simulated study of a chair with pressure sensors, in which everyone sits and moves in their own way."""

import numpy as np

from unfool.data.dataset import Dataset

SENSORS = ("front_left", "front_right", "rear_left", "rear_right", "back")
RATE_HZ = 20.0
# Per action: the load that it moves onto each sensor, how often it does so, and for what share of the recording.
_ACTIONS = {
    "sit_still": ((0, 0, 0, 0, 0), 1, 0.5),
    "lean_forward": ((1, 1, -0.8, -0.8, -1), 1, 0.8),
    "sit_back": ((-0.7, -0.7, 0.5, 0.5, 1.2), 1, 0.8),
    "short_turn_left": ((0.7, -0.5, -0.2, 0.4, -0.3), 1, 0.35),
    "short_turn_right": ((-0.5, 0.7, 0.4, -0.2, -0.3), 1, 0.35),
    "long_turn_left": ((0.7, -0.5, -0.2, 0.4, -0.3), 1, 0.8),
    "long_turn_right": ((-0.5, 0.7, 0.4, -0.2, -0.3), 1, 0.8),
    "rock": ((0.7, 0.7, -0.6, -0.6, -0.6), 3, 0.8),
    "sway": ((0.7, -0.7, 0.7, -0.7, 0), 3, 0.8),
    "tap_left_foot": ((0.5, 0.1, -0.1, 0, 0), 6, 0.7),
    "tap_right_foot": ((0.1, 0.5, 0, -0.1, 0), 6, 0.7),
}


def sensor_study(n_subjects: int = 5, repeats: int = 10, seed: int = 0) -> Dataset:
    """Simulate 11 actions on a chair with five pressure sensors.

    Parameters
    ----------
    n_subjects : int
        How many people.
    repeats : int
        Recordings of each action per subject.
    seed : int
        The same seed gives the same study.

    Returns
    -------
    Dataset
        Signals of 4 to 6 s at 20 Hz, in whole units.

    Examples
    --------
    >>> unfool.simulate.sensor_study(n_subjects=2, repeats=1)
    Dataset(signal: 22 rows, 2 subjects, 11 classes)
    """
    rng = np.random.default_rng(seed)
    rows = []
    for subject in range(n_subjects):
        resting, vigour = rng.normal(100, 4, len(SENSORS)), rng.lognormal(np.log(30), 0.25)
        for action, (load, times, share) in _ACTIONS.items():
            own_load, own_times = rng.normal(load, 0.15), times * rng.lognormal(0, 0.15)
            for _ in range(repeats):
                course = _course(max(1, round(own_times + rng.normal(0, 0.2))), share, rng)
                moved = vigour * np.outer(rng.normal(own_load, 0.12), course)
                drift = np.cumsum(rng.normal(0, 0.12, moved.shape), axis=1)
                readings = rng.normal(resting, 2)[:, None] + moved + drift + rng.normal(0, 0.15, moved.shape)
                rows.append((readings.round(), action, f"P{subject + 1:02d}"))
    series, labels, subjects = zip(*rows, strict=True)
    return Dataset(series, labels, subjects=subjects, kind="signal", rate=RATE_HZ, columns=SENSORS)


def _course(times: int, share: float, rng: np.random.Generator) -> np.ndarray:
    """From 0 up to 1 and back, so many times, somewhere in the recording."""
    share = min(1.0, share * rng.lognormal(0, 0.15))
    progress = (np.linspace(0, 1, round(rng.uniform(4, 6) * RATE_HZ)) - rng.uniform(0, 1 - share)) / share
    return np.sin(np.pi * times * progress.clip(0, 1)) ** 2
