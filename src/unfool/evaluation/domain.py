"""A model's applicability domain: what its training rows were like, and whether new ones are like that.

Every bound is widened and rounded, so none is the value of a training row.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.data.dataset import Dataset, Measurements
from unfool.data.extents import extents
from unfool.data.missing_codes import CODED, extremes, is_code
from unfool.data.notes import ValuesLeftOut
from unfool.errors import count
from unfool.evaluation.doubts import Doubts
from unfool.stored import stored

# Margins beyond the training range, in spans of it: the least for an unusual value, and what a far one adds to that.
_UNUSUAL, _FAR = 0.25, 3.0
_NOVEL_SHARE = 0.02  # of the training rows may be unusual to the other subjects; if more are, the margin widens
_SIZE_SPAN = {"signal": np.log(2), "spectra": np.log(2), "rr": np.log(1.25)}  # Sizes are judged by their ratios.
_SPECTRUM_SPAN = 0.5  # of its height: the least for any point, since baselines shift
_CLEAR_OF_ZERO, _FAR_BELOW = 5, 16  # An amount that was never under a fifth of its median is far at 1/16 of that.
_OTHER_UNIT, _FEWEST_ALIKE = 8, 5  # so many times beyond the middle 90%, in most of at least so many rows
_NARROW = 4  # times are enough for a column whose middle 90% spans less, or for values beyond all that are usual
_FAR_SHORTER, _SHORTER = 3, 1.5
_RARE, _COMMON = 0.01, 0.05  # shares of the training rows
_IDLE = 0.4  # of the least share of its time that a channel moved
_FEWEST_FLAT = {"table": 4, "spectra": 4, "rr": 10}  # equal values that are no coincidence
_LEAST_CODE = 99  # that is told by its sign alone
_SAMPLE_VALUES, _SAMPLE_ROWS = 1 << 20, 200


@dataclass(frozen=True, eq=False)
class Profile:
    """What is compared of each row. `values` is (row, measure): first `n_sizes` sizes, which are positive or NaN."""

    values: np.ndarray
    n_sizes: int
    live: np.ndarray  # (row, column): the share of its time that a channel moves, or whether a cell is filled
    flat: np.ndarray  # (row,)
    lengths: np.ndarray | None = None

    @classmethod
    def of(cls, data: Measurements) -> "Profile":
        if data.is_signal:
            low, high, moving = np.moveaxis(extents(data.X), -1, 0)
            sizes, lengths = np.where(high > low, high - low, np.nan), data.lengths
            live = np.where(lengths[:, None] > 1, moving, ~np.isnan(low))
            return cls(np.hstack([sizes, (low + high) / 2]), sizes.shape[1], live, ~live.any(axis=1), lengths)
        if data.kind == "rr":
            rows = [*map(beats.possible, data.X)]
            medians = np.array([[np.median(one) if len(one) else np.nan] for one in rows])
            flat = np.array([len(one) >= _FEWEST_FLAT["rr"] and np.ptp(one) < 1e-6 for one in rows])
            return cls(medians, 1, np.ones((len(rows), 1)), flat, np.array([*map(len, rows)]))
        height, live = np.fmax.reduce(data.X, axis=1) - np.fmin.reduce(data.X, axis=1), ~np.isnan(data.X)
        flat = (height == 0) & (live.sum(axis=1) >= _FEWEST_FLAT[data.kind])
        if data.kind == "table":
            return cls(data.X, 0, live, flat)
        return cls(np.column_stack([np.where(height > 0, height, np.nan), data.X]), 1, live, flat)


@stored("domain")
@dataclass(frozen=True, eq=False)
class Domain:
    """The measures are those of `Profile`."""

    far: np.ndarray  # (2, measure): the bounds beyond which a row is withheld
    usual: np.ndarray  # (2, measure): and beyond which it is marked
    middle: np.ndarray  # (2, measure): of the absolute values, the middle 90%
    live: np.ndarray  # (column,): below this, a channel is flat or a cell missing
    gaps: np.ndarray  # (column,): the share of rows in which it was
    emptiest: float  # the largest share of a row's cells that were missing
    may_be_flat: bool  # as counts at rest are, or answers that agree
    shortest: float  # in samples or beats
    had_codes: bool = False  # whether the training file wrote its own gaps as codes such as -999

    @classmethod
    def of(cls, data: Dataset) -> "Domain":
        profile, subject = Profile.of(data), pd.factorize(data.subjects)[0]
        step = -(-len(data) // max(_SAMPLE_ROWS, _SAMPLE_VALUES // profile.values.shape[1]))
        sample, n = profile.values[::step], profile.n_sizes
        ranges, middle = extremes(profile.values), _quantiles(np.abs(sample), [0.05, 0.5, 0.95])
        middle[0] = np.nan_to_num(_quantiles(np.abs(np.where(sample == 0, np.nan, sample)), [0.05])[0])  # 0 has no unit
        far, usual = _bounds(data, ranges, sample, subject[::step], n, middle[1])
        whole = ~(np.nan_to_num(sample) % 1).any(axis=0)
        if data.kind == "table":
            clear = (ranges[0] * _CLEAR_OF_ZERO > middle[1]) & ~(whole & (ranges[0] < 10)) & (ranges[1] > ranges[0])
            far[0, clear] = np.maximum(far[0], _rounded(ranges[0] / _FAR_BELOW, np.floor))[clear]
            usual[0] = np.maximum(usual[0], np.where(ranges[0] >= 0, np.fmax(far[0], 0), -np.inf))
        elif data.kind == "spectra":  # Counts are never negative, though absorbances can be.
            usual[0] = np.maximum(usual[0], np.where((ranges[0] >= 0) & (middle[1] > _LEAST_CODE), 0, -np.inf))
        absent = np.logical_not(profile.live)
        gaps, has_gap = absent.mean(axis=0), absent.any(axis=1)
        owners = pd.DataFrame(absent[has_gap]).groupby(subject[has_gap]).any().sum().to_numpy()
        can_agree = (sample == 0).any(axis=0).all() or (whole.all() and ranges[0].max() <= ranges[1].min())
        return cls(
            far=far,
            usual=usual,
            middle=np.array([_rounded(middle[0], np.floor), _rounded(middle[2], np.ceil)]),
            live=_rounded(_IDLE * profile.live.min(axis=0, where=~absent, initial=1), np.floor),
            # One subject's failed sensor has taught the model nothing about the next one's.
            gaps=np.where((owners > 1) | (gaps >= _COMMON), gaps, 0).round(2),
            emptiest=float(np.ceil(10 * absent.mean(axis=1).max()) / 10),
            may_be_flat=bool((data.kind == "table" and can_agree) or profile.flat.mean() >= _COMMON),
            shortest=0.0 if profile.lengths is None else float(_rounded(profile.lengths.min(), np.floor)),
            had_codes=any(isinstance(note, ValuesLeftOut) for note in data.notes),
        )

    def codes(self, X: np.ndarray) -> np.ndarray:
        """A mask of the codes for a missing value, such as -999, in a table or in spectra."""
        (low, high), least = self.far[:, -X.shape[1] :], self.usual[0, -X.shape[1] :]
        coded = (low > X) | (high < X) | ((X <= -_LEAST_CODE) & (least >= 0))
        coded[coded] = is_code(X[coded])
        return coded

    def _withhold_faults(self, data: Measurements, profile: Profile, coded: np.ndarray | None, doubts: Doubts) -> None:
        """Rows that are too short, flat, coded as missing or mostly empty. Series have no mask of `coded` values."""
        names, absent = data.columns, profile.live < self.live
        if profile.lengths is not None:
            doubts.withhold(
                profile.lengths * _FAR_SHORTER < self.shortest,
                lambda row: f"far too short: {self._length(data, profile, row)}",
            )
        doubts.withhold(profile.flat & (not self.may_be_flat), "flat")
        if data.is_signal:
            dead = absent & (self.gaps < _RARE)
            doubts.withhold(dead.any(axis=1), lambda row: f"{_first(names, dead[row])} is flat or missing")
        elif coded is not None:
            expected = (self.gaps > 0) & self.had_codes
            unforeseen = coded & ~expected
            doubts.withhold(
                unforeseen.any(axis=1),
                lambda row: (
                    f"{_first(names, unforeseen[row])} is {data.X[row, unforeseen[row].argmax()]:g}, a code for a "
                    "missing value"
                ),
            )
            if CODED in data.meta:  # Reading has made gaps of them already.
                foreseen = set(np.compress(expected, names).tolist())
                others = [[name for name in own if name not in foreseen] for own in data.meta[CODED]]
                doubts.withhold(
                    np.array([*map(bool, others)]), lambda row: f"{others[row][0]!r} is a code for a missing value"
                )
            shares = (absent | coded).mean(axis=1)
            doubts.withhold(
                shares > max(0.5, self.emptiest), lambda row: f"{shares[row]:.0%} of the values are missing"
            )

    def judge(self, data: Measurements, doubts: Doubts, adapted: np.ndarray | None = None) -> np.ndarray:
        """Withhold the faulty rows, mark the unusual ones, and return a mask of those far outside the training data.

        `adapted` numbers the groups that are standardised by themselves, which may lie anywhere as a whole.
        """
        profile = Profile.of(data)
        coded = self.codes(data.X) if profile.lengths is None else None
        self._withhold_faults(data, profile, coded, doubts)
        values, absent = profile.values, profile.live < self.live
        if coded is not None and coded.any():
            values, absent = values.copy(), absent | coded
            values[:, profile.n_sizes :][coded] = values[coded.any(axis=1), : profile.n_sizes] = np.nan
        far, unusual = _outside(values, self.far) | self._in_other_unit(data, profile), _outside(values, self.usual)
        if adapted is not None:
            far &= ~(pd.DataFrame(unusual | far).groupby(adapted).transform("mean").to_numpy() > 0.5)

        def told(mask: np.ndarray, how: str, row: int) -> str:
            j = int(mask[row].argmax())
            low, high = self.usual[:, j]
            return f"{_measure(data, j, profile.n_sizes)} is {values[row, j]:.3g}, {how} {low:.3g} to {high:.3g}"

        doubts.mark(far.any(axis=1), lambda row: told(far, "far outside the usual", row) + "; check its unit")
        doubts.mark(unusual.any(axis=1), lambda row: told(unusual, "outside the usual", row))
        rare, what = absent & (self.gaps < _COMMON), "flat or missing" if data.is_signal else "missing"
        doubts.mark(rare.any(axis=1), lambda row: f"{_first(data.columns, rare[row])} is {what}")
        if profile.lengths is not None:
            short = profile.lengths * _SHORTER < self.shortest
            doubts.mark(short, lambda row: f"short: {self._length(data, profile, row)}")
        return far.any(axis=1)

    def _in_other_unit(self, data: Measurements, profile: Profile) -> np.ndarray:
        """(row, measure). Where a measure ranges widely, one value cannot show its unit, but many together do."""
        found = np.zeros(profile.values.shape, dtype=bool)
        if len(data) >= _FEWEST_ALIKE:
            judged = slice(profile.n_sizes or None)
            sizes, (low, high) = np.abs(profile.values[:, judged]), self.middle[:, judged]
            most = np.maximum(np.sum(~np.isnan(sizes), axis=0), _FEWEST_ALIKE) / 2
            factor = np.where((high < _NARROW * low) & (data.kind == "table"), _NARROW, _OTHER_UNIT)
            beyond = np.fmin(factor * high, np.fmax(_NARROW * high, self.usual[1, judged]))
            larger = (np.sum(sizes > (beyond if data.kind == "table" else factor * high), axis=0) > most) & (high > 0)
            smaller = np.sum((sizes > 0) & (sizes < low / factor), axis=0) > most
            found[:, judged] = (larger & (sizes > high)) | (smaller & (sizes < low))
        return found

    def _length(self, data: Measurements, profile: Profile, row: int) -> str:
        assert profile.lengths is not None
        length = count(int(profile.lengths[row]), "beat" if data.kind == "rr" else "sample")
        return f"{length}, where training had {self.shortest:,.0f} or more"


def _bounds(
    data: Measurements, ranges: np.ndarray, sample: np.ndarray, subject: np.ndarray, n_sizes: int, medians: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The far and the usual ones. A measure that never varied has none that is far, since no model has used it."""
    sizes, kind = slice(n_sizes), "signal" if data.is_signal else data.kind
    least_span = np.zeros(ranges.shape[1])
    if kind in ("signal", "spectra"):
        least_span[n_sizes:] = np.nan_to_num(ranges[1, sizes] if data.is_signal else _SPECTRUM_SPAN * medians[0])
    ranges, sample = ranges.copy(), sample.copy()
    ranges[:, sizes], sample[:, sizes] = np.log(ranges[:, sizes]), np.log(sample[:, sizes])

    def spans(low: np.ndarray, high: np.ndarray) -> np.ndarray:
        found = np.maximum(high - low, least_span)
        found[sizes] = _SIZE_SPAN.get(kind, 0)
        return np.where(found > 0, found, np.nan)

    # Only the subject who holds a measure's record lies beyond the others.
    low, high = (sign * _runner_up(sign * sample, subject) for sign in (-1, 1))
    novelty = np.fmax.reduce(np.fmax(low - sample, sample - high) / spans(low, high), axis=1, initial=0)
    margin, span = max(_UNUSUAL, float(np.quantile(novelty, 1 - _NOVEL_SHARE, method="lower"))), spans(*ranges)
    # Values that often break their record, as concentrations do, now and then do so by far.
    farthest = _FAR + margin + _FAR * (margin - _UNUSUAL) * (kind == "table")
    grid = 2 ** np.floor(np.log2(span / 8))
    far, usual = (
        np.array([np.floor((ranges[0] - reach * span) / grid), np.ceil((ranges[1] + reach * span) / grid)]) * grid
        for reach in (farthest, margin)
    )
    for bounds in (far, usual):
        bounds[:, sizes] = np.exp(bounds[:, sizes])
    constant = np.isnan(span)
    usual[:, constant] = np.sort([_rounded(ranges[0] * k, np.round) for k in (0.75, 1.33)], axis=0)[:, constant]
    return far, usual


