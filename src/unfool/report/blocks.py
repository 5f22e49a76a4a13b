"""The parts that a page is built from. All text in them is escaped when the page is rendered."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
from markupsafe import Markup

from unfool.report.svg.drawing import to_svg

WIDE, HALF, THIRD = 9.6, 4.7, 3.1  # inches of the page's width


@dataclass(frozen=True, eq=False)
class Chart:
    """`draw(ax)` is called when the page is rendered."""

    draw: Callable[[Any], Any]
    caption: str = ""
    width: float = WIDE
    height: float = 3.2
    title: str = ""

    def svg(self, salt: str) -> Markup:
        """`salt` keeps the ids of one chart apart from those of the others on the page."""
        return Markup(to_svg(self.draw, self.width, self.height, salt))


@dataclass(frozen=True, eq=False)
class Table:
    """A data frame without its index. Floats get `digits` decimals."""

    frame: pd.DataFrame
    caption: str = ""
    digits: int = 2
    folded: bool = False  # shown only on a click, under the caption

    def columns(self) -> list[tuple[str, bool]]:
        """Each column's heading, and whether it holds numbers."""
        return [(str(name), pd.api.types.is_numeric_dtype(dtype)) for name, dtype in self.frame.dtypes.items()]

    def lines(self) -> list[list[str]]:
        return [[self._cell(value) for value in line] for line in self.frame.itertuples(index=False)]

    def _cell(self, value: Any) -> str:
        if isinstance(value, float):
            return "" if value != value else f"{value:z.{self.digits}f}"
        return str(value)


@dataclass(frozen=True)
class Items:
    """A bulleted list."""

    items: Sequence[str]


@dataclass(frozen=True)
class Callout:
    """A boxed remark. `tone` is "note" or "warning"."""

    title: str
    lines: Sequence[str]
    tone: str = "note"


@dataclass(frozen=True)
class Fold:
    """Part of a section, shown only on a click."""

    summary: str
    blocks: Sequence["Block"]


Block = str | Chart | Table | Items | Callout | Fold


@dataclass(frozen=True)
class Section:
    """A heading over paragraphs (plain strings) and the other blocks. Narrow charts share a row.

    One with a `summary` of what is inside is folded away under that, after those without.
    """

    title: str
    blocks: Sequence[Block]
    summary: str = ""
