"""What gets one prediction: a row, a recording or a subject."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from unfool.core.sampling import n_distinct
from unfool.data.dataset import Dataset, groups
from unfool.data.notes import LabelsChange
from unfool.data.windows import SOURCE
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design

LEVELS = ("row", "recording", "subject")


def level_groups(data: Dataset, design: Design, level: str) -> np.ndarray:
    """Per row, the number of the prediction that it is part of."""
    if level not in LEVELS:
        raise InputError(f"There is no level {level!r}. Choose from {listing(LEVELS)}.")
    if level == "row":
        return np.arange(len(data))
    if level == "recording":
        if not has_level(data, design, level):
            raise InputError(
                "The labels change within recordings, so a recording cannot get one prediction. Use --level row."
            )
        return recording_groups(data, groups(design.block, design.truth))
    if not design.one_label:
        several = listing(design.subjects[n_distinct(design.truth, design.subject) > 1], 4)
        raise InputError(
            f"A subject can get one prediction only if it has one label, and these have several: {several}. "
            "Use --level recording or row."
        )
    return groups(design.block)


def has_level(data: Dataset, design: Design, level: str) -> bool:
    """Rows with different labels cannot share a prediction, and pooling them by their labels would give those away.

    A recording's name may recur for a subject's next label, as `trial 1` does, but not back and forth.
    """
    if level != "recording":
        return level == "row" or design.one_label
    recording = recording_groups(data, design.subject)
    stretch = groups(recording, design.truth)[np.argsort(recording, kind="stable")]
    return not _labels_change(data) and np.count_nonzero(np.diff(stretch)) == stretch.max()


def natural_level(data: Dataset) -> str | None:
    """Where annotations gave the labels, nothing tells a model where a new recording's stretches begin."""
    return "row" if data.window and _labels_change(data) else None


def _labels_change(data: Dataset) -> bool:
    return any(isinstance(note, LabelsChange) for note in data.notes)


def recording_groups(data: Dataset, owner: np.ndarray) -> np.ndarray:
    """Windows go back to the stretch that they were cut from, which is what a model is later given."""
    return groups(owner, data.meta[SOURCE].to_numpy() if SOURCE in data.meta else data.recordings)


def adaptation_groups(data: Dataset, columns: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Per row: the rows that it is standardised with, and its recording."""
    group = groups(data.subjects, *(groups(data.meta[name].to_numpy()) for name in columns))
    return group, recording_groups(data, group)


def distinct_levels(data: Dataset, design: Design, first: str) -> list[str]:
    """The levels that these data have. Of equal ones, the `first` is kept, or else the one that says most."""
    one_label = design.one_label and not data.independent
    ranked = [first, "row", *["recording"] * bool(data.window), *["subject"] * one_label, "recording"]
    possible = [level for level in dict.fromkeys(ranked) if has_level(data, design, level)]
    by_size = {level_groups(data, design, level).max(): level for level in reversed(possible)}
    return [level for level in LEVELS if level in by_size.values()]


def averaged(outputs: np.ndarray, group: np.ndarray) -> np.ndarray:
    """One line for each of the numbered groups of rows. Scores and `predict` both go through here."""
    return pd.DataFrame(outputs).groupby(group).mean().to_numpy()
