"""Whether a model that came from a file fits together. Anyone can recompute a checksum, so that proves nothing.

Every field must be of its declared type. What compiled code trusts, and what sizes an allocation, must keep to `RULES`.
The rest is NumPy's arithmetic, which checks itself, so each member is tried on a made-up row.
"""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import is_dataclass
from functools import cache
from math import inf
from pathlib import Path
from types import UnionType
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from unfool.data.kinds import SERIES_KINDS, SIGNAL_KINDS, VECTOR_KINDS
from unfool.errors import InputError
from unfool.stored import STORED

_LONGEST = 2**25  # samples that a kernel or a filter may span
_PLAIN: dict[Any, Any] = {float: int | float, bool: int}


class _Unsound(Exception):
    """Its text names the part."""


def require_sound(model: Any, path: Path) -> None:
    try:
        records = list(_records(model))
        for name, record in reversed(records):  # Parts come before what holds them.
            for field, hint in _hints(name).items():
                _require(_is(getattr(record, field), hint), f"the {field} of its {name}")
            _require(name not in RULES or RULES[name](record), f"its {name}")
        with np.errstate(all="ignore"):
            _try_out(model, [record for name, record in records if name == "member"])
    except Exception as error:
        cause = f"{error} cannot be right" if isinstance(error, _Unsound) else "its parts do not fit together"
        raise InputError(
            f"{path} is damaged, or was changed after it was saved: {cause}. Use the original, or fit it again."
        ) from error


def _require(holds: Any, part: str) -> None:
    if not holds:
        raise _Unsound(part)


def _records(value: Any) -> Iterator[tuple[str, Any]]:
    """Every stored record within `value`, with its type's name."""
    if isinstance(value, tuple | dict):
        for item in value.values() if isinstance(value, dict) else value:
            yield from _records(item)
    elif name := _name(value):
        yield name, value
        yield from _records(tuple(getattr(value, field) for field in STORED[name].attributes.values()))


def _name(value: Any) -> str:
    """Under which it is stored, if it is a record."""
    return next((name for name, known in STORED.items() if known.cls is type(value)), "") if is_dataclass(value) else ""


@cache
def _hints(name: str) -> dict[str, Any]:
    hints = get_type_hints(STORED[name].cls)
    return {field: hints[field] for field in STORED[name].attributes.values()}


def _is(value: Any, hint: Any) -> bool:
    origin, parts = get_origin(hint), get_args(hint)
    if origin in (Union, UnionType):
        return any(_is(value, part) for part in parts)
    if origin is dict:
        return isinstance(value, dict) and all(_is(item, tuple[parts]) for item in value.items())  # type: ignore[valid-type]
    if origin in (tuple, Sequence):
        if not isinstance(value, tuple):
            return False
        parts = parts[:1] * len(value) if origin is Sequence or parts[-1] is ... else parts
        return len(parts) == len(value) and all(map(_is, value, parts))
    if getattr(hint, "_is_protocol", False):
        methods = [name for name in vars(hint) if name == "__call__" or name[0] != "_"]
        return all(hasattr(value, name) for name in methods)
    if isinstance(value, int) and abs(value) >= 2**63:  # NumPy would hold it as an object.
        return False
    return hint is Any or isinstance(value, _PLAIN.get(hint, origin or hint))


def _try_out(model: Any, members: list[Any]) -> None:
    n_outputs = len(getattr(model, "classes_", [0]))
    for member in members:
        parts = dict(_records(member))
        if "adapter" in parts:  # An outside estimator is trusted, and may refuse a row that is made up.
            continue
        _require((member.fill is None) == (_name(member.features) == "series"), "a member's features")
        if member.fill is not None:
            row = member.fill
        elif model.kind in VECTOR_KINDS:
            row = np.sin(np.arange(len(model.columns)))[None]
        else:
            shape = len(model.columns) if model.kind in SIGNAL_KINDS else 1, getattr(parts.get("xdawn"), "length", 32)
            row = np.sin(np.arange(np.prod(shape)) ** 2).reshape(shape)
        with suppress(InputError):  # Real rows will get that message too, or none.
            for n in (1, 3):  # A wrong shape may broadcast against one of them.
                _require(_floats(member.outputs(np.stack([row] * n)), n, n_outputs), "a member's output")
    if hasattr(model, "accepts"):
        _require(len(model.rule.models) == n_outputs, "its number of classes")
        row = model.rule.models[0].subspace.mean[None]
        _require(model.rule.judge(row).shape == (3, 1, n_outputs), "a class model")
        if model.kind in VECTOR_KINDS:
            with suppress(InputError):
                model.accepts(np.sin(np.arange(len(model.columns)))[None] + 2)
    else:
        _require(model.members and all((model.personal or {}).values()), "its number of members")


def _array(array: Any, kinds: str, *shape: int | None) -> bool:
    """Not empty, of one of NumPy's `kinds`, and such as a kernel takes. None is any length."""
    sizes = [size if wanted is None else wanted for size, wanted in zip(array.shape, shape, strict=False)]
    usual = array.dtype.isnative and array.dtype.char not in "eg"
    return (
        usual and array.dtype.kind in kinds and array.ndim == len(shape) and 0 not in sizes and [*array.shape] == sizes
    )


def _floats(array: Any, *shape: int | None) -> bool:
    return _array(array, "f", *shape) and np.isfinite(array).all()


