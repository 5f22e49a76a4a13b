"""What prepared signals look like: a few stretches, each class's mean, and each recording's quality."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unfool.data.arrays import stack
from unfool.data.dataset import Dataset
from unfool.data.labels import in_ranges
from unfool.data.recordings import PLACE, stretches_of
from unfool.errors import InputError
from unfool.evaluation.quality import recording_quality
from unfool.evaluation.stretches import Example, Examples
from unfool.signal.channels import Channel
from unfool.signal.spectra import welch

MOST_CLASSES = 8
_MOST_FILES, _MOST_EXAMPLES = 6, 12
_MOST_VALUES, _LONGEST_ROW = 3 * 2**20, 2**14  # in the sample, and samples in one of its rows
_SLOW_HZ = 32  # A slower channel's spectrum is taken over as many samples as at this rate.
_LONG_EPOCH_S = 2  # It may hold a rhythm that is not locked to its event, and so gets a spectrum too.


@dataclass(frozen=True, eq=False)
class ClassMeans:
    """`values` is (class, point), and NaN for a class that has none. `axis` is in Hz or in s."""

    channels: tuple[Channel, ...]  # those averaged
    axis: np.ndarray
    values: np.ndarray


@dataclass(frozen=True, eq=False)
class SignalView:
    classes: tuple[str, ...]  # the first few; for a number, its ranges
    examples: tuple[Example, ...]
    spectra: dict[str, ClassMeans]  # by sort of channel, in dB
    evoked: dict[str, ClassMeans]
    n_rows: int  # that the means are of
    n_recordings: int
    quality: pd.DataFrame  # as `recording_quality`


def signal_view(data: Dataset) -> SignalView | None:
    """None unless the rows were prepared. It shows only recordings that these rows come from."""
    return view_and_sample(data, recording_quality(data))[0] if data.recorded and data.preparation else None


def view_and_sample(data: Dataset, quality: pd.DataFrame) -> tuple[SignalView, Dataset]:
    """And the rows that the means are of, in memory. Each file is read once; one that has changed is passed over."""
    if data.outcome == "number":
        data = data.changed(labels=in_ranges(data.labels))
    codes, names = pd.factorize(data.labels, sort=True)
    classes, sorts = tuple(map(str, names[:MOST_CLASSES])), _by_sort(data)
    shown = _one_of_each(data, codes, min(len(classes), max(2, _MOST_EXAMPLES // len(sorts))))
    worst = quality.index[:1][(quality["bad"] + quality["rejected"])[:1] > 0].to_numpy()
    files = pd.unique(np.append(data.places["recording"][shown], worst))
    rows = _sample(data, codes, files)
    if data.on_disk:
        files = np.union1d(files, data.places["recording"][rows])
    examples, read = _read(data, files, dict(zip(shown, classes, strict=False)), rows, worst, sorts)
    rows = np.array(sorted(read), dtype=int) if data.on_disk else rows
    X = [read[row] if data.on_disk else data.X[row][:, :_LONGEST_ROW] for row in rows]
    sample = data.take(rows).changed(X=stack(X))
    spectra, evoked = _means(sample, codes[rows], len(classes), sorts) if len(rows) else ({}, {})
    averaged = sample.places["recording"][codes[rows] < len(classes)]
    order = [*((sort, name) for sort in sorts for name in classes), *((sort, None) for sort in sorts)]
    examples.sort(key=lambda one: order.index((one.channel.sort, one.label)))
    return SignalView(classes, tuple(examples), spectra, evoked, len(averaged), len(set(averaged)), quality), sample


def _by_sort(data: Dataset) -> dict[str, tuple[Channel, ...]]:
    """Each sort's fastest channel, and those of its rate and unit: only they can be averaged."""
    assert data.preparation
    channels, found = [one for one in data.preparation.channels if one.name in data.columns], {}
    for sort in dict.fromkeys(one.sort for one in channels):
        own = [one for one in channels if one.sort == sort]
        lead = max(own, key=lambda one: one.rate)
        found[sort] = tuple(one for one in own if (one.rate, one.unit) == (lead.rate, lead.unit))
    return found


