"""Keeping locked subjects from any command, whether or not its rows have labels."""

import hashlib
from pathlib import Path

import numpy as np

from unfool.audit.lockbox.fingerprint import locked_rows
from unfool.audit.provenance import Origin
from unfool.data.dataset import Measurements
from unfool.data.notes import RowsLeftOut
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
    source = source or rows.source
    tested = hashlib.sha256(model.read_bytes()).hexdigest() if model else ""
    locked, boxes = set_aside(rows, Origin(data=source, out=model.parent if model else also), tested)
    if not boxes:
        return rows
    if locked.all():
        raise InputError(
            f"Every subject in {source or 'these data'} is in a lockbox ({boxes[0].file_name}). Only `unfool test` "
            "may score them."
        )
    note = f"Lockbox: {count(int(locked.sum()), 'row')} of locked subjects left out ({boxes[0].file_name})."
    return rows.take(~locked).changed(notes=(*rows.notes, RowsLeftOut(note)))
