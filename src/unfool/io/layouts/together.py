"""Putting recordings side by side, which needs them to agree in kind, rate, channels and units."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from unfool.data import beats, units
from unfool.data.arrays import stack
from unfool.data.dataset import Measurements
from unfool.data.notes import ValuesLeftOut
from unfool.data.spelling import plain_spelling
from unfool.errors import InputError, count, listing
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.spectra import on_one_axis
from unfool.signal.filters import same_rate

# A mouse's intervals fall below this only in exertion, so a whole study of lower numbers is people's pulses.
_LEAST_INTERVAL_MS = 80
_HOLDS = {"rr": "beat intervals", "signal": "a signal", "spectra": "a spectrum"}


def together(
    owners: Sequence[Recording],
    pieces: Sequence[np.ndarray],
    options: Options,
    notes: list[str],
    spans: Sequence[tuple[float, float]] = (),
) -> Measurements:
    """One row per piece; `owners` has the recording that each is from. What was guessed is added to `notes`.

    `spans` has the times in s that the pieces were cut at, unless they are whole.
    """
    recordings = list(dict.fromkeys(owners))
    first = recordings[0]
    kind = {"peaks": "rr", None: first.kind}.get(options.kind, options.kind)
    if odd := next((one for one in recordings if one.kind != kind), None):
        raise InputError(
            f"{odd.path} holds {_HOLDS[odd.kind]}, where {_HOLDS.get(str(kind), 'a table')} was expected. Check "
            "--kind, and keep to one kind of recording."
        )
    if options.kind is None:
        notes.append(f"Each recording holds {_HOLDS[first.kind]} (--kind {kind}).")
    notes += shared_notes(recordings)
    if kind == "rr":
        _require_beats(first, pieces)
        # The rate is kept only for peaks: it is how a model knows what it was trained on.
        rate = options.rate if options.kind == "peaks" else None
        coded = [
            one.coded_between(*span) for one, span in zip(owners, spans or [(0, np.inf)] * len(owners), strict=True)
        ]
        return Measurements(stack(pieces), kind="rr", rate=rate, coded_normal=coded)
    if kind == "spectra":
        return on_one_axis(owners, pieces, options, notes)
    orders = {one: _order(first, one) for one in recordings}
    pieces = [piece if orders[one] is None else piece[orders[one]] for one, piece in zip(owners, pieces, strict=True)]
    wanted, factors = _one_unit(orders, notes)
    pieces = [piece * factors[one] if one in factors else piece for one, piece in zip(owners, pieces, strict=True)]
    if off := _at_another_rate(recordings, options, notes):
        pieces = [piece * np.nan if one in off else piece for one, piece in zip(owners, pieces, strict=True)]
        recordings = [one for one in recordings if one not in off]
    rate = _rate(recordings, options, notes) if kind == "signal" else None
    rows = Measurements(stack(pieces), kind=str(kind), rate=rate, columns=first.channels)
    return rows.changed(unit=units.written(rows.columns, wanted))


def shared_notes(recordings: Sequence[Recording]) -> list[str]:
    """Each note once, with the number of recordings that it is about."""
    counts = list(Counter(note for one in recordings for note in one.notes).items())[:20]
    if len(recordings) == 1:
        return [note for note, _ in counts]
    counted = {note: f"{note[:-1]} ({n:,} of {len(recordings):,} recordings)." for note, n in counts}
    return [ValuesLeftOut(text) if isinstance(note, ValuesLeftOut) else text for note, text in counted.items()]


def _require_beats(first: Recording, pieces: Sequence[np.ndarray]) -> None:
    possible = ((piece[beats.within_limits(piece, beats.scale(piece))], len(piece)) for piece in pieces)
    if not any(10 * len(rr_ms) > n and np.median(rr_ms) >= _LEAST_INTERVAL_MS for rr_ms, n in possible):
        raise InputError(
            f"The numbers in {first.path} are not beat intervals in ms or seconds: hardly any lie between "
            f"{beats.SHORTEST_MS:.0f} and {beats.LONGEST_MS:.0f} ms, nor are they like an animal's. Check --kind and "
            "--channels."
        )


def _order(first: Recording, other: Recording) -> list[int] | None:
    """Where `other` has each of `first`'s channels; None if in the same places."""
    if other.channels == first.channels and len(other.values) == len(first.values):
        return None
    return _channel_order(first, other)


