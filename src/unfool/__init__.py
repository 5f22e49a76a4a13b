"""Compare classifiers on subjects they have never seen, and see how the result could have lied."""

from unfool.lazy import exports
from unfool.version import __version__ as __version__

_HOMES = {
    "Dataset": "data.dataset",
    "InputError": "errors",
    "Result": "study",
    "compare": "evaluation.comparison",
    "error_curve": "evaluation.curve",
    "evaluate": "study",
    "load": "storage.model_file",
    "read": "data.readers",
    "simca_study": "evaluation.simca",
    "audit": "audit",
    "data": "data",
    "distances": "distances",
    "features": "features",
    "models": "models",
    "plots": "plots",
    "simulate": "data.simulate",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
