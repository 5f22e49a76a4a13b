"""New rows in the kind, the rate and the columns that a model was trained on."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from unfool.data.dataset import VECTOR_KINDS, Measurements
from unfool.errors import InputError, listing
from unfool.io import spectra

if TYPE_CHECKING:
    from unfool.evaluation.model import Predictor


def matched(model: "Predictor", X: Any) -> Measurements:
    if model.kind == "spectra":
        if isinstance(X, Measurements):
            spectra.require_unit(X.unit, "A new spectrum", model.unit, "the training set")
        if isinstance(X, pd.DataFrame) and (along := spectra.other_axis(X.columns, model.columns)):
            X = Measurements(X.rename(columns=str)[along], kind="spectra")
        X = spectra.like(X, model.columns) if isinstance(X, Measurements) and X.kind in VECTOR_KINDS else X
    if isinstance(X, pd.DataFrame) and model.kind in VECTOR_KINDS and _shares_names(model, X.columns):
        X = X.rename(columns=str)
        _require(model, X.columns)
        X = X[list(model.columns)]
    data = X if isinstance(X, Measurements) else Measurements(X, kind=model.kind)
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
    _require(model, data.columns)
    return data.select(model.columns)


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
