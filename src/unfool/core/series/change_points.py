"""Shifts in the mean of a sequence whose noise may be autocorrelated.

Candidates come from splitting at the largest weighted difference of means (Brodsky and Darkhovsky
1993). Their usual thresholds assume independent noise, so the choice among candidates is made by
penalised likelihood instead: each set of shifts, the empty one too, gets the noise spectrum that
suits it best, and must explain the data better than slow noise alone does.
"""

from dataclasses import dataclass
from functools import lru_cache
from itertools import pairwise
from math import lgamma

import numpy as np
from scipy import fft

_BANDS = 96
_MOST_CANDIDATES = 2000
_SMALLEST_SETS, _LEAPING_SETS = 8, 16


@dataclass(frozen=True)
class ChangePointSearch:
    """Among n values in m tracks a shift costs 2 ln(n m) + `charge`, on the scale of twice the log likelihood.

    Shifts are reported only if they beat having none by `caution` more, and each one's own squared t
    statistic exceeds its cost by `clarity`. They lie `shortest` or more values apart, and the noise
    is taken to have at least `least_sd`.
    """

    shortest: int
    charge: float
    caution: float = 0.0
    clarity: float = 0.0
    least_sd: float = 0.0

    def __call__(self, tracks: np.ndarray, n: int | None = None) -> list[int]:
        """Where new means start in any of the (track, value) `tracks`, which may be cut from `n` values.

        They are split where the clearest track shifts, and then each part is searched again. NaN is skipped.
        """
        penalty = 2 * np.log((n or tracks.shape[1]) * len(tracks)) + self.charge
        points: list[int] = []
        stretches = [(0, tracks.shape[1])]
        for start, stop in stretches:
            best, best_gain = [], self.caution
            for track in tracks[:, start:stop]:
                known = np.flatnonzero(~np.isnan(track))
                found, gain = self._in_track(track[known], penalty)
                if gain > best_gain:
                    best, best_gain = (start + known[found]).tolist(), gain
            points += best
            stretches += pairwise([start, *best, stop]) if best else []
        return sorted(points)

    def _in_track(self, x: np.ndarray, penalty: float) -> tuple[list[int], float]:
        """The best set of shifts, and by how much it beats having none."""
        if len(x) < 2 * self.shortest or not np.ptp(x) > 1e-13 * abs(x[0]):
            return [], 0.0
        penalty += (15 / len(x)) ** 2  # a dozen values give a poor idea of the noise
        z = (x - x.mean()) / x.std()
        sums = _Sums(z, max(self.least_sd / x.std(), 1e-5) ** 2)
        sets = _ever_fewer(sums, _candidates(sums, self.shortest, penalty / 3), self.shortest, penalty + self.clarity)
        # Naming k places in any order is k! times cheaper than naming each in turn.
        prices = [penalty * len(points) - 2 * lgamma(len(points) + 1) for points in sets]
        costs = np.add([_misfit(sums.residuals(z, points), sums.floor) for points in sets], prices)
        return sets[int(np.argmin(costs))], costs[0] - min(costs)


class _Sums:
    """Running sums, which give any stretch's mean and variance at once."""

    def __init__(self, z: np.ndarray, floor: float) -> None:
        self.first, self.second = np.append(0, z.cumsum()), np.append(0, (z * z).cumsum())
        self.n, self.floor = len(z), floor

    def best_split(self, start: int, stop: int, shortest: int) -> tuple[int, float]:
        """The first best place, and the squared t statistic of its difference of means."""
        n, left = stop - start, np.arange(shortest, stop - start - shortest + 1.0)
        total = self.first[stop] - self.first[start]
        excess = self.first[start + shortest : stop - shortest + 1] - self.first[start] - left * (total / n)
        explained = excess**2 * n / (left * (n - left))
        best = int(explained.argmax())
        rest = self.second[stop] - self.second[start] - total**2 / n - explained[best]
        return start + shortest + best, explained[best] / max(rest / n, self.floor)

    def contrasts(self, points: list[int]) -> np.ndarray:
        """Each shift's squared t statistic. A side that varies more than the other counts as that uncertain."""
        edges = np.array([0, *points, self.n])
        n, total = np.diff(edges), np.diff(self.first[edges])
        squares = np.diff(self.second[edges]) - total**2 / n
        own, pooled = squares / (n - 1), np.maximum((squares[1:] + squares[:-1]) / (n[1:] + n[:-1] - 2), self.floor)
        return np.diff(total / n) ** 2 / (np.maximum(own[1:], pooled) / n[1:] + np.maximum(own[:-1], pooled) / n[:-1])

    def residuals(self, z: np.ndarray, points: list[int]) -> np.ndarray:
        edges = np.array([0, *points, self.n])
        return z - np.repeat(np.diff(self.first[edges]) / np.diff(edges), np.diff(edges))


