"""Test once: set whole subjects aside, keep them out of every evaluation, and score one model on them."""

import hashlib
import uuid
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import pandas as pd
from numpy.random import default_rng

from unfool.audit.checks.duplicates import keep_copies_together, without_copies_of, without_interpolated
from unfool.audit.checks.grouping import find_grouping
from unfool.audit.lockbox.fingerprint import is_whole, locked_fingerprints, locked_rows, study_fingerprint
from unfool.audit.lockbox.keeping import set_aside
from unfool.audit.provenance import Origin, earlier_analyses
from unfool.audit.record import SetAside
from unfool.core.sampling import assign_folds
from unfool.data.dataset import Dataset
from unfool.errors import InputError, count, listing
from unfool.evaluation.design import Design, evaluable
from unfool.evaluation.model import score_once
from unfool.evaluation.scored import Scored
from unfool.io import input_files
from unfool.storage import lockbox, model_file
from unfool.storage.lockbox import Lockbox, Opening
from unfool.storage.runs import MODEL, recorded_run


def summary(data: Dataset, mask: np.ndarray, boxes: Sequence[Lockbox]) -> SetAside:
    tests = {test.model: test for box in boxes for test in box.tests}
    sizes = len(pd.unique(data.subjects[mask])), int(mask.sum())
    before = max(box.analyses_before for box in boxes)
    return SetAside(tuple(box.id for box in boxes), *sizes, before, tuple(tests.values()))


def lock(
    data: Dataset, share: float = 0.2, seed: int = 0, subjects: Sequence[str] = (), origin: Origin | None = None
) -> Lockbox:
    """Set subjects aside. From then on `evaluate` leaves them out, until the lockbox's files are deleted.

    Parameters
    ----------
    data : Dataset
        The whole study.
    share : float
        Of the subjects, drawn class by class.
    seed : int
        For that draw.
    subjects : list of str, optional
        Lock these instead.
    origin : Origin, optional
        How the command tells where it was run.

    Returns
    -------
    Lockbox
        It is written to the working folder, and beside the data if they came from a file. Only there are the
        subjects' labels and some of their values kept, with the data's own permissions.
    """
    origin = origin or Origin(data=data.source)
    with lockbox.exclusive():
        mask, boxes = set_aside(data, origin)
        if boxes:
            for box in boxes:
                _save(box, data, origin)
            raise InputError(
                f"These data have a lockbox already, of {count(len(pd.unique(data.subjects[mask])), 'subject')} "
                f"({boxes[0].file_name}). Drawing another would put them back into use. Go on with `unfool evaluate`."
            )
        design = Design.of_data(data, keep_copies_together(data)[0])
        design = design.joined(*find_grouping(data, design).held_out.values())
        chosen = _named(design, subjects) if len(subjects) else _drawn(design, share, seed)
        mask = np.isin(design.unit, design.unit[chosen])[design.subject]
        _require_enough(data, design, mask)
        study = study_fingerprint(data, origin.data)
        before = len(earlier_analyses(origin.out, study)) if origin.out else 0
        box = Lockbox(
            uuid.uuid4().hex[:12], _now(), study, **locked_fingerprints(data, mask, study), analyses_before=before
        )
        lockbox.save(box, origin.folders)
        _save_values(box, data, origin)
    return box