def _runner_up(values: np.ndarray, subject: np.ndarray) -> np.ndarray:
    """Per column, the greatest value without the subject who has the greatest."""
    leader = subject[np.nan_to_num(values, nan=-np.inf).argmax(axis=0)]
    return np.fmax.reduce(np.where(subject[:, None] == leader, np.nan, values))


def _quantiles(values: np.ndarray, shares: list[float]) -> np.ndarray:
    """(share, column), without the missing values. NumPy's own goes through the columns one by one."""
    last = np.maximum(np.sum(~np.isnan(values), axis=0) - 1, 0)
    return np.take_along_axis(np.sort(values, axis=0), np.outer(shares, last).round().astype(int), axis=0)


def _rounded(values: np.ndarray, way: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """To three binary digits."""
    fraction, exponent = np.frexp(values)
    return np.ldexp(way(8 * fraction) / 8, exponent)


def _outside(values: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    return (values < bounds[0]) | (values > bounds[1])


def _first(names: Sequence[str], mask: np.ndarray) -> str:
    return repr(names[int(mask.argmax())]) + f" (with {mask.sum() - 1:,} more)" * int(mask.sum() > 1)


def _measure(data: Measurements, j: int, n_sizes: int) -> str:
    if data.is_signal:
        return f"the {'amplitude' if j < n_sizes else 'level'} of {data.columns[j % n_sizes]!r}"
    if j < n_sizes:
        return "the median interval" if data.kind == "rr" else "the spectrum's height"
    return repr(data.columns[j - n_sizes])
