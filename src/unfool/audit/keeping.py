"""What of a run is kept for opening it again: labels, held-out predictions and summaries, and no row's values."""

from dataclasses import fields, replace
from typing import Any

from unfool.audit.record import Record
from unfool.data.windows import SOURCE
from unfool.evaluation.levels import has_level
from unfool.evaluation.scored import Scored

_QUESTION = ("unit_name", "unseen", "grouped_by", "within", "levels", "known", "personal", "later", "gap", "adapt")
_WHOLE = ("spec_decisions", "spec_merits", "row_score", "permutation", "missing", "learning_curve", "subsets")


def kept(result: Record, lines: list[str]) -> dict[str, Any]:
    """The keys are part of the file's format. `lines` are the verdict's."""
    specs, importance = result.candidates.specs, result.importance
    return {
        "lines": lines,
        "scored": _scored(result, *result.question.levels),
        "test": result.test and _scored(result.test),
        "question": {name: getattr(result.question, name) for name in _QUESTION},
        "whole": {name: getattr(result, name) for name in (*_WHOLE, "levels", "ladder", "three_sets", "early_shares")},
        "specs": [
            {"name": one.name, "title": one.title, "settings": [*map(one.describe, range(len(one.settings)))]}
            for one in specs
        ],
        "selections": [
            {"best_settings": one.best_settings, "members": [(m.spec, m.setting) for m in one.members]}
            for one in result.selections
        ],
        "importance": {name: getattr(importance, name) for name in ("views", "share", "n_subjects", "of_number")},
        # Scores on components are features, and with the model they would give the rows back.
        "latent": {
            name: {key: getattr(view, key) for key in ("spec", "curve", "weights", "explained")}
            for name, view in result.latent.items()
        },
        "has_boundary": result.boundary is not None,
        "signal": result.signal and replace(result.signal, examples=()),
    }


def _scored(scored: Scored, *asked: str) -> dict[str, Any]:
    data = scored.data
    names = [name for name in dict.fromkeys([SOURCE, "window_start_s", *asked]) if name in data.meta]
    return {
        "rows": {name: getattr(data, name) for name in ("labels", "subjects", "recordings", "independent", "window")},
        "meta": data.meta[names],
        "by_recording": has_level(data, scored.design, "recording"),
        "design": scored.design,
        "metric": scored.metric,
        "fields": {f.name: getattr(scored, f.name) for f in fields(Scored) if f.name not in ("data", "outcome")},
    }
