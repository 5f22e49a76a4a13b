"""BIDS: a root folder as a manifest, and the files that describe a recording."""

import re
from pathlib import Path

import pandas as pd

from unfool.data.mne_objects import SORTS
from unfool.data.notes import RowsLeftOut
from unfool.data.table import Table
from unfool.errors import InputError, count, listing
from unfool.io import foreign, names
from unfool.io.open_table import read_table
from unfool.io.options import Options
from unfool.io.source import Source

ROOT_FILES = ("dataset_description.json", "participants.tsv")
_KINDS = {"eeg": "eeg", "ieeg": "eeg", "emg": "emg", "physio": "multimodal"}  # by the files' suffix
_COLUMNS = {"sub": "subject", "ses": "session"}
_ENDINGS, _UNREAD = (".edf", ".bdf", ".vhdr", ".set", ".fif", ".gdf", ".tsv.gz"), (".nwb", ".mefd")


def is_root(folder: Path) -> bool:
    return (folder / "dataset_description.json").is_file() and any(folder.glob("sub-*"))


def read_root(root: Path, options: Options) -> Source:
    """A line for each recording, with its entities and its participant's columns."""
    folder, paths = _recordings(root, options.prepared_kind)
    lines = [
        {"file": path.relative_to(root).as_posix()}
        | {_COLUMNS.get(key, key): one for key, one in _entities(path).items()}
        for path in paths
    ]
    table = pd.DataFrame(lines).assign(subject=lambda table: "sub-" + table["subject"])
    if (listed := root / "participants.tsv").is_file():
        people = read_table(listed, options.encoding).replace("n/a", "")
        if "participant_id" not in people or people["participant_id"].duplicated().any():
            raise InputError(f"{listed} must name each participant once, in a column 'participant_id'. Correct it.")
        table = table.join(
            people.set_index("participant_id").drop(columns=table.columns, errors="ignore"), on="subject"
        )
    table, notes = table.fillna(""), [f"Read as BIDS: {count(len(paths), f'{folder} recording')}."]
    wanted = None if options.label is None else _COLUMNS.get(str(options.label), str(options.label))
    label = wanted and names.find(list(table), wanted)
    if label and (unknown := table[label] == "").any():
        notes.append(RowsLeftOut(f"Left out {count(int(unknown.sum()), 'recording')} without a {label!r}."))
        table = table[~unknown]
    if wanted and not label and wanted not in (columns := _event_columns(paths)):
        raise InputError(
            f"{root} has no entity or column {wanted!r}. Give --label one of "
            f"{listing([*table.columns[2:], *columns], 30)}."
        )
    manifest = Table.of(root, list(table), [table[name].tolist() for name in table], notes=notes)
    return Source(
        manifest, label=label or None, kind=_KINDS[folder], lists_files=True, event_label=None if label else wanted
    )


def sidecar(path: Path, ending: str) -> Path | None:
    """The nearest file with this ending whose entities are all the recording's, as BIDS has files inherit."""
    if not path.name.startswith("sub-"):
        return None
    own = _entities(path).items()
    for folder in path.resolve().parents[:4]:
        if fitting := [
            one
            for one in folder.glob(f"*{ending}")
            if _entities(one).items() <= own and one.name.rpartition("_")[2] == ending
        ]:
            return max(fitting, key=lambda one: len(one.name))
        if is_root(folder):
            break
    return None


def channel_sorts(path: Path) -> tuple[dict[str, str], set[str]]:
    """What channels.tsv says, if there is one: each channel's sort, and those that are marked bad."""
    if (listed := sidecar(path, "channels.tsv")) is None:
        return {}, set()
    table = read_table(listed)
    if not {"name", "type"} <= set(table):
        raise InputError(f"{listed} needs the columns 'name' and 'type'. Correct it.")
    sorts = {name: SORTS.get(sort.casefold(), "other") for name, sort in zip(table["name"], table["type"], strict=True)}
    return sorts, set(table["name"][table["status"] == "bad"]) if "status" in table else set()


def _recordings(root: Path, kind: str | None) -> tuple[str, list[Path]]:
    """Those of the first sort that the folder has, beginning with the kind that is asked for."""
    wanted = "multimodal" if kind in ("ecg", "ppg") else kind
    for sort in sorted(_KINDS, key=lambda sort: _KINDS[sort] != wanted):
        folder = "*" if sort == "physio" else sort
        paths = sorted(path for level in ("", "ses-*/") for path in root.glob(f"sub-*/{level}{folder}/sub-*_{sort}.*"))
        for path in paths:
            if path.suffix.lower() in _UNREAD:
                foreign.refuse(path)
        # A file that is split is read from its first part.
        if paths := [
            p for p in paths if p.name.lower().endswith(_ENDINGS) and _entities(p).get("split", "1").lstrip("0") == "1"
        ]:
            return sort, paths
    raise InputError(
        f"{root} is a BIDS folder without recordings under sub-*/eeg, ieeg or emg, or _physio.tsv.gz files. Check "
        "the path, or name the files with --pattern."
    )


def _entities(path: Path) -> dict[str, str]:
    return dict(re.findall(r"(?:^|_)([a-z]+)-([^_.]+)", path.name))


def _event_columns(paths: list[Path]) -> list[str]:
    first = next(filter(None, (sidecar(path, "events.tsv") for path in paths)), None)
    return [name for name in read_table(first) if name not in ("onset", "duration")] if first else []
