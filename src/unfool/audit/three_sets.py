"""Windows, their means per recording, and their means per subject and label, under PCR, PLS and CPPLS.

After Rimal and Lindberg, "Models Can Lie" (2015).
"""

import numpy as np
import pandas as pd

from unfool.audit.ladder import n_random_folds
from unfool.audit.rerun import Rerun, fold_shares, random_folds
from unfool.audit.values import evenly, leading_features, sample
from unfool.data.dataset import Dataset, groups
from unfool.evaluation.design import Design
from unfool.evaluation.parallel.workers import Workers
from unfool.evaluation.results import Evaluation
from unfool.evaluation.selection import first_best
from unfool.features.spectrogram import Spectrogram
from unfool.fitting.fold_data import FeatureMatrix
from unfool.models.latent import CPPLSLDA, PCRLDA, PLSLDA

MODELS = {"PCR": PCRLDA, "PLS": PLSLDA, "CPPLS": CPPLSLDA}
_MOST_COMPONENTS = 20
_MOST_ROWS, _MOST_FEATURES, _MOST_FRAMED_VALUES = 2000, 128, 1 << 22


def three_sets(result: Evaluation, workers: Workers) -> pd.DataFrame | None:
    """Per set and model, the scores at the component count that does best under a random split.

    None unless recordings consist of windows, or of a spectrogram's frames. A set that equals the
    one before is left out.
    """
    if (windows := _windows(result)) is None:
        return None
    sets = {"Windows": windows}
    for name, per in (("Recordings", "recording"), ("Subject and label", "block")):
        if len(means := windows.average(per)) < min(map(len, sets.values())):
            sets[name] = means
    pairs = [_both_splits(result, data) for data in sets.values()]
    shares = iter(fold_shares([rerun for pair in pairs for rerun in pair], workers))
    lines = []
    for name, data in sets.items():
        (at_random, seen), (by_subject,) = (next(shares).sum(axis=1).clip(0, 1) for _ in range(2))
        for model, settings in zip(MODELS, np.split(np.arange(len(seen)), len(MODELS)), strict=True):
            best = first_best(at_random[settings])
            scores = (side[settings[best]] for side in (seen, at_random, by_subject))
            lines.append((name, len(data), model, best + 1, *scores))
    return pd.DataFrame(lines, columns=["set", "rows", "model", "components", "training", "random", "by_subject"])


def _windows(result: Evaluation) -> Dataset | None:
    """A table of windows. Its subjects are numbers in the result's design."""
    design = result.design
    data = result.data.changed(subjects=design.subject, labels=design.labels, meta=result.data.meta[[]])
    if groups(design.block, data.recordings).max() + 1 < len(data):
        return _narrowed(data.changed(X=leading_features(result), kind="table"))
    spectrogram = next((one for one in result.candidates.matrices if isinstance(one, Spectrogram)), None)
    if spectrogram is None:
        return None
    most = _MOST_FRAMED_VALUES * len(data) // sum(series.size for series in data.X)
    data = data.take(sample(design.labels, min(most, _MOST_ROWS)))
    frames = spectrogram.frames(data)
    return _narrowed(frames) if len(frames) >= 1.5 * len(data) else None


def _narrowed(data: Dataset) -> Dataset:
    columns = evenly(data.X.shape[1], _MOST_FEATURES)
    return data if len(columns) == data.X.shape[1] else data.changed(X=data.X[:, columns])


def _both_splits(result: Evaluation, data: Dataset) -> tuple[Rerun, Rerun]:
    data = data.take(sample(data.labels, _MOST_ROWS))
    design, pool, n_folds = Design.of(data.labels, data.subjects), FeatureMatrix(data.X), n_random_folds(result)
    counts = [{"n_components": n + 1} for n in range(min(_MOST_COMPONENTS, data.X.shape[1], len(data) - 1))]
    searches = [(model(), counts) for model in MODELS.values()]
    at_random = random_folds(design, np.arange(len(data)), n_folds, np.random.default_rng([result.seed, 1 << 22]))
    by_subject = groups(result.nested.fold[data.subjects]) % n_folds
    return Rerun(pool, searches, design, at_random, with_training=True), Rerun(pool, searches, design, by_subject)
