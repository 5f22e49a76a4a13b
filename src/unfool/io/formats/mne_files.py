"""BrainVision, EEGLAB, FIF and GDF recordings, through MNE."""

import re
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from unfool.data import mne_objects
from unfool.errors import InputError, count, listing
from unfool.io import bookkeeping, inputs, size_limits
from unfool.io.channels import channels_among, marker_names
from unfool.io.files import extra, parsing, quietly, suffix
from unfool.io.formats import matlab
from unfool.io.options import Options, plain_code
from unfool.io.recording import Event, Recording, unread
from unfool.signal.channels import spelling

_WHAT = {".vhdr": "a BrainVision recording", ".set": "an EEGLAB data set", ".fif": "a FIF file", ".gdf": "a GDF file"}
# Where recording was resumed or a piece cut out, in the words of EEGLAB, MNE and BrainVision.
_JOIN = re.compile(r"(.*[ /])?boundary|New Segment/.*")
_GDF_JOIN = str(0x7FFE)
_SUMS = ("STI101", "STI 014")  # Neuromag's channels that hold the code which its other trigger lines spell


def read(path: Path, options: Options, file: Any = None) -> Recording:
    """Times count from the first sample. What is marked bad is missing, and stored epochs lie end to end.

    `file` is a Raw or Epochs object that is open already, which `path` then only names.
    """
    notes: list[str] = []
    with _library(path, is_open=file is not None) as mne:
        unsaid = None if file is not None or suffix(path) == ".fif" else "eeg"  # MNE's type where a file gives none
        file = _open(mne, path) if file is None else file
        is_cut = mne_objects.is_epochs(file)
        labels, rate = tuple(file.ch_names), float(file.info["sfreq"])
        n = len(file.times) * len(file.events) if is_cut else file.n_times
        if not (n > 0 and 0 < rate < np.inf):
            raise ValueError("it has no samples")
        types = dict(zip(labels, file.get_channel_types(), strict=True))
        triggers = [name for name in labels if types[name] == "stim"]
        measured = labels if options.channels else tuple(name for name in labels if name not in triggers)
        channels = channels_among(
            path, measured, options, notes, lambda among: {} if is_cut else _roles(path, file, among)
        )
        marked = marker_names(labels, options, notes)
        if options.epoch and not options.events:
            marked = [name for name in _SUMS if name in triggers][:1] or list(dict.fromkeys(triggers + marked))
        size_limits.require_room(path, 8 * n * (len(channels) * options.samples + len(marked)), copies=2)

        units, factors = zip(*(_unit(path, file, labels.index(name)) for name in channels), strict=True)
        values = _joined(mne_objects.samples(file, channels, factors)) if options.samples else unread(len(channels), n)
        bad = [name for name in channels if name in file.info["bads"]]
        if options.samples and np.isinf(values).any():
            raise ValueError("some samples are infinite")
        events, joins = _of_epochs(file, options, notes) if is_cut else _of_raw(path, file, options, notes)
        scales = [[1 if name in triggers else _unit(path, file, labels.index(name))[1]] for name in marked]
        codes = (_joined(file.get_data([*map(labels.index, marked)])) * scales).round() if marked else ()
        markers = dict(zip(marked, codes, strict=True))
    firsts = sorted({first for first in joins if 0 < first < n})
    if firsts and not is_cut:
        notes.append(f"The signal was split at {count(len(firsts), 'boundary', 'boundaries')}.")
    if bad:
        notes.append(f"These channels are marked bad, and count as missing: {listing(bad)}.")
    if triggers and not options.channels:
        notes.append(f"These are triggers, not channels, unless --channels names them: {listing(triggers)}.")
    return Recording(
        path,
        "signal",
        values,
        channels,
        rate,
        units=units,
        breaks=tuple((first, first / rate) for first in firsts),
        events=events,
        notes=notes,
        markers=markers,
        sorts={name: mne_objects.stated_sort(name, types[name]) for name in channels if types[name] != unsaid},
    )


def read_events(path: Path, recording: Path) -> tuple[Event, ...]:
    """Of one of MNE's event files. Its samples count from when the amplifier started, which the `recording` knows."""
    if suffix(recording) not in _WHAT:
        raise InputError(f"{path} counts the samples of a FIF file, and {recording} is none. Give events as a table.")
    with _library(recording) as mne:
        raw = _open(mne, recording)
    return _listed(path, raw)


def _joined(values: np.ndarray) -> np.ndarray:
    return np.hstack(list(values)) if values.ndim == 3 else values


@contextmanager
def _library(path: Path, is_open: bool = False) -> Iterator[Any]:
    mne = extra("mne", path)
    reading = nullcontext() if is_open else parsing(path, _WHAT.get(suffix(path), "a list of events"), "EDF")
    with reading, quietly("mne"), mne.use_log_level("error"):
        yield mne


