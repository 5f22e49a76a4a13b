"""What `"auto"` stands for.

The rules know the data's kind and size, whether spectra look like Raman's, and of the labels only what kind they are.
"""

from math import inf

import numpy as np

from unfool.core.sampling import evenly
from unfool.core.series.corrections import bridged, detrend
from unfool.core.series.spikes import spikes
from unfool.data.dataset import Measurements

Lineup = dict[str, tuple[str, ...]]
MODELS = {
    "class": ("lda", "pls-lda", "cppls-lda", "pcr-lda", "landmark-ridge", "forest"),
    "number": ("ridge", "pls", "pcr", "landmark-ridge", "forest"),
}
# In the test against chance, the penalties of `lda` or `ridge` mostly settle the matter at a fraction of their cost.
TESTED_LATER = ("pls-lda", "cppls-lda", "pcr-lda", "pls", "pcr")
# On series, convolutions mostly win, by more than a few held-out subjects can show.
FAVOUR = {"rocket": 4.0}
_MOST_IN_ONE_BAND, _MOST_FOR_CSP = 40, 128  # channels
_SHORTEST_FLICKER_S, _SHORTEST_RHYTHM_S, _LONGEST_TRIAL_S = 1, 5, 10
_CORRECTIONS = ("savgol:scale=1:snv=1", "centred", "snv", "msc", "detrend:snv=1", "savgol:scale=1:derivative=2")
# MSC and EMSC divide by a fitted slope, which under strong fluorescence can come out near 0.
_RAMAN = (
    "despike/savgol:scale=1:snv=1",
    "despike",
    "despike/snv",
    "despike/savgol:derivative=0/detrend:degree=6/norm",
    "despike/savgol/detrend:degree=6/norm",
    "despike/airpls/savgol:derivative=0/norm",
    "despike/savgol:scale=1:derivative=2",
)


def lineup(data: Measurements, outcome: str = "class") -> Lineup:
    """Feature sets, the most general first, and the models to try on each."""
    every, is_class = MODELS[outcome], outcome == "class"
    linear, pls = every[:2]
    if data.kind == "rr":
        general = dict.fromkeys(("spectrogram:bins=32", "summary", "quantiles"), (linear,))
        return {"hrv": every, "rhythm": (linear, "forest")} | general
    if data.kind == "spectra" and len(data.columns) >= 15:
        corrections = _RAMAN if _like_raman(data.X) else _CORRECTIONS
        if is_class:
            return {"raw": every} | dict.fromkeys(corrections, (linear,))
        # Absorbance is linear in concentration, which trees can only approximate.
        return {"raw": every[:-1]} | dict.fromkeys(corrections, (linear, pls))
    if not data.is_signal:
        return {"raw": every + ("naive-bayes",) * is_class}
    if own := _of_the_field(data, linear, is_class):
        mixed = len(set(data.sorts)) > 1 and data.kind != "multimodal"
        return own | ({"sensors": (linear, "forest")} if mixed else {})
    sets: Lineup = {"summary": (linear, pls, "landmark-ridge", "forest")}
    if data.on_disk:  # The other sets are as wide as the samples that there was no room for.
        return sets
    # A window begins just anywhere, so its parts tell little more than the whole. Few channels can afford them.
    sets["quantiles" + ":depth=1" * (data.window is not None and len(data.columns) > 3)] = ("forest",)
    if data.X.ndim == 3 and len(data.columns) == 1 and data.window is None:
        sets["raw"] = (linear,)
    return sets


def series_models(data: Measurements, outcome: str = "class") -> tuple[str, ...]:
    """The models that take each row as a series."""
    if not data.is_signal or data.on_disk:
        return ()
    if data.kind == "eeg" and _are_trials(data) and len(data.columns) > 1 and outcome == "class":
        return ("xdawn",)
    return () if _of_the_field(data, "", False) else ("rocket",)


def _like_raman(X: np.ndarray) -> bool:
    """Whether spectra have cosmic rays, or narrow bands between which a baseline shows. Near-infrared has neither."""
    positions = np.arange(float(X.shape[1]))
    X = bridged(X[evenly(len(X), 500)], positions)
    if len(positions) < 100 or not len(X := X[~np.isnan(X[:, 0])]):
        return False
    # Of what rises above a smooth background, the share that even a very supple curve cannot follow.
    bands, narrow = (np.std(detrend(np.median(X, axis=0)[None], positions, degree)) for degree in (6, 40))
    return bool(narrow > 0.35 * bands or spikes(X, 3, 20).any())


def _of_the_field(data: Measurements, linear: str, is_class: bool) -> Lineup:
    """For a kind of signal. Empty where it has no features of its own, or the rows are too short or coarse for them."""
    rate = data.rate or 0
    if data.kind == "multimodal":
        return {"sensors": (linear, "landmark-ridge", "forest")}
    if data.kind == "eeg" and rate >= 40:
        return _eeg(data, linear, is_class)
    if data.kind == "emg" and rate >= 70:
        spatial = "+covariance:bands=broad" * (1 < len(data.columns) <= _MOST_IN_ONE_BAND)
        pooled = ":pooled=1" * (len(data.columns) > 1)
        sets: Lineup = {f"hudgins{spatial}": (linear,), f"hudgins+summary{pooled}": ("landmark-ridge",)}
        return sets | {"hudgins": (*sets.get("hudgins", ()), "forest")}
    if rate >= {"ecg": 100, "ppg": 25}.get(data.kind, inf):
        if np.median(data.lengths) >= _SHORTEST_RHYTHM_S * rate:
            return {f"hrv+rhythm+{'heartbeat' if data.kind == 'ecg' else 'pulse'}": (linear, "landmark-ridge")}
        if data.context is not None:
            return {"beat": (linear, "forest"), "beat+evoked:hz=100": (linear,)}
    return {}


def _eeg(data: Measurements, linear: str, is_class: bool) -> Lineup:
    """Covariances grow with the square of the channels, so many channels get fewer bands."""
    n = sum(sort in ("eeg", "eog") for sort in data.sorts)
    spatial = "covariance" + ("" if n <= 8 else ":bands=4-8/8-13/13-30" if n <= 21 else ":bands=broad")
    context = "+context" * (data.context is not None)
    sets: Lineup = {"bands" + f"+{spatial}" * (1 < n <= _MOST_IN_ONE_BAND): (linear,)}
    sets[f"bands:fine=1{context}"] = (linear, "forest") if context else ("landmark-ridge",)
    if _SHORTEST_FLICKER_S <= np.median(data.lengths) / (data.rate or 1) <= _LONGEST_TRIAL_S:
        sets["flicker:spacing=0.5"] = (linear, "landmark-ridge")
    if _are_trials(data):
        sets["evoked:hz=40"] = (linear, "landmark-ridge")
        if is_class and 4 <= n <= _MOST_FOR_CSP:
            sets["covariance:bands=8-30"] = ("csp",)
    return sets


def _are_trials(data: Measurements) -> bool:
    """Whether rows are short, of one length, and begin at an event and not just anywhere."""
    return data.window is None and data.X.ndim == 3 and data.X.shape[2] <= _LONGEST_TRIAL_S * (data.rate or 0)