def _one_unit(
    orders: dict[Recording, list[int] | None], notes: list[str]
) -> tuple[list[str], dict[Recording, np.ndarray]]:
    """Each channel's unit as it is first declared, and (channel, 1) factors for the recordings that have others."""
    declared = {
        one: [one.units[j] for j in order or range(len(one.units))] for one, order in orders.items() if one.units
    }
    wanted = [next(filter(None, own), "") for own in zip(*declared.values(), strict=True)]
    names = next(iter(orders)).channels or [f"channel{j + 1}" for j in range(len(wanted))]
    found = {one: units.factors(own, wanted, names, one.path) for one, own in declared.items() if own != wanted}
    if factors := {one: own[:, None] for one, own in found.items() if (own != 1).any()}:
        notes.append(f"Converted {count(len(factors), 'recording')} to {listing(filter(None, dict.fromkeys(wanted)))}.")
    return wanted, factors


def _channel_order(first: Recording, other: Recording) -> list[int]:
    ours, theirs = ([plain_spelling(name) for name in one.channels] for one in (first, other))
    if len(other.values) != len(first.values) or sorted(ours) != sorted(theirs):
        has = [listing(one.channels, 20) or count(len(one.values), "unnamed channel") for one in (other, first)]
        raise InputError(
            f"The channels differ: {other.path} has {has[0]}, and {first.path} has {has[1]}. Choose those that all "
            "recordings have with --channels, or give them the same header."
        )
    return [theirs.index(name) for name in ours] or list(range(len(first.values)))


def _at_another_rate(recordings: Sequence[Recording], options: Options, notes: list[str]) -> set[Recording]:
    """Among recordings to predict, those that should not hold up the rest."""
    if options.labelled or not options.rate:
        return set()
    off = [one for one in recordings if one.rate and one.values.shape[1] >= 10 and not _close(one.rate, options.rate)]
    if len(off) in (0, len(recordings)):
        return set()
    named = listing(one.path.name for one in off)
    notes.append(f"Taken as unusable, not being sampled at {options.rate:g} Hz: {named}. Resample them.")
    return set(off)


def _rate(recordings: Sequence[Recording], options: Options, notes: list[str]) -> float | None:
    # A rate cannot be told from a few samples, so the longest recording sets it.
    timed = sorted((one for one in recordings if one.rate or one.step), key=lambda one: -one.values.shape[1])
    timed = [one for one in timed if one.values.shape[1] >= 10] or timed[:1]
    rated, stepped = [one for one in timed if one.rate], [one for one in timed if one.step]
    rate = options.rate or (rated[0].rate if rated else None)
    for one in rated:
        if not _close(one.rate, rate):
            against = f"{rate:g} Hz is expected" if options.rate else f"{rated[0].path} at {rate:g} Hz"
            raise InputError(
                f"The sampling rates differ: {one.path} is sampled at {one.rate:g} Hz, and {against}. Bring them to "
                "one rate with --resample HZ" + (", or correct --rate." if options.rate else ".")
            )
    for one in stepped:
        if not _close(one.step, stepped[0].step):
            raise InputError(
                f"The sampling rates differ: time steps by {one.step:g} in {one.path}, and by {stepped[0].step:g} in "
                f"{stepped[0].path}. Resample the recordings to one rate."
            )
    if rate and not options.rate:
        if unknown := next((one for one in recordings if not one.rate and one.values.shape[1] >= 10), None):
            raise InputError(
                f"{rated[0].path} is sampled at {rate:g} Hz, and {unknown.path} does not give its rate. If it is "
                f"the same, say so with --rate {rate:g}."
            )
        notes.append(f"The sampling rate, {rate:g} Hz, was taken from the recordings.")
    return rate


def _close(a: float | None, b: float | None) -> bool:
    return a is not None and b is not None and same_rate(a, b)
