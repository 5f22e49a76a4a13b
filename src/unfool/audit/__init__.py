"""How the result could have lied: the same engine under leaky protocols, and checks on the data."""

from unfool.lazy import exports

_HOMES = {
    "Finding": "findings",
    "lock": "lockbox",
    "score_predictions": "predictions",
    "compare_models": "paper",
    "learning_curve": "learning",
    "more_subjects": "learning",
    "two_class": "probabilities",
    "reliability": "probabilities",
    "methods_paragraph": "wording",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
