"""What `"auto"` stands for. The rules know the data's kind and size, and nothing of the labels."""

from unfool.data.dataset import Measurements


def features(data: Measurements) -> list[str]:
    return {"rr": ["hrv", "spectrogram"], "signal": ["spectrogram"]}.get(data.kind, ["raw"])


def models(data: Measurements) -> list[str]:
    return ["lda", "pls-lda", "cppls-lda", "pcr-lda", "ridge"]
