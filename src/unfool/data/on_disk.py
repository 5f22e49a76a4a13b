"""Rows that are too many to hold, and are made from their recordings when asked for."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from unfool.data.arrays import stack
from unfool.data.recordings import Recording, grouped, stretches_of
from unfool.memory import require_memory
from unfool.signal.preparation import Preparation

IN_MEMORY_BYTES = 2**28  # of prepared rows; a study of more stays on disk
_FIRST, _AT_PEAK = 24, 40  # the samples of an excerpt


@dataclass(frozen=True, eq=False)
class RowsOnDisk:
    """Indexes like the (rows, channels, samples) array that it stands for. `np.asarray` reads all of it."""

    recordings: Sequence[Recording] | Mapping[int, Recording]
    preparation: Preparation
    places: np.ndarray
    whole: bool
    channels: tuple[int, ...]  # among the preparation's columns
    excerpts: np.ndarray  # (row, channel, sample): enough of each row to know a copy of it
    extents: np.ndarray  # (row, column, 3): see `data.extents`

    def __len__(self) -> int:
        return len(self.places)

    def __repr__(self) -> str:
        return f"RowsOnDisk(shape={self.shape})"

    @property
    def shape(self) -> tuple[int, ...]:
        lengths = np.unique(self.places["length"]).tolist()
        return (len(self), len(self.channels), *lengths) if len(lengths) == 1 else (len(self),)

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def dtype(self) -> np.dtype:
        return np.dtype(float if self.ndim == 3 else object)

    @property
    def nbytes(self) -> int:
        return 8 * len(self.channels) * int(self.places["length"].sum())

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, tuple):
            rows = np.asarray(self[index[0]])
            return rows[index[1:] if isinstance(index[0], int | np.integer) else (slice(None), *index[1:])]
        if isinstance(index, int | np.integer):
            return np.asarray(self[[index]])[0]
        return replace(self, places=self.places[index], excerpts=self.excerpts[index], extents=self.extents[index])

    def __iter__(self) -> Iterator[np.ndarray]:
        for rows in np.split(np.arange(len(self)), np.flatnonzero(np.diff(self.places["recording"])) + 1):
            yield from self[rows]._read()

    def __array__(self, dtype: Any = None, copy: Any = None) -> np.ndarray:
        remedy = "Choose --features and --models that measure each row, and do not take it as it is."
        require_memory(3 * self.nbytes, "Holding every sample of these rows", remedy)
        return stack(self._read())

    def of_channels(self, positions: Sequence[int]) -> "RowsOnDisk":
        return replace(self, channels=tuple(self.channels[j] for j in positions))

    def by_recording(self) -> Iterator[tuple[np.ndarray, "RowsOnDisk"]]:
        """Each recording's row numbers, and its rows with nothing of the others, so that they are light to send."""
        for rows in grouped(self.places["recording"]):
            number = int(self.places["recording"][rows[0]])
            own = {number: self.recordings[number]}
            nothing = np.empty((len(rows), 0, 0))
            yield rows, replace(self, recordings=own, places=self.places[rows], excerpts=nothing, extents=nothing)

    def _read(self) -> list[np.ndarray]:
        found: dict[int, np.ndarray] = {}
        every = len(self.channels) == len(self.preparation.columns) and list(self.channels) == sorted(self.channels)
        for rows in grouped(self.places["recording"]):
            places = self.places[rows]
            raw = self.recordings[places["recording"][0]].signal(self.preparation.channels)
            for stretch, which in stretches_of(raw, self.preparation, places, self.whole):
                found |= zip(rows[which].tolist(), stretch.rows(places[which]), strict=True)
        return [found[row] if every else found[row][list(self.channels)] for row in range(len(self))]


def excerpt(row: np.ndarray) -> np.ndarray:
    """Of up to two channels: how a row begins, and what follows its peak, which a shifted copy mostly shares."""
    peak = min(int(np.argmax(np.nan_to_num(row[0]))), max(0, row.shape[1] - _AT_PEAK))
    return row[:2].take(np.append(np.arange(_FIRST), peak + np.arange(_AT_PEAK)), axis=1, mode="clip")
