"""Questions beyond new subjects: a new site or session, the future, and a model for each subject."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from unfool.core.sampling import assign_folds, n_distinct, places, representatives, runs
from unfool.data.dataset import groups
from unfool.errors import InputError, listing
from unfool.evaluation.design import Design
from unfool.evaluation.questions import Question
from unfool.evaluation.relabelling import Relabelling, SeriesRelabelling, relabelling_of
from unfool.evaluation.splits import INNER_FOLDS, OUTER_FOLDS, NestedSplits, Separation, Split
from unfool.evaluation.timeline import Periods

_SLOW_SHARE = 0.25


@dataclass(frozen=True, eq=False, kw_only=True)
class Crossing(Question):
    """A question whose test folds cannot simply train on all other rows."""

    separation: Separation

    def splits(self, fold: np.ndarray) -> list[Split]:
        return self.separation.nested(fold).outer

    def _refuse_folds(self, folds: Any, repeats: int | None) -> None:
        if folds is not None or (repeats or 1) > 1:
            raise InputError(f"For {self.unseen}, the data settle the folds. Drop --folds and --repeats.")


@dataclass(frozen=True, eq=False, kw_only=True)
class NewLevels(Crossing):
    """Can the label be predicted at a level of some columns that was never seen, such as a new site or session?"""

    axes: tuple[np.ndarray, ...]  # per row: what is dealt into folds. With several, a fold is one of each

    @classmethod
    def asked(
        cls, plain: Question, levels: Mapping[str, np.ndarray], new_subjects: bool, personal: bool
    ) -> "NewLevels":
        """`levels` names each row's, by column."""
        design, codes, columns = plain.design, [*map(groups, levels.values())], " and ".join(map(repr, levels))
        unit, stratum = design.unit[design.subject], plain.stratum[design.subject]
        nested = [name for name, code in zip(levels, codes, strict=True) if n_distinct(code, design.subject).max() == 1]
        known, level = not (nested or new_subjects), min(codes, key=np.max)
        for name, code in zip(levels, codes, strict=True):
            _require_learnable(design, code, name)
        if known and design.mostly_one_label:
            raise InputError(
                f"Most subjects have one label, so in a new {columns} a model would only need to recognise them. Hold "
                f"out the subjects too, with --new {','.join(levels)},subject."
            )
        if personal and not known:
            raise InputError("A personal model cannot be tested on new subjects. Give --new a session or the like.")
        divided = design.by(groups(design.subject, level) if personal else level)
        if not known:
            stratum = groups(stratum, *(groups(levels[name]) for name in nested))
            kept = [] if nested or design.one_label else [level]
            relabelling = relabelling_of(
                divided, unit, plain.person[design.subject], stratum, level if kept else None, kept
            )
        elif n_distinct(design.truth, level).max() == 1:
            relabelling = relabelling_of(divided, level, level, 0 * level)
        else:
            relabelling = _within_subjects(divided, level, level)
        who = f"known {plain.unit_name}s" if known else plain.unseen
        unseen = f"{who.removeprefix('new ')} of a new {columns}" if nested else f"{who} with a new {columns}"
        asked = replace(
            plain,
            design=divided,
            relabelling=relabelling,
            unseen=unseen,
            within=(*plain.within, *nested),
            levels=levels,
            known=known,
            personal=personal,
        )
        separation = Separation((*codes, *[unit] * (not known)), design.subject * personal)
        return cls(**vars(asked), separation=separation, axes=(*codes, *[unit] * (new_subjects and not nested)))

    def outer_folds(self, folds: Any, repeats: int | None, rng: np.random.Generator) -> np.ndarray:
        if self.personal:
            self._refuse_folds(folds, repeats)
        if np.ndim(folds):
            return self._given(folds, repeats, self.axes)
        if len(self.axes) > 1 and isinstance(folds, str):
            raise InputError("With several things that must be new, give folds as a number.")
        sizes = [int(axis.max()) + 1 for axis in self.axes]
        most = self._counted(folds, max(sizes)) or (OUTER_FOLDS if len(sizes) == 1 else INNER_FOLDS)
        n = 1 if self.personal or max(sizes) <= most else repeats or max(1, self._repeats() // len(sizes))
        return np.array([self._dealt(most, rng, by_label=True) for _ in range(n)])

    def nested_splits(self, fold: np.ndarray, seed: int, n_groups: int = OUTER_FOLDS) -> NestedSplits:
        """Where one level is all that is left to train on, its subjects make the inner folds."""
        design, merged = self.design, len(self.axes) == 1 and not self.personal
        spare = assign_folds(design.block_unit, INNER_FOLDS, design.block_stratum, np.random.default_rng(seed))
        splits = self.separation.nested(fold, fold % n_groups if merged else fold, spare[design.block])
        if not self.personal:
            return splits
        # One subject's few sessions would make a noisy choice, so all subjects' first folds choose together, and so on.
        place = places(design.subject[representatives(fold)])
        pooled = {k: [one for fold in np.flatnonzero(place == k) for one in splits.selectors[fold]] for k in set(place)}
        return replace(splits, selectors=[pooled[k] for k in place])

    def label_free_folds(self, repeats: int | None, rng: np.random.Generator) -> np.ndarray:
        return self._dealt(INNER_FOLDS, rng, by_label=False)[None]

    def _dealt(self, most: int, rng: np.random.Generator, by_label: bool) -> np.ndarray:
        design, unit = self.design, self.design.unit[self.design.subject]
        if self.personal:
            visit = groups(design.subject, *self.axes)
            return groups(design.subject, places(design.subject[representatives(visit)])[visit] % INNER_FOLDS)
        dealt = []
        for axis in self.axes:
            stratum: Any = design.block_stratum[design.block] if by_label else 0
            if self.known and n_distinct(unit, axis).max() == 1:  # Each subject's own sessions are spread.
                stratum = unit
            dealt.append(axis if axis.max() < most else assign_folds(axis, most, stratum, rng))
        return np.unique(np.ravel_multi_index(dealt, [one.max() + 1 for one in dealt]), return_inverse=True)[1]


@dataclass(frozen=True, eq=False, kw_only=True)
class Later(Crossing):
    """Can the label be predicted from the past alone?"""

    fold: np.ndarray  # per row; -1 for the earliest, which are only learned from
    inner_fold: np.ndarray  # likewise, for the choice
    time: np.ndarray

    @classmethod
    def asked(cls, plain: Question, name: str, periods: Periods, known: bool, personal: bool) -> "Later":
        design, owner = plain.design, plain.design.subject * personal
        unit, level = design.unit[design.subject], owner * (periods.period.max() + 1) + periods.period
        fold = np.full(len(level), -1)
        fold[periods.tested] = np.unique(level[periods.tested], return_inverse=True)[1]
        if len(np.unique(design.truth[periods.tested])) < 2 or len(np.unique(design.truth[fold < fold.max()])) < 2:
            raise InputError(
                f"The label follows {name!r}: the earlier or the later rows all have one. Nothing can be learned from "
                "the past, or tested on the future. Drop --later."
            )
        divided = permuted = design.by(level)
        stretch = runs(np.lexsort([periods.time, design.subject]), design.subject, design.truth)
        if not known:
            stratum = groups(plain.stratum[design.subject], level)
            relabelling = relabelling_of(divided, unit, plain.person[design.subject], stratum)
        elif design.values is None:
            # A stretch of one label stays whole, since its end resembles its beginning whatever the label.
            begun = pd.Series(periods.period).groupby(stretch).transform("min").to_numpy()
            permuted = replace(design.by(begun), block_level=None)
            relabelling = _within_subjects(permuted, begun, periods.time)
        else:
            relabelling = _within_subjects(divided, periods.period, periods.time)
        who = f"known {plain.unit_name}s" if known else plain.unseen
        asked = replace(
            plain,
            design=divided,
            relabelling=relabelling,
            unseen=f"{who} at a later {name!r}",
            levels={name: periods.names},
            known=known,
            personal=personal,
            later=name,
            gap=periods.gap,
            permuted=permuted,
        )
        return cls(
            **vars(asked),
            separation=Separation((), owner, periods.period, periods.usable),
            fold=fold,
            inner_fold=np.where(periods.fresh, groups(level), -1),
            time=periods.time,
        )

    def outer_folds(self, folds: Any, repeats: int | None, rng: np.random.Generator) -> np.ndarray:
        self._refuse_folds(folds, repeats)
        return self.fold[None]

    def nested_splits(self, fold: np.ndarray, seed: int, n_groups: int = OUTER_FOLDS) -> NestedSplits:
        splits = self.separation.nested(fold, self.inner_fold)
        return replace(splits, selectors=self._pooled(splits)) if self.personal else splits

    def _pooled(self, splits: NestedSplits) -> list[list[tuple[int, int]]]:
        """Subjects that pass through a period at about one time choose together, on what precedes it for all."""
        begins, ends = pd.Series(self.time).groupby(splits.partition.part).agg(["min", "max"]).to_numpy().T
        of_part, selectors = splits.partition.per_part(np.asarray(self.separation.period)), list(splits.selectors)
        period = pd.Series([of_part[split.test_parts[0]][0] for split in splits.outer])
        for folds in period.groupby(period).indices.values():
            start = min(begins[splits.outer[fold].test_parts[0]].min() for fold in folds)
            every = [one for fold in folds for one in splits.selectors[fold]]
            earlier = [(i, side) for i, side in every if ends[splits.inner[i].test_parts[side]].max() < start]
            for fold in folds if 3 * len(earlier) > len(every) else ():
                selectors[fold] = earlier
        return selectors

    def label_free_folds(self, repeats: int | None, rng: np.random.Generator) -> np.ndarray:
        return self.fold[None]


def _require_learnable(design: Design, level: np.ndarray, name: str) -> None:
    if level.max() == 0:
        raise InputError(f"Every row has the same {name!r}, so none is left to test on. Add another, or drop --new.")
    if len(lonely := design.classes[n_distinct(level, design.labels) < 2]):
        raise InputError(
            f"These classes occur in one {name!r} each: {listing(lonely)}. A class cannot be learned while that is "
            "held out. Add levels with it, leave it out, or name less with --new."
        )


def _within_subjects(design: Design, level: np.ndarray, time: np.ndarray) -> Relabelling | SeriesRelabelling:
    """For known subjects. What their own means and the levels' tell must be there in the permuted labels too."""
    visit = groups(unit := design.unit[design.subject], level)
    if design.values is None or _slow_share(design, visit) < _SLOW_SHARE:
        return relabelling_of(design, visit, visit, unit, time, [visit])
    # Any two things that drift predict each other, so series move whole. A level of one subject has no mean of its own.
    shared = [level] if n_distinct(unit, level).mean() > 2 else []
    return relabelling_of(design, unit, unit, 0 * unit, time, [unit, *shared])


def _slow_share(design: Design, visit: np.ndarray) -> float:
    """The share of the label's variance within subjects that lies between their periods, beyond what noise gives."""

    def squares(group: np.ndarray) -> float:
        means = np.bincount(group, design.truth) / np.bincount(group)
        return float(np.sum((design.truth - means[group]) ** 2) / max(1, len(group) - len(means)))

    return 1 - squares(visit) / (squares(design.subject) or 1)
