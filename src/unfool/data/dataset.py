"""Rows with their labels, recordings and subjects."""

import copy
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import KW_ONLY, dataclass, fields
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd

from unfool.data import beats
from unfool.data.alignment import for_rows
from unfool.data.arrays import stack
from unfool.data.checked import as_codes, as_names, as_rows, guess_kind
from unfool.data.given import plain_fields
from unfool.data.kinds import SERIES_KINDS, SIGNAL_KINDS, VECTOR_KINDS
from unfool.data.labels import as_numbers, conformed, guess_outcome
from unfool.data.magnitudes import ABSURD, SMALLEST, size, too_large, too_small
from unfool.data.on_disk import RowsOnDisk
from unfool.data.recordings import Recorded
from unfool.data.spelling import one_number, one_spelling, plain_spelling
from unfool.errors import GapError, InputError, count, listing
from unfool.signal.channels import Channel
from unfool.signal.preparation import Preparation
from unfool.signal.settings import PREPARED_KINDS, Settings

_PER_ROW = ("X", "coded_normal", "places", "context", "lines", "index")


@dataclass(frozen=True, eq=False)
class Measurements:
    """Rows without labels: all that features and a saved model get to see.

    `X` is held as (rows, columns) for a `table` or `spectra`. For a `signal` each `X[i]` is
    (channels, samples), and for `rr` it is (intervals,) in ms; series of unequal length sit in an
    object array. `columns` names the columns or channels, `rate` is in Hz, and `window` is the
    length in seconds that recordings were cut to. `meta` has one line per row for whatever
    describes it without being a feature, and `notes` lists each guess made while reading.
    """

    X: Any
    _: KW_ONLY
    kind: str = ""
    rate: float | None = None
    columns: Sequence[str] = ()
    window: float | None = None
    meta: Any = None
    notes: tuple[str, ...] = ()
    source: Path | None = None  # the file or folder that was read
    coded_normal: Any = None  # of annotated beats: for each row, a mask of the intervals between two normal ones
    preparation: Preparation | None = None  # None while the recordings are raw
    recorded: Recorded | None = None
    places: Any = None  # per row, where it lies in `recorded`
    context: Any = None  # (row, measure): what lies around it there
    unit: str = ""  # of spectra: "VALUES over AXIS", as far as the files say
    lines: Any = None  # per row, the row of `source` that gave it, from 0
    index: Any = None  # per row, its label in the pandas frame that gave it
    channels: tuple[Channel, ...] = ()  # the sorts and units that raw recordings state

    def __post_init__(self) -> None:
        if self.rate is not None and not 0 < self.rate < np.inf:
            raise InputError(f"The sampling rate must be a positive number of Hz, not {self.rate}.")
        vars(self).update(plain_fields(vars(self)))
        kind = self.kind or guess_kind(self.X)
        X = as_rows(self.X, kind)
        width = 1 if kind == "rr" else len(X.channels if isinstance(X, RowsOnDisk) else X[0])
        stem = "channel" if kind in SERIES_KINDS else "x"
        names = tuple(map(str, self.columns)) or tuple(f"{stem}{j + 1}" for j in range(width))
        if len(names) != width:
            raise InputError(f"There are {len(names)} column names for {width} columns. Give one for each.")
        if len(set(names)) < width:
            twice = pd.Index(names)[pd.Index(names).duplicated()]
            raise InputError(f"Several columns are called {listing(twice)}. Give each its own name.")
        vars(self).update(X=X, kind=kind, columns=names)
        if self.coded_normal is not None:
            vars(self).update(coded_normal=as_codes(self.coded_normal, X, kind))

    def __len__(self) -> int:
        return len(self.X)

    @property
    def is_signal(self) -> bool:
        return self.kind in SIGNAL_KINDS

    @property
    def example(self) -> "Measurements":
        """One row, for what depends on the shape alone."""
        first = self.take(np.arange(1))
        return first.changed(X=np.broadcast_to(0.0, first.X.shape)) if self.on_disk else first

    @property
    def needs_preparing(self) -> bool:
        return self.kind in PREPARED_KINDS and self.preparation is None

    @property
    def on_disk(self) -> bool:
        return isinstance(self.X, RowsOnDisk)

    @property
    def epoch_start(self) -> float:
        """The seconds from its event at which each row starts; 0 if rows are no epochs."""
        return self.preparation.epoch[0] if self.preparation and self.preparation.epoch else 0.0

    @property
    def lengths(self) -> np.ndarray:
        """The samples or intervals in each row of a series."""
        if self.on_disk:
            return self.X.places["length"]
        return (
            np.array([row.shape[-1] for row in self.X])
            if self.X.dtype == object
            else np.full(len(self), self.X.shape[-1])
        )

    @property
    def at_hand(self) -> Self:
        """These rows; or if they are on disk, their excerpts."""
        if not self.on_disk:
            return self
        return self.changed(X=self.X.excerpts, columns=self.X.preparation.columns[: self.X.excerpts.shape[1]])

    @property
    def sorts(self) -> tuple[str, ...]:
        """Of each channel, such as "eeg" or "eda"."""
        known = {one.name: one.sort for one in self.preparation.channels} if self.preparation else {}
        return tuple(known.get(name, self.kind) for name in self.columns)

    @property
    def unlabelled(self) -> dict[str, Any]:
        """The fields from which a `Dataset` of these rows is made."""
        return {field.name: getattr(self, field.name) for field in fields(Measurements)}

    def aligned(self, values: Any, what: str) -> Any:
        """Values in the order of the rows.

        Parameters
        ----------
        values : object
            A pandas Series is matched by its index, or refused. Anything else stays as it is.
        what : str
            Its name, for a message.

        Returns
        -------
        object
            The values.
        """
        return for_rows(values, self.index, self.meta, what)

    def judged_beats(self) -> list[beats.Beats]:
        """Each row of beat intervals, with its normal ones marked."""
        coded = [None] * len(self) if self.coded_normal is None else self.coded_normal
        return [beats.judge(rr_ms, normal) for rr_ms, normal in zip(self.X, coded, strict=True)]

    def of_sorts(self, sorts: Sequence[str]) -> Self:
        """The channels of some sorts, at their sensors' own rate. If there are none, all."""
        if self.preparation is None or not (
            own := [n for n, sort in zip(self.columns, self.sorts, strict=True) if sort in sorts]
        ):
            return self
        data = self if len(own) == len(self.columns) else self.select(own)
        fastest = max(one.rate for one in self.preparation.channels if one.name in own)
        if self.rate is None or (step := int(self.rate / fastest + 0.02)) < 2:
            return data
        return data.changed(X=stack([series[:, ::step] for series in data.X]), rate=self.rate / step)

    def take(self, rows: np.ndarray) -> Self:
        """Some of the rows.

        Parameters
        ----------
        rows : array of int or bool
            Indices, or a mask.

        Returns
        -------
        Self
            Those rows, with all that describes them.
        """
        per_row = {name: values[rows] for name in _PER_ROW if (values := getattr(self, name)) is not None}
        return self.changed(**per_row, meta=self.meta.iloc[rows].reset_index(drop=True))

    def select(self, columns: Sequence[str]) -> Self:
        """Some of the columns or channels.

        Parameters
        ----------
        columns : list of str
            Their names, in the order wanted.

        Returns
        -------
        Self
            The same rows with only these.
        """
        position = {name: j for j, name in enumerate(self.columns)}
        chosen = [position[name] for name in columns]
        if self.on_disk:
            return self.changed(X=self.X.of_channels(chosen), columns=tuple(columns))
        X = stack([series[chosen] for series in self.X]) if self.X.dtype == object else self.X[:, chosen]
        return self.changed(X=X, columns=tuple(columns))

    def where(self, row: int) -> str:
        """A row as its user knows it, to begin a message: by its file, and its place in the table that was read."""
        number = (row if self.lines is None else self.lines[row]) + 1
        place = f"ow {number} of {self.source}" if self.source else f"ow {number}"
        files = [name for name in self.meta if plain_spelling(str(name)) == "file" and self.kind != "table"]
        if not files:
            return f"R{place}"
        file = self.meta[files[0]].iloc[row]
        start = f" from {self.meta['window_start_s'].iloc[row]:g} s" if "window_start_s" in self.meta else ""
        return f"{file}{start}" + f" (r{place})" * bool(
            self.source and self.source.is_file() and self.source.name != file
        )

    @contextmanager
    def naming_gaps(self) -> Iterator[None]:
        """A model knows a series only by its position in some fold. Say which of these rows has missing values."""
        try:
            yield
        except GapError:
            gapped = [] if self.on_disk else [row for row, values in enumerate(self.X) if np.isnan(values).any()]
            if not gapped:
                raise
            *channel, position = np.argwhere(np.isnan(self.X[gapped[0]]))[0]
            place = (
                f"at sample {position + 1} of {self.columns[channel[0]]!r}" if channel else f"at value {position + 1}"
            )
            others = f", like {count(len(gapped) - 1, 'other row')}" * (len(gapped) > 1)
            raise InputError(
                f"{self.where(gapped[0])} has a missing value {place}{others}, and a model that compares whole series "
                "needs them all. Fill it in, leave the recording out, or choose other --models."
            ) from None

    def require_squarable(self) -> None:
        """Raise `InputError` for values too large or too small for a variance, as some instruments write for a gap."""
        if self.on_disk:  # Files are checked as they are read.
            return
        if self.kind == "table":  # Each column has its own unit.
            sizes = size(self.X, axis=0)
            unusual = np.flatnonzero(sizes != sizes.clip(SMALLEST, ABSURD)).tolist()
            quantities = {f" in {self.columns[j]!r}": self.X[:, j] for j in unusual}
        elif SMALLEST <= max(map(size, self.X if self.X.dtype == object else [self.X])) <= ABSURD:
            return
        else:
            quantities = {"": np.concatenate(self.X, axis=None)}
        for place, values in quantities.items():
            if top := too_large(values):
                row = next(i for i, own in enumerate(values if place else self.X) if size(own) == top)
                raise InputError(
                    f"{self.where(row)} holds a value of size {top:g}{place}, too large to compute with. "
                    "Correct it, or leave it empty if it stands for a missing value."
                )
            if too_small(values):
                raise InputError(
                    f"The values{place} are all below {SMALLEST:g}, too small to compute with. Give them in a smaller "
                    "unit, or as logarithms."
                )

    def changed(self, **fields: Any) -> Self:
        """A copy with some fields replaced.

        Parameters
        ----------
        **fields
            The new values, which are not checked.

        Returns
        -------
        Self
            It shares the other fields with the original.
        """
        other = copy.copy(self)
        vars(other).update(fields)
        return other


