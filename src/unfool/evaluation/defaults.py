"""What `"auto"` stands for. The rules know the data's kind and size, and nothing of the labels."""

from unfool.data.dataset import Measurements

MODELS = ("lda", "pls-lda", "cppls-lda", "pcr-lda", "kernel-ridge", "svm", "forest")
_LINEAR = ("lda", "pls-lda")
# The rows beyond which a model's 55 fits would take over the run.
_MOST_ROWS = {"svm": 2_000, "kernel-ridge": 20_000, "forest": 20_000, "rocket": 5_000}


def lineup(data: Measurements) -> dict[str, tuple[str, ...]]:
    """Feature sets, the most general first, and the models to try on each."""
    if data.kind == "rr":
        return {"hrv": MODELS} | dict.fromkeys(("spectrogram:bins=32", "summary", "quantiles"), ("lda",))
    if data.kind == "signal":
        return {"summary": MODELS, "quantiles": ("lda", "forest"), "complexity": ("lda", "forest")}
    if data.kind == "spectra" and len(data.columns) >= 15:
        corrected = ("snv", "msc", "detrend:snv=1", "savgol:scale=1:snv=1", "savgol:scale=1:derivative=2")
        return {"raw": MODELS, "centred": _LINEAR} | dict.fromkeys(corrected, _LINEAR)
    return {"raw": MODELS}


def series_models(data: Measurements) -> tuple[str, ...]:
    """The models that take each row as a series."""
    return ("rocket",) if data.kind == "signal" else ()


def affordable(model: str, n_rows: int) -> bool:
    return n_rows <= _MOST_ROWS.get(model, n_rows)
