"""Finding cages, families and sites from how a column divides subjects and labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd
from scipy.special import chdtr
from scipy.stats.contingency import chi2_contingency, crosstab

from unfool.audit.checks.columns import HOMES, LABELS, Column, leveled_columns, name_stems, named_column, require_filled
from unfool.audit.findings import Finding
from unfool.core.sampling import n_distinct, representatives
from unfool.data.dataset import Dataset, groups
from unfool.data.labels import as_numbers
from unfool.errors import InputError, count, listing
from unfool.evaluation.design import Design
from unfool.io import names

_LUCK_OF_TEXT, _LUCK_OF_NUMBERS = 0.01, 1e-4  # a table has many more columns of numbers
_FAMILY_SIZE, _FEWEST_FAMILIES, _FEW_SITES, _MOST_CROSSED = 6, 6, 5, 6
_NOTHING = {"none", "no", "nil", "-", "untreated", "keine"}


class Role(Enum):
    GROUP = auto()  # held out whole: the label belongs to it, or it is a pair or a family
    SITE = auto()  # its levels hold several classes, so labels are permuted within them
    PART = auto()  # with another column, it makes groups
    INSEPARABLE = auto()  # it divides the subjects as the label does
    LABEL = auto()  # the label under another name


@dataclass(frozen=True, eq=False)
class Grouping:
    columns: dict[Role, list[Column]] = field(default_factory=lambda: {role: [] for role in Role})
    held_out: dict[str, np.ndarray] = field(default_factory=dict)  # the levels of the groups that add to the others
    cells: list[np.ndarray] = field(default_factory=list)  # the levels of the parts of groups that share a label
    wide: dict[str, np.ndarray] = field(default_factory=dict)  # sites or sessions to hold out: each row's, by name
    findings: list[Finding] = field(default_factory=list)


def find_grouping(
    data: Dataset, design: Design, new: Sequence[str] | None = None, skip: str | None = None, later: str | None = None
) -> Grouping:
    """`new` names what must be new besides the subject, in place of what the data suggest. `skip` is a confound."""
    found, told, new, design = Grouping(), new is not None, new or (), design.in_halves()
    for name in new:
        found.columns[Role.GROUP].append(column := named_column(data, name, "hold out"))
        if _Division(column, data, design).is_wide:
            require_filled(data, column)
            found.wide[name] = column.written
            continue
        found.held_out[name] = _own_levels(column)
        if not _can_split(design.joined(*found.held_out.values()), design):
            raise InputError(
                f"Keeping the levels of {listing(found.held_out)} whole puts all of some class into one group, so it "
                "cannot be learned while that is held out. Add levels with that class, or name less with --new."
            )
    divisions = [
        _Division(column, data, design, known=column.name == skip)
        for column in [*leveled_columns(data), *(() if told else _stems(data, design))]
        if column.name not in (*new, later) and column.name not in data.chosen
    ]
    roles = {division: division.role(told) for division in divisions}
    for division, role in (roles if told else _nested(roles)).items():
        if role is Role.GROUP:
            role = _hold_out(division, found)
        if role:
            found.columns[role].append(division.column)
    return found


def _nested(roles: dict["_Division", Role | None]) -> dict["_Division", Role | None]:
    """Cage 1 of one room is not cage 1 of the next: columns with mixed labels can make pure groups together."""
    parts = [one for one, role in roles.items() if role in (Role.SITE, Role.GROUP) and one.holds_subjects]
    for a, b in combinations([one for one in parts if not one.pure][:_MOST_CROSSED], 2):
        values = pd.Series(groups(a.column.level, b.column.level)).astype(str).radd("group ")
        both = _Division(Column(f"{a.column.name} and {b.column.name}", values), a.data, a.design)
        if both.pure and both.role() is Role.GROUP:
            return {both: Role.GROUP} | roles | {a: Role.PART, b: Role.PART}
    return roles


def _hold_out(division: "_Division", found: Grouping) -> Role | None:
    """The role that is left for a group after trying to hold it out."""
    column, design, level = division.column, division.design, _own_levels(division.column)
    cells = groups(level, design.labels) if division.may_restart else None
    if cells is not None and len(division.sizes) < _FEWEST_FAMILIES:
        level = cells
    joined = design.joined(*found.held_out.values())
    if not _can_split(more := joined.joined(level), design):
        return None if column.stem else Role.SITE
    if more.unit.max() < joined.unit.max():
        found.findings.append(division.finding())
        found.held_out[column.name] = level
        found.cells.extend([] if cells is None else [cells])
    return Role.GROUP


def shared_groups(columns: Sequence[Column], test: Dataset) -> list[Finding]:
    """A separate test set should be of new groups too."""
    findings, theirs = [], {column.name: column for column in leveled_columns(test)}
    for column in (column for column in columns if column.name in theirs and not column.stem):
        if shared := sorted(_spellings(column) & _spellings(theirs[column.name])):
            message = (
                f"The test data share {count(len(shared), 'level')} of {column.name!r} with the training data "
                f"({listing(shared, 4)}), so the test's score may be too high."
            )
            remedy = "Test on other groups, or rename them if they are different ones."
            findings.append(Finding("hidden-groups", "warning", message, remedy, {"column": column.name}))
    return findings


def _spellings(column: Column) -> set[str]:
    return set(column.written[column.level >= 0])


def _own_levels(column: Column) -> np.ndarray:
    """Each row's level. Rows without a value share nothing."""
    level = column.level
    return groups(np.where(level < 0, -1 - np.arange(len(level)), level))


