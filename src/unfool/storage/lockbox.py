"""Lockbox files: who was set aside, how to know them again, and every test made on them.

Copies of one lockbox lie in several folders, so that moving the data or changing the output
folder does not lose it. None is hidden, since a lockbox holds some of the subjects' values.
Its tests are those that any copy records.
"""

import getpass
import json
import os
import tempfile
from collections.abc import Iterable
from contextlib import AbstractContextManager
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from unfool.errors import InputError
from unfool.storage.files import locked, write_file

FORMAT = 1


@dataclass(frozen=True)
class StudyFingerprint:
    """Enough to know a study again, and no row of it."""

    source: str | None  # the file that it was read from
    roster: str | None  # a hash of who has which labels; None if rows are only numbered
    width: int
    positions: list[int]  # of the columns below, among all `width`
    columns: list[str]
    centre: list[float]
    spread: list[float]


@dataclass(frozen=True)
class Opening:
    """One model's test on the locked subjects."""

    model: str  # SHA-256 of the model file
    title: str
    when: str
    score: float
    interval: list[float]
    chance: float
    n_subjects: int
    n_rows: int


@dataclass(frozen=True)
class Lockbox:
    id: str
    when: str
    portrait: StudyFingerprint
    subjects: list[str]
    # Per locked row: its place in `subjects`, its label, and its values in the portrait's columns, standardised.
    owners: list[int]
    labels: list[str]
    values: list[list[float]]
    analyses_before: int = 0
    tests: tuple[Opening, ...] = ()

    @property
    def file_name(self) -> str:
        return f"lockbox-{self.id}.json"


def find(folders: Iterable[Path]) -> list[Lockbox]:
    """The lockboxes in `folders`, oldest first."""
    boxes: dict[str, Lockbox] = {}
    for folder in folders:
        for box in map(load, sorted(folder.glob("lockbox-" + "[0-9a-f]" * 12 + ".json"))):
            known = boxes.get(box.id, box)
            tests = {test.model: test for test in (*box.tests, *known.tests)}.values()
            boxes[box.id] = replace(known, tests=tuple(sorted(tests, key=lambda test: test.when)))
    return sorted(boxes.values(), key=lambda box: box.when)


def save(box: Lockbox, folders: Iterable[Path]) -> None:
    """Write to each of `folders` that allows it: data often lie where nobody may write."""
    content = json.dumps({"format": FORMAT, **vars(box)}, default=asdict).encode()
    refusals, folders = [], list(folders)
    for folder in folders:
        try:
            write_file(folder / box.file_name, content)
        except InputError as refusal:
            refusals.append(refusal)
    if len(refusals) == len(folders):
        raise refusals[-1]


def exclusive() -> AbstractContextManager[None]:
    """Keep this user's other runs from locking or testing meanwhile."""
    try:
        user = getpass.getuser()
    except (KeyError, OSError):  # A container may run under a number that has no name.
        user = str(os.getuid())
    return locked(Path(tempfile.gettempdir()) / f"unfool-{user}")


def load(path: Path) -> Lockbox:
    try:
        fields: dict[str, Any] = json.loads(path.read_bytes())
        if (found := fields.pop("format")) > FORMAT:
            raise InputError(f"{path} has format {found}, and this unfool reads up to {FORMAT}. Upgrade unfool.")
        tests = tuple(Opening(**test) for test in fields["tests"])
        fields.update(portrait=StudyFingerprint(**fields["portrait"]), tests=tests)
        return Lockbox(**fields)
    except InputError:
        raise
    except (OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The lockbox {path} cannot be read ({error}), so its subjects could be used by mistake. Replace it with "
            "its copy from beside the data or from the output folder."
        ) from None
