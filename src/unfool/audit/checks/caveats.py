"""Findings that follow from the design and the scores, with nothing further to compute."""

from collections.abc import Iterator, Sequence

import pandas as pd

from unfool.audit.checks.flat import flat_channels
from unfool.audit.findings import Finding
from unfool.errors import count, listing
from unfool.evaluation.results import Evaluation


def caveats(result: Evaluation, dropped: Sequence[str], ladder: pd.DataFrame) -> Iterator[Finding]:
    if dropped:
        yield Finding(
            "unevaluable-class",
            "warning",
            f"These classes occur in one subject each, and were left out: {listing(dropped)}.",
            "A class cannot be learned while its only subject is held out. Add subjects with these classes.",
            {"classes": list(dropped)},
        )
    if lone := result.question.lone_classes:
        unit = result.question.unit_name
        yield Finding(
            "unevaluable-class",
            "warning",
            f"These classes have one {unit} each: {listing(lone)}. The model learned them; the score omits them.",
            f"A class cannot be learned while its only {unit} is held out. Check their spelling, or add {unit}s.",
            {"classes": lone},
        )
    yield from flat_channels(result.data)
    question = result.question
    units = count(question.n_units, "group" if question.grouped_by else "subject")
    units += f", and labels that can change places only within each {listing(question.within)}" * bool(question.within)
    if (floor := result.question.relabelling.smallest_p) > 0.05:
        yield Finding(
            "too-few-subjects",
            "warning",
            f"With {units}, significance is out of reach: even a perfect score would give p = {floor:.2g}.",
            "Add subjects; more rows from the same ones do not help. "
            + "For two classes, p below 0.05 takes 7 subjects with one class each, or 6 with both."
            * (not result.is_number),
            {"subjects": result.n_subjects, "smallest_p": floor},
        )
    scores = ladder.set_index("rung")["score"]
    winner, honest = scores.get("winner", 0.0), scores["honest"]
    gap, shown_gap = winner - honest, round(winner, 2) - round(honest, 2)
    if shown_gap > 0:
        n_candidates = result.candidates.n_candidates
        yield Finding(
            "selection-bias",
            "note",
            f"Picking the best of {n_candidates:,} candidates would have added {shown_gap:.2f}, to claim {winner:.2f}.",
            "The score reported here already pays for the choice. Report it, and not the best single model's.",
            {"best_candidate_score": winner, "gap": gap, "candidates": n_candidates},
        )
    if result.data.kind == "table":
        yield Finding(
            "unverifiable-features",
            "note",
            "The features came as a ready-made table. If its columns were picked, filtered or tuned with the labels, "
            "the score is too high, and no check here can tell.",
            "Give every column that was measured, and let the choice be made inside the folds.",
            {"columns": len(result.data.columns)},
        )
