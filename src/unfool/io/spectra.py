"""Bringing spectra onto one axis, their commonest or a model's, and cutting it to the ranges asked for."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import combinations, compress
from typing import TypeVar

import numpy as np

from unfool.data import units
from unfool.data.dataset import Measurements
from unfool.data.notes import HowPrepared
from unfool.data.spelling import plain_spelling
from unfool.errors import InputError, count, listing
from unfool.io import axes
from unfool.io.options import Options
from unfool.io.recording import Recording
from unfool.io.text.cells import axis_value

M = TypeVar("M", bound=Measurements)

AXIS = "spectral_axis"  # in `meta`, if the spectra differ in it; each value begins with the lowest wavelength
_LEAST_SHARED = 0.9  # of the commonest axis
_MOST_STEPS_BEYOND, _MOST_SHARE_BEYOND = 2, 0.005  # whichever reaches farther
_SAME_UNIT = "Check that both are in one unit, and export them over the same range at about the same resolution"


@dataclass(frozen=True, eq=False)
class _Axis:
    first: Recording  # that has it
    rows: list[int] = field(default_factory=list)

    @cached_property
    def values(self) -> np.ndarray:
        return np.array(self.first.channels, dtype=float)

    @property
    def described(self) -> str:
        has = axes.extent(self.values) if self.first.channels else count(len(self.first.values), "point")
        return f"{has} in {self.first.path}"


def on_one_axis(
    owners: Sequence[Recording], spectra: Sequence[np.ndarray], options: Options, notes: list[str]
) -> Measurements:
    """A row for each spectrum. Unless `options.columns` gives the axis, none is extrapolated."""
    spectra, unit = _in_one_unit(owners, spectra, notes)
    distinct: dict[object, _Axis] = {}
    for row, owner in enumerate(owners):
        distinct.setdefault(owner.channels or len(owner.values), _Axis(owner)).rows.append(row)
    found = list(distinct.values())
    wanted = axes.wavelengths(options.columns) if len(options.columns) > 1 else None
    if len(found) == 1 and (wanted is None or not owners[0].channels):
        return Measurements(np.array(spectra), kind="spectra", columns=owners[0].channels, unit=unit)
    if bare := next((one for one in found if not one.first.channels), None):
        other = found[bare is found[0]]
        raise _differing(bare.described, other.described, "Export each spectrum with its wavelengths")
    # Among equals the coarsest, so that no detail is made up, and not the first, so that order does not matter.
    usual = max(found, key=lambda one: (len(one.rows), -len(one.values), -one.values.min(), -one.values[0]))
    columns = options.columns if wanted is not None else _shared(found, usual, options, notes)
    target = np.array(columns, dtype=float) if wanted is None else wanted
    X, levels, n_moved = np.empty((len(owners), len(target))), np.empty(len(owners), dtype=object), 0
    for one in found:
        own = np.array([spectra[row] for row in one.rows])
        X[one.rows], moved = _onto(own, one.values, target, str(one.first.path))
        alike = len(one.values) == len(usual.values) and not moved and _covers(one.values, usual.values).all()
        axis = (usual if alike else one).values
        levels[one.rows] = f"{axis.min():.7g} to {axis.max():.7g} ({len(axis)} points{', interpolated' * moved})"
        n_moved += moved * len(own)
    if n_moved:
        notes.append(_note(n_moved, target, max(axes.beyond(one.values, target).max() for one in found)))
    differ = wanted is None and len(set(levels)) > 1
    return Measurements(X, kind="spectra", columns=columns, meta={AXIS: levels} if differ else None, unit=unit)


def other_axis(present: Sequence[object], wanted: Sequence[str]) -> list[str]:
    """Those of the `present` columns that make an axis, if one is `wanted` and they lack some of it."""
    names = [*map(str, present)]
    if set(wanted) <= set(names) or not _is_axis(wanted):
        return []
    along = [name for name in names if axis_value(name) is not None]
    return along if _is_axis(along) else []


def like(data: M, columns: Sequence[str], source: str = "the new data") -> M:
    """On the axis of earlier data, if these have another."""
    if not (along := other_axis(data.columns, columns)):
        return data
    axis, target = (np.array([axis_value(name) for name in names]) for names in (along, columns))
    X, moved = _onto(data.select(along).X, axis, target, source)
    notes = [_note(len(X), target, axes.beyond(axis, target).max())] * moved
    return data.changed(X=X, columns=tuple(columns), notes=(*data.notes, *notes))


def in_ranges(data: M, ranges: Sequence[axes.Range], source: str) -> M:
    axis = np.array([axis_value(name) for name in data.columns], dtype=float)
    if np.isnan(axis).any():
        raise InputError(
            f"--range needs wavelengths, and the columns of {source} are {listing(data.columns, 3)}. Give the spectra "
            "their axis, or choose columns with --channels."
        )
    kept = axes.within(axis, ranges, f"In {source}, --range")
    used = [(axis[inside].min(), axis[inside].max()) for inside in (axes.within(axis, [one], "") for one in ranges)]
    note = HowPrepared(f"Of each spectrum, the {count(int(kept.sum()), 'point')} from {axes.written(used)} were used.")
    return data.select(list(compress(data.columns, kept))).changed(notes=(*data.notes, note))


def require_within(columns: Sequence[str], ranges: Sequence[axes.Range]) -> None:
    axis = axes.wavelengths(columns)
    if axis is None or not axes.within(axis, ranges, "--range").all():
        raise InputError("--range leaves out points of the training data. Drop it: the model knows its own range.")


def header_unit(names: Iterable[str]) -> str:
    """From headers such as `1100 nm`."""
    name = next(iter(names), "")
    return " over nanometers" if name.endswith("nm") else " over 1/cm" * name.endswith(("cm-1", "1/cm"))


def require_unit(unit: str, source: object, expected: str, other: object) -> None:
    """Each is "VALUES over AXIS", and says nothing of a side that is empty."""
    for sides in zip(unit.split(" over "), expected.split(" over "), strict=False):
        if all(spelled := [*map(plain_spelling, sides)]) and spelled[0] != spelled[1]:
            raise InputError(f"{source} is in {sides[0]!r} where {other} is in {sides[1]!r}. Convert to one unit.")


def _in_one_unit(
    owners: Sequence[Recording], spectra: Sequence[np.ndarray], notes: list[str]
) -> tuple[Sequence[np.ndarray], str]:
    """Absorbance and transmittance become the commoner of the two. The unit is the one that says most, if all agree."""
    declared = ["".join(one.units) for one in owners]
    counts = Counter(unit.partition(" over ")[0] for unit in declared)
    usual = min(filter(None, counts), key=lambda unit: (-counts[unit], unit), default="")
    spectra, found = zip(*map(units.spectra_in, spectra, declared, [usual] * len(owners)), strict=True)
    if n_converted := sum(map(str.__ne__, declared, found)):
        notes.append(HowPrepared(f"Converted {count(n_converted, 'spectrum', 'spectra')} to {usual.lower()}."))
    paths = {unit: one.path for unit, one in zip(reversed(found), reversed(owners), strict=True)}
    for (expected, other), (unit, source) in combinations(reversed(paths.items()), 2):
        require_unit(unit, source, expected, other)
    return spectra, max(paths, key=len)


def _shared(found: Sequence[_Axis], usual: _Axis, options: Options, notes: list[str]) -> tuple[str, ...]:
    """The points of the `usual` axis that are asked for, and that every axis covers."""
    target = usual.values
    asked = axes.within(target, options.range or [(-np.inf, np.inf)], f"In {usual.first.path}, --range")
    kept = asked.copy()
    for one in found:
        kept &= _covers(one.values, target)
        is_dense = kept.sum() > 1 and axes.is_dense(one.values, target[kept])
        if not is_dense or kept.sum() < _LEAST_SHARED * asked.sum():
            low, high = max(own.values.min() for own in found), min(own.values.max() for own in found)
            part = f". If they are in one unit, --range {low:.7g}:{high:.7g} uses what all share"
            raise _differing(one.described, usual.described, _SAME_UNIT + (part if is_dense and low < high else ""))
    if n_cut := int(np.sum(asked & ~kept)):
        notes.append(HowPrepared(f"Left out {count(n_cut, 'point')} at the ends, which not all spectra reach."))
    return tuple(compress(usual.first.channels, kept))


def _covers(axis: np.ndarray, target: np.ndarray) -> np.ndarray:
    return (axes.beyond(axis, target) <= axes.SLACK) | (axes.same_points(axis, target) is not None)


def _onto(X: np.ndarray, axis: np.ndarray, target: np.ndarray, source: str) -> tuple[np.ndarray, bool]:
    """The values at `target`, and whether they had to be interpolated."""
    if (points := axes.same_points(axis, target)) is not None:
        return np.ascontiguousarray(X[:, points]), False
    reach = max(_MOST_STEPS_BEYOND, _MOST_SHARE_BEYOND * len(target)) + axes.SLACK
    if axes.beyond(axis, target).max() > reach or not axes.is_dense(axis, target):
        remedy = f"{_SAME_UNIT}; or train again on what both share, with --range"
        raise _differing(f"{axes.extent(axis)} in {source}", f"{axes.extent(target)} in the training data", remedy)
    return axes.interpolated(X, axis, target), True


def _is_axis(names: Sequence[str]) -> bool:
    """Not so the 0, 1, 2 or 1, 2, 3 of columns that were merely numbered."""
    axis = axes.wavelengths(names)
    return axis is not None and len(axis) > 3 and not (axis[0] in (0, 1) and (np.diff(axis) == 1).all())


def _note(n_spectra: int, target: np.ndarray, steps_beyond: float) -> str:
    ends = f" An end was continued in a straight line for up to {steps_beyond:.2g} steps." * int(
        steps_beyond > axes.SLACK
    )
    return HowPrepared(
        f"{count(n_spectra, 'spectrum', 'spectra')} on another axis got {axes.extent(target)} by cubic "
        f"interpolation.{ends}"
    )


def _differing(one: str, other: str, remedy: str) -> InputError:
    return InputError(f"The wavelengths differ too much: there are {one}, and {other}. {remedy}.")