def _open(mne: Any, path: Path) -> Any:
    """MNE's Raw or Epochs, with the samples left in the file where the format allows."""
    match suffix(path):
        case ".vhdr":
            if absent := [part.name for part in inputs.brainvision_parts(path) if not part.is_file()]:
                raise InputError(
                    f"{path} names {listing(absent)}, which cannot be found. Keep the three files together; if they "
                    "were renamed, correct DataFile= and MarkerFile= in it with a text editor."
                )
            return mne.io.read_raw_brainvision(path)
        case ".set":
            extra("pymatreader", path)
            is_cut = _n_trials(path.absolute(), path.stat().st_mtime_ns) > 1
            try:
                return mne.read_epochs_eeglab(path) if is_cut else mne.io.read_raw_eeglab(path)
            except FileNotFoundError:
                raise InputError(f"{path} keeps its samples in a .fdt file. Put that beside it.") from None
        case ".gdf":
            return mne.io.read_raw_gdf(path)
    try:
        return mne.io.read_raw_fif(path, allow_maxshield="yes")
    except ValueError:
        if (content := mne.what(path)) == "unknown":
            raise
    if content != "epochs":
        raise InputError(f"{path} holds MNE's {content!r}, and no recording. Give the raw file, or its epochs.")
    return mne.read_epochs(path, proj=False, preload=False)


@lru_cache(maxsize=4096)
def _n_trials(path: Path, version: int) -> int:
    """Asking this of MATLAB's own process also shows that the file will not crash the parser in ours."""
    return int(matlab.number(path, "trials") or 1)


def _unit(path: Path, file: Any, j: int) -> tuple[str, float]:
    """A channel's unit, and the factor from MNE's values. MNE tells only privately what a file called its own."""
    channel = file.info["chs"][j]
    if suffix(path) == ".gdf" and file._raw_extras[0]["units"][j] == 1:  # It calls every unknown unit volts.
        return "", 1.0
    if suffix(path) == ".vhdr" and channel["unit"] != 107:
        return file._orig_units[channel["ch_name"]].replace("n/a", ""), 1 / channel["range"]
    return mne_objects.unit_of(file, j)


def _roles(path: Path, raw: Any, among: tuple[str, ...]) -> dict[str, str]:
    """The clocks, counters and triggers that the file takes for channels. Most others need only a glance."""
    if not (picks := [raw.ch_names.index(name) for name in among if bookkeeping.may_be(name)]):
        return {}
    picks = [picks[j] for j in bookkeeping.suspects(raw.get_data(picks, stop=min(raw.n_times, bookkeeping.GLANCE)))]
    found = {raw.ch_names[j]: bookkeeping.role_of(raw.get_data([j])[0] * _unit(path, raw, j)[1]) for j in picks}
    return {name: role for name, role in found.items() if role}


def _of_raw(path: Path, raw: Any, options: Options, notes: list[str]) -> tuple[tuple[Event, ...], list[int]]:
    """The events, and the first sample after each boundary."""
    rate, marks = raw.info["sfreq"], raw.annotations
    events, joins, n_bad = [], [], 0
    for onset, lasting, text in zip(marks.onset - raw.first_time, marks.duration, marks.description, strict=True):
        if _JOIN.fullmatch(text) or (text == _GDF_JOIN and suffix(path) == ".gdf"):
            joins.append(int(np.ceil(onset * rate - 0.25)))  # EEGLAB puts a boundary between two samples.
        elif text.lower().startswith("bad") and lasting > 0:
            n_bad += 1
        elif not text.startswith("SyncStatus/"):
            # These formats give a mere moment the length of one sample.
            end = onset + lasting if lasting * rate > 1.5 else onset
            events.append(
                (float(onset), float(end), _code(text, options) if suffix(path) in (".vhdr", "") else str(text))
            )
    if n_bad:
        notes.append("What is annotated as bad counts as missing.")
    beside = next(filter(Path.is_file, inputs.fif_events(path)), None) if suffix(path) == ".fif" else None
    if beside and not any(plain_code(text) in options.codes for *_, text in events):
        notes.append("The -eve.fif file beside the recording holds its events.")
        return _listed(beside, raw), joins
    return tuple(events), joins


def _of_epochs(epochs: Any, options: Options, notes: list[str]) -> tuple[tuple[Event, ...], list[int]]:
    """An epoch's event lasts through it, or is at its time 0 if rows are to be cut around that."""
    length, rate = len(epochs.times), epochs.info["sfreq"]
    first, last = epochs.times[0], epochs.times[-1] + 1 / rate
    notes.append(f"The file holds epochs, from {first:g} to {last:g} s around their events.")
    start, end = (-first, -first) if options.epoch else (0, length / rate)
    joins = [length * i for i in range(len(epochs.events))]
    named = zip(joins, mne_objects.event_names(epochs), strict=True)
    return tuple((at / rate + start, at / rate + end, text) for at, text in named), joins


def _listed(path: Path, raw: Any) -> tuple[Event, ...]:
    with _library(path) as mne:
        samples, _, codes = mne.read_events(path).T
    times = (samples - raw.first_samp) / raw.info["sfreq"]
    return tuple((time, time, str(code)) for time, code in zip(times.tolist(), codes, strict=True))


def _code(text: str, options: Options) -> str:
    """BrainVision's `Stimulus/S  1` may also be asked for as `S 1`, `S1` or `1`."""
    sort, _, name = text.partition("/")
    spellings = set(map(spelling, [text, name, *[name.removeprefix("S")] * (sort == "Stimulus")]))
    return next((code for code in options.codes if spelling(code) in spellings), str(text))
