"""What only all the files of a study can say about their channels."""

import re
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from unfool.data.table import Table
from unfool.errors import InputError, listing
from unfool.io import names
from unfool.io.channels import BY_VALUES, IGNORED, LeftOut, by_majority, reasons_in
from unfool.io.open_recording import open_recordings
from unfool.io.options import Options
from unfool.io.recording import Recording


def require_ignored(manifest: Table, recordings: Sequence[Recording], options: Options) -> None:
    """Each name after --ignore must be a column of the manifest, or of some file."""
    wanted = names.as_list(options.ignore, manifest.names)
    if not (wanted := [name for name in wanted if not (names.look_up(manifest.names, name) or manifest.called(name))]):
        return
    found = {name for one in recordings for name, why in reasons_in(one.notes).items() if why == IGNORED}
    known = [*found, *(re.sub(r" \([0-9]+\)$", "", name) for name in found)]
    if absent := [name for name in wanted if not (names.find(known, name) or (name.isdecimal() and found))]:
        has = f" and {recordings[0].path} has {listing(own, 30)}" if (own := recordings[0].channels) else ""
        raise InputError(
            f"--ignore names {listing(absent)}, which is no column of {manifest.path} and no channel of its files. "
            f"The manifest has {listing(manifest.names, 30)}{has}. Correct the name."
        )


def agreed_channels(recordings: Sequence[Recording], options: Options, notes: list[str]) -> tuple[str, ...]:
    """The channels to read all files with again, if their values told different things. Else none."""
    roles = [{name: why for name, why in reasons_in(one.notes).items() if why != IGNORED} for one in recordings]
    if options.channels or options.columns or not any(roles):
        return ()
    first, its_roles = next(pair for pair in zip(recordings, roles, strict=True) if pair[1])
    columns = [*first.channels, *its_roles]
    if all(re.fullmatch(r"column [0-9]+", name) for name in columns):
        columns.sort(key=lambda name: int(name.split()[1]))
    present = [one.channels or (columns if len(one.values) == len(columns) else ()) for one in recordings]
    if any({*own, *others} != {*columns} for own, others in zip(present, roles, strict=True)):
        return ()
    disputed = {name for others in roles for name in others}
    parts = [
        (others, *_samples(one, own, disputed, options))
        for one, own, others in zip(recordings, present, roles, strict=True)
    ]
    needed = [channel.name for channel in options.preparation.channels] if options.preparation else []
    agreed = {name: role for name, role in by_majority(parts).items() if not names.find(needed, name)}
    if all(others.keys() == agreed.keys() for others in roles):
        return ()
    notes += [LeftOut.of(BY_VALUES, agreed)] * bool(agreed)
    return tuple(name for name in max([*present, columns], key=len) if name not in agreed)


def _samples(
    recording: Recording, channels: Sequence[str], disputed: set[str], options: Options
) -> tuple[Sequence[str], np.ndarray]:
    """Names and values that cover the disputed channels which this file kept."""
    if recording.has_samples or not (kept := [name for name in channels if name in disputed]):
        return channels, recording.values
    [again] = open_recordings([recording.path], replace(options, samples=True, channels=kept))
    return kept, again.values
