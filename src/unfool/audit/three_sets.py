"""Windows, their means per recording, and their means per subject and label, under PCR, PLS and CPPLS.

After Rimal and Lindberg, "Models Can Lie" (2015).
"""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from unfool.audit.ladder import STAGE, fold_tasks, n_random_folds
from unfool.core.sampling import assign_folds, evenly, representatives, stratified_sample
from unfool.data.dataset import Dataset, groups
from unfool.evaluation.cross_validate import FittedFold, FoldContext, cross_validate
from unfool.evaluation.design import Design
from unfool.evaluation.nested import Run
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.reducers import score_of, score_shares
from unfool.evaluation.selection import first_best
from unfool.features.spectrogram import Spectrogram
from unfool.fitting.estimator import Search
from unfool.models.latent import CPPLSLDA, PCRLDA, PLSLDA

MODELS = {"PCR": PCRLDA, "PLS": PLSLDA, "CPPLS": CPPLSLDA}
_MOST_COMPONENTS, _MOST_SEEN = 20, 500
_MOST_ROWS, _MOST_FEATURES, _MOST_FRAMED_VALUES = 2000, 128, 1 << 22


def three_sets(run: Run, X: np.ndarray) -> pd.DataFrame | None:
    """Per set and model, the scores at the component count that does best under a random split.

    None unless classes are predicted for new subjects, and recordings consist of windows or of a spectrogram's
    frames. A set that equals the one before is left out.
    """
    if run.result.is_number or not run.result.question.by_subject or (windows := _windows(run, X)) is None:
        return None
    sets = {"Windows": windows}
    for name, per in (("Recordings", "recording"), ("Subject and label", "block")):
        if len(means := windows.average(per)) < min(map(len, sets.values())):
            sets[name] = means
    lines = [(name, len(data), *line) for name, data in sets.items() for line in _three_ways(run, data)]
    return pd.DataFrame(lines, columns=["set", "rows", "model", "components", "training", "random", "by_subject"])


def _windows(run: Run, X: np.ndarray) -> Dataset | None:
    """A table of windows. Its subjects are numbers in the result's design."""
    result, design = run.result, run.result.design
    data = result.data.changed(subjects=design.subject, labels=design.labels, meta=result.data.meta[[]])
    if groups(design.block, data.recordings).max() + 1 < len(data):
        return _narrowed(data.changed(X=X, kind="table"))
    spectrogram = next((one for one in run.context.pipelines if isinstance(one, Spectrogram)), None)
    if spectrogram is None:
        return None
    most = _MOST_FRAMED_VALUES * len(data) // sum(series.size for series in data.X)
    data = data.take(stratified_sample(design.labels, min(most, _MOST_ROWS)))
    frames = spectrogram.frames(data)
    return _narrowed(frames) if len(frames) >= 1.5 * len(data) else None


def _narrowed(data: Dataset) -> Dataset:
    columns = evenly(data.X.shape[1], _MOST_FEATURES)
    return data if len(columns) == data.X.shape[1] else data.changed(X=data.X[:, columns])


def _three_ways(run: Run, data: Dataset) -> Iterator[tuple]:
    """Per model: its name, its components, and its scores in training, under a random split and by subject."""
    result, data = run.result, data.take(stratified_sample(data.labels, _MOST_ROWS))
    counts = {"n_components": range(1, min(_MOST_COMPONENTS, data.X.shape[1], len(data) - 1) + 1)}
    outcome, n_folds = Outcome.of(Design.of(data.labels, data.subjects)), n_random_folds(result)
    context = FoldContext.on_table(data.X, outcome, *(Search(model(), counts) for model in MODELS.values()))
    rng, fold = np.random.default_rng([result.seed, 1 << 22]), result.fold[representatives(result.design.subject)]
    random_tasks = fold_tasks(assign_folds(np.arange(len(data)), n_folds, data.labels, rng))
    random_folds = cross_validate(context, random_tasks, _both_sides, run.workers, STAGE)
    subject_tasks = fold_tasks(groups(fold[data.subjects]) % n_folds)
    subject_folds = cross_validate(context, subject_tasks, score_shares, run.workers, STAGE)
    for spec, model in enumerate(MODELS):
        at_random, seen = np.sum([kept[spec] for kept in random_folds], axis=0)
        scores = np.clip([seen / len(random_folds), at_random, sum(kept[spec][0] for kept in subject_folds)], 0, 1)
        best = first_best(scores[1])
        yield model, best + 1, *scores[:, best]


def _both_sides(fold: FittedFold) -> dict[int, np.ndarray]:
    train = fold.split.train
    seen = score_of(fold, train[:: len(train) // _MOST_SEEN + 1])
    return {spec: np.array([shares[0], seen[spec]]) for spec, shares in score_shares(fold).items()}
