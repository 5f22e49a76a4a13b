"""Heart-rate variability (Task Force of the ESC and NASPE 1996, Circulation 93:1043)."""

from dataclasses import dataclass

import numpy as np

from unfool.core.series.entropy import fluctuation_exponent, sample_entropy
from unfool.core.series.stft import power_frames
from unfool.core.simca.distributions import quartiles
from unfool.data.beats import FEWEST_BEATS, Beats, judge
from unfool.errors import InputError
from unfool.features.intervals import IntervalFeatures
from unfool.features.tachogram import RATE_HZ, tachograms
from unfool.stored import stored

MEASURES = (
    *("mean_nn_ms", "median_nn_ms", "min_nn_ms", "max_nn_ms", "sdnn_ms", "iqr_nn_ms", "cvnn"),
    *("mean_hr_bpm", "sd_hr_bpm", "triangular_index"),
    *("rmssd_ms", "sdsd_ms", "cvsd", "pnn50_pct", "pnn20_pct", "sd1_ms", "sd2_ms", "sd1_sd2"),
    *("vlf_ms2", "lf_ms2", "hf_ms2", "lf_hf", "lf_nu", "hf_nu", "lf_peak_hz", "hf_peak_hz"),
    *("ln_sdnn", "ln_rmssd", "ln_vlf", "ln_lf", "ln_hf"),
    *("sample_entropy", "dfa_alpha1", "dfa_alpha2", "ectopic_pct"),
)
_LOGGED = {
    "ln_sdnn": "sdnn_ms",
    "ln_rmssd": "rmssd_ms",
    "ln_vlf": "vlf_ms2",
    "ln_lf": "lf_ms2",
    "ln_hf": "hf_ms2",
}
# Each band's edges in Hz, and the seconds without a gap that it takes to measure it.
_BANDS = {"vlf": (0.0033, 0.04, 90), "lf": (0.04, 0.15, 25), "hf": (0.15, 0.4, 8)}
_SEGMENT = 1024
_HISTOGRAM_BIN_MS = 1000 / 128


def hrv(rr_ms: np.ndarray) -> dict[str, float]:
    """Heart-rate variability of one RR series (Task Force of the ESC and NASPE 1996, Circulation 93:1043).

    Parameters
    ----------
    rr_ms : array-like of shape (intervals,)
        In ms. Impossible and ectopic intervals are left out first, and no difference is taken across one.

    Returns
    -------
    dict of str to float
        The measures, each named with its unit. Those that the series is too short for are NaN.

    Examples
    --------
    >>> unfool.features.hrv([800, 810] * 30)["rmssd_ms"]
    10.0
    """
    return dict(zip(MEASURES, HRV().of_series(judge(np.asarray(rr_ms, dtype=float))).tolist(), strict=True))


@stored("hrv")
@dataclass(frozen=True)
class HRV(IntervalFeatures):
    """The standard time, frequency and non-linear measures of `hrv`, of RR series or of the beats in an ECG or a PPG.

    Parameters
    ----------
    band_scale : float
        Multiplies the edges of the frequency bands, for other species: 10 puts LF at 0.4 to 1.5 Hz, as for mice.
    """

    name = "hrv"
    measures = MEASURES

    band_scale: float = 1.0

    def __post_init__(self) -> None:
        if not 0.1 <= self.band_scale <= 20:
            raise InputError(f"band_scale must be from 0.1 to 20, not {self.band_scale:g}. It is 1 for people.")

    def of_beats(self, beats: Beats) -> dict[str, float]:
        if beats.normal.sum() < FEWEST_BEATS:
            return {}
        found = _spread(beats) | _successive(beats.nn_ms) | _bands(beats, self.band_scale) | _non_linear(beats)
        return found | {name: np.log(found.get(measure, np.nan)) for name, measure in _LOGGED.items()}


