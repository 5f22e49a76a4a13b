"""Pulses in a photoplethysmogram: the steepest point of each upstroke, and the systolic peak after it."""

import numpy as np

from unfool.signal.beat_choice import Rules, block_extremes, choose_beats
from unfool.signal.beat_quality import Train, judged, resemblance
from unfool.signal.traces import convolve, gaussian, summits, trace_of, vertex

RULES = Rules(
    refractory_s=0.24, width_s=0.07, lowest_share=0.25, echo_share=0.65, echo_s=0.42, lead_share=0.6, rhythm_weight=1.5
)
_ALIKE = 0.92


def find_pulses(x: np.ndarray, rate: float) -> Train:
    """The pulses of a wave that is about as slow as a person's."""
    trace = trace_of(x, rate, enough_hz=60, clipped_s=RULES.refractory_s)
    reach = trace.samples(0.75)
    # Smooth away noise, and take out the slow swell of breathing.
    slope = convolve(trace.slope, gaussian(0.04 * trace.rate, reach) - gaussian(0.3 * trace.rate, reach))
    sign = _polarity(slope, trace.samples(2))
    slope *= sign
    peaks = choose_beats(slope, trace, RULES)
    at = peaks.at[peaks.beats]

    # The upstroke times a pulse better than its rounded top does.
    times = at + vertex(slope[at - 1], slope[at], slope[at + 1])
    # The top is near where the smoothed rise ends. The search stops short of the next pulse's.
    near = trace.samples(0.03)
    ahead = np.arange(1, trace.samples(RULES.refractory_s) - 2 * near)
    tops = at + np.cumprod(slope.take(at[:, None] + ahead, mode="clip") > 0, axis=1).sum(axis=1)
    samples, _ = summits(trace.x, trace.in_x(tops), np.full(len(at), sign), near * trace.step, int(0.02 * rate))

    clear = resemblance(slope, times - 0.25 * trace.rate, trace.samples(0.7)) > _ALIKE
    return judged(trace, peaks, RULES, samples, times * trace.step - 0.5, clear)


def _polarity(slope: np.ndarray, block: int) -> float:
    """A pulse rises faster than it falls. Each block has one vote, so that movement cannot outshout the rest."""
    fall, rise = block_extremes(slope, block)
    return 1.0 if np.sum((rise + fall) / np.where(rise > fall, rise - fall, np.inf)) >= 0 else -1.0
