"""WFDB records and their annotation files."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from unfool.errors import InputError
from unfool.io import size_limits
from unfool.io.files import extra, parsing, require_file
from unfool.io.formats.edf_header import decoded
from unfool.io.formats.frames import Frames
from unfool.io.heartbeats import from_peaks
from unfool.io.inputs import WFDB_NOTES
from unfool.io.names import distinct
from unfool.io.options import BEAT_KINDS, Options
from unfool.io.recording import Event, Recording
from unfool.io.starts import Start
from unfool.signal.channels import unit_factor

# PhysioBank's beat codes. The other annotations mark rhythm, noise and waves.
_BEATS = list("NLRBAaJSVrFejnE/fQ?")
_NORMAL = list("NLRBejn")  # with bundle branch block and supraventricular escape, as in the AAMI's class N
_FLUTTER = list("[!]")  # its start, its waves and its end
_UNREADABLE = 0x30  # the bits of a noise annotation that say so of both leads
_ABSENT = "~"  # as the name of a segment or of a signal file


@dataclass(frozen=True, eq=False)
class _Segment:
    """A record of one segment. `places` has the position in it of each of the whole record's channels that it has."""

    path: Path
    header: Any
    first_frame: int
    n_frames: int
    places: dict[int, int]


def read(path: Path, options: Options) -> Recording:
    """A record by its header: its signals, or its annotated beats if beats are asked for."""
    if options.kind in BEAT_KINDS:
        return _beats_beside(path, options)
    wfdb = extra("wfdb", path)
    with parsing(path, "a WFDB record"):
        header = wfdb.read_header(_local(path))
        if not header.n_signals:
            raise InputError(f"{path} describes no signals. To read the beats that are annotated, pass --kind rr.")
        labels, segments, gaps = _layout(wfdb, path, header)
        stored = [
            [one.header.signals[one.places[j]] for one in segments if j in one.places] for j in range(len(labels))
        ]
        units = [own[0].units or "" if own else "" for own in stored]
        per_frame = [own[0].samples_per_frame or 1 if own else 1 for own in stored]
        length = segments[-1].first_frame + segments[-1].n_frames

        def load(chosen: list[int], n_frames: int) -> list[np.ndarray]:
            size_limits.require_room(path, 8 * n_frames * sum(per_frame[j] for j in chosen), copies=3)
            if len(segments) == 1 and not segments[0].first_frame:
                return [samples for _, samples in _samples(wfdb, segments[0], chosen, units, n_frames)]
            values = {j: np.full((n_frames, per_frame[j]), np.nan) for j in chosen}
            for one in segments:
                n = min(one.n_frames, n_frames - one.first_frame)
                for j, samples in _samples(wfdb, one, chosen, units, n):
                    values[j][one.first_frame :][:n] = samples.reshape(n, per_frame[j])
            return [values[j].ravel() for j in chosen]

        def load_codes(chosen: list[int]) -> list[np.ndarray]:
            return [samples.round() for samples in load(chosen, length)]

        void = [j for j, own in enumerate(stored) if not own]
        frames = Frames(path, labels, units, per_frame, float(header.fs), length, gaps, void, load, load_codes)
        return frames.recording(options)


def read_start(path: Path) -> Start | None:
    with parsing(path, "a WFDB record"):
        header = extra("wfdb", path).read_header(_local(path))
    if (time := header.base_time) is None:
        return None
    return Start.on(header.base_date, 3600 * time.hour + 60 * time.minute + time.second + time.microsecond / 1e6)


def _layout(wfdb: Any, path: Path, header: Any) -> tuple[list[str], list[_Segment], list[tuple[int, float]]]:
    """The channels' names, the segments that hold samples, and the gaps. Before the first, samples are missing."""
    if not hasattr(header, "segments"):
        if header.n_frames == 0:
            raise InputError(
                f"{path} gives its length as 0. Write the number of frames there, or end the line before it."
            )
        n_frames = header.n_frames or wfdb.read_record(_local(path), layout="expanded", channels=[0]).signals.n_frames
        return _names(header), [_segment(path, header, 0, n_frames, None)], []
    layout, gaps = None, []
    segments: list[_Segment] = []
    labels: list[str] = []
    frame = skipped = pause = 0
    for listed in header.segments:
        if listed.name == _ABSENT:
            pause += listed.n_frames * bool(segments)
        else:
            require_file(own_path := path.with_name(f"{listed.name}.hea"))
            own = wfdb.read_header(_local(own_path))
            if not labels:  # A first segment without a length lists the channels, of which each other has some.
                labels = _names(own)
                layout = None if listed.n_frames else distinct(labels)
            if listed.n_frames:
                gaps += [(frame - skipped - pause, frame / header.fs)] * bool(pause)
                skipped, pause = skipped + pause, 0
                segments.append(_segment(own_path, own, frame - skipped, listed.n_frames, layout))
        frame += listed.n_frames
    if not segments:
        raise InputError(f"No segment of {path} holds samples. Leave it out.")
    return labels, segments, gaps


def _names(header: Any) -> list[str]:
    return [signal.name or "" for signal in header.signals]


def _segment(path: Path, header: Any, first_frame: int, n_frames: int, layout: tuple[str, ...] | None) -> _Segment:
    places = {}
    for place, (name, signal) in enumerate(zip(distinct(_names(header)), header.signals, strict=True)):
        if signal.file_name != _ABSENT and signal.format != "0" and (layout is None or name in layout):
            require_file(path.parent / signal.file_name)
            places[place if layout is None else layout.index(name)] = place
    return _Segment(path, header, first_frame, n_frames, places)


