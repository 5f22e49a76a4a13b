"""What the verdict and the methods paragraph both say of levels, of a number's errors and of the lockbox."""

import numpy as np
from scipy.special import stdtrit

from unfool.audit.record import Record
from unfool.errors import count
from unfool.evaluation.scored import Scored

_MOST_NAMED = 12


def levels_sentence(result: Record) -> str:
    """Each held-out level's score, and what those say about the next."""
    sentences, own = [], ", each against its own mean" * result.is_number
    for column, table in result.by_level.groupby("column", sort=False) if len(result.by_level) else ():
        scores, n = table["score"].dropna(), len(table)
        if n <= _MOST_NAMED:
            named = (
                f"{level}: {'one label' if np.isnan(score) else f'{score:z.2f}'}"
                for level, score in zip(table["level"], table["score"], strict=True)
            )
            sentences.append(f"By {column!r}{own}, {'; '.join(named)}.")
        elif len(scores):
            sentences.append(f"The {n} levels of {column!r} scored from {scores.min():z.2f} to {scores.max():z.2f}.")
        if len(scores) < 3:
            sentences.append(f"With {count(len(scores), 'level')} scored, next to nothing is known about another.")
        elif n <= _MOST_NAMED:
            reach = stdtrit(len(scores) - 1, 0.975) * scores.std() * (1 + 1 / len(scores)) ** 0.5
            low, high = np.clip(scores.mean() + np.array([-reach, reach]), -np.inf if result.is_number else 0, 1)
            low, high = min(low, result.interval[0]), max(high, result.interval[1])
            sentences.append(f"With only {len(scores)} levels, the next could score from {low:z.2f} to {high:z.2f}.")
    return " ".join(sentences)


def agreement_sentences(result: Scored) -> list[str]:
    """A number's errors, and how much of it was explained between and within subjects."""
    found = result.agreement
    bias = found.bias * (abs(found.bias) > 1e-9 * found.rmse)
    errors = f"In the label's units, the RMSE is {found.rmse:.3g}, the MAE {found.mae:.3g} and the bias {bias:+z.2g}."
    if result.answers.design.one_label:
        return [
            errors,
            *["Each subject has one value, so all of this is between subjects."] * (result.n_subjects < result.n_rows),
        ]
    between, within = ("" if np.isnan(r2) else f", where R² is {r2:z.2f}" for r2 in (found.r2_between, found.r2_within))
    share = found.between_share
    return [
        errors,
        f"Of the label's variance, {share:.0%} lies between subjects{between}; and {1 - share:.0%} within{within}.",
    ]


def lockbox_scope(result: Record) -> list[str]:
    if result.question.personal:
        return ["The lockbox holds whole subjects, who have no personal model, so it cannot test these."]
    other = f"The lockbox tests new subjects like the others, which is not the question of {result.question.unseen}."
    return [other] * (not result.question.by_subject)