def _one_of_each(data: Dataset, codes: np.ndarray, n_classes: int) -> list[int]:
    """A row of each class: from one recording or else one subject if possible, so that the class is what differs."""
    recording, shown = data.places["recording"], []
    first = recording[pd.Series(codes).groupby(recording).transform("nunique").argmax()]
    subject = data.subjects[recording == first][0]
    nearness = 2 * (recording == first) + (data.subjects == subject)
    for code in range(n_classes):
        own = np.flatnonzero(codes == code)
        nearest = own[nearness[own] == nearness[own].max()]
        shown.append(int(nearest[len(nearest) // 2]))
    return shown


def _sample(data: Dataset, codes: np.ndarray, files: np.ndarray) -> np.ndarray:
    """As many rows of each class. Rows on disk come from `files`, and from others up to a few in all."""
    recording, rng = data.places["recording"], np.random.default_rng(0)
    rows = rng.permutation(len(data))
    if data.on_disk:
        chosen = pd.unique(np.append(files, recording[_by_turns(rows, codes)]))[: max(_MOST_FILES, len(files))]
        rows = rows[np.isin(recording[rows], chosen)]
    # A short row's spectrum costs as much as a second's.
    size = len(data.columns) * np.clip(data.lengths.max(), min(data.rate or 0, _LONGEST_ROW), _LONGEST_ROW)
    return np.sort(_by_turns(rows, codes)[: max(MOST_CLASSES, int(_MOST_VALUES / size))])


def _by_turns(rows: np.ndarray, codes: np.ndarray) -> np.ndarray:
    """Each class's first row, then each one's second, and so on."""
    return rows[np.lexsort([codes[rows], pd.Series(rows).groupby(codes[rows]).cumcount()])]


def _read(
    data: Dataset,
    files: np.ndarray,
    shown: dict[int, str],
    rows: np.ndarray,
    worst: np.ndarray,
    sorts: dict[str, tuple[Channel, ...]],
) -> tuple[list[Example], dict[int, np.ndarray]]:
    """Examples of the `shown` rows and of an artefact in the `worst` recording; and `rows`, if they are on disk."""
    examples: list[Example] = []
    read, wanted = {}, set(rows.tolist() if data.on_disk else ())
    for number in files:
        own = np.flatnonzero(data.places["recording"] == number)
        seeking = number in worst
        with suppress(InputError):
            for found, inside in _stretches(data, number, own if seeking else own[np.isin(own, [*shown, *wanted])]):
                for row in shown.keys() & inside:
                    examples += [found.of_row(data.places[row], channels, shown[row]) for channels in sorts.values()]
                columns = [found.preparation.columns.index(name) for name in data.columns]
                for row in wanted & inside:
                    read[row] = found.stretch.rows(data.places[[row]])[0][columns, :_LONGEST_ROW]
                if seeking and (artefact := found.of_artefact(sorts)):
                    examples, seeking = [*examples, artefact], False
    return examples, read


def _stretches(data: Dataset, number: int, rows: np.ndarray) -> Iterator[tuple[Examples, set[int]]]:
    """Each stretch of a recording that these rows lie in, and which of them do. Without rows, its longest."""
    assert data.recorded and data.preparation
    recording, preparation, places = data.recorded.recordings[number], data.preparation, data.places[rows]
    if not len(rows):
        places, rows = np.zeros(1, PLACE), np.array([-1])
        places["to_s"] = np.inf
    raw, whole = recording.signal(preparation.channels), data.window is None and preparation.epoch is None
    for stretch, which in stretches_of(raw, preparation, places, whole):
        length = None if whole else int(data.lengths.max())
        yield Examples(recording.name, raw, preparation, stretch, places[which], length), set(rows[which].tolist())


def _means(
    sample: Dataset, codes: np.ndarray, n_classes: int, sorts: dict[str, tuple[Channel, ...]]
) -> tuple[dict[str, ClassMeans], dict[str, ClassMeans]]:
    """The spectra and the evoked waves."""
    spectra, evoked = {}, {}
    is_epoch = bool(sample.preparation and sample.preparation.epoch and sample.window is None)
    for sort, channels in sorts.items():
        own = sample.select([one.name for one in channels]).of_sorts([sort])
        X, rate = _of_one_length(own), own.rate or 1
        if is_epoch:
            # Averaging channels would cancel a wave. The one is shown in which the classes differ most.
            waves = np.array([_mean(X[codes == code]) for code in range(n_classes)])
            apart = waves - _mean(waves) if n_classes > 1 else waves
            lead = int(np.nansum(apart**2, axis=(0, 2)).argmax())
            waves = waves[:, lead]
            evoked[sort] = ClassMeans(channels[lead : lead + 1], own.epoch_start + np.arange(X.shape[2]) / rate, waves)
        if not is_epoch or (len(sorts) == 1 and X.shape[2] >= _LONG_EPOCH_S * rate):
            slowed = max(1, _SLOW_HZ / rate)
            hz, density = welch(X, rate * slowed)
            # In dB before the mean, so that one loud subject or channel does not decide it.
            db = 10 * np.log10(np.where(density > 0, density * slowed, np.nan))
            means = np.array([_mean(db[codes == code].reshape(-1, len(hz))) for code in range(n_classes)])
            assert sample.preparation
            top = sample.preparation.filters[sample.preparation.channels.index(channels[0])].band[1]
            passed = (hz > 0) & (hz / slowed <= min(top, 0.49 * rate))
            spectra[sort] = ClassMeans(channels, hz[passed] / slowed, means[:, passed])
    return spectra, evoked


def _of_one_length(data: Dataset) -> np.ndarray:
    """(row, channel, sample), cut or padded with gaps to the median length."""
    if data.X.dtype != object:
        return data.X
    X = np.full((len(data), len(data.columns), int(np.median(data.lengths))), np.nan)
    for padded, row in zip(X, data.X, strict=True):
        padded[:, : row.shape[1]] = row[:, : X.shape[2]]
    return X


def _mean(X: np.ndarray) -> np.ndarray:
    """Over the first axis, without the gaps. `nanmean` would warn where there is nothing else."""
    known = ~np.isnan(X)
    return X.sum(axis=0, where=known) / np.where(known.any(axis=0), known.sum(axis=0), np.nan)
