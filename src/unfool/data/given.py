"""What a Dataset is given as a data frame or as MNE's objects, as the plain fields that it holds."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from unfool.data import mne_objects
from unfool.data.alignment import aligned, index_of, shared_index
from unfool.data.frames import as_pandas, features_of, with_index_columns
from unfool.data.kinds import VECTOR_KINDS
from unfool.errors import InputError, listing

_ROLES = ("labels", "subjects", "recordings")

Fields = dict[str, Any]


def plain_fields(given: Mapping[str, Any]) -> Fields:
    """`given` has the fields of `Measurements`, and perhaps those of a `Dataset`."""
    fields = dict(given)
    if objects := mne_objects.objects_in(fields["X"]):
        fields |= _of_mne(fields, objects)
    index, roles = index_of(fields["X"]), [role for role in _ROLES if role in fields]
    meta = fields["meta"]
    if index is None and fields["index"] is None:
        described = meta if isinstance(meta, Mapping) else {"meta": meta}
        shared = shared_index({role: fields[role] for role in roles} | dict(described))
        fields["index"] = shared if any(index_of(fields[role]) is not None for role in roles) else None
    elif index is not None:
        fields |= {role: aligned(fields[role], index, role) for role in roles} | {"index": index}
    if isinstance(meta, Mapping):
        meta = {name: _unindexed(aligned(values, index, str(name))) for name, values in meta.items()}
    fields["X"] = X = as_pandas(fields["X"])
    meta = pd.DataFrame(index=range(len(X))) if meta is None else pd.DataFrame(as_pandas(aligned(meta, index, "meta")))
    if len(meta) != len(X):
        raise InputError(f"`meta` has {len(meta)} lines for {len(X)} rows. Give one for each row.")
    if fields["index"] is not None and len(fields["index"]) != len(X):
        fields["index"] = None
    fields["meta"] = meta.reset_index(drop=True)
    for role in roles:
        if isinstance(name := fields[role], str):
            fields[role] = _named(name, role, X, meta)
    return fields | _of_frame(fields, roles) if isinstance(X, pd.DataFrame) and len(X) else fields


def _named(name: str, role: str, X: Any, meta: pd.DataFrame) -> pd.Series:
    frames = [with_index_columns(X), meta] if isinstance(X, pd.DataFrame) else [meta]
    if (holder := next((frame for frame in frames if name in frame), None)) is None:
        known = listing(column for frame in frames for column in frame.columns) or "none"
        raise InputError(f"There is no column {name!r} for the {role}. There are {known}. Give a value for each row.")
    return holder[name]


def _of_frame(fields: Fields, roles: list[str]) -> Fields:
    """The columns that hold the roles, and those that are neither numbers nor categories, join `meta`."""
    frame, kind = fields["X"], fields["kind"] or "table"
    if kind in VECTOR_KINDS and len(fields["columns"]) == frame.shape[1]:
        frame = frame.set_axis(list(fields["columns"]), axis=1)
    is_role = np.zeros(frame.shape[1], dtype=bool)
    for values in (fields[role] for role in roles if np.shape(fields[role]) == (len(frame),)):
        own, cells = getattr(values, "name", None), np.asarray(values, dtype=object).astype(str)
        for j, (name, dtype) in enumerate(frame.dtypes.items()):
            is_text, is_called = dtype.kind not in "biuf", isinstance(own, str) and name == own
            if is_text and is_called:  # Even if the values were recoded.
                is_role[j] = True
            elif is_text or is_called:
                is_role[j] |= np.array_equal(frame.iloc[:, j].to_numpy(dtype=object).astype(str), cells)
    features, aside, notes = features_of(frame.loc[:, ~is_role] if is_role.any() else frame, kind)
    described = pd.concat(
        [one.reset_index(drop=True) for one in (fields["meta"], frame.loc[:, is_role], aside)], axis=1
    )
    named = kind in VECTOR_KINDS and len(fields["columns"]) in (0, frame.shape[1])
    return {
        "X": features.to_numpy(dtype=float, na_value=np.nan),
        "columns": list(features.columns) if named else fields["columns"],
        "meta": described.loc[:, ~described.columns.duplicated()],
        "notes": (*fields["notes"], *notes),
    }


def _of_mne(fields: Fields, objects: list[Any]) -> Fields:
    rows = mne_objects.Rows.of(objects, fields["kind"], fields["columns"])
    if fields["rate"] and not np.isclose(fields["rate"], rows.rate):
        raise InputError(f"The recordings are sampled at {rows.rate:g} Hz, not {fields['rate']:g} Hz. Drop `rate`.")
    meta = rows.meta if fields["meta"] is None else fields["meta"]
    if len(objects) < len(rows.X) and isinstance(meta, pd.DataFrame) and len(meta) == len(objects):
        meta = meta.iloc[rows.owner].reset_index(drop=True)
    shared_index({role: fields.get(role) for role in _ROLES} | {"meta": fields["meta"]})
    roles = {
        role: values
        if isinstance(values, str) and (role == "labels" or (meta is not None and values in meta))
        else rows.per_row(values)
        for role, values in fields.items()
        if role in _ROLES
    }
    if roles and mne_objects.is_epochs(objects[0]):
        if roles["labels"] is None:
            roles["labels"] = [name for one in objects for name in mne_objects.event_names(one)]
        if roles["recordings"] is None and len(objects) > 1:
            roles["recordings"] = rows.owner + 1
    elif roles and roles["labels"] is None:
        raise InputError("Give a label for each Raw. To label them by their annotations, use `unfool.read`.")
    return roles | {
        "X": rows.X,
        "kind": fields["kind"] or "signal",
        "rate": rows.rate,
        "columns": [one.name for one in rows.channels],
        "channels": rows.channels,
        "meta": meta,
        "notes": (*fields["notes"], *rows.notes),
    }


def _unindexed(values: Any) -> Any:
    return values.reset_index(drop=True) if isinstance(values, pd.Series) else values
