"""Keeping locked subjects from any command, whether or not its rows have labels."""

import hashlib
from pathlib import Path

import numpy as np

from unfool.audit.lockbox.fingerprint import locked_rows
from unfool.audit.provenance import Origin
from unfool.data.dataset import Measurements
from unfool.data.notes import LockedOut
from unfool.data.prepared import M
from unfool.errors import InputError, count
from unfool.storage import lockbox
from unfool.storage.lockbox import Lockbox


def set_aside(data: Measurements, origin: Origin, tested: str = "") -> tuple[np.ndarray, list[Lockbox]]:
    """A mask of the locked rows, and the lockboxes that hold them; but for those that the model `tested` has opened."""
    boxes = [box for box in lockbox.find(origin.folders) if all(test.model != tested for test in box.tests)]
    masks = [(locked_rows(box, data, origin.data), box) for box in boxes]
    mask = np.any([np.zeros(len(data), dtype=bool), *(mask for mask, _ in masks)], axis=0)
    return mask, [box for mask, box in masks if mask.any()]


def without_locked(rows: M, source: Path | None = None, model: Path | None = None, also: Path | None = None) -> M:
    """The rows that no lockbox holds. If there were others, their last note says so.

    `source` is what they were read from, and `also` another folder in which to look for lockboxes. `model` is a model
    file that is to be applied: once its test is on record, it has nothing left to give away.
    """
    kept, notes = unlocked(rows, source, model, also)
    return rows.take(kept).changed(notes=(*rows.notes, *notes)) if notes else rows


def unlocked(
    rows: Measurements, source: Path | None = None, model: Path | None = None, also: Path | None = None, name: str = ""
) -> tuple[np.ndarray, list[str]]:
    """A mask of those rows, and the note on the others if there are any. `name` is what it calls the data."""
    source = source or rows.source
    tested = hashlib.sha256(model.read_bytes()).hexdigest() if model else ""
    locked, boxes = set_aside(rows, Origin(data=source, out=model.parent if model else also), tested)
    if not boxes:
        return ~locked, []
    name, box = name or str(source or "these data"), boxes[0].file_name
    if locked.all():
        raise InputError(f"Every subject in {name} is in a lockbox ({box}). Only `unfool test` may use them.")
    rows_left = count(int(locked.sum()), "row")
    return ~locked, [LockedOut(f"Lockbox: {rows_left} of locked subjects left out of {name} ({box}).")]
