"""A simulated heart-beat study in which people differ as much as their activities do."""

import numpy as np

from unfool.data.dataset import Dataset

# Log changes from a person's own: mean interval, slow (blood pressure) wave, breathing wave, breathing rate.
_ACTIVITIES = {
    "rest": (0.0, 0.0, 0.0, 0.0),
    "arithmetic": (-0.08, 0.25, -0.35, 0.12),
    "walking": (-0.22, -0.35, -0.6, 0.25),
}
_TYPICAL = np.log([880.0, 30.0, 28.0, 0.24])
_BETWEEN_PEOPLE = np.array([0.11, 0.3, 0.35, 0.12])
_BETWEEN_RECORDINGS = np.array([0.02, 0.1, 0.1, 0.03])


def heart_study(n_subjects: int = 20, repeats: int = 3, seconds: float = 180, seed: int = 0) -> Dataset:
    """Simulate heart beats of people at rest, doing arithmetic and walking.

    Parameters
    ----------
    n_subjects : int
        How many people.
    repeats : int
        Recordings of each activity per subject.
    seconds : float
        About how long a recording lasts.
    seed : int
        The same seed gives the same study.

    Returns
    -------
    Dataset
        RR series in whole ms.

    Examples
    --------
    >>> unfool.simulate.heart_study(n_subjects=4)
    Dataset(rr: 36 rows, 4 subjects, 3 classes)
    """
    rng = np.random.default_rng(seed)
    rows = []
    for subject in range(n_subjects):
        person = _TYPICAL + _BETWEEN_PEOPLE * rng.standard_normal(4)
        for activity, change in _ACTIVITIES.items():
            response = person + np.multiply(change, rng.normal(1, 0.3, 4))
            for _ in range(repeats):
                state = np.exp(response + _BETWEEN_RECORDINGS * rng.standard_normal(4))
                rows.append((_intervals(state, seconds, rng), activity, f"P{subject + 1:02d}"))
    series, labels, subjects = zip(*rows, strict=True)
    return Dataset(series, labels, subjects=subjects, kind="rr")


def _intervals(state: np.ndarray, seconds: float, rng: np.random.Generator) -> np.ndarray:
    mean_ms, slow_ms, breath_ms, breath_hz = state
    n = int(seconds * 1000 / mean_ms)
    times = np.arange(n) * mean_ms / 1000
    slow, breath = (np.sin(2 * np.pi * hz * times + np.cumsum(rng.normal(0, 0.15, n))) for hz in (0.1, breath_hz))
    rr_ms = mean_ms + slow_ms * slow + breath_ms * breath + rng.normal(0, 8, n)
    for early in np.flatnonzero(rng.random(n - 1) < 0.002):
        rr_ms[early : early + 2] *= (0.65, 1.35)
    return rr_ms.round()