def open_lockbox(
    data: Dataset, origin: Origin, force: bool = False, trust: bool = False
) -> tuple[Opening, SetAside, Scored | None]:
    """Score the model in `origin.out` on the locked subjects. A model that was tested before gets its old score.

    The test is on disk before anyone sees it, so no crash can yield a look without a record.
    """
    out = Path(origin.out or "")
    model, run = model_file.load(out / MODEL, trust), recorded_run(out) or {}
    digest = hashlib.sha256((out / MODEL).read_bytes()).hexdigest()
    with lockbox.exclusive():
        mask, boxes = set_aside(data, origin)
        if not boxes:
            raise InputError("No subject of these data is locked. Run `unfool lock`, and then `unfool evaluate`.")
        aside = summary(data, mask, boxes)
        if not set(aside.ids) <= set((run.get("lockbox") or {}).get("ids", ())) or run["model_sha256"] != digest:
            raise InputError(
                f"{out / MODEL} was not made with this lockbox in place, so it may have learned from the locked "
                "subjects. Run `unfool evaluate` again."
            )
        if earlier := [test for test in aside.tests if test.model == digest]:
            return earlier[0], aside, None
        if aside.tests and not force:
            raise InputError(
                f"The lockbox was used on {aside.tests[0].when[:10]} for another model, {aside.tests[0].title}. A "
                "model chosen after that score gets no clean test. Report the first, or pass --force: every report "
                "will then say so."
            )
        test = data.take(mask) if mask.all() else _fair(data.take(~mask), data.take(mask))
        scored = score_once(model, test, run["dropped_classes"], run.get("metric"))
        title = " + ".join(member.title for member in model.members[:2]) + " + ..." * (len(model.members) > 2)
        figures = scored.score, list(scored.interval), scored.chance, scored.n_subjects, scored.n_rows
        opening = Opening(digest, title, _now(), *figures)
        boxes = [replace(box, tests=(*box.tests, opening)) for box in boxes]
        for box in boxes:
            _save(box, data, origin)
    return opening, summary(data, mask, boxes), scored


def _save(box: Lockbox, data: Dataset, origin: Origin) -> None:
    """A lockbox of format 1 gets its marks here, so that its copies can do without the values."""
    if box.marks is None and is_whole(data, box.portrait):
        study = study_fingerprint(data, origin.data)
        box = replace(box, portrait=study, **locked_fingerprints(data, locked_rows(box, data, origin.data), study))
        _save_values(box, data, origin)
    lockbox.save(box, origin.folders)


def _save_values(box: Lockbox, data: Dataset, origin: Origin) -> None:
    if origin.data:
        lockbox.save_values(box, origin.data.resolve().parent, input_files(origin.data, data))


def _fair(rest: Dataset, locked: Dataset) -> Dataset:
    return without_copies_of(rest, without_interpolated(rest, locked)[1] or locked)[0]


def _named(design: Design, subjects: Sequence[str]) -> np.ndarray:
    names = pd.Index(design.subjects.astype(str))
    if unknown := [name for name in map(str, subjects) if name not in names]:
        raise InputError(f"There is no subject {listing(unknown)}. Choose from {listing(names, 30)}.")
    return names.isin(map(str, subjects))


def _drawn(design: Design, share: float, seed: int) -> np.ndarray:
    """Evenly spaced units from a shuffled list that is sorted by class, and one more for a class that this misses."""
    if not 0 < share < 1:
        raise InputError(f"The share to lock must lie between 0 and 1, such as 0.2, not {share}.")
    n_units, place = design.unit.max() + 1, np.empty(len(design.subjects), dtype=int)
    place[design.block_subject] = assign_folds(design.block_unit, n_units, design.block_stratum, default_rng(seed))
    n_locked = max(1, round(share * n_units))
    chosen = np.isin(place, (2 * np.arange(n_locked) + 1) * n_units // (2 * n_locked))
    for has in design.has_class.T:
        if has.sum() > 2 and not (chosen & has).any():
            chosen |= place == place[has].min()
    return chosen


def _require_enough(data: Dataset, design: Design, mask: np.ndarray) -> None:
    keep, _ = evaluable(data, design.unit[design.subject])
    left = pd.Series(design.unit[design.subject][~mask]).groupby(design.labels[~mask]).nunique()
    if short := [design.classes[code] for code in pd.unique(design.labels[keep]) if left.get(code, 0) < 2]:
        raise InputError(
            f"Locking would leave under two subjects to learn {listing(short)} from. Lock fewer, or none: the nested "
            "score of `unfool evaluate` is honest without a lockbox."
        )
    if len(pd.unique(data.labels[mask & keep])) < 2:
        raise InputError("The lockbox would hold fewer than two labels, which tests nothing. Lock more subjects.")


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")
