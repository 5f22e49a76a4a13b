"""Channels that were flat or missing in recordings that the model was trained on."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from unfool.audit.findings import Finding
from unfool.data.dataset import Dataset, groups
from unfool.data.extents import extents
from unfool.errors import count, listing

_OFTEN = 0.5  # of the subjects: a channel that rests in so many, as a button's does, has not failed


def flat_channels(data: Dataset) -> Iterator[Finding]:
    """A channel counts where it never moves in all of a recording's rows. Slow sensors rest for a window when well."""
    if not data.is_signal or data.lengths.max() < 2:
        return
    recording = groups(data.subjects, data.recordings)
    flat = pd.DataFrame(extents(data.X)[..., 2] == 0).groupby(recording).all().to_numpy()
    if not flat.any():
        return
    affected, names = flat.any(axis=1), np.array(data.columns)[flat.any(axis=0)].tolist()
    subjects = pd.unique(data.subjects[affected[recording]]).tolist()
    by_subject = pd.DataFrame(flat[recording]).groupby(data.subjects).any().mean()
    whose = "" if data.independent else f", of {listing(subjects, 5)}"
    yield Finding(
        "flat-channel",
        "warning" if by_subject.between(0, _OFTEN, inclusive="right").any() else "note",
        f"These channels are flat or missing in {affected.sum():,} of {count(len(flat), 'recording')}{whose}: "
        f"{listing(names)}.",
        "A model can learn a failed sensor in place of the label. Check those recordings, and leave them out, or "
        "choose the other --channels.",
        {"channels": names, "recordings": int(affected.sum()), "subjects": subjects[:100]},
    )
