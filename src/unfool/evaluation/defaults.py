"""What `"auto"` stands for. The rules know the data's kind and size, and nothing of the labels."""

from math import inf

from unfool.data.dataset import Measurements

MODELS = ("lda", "pls-lda", "cppls-lda", "pcr-lda", "kernel-ridge", "forest")
# In the test against chance, the shrinkages of `lda` mostly settle the matter at a fraction of these models' cost.
TESTED_LATER = ("pls-lda", "cppls-lda", "pcr-lda")
MOST_TESTED_FIRST = 4
# The sizes beyond which a model's 55 fits would take over the run.
_MOST_ROWS = {"kernel-ridge": 20_000, "forest": 20_000, "naive-bayes": 20_000, "rocket": 1_500}
_MOST_VALUES = {"kernel-ridge": 3e6, "forest": 2e7, "naive-bayes": 1e6}
_CORRECTIONS = ("savgol:scale=1:snv=1", "centred", "snv", "msc", "detrend:snv=1", "savgol:scale=1:derivative=2")


def lineup(data: Measurements) -> dict[str, tuple[str, ...]]:
    """Feature sets, the most general first, and the models to try on each."""
    if data.kind == "rr":
        return {"hrv": MODELS} | dict.fromkeys(("spectrogram:bins=32", "summary", "quantiles"), ("lda",))
    if data.kind == "spectra" and len(data.columns) >= 15:
        return {"raw": MODELS} | dict.fromkeys(_CORRECTIONS, ("lda",))
    if data.kind != "signal":
        return {"raw": (*MODELS, "naive-bayes")}
    sets: dict[str, tuple[str, ...]] = {
        "summary": ("lda", "pls-lda", "kernel-ridge", "forest"),
        "quantiles": ("forest",),
    }
    if data.X.ndim == 3 and len(data.columns) == 1 and data.window is None:
        sets["raw"] = ("lda",)
    if not affordable("rocket", len(data)):
        sets["convolutions:groups=8"] = ("ridge",)
    return sets


def series_models(data: Measurements) -> tuple[str, ...]:
    """The models that take each row as a series."""
    return ("rocket",) if data.kind == "signal" else ()


def lighter(model: str, n_repeats: int) -> dict[str, int]:
    """Settings for the test against chance, which grows a forest a thousand times. Its repeats share the trees."""
    return {"n_trees": max(16, 64 // n_repeats), "max_rows": 1000} if model == "forest" else {}


def affordable(model: str, n_rows: int, n_features: int = 1) -> bool:
    return n_rows <= _MOST_ROWS.get(model, n_rows) and n_rows * n_features <= _MOST_VALUES.get(model, inf)
