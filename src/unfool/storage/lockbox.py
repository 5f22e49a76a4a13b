"""Lockbox files: who was set aside, how to know them again, and every test made on them.

Copies of one lockbox lie in several folders, so that moving the data or changing the output folder does not lose
it. Its tests are those that any copy records. No copy holds a label or a value: those lie in one file beside the data.
"""

import getpass
import json
import os
import tempfile
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from unfool.errors import InputError
from unfool.storage.files import locked, write_file
from unfool.storage.private import write_like

FORMAT = 2
_PRIVATE = ("owners", "labels", "values")


@dataclass(frozen=True)
class StudyFingerprint:
    """Enough to know a study again, and no row of it."""

    source: str | None  # the file that it was read from
    roster: str | None  # a hash of the names and of how often each label occurs; None if rows are only numbered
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
class Marks:
    """What tells the locked rows where their values are not at hand; see `audit.lockbox.marks`."""

    n_rows: int
    n_locked: int
    orders: dict[str, str]  # by a table's hash: a bit for each of its rows, in hexadecimal
    rows: list[str]  # the hashes of the locked rows, if those cannot be guessed


@dataclass(frozen=True)
class Lockbox:
    id: str
    when: str
    portrait: StudyFingerprint
    subjects: list[str]
    # Per locked row: its place in `subjects`, its label, and its values in the portrait's columns, standardised.
    # They are empty unless the file beside the data can be read.
    owners: list[int] = field(default_factory=list, repr=False)
    labels: list[str] = field(default_factory=list, repr=False)
    values: list[list[float]] = field(default_factory=list, repr=False)
    analyses_before: int = 0
    tests: tuple[Opening, ...] = ()
    marks: Marks | None = field(default=None, repr=False)  # format 1 has none, and its values in every copy

    @property
    def file_name(self) -> str:
        return f"lockbox-{self.id}.json"

    @property
    def values_name(self) -> str:
        return f"lockbox-{self.id}.values.json"


def find(folders: Iterable[Path]) -> list[Lockbox]:
    """The lockboxes in `folders`, oldest first."""
    boxes: dict[str, Lockbox] = {}
    for folder in (folders := list(folders)):
        for box in map(load, sorted(folder.glob("lockbox-" + "[0-9a-f]" * 12 + ".json"))):
            known = boxes.get(box.id, box)
            tests = {test.model: test for test in (*box.tests, *known.tests)}.values()
            fuller = known if known.values else box
            boxes[box.id] = replace(fuller, tests=tuple(sorted(tests, key=lambda test: test.when)))
    return sorted((_with_values(box, folders) for box in boxes.values()), key=lambda box: box.when)


def _with_values(box: Lockbox, folders: list[Path]) -> Lockbox:
    """The lock holds without them, so it does not matter here why they cannot be read."""
    home = [Path(box.portrait.source).parent] if box.portrait.source else []
    for folder in () if box.values else (*folders, *home):
        with suppress(OSError, KeyError, TypeError, ValueError):
            fields = json.loads((folder / box.values_name).read_bytes())
            return replace(box, **{name: fields[name] for name in _PRIVATE})
    return box


def save_values(box: Lockbox, folder: Path, sources: Iterable[Path]) -> None:
    """With the permissions of the data's files, if their `folder` allows it."""
    content = json.dumps({"format": FORMAT, **{name: getattr(box, name) for name in _PRIVATE}}).encode()
    with suppress(OSError):
        write_like(folder / box.values_name, content, sources)


def save(box: Lockbox, folders: Iterable[Path]) -> None:
    """Write to each of `folders` that allows it: data often lie where nobody may write."""
    fields = {name: value for name, value in vars(box).items() if name not in _PRIVATE or box.marks is None}
    content = json.dumps({"format": FORMAT, **fields}, default=asdict).encode()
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
        if found > 1 and fields["marks"]:
            fields["marks"] = Marks(**fields["marks"])
        return Lockbox(**fields)
    except InputError:
        raise
    except (OSError, AttributeError, KeyError, TypeError, ValueError) as error:
        raise InputError(
            f"The lockbox {path} cannot be read ({error}), so its subjects could be used by mistake. Replace it with "
            "its copy from beside the data or from the output folder."
        ) from None
