"""Rows in, numbers out. Nothing here sees a label."""

from unfool.lazy import exports

_HOMES = {
    "FeatureSet": "base",
    "Raw": "base",
    "extract": "catalogue",
    "Spectrogram": "spectrogram",
    "specgram": "spectrogram",
    "HRV": "variability",
    "hrv": "variability",
    "Summary": "summary",
    "Counts": "counts",
    "Complexity": "complexity",
    "epsilon_complexity": "complexity",
    "change_points": "segmentation",
    "segment": "segmentation",
    "MiniRocket": "minirocket",
    "Convolutions": "convolutions",
    "Quantiles": "quantiles",
    "Centred": "preprocessing",
    "SNV": "preprocessing",
    "MSC": "preprocessing",
    "Detrend": "preprocessing",
    "SavitzkyGolay": "preprocessing",
}
__all__ = list(_HOMES)
__getattr__ = exports(__name__, _HOMES)
