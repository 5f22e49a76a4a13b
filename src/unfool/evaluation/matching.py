"""New rows in the kind, the rate, the columns and the units that a model was trained on."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unfool.data import frames, mne_objects
from unfool.data.alignment import aligned, index_of
from unfool.data.dataset import Dataset, Measurements
from unfool.data.kinds import VECTOR_KINDS
from unfool.errors import InputError, listing
from unfool.evaluation.conversion import in_units, spectra_in_units
from unfool.io import names, spectra
from unfool.io.new_rows import as_written, in_columns, named_like
from unfool.io.reading import read_measurements
from unfool.io.text.cells import axis_value

if TYPE_CHECKING:
    from unfool.evaluation.model import Predictor


def conformed(model: "Predictor", X: Any) -> Measurements:
    """Rows from a pandas frame keep its index, and have its other columns as `meta`."""
    if model.kind == "spectra":
        return matched(model, spectra_in_units(X, model.unit))
    return matched(model, X) if model.preparation else in_units(matched(model, X), model.unit)


def matched(model: "Predictor", X: Any) -> Measurements:
    if objects := mne_objects.objects_in(X):
        X = _of_mne(model, objects)
    elif isinstance(frame := frames.as_pandas(X), pd.DataFrame):
        X = _of_frame(model, frame, index_of(X))
    if model.kind == "spectra" and isinstance(X, Measurements):
        spectra.require_unit(X.unit, "A new spectrum", model.unit, "the training set")
        X = spectra.like(X, model.columns) if X.kind in VECTOR_KINDS else X
    data = X if isinstance(X, Measurements) else Measurements(_without_infinite(X), kind=model.kind)
    if model.preparation and data.is_signal:  # Preparing brings the rate and the channels into line.
        return data
    if data.kind != model.kind and not {data.kind, model.kind} <= set(VECTOR_KINDS):
        raise InputError(f"The model takes {model.kind} data, and these are {data.kind}. Check --kind.")
    if data.is_signal and model.rate and data.rate and not np.isclose(data.rate, model.rate):
        raise InputError(
            f"The model was trained at {model.rate:g} Hz, and these recordings are at {data.rate:g} Hz. "
            "Resample them first."
        )
    data = data.changed(kind=model.kind, rate=model.rate)
    if model.kind == "rr" or data.columns == model.columns:
        return data
    if _numbered(data.columns) and len(data.columns) == len(model.given_columns) > len(model.columns):
        return data.changed(columns=model.given_columns).select(model.columns)
    if _numbered(data.columns):
        # Unnamed columns may still hold a row counter that training left out, and so broke the numbering.
        by_position = _numbered(model.columns) or not set(model.columns) <= set(data.columns)
    else:
        by_position = not _shares_names(model, data.columns)
    if by_position:
        if len(data.columns) != len(model.columns):
            raise InputError(
                f"The model needs {len(model.columns)} columns ({listing(model.columns, 4)}), and these data "
                f"have {len(data.columns)}. Give the same ones, in the same order."
            )
        return data.changed(columns=model.columns)
    if model.kind in VECTOR_KINDS and not set(model.columns) <= set(data.columns):  # Its categories may be others.
        rows = in_columns(
            as_written(data), model.columns, model.kind, most_new=None if isinstance(data, Dataset) else 1
        )
        return data.changed(X=rows.X, columns=model.columns)
    _require(model, data.columns)
    return data.select(model.columns)


def reading_options(model: "Predictor") -> dict[str, Any]:
    """Those with which new data are read as the training data were."""
    options = {"new": model.adapt or (), "rate": model.rate}
    if model.preparation:
        return options | {"preparation": model.preparation, "rate": model.preparation.raw_rate}
    if model.kind == "rr":  # It has a rate only if it was trained on peak positions.
        return options | {"kind": "peaks" if model.rate else "rr"}
    return options | {"kind": model.kind, "columns": model.columns}


def per_row(X: Any, data: Measurements, values: Any, what: str) -> Any:
    """Values such as the groups, in the order of the rows that `X` gave."""
    return data.aligned(values, what) if isinstance(X, Measurements) else aligned(values, data.index, what)


def indexed_like(X: Any, groups: Any, table: pd.DataFrame) -> pd.DataFrame:
    """With the index of a pandas frame, if there is a line for each of its rows."""
    index = index_of(X)
    return table.set_axis(index) if groups is None and index is not None and len(index) == len(table) else table


def _without_infinite(X: Any) -> Any:
    """A row with an infinite value loses its values, and so its prediction. The others keep theirs."""
    is_array = isinstance(X, np.ndarray) and X.dtype.kind == "f" and X.ndim > 1
    if is_array and np.isinf(X).any():
        return np.where(np.isinf(X).any(axis=tuple(range(1, X.ndim)), keepdims=True), np.nan, X)
    if isinstance(X, list) and all(isinstance(row, np.ndarray) and row.dtype.kind == "f" for row in X):
        return [np.full(row.shape, np.nan) if np.isinf(row).any() else row for row in X]
    return X


def _of_frame(model: "Predictor", frame: pd.DataFrame, index: pd.Index | None) -> Measurements:
    if model.kind not in VECTOR_KINDS:
        if _is_bare(model, frame):
            return Measurements(frame, kind=model.kind).changed(index=index)
        data = read_measurements(frame, **reading_options(model))
        return data.changed(index=None) if index is None else data
    named = named_like(frames.with_index_columns(frame), model.columns)
    if model.kind == "spectra" and (along := spectra.other_axis(list(named.columns), model.columns)):
        data = Measurements(named[along], kind="spectra", meta=named.drop(columns=along))
    elif _shares_names(model, list(named.columns)):
        data = in_columns(named, model.columns, model.kind, of_pandas=index is not None)
    else:
        data = Measurements(frame, kind=model.kind)
    unit = spectra.header_unit(name for name in named if axis_value(name) is not None) * (model.kind == "spectra")
    return data.changed(index=index, unit=unit)


def _is_bare(model: "Predictor", frame: pd.DataFrame) -> bool:
    """Whether each line is a series and nothing else. Other frames are laid out as files are."""
    telling = (names.SUBJECT, names.IDENTIFIER, names.MARKER, names.CLOCK, names.INTERVALS)
    given = list(map(str, frame.columns))
    return (
        frames.is_numeric(frame)
        and not any(names.says(pattern, name) for name in given[:20] + given[-20:] for pattern in telling)
        and not any(names.find(given, name) for name in _channel_names(model))
    )


def _of_mne(model: "Predictor", objects: list[Any]) -> Measurements:
    """A row for each Raw or epoch; or if the model takes epochs, for each event."""
    if model.kind in (*VECTOR_KINDS, "rr"):
        raise InputError(f"The model takes {model.kind} data, and these are signals. Give data like its training data.")
    if model.preparation and model.preparation.epoch:
        # Epochs were chosen already, whatever their events are called.
        codes = {name: name for one in objects if mne_objects.is_epochs(one) for name in one.event_id}
        return read_measurements(objects, classes=codes, **reading_options(model))
    present = [names.find(objects[0].ch_names, name) for name in _channel_names(model)]
    if not all(present):
        return Measurements(objects)
    data, known = Measurements(objects, columns=[*filter(None, present)]), tuple(_channel_names(model))
    renamed = (replace(one, name=name) for one, name in zip(data.channels, known, strict=True))
    return data.changed(columns=known, channels=tuple(renamed))


def _channel_names(model: "Predictor") -> Sequence[str]:
    return [one.name for one in model.preparation.channels] if model.preparation else model.columns


def _shares_names(model: "Predictor", columns: Sequence[Any]) -> bool:
    """Whether names decide. They do not for a model of unnamed columns that meets other names."""
    return not _numbered(model.columns) or not set(model.columns).isdisjoint(map(str, columns))


def _require(model: "Predictor", columns: Sequence[str]) -> None:
    present = set(columns)
    if missing := [name for name in model.columns if name not in present]:
        raise InputError(f"The model needs these columns, which are missing: {listing(missing)}. Add them.")


def _numbered(columns: Sequence[str]) -> bool:
    """Whether these are the names that unnamed columns get, which say nothing but their position."""
    return any(all(name == f"{stem}{j + 1}" for j, name in enumerate(columns)) for stem in ("x", "channel"))
