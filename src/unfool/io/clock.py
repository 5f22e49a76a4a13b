"""The order, the sampling step and the gaps that a column of time stamps shows.

Samples are taken evenly, and stamped less so: rounded, once a second, or when their packet arrives. A stamp's delay is
made up by later ones, and lost time is not. So a gap is where the least delay ahead rises.
"""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from unfool.signal.filters import RATE_TOLERANCE

_PERIODS = (2**16, 86_400, 2**24, 2**31, 2**32)  # after which clocks start again from 0
_GAP_PAUSES = 5  # A pause this many times the usual one is no jitter.
_LONGEST_BURST_S, _LARGEST_PACKET = 2.5, 64
_LOOK_AHEAD = 256
_LONGEST_BRIDGE = 4
_NONE = np.zeros(0, dtype=int)


@dataclass(frozen=True)
class Timing:
    """In the clock's unit. `error` bounds the step's relative error. `firsts` has the first sample after each gap, and
    `onsets` its time from the start. If sampling was uneven, `places` has the sample, with its fraction, at each step.
    """

    step: float
    error: float
    firsts: np.ndarray
    onsets: np.ndarray
    places: np.ndarray | None = None

    def allows(self, step: float) -> bool:
        return abs(step / self.step - 1) <= RATE_TOLERANCE + self.error

    def bridged(self, n_samples: int) -> "Timing":
        """Where a few samples are lost time and again, splitting would leave only scraps: they are interpolated."""
        if self.places is not None or len(self.firsts) < max(10, n_samples / 200):
            return self
        lost = np.round(np.diff(self.onsets, prepend=0) / self.step - np.diff(self.firsts, prepend=0))
        if not (short := (lost >= 1) & (lost <= _LONGEST_BRIDGE)).any():
            return self
        index = np.arange(n_samples) + np.cumsum(np.bincount(self.firsts, lost * short, n_samples)).astype(int)
        places = np.interp(np.arange(index[-1] + 1), index, np.arange(n_samples))
        return replace(self, firsts=index[self.firsts[~short]], onsets=self.onsets[~short], places=places)

    def rate(self, unit: float) -> float:
        """In Hz: the plainest number that the stamps allow."""
        rate = 1 / (self.step * unit)
        plain = (2.0 ** round(np.log2(rate)), *(float(f"{rate:.{digits}g}") for digits in (1, 2, 3)))
        near = [one for one in plain if abs(one / rate - 1) <= min(self.error, RATE_TOLERANCE)]
        return min(near[:3], key=lambda one: abs(one - rate)) if near else float(f"{rate:.4g}")


def in_order(times: np.ndarray) -> np.ndarray | None:
    """The lines in order of time, or None to leave them. A late stamp or a restart does not put a line out of place."""
    if not (falls := np.count_nonzero(times[1:] < times[:-1])):
        return None
    steps = np.diff(times)
    rises = np.count_nonzero(steps > 0)
    if falls > 3 * rises and (falls > 1 or len(steps) == 1):
        order = in_order(times[::-1])
        return np.arange(len(times))[::-1] if order is None else len(times) - 1 - order
    order = np.argsort(times, kind="stable")
    after = np.diff(times[order])
    if falls > len(steps) / 4:
        return order if np.mean(_about(after, np.median(after))) >= 0.8 else None
    if not rises:
        return None
    usual = np.median(steps[steps > 0])

    def faults(own: np.ndarray) -> tuple[int, int]:
        """Sorting must not shuffle two runs of the clock into each other, nor only trade a restart for a gap."""
        return int(np.sum((own >= 0) & (own < 0.499 * usual))), int(np.sum((own < 0) | (own > 1.6 * usual)))

    (crowded, broken), (crowded_after, broken_after) = faults(steps), faults(after)
    return order if crowded_after <= crowded and broken_after < broken else None


