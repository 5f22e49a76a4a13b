"""What is done to each recording before it is cut. It depends on no label, and a saved model repeats it."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from math import inf
from typing import Any

import numpy as np

from unfool.errors import InputError, listing
from unfool.signal import artefacts, filters
from unfool.signal.channels import Channel
from unfool.signal.filters import Band
from unfool.signal.settings import Settings
from unfool.stored import stored

FAULTS = ("missing", "flat", "clipped", "wild")
BANDS = {"eeg": (0.5, 45.0), "eog": (0.5, 45.0), "ecg": (0.5, 40.0), "ppg": (0.5, 8.0), "emg": (20.0, 450.0)}
_MAINS = (50.0, 60.0)  # Both, so that the country of a recording cannot show in it.
_OPEN = (0.0, inf)
_MOST_TAPS, _MOST_UPSAMPLING = 2**21, 16
_HELD = 0.36  # of a rate: nearer to the Nyquist frequency, resampled recordings differ from those that were not
_DEAD = 0.5  # of its time: a channel that is bad for longer is no reason to reject what the others recorded
# Of a row's time. A short row must be whole, since it has little else to be measured from.
_TOLERATED_IN_CUT, _TOLERATED_IN_WHOLE, _SHORT_S = 0.1, 0.5, 10


@stored("filter")
@dataclass(frozen=True)
class Filter:
    band: Band = _OPEN
    notches: tuple[float, ...] = ()

    def taps(self, rate: float) -> np.ndarray:
        return filters.kernel(rate, self.band, self.notches)


@dataclass(frozen=True, eq=False)
class Prepared:
    """An unbroken stretch. `values` is (channel, sample), with NaN where a channel was bad."""

    values: np.ndarray
    bad: np.ndarray  # (sample,): whether that counts against a row
    faults: np.ndarray  # (fault, channel): seconds, in the order of `FAULTS`


@stored("preparation")
@dataclass(frozen=True)
class Preparation:
    """How raw recordings become rows. `unfool.read` makes one, and data and models carry it.

    Attributes
    ----------
    kind : str
        The kind of the data. Its channels decide which rows are rejected.
    channels : tuple
        Those that are read, each with its `name`, `sort`, `rate` and `unit`.
    rate, raw_rate : float
        In Hz: of the rows, and of the recordings if they agreed.
    filters : tuple
        Per channel, its `band` and `notches` in Hz.
    reference : tuple of str
        The channels whose mean is subtracted, if any.
    reject : float or None
        The peak-to-peak amplitude beyond which a row is rejected. None judges by each recording's own.
    epoch : tuple of float, or None
        The seconds around each event that make a row.
    events, codes : str, tuple of str
        Where events were to be found, if that was said; and those that counted.
    """

    kind: str
    channels: tuple[Channel, ...]
    rate: float
    raw_rate: float | None
    filters: tuple[Filter, ...]
    reference: tuple[str, ...] = ()
    reject: float | None = None
    epoch: tuple[float, float] | None = None
    events: str = ""
    codes: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Settings, channels: Sequence[Channel], rates: Sequence[float]) -> "Preparation":
        """For recordings at these `rates`, which are brought to the lowest."""
        usual = [rate for rate in sorted(rates) if filters.same_rate(rate, min(rates))]
        lowest = float(usual[len(usual) // 2])
        rate, raw_rate = settings.resample or lowest, lowest if len(usual) == len(rates) else None
        channels = [replace(one, rate=min(one.rate or rate, rate)) for one in channels]
        ceiling = inf if raw_rate else _HELD * min(rate, *rates)
        if rate > _MOST_UPSAMPLING * max(rates):
            raise InputError(
                f"The recordings are sampled at {max(rates):g} Hz, so {rate:g} adds nothing. Lower --resample."
            )
        if (mains := max(settings.notch or [0])) >= max(rates) / 2:
            raise InputError(f"Sampling at {max(rates):g} Hz holds no {mains:g} Hz to remove. Correct --notch.")
        if settings.band and settings.kind == "multimodal":
            raise InputError("Each sort of channel has its own band here. Drop --band, or name one sort with --kind.")
        chosen = tuple(_filter(one, settings, rate, ceiling) for one in channels)
        if settings.epoch and round((settings.epoch[1] - settings.epoch[0]) * rate) < 2:
            raise InputError(f"The epoch holds under 2 samples at {rate:g} Hz. Lengthen --epoch.")
        reference = _reference(settings, channels)
        return cls(settings.kind, tuple(channels), rate, raw_rate, chosen, reference, settings.reject, settings.epoch)

    @property
    def columns(self) -> tuple[str, ...]:
        """The channels of the rows. A lone reference is not among them, since nothing is left of it."""
        return tuple(one.name for one in self.channels if (one.name,) != self.reference)

    @property
    def sorts(self) -> tuple[str, ...]:
        """Of the `columns`."""
        return tuple(one.sort for one in self.channels if (one.name,) != self.reference)

    @property
    def main_sort(self) -> str:
        return _main_sort(self.kind)

    @property
    def reach(self) -> float:
        """The seconds over which the filters spread a sample, either way."""
        return max(len(one.taps(self.rate)) // 2 for one in self.filters) / self.rate

    def require_rates(self, rates: Sequence[float], name: object) -> None:
        """A recording's, per channel. Resampling cannot give it frequencies that it never held."""
        for channel, own, rate in zip(self.channels, self.filters, rates, strict=True):
            if rate < channel.rate and not filters.same_rate(rate, channel.rate) and own.band[1] > _HELD * rate:
                raise InputError(
                    f"{name} has {channel.name!r} at {rate:g} Hz, which lacks frequencies that the training data had "
                    f"at {channel.rate:g} Hz. Record at that rate, or train again with --resample {rate:g}."
                )

    def screens(self, channel: Channel) -> bool:
        """Whether its artefacts are sought. Slow sensors, such as those of temperature, rest for long when well."""
        return channel.sort in BANDS and self.reject != inf and channel.rate >= 20

    def __call__(self, values: np.ndarray, rate: float, whole: bool = False) -> Prepared:
        """Of the (channel, sample) values of one unbroken stretch, in the order and the units of `channels`.

        A long stretch that stays `whole` loses only the seconds that exceed `reject`.
        """
        ratio = filters.rate_ratio(rate, self.rate)
        clean = np.empty((len(values), -(-values.shape[1] * ratio.numerator // ratio.denominator)))
        faults = np.array([self._clean(j, x, rate, clean[j]) for j, x in enumerate(values)]).T
        main = np.array([one.sort == self.kind for one in self.channels])
        dead = faults.sum(axis=0) > _DEAD * values.shape[1] / rate
        clean[dead & [*map(self.screens, self.channels)]] = np.nan
        gaps = np.isnan(clean)
        judging = main & ~dead & [*map(self.screens, self.channels)]
        bad: Any = gaps[judging].any(axis=0) if judging.any() else gaps[main if main.any() else slice(None)].all(axis=0)
        if self.reference:
            clean = self._referenced(clean)
        if whole and self.reject not in (None, inf) and clean.shape[1] >= _SHORT_S * self.rate:
            block, own = round(self.rate), np.equal(self.sorts, self.main_sort)
            beyond = artefacts.peak_to_peak(clean[own], block) > self.reject
            beyond = artefacts.per_sample(beyond.max(axis=0), block, len(bad))
            clean[np.ix_(own, beyond)], bad = np.nan, bad | beyond
            faults[3, [one.sort == self.main_sort for one in self.channels]] += beyond.sum() / self.rate
        return Prepared(clean, bad, faults)

    def rejected(self, stretch: Prepared, first: np.ndarray, length: np.ndarray, whole: bool) -> np.ndarray:
        """Per row, given by its first sample and its length in a stretch. `whole` rows were not cut to one length."""
        n_bad = np.append(0, np.cumsum(stretch.bad, dtype=np.int32))
        tolerated = (length >= _SHORT_S * self.rate) * (_TOLERATED_IN_WHOLE if whole else _TOLERATED_IN_CUT)
        rejected = n_bad[first + length] - n_bad[first] > tolerated * length
        if self.reject not in (None, inf):
            own = stretch.values[np.equal(self.sorts, self.main_sort)]
            for row in np.flatnonzero(~rejected & ~(whole & (tolerated > 0))):
                rejected[row] = (
                    artefacts.peak_to_peak(own[:, first[row] :][:, : length[row]], length[row]) > self.reject
                ).any()
        return rejected

    def _clean(self, j: int, x: np.ndarray, rate: float, out: np.ndarray) -> np.ndarray:
        """Write one channel to `out`, and return the seconds of each fault."""
        channel, taps = self.channels[j], self.filters[j].taps(self.rate)
        beating, block = channel.sort in ("ecg", "ppg"), max(2, round(artefacts.BLOCK_S * rate))
        missing = np.isnan(x)
        bad, seconds = artefacts.long_gaps(missing) | missing.all(), np.zeros(len(FAULTS))
        x, seconds[0] = artefacts.bridged(x, missing), bad.sum() / rate
        for fault, find in enumerate((artefacts.flat, artefacts.clipped) * self.screens(channel), 1):
            if (blocks := find(x, block, beating)).any():
                found = artefacts.per_sample(blocks, block, len(x)) & ~bad
                bad, seconds[fault] = bad | found, found.sum() / rate
        ratio = filters.rate_ratio(rate, self.rate)
        out[:] = filters.filtered(filters.resampled(artefacts.bridged(x, bad), ratio), taps)
        if bad.any():
            out[bad[np.arange(len(out)) * ratio.denominator // ratio.numerator]] = np.nan
        # A contraction can be a hundred times the muscle's rest.
        if self.screens(channel) and self.reject is None and channel.sort != "emg":
            block = max(2, round(artefacts.BLOCK_S * self.rate))
            if (blocks := artefacts.wild(out, block, beating)).any():
                found = artefacts.per_sample(blocks, block, len(out)) & ~np.isnan(out)
                out[found], seconds[3] = np.nan, found.sum() / self.rate
        return seconds

    def _referenced(self, clean: np.ndarray) -> np.ndarray:
        names = [one.name for one in self.channels]
        own = clean[np.isin(names, self.reference)]
        present = np.sum(~np.isnan(own), axis=0)
        clean[[one.sort == self.main_sort for one in self.channels]] -= np.nansum(own, axis=0) / np.where(
            present > 0, present, np.nan
        )
        return clean if len(self.reference) > 1 else clean[np.isin(names, self.columns)]


def _main_sort(kind: str) -> str:
    """The sort that a reference and an amplitude are about."""
    return "eeg" if kind == "multimodal" else kind


def _filter(channel: Channel, settings: Settings, rate: float, ceiling: float) -> Filter:
    if settings.band and channel.sort == settings.kind:
        band = settings.band
        if (top := max(edge for edge in band if edge < inf)) >= rate / 2:
            raise InputError(
                f"--band reaches {top:g} Hz, and {rate:g} Hz sampling holds under {rate / 2:g} Hz. Lower it."
            )
        if 0 < band[0] < 4 * rate / _MOST_TAPS:
            raise InputError(
                f"A high-pass at {band[0]:g} Hz is too slow to compute. Raise --band, or leave that side empty."
            )
    else:
        low, high = _usual_band(channel)
        high = min(high, ceiling)
        # A muscle's channel at a few Hz holds an envelope, which has no such band.
        band = (low, high if high <= 0.45 * channel.rate else inf) if low < 0.3 * channel.rate else _OPEN
    electric = channel.sort in ("eeg", "eog", "ecg", "emg")
    mains = (
        _MAINS * electric if settings.notch is None else settings.notch * (electric or channel.sort == settings.kind)
    )
    return Filter(band, filters.harmonics(mains, band[1], channel.rate))


def _usual_band(channel: Channel) -> Band:
    low, high = BANDS.get(channel.sort, _OPEN)
    if channel.sort == "emg":  # An armband at 200 Hz would lose a fifth of all that it holds.
        return min(low, max(5.0, channel.rate / 40)), high
    if channel.sort in ("ecg", "ppg") and channel.rate >= 1000:  # as for rodents, whose waves are that much quicker
        return low, 150.0 if channel.sort == "ecg" else 40.0
    return low, high


def _reference(settings: Settings, channels: Sequence[Channel]) -> tuple[str, ...]:
    names = {one.name.casefold(): one.name for one in channels if one.sort == _main_sort(settings.kind)}
    if settings.reference and len(names) < 2:
        raise InputError("A reference needs two channels of one sort at least. Drop --reference.")
    if settings.reference == ("average",):
        return tuple(names.values())
    if absent := [name for name in settings.reference if name.casefold() not in names]:
        raise InputError(
            f"There is no channel {listing(absent)} to refer to. Give --reference average, or some of "
            f"{listing(names.values(), 30)}."
        )
    return tuple(names[name.casefold()] for name in settings.reference)
