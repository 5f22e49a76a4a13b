"""A run's parts, from its `record.unfool`."""

from types import SimpleNamespace
from typing import Any

from unfool.data.notes import LabelsChange
from unfool.evaluation.design import Design
from unfool.evaluation.explanations import ErrorCurve, LatentWeights, LearningCurve
from unfool.evaluation.outcomes import Outcome
from unfool.evaluation.results import PermutationTest
from unfool.evaluation.signal_view import ClassMeans
from unfool.saved.parts import (
    MEASUREMENTS,
    UNKEPT,
    SavedCandidates,
    SavedImportance,
    SavedLatentView,
    SavedQuestion,
    SavedScores,
    SavedSignalView,
    SavedSpec,
    figures,
    without_values,
)
from unfool.signal.channels import Channel


def current_parts(record: dict[str, Any], found: dict[str, Any]) -> dict[str, Any]:
    """By the names of a result's attributes. `found` is `results.json`."""
    scored, whole, test = _scored(record["scored"]), record["whole"], record["test"]
    selections = [
        SimpleNamespace(**one | {"members": [SimpleNamespace(spec=s, setting=k) for s, k in one["members"]]})
        for one in record["selections"]
    ]
    parts = {
        "lines": record["lines"],
        "levels": list(whole["levels"]),
        "test": test and SavedScores(UNKEPT, **_scored(test), **figures(found["test"])),
        "question": SavedQuestion(UNKEPT, design=scored["outcome"].design, **record["question"]),
        "candidates": SavedCandidates([SavedSpec(**one) for one in record["specs"]]),
        "selections": selections,
        "permutation": whole["permutation"] and PermutationTest(**whole["permutation"]),
        "learning_curve": LearningCurve(**whole["learning_curve"]),
        "importance": SavedImportance(UNKEPT, **record["importance"]),
        "latent": {name: _latent(**view) for name, view in record["latent"].items()},
        "boundary": MEASUREMENTS if record["has_boundary"] else None,
        "signal": record["signal"] and _signal(record["signal"]),
    }
    return scored | whole | parts


def _scored(kept: dict[str, Any]) -> dict[str, Any]:
    outcome = Outcome.of(Design(**kept["design"]), kept["metric"])
    notes = () if kept["by_recording"] else (LabelsChange("The labels change within recordings."),)
    data = without_values(outcome=outcome.kind, meta=kept["meta"], notes=notes, **kept["rows"])
    return {"data": data, "outcome": outcome} | kept["fields"]


def _latent(curve: dict[str, Any], weights: dict[str, Any], **rest: Any) -> SavedLatentView:
    return SavedLatentView(MEASUREMENTS, curve=ErrorCurve(**curve), weights=LatentWeights(**weights), **rest)


def _signal(view: dict[str, Any]) -> SavedSignalView:
    def means(channels: Any, **rest: Any) -> ClassMeans:
        return ClassMeans(tuple(Channel(**one) for one in channels), **rest)

    averaged = {name: {sort: means(**one) for sort, one in view[name].items()} for name in ("spectra", "evoked")}
    return SavedSignalView(UNKEPT, **view | averaged | {"examples": MEASUREMENTS})
