"""Model files."""

import os
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from unfool import archive
from unfool.errors import InputError
from unfool.storage import outside
from unfool.storage.runs import MODEL
from unfool.storage.soundness import require_sound
from unfool.storage.trust import Trust

if TYPE_CHECKING:
    from unfool.evaluation.model import Predictor


def dumps(model: Any) -> bytes:
    return archive.dumps("model", model, outside.pack)


def load(path: str | os.PathLike[str], trust: Trust = False) -> "Predictor":
    """Open a model that `unfool evaluate`, `unfool simca` or `Result.save` wrote.

    Parameters
    ----------
    path : str or path-like
        The model file, or the folder that holds it.
    trust : bool or list
        Needed only if the model holds an estimator from outside unfool. True allows the types of scikit-learn,
        LightGBM, NumPy and SciPy. A list allows those and the classes or functions in it, or their full names.

    Returns
    -------
    Model
        Ready for new rows: see its `predict` and `table`.
    """
    path = Path(path) / MODEL if Path(path).is_dir() else Path(path)
    model = archive.load("model", path, partial(outside.unpack, path=path, trust=trust))
    if not hasattr(model, "table"):
        raise InputError(f"{path} is damaged: it holds nothing that predicts. Save the model again.")
    require_sound(model, path)
    return model
