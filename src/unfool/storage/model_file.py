"""Model files."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unfool import archive
from unfool.errors import InputError
from unfool.storage.runs import MODEL

if TYPE_CHECKING:
    from unfool.evaluation.model import Predictor


def dumps(model: Any) -> bytes:
    return archive.dumps("model", model)


def load(path: str | os.PathLike[str]) -> "Predictor":
    """Open a model that `unfool evaluate`, `unfool simca` or `Result.save` wrote.

    Parameters
    ----------
    path : str or path-like
        The model file, or the folder that holds it.

    Returns
    -------
    Model
        Ready for new rows: see its `predict` and `table`.
    """
    path = Path(path)
    model = archive.load("model", path / MODEL if path.is_dir() else path)
    if not hasattr(model, "table"):
        raise InputError(f"{path} is damaged: it holds nothing that predicts. Save the model again.")
    return model
