"""Beat intervals as an evenly sampled signal, for spectra."""

import numpy as np
from scipy.interpolate import CubicSpline

from unfool.data.beats import Beats

RATE_HZ = 4.0
_SHORTEST_S = 8.0


def tachograms(beats: Beats, speed: float = 1) -> list[np.ndarray]:
    """Normal intervals, in ms, splined to `speed` x `RATE_HZ`: one array per stretch between long gaps."""
    return [
        CubicSpline(times, intervals)(np.arange(times[0], times[-1], 1 / (speed * RATE_HZ)))
        for times, intervals in beats.stretches()
        if len(times) >= 4 and speed * (times[-1] - times[0]) >= _SHORTEST_S
    ]