def _indices(array: Any, end: int, *shape: int | None) -> bool:
    return _array(array, "i", *shape) and array.min() >= 0 and array.max() < end


def _forest(forest: Any) -> bool:
    feature, child, n = forest.feature, forest.child, len(forest.child)
    split = feature >= 0
    return (
        _array(feature, "i", n)
        and _array(forest.threshold, "f", n)
        and _floats(forest.shares, None, len(forest.present))
        and 0 < forest.n_trees <= n
        and _indices(child, max(n, len(forest.shares)), n)
        and (child[~split] < len(forest.shares)).all()
        # Children come after their parents, so no path goes round in a circle.
        and ((np.flatnonzero(split) < child[split]) & (child[split] < n - 1)).all()
    )


def _neighbours(rule: Any, *per_reference: np.ndarray) -> bool:
    references = rule.references
    rows = references if references.dtype == object else references[:1]
    return (
        _name(rule.metric) in ("minkowski", "dtw", "erp", "tquest")
        and all(_floats(row, *[None] * row.ndim) for row in rows)
        and all(_floats(values, len(references)) for values in per_reference)
        and 0 < rule.k <= len(references)
    )


def _minirocket(filters: Any) -> bool:
    return (
        _indices(filters.dilations, _LONGEST // 8, None)
        and _indices(filters.n_biases, len(filters.biases), None)
        and _array(filters.channels, "b", None, None, None)
        and all(_array(values, "f", filters.channels.shape[2]) for values in (filters.centre, filters.spread))
        and _array(filters.biases, "f", None)
    )


def _hydra(hydra: Any) -> bool:
    return hydra.span <= _LONGEST and hydra.groups <= 2**12


def _preparation(prepared: Any) -> bool:
    rate, names = prepared.rate, [channel.name for channel in prepared.channels]
    edges = [hz for one in prepared.filters for hz in one.band if hz not in (0, inf)]
    return (
        prepared.kind in SIGNAL_KINDS
        and _rate(rate)
        and (prepared.raw_rate is None or rate / 17 < prepared.raw_rate < 2000 * rate)  # as far as resampling goes
        and 0 < len(names) == len(prepared.filters)
        and set(prepared.reference) <= set(names)
        and all(0 < channel.rate <= rate for channel in prepared.channels)
        and all(one.band[0] < one.band[1] for one in prepared.filters)
        and all(4 * rate / _LONGEST < hz < rate / 2 for hz in edges)
        and all(1.5 < hz < rate / 2 - 1.5 for one in prepared.filters for hz in one.notches)
        and (prepared.epoch is None or prepared.kind not in ("ecg", "ppg") or prepared.kind in prepared.sorts)
        and (prepared.epoch is None or -1e6 < prepared.epoch[0] < prepared.epoch[1] < 1e6)
    )


def _rate(hz: float | None) -> bool:
    return hz is None or 1e-12 < hz < 1e12


def _domain(domain: Any, kind: str, n: int) -> bool:
    n_columns, n_measures = {"table": (n, n), "spectra": (n, n + 1), "rr": (1, 1)}.get(kind, (n, 2 * n))
    bounds = all(_array(ends, "f", 2, n_measures) for ends in (domain.far, domain.usual, domain.middle))
    return bounds and all(_array(shares, "f", n_columns) for shares in (domain.live, domain.gaps))


def _model(model: Any) -> bool:
    n_classes = len(classes := getattr(model, "classes_", np.zeros(1)))
    class_shares = [getattr(model, name, None) for name in ("priors", "prevalence")]
    return (
        model.kind in (*VECTOR_KINDS, *SERIES_KINDS)
        and model.level in (None, "row", "recording", "subject")
        and _rate(model.rate)
        and _rate(model.window)
        and classes.shape == (n_classes,)
        and len({*filter(np.isscalar, classes)}) == n_classes
        and (model.preparation is None or set(model.columns) <= set(model.preparation.columns))
        and all(shares is None or _floats(shares, n_classes) for shares in class_shares)
        and (model.columns or model.kind == "rr")
        and (len(model.given_columns) <= len(model.columns) or set(model.columns) <= set(model.given_columns))
        and (model.domain is None or _domain(model.domain, model.kind, len(model.columns)))
        and "row" in getattr(model, "margins", ["row"])
    )


# A test fails until a stored type that holds whole numbers is named here, or there as harmless.
RULES: dict[str, Callable[[Any], Any]] = {
    "model": _model,
    "number-model": _model,
    "membership": _model,
    "member": lambda member: 0 <= member.weight < inf and (member.fill is None or _floats(member.fill, None)),
    "preparation": _preparation,
    "joined": lambda joined: joined.parts,
    "forest": _forest,
    "naive-bayes": lambda path: _floats(path.knots, *path.kept.shape, None) and path.knots.size > 0,
    "neighbours": lambda rule: (
        _neighbours(rule, rule.votes)
        and rule.n_classes < 2**20
        and _indices(rule.labels, rule.n_classes, len(rule.votes))
    ),
    "neighbour-means": lambda rule: _neighbours(rule, rule.values, rule.weights),
    "minirocket": _minirocket,
    "contests": _hydra,
    "convolutions": _hydra,
    "xdawn": lambda waves: 0 < waves.n_samples <= waves.length <= _LONGEST // 8,
    "spectrogram": lambda spectrogram: spectrogram.bins <= 2**20,
}
