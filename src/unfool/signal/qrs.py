"""QRS complexes: peaks in the envelope of the band-passed ECG, as in Pan and Tompkins (1985)."""

import numpy as np
from numba import uint64

from unfool.jit import compiled
from unfool.signal.beat_choice import Peaks, Rules, choose_beats
from unfool.signal.beat_quality import Train, in_company, judged, resemblance
from unfool.signal.traces import Trace, convolve, gaussian, summits, trace_of, vertex

RULES = Rules(
    refractory_s=0.2, width_s=0.15, lowest_share=0.15, echo_share=0.5, echo_s=0.36, lead_share=0.6, rhythm_weight=0.8
)
# Widths of the Mexican hat. The first passes 12-27 Hz, above T waves; the second 7-16 Hz, below muscle noise.
_SHARP_S, _BROAD_S = 0.012, 0.02
# A beat's height over the envelope's troughs. Peaks of pure noise reach about 4.
_DISTINCT, _OUTSTANDING = 3.0, 9.0
_ALIKE = 0.85


def find_qrs(x: np.ndarray, rate: float) -> Train:
    """The R peaks of an ECG whose waves last about as long as a person's."""
    trace = trace_of(x, rate, enough_hz=100, clipped_s=0.08)
    wave, peaks = _complexes(trace, _SHARP_S)
    if (contrast := _usual_contrast(peaks)) < _OUTSTANDING:
        broad = _complexes(trace, _BROAD_S)
        if _usual_contrast(broad[1]) > 1.2 * contrast:
            wave, peaks = broad
    at, heights = peaks.at[peaks.beats], peaks.height[peaks.beats]
    if not len(at):
        return Train.empty()

    where, size, shift = deflections(trace.slope, at, trace.samples(0.07), trace.samples(0.12))
    # Where R and S are of a size, the choice must not flip from beat to beat.
    usually_up = np.convolve(np.sign(size[0] - size[1]), np.ones(31))[15:-15] > 0
    up = size[0] * np.where(usually_up, 2.0, 0.5) > size[1]
    centres = trace.in_x(np.where(up, where[0], where[1]))
    samples, around = summits(trace.x, centres, np.where(up, 1.0, -1.0), trace.step, int(0.004 * rate))
    times = samples + vertex(*around)

    reach = trace.samples(0.15)
    alike = resemblance(wave, times / trace.step - reach, 2 * reach) > _ALIKE
    floor = peaks.floor[peaks.beats]
    # A beat like no other must come back to the baseline, which a jolt to an electrode does not.
    lone = (heights > _OUTSTANDING * floor) & (shift < size.sum(axis=0))
    alike &= heights > _DISTINCT * floor
    clear = (alike | (lone & in_company(alike))) & (size.sum(axis=0) > 4 * trace.quantum)
    return judged(trace, peaks, RULES, samples, times, clear)


def _complexes(trace: Trace, width_s: float) -> tuple[np.ndarray, Peaks]:
    """The band-passed ECG, and the peaks of its envelope."""
    reach = trace.samples(3.5 * width_s)
    # The trace is a slope already, so one more derivative of a Gaussian makes the hat.
    weights = gaussian(width_s * trace.rate, reach) * np.arange(-reach, reach + 1, dtype=np.float32)
    wave = convolve(trace.slope, weights)
    envelope = convolve(np.abs(wave), gaussian(0.024 * trace.rate, trace.samples(0.055)))
    return wave, choose_beats(envelope, trace, RULES)


def _usual_contrast(peaks: Peaks) -> float:
    if not len(peaks.beats):
        return np.inf
    return 1 / max(np.sort((peaks.floor / peaks.height)[peaks.beats])[len(peaks.beats) // 2], 1e-9)


@compiled()
def deflections(slope: np.ndarray, at: np.ndarray, reach: int, flank: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each complex's highest and lowest point within `reach`, above the line that joins its two flanks.

    Gives their positions and sizes, both of shape (2, beats), and how far the flanks differ in height.
    """
    where, size = np.empty((2, len(at)), dtype=np.int64), np.empty((2, len(at)))
    shift = np.empty(len(at))
    for j in range(len(at)):
        first, last = max(at[j] - flank, 0), min(at[j] + flank, len(slope) - 1)
        rise = 0.0
        for i in range(first + 1, last + 1):
            rise += slope[uint64(i)]
        drift = rise / (last - first)
        value, high, low, top, bottom = 0.0, 0.0, 0.0, at[j], at[j]
        for i in range(first + 1, min(at[j] + reach, last) + 1):
            value += slope[uint64(i)] - drift
            if i >= at[j] - reach:
                top, bottom = (i if value > high else top), (i if value < low else bottom)
                high, low = max(high, value), min(low, value)
        where[0, j], where[1, j], size[0, j], size[1, j], shift[j] = top, bottom, high, -low, abs(rise)
    return where, size, shift