def _spread(beats: Beats) -> dict[str, float]:
    nn = np.sort(beats.rr_ms[beats.normal])
    lower, median, upper = quartiles(nn)
    mean, sd, rate = nn.mean(), nn.std(ddof=1), 60_000 / nn
    return {
        "mean_nn_ms": mean,
        "median_nn_ms": median,
        "min_nn_ms": nn[0],
        "max_nn_ms": nn[-1],
        "sdnn_ms": sd,
        "iqr_nn_ms": upper - lower,
        "cvnn": sd / mean,
        "mean_hr_bpm": rate.mean(),
        "sd_hr_bpm": rate.std(ddof=1),
        "triangular_index": len(nn) / np.bincount((nn / _HISTOGRAM_BIN_MS + 1e-9).astype(int)).max(),
        "ectopic_pct": 100 * beats.ectopic.sum() / (beats.ectopic.sum() + len(nn)),
    }


def _successive(nn_ms: np.ndarray) -> dict[str, float]:
    adjacent = ~np.isnan(np.diff(nn_ms))
    earlier, later = nn_ms[:-1][adjacent], nn_ms[1:][adjacent]
    if len(earlier) < 2:
        return {}
    steps = later - earlier
    rmssd, sdsd = np.sqrt(np.mean(steps**2)), steps.std(ddof=1)
    sd1, sd2 = sdsd / np.sqrt(2), (later + earlier).std(ddof=1) / np.sqrt(2)
    return {
        "rmssd_ms": rmssd,
        "sdsd_ms": sdsd,
        "cvsd": rmssd / np.nanmean(nn_ms),
        # The margin keeps a step of exactly 50 ms out, also after a conversion from seconds.
        "pnn50_pct": 100 * np.mean(np.abs(steps) > 50 + 1e-6),
        "pnn20_pct": 100 * np.mean(np.abs(steps) > 20 + 1e-6),
        "sd1_ms": sd1,
        "sd2_ms": sd2,
        "sd1_sd2": sd1 / sd2,
    }


def _bands(beats: Beats, speed: float) -> dict[str, float]:
    """Welch's method within each stretch; stretches count by their duration. Time is slowed by `speed`."""
    stretches = tachograms(beats, speed)
    seconds = np.array([len(stretch) / RATE_HZ for stretch in stretches])
    densities = np.array([_welch(stretch) for stretch in stretches])
    frequencies = np.arange(_SEGMENT // 2) * RATE_HZ / _SEGMENT
    found = {}
    for band, (low, high, needed) in _BANDS.items():
        if (long := seconds >= needed).any():
            inside = (frequencies >= low) & (frequencies < high)
            density = seconds[long] @ densities[long][:, inside] / seconds[long].sum()
            found[f"{band}_ms2"] = density.sum() * RATE_HZ / _SEGMENT
            found[f"{band}_peak_hz"] = speed * frequencies[inside][density.argmax()]
    if "lf_ms2" in found:
        lf, hf = found["lf_ms2"], found["hf_ms2"]
        found |= {"lf_hf": lf / hf, "lf_nu": 100 * lf / (lf + hf), "hf_nu": 100 * hf / (lf + hf)}
    return found


def _welch(x: np.ndarray) -> np.ndarray:
    # Segments overlap by at least three quarters and reach both ends, so that every beat counts.
    window = min(_SEGMENT, max(len(x) * 2 // 3, min(len(x), _SEGMENT // 4)))
    n_hops = -(-(len(x) - window) * 4 // window)
    hop = max(1, (len(x) - window) // max(1, n_hops))
    return power_frames(x, RATE_HZ, _SEGMENT, window, hop)[1].mean(axis=0)


def _non_linear(beats: Beats) -> dict[str, float]:
    stretches = [intervals for _, intervals in beats.stretches()]
    return {
        "sample_entropy": sample_entropy(beats.nn_ms, 0.2 * beats.rr_ms[beats.normal].std(ddof=1)),
        "dfa_alpha1": fluctuation_exponent(stretches, range(4, 17)),
        "dfa_alpha2": fluctuation_exponent(stretches, range(16, 65, 4)),
    }
