"""One recording in one piece, on the clock that a manifest's start_s and end_s refer to."""

from pathlib import Path
from typing import Any

import numpy as np

from unfool.data import beats
from unfool.data.dataset import Measurements
from unfool.data.kinds import SERIES_KINDS
from unfool.errors import InputError
from unfool.io.layouts.together import together
from unfool.io.open_recording import open_recordings
from unfool.io.options import Options


def read_timed(path: Path, **options: Any) -> tuple[Measurements, np.ndarray]:
    """The recording as one row, and the seconds at which each sample or beat interval starts and the last one ends."""
    chosen = Options(**options)
    [recording] = open_recordings([path], chosen)
    if recording.kind not in SERIES_KINDS or not recording.values.size:
        raise InputError(f"{path} holds neither a signal nor heart beats. Give one recording, and check --kind.")
    notes: list[str] = []
    data = together([recording], [recording.values], chosen, notes)
    if recording.kind == "rr":
        times = recording.first_beat_s + np.append(0, beats.end_times(recording.values)) / 1000
    else:
        rate = recording.rate or data.rate
        if rate is None:
            notes.append(
                "No sampling rate is known, so each sample counts as one second. Give --rate HZ to change that."
            )
        times = np.arange(recording.values.shape[1] + 1) / (rate or 1)
        for first, onset in recording.breaks if rate else ():
            times[first:] += onset - times[first]
    return data.changed(notes=tuple(notes)), times