class _Division:
    """How one column divides the subjects and the labels."""

    def __init__(self, column: Column, data: Dataset, design: Design, known: bool = False) -> None:
        self.column, self.data, self.design = column, data, design
        self.names_subjects = names.says(names.SUBJECT, column.name) and not (column.names_a_place or column.stem)
        self.named = known or self.names_subjects or (column.names_a_place and not column.stem)
        level, person = column.level, design.unit[design.subject]
        self.holds_subjects = n_distinct(level, design.subject).max() == 1
        # One entry for each person, level and label.
        rows = representatives(groups(person, level, design.labels))
        self.rows = rows[level[rows] >= 0]
        self.level, self.label, self.person = level[self.rows], design.labels[self.rows], person[self.rows]
        self.one_label = design.one_label

    @cached_property
    def sizes(self) -> np.ndarray:
        return n_distinct(self.person, self.level)

    @cached_property
    def pure(self) -> bool:
        if self.data.outcome == "number":
            return n_distinct(self.data.labels, self.column.level + 1)[1:].max() == 1
        return n_distinct(self.label, self.level).max() == 1

    @property
    def is_wide(self) -> bool:
        """Whether its levels are studies in themselves, as sites and sessions are, and not small groups of subjects."""
        mixed = np.mean(n_distinct(self.label, self.level) > 1) >= 0.5 or (
            self.data.outcome == "number" and not self.pure
        )
        return bool(
            not self.holds_subjects
            or (mixed and (self.sizes.mean() > _FAMILY_SIZE or len(self.sizes) < _FEWEST_FAMILIES))
        )

    @cached_property
    def numbers(self) -> np.ndarray | None:
        return None if self.column.stem else self.column.numbers

    @cached_property
    def may_restart(self) -> bool:
        """Whether cage 1 may be another cage in each arm: most hold several subjects of each of their labels."""
        if self.pure or self.data.outcome == "number":
            return False
        if not (self.one_label and self.holds_subjects and names.says(HOMES, self.column.name)):
            return False
        return bool(np.median(np.bincount(groups(self.level, self.label))) > 1)

    def role(self, told: bool = False) -> Role | None:
        """If the user has `told` what must be new, only sites are left to find, and no feature is guessed to be one."""
        role = self._role()
        if not told or role is None:
            return role
        return Role.SITE if self.named or (role is Role.SITE and not self.column.features) else None

    def _role(self) -> Role | None:
        if len(self.rows) < 4 or self._is_the_label():
            return None
        shared = self.sizes[self.sizes > 1]
        if len(shared) < 2 or not (self.named or 2 * shared.sum() > self.sizes.sum()):
            return None
        return self._role_if_pure() if self.pure else self._role_if_mixed()

    def finding(self) -> Finding:
        name, n = self.column.name, count(len(self.sizes), "group")
        what = f"The names in {name!r} fall into {n}" if self.column.stem else f"{name!r} makes {n}"
        how = "each with one label. They were held out and permuted whole"
        if not self.pure:
            how = "like pairs or families. They were held out whole, and labels permuted within those that hold several"
        if self.may_restart:
            how = "each perhaps another in each class. Subjects of one group and label were held out and permuted whole"
        remedy = "The groups are what is independent here. If subjects of one are no more alike, give --new subject."
        evidence = {"column": name, "groups": len(self.sizes), "split": True}
        return Finding("hidden-groups", "warning" if self.column.stem else "note", f"{what}, {how}.", remedy, evidence)

    def _role_if_pure(self) -> Role | None:
        column, several = self.column, n_distinct(self.level, self.label).min() > 1
        if self.column.stem:
            return Role.GROUP if several and len(self.sizes) >= _FEWEST_FAMILIES and self._beyond_luck() else None
        if not self.named:
            if not self.one_label or not self._beyond_luck() or (column.features and column.names_a_trait):
                return None
            if self.numbers is not None and not (self.holds_subjects and len(self.sizes) >= 4 and self._is_a_code()):
                return None
            if names.says(LABELS, column.name) or (not several and (self._echoes_label() or self._says_none())):
                return Role.LABEL if self.numbers is None else None
        return Role.GROUP if several and self.one_label else Role.INSEPARABLE

    def _role_if_mixed(self) -> Role | None:
        column = self.column
        small = self.holds_subjects and len(self.sizes) >= _FEWEST_FAMILIES and self.sizes.mean() <= _FAMILY_SIZE
        if self.named:
            return (
                Role.GROUP if small or self.may_restart or (self.holds_subjects and self.names_subjects) else Role.SITE
            )
        if not self.holds_subjects or column.names_a_trait or names.says(LABELS, column.name):
            return None
        below = self._association() if self.one_label else 0.5
        if small:
            is_code = self.numbers is None or names.says(names.IDENTIFIER, column.name) or self._is_a_code()
            return Role.GROUP if is_code and min(below, 1 - below) < self._luck else None
        if self.column.stem or column.name in self.data.ignored or (self.numbers is not None and len(self.sizes) > 30):
            return None
        # A site's subjects are listed together. A trait's are not, and it is there to be used.
        listed_together = self._n_runs() <= len(self.sizes) * len(self.design.classes) <= len(self.rows) / 4
        if column.features:
            return Role.SITE if listed_together and self.numbers is None else None
        # A score of severity goes with the label too, but it has many levels, or some that only patients reach.
        coded = len(self.sizes) <= _FEW_SITES and n_distinct(self.label, self.level).min() > 1
        luck = _LUCK_OF_TEXT if coded else self._luck
        return Role.SITE if 1 - below < luck and (self.numbers is None or listed_together or coded) else None

    @property
    def _luck(self) -> float:
        return _LUCK_OF_TEXT if self.numbers is None else _LUCK_OF_NUMBERS

    def _beyond_luck(self) -> bool:
        """Whether labels given at random would hardly leave every level with one."""
        shares = np.bincount(self.label) / len(self.label)
        with np.errstate(divide="ignore"):
            return bool(np.log(np.sum(shares[:, None] ** self.sizes, axis=0)).sum() < np.log(self._luck))

    def _association(self) -> float:
        """Pearson's statistic among those of random labels: near 1 for families, near 0 for matched pairs."""
        return float(chdtr(*pearson(self.level, self.label)))

    def _is_a_code(self) -> bool:
        """Numbers that name groups are handed out in turn, to groups of one size or that are listed together."""
        assert self.numbers is not None
        numbers = self.numbers[self.rows[representatives(self.level)]]
        steps, whole = np.diff(np.sort(numbers)), not (numbers % 1).any()
        counted = whole and np.all(steps == 1) and numbers.min() % 100 <= 1
        planned = np.ptp(self.sizes) <= (self.sizes.min() > 3) or self._n_runs() == len(self.sizes)
        if not self.pure:
            return bool(whole and ((counted and planned) or np.ptp(self.sizes) == 0))
        changes = np.count_nonzero(np.diff(self.label[representatives(self.level)][np.argsort(numbers)]))
        return bool(planned or (counted and len(numbers) >= _FEWEST_FAMILIES) or changes > 2 * len(self.design.classes))

    def _n_runs(self) -> int:
        return int(np.count_nonzero(np.diff(self.level))) + 1

    def _is_the_label(self) -> bool:
        if self.column.features:
            return False
        some = self.rows[:100]
        if self.data.outcome == "number":
            written = self.column.values.iloc[some].astype(str).str.replace(",", ".").to_numpy()
            return np.allclose(as_numbers(written), self.data.labels[some], atol=0)
        return bool((self.column.values.iloc[some].astype(str).to_numpy() == self.data.labels[some].astype(str)).all())

    def _says_none(self) -> bool:
        """A drug or a symptom is something that the controls do not have."""
        return any(str(value).casefold() in _NOTHING for value in self.column.values.iloc[self.rows].unique())

    def _echoes_label(self) -> bool:
        rows = self.rows[representatives(self.level)]
        pairs = zip(self.data.labels[rows].astype(str), self.column.values.iloc[rows].astype(str), strict=True)
        echoes = [len(label) > 2 and label.casefold() in value.casefold() for label, value in pairs]
        return self.column.name in self.data.ignored or any(echoes)


def pearson(level: np.ndarray, label: np.ndarray) -> tuple[int, float]:
    """The degrees of freedom and the statistic of the test for independence."""
    test = chi2_contingency(crosstab(level, label).count, correction=False)
    return test.dof, test.statistic


def _can_split(joined: Design, design: Design) -> bool:
    before, after = (n_distinct(one.block_unit, one.block_label) for one in (design, joined))
    return bool(np.all(after >= np.minimum(before, 2)))


def _stems(data: Dataset, design: Design) -> Iterator[Column]:
    first = representatives(design.subject)
    texts = data.meta.select_dtypes(exclude="number").iloc[first, :5]
    for name, values in {"subject": pd.Series(data.subjects[first]), **dict(texts.items())}.items():
        if not pd.api.types.is_numeric_dtype(values) and values.iloc[:1000].is_unique:
            own = name_stems(values).iloc[design.subject].reset_index(drop=True)
            yield Column(str(name), own, stem=True)