@dataclass(frozen=True, eq=False, repr=False)
class Dataset(Measurements):
    """Labelled rows from subjects. Each parameter is also an attribute.

    Parameters
    ----------
    X : array, data frame, list of arrays, or MNE's Raw or Epochs or a list of those
        (rows, columns) for a table or spectra. Otherwise a series per row, of any length: (samples,) or (channels,
        samples) for a signal, and (intervals,) in ms or s for `rr`, which are held in ms. A frame's text and
        category columns become indicators `column=category`; dates and names join `meta`. Each Raw or epoch is a row,
        in uV, without its triggers.
    labels : array of shape (rows,), or str
        The class of each row, or a number to predict. Like `subjects` and `recordings`, it may name a column of `X` or
        `meta`, or give one value for each of MNE's objects, and a Series is aligned with `X` by its index. None takes
        the events of Epochs.
    subjects : array of shape (rows,), str or None
        Whose each row is. None states that no two recordings share a subject.
    recordings : array of shape (rows,), optional
        Which rows were cut from one recording. By default each row is its own.
    outcome : {"class", "number"}, optional
        What the labels are. By default numbers of many values are a number, unless they count off from 0 or 1.
    independent : bool
        Whether the subjects only stand in for independent rows. `subjects=None` sets it.
    ignored, chosen : tuple of str, optional
        The columns of `meta` that were set aside on purpose, and a table's features that were named as such.
    label_name : str, optional
        The column that held the labels. It tells analyses of one label from those of another.
    kind : {"table", "spectra", "signal", "rr", "ecg", "ppg", "eeg", "emg", "multimodal"}, optional
        By default a table if `X` has two dimensions, and else a signal. The last five are raw recordings, which
        `windows` and `evaluate` first prepare as their field does; see `prepared`.
    rate, window : float, optional
        The sampling rate in Hz, and the seconds that recordings have been cut to.
    columns : list of str
        Names of the columns or channels. By default those of a data frame. Of MNE's objects, those to take.
    meta : data frame, optional
        A line per row, for what describes it without being a feature.
    notes : tuple of str
        The guesses made while reading.
    source : Path, optional
        The file or folder that was read.
    coded_normal : list of arrays, optional
        For `rr` with annotated beats: per row, whether each interval lies between two normal beats. None for a row
        leaves that to the timing.
    lines : array, optional
        Set by reading: the row of `source` that gave each row, for messages.
    index, channels : optional
        Set from `X`: the pandas index of the rows, and the sorts and units of MNE's channels.
    unit : str, optional
        Such as "uV", or of spectra "absorbance over 1/cm". A model converts data that state another, or refuses them.
    preparation, recorded, places, context
        Set by preparing: what was done, to which recordings, and where in them each row lies and what lies around it.

    Examples
    --------
    >>> unfool.Dataset([[61.5], [88], [70]], ["rest", "run", "rest"], subjects=["A", "A", "B"])
    Dataset(table: 3 rows, 2 subjects, 2 classes)
    """

    labels: Any
    _: KW_ONLY
    subjects: Any
    recordings: Any = None
    outcome: str = ""
    independent: bool = False
    ignored: tuple[str, ...] = ()
    chosen: tuple[str, ...] = ()
    label_name: str = ""

    def __post_init__(self) -> None:
        super().__post_init__()
        rows = np.arange(1, len(self) + 1)
        recordings = rows if self.recordings is None else one_number(as_names(self.recordings, "recording", len(self)))
        # Rows cut from one recording are never independent of each other.
        given = recordings if self.subjects is None else as_names(self.subjects, "subject", len(self))
        subjects, merged = (given, []) if self.subjects is None else one_spelling(given)
        note = f"These subjects differ from others only in letter case or spaces, and joined them: {listing(merged)}."
        labels = as_names(self.labels, "label", len(self))
        outcome = self.outcome or guess_outcome(as_numbers(labels), subjects)
        labels = one_number(labels) if outcome == "class" else labels
        vars(self).update(
            labels=conformed(labels, outcome),
            outcome=outcome,
            recordings=recordings,
            independent=self.independent or self.subjects is None,
            subjects=subjects,
            notes=(*self.notes, note) if merged else self.notes,
        )

    def __repr__(self) -> str:
        labels = "a number" if self.outcome == "number" else f"{len(pd.unique(self.labels))} classes"
        return f"Dataset({self.kind}: {len(self)} rows, {len(pd.unique(self.subjects))} subjects, {labels})"

    def with_outcome(self, outcome: str | None) -> Self:
        """With the labels taken as another kind.

        Parameters
        ----------
        outcome : {"class", "number"} or None
            None leaves them as they are.

        Returns
        -------
        Dataset
            The same rows.
        """
        if outcome in (None, self.outcome):
            return self
        labels = conformed(self.labels, str(outcome))
        whole = outcome == "class" and not (labels % 1).any()
        return self.changed(labels=labels.astype(int) if whole else labels, outcome=outcome)

    def take(self, rows: np.ndarray) -> Self:
        levels = {name: getattr(self, name)[rows] for name in ("labels", "subjects", "recordings")}
        return super().take(rows).changed(**levels)

    def windows(self, seconds: float) -> Self:
        """Cut each recording into rows that do not overlap, and keep its subject and label.

        Parameters
        ----------
        seconds : float
            The length of a window. What is left over is dropped, and so is a shorter recording; `notes` counts those.

        Returns
        -------
        Dataset
            A row per window.

        Examples
        --------
        >>> unfool.simulate.heart_study(n_subjects=2, repeats=1, seconds=70).windows(30)
        Dataset(rr: 12 rows, 2 subjects, 3 classes)
        """
        from unfool.data.windows import windowed

        return windowed(self, seconds)

    def prepared(self, **options: Any) -> Self:
        """Filter and check raw recordings, with other settings than their kind's.

        Parameters
        ----------
        **options
            `band`, `notch`, `resample`, `reference` and `reject`, as for `unfool.read`.

        Returns
        -------
        Dataset
            Without the recordings that were rejected. Bad stretches of the others are NaN.
        """
        from unfool.data.prepared import preparation_of, prepared, without_rejected

        if not self.is_signal or self.preparation:
            raise InputError("Only raw signals can be prepared. For files, give these options to `unfool.read`.")
        return without_rejected(prepared(self, preparation_of(self, Settings.of(self.kind, **options)))[0])

    def average(self, per: str = "recording") -> Self:
        """Average the rows of a table or of spectra.

        Parameters
        ----------
        per : {"recording", "block"}
            What gets one row. A block is a subject's rows with one label.

        Returns
        -------
        Dataset
            The means, which skip missing values.
        """
        if per not in ("recording", "block"):
            raise InputError(f"Rows are averaged per 'recording' or per 'block', not per {per!r}.")
        if self.kind not in VECTOR_KINDS:
            raise InputError("Raw recordings cannot be averaged. Use unfool.features.extract on them first.")
        group = groups(self.subjects, self.labels, *([self.recordings] if per == "recording" else []))
        means = pd.DataFrame(self.X).groupby(group).mean().to_numpy()
        return self.take(np.unique(group, return_index=True)[1]).changed(X=means, window=None)


def groups(*levels: np.ndarray) -> np.ndarray:
    """Number the distinct combinations of the levels, in order of first appearance."""
    combined = pd.factorize(levels[0], use_na_sentinel=False)[0]
    for level in levels[1:]:
        codes, names = pd.factorize(level)
        combined = pd.factorize(combined * len(names) + codes)[0]
    return combined
