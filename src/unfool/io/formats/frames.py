"""Signals stored in frames of one duration, in which each channel has its own number of samples."""

from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from unfool.data.notes import ColumnsLeftOut
from unfool.errors import InputError, count, listing
from unfool.io import bookkeeping, names, size_limits
from unfool.io.channels import channels_among, marker_names
from unfool.io.options import Options
from unfool.io.recording import Recording, unread

# Programs write these, if any, for what is no measurement. Any other unit vouches for a sensor.
_IDLE_UNITS = ("", "uv", "μv", "mv", "n/a", "na", "-", "nu", "none", "adu", "au", "a.u.", "boolean", "bits", "s", "ms")


@dataclass(frozen=True, eq=False)
class Frames:
    """What a header says. `gaps` has the first frame after each gap, and its time in s.

    `load` gives the samples of the channels at some positions, in so many frames from the start. `load_codes` gives
    all samples as a trigger's codes. The channels in `void` have no values that mean anything.
    """

    path: Path
    labels: Sequence[str]
    units: Sequence[str]
    per_frame: Sequence[int]
    frame_rate: float
    n_frames: int
    gaps: Sequence[tuple[int, float]]
    void: Collection[int]
    load: Callable[[list[int], int], Iterable[np.ndarray]]
    load_codes: Callable[[list[int]], Iterable[np.ndarray]]

    def recording(self, options: Options) -> Recording:
        """Slower channels are interpolated to the rate of the fastest that is read."""
        notes: list[str] = []
        labels = names.distinct([label or f"channel{j + 1}" for j, label in enumerate(self.labels)])
        chosen = self._chosen(labels, options, notes)
        channels = tuple(labels[j] for j in chosen)
        rates = tuple(float(f"{self.per_frame[j] * self.frame_rate:.12g}") for j in chosen)
        most, rate = max(self.per_frame[j] for j in chosen), max(rates)
        values = unread(len(chosen), most * self.n_frames)
        if options.samples:
            size_limits.require_room(self.path, values.nbytes, copies=3)
            values = np.empty(values.shape)
            for line, samples in zip(values, self.load(chosen, self.n_frames), strict=True):
                line[:] = self._interpolated(samples, most)
            if slower := [f"{name} at {own:g} Hz" for name, own in zip(channels, rates, strict=True) if own < rate]:
                notes.append(f"Interpolated to {rate:g} Hz: {listing(slower)}. --channels chooses which to read.")
        if self.gaps:
            notes.append(f"The signal was split at {count(len(self.gaps), 'gap')} in time.")
        marked = marker_names(labels, options, notes)
        codes = self.load_codes([labels.index(name) for name in marked]) if marked else ()
        return Recording(
            self.path,
            "signal",
            values,
            channels,
            rate,
            units=tuple(self.units[j] for j in chosen),
            breaks=tuple((frame * most, time) for frame, time in self.gaps),
            notes=notes,
            rates=rates,
            markers=dict(zip(marked, codes, strict=True)),
        )

    def _chosen(self, labels: tuple[str, ...], options: Options, notes: list[str]) -> list[int]:
        def roles(among: tuple[str, ...]) -> dict[str, str]:
            doubtful = [labels.index(name) for name in among if bookkeeping.may_be(name)]
            return {labels[j]: role for j, role in self._roles(doubtful).items()}

        chosen = [labels.index(name) for name in channels_among(self.path, labels, options, notes, roles)]
        if void := [labels[j] for j in chosen if j in self.void]:
            if options.channels or options.columns or len(void) == len(chosen):
                raise InputError(
                    f"The header of {self.path} gives {listing(void)} no samples, or no range to scale them by. "
                    "Choose other channels with --channels, or export it again."
                )
            notes.append(ColumnsLeftOut(f"Left out, having no samples or no range to scale them by: {listing(void)}."))
        return [j for j in chosen if j not in self.void]

    def _roles(self, doubtful: list[int]) -> dict[int, str]:
        """The clocks, counters and triggers. Few channels need more than a glance, so a header stays quick to read."""
        if not (among := [j for j in doubtful if j not in self.void and self.units[j].casefold() in _IDLE_UNITS]):
            return {}
        heads = self.load(among, min(self.n_frames, 1 + bookkeeping.GLANCE // max(self.per_frame[j] for j in among)))
        among = [j for j, head in zip(among, heads, strict=True) if bookkeeping.suspects(head[None])]
        samples = self.load(among, self.n_frames) if among else ()
        return {j: role for j, x in zip(among, samples, strict=True) if (role := bookkeeping.role_of(x))}

    def _interpolated(self, samples: np.ndarray, per_frame: int) -> np.ndarray:
        if (own := len(samples) // self.n_frames) == per_frame:
            return samples
        return np.concatenate(
            [
                np.interp(np.arange(len(part) // own * per_frame) * (own / per_frame), np.arange(len(part)), part)
                for part in np.split(samples, [frame * own for frame, _ in self.gaps])
            ]
        )
