"""What edfio does not tell of an EDF or BDF file: its start, the times of its records, and notes in any encoding."""

import re
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from pathlib import Path

import numpy as np

from unfool.errors import InputError, count
from unfool.io.recording import Event
from unfool.io.starts import Start

# A time-stamped annotation list: the onset, perhaps a duration, and texts that each end in byte 20.
_TAL = re.compile(rb"(?<![^\0])([-+][0-9]*[.,]?[0-9]+)\.?(?:\x15([0-9]*[.,]?[0-9]+)?\.?)?\x14([^\0]*)")
_NOTES = ("EDF Annotations", "BDF Annotations")


@dataclass(frozen=True, eq=False)
class Header:
    """`content` is as the specification has it, and `mended` says whether the file has it otherwise."""

    path: Path
    content: bytes
    mended: bool

    @classmethod
    def of(cls, path: Path) -> "Header":
        """Some programs pad with NULs, write decimal commas, or name BDF's annotations as EDF's."""
        with path.open("rb") as file:
            written = file.read(256)
            n = int(written[252:256].strip(b"\0"))
            written += file.read(256 * max(n, 0))
        if n < 1 or len(written) < 256 * (n + 1):
            raise ValueError("its header is incomplete")
        content = bytearray(written.replace(b"\0", b" "))
        for numbers in (slice(244, 252), slice(256 + 104 * n, 256 + 136 * n)):
            content[numbers] = content[numbers].replace(b",", b".")
        if content[0] == 0xFF:
            content = content.replace(b"EDF Annotations ", b"BDF Annotations ")
        return cls(path, bytes(content), content != written)

    @property
    def is_bdf(self) -> bool:
        return self.content[0] == 0xFF

    @property
    def is_discontinuous(self) -> bool:
        return self.content[193:197] == b"DF+D"

    @property
    def n_bytes(self) -> int:
        if not len(self.content) <= (n := int(self.content[184:192])) <= self.path.stat().st_size:
            raise ValueError("its header has not the size that it says")
        return n

    @property
    def record_bytes(self) -> int:
        return int(self._edges[-1])

    @property
    def record_s(self) -> float:
        return float(self.content[244:252])

    @cached_property
    def n_records(self) -> int:
        """Whole ones. A recorder that was never stopped leaves the count at -1 or 0."""
        declared = int(self.content[236:244])
        n = (self.path.stat().st_size - self.n_bytes) // self.record_bytes
        if n < 1 or (declared > 0 and n != declared):
            raise InputError(
                f"{self.path} holds {count(max(n, 0), 'data record')}, and its header says {declared:,}. It is cut "
                "short or damaged. Export or copy it again."
            )
        return n

    @property
    def labels(self) -> list[str]:
        """Of the ordinary signals, like `units`."""
        return [label for label in self._texts(0, 16) if label not in _NOTES]

    @property
    def units(self) -> list[str]:
        return [unit for label, unit in zip(self._texts(0, 16), self._texts(96, 8), strict=True) if label not in _NOTES]

    @property
    def start(self) -> Start | None:
        """To the second. None if the file was made anonymous, date and time."""
        day, month, year, *time = (
            int(number) for field in (self.content[168:176], self.content[176:184]) for number in _three_numbers(field)
        )
        seconds, dated = time[0] * 3600 + time[1] * 60 + time[2], None
        if (day, month, year) != (1, 1, 85) and not self.content[88:168].startswith(b"Startdate X "):
            with suppress(ValueError):
                dated = date(year + (1900 if year >= 85 else 2000), month, day)
        return Start.on(dated, seconds) if dated or seconds else None

    @property
    def first_onset(self) -> float:
        """The fraction of a second between `start` and the first sample."""
        first = _TAL.match(self._notes[0][0].tobytes()) if self._notes else None
        return _number(first[1]) if first and first[3][:1] in (b"\x14", b"") else 0.0

    def record_onsets(self) -> np.ndarray:
        """In s from the first. Each opens the record's first annotation signal."""
        stamps = [_TAL.match(record.tobytes()) for record in self._notes[0]] if self._notes else [None]
        if not all(stamps):
            raise ValueError(f"it is marked as having gaps, and data record {stamps.index(None) + 1} has no time")
        onsets = np.array([_number(stamp[1]) for stamp in stamps if stamp])
        return onsets - onsets[0]

    def events(self) -> tuple[Event, ...]:
        """Of all annotation signals, in s from the first sample."""
        since = self.first_onset
        found = [
            (at := round(_number(onset) - since, 9), at + _number(duration or b"0"), code)
            for signal in self._notes
            for onset, duration, texts in _TAL.findall(np.pad(signal, ((0, 0), (0, 1))).tobytes())
            for text in texts.split(b"\x14")
            if text and (code := decoded(text))
        ]
        return tuple(sorted(found))

    @cached_property
    def _notes(self) -> list[np.ndarray]:
        """(record, byte) of each annotation signal."""
        shape = self.n_records, self.record_bytes
        records = np.asarray(np.memmap(self.path, np.uint8, "r", self.n_bytes, shape))
        spans = zip(self._texts(0, 16), self._edges, self._edges[1:], strict=False)
        return [records[:, first:last] for label, first, last in spans if label in _NOTES]

    @cached_property
    def _edges(self) -> np.ndarray:
        """The byte of a record at which each signal begins, and the record's size."""
        sizes = [int(text) for text in self._texts(216, 8)]
        if min(sizes) < 0 or not any(sizes):
            raise ValueError("its data records have no size")
        return np.cumsum([0, *sizes]) * (3 if self.is_bdf else 2)

    def _texts(self, offset: int, width: int) -> list[str]:
        """One field of each signal. `offset` is the width of the fields before it."""
        first = 256 + offset * (n := len(self.content) // 256 - 1)
        return [decoded(self.content[at : at + width]) for at in range(first, first + n * width, width)]


def decoded(text: bytes) -> str:
    """Where the specifications ask for ASCII or UTF-8, Windows-1252 is as common."""
    try:
        return text.decode().strip()
    except UnicodeDecodeError:
        return text.decode("cp1252", errors="replace").strip()


def _number(text: bytes) -> float:
    return float(text.replace(b",", b"."))


def _three_numbers(field: bytes) -> list[bytes]:
    return numbers if len(numbers := re.findall(rb"[0-9]+", field)) == 3 else [b"0"] * 3
