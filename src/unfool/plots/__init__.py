"""Results in, pictures out. Each plot takes a result and an optional `ax`, and returns the axes."""

from unfool.lazy import exports

_HOMES = {
    "subject_scores": "performance",
    "class_outcomes": "performance",
    "confusion_matrix": "performance",
    "model_comparison": "performance",
    "permutation_null": "performance",
    "error_curve": "components",
    "score_plot": "components",
    "ladder": "audit",
    "three_sets": "audit",
    "learning_curve": "paper",
    "calibration": "paper",
    "roc_curve": "paper",
    "warping_path": "elastic",
    "method_scatter": "comparison",
    "critical_difference": "comparison",
    "gain_plot": "comparison",
    "coomans": "simca",
    "distance_leverage": "simca",
    "error_tradeoff": "simca",
    "modelling_power": "simca",
    "discrimination_power": "simca",
    "class_scores": "simca",
    "class_loadings": "simca",
    "contribution": "simca",
    "vip": "spectra",
    "coefficients": "spectra",
    "decision_boundary": "boundary",
    "subset_frequency": "boundary",
    "importance": "explanation",
    "complexity_fit": "complexity",
    "complexity_plane": "complexity",
    "segments": "complexity",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
