"""Which of a recording's columns or signals are channels."""

from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache
from pathlib import Path

import numpy as np

from unfool.data.notes import ColumnsLeftOut, ValuesLeftOut
from unfool.errors import InputError, listing
from unfool.io import bookkeeping, names
from unfool.io.options import Options

IGNORED = "ignored"
BY_VALUES = "By their values these are clocks, counters or triggers, not channels, unless --channels names them"
Samples = Callable[[str], np.ndarray | None]


class LeftOut(ColumnsLeftOut):
    """A note that also has the `reasons` by name, so that a study can compare its files."""

    reasons: Mapping[str, str]

    @classmethod
    def of(cls, text: str, reasons: Mapping[str, str]) -> "LeftOut":
        note = cls(f"{text}: {listing(reasons)}.")
        note.reasons = reasons
        return note

    @classmethod
    def as_asked(cls, ignored: Sequence[str]) -> list["LeftOut"]:
        return [cls.of("Not a channel, as asked", dict.fromkeys(ignored, IGNORED))] if ignored else []


class LeftOutByValues(LeftOut, ValuesLeftOut):
    """A guess that may be wrong, which the verdict therefore repeats."""


def reasons_in(notes: Sequence[str]) -> dict[str, str]:
    return {name: why for note in notes if isinstance(note, LeftOut) for name, why in note.reasons.items()}


def pick_channels(
    path: Path, present: tuple[str, ...], options: Options, notes: list[str], samples: Samples | None = None
) -> tuple[str, ...]:
    """Those asked for, or those that a model needs, or else all but clocks, counters, triggers and identifiers.

    `samples` gives a channel's values, so that these are known under any name; or None, for a sure measurement.
    It is not called for a name that settles the matter, and must answer alike whether or not `options.samples`.
    """

    def roles(chosen: tuple[str, ...]) -> dict[str, str]:
        found = ((name, samples(name)) for name in chosen if samples and bookkeeping.may_be(name))
        return {name: role for name, x in found if x is not None and (role := bookkeeping.role_of(x))}

    return channels_among(path, present, options, notes, roles)


def channels_among(
    path: Path,
    present: tuple[str, ...],
    options: Options,
    notes: list[str],
    roles: Callable[[tuple[str, ...]], Mapping[str, str]],
) -> tuple[str, ...]:
    """As `pick_channels`, where `roles` tells which of some names are no measurements, and what they are."""
    ignored = (
        [name for one in names.as_list(options.ignore, present) if (name := names.find(present, one))]
        if options.ignore
        else []
    )
    notes += LeftOut.as_asked(ignored)
    if options.channels:
        found: Sequence[str | None] = names.choose_all(path, present, options.channels, "channel")
    else:
        found = [names.find(present, name) for name in options.columns]
    if found and all(found):
        # The events may be in one of the rest.
        if options.epoch and (others := roles(tuple(name for name in present if name not in found))):
            notes.append(LeftOutByValues.of(BY_VALUES, others))
        return tuple(map(str, found))
    chosen, left_out = _by_name(present, (options.label, options.subject, options.recording, options.events, *ignored))
    if not chosen:
        raise InputError(f"{path} has no channel to read ({listing(present) or 'none at all'}). Check --channels.")
    if left_out:
        notes.append(
            ColumnsLeftOut(
                f"These are markers, counters or identifiers, not channels, unless --channels names them: {left_out}."
            )
        )
    # Something was measured, however it looks.
    if 0 < len(others := roles(chosen)) < len(chosen):
        notes.append(LeftOutByValues.of(BY_VALUES, others))
        return tuple(name for name in chosen if name not in others)
    return chosen


def marker_names(
    present: Sequence[str], options: Options, notes: Sequence[str] = (), roles: Mapping[str, str] | None = None
) -> list[str]:
    """The channels that may hold the events, if any are wanted. `notes` are those that `pick_channels` added to."""
    if named := options.events and names.find(present, options.events):
        return [named]
    if not options.epoch:
        return []
    by_name = [name for name in present if names.says(names.MARKER, name)]
    roles = reasons_in(notes) if roles is None else roles
    return by_name + [name for name in present if roles.get(name) == bookkeeping.TRIGGER and name not in by_name]


def by_majority(parts: Sequence[tuple[Mapping[str, str], Sequence[str], np.ndarray]]) -> dict[str, str]:
    """The roles that hold for a study, of each recording's roles, names and (column, sample) values.

    A trigger that never fires and a dead lead are both flat, so a flat column has no say.
    """
    found = {name: role for roles, _, _ in parts for name, role in roles.items()}
    votes = dict.fromkeys(found, 0)
    for roles, present, values in parts:
        for name in found:
            if name in roles:
                votes[name] += 1
            elif name in present and not _is_flat(values[present.index(name)]):
                votes[name] -= 1
    return {name: role for name, role in found.items() if votes[name] > 0}


def _is_flat(x: np.ndarray) -> bool:
    """Or nearly: one step, or nothing but zeros and one other value."""
    x = np.nan_to_num(x)
    return bool(np.count_nonzero(np.diff(x)) <= 1 or (x[0] == 0 and len(np.unique(x)) <= 2))


@lru_cache(maxsize=64)
def _by_name(present: tuple[str, ...], roles: Sequence[object]) -> tuple[tuple[str, ...], str]:
    given = {names.find(present, str(role)) for role in roles if role is not None}
    patterns = (names.MARKER, names.COUNTER, names.IDENTIFIER)
    chosen = tuple(name for name in present if name not in given and not any(names.says(p, name) for p in patterns))
    return chosen, listing(name for name in present if name not in chosen and name not in given)
