"""Would more subjects help? The score against the number trained on, and the number that a width needs."""

from bisect import bisect_left

import numpy as np
import pandas as pd

from unfool.audit.record import Record
from unfool.errors import InputError
from unfool.evaluation.explanations import LearningCurve
from unfool.evaluation.scored import Scored

_WIDTHS = (0.4, 0.3, 0.2, 0.15, 0.1, 0.05, 0.02, 0.01)


def learning_curve(result: Record) -> LearningCurve:
    """Each fold's choice, refitted to fewer of its training subjects and tested on that fold.

    The choice was made with all of the fold's training subjects, so a study that small would score
    a little lower. No test subject has a say in it.

    Parameters
    ----------
    result : Result
        From `evaluate`.

    Returns
    -------
    LearningCurve
        Its `table` has the `subjects` trained on, the `score` and its interval.
    """
    return result.learning_curve


def more_subjects(result: Scored, width: float) -> int:
    """How many more subjects would narrow the 95% interval to `width`, from its lower to its upper limit.

    It assumes that the score and the spread between subjects stay as they are.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    width : float
        From 0.001 to 1. For plus or minus 0.05, give 0.1.
    """
    if not 0.001 <= width <= 1:
        raise InputError(f"The width must lie between 0.001 and 1, not {width}. For plus or minus 0.05, give 0.1.")
    merits = result.merits

    def enough(more: int) -> bool:
        low, high = result.answers.outcome.interval(merits, 1 + more / result.n_subjects)
        return high - low <= width

    return bisect_left(range(10**9), True, key=enough)


def subject_plan(result: Scored) -> pd.DataFrame:
    """The subjects needed for the next three round widths below the present one.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    """
    low, high = result.interval
    # Between sites or sessions, more subjects would narrow little.
    widths = [width for width in _WIDTHS if width < high - low and result.design.block_level is None][:3]
    more = np.array([more_subjects(result, width) for width in widths], dtype=int)
    return pd.DataFrame({"width": widths, "more": more, "total": more + result.n_subjects})
