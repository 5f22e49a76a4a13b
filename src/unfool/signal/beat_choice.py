"""Which peaks of a detection signal are beats: the train that best fits their heights and the rhythm."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numba import uint64

from unfool.jit import compiled
from unfool.signal.traces import Trace, running_median

_BLOCK_S = 0.25
_LEAD_S = 0.24  # how long before its beat a P wave may come
_FAINTEST = 0.5  # of its threshold: no rhythm can make a beat of a lower peak


class Rules(NamedTuple):
    """What sets the beats of one kind of signal apart. Shares are of a beat's height."""

    refractory_s: float
    width_s: float  # A peak closer than this to a beat is part of it.
    lowest_share: float  # the threshold in a signal without noise
    echo_share: float  # how tall the T wave or dicrotic wave may be
    echo_s: float  # and how late, at 60 beats a minute
    lead_share: float  # how tall the P wave may be
    rhythm_weight: float


@dataclass(frozen=True, eq=False)
class Peaks:
    """The local maxima that might be beats. `beats` indexes those that are."""

    at: np.ndarray
    height: np.ndarray
    floor: np.ndarray  # the signal's troughs around each
    usual_s: np.ndarray  # the usual interval around each
    beats: np.ndarray


def choose_beats(strength: np.ndarray, trace: Trace, rules: Rules) -> Peaks:
    """`strength` peaks at each beat of `trace`. Its dead stretches are set to zero in place."""
    for start, stop in trace.dead:
        strength[start:stop] = 0
    block = trace.samples(_BLOCK_S)
    troughs, tops = block_extremes(strength, block)
    level = _beat_level(tops)
    floor = np.convolve(np.maximum(troughs, 0), np.full(5, 0.2))[2:-2]
    # Halfway between the peaks of noise and those of beats, on a log scale.
    threshold = level * np.sqrt(2 * floor / level).clip(rules.lowest_share, 0.6)
    # Beside an end or a dead stretch, a peak may be the P or T wave of a beat that was not recorded.
    edges = np.concatenate([[0, len(strength)], trace.dead.ravel()]) // block
    beside = np.clip(edges[:, None] + [-1, 0, 1], 0, len(level) - 1)
    threshold[beside] = np.maximum(threshold[beside], rules.echo_share * level[beside])
    at = local_maxima(strength, _FAINTEST * threshold, tops, block)
    times, height, blocks = at / trace.rate, strength[at].astype(float), at // block
    log_height = np.log(height)
    evidence = log_height - np.log(threshold[blocks])

    usual_s = np.ones(len(at))
    beats = best_train(times, log_height, evidence, usual_s, rules._replace(rhythm_weight=0.0))
    if len(beats) > 2:
        # Over two intervals, a premature beat and its pause cancel.
        pairs = (times[beats[2:]] - times[beats[:-2]]) / 2
        usual_s = np.interp(times, times[beats[1:-1]], running_median(pairs, 5))
        beats = best_train(times, log_height, evidence, usual_s, rules)
    return Peaks(at, height, floor[blocks], usual_s, beats)


def _beat_level(tops: np.ndarray) -> np.ndarray:
    """How tall beats are around each block: the median, over 10 s of live signal, of the tallest peak in 2 s."""
    live = tops > 0
    if not live.any():
        return np.ones(len(tops))
    seconds = np.maximum.reduceat(tops[live], np.arange(0, live.sum(), 4)).astype(float)
    seconds[1:] = np.maximum(seconds[1:], seconds[:-1])
    near = running_median(seconds, 4)
    # In a long pause, the minute around it keeps noise and P waves from becoming the beats.
    far = running_median(near[::4].copy(), 7).repeat(4)[: len(near)]
    return np.maximum(near, 0.4 * far)[np.maximum(np.cumsum(live) - 1, 0) // 4]


@compiled()
def block_extremes(x: np.ndarray, block: int) -> tuple[np.ndarray, np.ndarray]:
    """The least and the greatest of each `block` values."""
    n_blocks = (len(x) + block - 1) // block
    least, greatest = np.empty(n_blocks), np.empty(n_blocks)
    for b in range(n_blocks):
        low = high = x[b * block]
        for i in range(b * block, min((b + 1) * block, len(x))):
            low, high = min(low, x[uint64(i)]), max(high, x[uint64(i)])
        least[b], greatest[b] = low, high
    return least, greatest


@compiled()
def local_maxima(x: np.ndarray, least: np.ndarray, tops: np.ndarray, block: int) -> np.ndarray:
    """The inner local maxima above their block's `least`. The first of equal neighbours counts.

    `tops`, each block's greatest value, saves looking into most blocks.
    """
    found = np.empty(len(x) // 2 + 1, dtype=np.int64)
    n = 0
    for b in range(len(least)):
        if tops[b] <= least[b]:
            continue
        for i in range(max(b * block, 1), min((b + 1) * block, len(x) - 1)):
            value = x[uint64(i)]
            if (value > least[b]) & (value > x[uint64(i - 1)]) & (value >= x[uint64(i + 1)]):
                found[n] = i
                n += 1
    return found[:n]


@compiled()
def best_train(
    times: np.ndarray, log_height: np.ndarray, evidence: np.ndarray, usual_s: np.ndarray, rules: Rules
) -> np.ndarray:
    """The peaks whose evidence, less the cost of their intervals, is greatest (dynamic programming).

    A peak just after a beat must also outgrow that beat's echo, and one just before, its P wave.
    An unusual interval costs little and never more than `rhythm_weight`, so rhythm only settles doubtful peaks.
    """
    n = len(times)
    score, previous = np.empty(n), np.empty(n, dtype=np.int64)
    log_echo, log_lead = np.log(rules.echo_share), np.log(rules.lead_share)
    near, settled, settled_score = 0, -1, 0.0  # Peaks before `near` all cost the same: only their best matters.
    for j in range(n + 1):
        while near < j and (j == n or times[j] - times[near] > min(max(2.72 * usual_s[j], 1.0), 6.0)):
            if score[near] > settled_score:
                settled, settled_score = near, score[near]
            near += 1
        if j == n:
            break
        echo_s = rules.echo_s * np.sqrt(usual_s[j])
        best, previous[j] = settled_score - (rules.rhythm_weight if settled >= 0 else 0.0), settled
        for i in range(j - 1, near - 1, -1):
            interval = times[j] - times[i]
            if interval < rules.refractory_s or score[i] <= best:
                continue
            rise = log_height[j] - log_height[i]
            cost = _masked(evidence[j], rise - log_echo, interval / echo_s)
            cost += _masked(evidence[i], -rise - log_lead, interval / _LEAD_S)
            if rules.rhythm_weight:
                cost += rules.rhythm_weight * min(np.log(interval / usual_s[j]) ** 2, 1.0)
            if score[i] - cost > best:
                best, previous[j] = score[i] - cost, i
        score[j] = best + evidence[j]

    train = np.empty(n, dtype=np.int64)
    first = n
    while settled >= 0:
        first -= 1
        train[first] = settled
        settled = previous[settled]
    return train[first:]


@compiled()
def _masked(evidence: float, margin: float, lateness: float) -> float:
    """The evidence lost by a peak that is only `margin` (a log ratio) above a wave of its neighbour.

    The mask fades once `lateness` passes 1. Peaks of equal height lose nothing, however fast they come.
    """
    return max(evidence - 4 * (margin + 5 * max(lateness - 1, 0.0)), 0.0)
