"""The heart's rhythm, from the intervals as they came: what HRV cleans away as ectopic is often the disease."""

from dataclasses import dataclass

import numpy as np

from unfool.data.beats import FEWEST_BEATS, LONGEST_MS, Beats
from unfool.features.intervals import IntervalFeatures
from unfool.stored import stored

PREMATURE = 0.85  # of the interval before
_PAUSE = 1.75  # of the mean interval
_LONGEST_PAUSE = 3  # times the longest possible interval; beyond that the recorder has stopped, not the heart
_LAGS = (1, 2, 3)
_STEP_EDGES = np.linspace(-0.5, 0.5, 26)  # of the mean interval


@stored("rhythm")
@dataclass(frozen=True)
class Rhythm(IntervalFeatures):
    """Rate, irregularity, premature beats, alternation and pauses, from all possible intervals, ectopic or not.

    Takes RR series, or finds the beats in an ECG or a PPG. No two intervals are compared across a gap.
    """

    name = "rhythm"
    measures = (
        *("rate_bpm", "rr_cv", "rr_rmssd_ms", "short_ratio", "long_ratio", "abnormal_pct", "pause_pct"),
        *("irregularity", "step_entropy", "turning_pct", "premature_pct", "compensated_pct"),
        *(f"autocorrelation_{lag}" for lag in _LAGS),
    )

    def of_beats(self, beats: Beats) -> dict[str, float]:
        if beats.possible.sum() < FEWEST_BEATS:
            return {}
        rr_ms = np.where(beats.possible, beats.rr_ms, np.nan)
        return _spread(beats) | _pairs(rr_ms) | _triples(rr_ms) | _alternation(rr_ms)


def _spread(beats: Beats) -> dict[str, float]:
    rr_ms = beats.rr_ms[beats.possible]
    # The mean, since the median of alternating intervals may be either.
    mean, (short, long) = rr_ms.mean(), np.quantile(rr_ms, (0.05, 0.95))
    pauses = (beats.rr_ms > _PAUSE * mean) & (beats.rr_ms <= _LONGEST_PAUSE * LONGEST_MS * beats.scale)
    return {
        "rate_bpm": 60_000 / mean,
        "rr_cv": rr_ms.std(ddof=1) / mean,
        "short_ratio": short / mean,
        "long_ratio": long / mean,
        "abnormal_pct": 100 * beats.ectopic.sum() / len(rr_ms),
        "pause_pct": 100 * pauses.sum() / np.sum(pauses | beats.possible),
    }


def _pairs(rr_ms: np.ndarray) -> dict[str, float]:
    earlier, later = _runs(rr_ms, 2)
    if not len(steps := later - earlier):
        return {}
    relative = steps / np.nanmean(rr_ms)
    # Ectopic beats make a few sizes of step, and fibrillation all sizes.
    counts = np.bincount(np.digitize(relative, _STEP_EDGES))
    shares = counts[counts > 0] / len(steps)
    return {
        "rr_rmssd_ms": np.sqrt(np.mean(steps**2)),
        "irregularity": np.median(np.abs(relative)),
        "step_entropy": -shares @ np.log2(shares),
        "premature_pct": 100 * np.mean(later < PREMATURE * earlier),
    }


def _triples(rr_ms: np.ndarray) -> dict[str, float]:
    before, this, after = _runs(rr_ms, 3)
    if not len(this):
        return {}
    return {
        "turning_pct": 100 * np.mean((this - before) * (after - this) < -1e-6),
        "compensated_pct": 100 * np.mean((this < PREMATURE * before) & (PREMATURE * after > before)),
    }


def _alternation(rr_ms: np.ndarray) -> dict[str, float]:
    """Bigeminy repeats after two intervals, trigeminy after three, and fibrillation never."""
    centred, variance = rr_ms - np.nanmean(rr_ms), np.nanvar(rr_ms)
    runs = {lag: _runs(centred, lag + 1) for lag in _LAGS}
    return {f"autocorrelation_{lag}": np.mean(run[0] * run[-1]) / variance for lag, run in runs.items() if run.size}


def _runs(x: np.ndarray, length: int) -> np.ndarray:
    """(place in the run, run) of all runs of neighbours without a NaN."""
    runs = np.array([x[i : len(x) - length + 1 + i] for i in range(length)])
    return runs[:, ~np.isnan(runs).any(axis=0)]
