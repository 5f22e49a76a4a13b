"""Which features a subset search kept, fold by fold."""

import numpy as np
import pandas as pd

from unfool.evaluation.cross_validate import FoldContext
from unfool.evaluation.results import Evaluation
from unfool.models.subsets import SubsetSearch


def subset_entries(result: Evaluation) -> list[int]:
    """The entries that search subsets, the best first."""
    ranked = result.by_model.sort_values("score", ascending=False, kind="stable").index
    return [number for number in ranked if isinstance(result.candidates.specs[number].model, SubsetSearch)]


def subset_choices(result: Evaluation, entry: int) -> pd.DataFrame:
    """True where a fold (index) kept a feature (columns), repeating its search without the fold's subjects."""
    chosen, arena = result.candidates.specs[entry], FoldContext.of(result.candidates, result.design)
    names = chosen.features.names(result.data)
    kept = np.zeros((result.n_folds, len(names)), dtype=bool)
    for fold, ballot in enumerate(result.nested.inner):
        train, _ = arena.training(chosen.features, arena.rows(result.nested.fold != fold))
        setting = chosen.settings[ballot.best_settings[entry]]
        rule = chosen.model.fit_path(train, result.design.block_label[None, train.cells], [setting]).rule()
        kept[fold, rule.transform.kept] = True  # type: ignore[attr-defined]
    return pd.DataFrame(kept, columns=names).rename_axis("fold")
