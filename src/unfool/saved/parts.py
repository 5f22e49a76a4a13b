"""Stand-ins for the parts of a result. Each answers with what was recorded, and says what was not."""

from dataclasses import MISSING, dataclass, fields
from typing import Any

import numpy as np

from unfool.data.dataset import Dataset
from unfool.errors import InputError
from unfool.evaluation.explanations import Importance, LatentView
from unfool.evaluation.questions import Question
from unfool.evaluation.scored import Scored
from unfool.evaluation.signal_view import SignalView


@dataclass(frozen=True)
class Lacking:
    """In place of a value: the message for whoever asks for it."""

    message: str


MEASUREMENTS = Lacking(
    "This needs the measurements, and an output folder holds no one's. Use the result that `evaluate` returns, or "
    "look in report.html."
)
UNKEPT = Lacking(
    "This needs the result that `evaluate` returns; a saved run does not hold it. See report.html, and for the "
    "methods paragraph and the checklist `to_dict()`."
)


class Recorded:
    """For a subclass of a dataclass. What is `known` outranks its properties; other required fields are `lacking`."""

    def __init__(self, lacking: Lacking, /, **known: Any) -> None:
        required = [field.name for field in fields(self) if field.default is MISSING]  # type: ignore[arg-type]
        vars(self).update(dict.fromkeys(required, lacking) | known)

    def __getattribute__(self, name: str) -> Any:
        if name not in (own := object.__getattribute__(self, "__dict__")):
            return object.__getattribute__(self, name)
        if isinstance(own[name], Lacking):
            raise InputError(own[name].message)
        return own[name]


class SavedScores(Recorded, Scored):
    def at(self, level: str) -> Scored:
        """An older run's other levels cannot always be worked out, so they are as it recorded them."""
        recorded = vars(self).get("recorded_levels", {})
        return recorded[level] if level in recorded else super().at(level)


class SavedQuestion(Recorded, Question):
    __repr__ = object.__repr__


class SavedImportance(Recorded, Importance):
    __repr__ = object.__repr__


class SavedLatentView(Recorded, LatentView):
    __repr__ = object.__repr__


class SavedSignalView(Recorded, SignalView):
    __repr__ = object.__repr__


@dataclass(frozen=True)
class SavedSpec:
    name: str
    title: str
    settings: tuple[str, ...] = ()  # each in words

    def describe(self, setting: int) -> str:
        return self.settings[setting]

    @property
    def features(self) -> Any:
        raise InputError(UNKEPT.message)


@dataclass(frozen=True)
class SavedCandidates:
    specs: list[SavedSpec]

    @property
    def n_candidates(self) -> int:
        raise InputError(UNKEPT.message)


def without_values(labels: np.ndarray, outcome: str, **about: Any) -> Dataset:
    """Rows without columns. Names stay exactly as they are given."""
    blank = Dataset(np.zeros((len(labels), 1)), np.zeros(len(labels)), subjects=None, outcome=outcome)
    return blank.changed(X=blank.X[:, :0], columns=(), labels=labels, **about)


def figures(found: dict[str, Any]) -> dict[str, Any]:
    """The figures of a run, a level or a test set in `results.json`. They stand, even if methods have changed since."""
    known = {name: number(found[name]) for name in ("score", "chance", "accuracy", "kappa") if name in found}
    return known | {"interval": tuple(map(number, found["interval"]))}


def number(value: float | None) -> float:
    """Strict JSON has null for NaN."""
    return np.nan if value is None else float(value)
