"""What `"auto"` stands for. The rules know the data's kind and size, and of the labels only what kind they are."""

from math import inf

from unfool.data.dataset import Measurements

MODELS = {
    "class": ("lda", "pls-lda", "cppls-lda", "pcr-lda", "kernel-ridge", "forest"),
    "number": ("ridge", "pls", "pcr", "kernel-ridge", "forest"),
}
# In the test against chance, the penalties of `lda` or `ridge` mostly settle the matter at a fraction of their cost.
TESTED_LATER = ("pls-lda", "cppls-lda", "pcr-lda", "pls", "pcr")
MOST_TESTED_FIRST = 4
# The sizes beyond which a model's 55 fits would take over the run.
_MOST_ROWS = {"kernel-ridge": 20_000, "forest": 20_000, "naive-bayes": 20_000, "rocket": 1_500}
_MOST_VALUES = {"kernel-ridge": 3e6, "forest": 2e7, "naive-bayes": 1e6}
_CORRECTIONS = ("savgol:scale=1:snv=1", "centred", "snv", "msc", "detrend:snv=1", "savgol:scale=1:derivative=2")


def lineup(data: Measurements, outcome: str = "class") -> dict[str, tuple[str, ...]]:
    """Feature sets, the most general first, and the models to try on each."""
    every, is_class = MODELS[outcome], outcome == "class"
    linear, pls = every[:2]
    if data.kind == "rr":
        general = dict.fromkeys(("spectrogram:bins=32", "summary", "quantiles"), (linear,))
        return {"hrv": every, "rhythm": (linear, "forest")} | general
    if data.kind == "spectra" and len(data.columns) >= 15:
        if is_class:
            return {"raw": every} | dict.fromkeys(_CORRECTIONS, (linear,))
        # Absorbance is linear in concentration, which trees can only approximate.
        return {"raw": every[:-1]} | dict.fromkeys(_CORRECTIONS, (linear, pls))
    if not data.is_signal:
        return {"raw": every + ("naive-bayes",) * is_class}
    sets: dict[str, tuple[str, ...]] = {"summary": (linear, pls, "kernel-ridge", "forest"), "quantiles": ("forest",)}
    if data.X.ndim == 3 and len(data.columns) == 1 and data.window is None:
        sets["raw"] = (linear,)
    if not affordable("rocket", len(data)):
        sets["convolutions:groups=8"] = ("ridge",)
    return sets


def series_models(data: Measurements) -> tuple[str, ...]:
    """The models that take each row as a series."""
    return ("rocket",) if data.is_signal else ()


def lighter(model: str, n_repeats: int, of_number: bool) -> dict[str, int]:
    """Settings for the test against chance, which grows a forest a thousand times. Its repeats share the trees."""
    # A regression tree has no pure leaves to stop at.
    size = {"max_rows": 250, "min_split": 8} if of_number else {"max_rows": 1000}
    return {"n_trees": max(16, 64 // n_repeats), **size} if model == "forest" else {}


def affordable(model: str, n_rows: int, n_features: int = 1) -> bool:
    return n_rows <= _MOST_ROWS.get(model, n_rows) and n_rows * n_features <= _MOST_VALUES.get(model, inf)