def runs_forward(times: np.ndarray) -> bool:
    for lag in (1, max(1, min(32, len(times) // 4))):
        falls = np.count_nonzero(times[lag:] < times[:-lag])
        if not falls or (falls <= 0.1 * len(times) and 3 * falls <= np.count_nonzero(times[lag:] > times[:-lag])):
            return True
    return False


def lost_samples(counter: np.ndarray) -> np.ndarray | None:
    """How many are missing at each step of a counter, which may wrap. None if it does not count single samples."""
    steps = np.diff(counter)
    if not len(steps) or not (usual := np.median(steps)) >= 1 or (counter % 1).any():
        return None
    period = 2.0 ** np.ceil(np.log2(max(counter.max(), 1) + 1))
    wrapped = steps[steps < 0] + period
    # Any other fall is a restart, or a period of which nothing is known.
    steps[steps < 0] = wrapped if len(wrapped) and np.mean(wrapped == usual) >= 0.5 else usual
    return np.maximum(np.round(steps / usual) - 1, 0) if np.mean(steps == usual) >= 0.9 else None


def counted(lost: np.ndarray) -> Timing:
    """By a counter alone, whose unit is one sample."""
    firsts = np.flatnonzero(lost) + 1
    return Timing(1, 0, firsts, firsts + np.cumsum(lost[firsts - 1]))


def timing(
    times: np.ndarray, unit: float | None = None, lost: np.ndarray | None = None, stated: float | None = None
) -> Timing | None:
    """None if the clock stands still. `unit` is in s, `lost` is by a counter, and `stated` is a step to try first."""
    if len(times) < 2:
        return None
    index, times = np.arange(len(times), dtype=float), times - times[0]
    # Most files have one even run, whose stamps are all within a fraction of a step of the line.
    x = index - index[-1] / 2
    step = float(_dot(x, times) / (spread := _dot(x, x)))
    if (stray := np.ptp(times - step * index)) < 0.45 * step:
        return Timing(step, float(stray / step / np.sqrt(spread)), _NONE, _NONE)
    if (steps := np.diff(times)).max() <= 0:
        return None
    pause = float(np.quantile(steps[steps > 0], 0.9, method="lower"))
    steps, restarts = _mended(times, steps, pause)
    times, usual = np.append(0, np.cumsum(steps)), float(np.median(steps))
    burst = _burst_pause(steps, pause, unit, stated)
    if burst is None and _is_even(steps, usual):
        return _of_even(times, restarts, usual)
    if lost is not None:
        index[1:] += np.cumsum(lost)
    return _of_uneven(times, index, restarts, burst or pause, stated)


def unwrapped(times: np.ndarray) -> np.ndarray:
    """Of a clock that overflows, or passes midnight."""
    if not (falls := times[1:] < times[:-1]).any() or not (period := next((p for p in _PERIODS if p > times.max()), 0)):
        return times
    wraps = falls & (np.diff(times) + period < 0.01 * period)
    return times + period * np.append(0, np.cumsum(wraps))


def _about(steps: np.ndarray, usual: float) -> np.ndarray:
    return (steps > 0.4 * usual) & (steps < 1.6 * usual)


def _mended(times: np.ndarray, steps: np.ndarray, pause: float) -> tuple[np.ndarray, np.ndarray]:
    """The steps without lone wild stamps and without restarts, and which of them were restarts."""
    before, after = steps[:-1], steps[1:]
    wild = (np.abs(before) > _GAP_PAUSES * pause) & (before * after < 0) & (np.abs(before + after) < 3 * pause)
    for i in np.flatnonzero(wild):
        steps[i : i + 2] = steps[i : i + 2].mean()
    # Packets that are dated back from their arrival overlap a little, all through. Short runs go back to the start.
    falls = steps < -2 * pause
    to_start = falls & (times[1:] <= 2 * pause)
    restarts = (steps < -64 * pause) | (to_start & (2 * to_start.sum() > falls.sum()))
    steps[restarts] = max(np.median(steps), 0)
    return steps, restarts


def _burst_pause(steps: np.ndarray, pause: float, unit: float | None, stated: float | None) -> float | None:
    """The pause between packets, if samples are stamped in quick succession when theirs arrives."""
    at = np.flatnonzero(long := steps > _GAP_PAUSES * pause)
    if len(at) < 2:
        return None
    between, size = float(np.median(steps[at])), float(np.median(np.diff(at)))
    within = size * steps[~long].mean()
    if stated:
        bursts = abs((between + within) / (size * stated) - 1) < 0.25 and within < between / 2
    else:
        # Short trials with long rests between them look alike, but last longer, and have even stamps.
        even = np.mean(_about(steps[~long], pause)) > 0.95
        quick = between * unit <= _LONGEST_BURST_S if unit else size <= _LARGEST_PACKET or not even
        bursts = quick and len(at) > 2 and within < (0.1 if even and size > _LARGEST_PACKET / 2 else 0.35) * between
    return float(np.quantile(steps[at], 0.9, method="lower")) if bursts else None


def _is_even(steps: np.ndarray, usual: float) -> bool:
    """Whether each sample has its own true stamp, so that one lost sample shows."""
    if np.mean(steps <= 0.4 * usual) > 0.002 or not usual > 0:
        return False
    if np.mean(_about(steps, usual)) < min(0.9, 1 - 2 / len(steps)):
        # Many long steps are losses if they are whole multiples, and if they add up, as rounding does not.
        multiples = steps[steps < _GAP_PAUSES * usual] / usual
        strays = np.ptp(np.cumsum(multiples - multiples.mean()))
        return bool(np.mean(np.abs(multiples - multiples.round()) < 0.1) > 0.98 and strays > 4)
    # Rounding doubles a step at regular distances, and loss does not.
    apart = np.diff(np.flatnonzero(np.abs(steps / usual - 2) < 0.01))
    return len(apart) < 2 or np.mean(np.abs(apart - np.median(apart)) <= 1) < 0.8


def _of_even(times: np.ndarray, restarts: np.ndarray, usual: float) -> Timing:
    steps, index = np.diff(times), np.arange(len(times), dtype=float)
    long = steps >= 1.6 * usual
    step, _ = _slope(times, index, _stretches(restarts | ~_about(steps, usual)))
    least = 0.5 * step + 5 * np.median(np.abs(steps - step))
    gaps = restarts | (long & (_lost_time(times - index * step, _LOOK_AHEAD) > least) if long.any() else False)
    firsts = np.flatnonzero(gaps) + 1
    return _evenly(Timing(*_slope(times, index, _stretches(gaps)), firsts, times[firsts]), times)


def _of_uneven(
    times: np.ndarray, index: np.ndarray, restarts: np.ndarray, pause: float, stated: float | None
) -> Timing | None:
    steps = np.diff(times)
    # The last sample of a packet, or before a coarse clock ticks, is the one that waited least.
    prompt = steps > pause / 2
    if np.count_nonzero(steps < 0) > 2:
        pause = max(pause, np.quantile(-steps[steps < 0], 0.9))

    def slope(gaps: np.ndarray) -> tuple[float, float]:
        stretch, at = _stretches(gaps), np.flatnonzero(prompt & ~gaps)
        if (np.diff(stretch[at]) == 0).any():
            step, error = _slope(times[at], index[at], stretch[at])
            return step, error if len(at) > 2 else max(error, 2 / np.ptp(index[at]))
        return _slope(times, index, stretch)[0], pause / max(times[-1], pause)

    gaps = restarts | (steps > _GAP_PAUSES * pause)
    step, error = (stated, 0.0) if stated else slope(gaps)
    for _ in range(2):
        if not step > 0:
            return None
        size = int(np.ceil(pause / step))
        lost = _lost_time(times - index * step, max(_LOOK_AHEAD, 8 * size))
        sure = restarts | (lost > _GAP_PAUSES * pause)
        likely = lost > max(0.75 * pause, _GAP_PAUSES * step)
        # The last stamps before an end have too few after them to tell lateness from loss.
        ends, at = np.append(np.flatnonzero(sure), len(steps)), np.flatnonzero(likely)
        likely[at[ends[np.searchsorted(ends, at)] - at <= 3 * size]] = False
        gaps = sure | (likely if 4 * np.count_nonzero(likely) <= np.count_nonzero(prompt) else False)
        step, error = slope(gaps)
    if not step > 0:
        return None
    stretch, delay = _stretches(gaps), times - index * step
    starts = np.append(0, np.flatnonzero(gaps) + 1)
    early = np.arange(len(times)) - starts[stretch] < max(16, 4 * size)
    offsets = np.minimum.reduceat(np.where(early, delay, np.inf), starts)
    offsets = np.append(0, np.cumsum(np.where(restarts[starts[1:] - 1], 0, np.diff(offsets).clip(0))))
    firsts = np.flatnonzero(gaps | (np.diff(index) > 1)) + 1
    found = Timing(step, error, firsts, index[firsts] * step + offsets[stretch[firsts]])
    return _evenly(found, times) if pause < 4 * step and (steps > 0).all() else found


def _evenly(found: Timing, times: np.ndarray) -> Timing:
    """Where true stamps stray far from any one rate, as when it changes, samples go by their stamps."""
    starts = np.append(0, found.firsts)
    lasts, index = np.append(found.firsts, len(times)) - 1, np.arange(len(times))
    ends = np.unique([starts, lasts])
    even = np.interp(index, ends, times[ends])
    strays = np.maximum.reduceat(np.abs(times - even), starts)
    if not (strays > np.maximum(20 * found.step, RATE_TOLERANCE * (times[lasts] - times[starts]))).any():
        return found
    step = (times[lasts] - times[starts]).sum() / (lasts - starts).sum()
    sizes = np.floor((times[lasts] - times[starts]) / step + 1e-6).astype(int) + 1
    wanted = np.concatenate([times[start] + step * np.arange(n) for start, n in zip(starts, sizes, strict=True)])
    places = np.interp(wanted, np.maximum.accumulate(times), index)
    return replace(found, step=step, error=0, firsts=np.cumsum(sizes)[:-1], onsets=times[found.firsts], places=places)


def _stretches(gaps: np.ndarray) -> np.ndarray:
    return np.append(0, np.cumsum(gaps))


def _lost_time(delay: np.ndarray, ahead: int) -> np.ndarray:
    """By how much the least delay of the next samples rises at each step."""
    return np.diff(pd.Series(delay[::-1]).rolling(ahead, min_periods=1).min().to_numpy()[::-1])


def _slope(times: np.ndarray, index: np.ndarray, stretch: np.ndarray) -> tuple[float, float]:
    """The least-squares step that the stretches share, and three standard errors of it, relative."""
    sizes = np.maximum(np.bincount(stretch), 1)
    x, y = (one - (np.bincount(stretch, one) / sizes)[stretch] for one in (index, times))
    if not (spread := _dot(x, x)) or not (step := _dot(x, y) / spread) > 0:
        return float(times[-1] - times[0]) / max(index[-1] - index[0], 1), 1.0
    return float(step), float(3 * np.sqrt(np.sum((y - step * x) ** 2) / max(len(x) - 2, 1) / spread) / step)


def _dot(x: np.ndarray, y: np.ndarray) -> float:
    """Not by BLAS, whose threads take longer to wake than this takes."""
    return float(np.einsum("i,i", x, y))
