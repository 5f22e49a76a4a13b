"""Whether beats can be trusted, judged by their shapes and what lies between them, never by their rhythm."""

from dataclasses import dataclass

import numpy as np
from numba import uint64

from unfool.jit import compiled
from unfool.signal.beat_choice import Peaks, Rules
from unfool.signal.traces import Trace, touches

_NEIGHBOURS = 6
_RIVAL_SHARE = 0.65


@dataclass(frozen=True, eq=False)
class Train:
    """Detected beats. `times` are in fractions of a sample, and `good` is a mask over the intervals between them."""

    samples: np.ndarray
    times: np.ndarray
    heights: np.ndarray
    good: np.ndarray

    @classmethod
    def empty(cls) -> "Train":
        return cls(np.zeros(0, dtype=np.int64), np.zeros(0), np.zeros(0), np.zeros(0, dtype=bool))

    @property
    def intervals(self) -> np.ndarray:
        """The good ones, in samples."""
        return np.diff(self.times)[self.good]


def judged(
    trace: Trace, peaks: Peaks, rules: Rules, samples: np.ndarray, times: np.ndarray, clear: np.ndarray
) -> Train:
    """The beats whose tops were recorded, and their good intervals. `clear` marks beats of a convincing shape."""
    at, margin = samples // trace.step, trace.samples(0.1)
    good = _undisturbed(clear, peaks, rules, trace.rate)
    good &= ~touches(np.concatenate([trace.dead, trace.clipped]), at[:-1] - margin, at[1:] + margin)
    kept = np.flatnonzero((at > 0) & (at < len(trace.slope) - 1) & ~touches(trace.dead, at, at))
    return Train(samples[kept], times[kept], peaks.height[peaks.beats[kept]], good[kept[:-1]] & (np.diff(kept) == 1))


def _undisturbed(clear: np.ndarray, peaks: Peaks, rules: Rules, rate: float) -> np.ndarray:
    """The intervals between `clear` beats, with no rival inside, where most beats around are clear too.

    Noise throws up a convincing beat now and then, but not many in a row.
    """
    times, heights = peaks.at[peaks.beats] / rate, peaks.height[peaks.beats]
    good = clear[1:] & clear[:-1]
    if not len(good):
        return good
    passed_over = np.ones(len(peaks.at), dtype=bool)
    passed_over[: peaks.beats[0]] = passed_over[peaks.beats] = passed_over[peaks.beats[-1] :] = False
    others = np.flatnonzero(passed_over)
    after = np.searchsorted(peaks.beats, others)
    since, until = peaks.at[others] / rate - times[after - 1], times[after] - peaks.at[others] / rate
    is_echo = since < 1.2 * rules.echo_s * np.sqrt(peaks.usual_s[others])
    bar = _RIVAL_SHARE * np.where(is_echo, heights[after - 1], np.minimum(heights[after - 1], heights[after]))
    good[after[(np.minimum(since, until) >= rules.width_s) & (peaks.height[others] > bar)] - 1] = False
    # A longer silence is far more often a lead that came off than a heart that stopped.
    good &= np.diff(times) < np.maximum(6.0, 3 * peaks.usual_s[peaks.beats[1:]])
    return good & in_company(good)


def in_company(mask: np.ndarray) -> np.ndarray:
    """Where 6 of the 9 entries that end here, or of those that start here, are true. Of few entries, most."""
    counts = np.convolve(mask, np.ones(9))
    return np.maximum(counts[: len(mask)], counts[8:]) >= min(6, len(mask) // 2 + 1)


@compiled(fastmath={"contract", "reassoc"})
def resemblance(wave: np.ndarray, starts: np.ndarray, width: int) -> np.ndarray:
    """Each beat's greatest correlation with one of its neighbours, so that ectopic beats vouch for each other.

    A beat is `width` samples of the band-passed `wave`, from a start that may lie between samples.
    Beyond its ends the wave is zero.
    """
    shapes = np.zeros((_NEIGHBOURS + 1, width))
    best = np.zeros(len(starts))
    for j in range(len(starts)):
        row = j % len(shapes)
        first = int(np.floor(starts[j]))
        share, energy = starts[j] - first, 0.0
        shapes[row] = 0
        for k in range(max(-first, 0), min(width, len(wave) - 1 - first)):
            value = (1 - share) * wave[uint64(first + k)] + share * wave[uint64(first + k + 1)]
            shapes[row, uint64(k)] = value
            energy += value**2
        scale = 1 / np.sqrt(energy) if energy else 0.0
        for k in range(width):
            shapes[row, k] *= scale
        for i in range(max(j - _NEIGHBOURS, 0), j):
            other, r = i % len(shapes), 0.0
            for k in range(width):
                r += shapes[row, k] * shapes[other, k]
            best[i], best[j] = max(best[i], r), max(best[j], r)
    return best