def _samples(
    wfdb: Any, segment: _Segment, chosen: list[int], units: list[str], n_frames: int
) -> Iterator[tuple[int, np.ndarray]]:
    """Of the chosen channels that a segment has, in the record's units. An invalid sample is NaN."""
    if n_frames <= 0 or not (present := [j for j in chosen if j in segment.places]):
        return
    places = [segment.places[j] for j in present]
    record = wfdb.read_record(_local(segment.path), layout="expanded", channels=places, stop=n_frames)
    for j, place, samples in zip(present, places, record.signals.values, strict=True):
        signal = segment.header.signals[place]
        if (factor := unit_factor(signal.units or "", units[j])) is None:
            raise InputError(
                f"{segment.path} has {signal.name!r} in {signal.units!r}, and an earlier segment has it in "
                f"{units[j]!r}. List the segments as recordings of their own, or leave it out with --channels."
            )
        yield j, samples if factor == 1 else samples * factor


def _beats_beside(header: Path, options: Options) -> Recording:
    """Some databases keep the rhythms in one annotation file, and the beats in another."""
    beside = [path for path in map(header.with_suffix, WFDB_NOTES) if path.is_file()]
    rhythms: tuple[Event, ...] = ()
    for path in beside or [header.with_suffix(WFDB_NOTES[0])]:
        recording = read_beats(path, options)
        recording.events = rhythms = rhythms or recording.events
        if len(recording.values):
            break
    return recording


def read_beats(path: Path, options: Options) -> Recording:
    notes = _annotations(path)
    if not (rate := notes.fs or options.rate):
        raise InputError(f"{path} does not give its sampling rate. Put its .hea file beside it, or give --rate HZ.")
    positions, codes = _beats(notes)
    recording = from_peaks(path, positions, rate, [f"Beats were taken from WFDB annotations at {rate:g} Hz."])
    # No beats are annotated in flutter or in an unreadable signal, so an interval that spans either is a gap.
    unreadable = (notes.symbol == "~") & (notes.subtype & _UNREADABLE == _UNREADABLE)
    marks = np.sort(notes.sample[np.isin(notes.symbol, _FLUTTER) | unreadable])
    is_gap = np.diff(np.searchsorted(marks, positions)) > 0
    if is_gap.any():
        recording.values[is_gap] *= -1
        recording.notes.append("Stretches marked as ventricular flutter or as unreadable are gaps.")
    # A detector calls every beat N, which says nothing. Reference annotations mean it.
    if path.suffix.lower() == ".atr" or (codes != "N").any():
        normal = np.isin(codes, _NORMAL)
        recording.coded_normal = normal[:-1] & normal[1:] & ~is_gap
        recording.notes.append("The beat codes decide which intervals are normal.")
    recording.events = _rhythms(notes, rate)
    return recording


def read_rhythms(path: Path) -> tuple[Event, ...]:
    return _rhythms(notes := _timed_annotations(path), notes.fs)


def read_beat_codes(path: Path) -> tuple[Event, ...]:
    positions, codes = _beats(notes := _timed_annotations(path))
    return tuple((time, time, code) for time, code in zip((positions / notes.fs).tolist(), codes.tolist(), strict=True))


def _timed_annotations(path: Path) -> Any:
    if not (notes := _annotations(path)).fs:
        raise InputError(f"{path} does not give its sampling rate. Put its .hea file beside it.")
    return notes


def _annotations(path: Path) -> Any:
    wfdb = extra("wfdb", path)
    with parsing(path, "a WFDB annotation file"):
        if not path.read_bytes().endswith(b"\0\0"):
            raise InputError(
                f"{path} is no WFDB annotation file, or is cut short: it lacks the end mark. If it holds events in "
                "another format, export them as a table with the columns 'onset', 'duration' and 'label'."
            )
        notes = wfdb.read_annotations(_local(path))
    notes.symbol = np.array([str(symbol) for symbol in notes.symbol], dtype=str)
    return notes


def _beats(notes: Any) -> tuple[np.ndarray, np.ndarray]:
    """Positions and codes. A beat that is annotated on several leads counts once."""
    is_beat = np.isin(notes.symbol, _BEATS)
    positions, first = np.unique(notes.sample[is_beat], return_index=True)
    return positions, notes.symbol[is_beat][first]


def _rhythms(notes: Any, rate: float) -> tuple[Event, ...]:
    """A rhythm, such as `(AFIB`, has the code `+` and lasts until the next. Its text ends at a NUL."""
    changes = [
        (float(notes.sample[i] / rate), decoded(notes.aux_note[i].partition("\0")[0].encode("latin-1")))
        for i in np.flatnonzero(notes.symbol == "+")
    ]
    return tuple(
        (start, end, name)
        for (start, text), (end, _) in pairwise([*changes, (np.inf, "")])
        if (name := text.removeprefix("(").strip()) and (text[0] == "(" or text[-1] != ")")
    )


def _local(path: Path) -> str:
    """An absolute path, which wfdb cannot take for an address to fetch."""
    if "::" in (record := str(path.absolute())):
        raise InputError(f"{path} has '::' in its path, which the WFDB reader cannot open. Rename it.")
    return record