def _candidates(sums: _Sums, shortest: int, threshold: float) -> list[int]:
    """Split again and again.

    Shifts up and down can hide each other, so a weak split is followed twice, and after that the
    stretch is searched in halves.
    """
    points: list[int] = []
    stretches = [(0, sums.n, 0)]
    for start, stop, weak in stretches:
        if stop - start < 2 * shortest or len(points) >= _MOST_CANDIDATES:
            continue
        point, contrast = sums.best_split(start, stop, shortest)
        if (weak := 0 if contrast > threshold else weak + 1) <= 2:
            points.append(point)
            stretches += [(start, point, weak), (point, stop, weak)]
        elif stop - start > max(8 * shortest, sums.n / _MOST_CANDIDATES):
            stretches += [(start, (start + stop) // 2, weak), ((start + stop) // 2, stop, weak)]
    return sorted(points)


def _ever_fewer(sums: _Sums, points: list[int], shortest: int, threshold: float) -> list[list[int]]:
    """Drop the weakest shift and move its neighbours, until none is left.

    Of the sets on the way in which every shift passes `threshold`, return the empty one, the smallest,
    and those whose weakest shift is far stronger than the one just dropped.
    """
    sets: list[tuple[list[int], float]] = [([], 0.0)]
    while points:
        contrasts = sums.contrasts(points)
        weakest = int(contrasts.argmin())
        sets.append((points.copy(), contrasts[weakest]))
        del points[weakest]
        for i in range(max(0, weakest - 1), min(len(points), weakest + 1)):
            start, stop = points[i - 1] if i else 0, points[i + 1] if i + 1 < len(points) else sums.n
            points[i] = sums.best_split(start, stop, shortest)[0]
    passing = [
        (strength / (before + 1e-9), found) for (_, before), (found, strength) in pairwise(sets) if strength > threshold
    ]
    leaping = sorted(passing[:-_SMALLEST_SETS], reverse=True)[:_LEAPING_SETS]
    return [[], *(found for _, found in leaping + passing[-_SMALLEST_SETS:])]


def _misfit(residuals: np.ndarray, floor: float) -> float:
    """Twice the negative Whittle log likelihood, in the cosine basis, under the best of `_spectra`."""
    starts, inverses, log_determinants = _spectra(len(residuals))
    power = np.add.reduceat(fft.dct(residuals, norm="ortho")[1:] ** 2 + floor, starts)
    n = len(residuals) - 1
    return float(np.min(n * np.log(inverses @ power / n) + log_determinants))


@lru_cache(maxsize=64)
def _spectra(n: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The first term of each frequency band, each shape's (shape, band) reciprocal, and its log determinant.

    The shapes are white noise plus a slow part: first- or second-order low-pass noise, or long memory.
    """
    edges = np.unique(np.geomspace(1, n, _BANDS).round().astype(int))
    frequency = 2 * np.sin(np.pi * (edges[:-1] + edges[1:] - 1) / (4 * n))
    low_pass = 1 / (1 + (frequency / np.geomspace(frequency[0] / 2, 2, 24)[:, None]) ** 2)
    memory = (frequency[0] / frequency) ** np.array([0.3, 0.6, 1.0, 1.5])[:, None]
    slow = np.vstack([low_pass, low_pass**2, memory])
    shapes = (1 + np.geomspace(0.25, max(n, 100) ** 2, 48)[:, None, None] * slow).reshape(-1, len(frequency))
    shapes = np.vstack([np.ones(len(frequency)), shapes])
    return edges[:-1] - 1, 1 / shapes, np.log(shapes) @ np.diff(edges)
