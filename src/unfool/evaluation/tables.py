"""The customary tables of a classification: per class, per subject and per fold."""

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_fscore_support

from unfool.core.sampling import representatives
from unfool.evaluation.results import Evaluation
from unfool.evaluation.scored import Scored


def class_table(result: Scored, predicted: np.ndarray | None = None) -> pd.DataFrame:
    """Precision, recall and F-score of each class, then their macro average and standard deviation.

    A class that is never predicted has precision 0, and one without rows is left out. The deviation has n - 1
    degrees of freedom.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    predicted : ndarray, optional
        Other class codes to judge, such as one model's.
    """
    result.require("class", "Precision and recall")
    result = result.answers if predicted is None else result.at("row")
    predicted, present = result.decisions if predicted is None else predicted, np.flatnonzero(result.design.class_sizes)
    labels, predicted = np.resize(result.design.labels, predicted.size), predicted.ravel()
    figures = precision_recall_fscore_support(labels, predicted, labels=present, zero_division=0)[:3]
    table = pd.DataFrame(np.transpose(figures), result.design.classes[present], ["precision", "recall", "F-score"])
    summary = table.agg(["mean", "std"]).set_axis(["macro average", "standard deviation"])
    return pd.concat([table, summary]).rename_axis("class")


def subject_table(result: Evaluation) -> pd.DataFrame:
    """Each subject's fold, rows, score and accuracy, and the candidate that was chosen without them.

    Parameters
    ----------
    result : Result
        From `evaluate`.
    """
    if not result.question.by_subject:  # A subject may then lie in several folds, or in none.
        return result.by_subject
    fold = result.fold[result.tested][representatives(result.at("row").design.subject)]
    return result.by_subject.assign(fold=fold, chosen=np.array(fold_choices(result), dtype=object)[fold])


def subject_accuracies(result: Evaluation) -> pd.DataFrame:
    """(subject, model): each model's accuracy by itself, with its setting chosen inside the folds."""
    design = result.at("row").design
    right = [np.bincount(design.subject, np.mean(codes == design.labels, axis=0)) for codes in result.spec_decisions]
    titles = [spec.title for spec in result.candidates.specs]
    return pd.DataFrame((right / np.bincount(design.subject)).T, pd.Index(design.subjects, name="subject"), titles)


def fold_choices(result: Evaluation) -> list[str]:
    """Per fold, the chosen candidate, or the leader of those that were averaged."""
    choices = []
    for leader, *others in (selection.members for selection in result.selections):
        averaged = f", averaged with {len(others)} more" if others else ""
        choices.append(result.candidates.specs[leader.spec].describe(leader.setting) + averaged)
    return choices


def fold_settings(result: Evaluation) -> pd.DataFrame:
    """(fold, model): the setting chosen without that fold, for each model that had a choice."""
    table = {
        spec.title: [
            spec.describe(selection.best_settings[number]).removeprefix(spec.title)[2:-1]
            for selection in result.selections
        ]
        for number, spec in enumerate(result.candidates.specs)
        if len(spec.settings) > 1
    }
    return pd.DataFrame(table, pd.RangeIndex(result.n_folds, name="fold"))
