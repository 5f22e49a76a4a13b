"""What a paper needs beyond the score: paired comparisons of models, and a record of all the rest."""

from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from unfool.audit.learning import subject_plan
from unfool.audit.probabilities import class_rates, predictive_values, present_classes, reliability, two_class
from unfool.audit.record import Record
from unfool.audit.wording import methods_paragraph, reforms_items
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design
from unfool.evaluation.results import Evaluation
from unfool.evaluation.scored import Scored

CHOSEN = "chosen inside the folds"


@dataclass(frozen=True)
class Comparison:
    """The score of `first` minus that of `second`, on the same subjects, with its 95% interval."""

    first: str
    second: str
    difference: float
    interval: tuple[float, float]

    @property
    def better(self) -> str | None:
        """None if the interval includes 0. That does not make the two equal."""
        low, high = self.interval
        return self.first if low > 0 else self.second if high < 0 else None

    @property
    def verdict(self) -> str:
        return "cannot tell" if self.better is None else f"{self.better} is better"

    def __str__(self) -> str:
        low, high = self.interval
        figures = f"{self.difference:+z.2f} (95% interval {low:+z.2f} to {high:+z.2f})"
        return f"{self.first} minus {self.second}: {figures}; {self.verdict}."


def compare_models(result: Scored, first: str | Scored, second: str | None = None) -> Comparison:
    """Compare two models subject by subject. Name the pair before looking at the scores.

    Parameters
    ----------
    result : Result or Scored
        From `evaluate` or `score_predictions`, or a separate test.
    first : str or Scored
        One of the result's models, or another result for the same rows.
    second : str, optional
        Another of its models; by default the whole procedure.

    Returns
    -------
    Comparison
        With the `difference` in score, its 95% `interval` and a `verdict`.

    Examples
    --------
    >>> data = unfool.simulate.heart_study(n_subjects=6, repeats=1)
    >>> result = unfool.evaluate(data, "lda,constant", "hrv", permutations=0)
    >>> unfool.audit.compare_models(result, "lda", "constant").difference > 0
    True
    """
    if isinstance(first, Scored):
        return _paired("the first", "the second", result, result.merits - _aligned(first, result))
    if not isinstance(result, Evaluation):
        raise InputError("Only an evaluation has models to name. To compare two results, pass both.")
    ours = result.spec_merits[_spec_number(result, first)]
    theirs = result.merits if second is None else result.spec_merits[_spec_number(result, second)]
    return _paired(first, second or CHOSEN, result, ours - theirs)


def against_chosen(result: Evaluation) -> list[Comparison]:
    """Each model against the whole procedure, which unlike the best model is known in advance."""
    specs = result.candidates.specs
    return [
        _paired(spec.title, CHOSEN, result, result.spec_merits[number] - result.merits)
        for number, spec in enumerate(specs if len(specs) > 1 else [])
    ]


def paper_record(result: Record) -> dict[str, Any]:
    """The part of `results.json` that this module and its neighbours supply."""
    return {
        "two_class": asdict(two_class(result)) if len(present_classes(result)) == 2 else None,
        "levels": {level: level_record(result.at(level)) for level in result.levels},
        "calibration": None if result.is_number else asdict(reliability(result)),
        "comparisons": [asdict(one) | {"verdict": one.verdict} for one in against_chosen(result)],
        "learning_curve": result.learning_curve.table.to_dict("records"),
        "subjects_needed": subject_plan(result).to_dict("records"),
        "methods": methods_paragraph(result),
        "reforms": reforms_items(result).to_dict("records"),
    }


def level_record(scored: Scored) -> dict[str, Any]:
    if scored.is_number:
        return scored.figures | {"n": scored.n_rows}
    rates = {name: [*map(asdict, pair)] for name, pair in class_rates(scored).items()}
    classes: dict[str, Any] = {
        name: dict(zip(("sensitivity", "specificity"), pair, strict=True)) for name, pair in rates.items()
    }
    for name, value in predictive_values(scored).items():
        classes[name] |= value
    two = asdict(two_class(scored)) if len(present_classes(scored)) == 2 else {}
    return scored.figures | {"n": scored.n_rows, "confusion": scored.confusion.to_numpy(), "classes": classes} | two


def _paired(first: str, second: str, result: Scored, gaps: np.ndarray) -> Comparison:
    return Comparison(first, second, *result.answers.outcome.difference(gaps))


def _spec_number(result: Evaluation, name: str) -> int:
    specs = result.candidates.specs
    found = [number for number, spec in enumerate(specs) if name in (spec.name, spec.title)]
    if len(found) != 1:
        titles = listing([specs[number].title for number in found or range(len(specs))], 30)
        raise InputError(f"{name!r} names {len(found)} of this result's models. Choose one of {titles}.")
    return found[0]


def _aligned(other: Scored, result: Scored) -> np.ndarray:
    """The merits of `other`, in the order of the blocks of `result`."""
    ours, theirs = _blocks(result.at("row").design), _blocks(other.at("row").design)
    if odd := sorted({subject for subject, *_ in ours.keys() ^ theirs.keys()}):
        raise InputError(
            f"The two results differ in the labels or the number of rows of these subjects: {listing(odd)}. "
            "A paired comparison needs predictions for the same rows."
        )
    if other.metric != result.metric or other.answers.n_rows != result.answers.n_rows:
        raise InputError("The two results differ in their metric or level. Give both the same.")
    return other.merits[[theirs[block] for block in ours]]


def _blocks(design: Design) -> dict[tuple[str, str, int, int], int]:
    subjects, labels = design.subjects[design.block_subject], design.classes[design.block_label]
    if design.values is not None:
        labels = np.char.mod("%.8g", design.block_means(design.values))
    levels = 0 * design.block_label if design.block_level is None else design.block_level
    keys = zip(map(str, subjects), map(str, labels), design.block_sizes.tolist(), levels.tolist(), strict=True)
    return {key: number for number, key in enumerate(keys)}
