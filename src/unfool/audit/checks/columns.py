"""The columns that put rows into levels, whether they are features or only describe the rows, and their names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from unfool.core.sampling import evenly
from unfool.data.dataset import Dataset
from unfool.data.kinds import VECTOR_KINDS
from unfool.data.notes import ColumnsLeftOut
from unfool.data.windows import SOURCE
from unfool.errors import InputError, listing
from unfool.io import names

_CODE = r" ?(id|no|nr|num|number|code|name|\d+)?"
_HOMES = r"cage|k[aä]e?fig|tank|pen|litter|dam|sire|clutch|nest|colony"
# Names only settle what a column's values leave open.
HOMES = re.compile(rf"(home )?({_HOMES})s?{_CODE}")
PLACES = re.compile(
    r"((study|clinical|recruit\w*|acquisition|collection|mri|home) )?"
    r"(site|cent(er|re|ro|rum)|zentrum|standort|clinic|klinik|clinique|hospital|h[oô]pital|institut\w*|lab|labor|"
    r"laboratory|facility|ward|school|village|farm|herd|cohort|study|source|database|data ?set|scanner|device|"
    r"ger[aä]e?t|instrument|machine|spectrometer|operator|technician|plate|platte|batch|charge|lot|chip|slide|"
    rf"{_HOMES}|room|family|familie|fam|household|sibship|twin|twin pair|"
    rf"pair|paar|match|matched set|dyad|couple|cluster)s?{_CODE}"
)
TRAITS = re.compile(
    r"(.* )?(sex|gender|geschlecht|age|smok\w*|pain|cp|hand\w*|ethnic\w*|race|geno\w*|rs ?\d+|histo\w*)( .*)?"
)
LABELS = re.compile(
    r"(.* )?(label|class|target|y|group|gruppe|arm|condition|status|state|diagnos\w*|dx|disease|outcome|treatment|"
    r"dose|medication|stage|grade|severity|(sub)?type|category|species|variety|activity|task|folder)( .*)?"
)
_COUNTED_OFF = r"([_. -][A-Za-z]?\d+|(?<=\d)[_. -]?[A-Za-z])(\.[A-Za-z]\w*)?$"
_ANSWERS = {"m", "f", "w", "male", "female", "man", "woman", "yes", "no", "y", "n", "true", "false", "left", "right"}
_OURS = {"window_start_s", "start_s", "end_s", SOURCE, "fold", "split", "set"}
_MOST_NUMERIC, _LOOKED_AT = 200, 2000


@dataclass(frozen=True, eq=False)
class Column:
    name: str
    values: pd.Series
    features: Sequence[str] = ()  # those that encode it
    stem: bool = False  # whether the values are only the beginnings of names

    @property
    def numbers(self) -> np.ndarray | None:
        """None for text."""
        numbers = pd.to_numeric(self.values.iloc[:_LOOKED_AT], errors="coerce")
        if numbers.count() < self.values.iloc[:_LOOKED_AT].count():
            return None
        return pd.to_numeric(self.values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)

    @property
    def level(self) -> np.ndarray:
        """Per row, numbered from 0; -1 where it is missing."""
        return pd.factorize(self.values)[0]

    @property
    def written(self) -> np.ndarray:
        """Per row, the name of its level. 7 and 7.0 are one."""
        codes, levels = pd.factorize(self.values, use_na_sentinel=False)
        return np.array([str(level).removesuffix(".0") for level in levels], dtype=object)[codes]

    @property
    def names_a_place(self) -> bool:
        """A site, batch, cage or family, by its name or those of its levels."""
        written = self.values.dropna().iloc[:_LOOKED_AT].unique()[:20]
        levels = (re.sub(r"( \w| ?\d+)$", "", names.words(str(level))) for level in written)
        return names.says(PLACES, self.name) or (len(written) > 0 and all(map(PLACES.fullmatch, levels)))

    @property
    def names_a_trait(self) -> bool:
        answers = {str(value).casefold() for value in self.values.dropna().iloc[:_LOOKED_AT].unique()}
        return names.says(TRAITS, self.name) or answers <= _ANSWERS


def leveled_columns(data: Dataset) -> Iterator[Column]:
    """Those whose values repeat. Of a wide table of counts or genotypes, only the features with a telling name."""
    yield from _categories(data)
    if data.kind == "table":
        ordered = np.sort(data.X[evenly(len(data), _LOOKED_AT // 4)], axis=0)
        repeats = (np.diff(ordered, axis=0) == 0).sum(axis=0)
        # The sample of a long table may hold no two rows of one family.
        whole = (np.nan_to_num(ordered) % 1 == 0).all(axis=0) & (len(data) > len(ordered))
        found = [
            j for j in np.flatnonzero((4 * repeats >= len(ordered)) | whole).tolist() if "=" not in data.columns[j]
        ]
        for j in found:
            if len(found) <= _MOST_NUMERIC or names.says(PLACES, data.columns[j]):
                yield Column(data.columns[j], pd.Series(data.X[:, j]), [data.columns[j]])
    yield from (column for column in describing_columns(data) if column.name.casefold() not in _OURS)


def describing_columns(data: Dataset) -> Iterator[Column]:
    for name, values in data.meta.items():
        yield Column(str(name), values.mask(values.eq("")) if pd.api.types.is_string_dtype(values.dtype) else values)


def named_column(data: Dataset, name: str, purpose: str) -> Column:
    known = {column.name: column for column in (*describing_columns(data), *_categories(data))}
    if name in data.columns and data.kind in VECTOR_KINDS:
        return Column(name, pd.Series(data.X[:, data.columns.index(name)]), [name])
    if name not in known:
        plain = [name for name in data.columns if "=" not in name and data.kind in VECTOR_KINDS]
        raise InputError(f"There is no column {name!r} to {purpose}. Choose from {listing([*known, *plain], 30)}.")
    return known[name]


def require_filled(data: Dataset, column: Column) -> None:
    if (empty := column.values.isna().to_numpy()).any():
        raise InputError(f"{data.where(int(empty.argmax()))} has no {column.name!r}. Fill it in, or drop the row.")


def name_stems(values: pd.Series) -> pd.Series:
    """Names such as S01_1 and S01_2 tell a group in all but their last number.

    >>> name_stems(pd.Series(["S01_1", "S01-t2.csv", "M7a", "S02"])).tolist()
    ['S01', 'S01', 'M7', 'S02']
    """
    return values.astype(str).str.replace(_COUNTED_OFF, "", regex=True)


def without(data: Dataset, columns: Sequence[Column], reason: str) -> Dataset:
    """The columns in `meta`, and not among the features."""
    if not columns:
        return data
    moved = [column for column in columns if set(column.features) & set(data.columns)]
    data = data.changed(meta=data.meta.assign(**{one.name: one.values.to_numpy() for one in columns if not one.stem}))
    if not moved:
        return data
    gone = {feature for column in moved for feature in column.features}
    note = ColumnsLeftOut(f"Not a feature, being {reason}: {listing(column.name for column in moved)}.")
    if not (kept := [name for name in data.columns if name not in gone]):
        raise InputError(f"{note} No other feature is left to predict from. Add measurements.")
    return data.select(kept).changed(notes=(*data.notes, note))


def require_known_categories(data: Dataset, test: Dataset) -> None:
    for column in (column for column in _categories(data) if set(column.features) <= set(test.columns)):
        if (indicators := test.select(column.features).X).size and np.nansum(indicators) == 0 < np.sum(indicators == 0):
            raise InputError(
                f"In the test data, the column {column.name!r} has none of the categories of the training data "
                f"({listing(column.values.dropna().unique())}). Write them as in training."
            )


def missing_cells(data: Dataset) -> int:
    """As the file has them: an empty cell of text is a gap in each of its indicators, and counts once."""
    if data.X.dtype == object:
        return sum(int(np.isnan(series).sum()) for series in data.X)
    repeats = [name for column in _categories(data) for name in column.features[1:]]
    return int(np.isnan(data.X).sum(axis=0)[~np.isin(data.columns, repeats) if repeats else ...].sum())


def _categories(data: Dataset) -> Iterator[Column]:
    """Text columns, from the indicators `name=level` that reading made of them."""
    positions = defaultdict(list)
    for j, feature in enumerate(data.columns if data.kind == "table" else ()):
        if "=" in feature:
            positions[feature.partition("=")[0]].append(j)
    for name, own in positions.items():
        features, indicators = [data.columns[j] for j in own], data.X[:, own] == 1
        if indicators.sum(axis=1).max() == 1:
            codes = np.where(indicators.any(axis=1), indicators.argmax(axis=1), -1)
            levels = [feature.partition("=")[2] for feature in features]
            yield Column(name, pd.Series(pd.Categorical.from_codes(codes, levels)).astype(object), features)
